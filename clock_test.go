package atomicgen

import (
	"errors"
	"math"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// machine is a simulated clock with a simulated CPU counter in front of it.
type machine struct {
	*fakeClock
	perNano float64 // the counter's rate
	count   uint64
	carry   float64 // the fraction of a count left over
}

func (m *machine) advance(d time.Duration) {
	m.fakeClock.advance(d)
	whole, rest := math.Modf(m.carry + float64(d)*m.perNano)
	m.count, m.carry = m.count+uint64(whole), rest
}

// eachClock runs f with a clock that is read on every call, and with counters
// of a fast and a slow rate.
func eachClock(t *testing.T, f func(t *testing.T, m *machine, clock Option)) {
	t.Run("clock", func(t *testing.T) {
		m := &machine{fakeClock: newFakeClock()}
		f(t, m, WithClock(m))
	})
	eachCounter(t, f)
}

func eachCounter(t *testing.T, f func(t *testing.T, m *machine, clock Option)) {
	for name, rate := range map[string]float64{"3GHz": 3, "24MHz": 0.024} {
		t.Run(name, func(t *testing.T) {
			m := &machine{newFakeClock(), rate, 1e12, 0}
			f(t, m, func(c *config) {
				WithClock(m)(c)
				c.counter = func() uint64 { return m.count }
			})
		})
	}
}

// run takes an ID every gap for a total time, and returns the range of wall
// time less ID time, in ticks.
func (m *machine) run(r *riser, gap, total time.Duration) (least, most int) {
	r.t.Helper()
	least, most = 1<<31-1, -1<<31
	for ; total > 0; total -= gap {
		m.advance(gap)
		lag := int(m.wall.Truncate(time.Millisecond).Sub(r.next().Time) / time.Millisecond)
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

func TestSteadyClockIsExact(t *testing.T) {
	eachClock(t, func(t *testing.T, m *machine, clock Option) {
		r := &riser{t: t, g: build(t, wide, 0, clock)}
		for _, gap := range []time.Duration{10, 37 * time.Microsecond, 1001 * time.Microsecond, 70 * time.Millisecond, 10 * time.Minute, 997} {
			m.wantExact(r, gap, max(gap*1000, 2*time.Millisecond))
		}
		if s := r.g.Stats(); s.StepsBack+s.StepsForward != 0 || s.Lead != 0 {
			t.Errorf("Stats = %+v", s)
		}
	})
}

func TestRealClockIsWithinATick(t *testing.T) {
	eachPath(t, func(t *testing.T, path Option) {
		g := build(t, wide, 0, path)
		for i, start := 0, time.Now(); time.Since(start) < 200*time.Millisecond; i++ {
			if i%20000 == 0 {
				time.Sleep(7 * time.Millisecond)
			}
			before, id, after := time.Now(), must(g.Next()), time.Now()
			ms := wide.Decompose(id).Time.UnixMilli()
			if ms > after.UnixMilli()+1 || g.coarse == nil && ms < before.UnixMilli()-1 {
				t.Fatalf("an ID taken from %s to %s has time %d", before, after, ms)
			}
		}
	})
}

func TestCounterSparesTheClock(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, clock Option) {
		r := &riser{t: t, g: build(t, wide, 0, clock)}
		m.wantExact(r, 13*time.Microsecond, 200*time.Millisecond)
		m.reads = 0
		m.wantExact(r, 13*time.Microsecond, time.Second)
		if m.reads < 10 || m.reads > 20 {
			t.Errorf("the wall clock was read %d times in a second, want once in 50 to 100 ms", m.reads)
		}
	})
}

func TestBackwardStep(t *testing.T) {
	for _, step := range []time.Duration{time.Millisecond, time.Second, 8 * time.Hour, 50 * 365 * 24 * time.Hour} {
		eachClock(t, func(t *testing.T, m *machine, clock Option) {
			r := &riser{t: t, g: build(t, narrow, 0, clock)}
			const gap = 70 * time.Microsecond // 89% of capacity: any stall fails TryNext
			m.wantExact(r, gap, 100*time.Millisecond)
			m.step(-step)
			m.run(r, gap, 100*time.Millisecond)
			before := r.g.Stats()
			m.run(r, gap, time.Second)
			after := r.g.Stats()
			if want := max(before.Lead-99*time.Millisecond, 0); after.Lead > want || after.StepsBack != 1 || after.StepsForward != 0 {
				t.Fatalf("after a step of %s, a second took %+v to %+v", step, before, after)
			}
			if step > time.Second && before.Lead < step-time.Second {
				t.Fatalf("Lead = %s after a step of %s", before.Lead, step)
			}
			m.advance(step) // idle time counts in full
			m.wantExact(r, gap, 100*time.Millisecond)
		})
	}
}

func TestForwardStep(t *testing.T) {
	for _, step := range []time.Duration{3 * time.Millisecond, 8 * time.Hour} {
		eachClock(t, func(t *testing.T, m *machine, clock Option) {
			r := &riser{t: t, g: build(t, wide, 0, clock)}
			m.wantExact(r, 50*time.Microsecond, 100*time.Millisecond)
			m.step(step) // as a resume does: no other clock moves
			m.run(r, 50*time.Microsecond, 99*time.Millisecond)
			m.wantExact(r, 50*time.Microsecond, 100*time.Millisecond)
			if s := r.g.Stats(); s.StepsForward != 1 || s.StepsBack != 0 {
				t.Errorf("Stats = %+v", s)
			}
		})
	}
}

func TestUnusedTimeLeavesNoLead(t *testing.T) {
	m := &machine{fakeClock: newFakeClock()}
	r := &riser{t: t, g: build(t, wide, 0, WithClock(m), WithCeiling(noon.Add(time.Minute)))}
	r.next()
	m.step(time.Hour)
	wantError(t, errOf(r.g.Next()), ErrCeiling)
	m.step(-time.Hour)
	m.wantExact(r, 2*time.Millisecond, time.Second)
}

func TestStrictClock(t *testing.T) {
	clock := newFakeClock()
	g := build(t, wide, 0, WithClock(clock), WithStrictClock())
	first := must(g.Next())

	clock.step(-time.Second)
	for _, want := range []time.Duration{time.Second, 5*time.Millisecond + 1} {
		var refused *ClockError
		if _, err := g.Next(); !errors.As(err, &refused) || refused.Step != want || !errors.Is(err, ErrClockBackwards) {
			t.Fatalf("error is %v, want a step of %s", err, want)
		}
		clock.advance(max(want-5*time.Millisecond-1, 1))
	}

	var refused *ClockError
	if _, err := g.TryNext(); !errors.As(err, &refused) || refused.Step != 5*time.Millisecond {
		t.Fatalf("TryNext's error is %v, want a step of 5ms", err)
	}
	got := make(chan ID, 1)
	go func() { got <- must(g.Next()) }()
	if clock.awaitReads(3); len(got) > 0 {
		t.Fatal("Next did not wait for the clock")
	}
	clock.advance(5 * time.Millisecond)
	if id := <-got; id != first+1 {
		t.Errorf("got %d after %d", id, first)
	}
}

func TestStrictClockBehindACounter(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, clock Option) {
		g := build(t, wide, 0, clock, WithStrictClock())
		m.wantExact(&riser{t: t, g: g}, 50*time.Microsecond, 100*time.Millisecond)
		m.step(-time.Second)
		failures := 0
		for range 2000 { // 100 ms to notice, then 100 ms of nothing but errors
			m.advance(100 * time.Microsecond)
			if _, err := g.Next(); errors.Is(err, ErrClockBackwards) {
				failures++
			} else if failures > 0 {
				t.Fatalf("Next gave %v while the clock was behind", err)
			}
		}
		if failures < 1000 {
			t.Errorf("only %d calls failed", failures)
		}
	})
}

