package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/atomicgentest"
	"github.com/atomicgen/atomicgen/internal/clock"
)

// A fleet is a store and a layout in a bubble, where time is exact.
type fleet struct {
	*testing.T
	store  *memStore
	layout atomicgen.Layout
	wipe   func()
}

// trusted spares the waits of Acquire to a test that is not about them.
var trusted = WithTrustedStore()

// inFleet starts from a namespace whose quarantine is long over, and that has no worker's record.
func inFleet(t *testing.T, workerBits int, f func(fleet)) {
	synctest.Test(t, func(t *testing.T) {
		store, l := &memStore{}, privateLayout(workerBits)
		wipe := store.Backup()
		useNamespace(store, l)
		f(fleet{t, store, l, wipe})
	})
}

// useNamespace gives a store the records of a namespace that was first used an hour ago.
func useNamespace(store Store, l atomicgen.Layout) {
	began := time.Now().Add(-time.Hour)
	for key, value := range map[string][]byte{
		layoutKey:     must(json.Marshal(headerOf(l))),
		quarantineKey: must(json.Marshal(quarantine{header: headerOf(l), Cause: newNamespace, From: began, Until: began})),
	} {
		must(store.Swap(context.Background(), DefaultNamespace, key, nil, value))
	}
}

// A member is a lease as if in a process of its own.
type member struct {
	*Lease
	*link
	clock *atomicgentest.Clock
	t     *testing.T
	last  atomicgen.ID

	mu     sync.Mutex
	events []EventKind
}

func (f fleet) try(ctx context.Context, opts ...Option) (*member, error) {
	m := &member{link: &link{Store: f.store}, clock: newClock(f), t: f.T}
	var err error
	m.Lease, err = Acquire(ctx, m.link, f.layout, append([]Option{quiet, WithClock(m.clock), WithOnChange(func(e Event) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.events = append(m.events, e.Kind)
	})}, opts...)...)
	if err == nil {
		f.Cleanup(func() { _ = m.Close() })
	}
	return m, err
}

func (f fleet) join(opts ...Option) *member { return must(f.try(f.Context(), opts...)) }

func (f fleet) record(worker int) record {
	return must(decodeRecord(DefaultNamespace, f.layout, worker, f.store.get(workerKey(worker))))
}

func (m *member) worker() int { return m.Status().Workers[0] }

// next takes an ID, which must rise, and returns its time.
func (m *member) next() time.Time {
	m.t.Helper()
	id, err := m.Next()
	if err != nil || id <= m.last {
		m.t.Fatalf("Next = %d, %v after %d", id, err, m.last)
	}
	m.last = id
	return m.Layout().Decompose(id).Time
}

func (m *member) eventsSoFar() []EventKind {
	synctest.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.events)
}

func (m *member) wantEvents(want ...EventKind) {
	m.t.Helper()
	if got := m.eventsSoFar(); !slices.Equal(got, want) {
		m.t.Fatalf("events are %v, want %v", got, want)
	}
}

func (m *member) wantEventsToStart(want ...EventKind) {
	m.t.Helper()
	if got := m.eventsSoFar(); !slices.Equal(got[:min(len(got), len(want))], want) {
		m.t.Fatalf("events are %v, want them to start with %v", got, want)
	}
}

func TestRenewsAndShowsItsHolder(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		var log bytes.Buffer
		m := f.join(trusted, WithWorker(5), WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		time.Sleep(31 * time.Second)
		m.next()
		if s := m.Status(); s.Renewals != 10 || s.Remaining != 9*time.Second || m.Ready() != nil {
			f.Errorf("Status = %+v", s)
		}
		l, records, err := List(f.Context(), f.store, DefaultNamespace)
		if r := records[0]; err != nil || l != f.layout || len(records) != 1 || r.Worker != 5 || r.State != Held ||
			r.PID != os.Getpid() || r.Host != must(os.Hostname()) || !r.Started.Equal(clock.Start) {
			f.Errorf("List = %s, %+v, %v", l, records, err)
		}
		wantError(f.T, errors.Join(m.Close(), m.Close()), nil)
		m.wantEvents(EventAcquired, EventReleased)
		wantError(f.T, errOf(m.Next()), atomicgen.ErrClosed)
		wantError(f.T, m.Ready(), atomicgen.ErrClosed)
		if !strings.Contains(log.String(), `msg="worker lease released" namespace=default worker=5`) {
			f.Errorf("the log is %q", log.String())
		}
	})
}

