package worker

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
)

// issue has every member take an ID each 10 ms, and counts what went wrong.
func issue(d time.Duration, members ...*member) (duplicates, failures int) {
	seen := map[atomicgen.ID]bool{}
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		for _, m := range members {
			id, err := m.Next()
			if err != nil {
				failures++
			} else if seen[id] {
				duplicates++
			}
			seen[id] = true
		}
	}
	return duplicates, failures
}

func TestForgottenRecordsAreWrittenAgain(t *testing.T) {
	for _, backTo := range []string{"nothing", "held predecessors", "released predecessors", "the claims"} {
		t.Run(backTo, func(t *testing.T) {
			inFleet(t, 4, func(f fleet) {
				backups := map[string]func(){"nothing": f.store.Backup()}
				predecessor := f.join(WithPool(16), WithTTL(time.Hour))
				backups["held predecessors"] = f.store.Backup()
				wantError(f.T, predecessor.Close(), nil)
				backups["released predecessors"] = f.store.Backup()
				var members []*member
				for range 16 {
					members = append(members, f.join())
				}
				backups["the claims"] = f.store.Backup()
				time.Sleep(time.Minute)

				backups[backTo]()
				if duplicates, failures := issue(15*time.Second, members...); duplicates+failures > 0 {
					f.Errorf("%d duplicates and %d failures", duplicates, failures)
				}
				for _, m := range members {
					m.wantEvents(EventAcquired, EventRollback)
				}
				if _, records, err := List(f.Context(), f.store, DefaultNamespace); err != nil || len(records) != 16 {
					f.Errorf("the store has %d records, %v", len(records), err)
				}
			})
		})
	}
}

func TestOverlappingSuccessorSealsTheHolder(t *testing.T) {
	for _, wiped := range []bool{false, true} {
		inFleet(t, 4, func(f fleet) {
			restore := f.store.Backup()
			wantError(f.T, f.join(WithWorker(5)).Close(), nil)
			if !wiped {
				restore = f.store.Backup()
			}
			var log bytes.Buffer
			a := f.join(WithWorker(5), WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
			time.Sleep(4 * time.Second)
			restore()
			b := f.join(WithWorker(5))
			time.Sleep(2*time.Second + time.Millisecond) // just past A's renewal, and far from its ceiling

			wantError(f.T, errOf(a.Next()), ErrLapsed, ErrAllHeld)
			wantError(f.T, a.Ready(), ErrLapsed)
			a.wantEvents(EventAcquired, EventRollback, EventLost, EventFailing, EventLapsed)
			from := map[bool]string{false: "1999-12-31T23:59:59.999Z", true: "2000-01-01T00:00:02.999Z"}[wiped]
			want := `level=ERROR msg="worker lease rollback" namespace=default worker=5 from=` + from + " to=2000-01-01T00:00:06.000Z"
			if !strings.Contains(log.String(), want) || a.Status().Rollbacks != 1 {
				f.Errorf("%+v, and the log is\n%s", a.Status(), &log)
			}

			wantError(f.T, b.Close(), nil)
			must(a.NextContext(f.Context()))
		})
	}
}

// A lapsed holder cannot know that it had no successor in the lost history.
func TestLapsedHolderDoesNotWriteAgain(t *testing.T) {
	inFleet(t, 10, func(f fleet) {
		wipe := f.store.Backup()
		a := f.join(WithPreferred(5), WithRange(5, 6))
		a.cut.Store(true)
		time.Sleep(DefaultTTL + time.Second)
		b := f.join(WithWorker(5))
		wipe()
		a.cut.Store(false)
		if duplicates, _ := issue(30*time.Second, a, b); duplicates > 0 || a.Ready() != nil && b.Ready() != nil {
			f.Errorf("%d duplicates; %v, %v", duplicates, a.Ready(), b.Ready())
		}
	})
}

func TestCloseRestoresAForgottenRecord(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		wipe := f.store.Backup()
		m := f.join(WithWorker(1))
		last := m.next()
		wipe()
		wantError(f.T, m.Close(), nil)
		m.wantEvents(EventAcquired, EventRollback, EventReleased)
		if r := f.record(1); r.State != Released || !r.Ceiling.Equal(last) {
			f.Errorf("the record is %+v", r)
		}
	})
}

