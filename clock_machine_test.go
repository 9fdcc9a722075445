package atomicgen

import (
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/sysclock"
)

// parts are what the process's clock runs on.
type parts struct {
	source             Clock
	monotonic, counter func() uint64
	native             bool
	timer              *time.Timer
}

var realTimer *time.Timer

func init() { realTimer = system.writer.timer }

// idleTimer leaves it to the test to run the writer.
func idleTimer() *time.Timer { return time.AfterFunc(time.Hour, func() {}) }

// replaceSystem starts the process's clock afresh on other parts, until the test
// ends. So tests run the very code that users do, and none may be parallel.
func replaceSystem(t testing.TB, p parts) {
	before := installParts(p)
	t.Cleanup(func() { installParts(before) })
}

func installParts(p parts) (before parts) {
	c, w := &system, &system.writer
	// Let a run that is already due finish, and find that it is the last.
	w.mu.Lock()
	for c.exact.level.Swap(lapsed) != lapsed && w.timer == realTimer && !w.timer.Stop() {
		for version := c.anchor.version.Load(); version == c.anchor.version.Load(); w.mu.Lock() {
			w.mu.Unlock()
			time.Sleep(time.Millisecond)
		}
	}
	defer w.mu.Unlock()
	w.timer.Stop()

	before = parts{c.real.source, c.monotonic, c.counter, c.native, w.timer}
	c.real.source, c.monotonic, c.counter, c.native, w.timer = p.source, p.monotonic, p.counter, p.native, p.timer
	c.real.steps, c.exact, c.coarse = sysclock.Steps{}, demand{}, demand{}
	w.started, w.check = 0, counterCheck{resolution: systemResolution()}
	c.anchor.span.Store(0)
	c.anchor.onCounter.Store(false)
	c.anchor.version.Add(1)
	return before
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

	starved bool          // the timer never fires
	due     time.Duration // when it will; 0 if it is stopped
	period  time.Duration
	runs    int

	paused atomic.Pointer[func()] // runs inside the next reading of the wall clock
}

// newMachine has no CPU counter if rate is 0.
func newMachine(t testing.TB, rate float64) *machine {
	m := &machine{fakeClock: newFakeClock(), rate: rate, count: 1e12}
	p := parts{source: m, monotonic: m.nanotime, timer: idleTimer()}
	if rate > 0 {
		p.counter = m.readCounter
	}
	replaceSystem(t, p)
	return m
}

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
	now := m.Clock.Monotonic()
	end := now + d
	woken := m.due == 0 && system.exact.level.Load() != lapsed || m.period > coarseEvery && system.coarse.level.Load() != lapsed
	if woken {
		m.due = now
	}
	for !m.starved && m.due != 0 && m.due <= end {
		m.pass(max(m.due-now, 0))
		now = m.Clock.Monotonic()
		m.renew()
	}
	m.pass(end - now)
}

func (m *machine) renew() {
	system.writer.mu.Lock()
	defer system.writer.mu.Unlock()
	m.period, m.due = system.renew(), 0
	m.runs++
	if m.period > 0 {
		m.due = m.Clock.Monotonic() + m.period
	}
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