func TestIssuingTouchesNothing(t *testing.T) {
	for _, size := range []int{1, 3} {
		store := &memStore{}
		lease := must(Acquire(t.Context(), store, privateLayout(4), quiet, WithTTL(time.Hour), WithPool(size)))
		before, batch := store.Calls(), make([]atomicgen.ID, 100)
		if allocs := testing.AllocsPerRun(50, func() {
			must(lease.Next())
			must(lease.NextContext(t.Context()))
			must(lease.Fill(batch))
			_, _ = lease.TryNext()
		}); allocs != 0 || store.Calls() != before {
			t.Errorf("%v allocations and %d store calls", allocs, store.Calls()-before)
		}
		wantError(t, lease.Close(), nil)
	}
}

func TestOutage(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join(trusted)
		m.cut.Store(true)
		time.Sleep(DefaultTTL - time.Millisecond)
		m.next()
		if m.Ready() != nil || !errors.Is(m.Status().Err, errDown) {
			f.Errorf("just before the ceiling: %v, %+v", m.Ready(), m.Status())
		}
		time.Sleep(time.Second)
		for _, err := range []error{errOf(m.Next()), errOf(m.TryNext()), errOf(m.Fill(make([]atomicgen.ID, 2))), m.Ready()} {
			wantError(f.T, err, ErrLapsed, ErrStore, errDown)
		}
		ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		wantError(f.T, errOf(m.NextContext(ctx)), ErrLapsed, context.DeadlineExceeded)

		m.cut.Store(false)
		start := time.Now()
		if _, err := m.NextContext(f.Context()); err != nil || time.Since(start) > 500*time.Millisecond || m.Status().RenewalFailures == 0 {
			f.Errorf("recovered after %s: %v, %+v", time.Since(start), err, m.Status())
		}
		m.wantEvents(EventAcquired, EventFailing, EventLapsed, EventRecovered)
	})
}

func TestTakenWorkerIsReplaced(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join(WithPreferred(9))
		m.next()
		m.clock.Step(-time.Hour) // so that only the floor can keep its IDs rising
		m.cut.Store(true)
		time.Sleep(DefaultTTL + time.Second)
		taker := f.join(WithWorker(9))
		m.cut.Store(false)
		time.Sleep(time.Second)
		if workers := m.Status().Workers; len(workers) != 0 {
			f.Errorf("while its next claim is on probation, its workers are %v", workers)
		}
		time.Sleep(shortProbation)
		m.next()
		if m.worker() == 9 || m.Status().Reassignments != 1 || m.Stats().Issued != 2 {
			f.Errorf("%+v, %+v", m.Status(), m.Stats())
		}
		m.wantEvents(EventAcquired, EventFailing, EventLost, EventLapsed, EventAcquired, EventRecovered)
		wantError(f.T, m.Close(), nil)
		taker.next()
		if f.record(9).State != Held {
			f.Error("the old holder released its successor's record")
		}
	})
}

func TestPoolCountsEachStepOnce(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join(WithPool(3))
		for round := range uint64(3) {
			m.clock.Step(-time.Second)
			m.Stats()
			m.clock.Step(time.Second)
			m.Stats()
			m.cut.Store(true)
			time.Sleep(DefaultTTL + time.Second)
			f.join(WithWorker(m.Status().Workers[round]))
			m.cut.Store(false)
			time.Sleep(time.Second + shortProbation)
			if s := m.Stats(); s.StepsBack != round+1 || s.StepsForward != round+1 || m.Status().Reassignments != round+1 {
				f.Fatalf("after %d steps each way: %+v, %+v", round+1, s, m.Status())
			}
		}
	})
}

// On real time and threads, each caller's IDs keep rising from one generator to the next.
func TestCallersRideThroughReplacement(t *testing.T) {
	store, l := &memStore{}, privateLayout(8)
	lease := must(Acquire(t.Context(), store, l, quiet, WithTTL(30*time.Millisecond)))
	defer lease.Close()
	var stop atomic.Bool
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for last := atomicgen.ID(0); !stop.Load(); {
				id, err := lease.NextContext(t.Context())
				if err != nil || id <= last {
					t.Errorf("got %d, %v after %d", id, err, last)
					return
				}
				last = id
			}
		})
	}
	thief := must(newParty(store, l, nil)).newHolder()
	for lease.Status().Reassignments < 20 && !t.Failed() {
		for _, worker := range lease.Status().Workers {
			if r := must(decodeRecord(DefaultNamespace, l, worker, store.get(workerKey(worker)))); r.Holder != thief.id {
				_, _, _ = thief.take(t.Context(), r, Held, time.Now())
			}
		}
		time.Sleep(time.Millisecond)
	}
	stop.Store(true)
	wg.Wait()
}

