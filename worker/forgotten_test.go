package worker

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomicgen/atomicgen"
)

// In these tests a newcomer meets a holder whom the store has forgotten.

// The range is full, so every newcomer takes the worker ID of a forgotten holder.
func TestNewcomersToAStoreThatHasForgotten(t *testing.T) {
	for name, forget := range map[string]func(f fleet, restore func()){
		"wipe":     func(f fleet, _ func()) { f.wipe() },
		"failover": func(f fleet, restore func()) { restore(); f.store.history.Add(1) },
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 3, func(f fleet) {
				ttls := []time.Duration{time.Second, DefaultTTL, time.Hour}
				restore := f.store.Backup()
				var holders []*member
				for i := range 8 {
					holders = append(holders, f.join(WithTTL(ttls[i%3])))
					time.Sleep(rand.N(time.Second / 4))
				}
				forget(f, restore)

				var ids ledger
				var running sync.WaitGroup
				end := time.Now().Add(40 * time.Second)
				for _, m := range holders {
					running.Go(func() { ids.fill(m, end) })
				}
				for i := range 4 {
					running.Go(func() { ids.fill(f.join(WithTTL(ttls[i%3])), end) })
				}
				running.Wait()
				if ids.duplicates > 0 || len(ids.seen) < 8*2500 {
					f.Errorf("%d duplicates among %d IDs", ids.duplicates, len(ids.seen))
				}
			})
		})
	}
}

// A ledger counts the duplicates among the IDs of members that run at once.
type ledger struct {
	mu         sync.Mutex
	seen       map[atomicgen.ID]bool
	duplicates int
}

// fill takes an ID at each whole 10 ms until a time, so that any overlap is a duplicate.
func (l *ledger) fill(m *member, end time.Time) {
	for now := time.Now(); now.Before(end); now = time.Now() {
		time.Sleep(now.Truncate(10 * time.Millisecond).Add(10 * time.Millisecond).Sub(now))
		id, err := m.Next()
		if err != nil {
			continue
		}
		l.mu.Lock()
		if l.seen == nil {
			l.seen = map[atomicgen.ID]bool{}
		}
		if l.seen[id] {
			l.duplicates++
		}
		l.seen[id] = true
		l.mu.Unlock()
	}
}

// contest has a holder issue IDs while a newcomer is forced onto its worker ID, 5.
func (f fleet) contest(holder *member, opts ...Option) {
	var ids ledger
	var running sync.WaitGroup
	end := time.Now().Add(40 * time.Second)
	running.Go(func() { ids.fill(holder, end) })
	newcomer := f.join(append(opts, WithWorker(5))...)
	ids.fill(newcomer, end)
	running.Wait()
	if ids.duplicates > 0 || newcomer.Ready() != nil {
		f.Errorf("%d duplicates among %d IDs, and the newcomer has %v", ids.duplicates, len(ids.seen), newcomer.Ready())
	}
}

// skewed returns a clock that is off by d.
func (f fleet) skewed(d time.Duration) Option {
	clock := newClock(f)
	clock.Step(d)
	return WithClock(clock)
}

// The holder has just renewed, its clock is ahead, and it never reaches the store again.
func TestHolderThatIsCutOff(t *testing.T) {
	for name, c := range map[string]struct {
		forget func(f fleet, restore func())
		opts   []Option
	}{
		"wipe":     {forget: func(f fleet, _ func()) { f.wipe() }},
		"failover": {forget: func(f fleet, restore func()) { restore(); f.store.history.Add(1) }},
		"no sign":  {func(_ fleet, restore func()) { restore() }, []Option{WithLossyStore()}},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 4, func(f fleet) {
				restore := f.store.Backup()
				holder := f.join(trusted, WithWorker(5), f.skewed(time.Second))
				holder.cut.Store(true)
				c.forget(f, restore)
				f.contest(holder, c.opts...)
			})
		})
	}
}

// The loss leaves no sign, and comes just after a check. The next check is a read, and
// there is no time for a write after it.
func TestHolderWhoseWritesAreSlow(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		restore := f.store.Backup()
		holder := f.join(trusted, WithWorker(5))
		holder.writeDelay.Store(int64(time.Second))
		time.Sleep(5 * time.Millisecond)
		restore()
		f.contest(holder)
		if status := holder.Status(); status.Rollbacks != 1 {
			f.Errorf("its status is %+v", status)
		}
	})
}

// Only another holder, who finds its own record rolled back, shows the loss.
func TestHolderThatIsCutOffInALossThatAnotherFinds(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		restore := f.store.Backup()
		f.join(WithWorker(4))
		holder := f.join(trusted, WithWorker(5))
		holder.cut.Store(true)
		restore()
		f.contest(holder)
	})
}

