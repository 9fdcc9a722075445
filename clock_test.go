package atomicgen

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
)

func TestSteadyClockIsExact(t *testing.T) {
	eachClock(t, func(t *testing.T, m *machine, clock Option) {
		r := &riser{t: t, g: build(t, wide, 0, clock)}
		for _, gap := range []time.Duration{10, 37 * time.Microsecond, 1001 * time.Microsecond, 70 * time.Millisecond, 10 * time.Minute, 997} {
			m.wantExact(r, gap, min(max(gap*1000, 2*time.Millisecond), 2*time.Hour))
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
			if ms > after.UnixMilli()+1 || !g.coarse && ms < before.UnixMilli()-1 {
				t.Fatalf("an ID taken from %s to %s has time %d", before, after, ms)
			}
		}
	})
}

func TestTicksOfEveryLength(t *testing.T) {
	for _, spec := range []string{"time=55,tick=1us", "time=50,tick=70us", "time=35,tick=1s", "time=20,tick=24h"} {
		for _, epoch := range []string{"2023-01-01T00:00:00.000007Z", "1500-01-01T00:00:00Z"} {
			l := mustLayout(spec + ",seq=8,epoch=" + epoch)
			eachCounter(t, func(t *testing.T, m *machine, _ Option) {
				g := build(t, l, 0)
				for range 300 {
					m.pass(l.Tick() / 37)
					m.advance(1013)
					if lag := m.now().Sub(l.Decompose(must(g.TryNext())).Time); lag < 0 || lag >= l.Tick() {
						t.Fatalf("%s: an ID lags by %s", l, lag)
					}
				}
			})
		}
	}
}

func TestLongTickHidesNoStep(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, _ Option) {
		l := mustLayout("time=35,seq=16,tick=1s,epoch=2023-01-01T00:00:00Z")
		r := &riser{t: t, g: build(t, l, 0)}
		m.run(r, 10*time.Millisecond, 1010*time.Millisecond)
		m.Step(8 * time.Hour)
		m.advance(950 * time.Millisecond)
		if lag := m.now().Sub(r.next().Time); lag >= time.Second {
			t.Errorf("an ID lags by %s", lag)
		}
	})
}

func TestCallersSeldomReadTheClock(t *testing.T) {
	for _, gap := range []time.Duration{13001, 1_000_013, 100_001_013} {
		eachCounter(t, func(t *testing.T, m *machine, _ Option) {
			r := &riser{t: t, g: build(t, wide, 0)}
			m.wantExact(r, gap, 200*time.Millisecond)
			const calls = 5000
			before := m.callersReads()
			m.wantExact(r, gap, calls*gap)
			if reads := m.callersReads() - before; reads > calls/200 {
				t.Errorf("%d of %d calls, %s apart, read the wall clock", reads, calls, gap)
			}
		})
	}
}

func TestLateWriterCostsOnlySpeed(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, _ Option) {
		r := &riser{t: t, g: build(t, wide, 0)}
		m.wantExact(r, 50*time.Microsecond, 100*time.Millisecond)
		m.starved = true
		m.Step(time.Hour)
		m.run(r, 50*time.Microsecond, 99*time.Millisecond)
		m.wantExact(r, 50*time.Microsecond, time.Second)
	})
}

// The worst case is a step just after the writer's last run, and a window that opens
// just before that anchor expires.
func TestNoWindowHidesAStepFor100ms(t *testing.T) {
	const gap = 107 * time.Microsecond // so that no call is at an edge, and reads the real clock
	for _, tick := range []string{"20ms", "40ms", "1s"} {
		l := mustLayout("time=39,seq=20,tick=" + tick + ",epoch=2023-01-01")
		for phase := 300 * time.Microsecond; phase < clock.Period; phase += 3 * time.Millisecond {
			m := newMachine(t, 3)
			r := &riser{t: t, g: build(t, l, 0)}
			m.run(r, gap, 200*time.Millisecond+phase)
			m.renew()
			m.starved = true
			m.Step(time.Hour)
			m.run(r, gap, 100*time.Millisecond)
			if lag := m.now().Sub(r.next().Time); lag > l.Tick() {
				t.Fatalf("with ticks of %s, an ID is %s behind", tick, lag)
			}
		}
	}
}