func TestLostRepliesAreRecognised(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		f.store.loseReplies.Store(1)
		m := f.join()
		f.store.loseReplies.Store(3)
		time.Sleep(time.Minute)
		if _, records, _ := List(f.Context(), f.store, DefaultNamespace); len(records) != 1 || m.Status().Reassignments != 0 {
			f.Errorf("records %+v, status %+v", records, m.Status())
		}
		m.wantEvents(EventAcquired, EventFailing, EventRecovered)
	})
}

func TestForwardStepRenewsAtOnce(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join()
		m.clock.Step(8 * time.Hour)
		if start := time.Now(); errOf(m.NextContext(f.Context())) != nil || time.Since(start) != 0 {
			f.Errorf("a caller waited %s", time.Since(start))
		}
		m.clock.Step(8 * time.Hour)
		time.Sleep(100 * time.Millisecond)
		if at := m.next(); !at.Equal(m.clock.Wall()) {
			f.Errorf("with no caller to notice, ID time is %s at %s", at, m.clock.Wall())
		}
	})
}

func TestBackwardStepKeepsTheLease(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		m := f.join()
		m.next()
		m.clock.Step(-8 * time.Hour)
		for range 30000 {
			time.Sleep(time.Millisecond)
			m.next()
		}
	})
}

func TestCloseFreesTheWorkerAtOnce(t *testing.T) {
	inFleet(t, 4, func(f fleet) {
		var last time.Time
		for round := range 6 {
			behind := newClock(f)
			behind.Step(-time.Duration(round) * time.Second)
			m := f.join(WithWorker(3), WithClock(behind))
			if round%3 != 2 { // a holder that issues nothing must pass the floor on
				at := m.next()
				if !at.After(last) {
					f.Fatalf("round %d began at %s, not after %s", round, at, last)
				}
				last = at
			}
			wantError(f.T, m.Close(), nil)
			if r := f.record(3); r.State != Released || !r.Ceiling.Equal(last) {
				f.Fatalf("round %d left %+v, want a ceiling of %s", round, r, last)
			}
		}
	})
}

// watched calls a function before each swap.
type watched struct {
	Store
	before func(next []byte)
}

func (w watched) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	w.before(next)
	return w.Store.Swap(ctx, namespace, key, prev, next)
}

func TestCloseSealsFirst(t *testing.T) {
	var lease *Lease
	var during error
	lease = must(Acquire(t.Context(), watched{&memStore{}, func(next []byte) {
		if bytes.Contains(next, []byte(Released)) {
			_, during = lease.Next()
		}
	}}, privateLayout(4), quiet, trusted))
	wantError(t, lease.Close(), nil)
	wantError(t, during, atomicgen.ErrClosed)
}

func TestAllHeld(t *testing.T) {
	inFleet(t, 2, func(f fleet) {
		pool, other := f.join(trusted, WithPool(3)), f.join(trusted)
		if workers := append(pool.Status().Workers, other.worker()); !slices.Equal(slices.Sorted(slices.Values(workers)), []int{0, 1, 2, 3}) {
			f.Fatalf("workers are %v", workers)
		}
		_, err := f.try(f.Context())
		wantError(f.T, err, ErrAllHeld)
		if !strings.Contains(err.Error(), `all 4 worker IDs in "default" are held; the first frees at 2000-01-01T00:00:10Z`) {
			f.Error(err)
		}
		ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		wantError(f.T, errOf(f.try(ctx, WithWait())), ErrAllHeld, context.DeadlineExceeded)

		wantError(f.T, other.Close(), nil)
		wantError(f.T, errOf(f.try(f.Context(), WithPool(2))), ErrAllHeld)
		f.join() // the failed pool gave its part back

		pool.cut.Store(true)
		f.join(WithWait(), WithPool(3))
	})
}