// A process that found the namespace new is paused at each of its swaps in turn. It wakes
// when the namespace has been in use for a minute, and has just been wiped.
func TestDelayedQuarantineHidesNoWipe(t *testing.T) {
	for pausedAt := range int64(4) {
		inFleet(t, 4, func(f fleet) {
			f.wipe()
			var swaps atomic.Int64
			wake := make(chan struct{})
			paused := watched{f.store, func([]byte) {
				if swaps.Add(1) > pausedAt+1 {
					<-f.Context().Done()
				} else if swaps.Load() == pausedAt+1 {
					<-wake
				}
			}}
			go func() { _, _ = Reserve(f.Context(), uncancelled{paused}, f.layout, quiet) }()
			synctest.Wait()
			holder := f.join(WithWorker(5))
			time.Sleep(time.Minute)
			holder.cut.Store(true)
			f.wipe()
			close(wake)
			synctest.Wait()
			f.contest(holder)
		})
	}
}

// uncancelled is a store that makes a swap however late it arrives.
type uncancelled struct{ Store }

func (u uncancelled) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	return u.Store.Swap(context.WithoutCancel(ctx), namespace, key, prev, next)
}

// Kubernetes tells whole seconds. The quarantine begins late in one, and the newcomer
// reads it early in another.
func TestQuarantineOnAStoreThatTellsWholeSeconds(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		f.store.grain.Store(int64(time.Second))
		time.Sleep(950 * time.Millisecond)
		holder := f.join(trusted, WithWorker(5), f.skewed(time.Second))
		holder.cut.Store(true)
		f.wipe()
		f.join(trusted, WithWorker(4))
		time.Sleep(50 * time.Millisecond)
		f.contest(holder)
	})
}

// The holder has only just checked its record.
func TestLossThatLeavesNoSign(t *testing.T) {
	for _, ttl := range []time.Duration{DefaultTTL, time.Hour} {
		inFleet(t, 4, func(f fleet) {
			restore := f.store.Backup()
			holder := f.join(WithWorker(5), WithTTL(ttl), f.skewed(400*time.Millisecond))
			restore()
			f.contest(holder)
		})
	}
}

// As when pg_restore has loaded the rows but not yet the primary key, no record can be
// added until long after the quarantine. The newcomer is the first to find that one can.
func TestStoreThatAddsNoRecordForAWhile(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		restore := f.store.Backup()
		holder := f.join(WithWorker(5), WithTTL(2*time.Minute))
		restore()
		f.store.history.Add(1)
		f.store.refusesInserts.Store(true)
		time.Sleep(time.Second)
		_, _ = f.try(f.Context()) // which starts the quarantine
		time.Sleep(25 * time.Second)
		holder.wantEvents(EventAcquired, EventRollback, EventFailing)
		f.store.refusesInserts.Store(false)
		f.contest(holder)
	})
}

// The holders' records stay as they were on the new primary, where they seem to have crashed.
func TestHoldersThatGoOnWithAnOldPrimary(t *testing.T) {
	inFleet(t, 10, func(f fleet) {
		old := map[int]bool{}
		for range 60 {
			old[f.join(trusted).worker()] = true
		}
		promoted := f
		promoted.store = &memStore{}
		promoted.store.history.Add(1)
		for key, value := range must(f.store.List(f.Context(), DefaultNamespace)) {
			promoted.store.set(key, value)
		}
		time.Sleep(3 * time.Minute)
		for range 100 {
			if worker := promoted.join(trusted).worker(); old[worker] {
				f.Errorf("a newcomer shares worker %d", worker)
			}
		}
	})
}

// The store goes back to just what a lapsed holder expects, so its record shows nothing.
// The successor is cut off, and its clock is ahead, so it took over as early as it could.
func TestLapsedHolderWaitsOutAForgottenSuccessor(t *testing.T) {
	for _, ttl := range []time.Duration{time.Second, 3 * time.Second, 5 * time.Second, DefaultTTL} {
		for name, successor := range map[string]Option{"default": quiet, "with no probation": trusted} {
			if name != "default" && ttl < DefaultTTL {
				continue // only a long TTL leaves room to allow for the skew itself
			}
			t.Run(fmt.Sprint(ttl, " ", name), func(t *testing.T) {
				inFleet(t, 4, func(f fleet) {
					a := f.join(WithWorker(5), WithTTL(ttl))
					a.cut.Store(true)
					restore := f.store.Backup()
					time.Sleep(a.Status().Remaining - 890*time.Millisecond)
					b := f.join(successor, WithWorker(5), WithTTL(ttl), f.skewed(900*time.Millisecond))
					b.cut.Store(true)
					restore()
					f.store.history.Add(1)
					a.cut.Store(false)
					if duplicates, _ := issue(30*time.Second, a, b); duplicates > 0 || a.Ready() != nil {
						f.Errorf("%d duplicates, and then %v", duplicates, a.Ready())
					}
				})
			})
		}
	}
}