// A caller that loses a race holds an old reading. That is not a step.
func TestRacesAreNotSteps(t *testing.T) {
	clock := newFakeClock()
	clock.auto = 300 * time.Microsecond
	g := build(t, wide, 0, WithClock(clock), WithStrictClock())
	hammer(t, g, 16, 400000, true)
	if s := g.Stats(); s.StepsBack+s.StepsForward != 0 {
		t.Errorf("Stats = %+v", s)
	}
}

func TestFaultyCounter(t *testing.T) {
	const gap = 20 * time.Microsecond
	jump := func(d time.Duration) func(*machine) {
		return func(m *machine) { m.count += uint64(int64(float64(d) * m.perNano)) }
	}
	for _, c := range []struct {
		name       string
		fault      func(*machine)
		ahead, lag int // the most by which ID time may be off meanwhile, in ticks
	}{
		{"jumps far ahead", jump(time.Hour), 0, 0},
		{"jumps far back", jump(-time.Second), 0, 0},
		{"resets", func(m *machine) { m.count = 1 }, 0, 0},
		{"jumps a little ahead", jump(10 * time.Millisecond), 10, 0},
		{"jumps a little back", jump(-10 * time.Millisecond), 0, 10},
		{"doubles its rate", func(m *machine) { m.perNano *= 2 }, 32, 0},
		{"halves its rate", func(m *machine) { m.perNano /= 2 }, 0, 64},
		{"stops", func(m *machine) { m.perNano = 0 }, 0, 82}, // until a tick's 4,096 IDs are gone
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, warm := range []time.Duration{100 * time.Microsecond, 400 * time.Microsecond, 3 * time.Millisecond, 170 * time.Millisecond} {
				eachCounter(t, func(t *testing.T, m *machine, clock Option) {
					r := &riser{t: t, g: build(t, Snowflake, 0, clock)}
					m.wantExact(r, gap, warm)
					c.fault(m)
					if least, most := m.run(r, gap, 400*time.Millisecond); least < -c.ahead || most > c.lag {
						t.Errorf("after %s: ID time lagged by %d to %d ticks", warm, least, most)
					}
					m.wantExact(r, gap, 100*time.Millisecond)
					if s := r.g.Stats(); s.StepsBack+s.StepsForward != 0 {
						t.Errorf("the counter's fault was taken for a step: %+v", s)
					}
				})
			}
		})
	}
}