func TestWriterRunsOnlyWhileIDsAreTaken(t *testing.T) {
	if startedAtImport {
		t.Error("importing the package started the writer")
	}
	m := newMachine(t, 3)
	exact, coarse := &riser{t: t, g: build(t, wide, 0)}, &riser{t: t, g: build(t, wide, 1, WithCoarseClock())}
	runsIn := func(d time.Duration) int {
		before := m.runs
		for range d / time.Millisecond {
			m.advance(time.Millisecond)
			exact.g.Stats() // as a metrics scraper would
		}
		return m.runs - before
	}
	if n := runsIn(time.Second); n != 0 {
		t.Fatalf("the writer ran %d times before the first ID", n)
	}
	for range 2 {
		m.run(coarse, 100*time.Microsecond, time.Second)
		runsIn(101 * time.Millisecond)
		if n := runsIn(time.Second); n != 25 {
			t.Errorf("after the last coarse ID, the writer ran %d times in a second", n)
		}
		m.wantExact(exact, 100*time.Millisecond, time.Minute)
		runsIn(21 * time.Second)
		if n := runsIn(time.Minute); n != 0 {
			t.Errorf("long after the last ID, the writer ran %d times", n)
		}
		m.setRate(0) // nothing is watching it now
		m.wantExact(exact, time.Hour, time.Hour)
		m.setRate(3)
	}
}

// hurried is the real clock, with time skipped.
type hurried struct{ skipped atomic.Int64 }

func (c *hurried) Wall() time.Time { return time.Now().Add(time.Duration(c.skipped.Load())) }

func (c *hurried) Monotonic() time.Duration {
	return clock.Real{}.Monotonic() + time.Duration(c.skipped.Load())
}

func TestRealTimerStopsAndRestarts(t *testing.T) {
	var source hurried
	replaceSystem(t, func(h *clock.Hardware) {
		h.Source, h.Counter, h.Nanotime = &source, nil, func() uint64 { return uint64(source.Monotonic()) }
	})
	g := build(t, wide, 0)
	for range 2 {
		before := system.Line().Version()
		must(g.Next())
		eventually(t, "the writer runs again and again", func() bool { return system.Line().Version() > before+6 })
		eventually(t, "the writer stops", func() bool {
			before = system.Line().Version()
			source.skipped.Add(int64(11 * time.Second))
			time.Sleep(5 * clock.Period)
			return system.Line().Version() == before
		})
	}
}

// Only claim runs here, so only claim can tell the writer that it is wanted.
func TestFastPathKeepsTheWriterGoing(t *testing.T) {
	m := newMachine(t, 3)
	g := build(t, wide, 0)
	m.wantExact(&riser{t: t, g: g}, 100*time.Microsecond, 100*time.Millisecond)
	m.advance(500 * time.Microsecond)
	for range 60 {
		m.advance(time.Second)
		if id, _ := g.fastPath(0); id < 0 {
			t.Fatalf("at %s, claim gave %d", m.now(), id)
		}
	}
}

func TestFaultyCounter(t *testing.T) {
	const gap = 20 * time.Microsecond
	for _, c := range []struct {
		name       string
		fault      func(*machine)
		ahead, lag int // the most by which ID time may be off meanwhile, in ticks
	}{
		{"jumps far ahead", func(m *machine) { m.jump(time.Hour) }, 0, 0},
		{"jumps far back", func(m *machine) { m.jump(-time.Second) }, 0, 0},
		{"resets", func(m *machine) { m.count = 1 }, 0, 0},
		{"jumps a little ahead", func(m *machine) { m.jump(30 * time.Millisecond) }, 30, 0},
		{"jumps nearly an anchor's validity ahead", func(m *machine) { m.jump(70 * time.Millisecond) }, 70, 0},
		{"jumps a little back", func(m *machine) { m.jump(-10 * time.Millisecond) }, 0, 10},
		{"doubles its rate", func(m *machine) { m.setRate(m.rate * 2) }, 41, 0},
		{"halves its rate", func(m *machine) { m.setRate(m.rate / 2) }, 0, 21},
		{"stops", func(m *machine) { m.setRate(0) }, 0, 41},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, warm := range []time.Duration{100, 1500, 3000, 131_000, 170_000} {
				eachCounter(t, func(t *testing.T, m *machine, _ Option) {
					r := &riser{t: t, g: build(t, Snowflake, 0, WithStrictClock())}
					m.wantExact(r, gap, warm*time.Microsecond)
					rate := m.rate
					c.fault(m)
					if least, most := m.run(r, gap, 100*time.Millisecond); least < -c.ahead || most > c.lag {
						t.Errorf("after %d µs: ID time lagged by %d to %d ticks", warm, least, most)
					}
					m.wantExact(r, gap, 100*time.Millisecond)
					if p := ActivePaths(); warm > 100 && (p.Counter || !strings.Contains(p.Reason, "strayed")) {
						t.Errorf("after %d µs and the fault: %+v", warm, p)
					}

					m.setRate(rate)
					m.wantExact(r, 10*gap, 1200*time.Millisecond)
					if p, s := ActivePaths(), r.g.Stats(); !p.Counter || system.Count() != m.count || s.StepsBack+s.StepsForward != 0 {
						t.Errorf("once it is sound: %+v, %+v", p, s)
					}
				})
			}
		})
	}
}

