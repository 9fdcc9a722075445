package fleettest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/atomicgentest"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/storeurl"
	"github.com/atomicgen/atomicgen/worker"
)

// Every holder takes an ID in every tick, so any overlap makes a duplicate.
const spec = "time=36,worker=10,seq=4,tick=100ms,epoch=2023-01-01T00:00:00Z"

var (
	layout, _ = atomicgen.ParseLayout(spec)
	quiet     = worker.WithLogger(slog.New(slog.DiscardHandler))
	trusted   = worker.WithTrustedStore()
	errCut    = errors.New("the link is cut")
)

func open(t testing.TB, url string) worker.Store {
	opened, err := storeurl.Open(t.Context(), url)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	return opened.Store
}

// separately hides a lease from the root package's in-process guard, as if it
// had a process of its own.
func separately(t testing.TB) worker.Option {
	clock := atomicgentest.NewClock(t)
	clock.Run()
	clock.Set(time.Now())
	return worker.WithClock(clock)
}

// A link leads to whichever server is the primary. It can be cut, and counts calls.
type link struct {
	primary             *atomic.Pointer[worker.Store]
	cut                 atomic.Bool
	swaps, lists, bytes atomic.Int64
}

func linkTo(store worker.Store) *link {
	l := &link{primary: new(atomic.Pointer[worker.Store])}
	l.primary.Store(&store)
	return l
}

func (l *link) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	if l.cut.Load() {
		return nil, errCut
	}
	l.lists.Add(1)
	values, err := (*l.primary.Load()).List(ctx, namespace)
	for _, value := range values {
		l.bytes.Add(int64(len(value)))
	}
	return values, err
}

func (l *link) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	if l.cut.Load() {
		return nil, errCut
	}
	l.swaps.Add(1)
	current, err := (*l.primary.Load()).Swap(ctx, namespace, key, prev, next)
	l.bytes.Add(int64(len(current)))
	return current, err
}

func (l *link) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, worker.Server, error) {
	describer, ok := (*l.primary.Load()).(worker.Describer)
	if !ok || l.cut.Load() {
		current, err := l.Swap(ctx, namespace, key, prev, next)
		return current, worker.Server{}, err
	}
	l.swaps.Add(1)
	current, server, err := describer.DescribedSwap(ctx, namespace, key, prev, next)
	l.bytes.Add(int64(len(current)))
	return current, server, err
}

func (l *link) LookEvery() time.Duration {
	if local, ok := (*l.primary.Load()).(worker.Local); ok {
		return local.LookEvery()
	}
	return time.Second
}

// A fleet is the leases of one namespace, which issue IDs until it is stopped.
type fleet struct {
	t    *testing.T
	opts []worker.Option
	ctx  context.Context
	stop func()

	starting, running sync.WaitGroup

	mu         sync.Mutex
	leases     []*worker.Lease
	issued     map[atomicgen.ID]bool
	duplicates []atomicgen.ID
	failures   int
	longest    time.Duration // of the calls of Acquire
	events     []worker.Event
	lastEvent  map[worker.EventKind]time.Time
}

func newFleet(t *testing.T, namespace string, opts ...worker.Option) *fleet {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	f := &fleet{t: t, ctx: ctx, issued: map[atomicgen.ID]bool{}, lastEvent: map[worker.EventKind]time.Time{}}
	f.opts = append([]worker.Option{quiet, worker.WithNamespace(namespace), worker.WithOnChange(func(e worker.Event) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.events, f.lastEvent[e.Kind] = append(f.events, e), time.Now()
	})}, opts...)
	f.stop = func() {
		cancel()
		f.running.Wait()
	}
	t.Cleanup(f.stop)
	return f
}

// start starts n leases at once, and returns a function that waits until all have a worker ID.
func (f *fleet) start(store worker.Store, n int, more ...worker.Option) (wait func()) {
	for range n {
		f.startOne(store, nil, append(more, worker.WithWait()))
	}
	return f.starting.Wait
}

// startIfFree is start for leases that may find every worker ID held.
func (f *fleet) startIfFree(store worker.Store, n int, more ...worker.Option) {
	f.longest = 0
	for range n {
		f.startOne(store, worker.ErrAllHeld, more)
	}
}

func (f *fleet) startOne(store worker.Store, allowed error, more []worker.Option) {
	opts := append(slices.Concat(f.opts, more), separately(f.t))
	f.starting.Add(1)
	f.running.Go(func() {
		start := time.Now()
		lease, err := worker.Acquire(f.ctx, store, layout, opts...)
		if err != nil {
			if !errors.Is(err, allowed) {
				f.t.Error(err)
			}
			f.starting.Done()
			return
		}
		defer lease.Close()
		f.mu.Lock()
		f.leases, f.longest = append(f.leases, lease), max(f.longest, time.Since(start))
		f.mu.Unlock()
		f.starting.Done()
		for ; f.ctx.Err() == nil; time.Sleep(layout.Tick() * 3 / 4) {
			f.note(lease.Next())
		}
	})
}

func (f *fleet) note(id atomicgen.ID, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		f.failures++
	} else if f.issued[id] {
		f.duplicates = append(f.duplicates, id)
	}
	f.issued[id] = true
}

func (f *fleet) eventsOf(kind worker.EventKind) []worker.Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.events), func(e worker.Event) bool { return e.Kind != kind })
}

func (f *fleet) await(n int, kind worker.EventKind) {
	f.t.Helper()
	testenv.Eventually(f.t, func() error {
		if got := len(f.eventsOf(kind)); got < n {
			return fmt.Errorf("%d events are %q, of %d", got, kind, n)
		}
		return nil
	})
}

// awaitRenewals waits until every lease has been renewed once more, or has moved.
func (f *fleet) awaitRenewals() {
	f.t.Helper()
	progress := func(l *worker.Lease) uint64 { return l.Status().Renewals + l.Status().Reassignments }
	before := map[*worker.Lease]uint64{}
	for _, lease := range f.leases {
		before[lease] = progress(lease)
	}
	for _, lease := range f.leases {
		testenv.Eventually(f.t, func() error {
			if progress(lease) == before[lease] {
				return fmt.Errorf("no renewal: %+v", lease.Status())
			}
			return nil
		})
	}
}
