package doctor

import (
	"context"

	"github.com/atomicgen/atomicgen/drift"
	"github.com/atomicgen/atomicgen/worker"
)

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