// The writer and the callers each change core as they please.
func TestCountersThatDifferBetweenCores(t *testing.T) {
	for _, skew := range []time.Duration{3 * time.Millisecond, 50 * time.Millisecond, time.Second} {
		for _, warm := range []time.Duration{time.Millisecond, 200 * time.Millisecond} {
			eachCounter(t, func(t *testing.T, m *machine, _ Option) {
				r := &riser{t: t, g: build(t, wide, 0)}
				m.wantExact(r, 20*time.Microsecond, warm)
				for since, by := time.Duration(0), skew; since < 3*time.Second; by = -by {
					m.jump(by)
					stay := (7 + since/time.Millisecond%30) * time.Millisecond
					if least, most := m.run(r, 100*time.Microsecond, stay); since > 100*time.Millisecond && (least != 0 || most != 0) {
						t.Fatalf("%s after cores began to differ by %s, ID time lags by %d to %d ticks", since, skew, least, most)
					}
					since += stay
				}
			})
		}
	}
}

// On Windows both clocks can move 64 times a second.
func TestClocksThatMoveInSteps(t *testing.T) {
	const grain = 15625 * time.Microsecond
	for _, c := range []struct {
		rate        float64
		least, most int // ticks used in a second
	}{{0, 64, 65}, {3, 550, 1000}} {
		m := newMachine(t, c.rate)
		m.grain = grain
		startSystem(m.install)
		g, last := build(t, narrow, 0), ID(0)
		for second := range 15 {
			issued := 0
			for range 4000 {
				m.advance(250 * time.Microsecond)
				n, err := drain(func() (ID, error) {
					id, err := g.TryNext()
					if off := m.now().Sub(narrow.Decompose(id).Time); err == nil && (id <= last || off.Abs() > grain+2*time.Millisecond) {
						t.Fatalf("%d follows %d, and is %s off", id, last, off)
					}
					last = max(last, id)
					return id, err
				})
				wantError(t, err, ErrTickFull)
				issued += n
			}
			if second >= 10 && (issued < 16*c.least || issued > 16*c.most) {
				t.Errorf("with a counter of rate %v, %d ticks were used in a second", c.rate, issued/16)
			}
		}
		if s := g.Stats(); s.StepsBack+s.StepsForward != 0 {
			t.Errorf("Stats = %+v", s)
		}
	}
}

func TestWhyNoCounter(t *testing.T) {
	good := cpuFeatures{invariant: true, counterName: "RDTSC"}
	for _, c := range []struct {
		cpu      cpuFeatures
		rejected bool
		want     string
	}{{good, true, "kernel"}, {cpuFeatures{counterName: "RDTSC"}, false, "invariant"}, {cpuFeatures{}, false, "no assembly"}} {
		if got := whyNoCounter(c.cpu, c.rejected); !strings.Contains(got, c.want) {
			t.Errorf("%+v: the reason is %q", c, got)
		}
	}
	if got := whyNoCounter(good, false); got != "" {
		t.Errorf("a good counter is refused: %s", got)
	}
}

func TestCoarseLag(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, _ Option) {
		r := &riser{t: t, g: build(t, wide, 0, WithCoarseClock())}
		for _, gap := range []time.Duration{7 * time.Microsecond, 70 * time.Microsecond, 3 * time.Millisecond, 130 * time.Millisecond, time.Minute} {
			if least, most := m.run(r, gap, min(200*gap, 10*time.Minute)); least < 0 || most > 1 {
				t.Errorf("with calls %s apart, ID time lags by %d to %d ticks", gap, least, most)
			}
		}
		m.run(r, 10*time.Microsecond, 100*time.Millisecond)
		before := m.counts.Load()
		m.run(r, 10*time.Microsecond, 100*time.Millisecond)
		if counts := m.counts.Load() - before; counts > 1000 {
			t.Errorf("10,000 calls read a counter %d times", counts)
		}
	})
}

func TestStarvedWriterStallsNoCoarseCaller(t *testing.T) {
	m := newMachine(t, 3)
	r := &riser{t: t, g: build(t, narrow, 0, WithCoarseClock())}
	m.run(r, 130*time.Microsecond, 100*time.Millisecond)
	m.starved = true
	first := r.next()
	m.advance(3 * time.Millisecond)
	if second := r.next(); second.Time != first.Time {
		t.Errorf("%+v came after %+v: the cached tick was not used", second, first)
	}
	m.run(r, 130*time.Microsecond, time.Second)
}

