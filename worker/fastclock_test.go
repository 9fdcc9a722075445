package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/atomicgentest"
	"github.com/atomicgen/atomicgen/internal/clock"
)

const farAhead = 400 * 24 * time.Hour

// wrongClock is off by some time. It is a host's own, and not a test's: no two readings are alike.
type wrongClock struct {
	clock.Standard
	by *atomic.Int64
}

func offBy(d time.Duration) Option {
	c := wrongClock{by: new(atomic.Int64)}
	c.by.Store(int64(d))
	return WithClock(c)
}

func (c wrongClock) Wall() time.Time { return time.Now().Add(time.Duration(c.by.Add(1))).Round(0) }

// The range is nearly full, so the fast host soon has only live holders' IDs to choose from.
func TestFastClockUnseatsNobody(t *testing.T) {
	for _, c := range []struct {
		hidesTime bool
		lead      time.Duration
		opts      []Option
	}{
		{false, 4 * time.Minute, nil}, {false, farAhead, nil},
		{true, 20 * time.Second, nil}, {true, farAhead, nil},
		{true, 20 * time.Second, []Option{trusted}}, {true, farAhead, []Option{trusted}},
		{true, farAhead, []Option{WithPreferred(2)}}, {true, farAhead, []Option{WithPool(2)}},
	} {
		t.Run(fmt.Sprint(c.hidesTime, c.lead, len(c.opts)), func(t *testing.T) {
			inFleet(t, 4, func(f fleet) {
				f.store.hidesTime.Store(c.hidesTime)
				var holders []*member
				for i := range 12 {
					holders = append(holders, f.join(WithWorker(i), WithTTL([]time.Duration{DefaultTTL, time.Hour}[i%2])))
				}
				for range 20 {
					m, err := f.try(f.Context(), append(c.opts, offBy(c.lead))...)
					if err == nil {
						m.next()
						m.cut.Store(true) // it crashes
						_ = m.Close()
					} else if !errors.Is(err, ErrClockAhead) && !errors.Is(err, ErrAllHeld) {
						f.Fatal(err)
					}
					time.Sleep(700 * time.Millisecond)
				}
				for _, m := range holders {
					m.wantEvents(EventAcquired)
				}
			})
		})
	}
}

func TestCrashedHolderOnAStoreThatTellsNoTime(t *testing.T) {
	const usual = shortProbation + time.Millisecond
	for name, c := range map[string]struct {
		idle, want time.Duration
		opts       []Option
	}{
		"any worker ID":          {24 * time.Hour, usual, nil},
		"its worker ID":          {24 * time.Hour, renewalWatch + usual, []Option{WithWorker(3)}},
		"a preferred one":        {24 * time.Hour, renewalWatch + usual, []Option{WithPreferred(3)}},
		"a pool":                 {24 * time.Hour, renewalWatch + usual, []Option{WithPool(16)}},
		"watched while it waits": {0, DefaultTTL + 500*time.Millisecond, []Option{WithWorker(3), WithWait()}},
		"trusted, any worker ID": {time.Minute, 0, []Option{trusted}},
		"trusted, its worker ID": {time.Minute, renewalWatch, []Option{WithWorker(3), trusted}},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 4, func(f fleet) {
				f.store.hidesTime.Store(true)
				crashed := f.join(WithWorker(3))
				crashed.cut.Store(true)
				_ = crashed.Close()
				time.Sleep(c.idle)
				if took, log := f.timeJoin(c.opts...); took > c.want || took < c.want-500*time.Millisecond {
					f.Errorf("Acquire took %s, and logged\n%s", took, log)
				}
			})
		})
	}
}

// On a store that tells no time, each writer of the quarantine uses its own clock.
func TestQuarantineFromTheFutureIsReplaced(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		f.store.hidesTime.Store(true)
		began := time.Now().Add(farAhead)
		f.store.set(quarantineKey, must(json.Marshal(quarantine{header: headerOf(f.layout), Cause: newHistory, From: began, Until: began})))
		f.timeJoin()
		if took, _ := f.timeJoin(); took > 2*time.Second {
			f.Errorf("the second claim took %s", took)
		}
	})
}

func TestStoreThatTellsTheTimeRefusesAFastClock(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		_, err := f.try(f.Context(), offBy(farAhead), WithWait())
		wantError(f.T, err, ErrClockAhead)
		if text := err.Error(); !strings.Contains(text, "2001-02-04T00:00:00Z") || !strings.Contains(text, "2000-01-01T00:00:00Z") || f.store.swaps.Load() != 0 {
			f.Errorf("%v, after %d writes", err, f.store.swaps.Load())
		}
		wantError(f.T, f.join(offBy(time.Minute)).Close(), nil)
	})
}

// frozen is the simplest clock that a user's test can have.
type frozen time.Time

func (c frozen) Wall() time.Time        { return time.Time(c) }
func (frozen) Monotonic() time.Duration { return 0 }

func TestInjectedClocksGoOnWorking(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		ours := newClock(f)
		ours.Step(farAhead)
		for _, clock := range []Option{WithClock(frozen(time.Now().Add(farAhead))), WithClock(ours)} {
			f.wipe()
			m := f.join(clock)
			m.next()
			wantError(f.T, m.Close(), nil)
		}
	})
}

func TestSlowHostKeepsNobodyOut(t *testing.T) {
	inFleet(t, 5, func(f fleet) {
		f.store.hidesTime.Store(true)
		f.join(offBy(-24*time.Hour), WithPool(4))
		for range 12 {
			time.Sleep(40 * time.Second)
			f.join(offBy(0))
		}
	})
}

func TestReserveWorksAfterAnyNumberOfRestarts(t *testing.T) {
	for _, bits := range []int{1, 5} {
		inFleet(t, bits, func(f fleet) {
			for start := range 1000 {
				m := f.join(trusted)
				m.next()
				m.cut.Store(bits > 1 && start%10 == 0)
				_ = m.Close()
				time.Sleep(time.Duration(start%2) * time.Second)
			}
			for range max((f.layout.MaxWorker()+1)/4, 1) {
				must(Reserve(f.Context(), f.store, f.layout))
			}
		})
	}
}

// Each has its own time in the 2030s.
func TestTestsCanShareANamespace(t *testing.T) {
	inFleet(t, 8, func(f fleet) {
		start := time.Now()
		for range 20 {
			clock := atomicgentest.NewClock(f)
			clock.Run()
			f.join(trusted, WithClock(clock)).next()
		}
		if took := time.Since(start); took != 0 {
			f.Errorf("they waited %s", took)
		}
	})
}
