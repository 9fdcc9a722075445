package atomicgen

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
	"github.com/atomicgen/atomicgen/internal/fakeclock"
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
	g := newGenerator(worker, &c)
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

// noOption stands in where a test's table needs an Option.
func noOption(*config) {}

// eachPath runs f on every source of time that the build has. It forces the
// CPU's counter even where the process would not use it, as under emulation.
func eachPath(t *testing.T, f func(t *testing.T, path Option)) {
	t.Run("monotonic", func(t *testing.T) {
		replaceSystem(t, func(h *clock.Hardware) { h.Counter = nil })
		f(t, noOption)
	})
	t.Run("coarse", func(t *testing.T) { f(t, WithCoarseClock()) })
	if assembly {
		t.Run("counter", func(t *testing.T) {
			replaceSystem(t, func(h *clock.Hardware) { h.Counter, h.Native = readCounter, true })
			eventually(t, "the counter is trusted", func() bool { return anchorHolds() && system.Line().Native() })
			f(t, noOption)
		})
	}
}

// anchorHolds also starts the writer.
func anchorHolds() bool { return system.Estimate(new(clock.Reading), false) }

// A fakeClock counts its readings, and moves by auto at each monotonic one.
type fakeClock struct {
	*fakeclock.Clock
	auto  time.Duration
	reads atomic.Int64
}

func clockAt(t time.Time) *fakeClock { return &fakeClock{Clock: fakeclock.New(t)} }

func newFakeClock() *fakeClock {
	c := clockAt(noon.Add(-time.Hour))
	c.Advance(time.Hour)
	return c
}

func (c *fakeClock) Wall() time.Time {
	c.reads.Add(1)
	return c.Clock.Wall()
}

func (c *fakeClock) Monotonic() time.Duration {
	c.Advance(c.auto)
	return c.Clock.Monotonic()
}

// awaitReads returns once the wall clock has been read n more times.
func (c *fakeClock) awaitReads(n int64) {
	for goal := c.reads.Load() + n; c.reads.Load() < goal; {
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
	id, err := r.g.TryNext()
	if err != nil || id <= r.last {
		r.t.Helper()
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

// startedAtImport is set before any test runs.
var startedAtImport bool

// lastChange is what startSystem was last given.
var lastChange func(*clock.Hardware)

// stopWriter ends the runs of the real timer, and waits for one that has begun.
var stopWriter = func() {}

func TestMain(m *testing.M) {
	time.Sleep(5 * time.Millisecond)
	startedAtImport = system.Line().Version() != 1
	startSystem(func(*clock.Hardware) {})
	m.Run()
}

// startSystem starts the process's clock afresh, on the real hardware as changed.
func startSystem(change func(*clock.Hardware)) {
	stopWriter()
	lastChange = change
	var mu sync.Mutex
	stopped := false
	stopWriter = func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
	}
	h := realHardware(func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			system.Renew()
		}
	})
	change(&h)
	system.Init(h)
}

// replaceSystem is startSystem until the test ends. So tests run the very code
// that users do, and none may be parallel.
func replaceSystem(t testing.TB, change func(*clock.Hardware)) {
	reason := noCounter
	startSystem(func(h *clock.Hardware) {
		if change(h); h.Counter != nil {
			noCounter = ""
		}
	})
	t.Cleanup(func() {
		noCounter = reason
		startSystem(func(*clock.Hardware) {})
	})
}

// A machine is a simulated clock and CPU counter, under the process's clock.
// As its time passes, it runs the writer when the timer would.
type machine struct {
	*fakeClock
	grain time.Duration // if set, its clocks move in steps of this

	mu     sync.Mutex
	rate   float64 // counts per nanosecond
	count  uint64
	carry  float64 // the fraction of a count left over
	counts atomic.Int64

	starved bool         // the timer never fires
	due     atomic.Int64 // the monotonic time at which it will; 0 if it is stopped
	runs    int

	paused atomic.Pointer[func()] // runs inside the next reading of the wall clock
}

// newMachine has no CPU counter if rate is 0.
func newMachine(t testing.TB, rate float64) *machine {
	m := &machine{fakeClock: newFakeClock(), rate: rate, count: 1e12}
	replaceSystem(t, m.install)
	return m
}