func TestCountersThatDifferBetweenCores(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, clock Option) {
		r := &riser{t: t, g: build(t, wide, 0, clock)}
		skew := uint64(float64(time.Second) * m.perNano)
		for i := range 200 {
			m.wantExact(r, 20*time.Microsecond, time.Duration(1+i%7)*time.Millisecond)
			m.count, skew = m.count+skew, -skew
		}
	})
}

func TestStoppedCounterMeetsACheckpoint(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, clock Option) {
		r := &riser{t: t, g: build(t, wide, 0, clock)}
		m.wantExact(r, 13*time.Microsecond, 100*time.Millisecond)
		m.perNano = 0
		m.run(r, time.Microsecond, time.Microsecond<<checkBits)
		m.wantExact(r, 13*time.Microsecond, 100*time.Millisecond)
	})
}

func TestFillMeetsACheckpoint(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, clock Option) {
		g, batch := build(t, wide, 0, clock), make([]ID, 1<<checkBits)
		m.wantExact(&riser{t: t, g: g}, 13*time.Microsecond, 100*time.Millisecond)
		m.perNano = 0
		m.advance(time.Second)
		if must(g.Fill(batch)); wide.Decompose(batch[0]).Time != m.wall.Truncate(time.Millisecond) {
			t.Errorf("at %s, the batch has time %s", m.wall, wide.Decompose(batch[0]).Time)
		}
	})
}

func TestStoppedCounterAtLowTraffic(t *testing.T) {
	const gap = 1300 * time.Microsecond
	for _, opts := range [][]Option{nil, {WithSpread()}} {
		// How long the counter outlasts the last call, and when the next comes.
		for _, c := range []struct{ ran, next time.Duration }{{0, time.Second}, {0, gap}, {gap, time.Second}} {
			eachCounter(t, func(t *testing.T, m *machine, clock Option) {
				r := &riser{t: t, g: build(t, wide, 0, append(opts, clock)...)}
				m.wantExact(r, gap, 100*time.Millisecond)
				m.advance(c.ran)
				m.perNano = 0
				m.run(r, c.next, c.next) // this one ID may show when the counter stopped
				m.wantExact(r, time.Second, time.Minute)
			})
		}
	}
}

func TestChooseCounter(t *testing.T) {
	good := cpuFeatures{invariant: true, counterName: "RDTSC", clocksource: "tsc"}
	variable := good
	variable.invariant = false
	for _, c := range []struct {
		cpu    cpuFeatures
		source string
		want   bool
	}{{good, "tsc", true}, {good, "kvm-clock", false}, {good, "", false}, {variable, "tsc", false}, {cpuFeatures{}, "", false}} {
		if got, reason := chooseCounter(c.cpu, c.source); got != c.want {
			t.Errorf("%+v on %q: %v, because %s", c.cpu, c.source, got, reason)
		}
	}
}