// A driver may send a swap again, by when the released ID has a successor.
func TestResentReleaseIsNoRollback(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		closing := false
		lease := must(Acquire(f.Context(), faulty{Store: f.store, swap: func(_ context.Context, apply func() ([]byte, error)) ([]byte, error) {
			if closing {
				must(apply())
				f.join(WithWorker(1))
			}
			return apply()
		}}, f.layout, quiet, WithWorker(1), WithClock(newClock(f))))
		time.Sleep(time.Second)
		closing = true
		if err := lease.Close(); err != nil || lease.Status().Rollbacks != 0 {
			f.Errorf("%v, %+v", err, lease.Status())
		}
	})
}

func TestClaimsAreSpreadEvenly(t *testing.T) {
	const draws = 2000
	for name, c := range map[string]struct{ bits, crashed int }{"1,024 IDs": {10, 0}, "8,192 IDs": {13, 0}, "most crashed": {10, 1023}} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, c.bits, func(f fleet) {
				if c.crashed > 0 {
					crashed := f.join(WithPool(c.crashed))
					crashed.cut.Store(true)
					wantError(f.T, crashed.Close(), ErrStore)
				}
				wantError(f.T, f.join().Close(), nil)
				time.Sleep(time.Minute)
				restore, drawn, pairs, n := f.store.Backup(), map[int]int{}, 0, draws
				if c.crashed > 0 {
					n = draws / 10 // each needs a list
				}
				for range n {
					restore()
					m := f.join()
					pairs += drawn[m.worker()]
					drawn[m.worker()]++
					wantError(f.T, m.Close(), nil)
				}
				// An even draw from 1,024 has this many pairs, give or take its root.
				if even := n * (n - 1) / 2 / 1024; pairs > even*11/10+25 {
					f.Errorf("%d pairs of histories chose the same worker ID, against %d", pairs, even)
				}
			})
		})
	}
}

func TestLossyStoreWaitsOutAForgottenHolder(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		wipe := f.store.Backup()
		a := f.join(WithWorker(5), WithLossyStore(), WithTTL(time.Hour))
		wipe()
		start := time.Now()
		b := f.join(WithWorker(5), WithLossyStore(), WithTTL(time.Second))
		if took := time.Since(start); took < 4*time.Second || took > 4100*time.Millisecond {
			f.Errorf("Acquire took %s", took)
		}
		b.next()
		wantError(f.T, errOf(a.Next()), ErrLapsed)
		b.wantEvents(EventAcquired)
	})
}

func TestLossyClaimThatIsForgottenWaitsAgain(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		time.AfterFunc(3500*time.Millisecond, f.store.Backup())
		start := time.Now()
		f.join(WithLossyStore())
		if took := time.Since(start); took < 7500*time.Millisecond {
			f.Errorf("Acquire took %s", took)
		}
	})
}

// The store goes back to just what a lapsed holder expects, so it sees nothing.
func TestLossyLapseWaitsOutAForgottenSuccessor(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		a := f.join(WithWorker(5), WithLossyStore())
		a.cut.Store(true)
		restore := f.store.Backup()
		b := f.join(WithWorker(5), WithLossyStore(), WithWait())
		restore()
		a.cut.Store(false)
		if duplicates, _ := issue(10*time.Second, a, b); duplicates > 0 || a.Ready() != nil && b.Ready() != nil {
			f.Errorf("%d duplicates; %v, %v", duplicates, a.Ready(), b.Ready())
		}
	})
}

func TestLossyAcquireCanBeCancelled(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		ctx, cancel := context.WithTimeout(f.Context(), time.Second)
		defer cancel()
		if _, err := f.try(ctx, WithWorker(5), WithLossyStore()); !errors.Is(err, context.DeadlineExceeded) || f.record(5).State != Released {
			f.Errorf("%v, leaving %+v", err, f.record(5))
		}
	})
}
