// Package atomicgentest helps to test code that uses atomicgen. It has a [Clock] that
// the test moves, generators and Sources that run on that clock, and a [Store] in memory
// that the test can make fail. All of them work inside a testing/synctest bubble.
//
// The IDs are derived from the test's package, its name and the order of its calls. So a
// test gets the same IDs on every run, and they differ from those of other tests. They
// are predictable, and must never be used outside a test.
package atomicgentest

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/fakeclock"
	"github.com/atomicgen/atomicgen/internal/sandbox"
)

// NewGenerator is [Clock.NewGenerator] on a clock of its own.
func NewGenerator(t testing.TB, l atomicgen.Layout, opts ...atomicgen.Option) *atomicgen.Generator {
	t.Helper()
	return NewClock(t).NewGenerator(l, opts...)
}

// NewSource is [Clock.NewSource] on a clock of its own.
func NewSource(t testing.TB, opts ...atomicgen.Option) *atomicgen.Source {
	t.Helper()
	return NewClock(t).NewSource(opts...)
}

// A Clock is an [atomicgen.Clock] that stands still until the test moves it. It
// is safe for concurrent use.
//
// Whatever is given it through a WithClock option is cut off from the rest of
// the process: [atomicgen.New] never fails with [atomicgen.ErrWorkerInUse] and
// remembers no earlier generator, and random bits are the same on every run.
type Clock struct {
	isolation
	t           testing.TB
	clock       *fakeclock.Clock
	firstWorker uint32
	generators  atomic.Uint64
}

// isolation keeps the embedded field out of the API.
type isolation = sandbox.Sandbox

// NewClock returns a clock that stands at a millisecond of the 2030s, which
// every preset layout can hold. Each clock of each test has its own, and that
// is what keeps their 64-bit IDs apart.
func NewClock(t testing.TB) *Clock {
	const millisecondsIn2030s = 3652 * 24 * 60 * 60 * 1000
	var mu sync.Mutex
	random := rand.New(rand.NewChaCha8(nextSeed(t)))
	offset := time.Duration(random.Int64N(millisecondsIn2030s)) * time.Millisecond
	return &Clock{
		t:           t,
		clock:       fakeclock.New(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(offset)),
		firstWorker: random.Uint32(),
		isolation: sandbox.New(func() uint64 {
			mu.Lock()
			defer mu.Unlock()
			return random.Uint64()
		}),
	}
}

// clocksMade counts the clocks of each running test, by its name.
var clocksMade sync.Map // of *atomic.Int64

// nextSeed hashes what tells one clock from all others: the package, since
// two may have a test of one name, the test, and the clock's number in it.
func nextSeed(t testing.TB) [32]byte {
	count, found := clocksMade.LoadOrStore(t.Name(), new(atomic.Int64))
	if !found {
		t.Cleanup(func() { clocksMade.Delete(t.Name()) }) // for go test -count
	}
	var pkg string
	if info, ok := debug.ReadBuildInfo(); ok {
		pkg = info.Path
	}
	return sha256.Sum256(fmt.Appendf(nil, "%s %s %d", pkg, t.Name(), count.(*atomic.Int64).Add(1)))
}

// Wall returns the time of day.
func (c *Clock) Wall() time.Time { return c.clock.Wall() }

// Monotonic returns the time that has passed since [NewClock].
func (c *Clock) Monotonic() time.Duration { return c.clock.Monotonic() }

// Advance lets d pass. To go back, use [Clock.Step].
func (c *Clock) Advance(d time.Duration) {
	c.t.Helper()
	if d < 0 {
		c.t.Fatalf("atomicgentest: time cannot advance by %s: use Step to set the clock back", d)
	}
	c.clock.Advance(d)
}

// Step moves the time of day either way while no time passes, as NTP does.
func (c *Clock) Step(d time.Duration) { c.clock.Step(d) }

// Set steps the time of day to t. Tests that set the same time have only their
// worker IDs, which can be equal, to keep their 64-bit IDs apart.
func (c *Clock) Set(t time.Time) { c.clock.Set(t) }

// Run makes the clock also move with package time from now on, as code that
// sleeps or sets timers needs, such as a lease. Call it inside a synctest
// bubble, where that time is repeatable too.
func (c *Clock) Run() { c.clock.Run() }

// NewGenerator returns a generator on this clock, with a worker ID that no
// other from this method has. It fails the test on an error, and closes the
// generator when the test ends.
//
// A full tick would last for ever on a clock that stands still, so the
// generator borrows later ones. To see it wait, pass atomicgen.WithBorrow(0).
func (c *Clock) NewGenerator(l atomicgen.Layout, opts ...atomicgen.Option) *atomicgen.Generator {
	c.t.Helper()
	workers, n := uint64(l.MaxWorker())+1, c.generators.Add(1)
	if n > workers {
		c.t.Fatalf("atomicgentest: layout %s has no worker ID left for generator %d of this clock: use another clock", l, n)
	}
	g, err := atomicgen.New(l, int((uint64(c.firstWorker)+n)%workers), c.options(opts)...)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = g.Close() })
	return g
}

// NewSource is [Clock.NewGenerator] for Kairos IDs, ULIDs and UUIDs.
func (c *Clock) NewSource(opts ...atomicgen.Option) *atomicgen.Source {
	c.t.Helper()
	s, err := atomicgen.NewSource(c.options(opts)...)
	if err != nil {
		c.t.Fatal(err)
	}
	return s
}

func (c *Clock) options(opts []atomicgen.Option) []atomicgen.Option {
	return append([]atomicgen.Option{atomicgen.WithClock(c), atomicgen.WithBorrow(24 * time.Hour)}, opts...)
}
