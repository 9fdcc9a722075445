package worker

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
)

// faulty replaces a store's swaps, and its listing if one is set.
type faulty struct {
	Store
	stale map[string][]byte
	swap  func(ctx context.Context, apply func() ([]byte, error)) ([]byte, error)
}

func (f faulty) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	if f.stale != nil {
		return f.stale, nil
	}
	return f.Store.List(ctx, namespace)
}

func (f faulty) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	apply := func() ([]byte, error) { return f.Store.Swap(ctx, namespace, key, prev, next) }
	if f.swap == nil || key == layoutKey || key == quarantineKey {
		return apply()
	}
	return f.swap(ctx, apply)
}

func TestStaleListIsNotRetriedForEver(t *testing.T) {
	inFleet(t, 3, func(f fleet) {
		f.join(WithWorker(0))
		_, err := Acquire(f.Context(), faulty{Store: f.store, stale: map[string][]byte{}}, f.layout, WithWorker(0))
		wantError(f.T, err, ErrAllHeld)
		if f.store.swaps.Load() != 2 {
			f.Errorf("%d swaps", f.store.swaps.Load())
		}
	})
}

func TestSilentStoreCostsOneTimeout(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		var silent atomic.Bool
		lease := must(Acquire(f.Context(), faulty{Store: f.store, swap: func(ctx context.Context, apply func() ([]byte, error)) ([]byte, error) {
			if silent.Load() {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return apply()
		}}, f.layout, quiet, WithPool(16), WithClock(newClock(f))))
		silent.Store(true)
		time.Sleep(7 * time.Second)
		wantError(f.T, lease.Status().Err, ErrStore)
		start := time.Now()
		wantError(f.T, lease.Close(), ErrStore)
		if time.Since(start) != closeTimeout {
			f.Errorf("Close took %s", time.Since(start))
		}
	})
}

func TestEveryOtherReplyLost(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		var swaps atomic.Int64
		lease := must(Acquire(f.Context(), faulty{Store: f.store, swap: func(_ context.Context, apply func() ([]byte, error)) ([]byte, error) {
			if current, err := apply(); swaps.Add(1)%2 == 1 {
				return current, err
			}
			return nil, errDown
		}}, f.layout, quiet, WithClock(newClock(f))))
		defer lease.Close()
		for range 60 {
			time.Sleep(time.Second)
			must(lease.Next())
		}
	})
}

func TestLapseWithoutAnErrorIsReported(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join()
		m.clock.Step(time.Minute) // as a resume does
		time.Sleep(time.Second)
		m.wantEvents(EventAcquired, EventLapsed, EventRecovered)
	})
}

func TestCancelledAcquireGivesItsClaimBack(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		ctx, cancel := context.WithCancel(f.Context())
		defer cancel()
		_, err := Acquire(ctx, faulty{Store: f.store, swap: func(ctx context.Context, apply func() ([]byte, error)) ([]byte, error) {
			current, _ := apply()
			cancel()
			return current, ctx.Err()
		}}, f.layout, WithWorker(2))
		wantError(f.T, err, context.Canceled)
		f.join(WithWorker(2))
	})
}

func TestExpiredLayoutUnseatsNobody(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		late, before := newClock(f), f.store.Calls()
		late.Step(200 * 365 * 24 * time.Hour)
		wantError(f.T, errOf(f.try(f.Context(), WithClock(late))), atomicgen.ErrExpired)
		if f.store.Calls() != before {
			f.Error("it reached the store")
		}
	})
}

// brokenKey fails every swap of the first worker's record that it is asked for.
type brokenKey struct {
	Store
	key *string
}

func (b brokenKey) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	if *b.key == "" && isWrite(key, prev, next) {
		*b.key = key
	}
	if *b.key == key {
		return nil, errDown
	}
	return b.Store.Swap(ctx, namespace, key, prev, next)
}

func TestOneFailingKeyIsPassedOver(t *testing.T) {
	inFleet(t, 10, func(f fleet) {
		lease := must(Acquire(f.Context(), brokenKey{f.store, new(string)}, f.layout, quiet, WithClock(newClock(f))))
		defer lease.Close()
		if s := lease.Status(); s.RenewalFailures != 0 {
			f.Errorf("the tries of Acquire count as renewals: %+v", s)
		}
	})
}

func TestCloseTriesAFreshConnection(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		var dead atomic.Bool
		lease := must(Acquire(f.Context(), faulty{Store: f.store, swap: func(ctx context.Context, apply func() ([]byte, error)) ([]byte, error) {
			if dead.Swap(false) {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return apply()
		}}, f.layout, quiet, WithWorker(1), WithTTL(time.Hour)))
		dead.Store(true)
		start := time.Now()
		if err := lease.Close(); err != nil || time.Since(start) != time.Second || f.record(1).State != Released {
			f.Errorf("Close gave %v after %s, leaving %+v", err, time.Since(start), f.record(1))
		}
	})
}

func TestCloseOnASlowStore(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		lease := must(Acquire(f.Context(), faulty{Store: f.store, swap: func(ctx context.Context, apply func() ([]byte, error)) ([]byte, error) {
			current, _ := apply()
			return current, sleep(ctx, 1100*time.Millisecond)
		}}, f.layout, quiet, trusted, WithWorker(1)))
		if err := lease.Close(); err != nil || f.record(1).State != Released {
			f.Errorf("Close gave %v, leaving %+v", err, f.record(1))
		}
	})
}