func TestAnchorsAreNeverTorn(t *testing.T) {
	var s anchors
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 50000 {
				a, version := s.load()
				if n := int64(version / 2); a != uniformAnchor(n) {
					t.Errorf("version %d is %+v", version, a)
					return
				}
				next := uniformAnchor(int64(version/2 + 1))
				s.publish(&next, version)
			}
		})
	}
	wg.Wait()
}

// Anchor n puts count n<<20 in the middle of tick n, so a mix of two is wrong.
func TestEstimatesAreNeverTorn(t *testing.T) {
	line := timeline{tickNanos: 1 << 20}
	var wg sync.WaitGroup
	const anchors = 400000
	wg.Go(func() {
		for n := range uint64(anchors) {
			line.anchors.publish(&anchor{
				reading: reading{count: n << 20}, id: instant{int64(n), 1 << 19},
				calibration: calibration{rate: 1 << 32, inverse: 1 << 32, span: 1 << 50},
			}, 2*n)
		}
	})
	for line.anchors.version.Load() < 2*anchors {
		if tick, left := line.estimate(anchors << 20); left > 0 && tick != anchors {
			t.Errorf("estimated tick %d, want %d", tick, anchors)
			break
		}
	}
	wg.Wait()
}

func uniformAnchor(n int64) anchor {
	u := uint64(n)
	return anchor{reading{instant{n, n}, n, n, u}, calibration{u, u, u, n}, instant{n, n}, n, n}
}

func TestPausedPublisherBlocksNobody(t *testing.T) {
	eachClock(t, func(t *testing.T, m *machine, clock Option) {
		r := &riser{t: t, g: build(t, wide, 0, clock)}
		m.wantExact(r, 50*time.Microsecond, 10*time.Millisecond)
		r.g.time.anchors.version.Add(1)
		m.wantExact(r, 50*time.Microsecond, 200*time.Millisecond)
	})
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func TestCoarseClockStopsWhenIdle(t *testing.T) {
	goroutines := runtime.NumGoroutine()
	g := build(t, wide, 0, WithCoarseClock())
	for range 2 {
		before := time.Now().Truncate(time.Millisecond)
		if at := wide.Decompose(must(g.Next())).Time; at.Before(before.Add(-time.Millisecond)) {
			t.Fatalf("the first ID after a pause has time %s, at %s", at, before)
		}
		eventually(t, "the timer stops", func() bool {
			return !g.coarse.running.Load() && !g.fresh.Load() && runtime.NumGoroutine() <= goroutines
		})
	}
}

// In a bubble the timer is never late, so the lag is the design's own.
func TestCoarseLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := mustLayout("time=41,seq=21,epoch=0")
		g := build(t, l, 0, WithCoarseClock(), withCounter(monotonicCounter, false))
		for range 3000 {
			time.Sleep(70 * time.Microsecond)
			if lag := time.Since(l.Decompose(must(g.Next())).Time); lag < 0 || lag > 2*time.Millisecond+time.Microsecond {
				t.Fatalf("an ID lags by %s", lag)
			}
		}
	})
}

func TestStarvedRefresherStallsNobody(t *testing.T) {
	g := build(t, narrow, 0, WithCoarseClock())
	g.coarse.running.Store(true) // so the timer is never armed
	first := must(g.Next())
	time.Sleep(3 * time.Millisecond)
	if id := must(g.Next()); id != first+1 {
		t.Errorf("got %d after %d: the cached tick was not used", id, first)
	}
	hammer(t, g, 4, 400, true)
}

// A counter that moves between two readings needs no clock to vouch for it.
func TestSecondCallOfAQuietTickReadsNoClock(t *testing.T) {
	m := &machine{newFakeClock(), 3, 1e12, 0}
	r := &riser{t: t, g: build(t, wide, 0, WithClock(m), withCounter(func() uint64 { m.count++; return m.count }, false))}
	m.wantExact(r, time.Millisecond+7, 200*time.Millisecond)
	m.advance(1500 * time.Microsecond)
	first := r.next()
	m.auto = time.Hour // any look at the clock now moves it
	if second := r.next(); second.Time != first.Time || second.Sequence != 1 {
		t.Errorf("%+v came after %+v", second, first)
	}
}
