package atomicgen

import (
	"errors"
	"sync"
	"testing"
	"time"
)

var (
	// wide never fills a tick.
	wide = mustLayout("time=41,worker=1,seq=21,epoch=2023-01-01T00:00:00Z")
	// narrow fills a tick every 16 IDs.
	narrow = mustLayout("time=41,worker=4,seq=4,epoch=2023-01-01T00:00:00Z")

	noon = time.Date(2025, 6, 1, 12, 0, 0, 0, time.UTC)
)

func mustLayout(s string) Layout { return must(ParseLayout(s)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error is %v, want %v", err, want)
	}
}

// build is New without the registry, whose memory would tie tests together.
func build(t testing.TB, l Layout, worker int, opts ...Option) *Generator {
	t.Helper()
	c := must(newConfig(l, opts))
	g := newGenerator(l, worker, &c)
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func withCounter(counter func() uint64, native bool) Option {
	return func(c *config) { c.counter, c.native = counter, native }
}

// eachPath runs f on every source of time that the build has. It forces the
// CPU's counter even where the kernel would not trust it, as under emulation.
func eachPath(t *testing.T, f func(t *testing.T, path Option)) {
	t.Run("monotonic", func(t *testing.T) { f(t, withCounter(monotonicCounter, false)) })
	t.Run("coarse", func(t *testing.T) { f(t, WithCoarseClock()) })
	if assembly {
		t.Run("counter", func(t *testing.T) { f(t, withCounter(readCounter, true)) })
	}
}

// fakeClock moves only when told to, or by auto at each monotonic reading.
type fakeClock struct {
	mu    sync.Mutex
	wall  time.Time
	mono  time.Duration
	auto  time.Duration
	reads int
}

func newFakeClock() *fakeClock { return &fakeClock{wall: noon, mono: time.Hour} }

func (c *fakeClock) Wall() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reads++
	return c.wall
}

func (c *fakeClock) Monotonic() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wall, c.mono = c.wall.Add(c.auto), c.mono+c.auto
	return c.mono
}

func (c *fakeClock) advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wall, c.mono = c.wall.Add(d), c.mono+d
}

func (c *fakeClock) step(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wall = c.wall.Add(d)
}

// awaitReads returns once the wall clock has been read n more times.
func (c *fakeClock) awaitReads(n int) {
	reads := func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.reads
	}
	for goal := reads() + n; reads() < goal; {
		time.Sleep(time.Millisecond)
	}
}

// A riser takes IDs without waiting, and fails unless they rise.
type riser struct {
	t    *testing.T
	g    *Generator
	last ID
}

func (r *riser) next() Parts {
	r.t.Helper()
	id, err := r.g.TryNext()
	if err != nil || id <= r.last {
		r.t.Fatalf("TryNext = %d, %v after %d", id, err, r.last)
	}
	r.last = id
	return r.g.Layout().Decompose(id)
}

// drain takes IDs until the generator refuses, and returns the count and reason.
func drain(next func() (ID, error)) (int, error) {
	for n := 0; ; n++ {
		if _, err := next(); err != nil {
			return n, err
		}
	}
}
