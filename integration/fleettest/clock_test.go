package fleettest

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

// fastClock is a host's clock that is 400 days ahead.
type fastClock struct{ start time.Time }

func (fastClock) Wall() time.Time            { return time.Now().AddDate(0, 0, 400) }
func (c fastClock) Monotonic() time.Duration { return time.Since(c.start) }

func TestFastClockInACrashLoop(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds of real time")
	}
	t.Parallel()
	var tests sync.WaitGroup
	for name, start := range map[string]func(*testing.T) string{
		"files":      func(t *testing.T) string { return "file://" + t.TempDir() },
		"PostgreSQL": func(t *testing.T) string { return testenv.StartPostgres(t, "fsync=off").URL() },
		"MySQL":      func(t *testing.T) string { return testenv.StartMySQL(t).URL() },
		"Redis":      func(t *testing.T) string { return testenv.StartRedis(t).URL() },
		"Kubernetes": func(t *testing.T) string { return testenv.StartKubernetes(t).URL() },
		"etcd":       func(t *testing.T) string { return testenv.StartEtcd(t, 1).URL() },
	} {
		tests.Go(func() { t.Run(name, func(t *testing.T) { testFastClock(t, open(t, start(t)), name != "etcd") }) })
	}
	tests.Wait()
}

func testFastClock(t *testing.T, store worker.Store, tellsTime bool) {
	// Where the store tells no time, the host takes every free worker ID, and then
	// watches the held ones before it gives up. So there it starts fewer times.
	starts, mostLost := 10, 8
	if tellsTime {
		starts, mostLost = 200, 0
	}
	limits := worker.WithRange(0, 15)
	f := newFleet(t, worker.DefaultNamespace, limits)
	f.start(store, 8, trusted)()
	for range starts {
		crashing := linkTo(store)
		lease, err := worker.Acquire(t.Context(), crashing, layout, quiet, trusted, limits, worker.WithClock(fastClock{time.Now()}))
		if err == nil {
			crashing.cut.Store(true)
			_ = lease.Close()
		} else if !errors.Is(err, worker.ErrClockAhead) && !errors.Is(err, worker.ErrAllHeld) {
			t.Fatal(err)
		}
	}
	f.awaitRenewals()
	_, records, err := worker.List(t.Context(), store, worker.DefaultNamespace)
	testenv.Check(t, err)
	if moved := len(f.eventsOf(worker.EventLost)); len(records) > 8+mostLost || moved > 0 {
		t.Errorf("%d worker IDs have records, and %d holders moved", len(records), moved)
	}
}
