package worker

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
)

func TestLongTTLRidesOutAllButTenSeconds(t *testing.T) {
	for start := time.Second; start < 40*time.Second; start += 1700 * time.Millisecond {
		inFleet(t, 4, func(f fleet) {
			m := f.join(WithTTL(2 * time.Minute))
			time.Sleep(start)
			m.cut.Store(true)
			time.Sleep(110 * time.Second)
			m.next()
		})
	}
}

// These are the manual's figures. Each outage begins at every point between two renewals.
func TestWhatAnOutageCosts(t *testing.T) {
	const retry = 500 * time.Millisecond
	for name, c := range map[string]struct {
		outage  time.Duration
		restart bool
		opt     Option
		extra   time.Duration // how long after its end calls may fail; 0 if none ever may
	}{
		"ridden out":             {7*time.Second - retry, false, quiet, 0},
		"ridden out, by restart": {6*time.Second - retry, true, quiet, 0},
		"long":                   {time.Minute, false, quiet, retry},
		"long, by restart":       {time.Minute, true, quiet, retry + longWait},
		"trusted, by restart":    {time.Minute, true, trusted, retry},
		"lossy, a short lapse":   {9 * time.Second, false, WithLossyStore(), retry},
		"lossy, a long lapse":    {time.Minute, false, WithLossyStore(), retry + longWait},
	} {
		t.Run(name, func(t *testing.T) {
			for start := tick; start < maxRenewEvery; start += 333 * time.Millisecond {
				inFleet(t, 4, func(f fleet) {
					m := f.join(c.opt)
					time.Sleep(start)
					f.store.Fail(errDown)
					if c.restart {
						f.store.history.Add(1)
					}
					time.AfterFunc(c.outage, f.store.Recover)
					if c.extra > 0 {
						time.Sleep(c.outage + c.extra)
					}
					if _, failures := issue(30*time.Second, m); failures > 0 || m.Status().Reassignments > 0 {
						f.Errorf("%d calls failed: %+v", failures, m.Status())
					}
				})
			}
		})
	}
}

// A handler's own lock would stop a bubble's time, so this one takes none.
type blockedHandler struct {
	slog.Handler
	until <-chan struct{}
}

func (blockedHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h blockedHandler) Handle(context.Context, slog.Record) error {
	<-h.until
	return nil
}

func TestBlockedLogStopsNothing(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join(WithLogger(slog.New(blockedHandler{slog.DiscardHandler, f.Context().Done()})))
		m.cut.Store(true)
		time.Sleep(4 * time.Second)
		m.cut.Store(false)
		time.Sleep(time.Minute)
		m.next()
		start := time.Now()
		if err := m.Close(); err != nil || time.Since(start) > time.Second {
			f.Errorf("Close took %s: %v", time.Since(start), err)
		}
		m.wantEvents(EventAcquired, EventFailing, EventRecovered, EventReleased)
	})
}

func TestWaitingLogsItsCause(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		var log bytes.Buffer
		f.store.Fail(errDown)
		time.AfterFunc(55*time.Second, f.store.Recover)
		f.join(WithWait(), WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		if strings.Count(log.String(), `level=WARN msg="worker lease waiting"`) != 6 || !strings.Contains(log.String(), errDown.Error()) {
			f.Errorf("the log is\n%s", &log)
		}
	})
}

func TestReadyAgreesWithNext(t *testing.T) {
	strict := WithGenerator(atomicgen.WithStrictClock())
	for name, c := range map[string]struct {
		start func(f fleet) *member
		want  error
	}{
		"expired layout": {func(f fleet) *member {
			clock := newClock(f)
			clock.Set(f.layout.Expiry().Add(-time.Second))
			m := f.join(WithClock(clock))
			time.Sleep(2 * time.Second)
			return m
		}, atomicgen.ErrExpired},
		"past ceiling": {func(f fleet) *member {
			return f.join(WithGenerator(atomicgen.WithCeiling(time.Now().Add(-time.Hour))))
		}, nil},
		"step back": {func(f fleet) *member {
			m := f.join()
			m.next()
			m.clock.Step(-time.Second)
			return m
		}, nil},
		"strict step back": {func(f fleet) *member {
			m := f.join(strict)
			m.next()
			m.clock.Step(-time.Second)
			return m
		}, atomicgen.ErrClockBackwards},
		"strict successor to a borrower": {func(f fleet) *member {
			borrower := f.join(WithWorker(1), WithGenerator(atomicgen.WithBorrow(3*time.Second)))
			must(borrower.Fill(make([]atomicgen.ID, 2000*256)))
			wantError(f.T, borrower.Close(), nil)
			m := f.join(WithWorker(1), strict)
			if steps := m.Stats().StepsBack; steps != 0 {
				f.Errorf("%d steps back", steps)
			}
			return m
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, 4, func(f fleet) {
				m := c.start(f)
				wantError(f.T, m.Ready(), c.want)
				wantError(f.T, errOf(m.Next()), c.want)
			})
		})
	}
}

// On the real clock, which takes a path of its own through the generator.
func TestLapsedNextAllocatesNothing(t *testing.T) {
	for _, size := range []int{1, 3} {
		store := &memStore{}
		lease := must(Acquire(t.Context(), store, privateLayout(4), quiet, WithPool(size), WithTTL(50*time.Millisecond)))
		defer lease.Close()
		store.Fail(errDown)
		for !errors.Is(errOf(lease.Next()), errDown) {
			time.Sleep(time.Millisecond)
		}
		batch := make([]atomicgen.ID, 2)
		var errs [4]error
		// The loops' retries allocate, and are counted too if they interrupt a round. An
		// allocation by the calls themselves would show in every round, so the least counts.
		allocs := math.Inf(1)
		for range 100 {
			allocs = min(allocs, testing.AllocsPerRun(10, func() {
				errs = [4]error{errOf(lease.Next()), errOf(lease.TryNext()), errOf(lease.Fill(batch)), lease.Ready()}
			}))
		}
		for _, err := range errs {
			if allocs != 0 || !errors.Is(err, errDown) {
				t.Errorf("%v allocations, for %v", allocs, err)
			}
		}
	}
}