// The successor's clock is a full second ahead, and it renews at the very moment of the
// loss. The holder reaches the store at once, so any shorter wait would overlap.
func TestLapsedHolderCannotWaitLess(t *testing.T) {
	for name, opt := range map[string]Option{"restart": quiet, "lossy": WithLossyStore()} {
		t.Run(name, func(t *testing.T) {
			for retry := tick; retry < time.Second/2; retry += 50 * time.Millisecond {
				inFleet(t, 4, func(f fleet) {
					a := f.join(WithWorker(5), opt)
					a.cut.Store(true)
					restore := f.store.Backup()
					time.Sleep(time.Minute + retry)
					b := f.join(trusted, WithWorker(5), f.skewed(maxSkew))
					b.cut.Store(true)
					restore()
					if name == "restart" {
						f.store.history.Add(1)
					}
					a.cut.Store(false)
					if duplicates, _ := issue(30*time.Second, a, b); duplicates > 0 || a.Ready() != nil {
						f.Errorf("%d duplicates, and then %v", duplicates, a.Ready())
					}
				})
			}
		})
	}
}

// The restore leaves no sign, and takes back the successor's claim and the holder's last
// renewal. If the holder wrote its record again, it would have no probation to serve.
func TestLapsedHolderDoesNotWriteAgain(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		restore := f.store.Backup()
		a := f.join(WithWorker(5))
		a.cut.Store(true)
		time.Sleep(time.Minute)
		b := f.join(WithWorker(5))
		restore()
		a.cut.Store(false)
		if duplicates, _ := issue(30*time.Second, a, b); duplicates > 0 || a.Ready() != nil && b.Ready() != nil {
			f.Errorf("%d duplicates; %v, %v", duplicates, a.Ready(), b.Ready())
		}
		a.wantEventsToStart(EventAcquired, EventFailing, EventLapsed, EventRollback, EventLost)
	})
}

func TestReserveLeavesAForgottenHolderItsWorkerID(t *testing.T) {
	for name, c := range map[string]struct {
		forget func(f fleet, restore func())
		cutFor time.Duration
		opts   []Option
	}{
		"wipe":    {func(f fleet, _ func()) { f.wipe() }, 6 * time.Second, nil},
		"no sign": {func(_ fleet, restore func()) { restore() }, 0, nil},
		"lossy":   {func(_ fleet, restore func()) { restore() }, 6 * time.Second, []Option{WithLossyStore()}},
		"a loss during the wait": {func(_ fleet, restore func()) {
			time.AfterFunc(shortProbation-time.Millisecond, restore)
		}, 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 4, func(f fleet) {
				restore := f.store.Backup()
				holder := f.join(WithWorker(5))
				holder.cut.Store(true)
				time.AfterFunc(c.cutFor, func() { holder.cut.Store(false) })
				c.forget(f, restore)
				_, err := Reserve(f.Context(), &link{Store: f.store}, f.layout, append(c.opts, quiet, WithWorker(5))...)
				wantError(f.T, err, ErrAllHeld)
			})
		})
	}
}

// A claim's checks are answered so slowly that its probation is over before the first
// reply. Meanwhile the store has lost that claim, and a newcomer has begun.
func TestProbationEndsWithACheck(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		restore := f.store.Backup()
		var swaps atomic.Int64
		var newcomer *member
		slow := faulty{Store: f.store, swap: func(_ context.Context, apply func() ([]byte, error)) ([]byte, error) {
			current, err := apply()
			switch n := swaps.Add(1); {
			case n == 2:
				restore()
				newcomer = f.join(WithWorker(5))
			case n > 2:
				time.Sleep(time.Second)
			}
			return current, err
		}}
		lease, err := Acquire(f.Context(), slow, f.layout, quiet, WithWorker(5), WithClock(newClock(f)))
		if err == nil {
			defer lease.Close()
			duplicates, _ := issue(time.Second, newcomer, &member{Lease: lease})
			f.Errorf("both have the worker ID, and made %d duplicates", duplicates)
		}
		wantError(f.T, err, ErrAllHeld)
	})
}