func TestFarFutureIsSkipped(t *testing.T) {
	inFleet(t, 1, func(f fleet) {
		m := f.join(WithWorker(0))
		m.clock.Step(time.Hour)
		must(m.NextContext(f.Context()))
		wantError(f.T, m.Close(), nil)
		if got := f.join(WithPreferred(0)).worker(); got != 1 {
			f.Errorf("took worker %d", got)
		}
		wantError(f.T, errOf(f.try(f.Context())), ErrAllHeld)
	})
}

func TestWorkersAreReclaimed(t *testing.T) {
	starts := 5000
	if testing.Short() {
		starts = 500
	}
	synctest.Test(t, func(t *testing.T) {
		store, l, r := &memStore{}, privateLayout(4), rand.New(rand.NewPCG(1, 1))
		type running struct {
			*Lease
			*link
		}
		var alive []running
		seen := map[atomicgen.ID]bool{}
		stop := func(killed bool) {
			alive[0].cut.Store(killed)
			_ = alive[0].Close()
			alive = alive[1:]
		}
		for start := range starts {
			if len(alive) == 3 {
				stop(start%4 == 0)
			}
			time.Sleep(time.Duration(300+r.IntN(100)) * time.Millisecond)
			connection := &link{Store: store}
			lease, err := Acquire(t.Context(), connection, l, quiet, trusted, WithClock(newClock(t)))
			if err != nil {
				t.Fatalf("start %d: %v", start, err)
			}
			alive = append(alive, running{lease, connection})
			seen[must(lease.Next())] = true
		}
		for len(alive) > 0 {
			stop(false)
		}
		if len(seen) != starts {
			t.Errorf("only %d distinct IDs", len(seen))
		}
	})
}

func TestNamespacesInOneProcess(t *testing.T) {
	store, l := &memStore{}, privateLayout(1)
	acquire := func(namespace string) (*Lease, error) {
		return Acquire(t.Context(), store, l, quiet, WithNamespace(namespace), WithPreferred(0))
	}
	a, b := must(acquire("a")), must(acquire("b"))
	defer a.Close()
	defer b.Close()
	if b.Status().Workers[0] != 1 {
		t.Error("two generators in one process share a worker ID")
	}
	wantError(t, errOf(acquire("c")), ErrAllHeld, atomicgen.ErrWorkerInUse)
}

func TestBadArguments(t *testing.T) {
	store := &memStore{}
	for want, opts := range map[error][]Option{
		atomicgen.ErrWorkerRange: {WithWorker(1024), WithWorker(-1), WithPreferred(1024)},
		atomicgen.ErrArgument: {
			nil, WithTTL(0), WithPool(0), WithPool(1025), WithRange(5, 4), WithLogger(nil), WithClock(nil),
			WithNamespace(""), WithNamespace("a\x00"), WithNamespace("\xff"), WithNamespace(strings.Repeat("n", 201)),
			func(c *config) { WithLossyStore()(c); WithTrustedStore()(c) },
			func(c *config) { WithRange(1, 2)(c); WithPreferred(3)(c) },
		},
	} {
		for _, opt := range opts {
			wantError(t, errOf(Acquire(t.Context(), store, atomicgen.Snowflake, opt)), want)
		}
	}
	wantError(t, errOf(Acquire(t.Context(), store, atomicgen.Layout{})), atomicgen.ErrLayout)
	wantError(t, errOf(Acquire(t.Context(), nil, atomicgen.Snowflake)), atomicgen.ErrArgument)
	if store.Calls() != 0 {
		t.Error("a bad argument reached the store")
	}
	wantError(t, errOf(Acquire(t.Context(), store, atomicgen.Snowflake, WithGenerator(atomicgen.WithBorrow(-1)))), atomicgen.ErrArgument)
	store.Fail(errDown)
	wantError(t, errOf(Acquire(t.Context(), store, atomicgen.Snowflake, WithTTL(minTTL))), ErrStore, errDown)
}

func TestLeaseFollowsABubblesTime(t *testing.T) {
	l := privateLayout(4)
	for range 2 { // the second bubble starts before the first one's IDs
		synctest.Test(t, func(t *testing.T) {
			lease := must(Acquire(t.Context(), &memStore{}, l, quiet, WithWorker(1)))
			defer lease.Close()
			for range 3 {
				if at := l.Decompose(must(lease.Next())).Time; !at.Equal(time.Now()) {
					t.Errorf("an ID has the time %s at %s", at, time.Now())
				}
				time.Sleep(2 * DefaultTTL)
			}
		})
	}
}
