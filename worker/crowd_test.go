package worker

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestCrowdStartsTogether(t *testing.T) {
	const processes, ids = 550, 512
	for _, used := range []bool{false, true} {
		inFleet(t, 9, func(f fleet) {
			if used {
				wantError(f.T, f.join(WithPool(ids)).Close(), nil)
				f.store.swaps.Store(0)
			}
			// Every process has chosen before any swap lands: the worst case.
			slow := watched{f.store, func([]byte) { time.Sleep(time.Millisecond) }}
			leases, errs := make([]*Lease, processes), make([]error, processes)
			var wg sync.WaitGroup
			for i := range leases {
				clock := newClock(f)
				wg.Go(func() { leases[i], errs[i] = Acquire(f.Context(), slow, f.layout, quiet, WithClock(clock)) })
			}
			wg.Wait()
			swaps, lists, workers := f.store.swaps.Load(), f.store.lists.Load(), map[int]bool{}
			for i, lease := range leases {
				if lease == nil {
					wantError(f.T, errs[i], ErrAllHeld)
					continue
				}
				workers[lease.Status().Workers[0]] = true
				wg.Go(func() { _ = lease.Close() })
			}
			wg.Wait()
			if len(workers) != ids || swaps > 8*processes || lists > processes/2 {
				f.Errorf("%d workers after %d swaps and %d lists", len(workers), swaps, lists)
			}
		})
	}
}

func TestLargePoolListsOnceAndSwapsTogether(t *testing.T) {
	inFleet(t, 10, func(f fleet) {
		slow, start := watched{f.store, func([]byte) { time.Sleep(10 * time.Millisecond) }}, time.Now()
		lease := must(Acquire(f.Context(), slow, f.layout, quiet, trusted, WithPool(1000), WithClock(newClock(f))))
		defer lease.Close()
		if f.store.lists.Load() != 1 || f.store.swaps.Load() != 1000 || time.Since(start) > time.Second {
			f.Errorf("%d lists and %d swaps in %s", f.store.lists.Load(), f.store.swaps.Load(), time.Since(start))
		}
	})
}

func TestCallsForEachWorkerIDAreFew(t *testing.T) {
	for name, c := range map[string]struct{ processes, size int }{"a pool of 1,000": {1, 1000}, "a crowd of 1,100": {1100, 1}} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 10, func(f fleet) {
				slow := watched{f.store, func([]byte) { time.Sleep(time.Millisecond) }}
				before := f.store.Calls()
				var workers atomic.Int64
				var starting sync.WaitGroup
				for range c.processes {
					clock := newClock(f)
					starting.Go(func() {
						if lease, err := Acquire(f.Context(), slow, f.layout, quiet, WithClock(clock), WithPool(c.size)); err == nil {
							workers.Add(int64(len(lease.Status().Workers)))
							f.Cleanup(func() { _ = lease.Close() })
						}
					})
				}
				starting.Wait()
				each := float64(f.store.Calls()-before) / float64(workers.Load())
				f.Logf("%.1f calls for each of %d worker IDs", each, workers.Load())
				if each > 10 || workers.Load() != int64(min(c.processes*c.size, 1024)) {
					f.Fail()
				}
			})
		})
	}
}

func TestAcquireAmongFreeRecordsListsNothing(t *testing.T) {
	inFleet(t, 13, func(f fleet) {
		wantError(f.T, f.join(WithPool(drawFrom), WithRange(0, drawFrom-1)).Close(), nil)
		calls := f.store.Calls()
		f.join(trusted)
		if calls = f.store.Calls() - calls; calls != 4 || f.store.lists.Load() != 1 {
			f.Errorf("%d calls; %d lists in all", calls, f.store.lists.Load())
		}
	})
}

func TestCorruptRecordCostsOneWorker(t *testing.T) {
	inFleet(t, 2, func(f fleet) {
		var log bytes.Buffer
		f.store.set("worker-2", []byte("junk"))
		f.join(WithPreferred(2), WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		f.join(WithPool(2))
		_, err := f.try(f.Context())
		wantError(f.T, err, ErrAllHeld, ErrCorruptRecord)
		if strings.Count(log.String(), `level=WARN msg="worker ID skipped" namespace=default worker=2`) != 1 || string(f.store.get("worker-2")) != "junk" {
			f.Errorf("the record is %q, and the log\n%s", f.store.get("worker-2"), &log)
		}
	})
}

func TestHolderOfACorruptRecordMoves(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join(WithPreferred(1))
		f.store.set("worker-1", []byte("junk"))
		if _, failures := issue(2*DefaultTTL, m); failures > 152 || m.worker() == 1 { // it issues nothing on probation
			f.Errorf("%d failures, on worker %d", failures, m.worker())
		}
		m.wantEvents(EventAcquired, EventLost, EventLapsed, EventAcquired, EventRecovered)
	})
}