func (m *machine) install(h *clock.Hardware) {
	*h = clock.Hardware{Source: m, Nanotime: m.nanotime, Resolution: max(m.grain, time.Microsecond), Schedule: m.schedule}
	if m.rate > 0 {
		h.Counter = m.readCounter
	}
}

func (m *machine) schedule(delay time.Duration) { m.due.Store(int64(m.Clock.Monotonic() + delay)) }

// now is the true time, and is not counted as a reading.
func (m *machine) now() time.Time { return m.Clock.Wall() }

func (m *machine) Wall() time.Time {
	wall := m.fakeClock.Wall().Truncate(m.grain)
	if pause := m.paused.Swap(nil); pause != nil {
		(*pause)()
	}
	return wall
}

func (m *machine) Monotonic() time.Duration { return m.fakeClock.Monotonic().Truncate(m.grain) }

func (m *machine) nanotime() uint64 { return uint64(m.Monotonic()) }

func (m *machine) readCounter() uint64 {
	m.counts.Add(1)
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.count
}

func (m *machine) setRate(rate float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rate = rate
}

// jump moves the counter alone.
func (m *machine) jump(d time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	whole, rest := math.Modf(m.carry + float64(d)*m.rate)
	m.count, m.carry = m.count+uint64(int64(whole)), rest
}

// pass lets time go by without the writer.
func (m *machine) pass(d time.Duration) {
	m.Advance(d)
	m.jump(d)
}

// advance lets time go by.
func (m *machine) advance(d time.Duration) {
	end := m.Clock.Monotonic() + d
	for {
		due := time.Duration(m.due.Load())
		if m.starved || due == 0 || due > end {
			break
		}
		m.pass(max(due-m.Clock.Monotonic(), 0))
		m.renew()
	}
	m.pass(end - m.Clock.Monotonic())
}

func (m *machine) renew() {
	m.due.Store(0)
	m.runs++
	system.Renew()
}

// callersReads counts the readings of the wall clock, less the writer's.
func (m *machine) callersReads() int64 { return m.reads.Load() - 3*int64(m.runs) }

// pauseInWall starts a call, and holds it just after it has read the wall clock.
// resume lets it finish.
func (m *machine) pauseInWall(call func()) (resume func()) {
	reached, release := make(chan struct{}), make(chan struct{})
	pause := func() {
		close(reached)
		<-release
	}
	m.paused.Store(&pause)
	var wg sync.WaitGroup
	wg.Go(call)
	<-reached
	return func() {
		close(release)
		wg.Wait()
	}
}

// eachClock runs f with a clock that is read on every call, and as eachCounter does.
func eachClock(t *testing.T, f func(t *testing.T, m *machine, clock Option)) {
	t.Run("WithClock", func(t *testing.T) {
		m := newMachine(t, 0)
		f(t, m, WithClock(m))
	})
	t.Run("monotonic", func(t *testing.T) { f(t, newMachine(t, 0), noOption) })
	eachCounter(t, f)
}

// eachCounter runs f with CPU counters of a fast and a slow rate.
func eachCounter(t *testing.T, f func(t *testing.T, m *machine, clock Option)) {
	if testing.Short() {
		t.Skip("simulates a long time on one goroutine")
	}
	for name, rate := range map[string]float64{"3GHz": 3, "24MHz": 0.024} {
		t.Run(name, func(t *testing.T) { f(t, newMachine(t, rate), noOption) })
	}
}

// run takes an ID every gap for a total time, and returns the range of wall
// time less ID time, in ticks.
func (m *machine) run(r *riser, gap, total time.Duration) (least, most int) {
	r.t.Helper()
	least, most = math.MaxInt, math.MinInt
	for ; total > 0; total -= gap {
		m.advance(gap)
		lag := int(m.now().Truncate(time.Millisecond).Sub(r.next().Time) / time.Millisecond)
		least, most = min(least, lag), max(most, lag)
	}
	return least, most
}

func (m *machine) wantExact(r *riser, gap, total time.Duration) {
	r.t.Helper()
	if least, most := m.run(r, gap, total); least != 0 || most != 0 {
		r.t.Fatalf("with calls %s apart, ID time lags by %d to %d ticks", gap, least, most)
	}
}