func TestPausedCallerRevivesNoTick(t *testing.T) {
	for _, opt := range []Option{noOption, WithCoarseClock()} {
		m := newMachine(t, 3)
		r := &riser{t: t, g: build(t, wide, 0, opt)}
		m.run(r, 130*time.Microsecond, 100*time.Millisecond)
		var last position
		last.load(r.g, r.g.word.Load())
		var now clock.Reading
		if !system.Estimate(&now, r.g.coarse) {
			t.Fatal("there is no estimate")
		}
		m.advance(time.Second)
		must(r.g.advance(&last, &now, request{want: 1}))
		m.wantExact(r, time.Microsecond, time.Microsecond)
	}
}

// In a bubble the year is 2000, and timers and channels are its own.
func TestBubbleDoesNoHarm(t *testing.T) {
	wantRealTime := func(t *testing.T, what string, at, since time.Time) {
		t.Helper()
		if at.Before(since.Add(-time.Millisecond)) || at.After(since.Add(time.Minute)) {
			t.Errorf("%s has time %s, soon after %s", what, at, since)
		}
	}
	eachPath(t, func(t *testing.T, path Option) {
		l := privateLayout("time=41,worker=4,seq=4")
		outer, start := must(New(l, 0, path)), time.Now()
		var inner *Generator
		startSystem(lastChange) // so that the bubble is first to want the writer
		synctest.Test(t, func(t *testing.T) {
			inner = must(New(l, 1, path))
			for _, sleep := range []time.Duration{0, 30 * 365 * 24 * time.Hour} {
				time.Sleep(sleep)
				wantRealTime(t, "a ULID in the bubble", NewULID().Time(), start)
				wantRealTime(t, "a random ULID in the bubble", NewRandomULID().Time(), start)
				for _, g := range []*Generator{outer, inner} {
					wantRealTime(t, "an ID in the bubble", l.Decompose(hammer(t, g, 4, 100, true)[99]).Time, start)
				}
			}
		})

		for _, g := range []*Generator{outer, inner} {
			hammer(t, g, 4, 100, true)
			eventually(t, "IDs have the time", func() bool {
				time.Sleep(30 * time.Millisecond) // few enough calls not to fill a tick
				since := time.Now()
				return anchorHolds() && !l.Decompose(must(g.Next())).Time.Before(since.Add(-2*time.Millisecond))
			})
			if s := g.Stats(); s.StepsBack+s.StepsForward != 0 || s.Lead > time.Millisecond {
				t.Errorf("after the bubble, Stats = %+v", s)
			}
		}
		wantRealTime(t, "a ULID after the bubble", NewULID().Time(), start)
	})
}

// Waiters must let a bubble's time move, or their deadlines would never come.
func TestWaitersInABubble(t *testing.T) {
	slow := mustLayout("time=20,seq=4,tick=24h,epoch=" + stamp(time.Now().Add(-time.Hour).Truncate(time.Second)))
	for _, g := range []*Generator{build(t, narrow, 0, WithClock(newFakeClock())), build(t, slow, 0)} {
		synctest.Test(t, func(t *testing.T) {
			must(g.Fill(make([]ID, 16)))
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			defer cancel()
			var wg sync.WaitGroup
			for range 3 {
				wg.Go(func() {
					if _, err := g.NextContext(ctx); !errors.Is(err, context.DeadlineExceeded) {
						t.Errorf("error is %v", err)
					}
				})
			}
			wg.Wait()
		})
	}
}

// Users' tests seed or replace crypto/rand's Reader, whatever timers are running.
func TestWriterLeavesCryptoRandAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has another way")
	}
	m := newMachine(t, 3)
	r := &riser{t: t, g: build(t, wide, 0)}
	var first [2]UUID
	for i := range first {
		cryptotest.SetGlobalRandom(t, 1)
		m.run(r, time.Millisecond, time.Duration(i)*time.Second)
		first[i] = NewUUIDv4()
	}
	if first[0] != first[1] {
		t.Error("the writer read from the seeded stream")
	}
}

func TestInjectedClockDoesNotKeepTheWriterGoing(t *testing.T) {
	m := newMachine(t, 3)
	must(build(t, wide, 0).Next())
	m.run(&riser{t: t, g: build(t, wide, 1, WithClock(m))}, 100*time.Millisecond, 21*time.Second)
	if m.due.Load() != 0 {
		t.Error("the writer is still running")
	}
}
