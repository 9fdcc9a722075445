package doctor

import (
	"context"

	"github.com/atomicgen/atomicgen/drift"
	"github.com/atomicgen/atomicgen/store/kubestore"
	"github.com/atomicgen/atomicgen/worker"
)

// checkAccess finds what reading a namespace cannot: that Kubernetes would
// refuse a lease's writes.
func (r *Report) checkAccess(ctx context.Context, store worker.Store) {
	kube, ok := store.(*kubestore.Store)
	if !ok {
		return
	}
	if err := kube.CheckAccess(ctx); err != nil {
		r.Add("access", drift.Critical, "%v", err)
		return
	}
	r.Add("access", drift.Healthy, "may get, list, create and update leases in Kubernetes namespace %q", kube.KubeNamespace())
}
