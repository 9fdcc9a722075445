package worker

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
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
					members = append(members, f.join(trusted))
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
	// The store goes back to before two earlier holders, between them, or after them.
	for kept, from := range []string{"2000-01-01T00:00:02.999Z", "1999-12-31T23:59:59.999Z", "1999-12-31T23:59:59.999Z"} {
		inFleet(t, 4, func(f fleet) {
			backups := []func(){f.store.Backup()}
			for range 2 {
				wantError(f.T, f.join(trusted, WithWorker(5)).Close(), nil)
				backups = append(backups, f.store.Backup())
			}
			restore := backups[kept]
			var log bytes.Buffer
			a := f.join(trusted, WithWorker(5), WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
			time.Sleep(4*time.Second + time.Millisecond)
			restore()
			b := f.join(trusted, WithWorker(5))
			time.Sleep(2*time.Second + time.Millisecond) // past A's next check, and far from its ceiling

			wantError(f.T, errOf(a.Next()), ErrLapsed, ErrAllHeld)
			wantError(f.T, a.Ready(), ErrLapsed)
			a.wantEvents(EventAcquired, EventRollback, EventLost, EventLapsed, EventFailing)
			want := `level=ERROR msg="worker lease rollback" namespace=default worker=5 from=` + from + " to=2000-01-01T00:00:05.000Z"
			if !strings.Contains(log.String(), want) || a.Status().Rollbacks != 1 {
				f.Errorf("%+v, and the log is\n%s", a.Status(), &log)
			}

			wantError(f.T, b.Close(), nil)
			must(a.NextContext(f.Context()))
		})
	}
}

// Lapsed holders move, and unseat others, who move in their turn.
func TestWipeAfterSomeHaveLapsed(t *testing.T) {
	for _, outage := range []time.Duration{8 * time.Second, 9 * time.Second, 0} {
		inFleet(t, 5, func(f fleet) {
			wipe := f.store.Backup()
			var members []*member
			for range 32 {
				members = append(members, f.join())
				time.Sleep(3 * time.Second / 32)
			}
			members[0].cut.Store(true)
			time.Sleep(12 * time.Second)
			f.store.Fail(errDown)
			time.Sleep(outage)
			wipe()
			f.store.Recover()
			members[0].cut.Store(false)
			if duplicates, _ := issue(15*time.Second, members...); duplicates > 0 {
				f.Errorf("%d duplicates after an outage of %s", duplicates, outage)
			}
			for _, m := range members {
				wantError(f.T, m.Ready(), nil)
			}
		})
	}
}

func TestCorruptRecordThatIsDeleted(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		wipe := f.store.Backup()
		a := f.join(WithWorker(5), WithTTL(time.Minute))
		f.store.set("worker-5", []byte("junk"))
		time.Sleep(10 * time.Second)
		wipe()
		if duplicates, _ := issue(time.Second, a, f.join(WithWorker(5))); duplicates > 0 {
			f.Errorf("%d duplicates", duplicates)
		}
	})
}

// The worst that WithLossyStore allows for: a call that hangs, and a slow newcomer.
func TestLossyStoreAllowsForATimeout(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		wipe := f.store.Backup()
		var hang atomic.Bool
		a := must(Acquire(f.Context(), faulty{Store: f.store, swap: func(ctx context.Context, apply func() ([]byte, error)) ([]byte, error) {
			if hang.Swap(false) {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return apply()
		}}, f.layout, quiet, WithWorker(5), WithLossyStore(), WithClock(newClock(f))))
		defer a.Close()
		time.Sleep(time.Millisecond)
		wipe()
		hang.Store(true)
		stopped := make(chan time.Time, 1)
		go func() {
			for errOf(a.Next()) == nil {
				time.Sleep(time.Millisecond)
			}
			stopped <- time.Now()
		}()
		slow := newClock(f)
		slow.Step(-time.Second)
		if first, last := f.join(WithWorker(5), WithLossyStore(), WithClock(slow)).next(), <-stopped; !first.After(last) {
			f.Errorf("the newcomer began at %s, and the holder stopped at %s", first, last)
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

func TestRollbackThatCannotBeMendedIsReportedOnce(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join(WithTTL(2 * time.Minute))
		f.wipe()
		f.store.refusesInserts.Store(true)
		time.Sleep(time.Minute)
		m.wantEvents(EventAcquired, EventRollback, EventFailing)
		f.store.refusesInserts.Store(false)
		time.Sleep(time.Second)
		m.wantEvents(EventAcquired, EventRollback, EventFailing, EventRecovered)
		f.wipe()
		time.Sleep(2 * time.Second)
		m.wantEvents(EventAcquired, EventRollback, EventFailing, EventRecovered, EventRollback)
	})
}

// A driver may send a swap again, by when the released ID has a successor.
func TestResentReleaseIsNoRollback(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		closing := false
		lease := must(Acquire(f.Context(), faulty{Store: f.store, swap: func(_ context.Context, apply func() ([]byte, error)) ([]byte, error) {
			if closing {
				must(apply())
				f.join(trusted, WithWorker(1))
			}
			return apply()
		}}, f.layout, quiet, WithWorker(1), WithClock(newClock(f))))
		time.Sleep(time.Second / 2)
		closing = true
		if err := lease.Close(); err != nil || lease.Status().Rollbacks != 0 {
			f.Errorf("%v, %+v", err, lease.Status())
		}
	})
}

func TestClaimsAreSpreadEvenly(t *testing.T) {
	const draws = 1000
	for name, c := range map[string]struct{ bits, crashed int }{"1,024 IDs": {10, 0}, "8,192 IDs": {13, 0}, "most crashed": {10, 850}} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, c.bits, func(f fleet) {
				if c.crashed > 0 {
					crashed := f.join(WithPool(c.crashed))
					crashed.cut.Store(true)
					wantError(f.T, crashed.Close(), ErrStore)
				}
				wantError(f.T, f.join().Close(), nil)
				time.Sleep(recent + time.Minute)
				restore, drawn, pairs := f.store.Backup(), map[int]int{}, 0
				for range draws {
					restore()
					m := f.join(trusted)
					pairs += drawn[m.worker()]
					drawn[m.worker()]++
					wantError(f.T, m.Close(), nil)
				}
				// An even draw from the 960 that are not spare has this many pairs, give or take its root.
				if even := draws * (draws - 1) / 2 / 960; pairs > even*12/10 {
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
		if took := time.Since(start); took < longWait || took > 12*time.Second {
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
		if took := time.Since(start); took < 3500*time.Millisecond+longWait {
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
		b.cut.Store(true) // so only its ceiling stops it
		restore()
		a.cut.Store(false)
		if duplicates, _ := issue(30*time.Second, a, b); duplicates > 0 || a.Ready() != nil && b.Ready() != nil {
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
