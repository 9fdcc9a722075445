package doctor

import (
	"context"
	"slices"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/drift"
	"github.com/atomicgen/atomicgen/store/kubestore"
	"github.com/atomicgen/atomicgen/worker"
)

// CheckStore reads a namespace, and returns its layout, or l if it has none. If
// mustMatch is set, another layout is critical.
func (r *Report) CheckStore(ctx context.Context, store worker.Store, name, namespace string, l atomicgen.Layout, mustMatch bool) atomicgen.Layout {
	r.checkAccess(ctx, store)
	start := time.Now()
	stored, records, err := worker.List(ctx, store, namespace)
	took := time.Since(start).Round(10 * time.Microsecond)
	if err != nil {
		r.Add("store", drift.Critical, "%s: %v", name, err)
		return l
	}
	r.checkDurability(ctx, store)
	switch {
	case stored == atomicgen.Layout{}:
		r.Add("store", drift.Warning, "%s answered in %s, but nothing has used namespace %q yet", name, took, namespace)
		return l
	case mustMatch && stored != l:
		r.Add("store", drift.Critical, "%s: namespace %q is for layout %s, not %s", name, namespace, stored, l)
		return l
	}
	taken := uint64(len(slices.DeleteFunc(records, func(r worker.Record) bool {
		return r.State != worker.Reserved && r.Ceiling.Before(time.Now())
	})))
	state, workers := drift.Healthy, uint64(stored.MaxWorker())+1
	if taken >= workers {
		state = drift.Critical
	} else if taken > workers-workers/10 {
		state = drift.Warning
	}
	r.Add("store", state, "%s answered in %s; %d of %d worker IDs in %q are taken", name, took, taken, workers, namespace)
	return stored
}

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

// A durabilityChecker is a store whose server's settings decide what it keeps.
type durabilityChecker interface {
	CheckDurability(ctx context.Context) (warnings []string, err error)
}

// checkDurability reports whether a crash or a failover can lose records.
func (r *Report) checkDurability(ctx context.Context, store worker.Store) {
	checker, ok := store.(durabilityChecker)
	if !ok {
		return
	}
	warnings, err := checker.CheckDurability(ctx)
	if err != nil {
		r.Add("durable", drift.Critical, "%v", err)
	}
	for _, warning := range warnings {
		r.Add("durable", drift.Warning, "%s", warning)
	}
	if err == nil && len(warnings) == 0 {
		r.Add("durable", drift.Healthy, "the server keeps what it acknowledges, and has no asynchronous replica connected")
	}
}
