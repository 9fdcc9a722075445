package atomicgen

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
)

func TestBackwardStep(t *testing.T) {
	for _, step := range []time.Duration{time.Millisecond, time.Second, 8 * time.Hour, 50 * 365 * 24 * time.Hour} {
		eachClock(t, func(t *testing.T, m *machine, clock Option) {
			r := &riser{t: t, g: build(t, narrow, 0, clock)}
			const gap = 70 * time.Microsecond // 89% of capacity: any stall fails TryNext
			m.wantExact(r, gap, 100*time.Millisecond)
			m.Step(-step)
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
			m.Step(step) // as a resume does: no other clock moves
			m.run(r, 50*time.Microsecond, 99*time.Millisecond)
			m.wantExact(r, 50*time.Microsecond, 100*time.Millisecond)
			if s := r.g.Stats(); s.StepsForward != 1 || s.StepsBack != 0 {
				t.Errorf("Stats = %+v", s)
			}
		})
	}
}

func TestUnusedTimeLeavesNoLead(t *testing.T) {
	m := newMachine(t, 3)
	r := &riser{t: t, g: build(t, wide, 0, WithClock(m), WithCeiling(noon.Add(time.Minute)))}
	r.next()
	m.Step(time.Hour)
	wantError(t, errOf(r.g.Next()), ErrCeiling)
	m.Step(-time.Hour)
	m.wantExact(r, 2*time.Millisecond, time.Second)
}

func TestStrictClock(t *testing.T) {
	clock := newFakeClock()
	g := build(t, wide, 0, WithClock(clock), WithStrictClock())
	first := must(g.Next())

	clock.Step(-time.Second)
	for _, want := range []time.Duration{time.Second, 5001 * time.Microsecond} {
		var refused *ClockError
		if _, err := g.Next(); !errors.As(err, &refused) || refused.Step != want || !errors.Is(err, ErrClockBackwards) {
			t.Fatalf("error is %v, want a step of %s", err, want)
		}
		clock.Advance(max(want-5001*time.Microsecond, time.Microsecond))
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
	clock.Advance(5 * time.Millisecond)
	if id := <-got; id != first+1 {
		t.Errorf("got %d after %d", id, first)
	}
}

func TestStrictClockBehindACounter(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, clock Option) {
		g := build(t, wide, 0, clock, WithStrictClock())
		m.wantExact(&riser{t: t, g: g}, 50*time.Microsecond, 100*time.Millisecond)
		m.Step(-time.Second)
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

func TestTimeRunsAtNinetyPercentAfterAStep(t *testing.T) {
	eachClock(t, func(t *testing.T, m *machine, clock Option) {
		r := &riser{t: t, g: build(t, wide, 0, clock)}
		m.wantExact(r, 50*time.Microsecond, 100*time.Millisecond)
		m.Step(-time.Hour)
		m.run(r, 50*time.Microsecond, 100*time.Millisecond)
		start := r.next().Time
		m.run(r, 50*time.Microsecond, time.Second)
		if ran := r.next().Time.Sub(start); ran < 898*time.Millisecond || ran > 901*time.Millisecond {
			t.Errorf("in a second, ID time ran %s", ran)
		}
		fresh := &riser{t: t, g: build(t, wide, 1, clock)}
		m.wantExact(fresh, 50*time.Microsecond, 10*time.Millisecond)
		if s := fresh.g.Stats(); s.StepsBack != 0 || s.Lead != 0 {
			t.Errorf("a generator built after the step has %+v", s)
		}
	})
}

// stepOf returns the size in a generator's refusal, or 0 if it issues.
func stepOf(t *testing.T, g *Generator) time.Duration {
	t.Helper()
	refused := new(ClockError)
	if _, err := g.TryNext(); err != nil && !errors.As(err, &refused) {
		t.Fatal(err)
	}
	return refused.Step
}

func TestStrictClockGivesTheStepsSize(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct{ tick, into, step, borrowed time.Duration }{
		{ms, 900 * time.Microsecond, time.Second, 0},
		{ms, 900 * time.Microsecond, 5500 * time.Microsecond, 0},
		{10 * ms, 9 * ms, 8 * ms, 0},
		{time.Second, 900 * ms, 800 * ms, 0},
		{ms, 0, 3 * ms, 900 * ms},
		{ms, 0, 100 * ms, 900 * ms},
	} {
		clock, l := newFakeClock(), mustLayout("time=41,seq=4,epoch=2023-01-01T00:00:00Z,tick="+c.tick.String())
		g := build(t, l, 0, WithClock(clock), WithStrictClock(), WithBorrow(2*c.borrowed))
		must(g.Fill(make([]ID, 1+16*c.borrowed/c.tick)))
		clock.Advance(c.into)
		must(g.TryNext())
		clock.Step(-c.step)
		if got := stepOf(t, g); got != c.step || c.borrowed == 0 && g.Stats().Lead != c.step {
			t.Errorf("%+v: the size is %s, and Stats = %+v", c, got, g.Stats())
		}
		clock.Advance(c.step)
		if got := stepOf(t, g); got != 0 {
			t.Errorf("%+v: once the step is made good, %s is left", c, got)
		}
	}
}

func TestStrictClockRecoversWhileBorrowing(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, _ Option) {
		r := &riser{t: t, g: build(t, Snowflake, 0, WithStrictClock(), WithBorrow(time.Second))}
		m.wantExact(r, 100*time.Microsecond, 100*time.Millisecond)
		must(r.g.Fill(make([]ID, 4096*500)))
		m.Step(-100 * time.Millisecond)
		m.advance(clock.Period)
		if stepOf(t, r.g) == 0 {
			t.Fatal("the step was taken for borrowing")
		}
		m.advance(100 * time.Millisecond)
		for range 100 {
			m.advance(100 * time.Microsecond)
			must(r.g.reserve(request{want: 2}))
		}
	})
}

// A caller is paused between its CAS and its notes, over a step each way.
func TestLateNotesStallNobody(t *testing.T) {
	for _, strict := range []Option{noOption, WithStrictClock()} {
		m := newMachine(t, 0)
		r := &riser{t: t, g: build(t, narrow, 0, WithClock(m), strict)}
		r.next()
		followed, reached := r.g.followed.Load(), r.g.issuedBy.Load()
		m.Step(time.Hour)
		r.next()
		r.g.followed.Store(followed)
		r.g.issuedBy.Store(reached)
		m.Step(-time.Hour)
		if !r.g.strict {
			m.run(r, 70*time.Microsecond, 100*time.Millisecond)
		} else if step := stepOf(t, r.g); step != time.Hour {
			t.Errorf("the step is %s", step)
		}
	}
}

// The fast path notes nothing about steps. So a step that a generator slept
// through must not be held against it when the counter later puts it ahead.
func TestOldStepIsNotBlamedForAFaultyCounter(t *testing.T) {
	eachCounter(t, func(t *testing.T, m *machine, _ Option) {
		r := &riser{t: t, g: build(t, wide, 0, WithStrictClock())}
		m.wantExact(r, 100*time.Microsecond, 100*time.Millisecond)
		m.Step(-time.Second)
		m.advance(2*time.Second + 500*time.Microsecond)
		m.wantExact(r, time.Millisecond, 10*time.Millisecond)
		m.jump(30 * time.Millisecond)
		m.run(r, time.Millisecond, 100*time.Millisecond)
	})
}

// The slow path last ran long before the step, and knows only the word.
func TestStrictClockAfterTheFastPath(t *testing.T) {
	for _, borrow := range []time.Duration{0, time.Second} {
		eachCounter(t, func(t *testing.T, m *machine, _ Option) {
			r := &riser{t: t, g: build(t, wide, 0, WithStrictClock(), WithBorrow(borrow))}
			m.wantExact(r, 100*time.Microsecond, 100500*time.Microsecond)
			m.wantExact(r, time.Millisecond, 3*time.Second)
			m.Step(-300 * time.Millisecond)
			m.advance(100 * time.Millisecond)
			if step := stepOf(t, r.g); step < 200*time.Millisecond || step > 201*time.Millisecond {
				t.Errorf("100 ms after a step of 300, the clock is said to be %s behind", step)
			}
		})
	}
}

// chrony slews both of the kernel's clocks by up to a twelfth, and not the counter.
func TestSlewIsNotAStep(t *testing.T) {
	for _, slew := range []float64{1 - 0.083333, 1 + 0.083333} {
		for phase := range time.Duration(10) {
			m := newMachine(t, 3)
			r := &riser{t: t, g: build(t, wide, 0, WithStrictClock())}
			m.wantExact(r, 100*time.Microsecond, (100+4*phase)*time.Millisecond)
			for _, rate := range []float64{3 * slew, 3} {
				m.setRate(rate)
				m.run(r, 100*time.Microsecond, 100*time.Millisecond)
				m.wantExact(r, 97*time.Microsecond, 1100*time.Millisecond)
			}
		}
	}
}

// A caller, or Stats, is paused with a reading from before a step in its hands.
func TestPausedReadingIsNotRevived(t *testing.T) {
	for name, call := range map[string]func(*Generator){
		"Fill":  func(g *Generator) { _, _ = g.Fill(make([]ID, 1)) },
		"Stats": func(g *Generator) { g.Stats() },
	} {
		t.Run(name, func(t *testing.T) {
			eachClock(t, func(t *testing.T, m *machine, clock Option) {
				r := &riser{t: t, g: build(t, wide, 0, clock, WithStrictClock())}
				m.wantExact(r, 50*time.Microsecond, 100*time.Millisecond)
				m.pass(300 * time.Millisecond) // with no writer, so the call needs the real clock
				resume := m.pauseInWall(func() { call(r.g) })
				m.Step(-250 * time.Millisecond)
				m.wantExact(r, 50*time.Microsecond, 5*time.Millisecond)
				resume()
				m.wantExact(r, 50*time.Microsecond, 100*time.Millisecond)
				if s := r.g.Stats(); s.StepsBack != 1 || s.StepsForward != 0 {
					t.Errorf("Stats = %+v", s)
				}
			})
		})
	}
}

func TestStepOfAClockThatMovesWhenItIsRead(t *testing.T) {
	for _, strict := range []Option{noOption, WithStrictClock()} {
		source := newFakeClock()
		source.auto = time.Millisecond
		r := &riser{t: t, g: build(t, narrow, 0, WithClock(source), strict)}
		r.next()
		source.Step(-60 * time.Millisecond)
		if r.g.strict {
			wantError(t, errOf(r.g.TryNext()), ErrClockBackwards)
			continue
		}
		for range 40 { // more than a tick holds
			r.next()
		}
	}
}

// eachQueue runs f on a generator and on a pool, both with a full tick of 16.
func eachQueue(t *testing.T, f func(t *testing.T, s source, q *queue, g *Generator, clock *fakeClock)) {
	for _, name := range []string{"Generator", "Pool"} {
		t.Run(name, func(t *testing.T) {
			clock := newFakeClock()
			g := build(t, narrow, 3, WithClock(clock))
			must(g.Fill(make([]ID, 16)))
			if p := must(PoolOf(g)); name == "Pool" {
				f(t, p, &p.queue, g, clock)
			} else {
				f(t, g, &g.queue, g, clock)
			}
		})
	}
}

// enqueue starts a call, and returns once it is blocked behind the others.
func enqueue(t *testing.T, q *queue, wg *sync.WaitGroup, call func()) {
	before, parked := q.waiting.Load(), parkedInQueues()
	wg.Go(call)
	eventually(t, "the caller waits", func() bool {
		return q.waiting.Load() > before && len(q.head) == 1 && (before == 0 || parkedInQueues() > parked)
	})
}

func TestFullTickWaits(t *testing.T) {
	eachQueue(t, func(t *testing.T, s source, _ *queue, g *Generator, clock *fakeClock) {
		wantError(t, errOf(s.TryNext()), ErrTickFull)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		defer cancel()
		wantError(t, errOf(s.NextContext(ctx)), context.DeadlineExceeded)

		got := make(chan ID)
		go func() { got <- must(s.Next()) }()
		clock.awaitReads(3)
		clock.Advance(time.Millisecond)
		if p, want := narrow.Decompose(<-got), (Parts{noon.Add(time.Millisecond), 3, 0}); p != want {
			t.Errorf("after the wait got %v, want %v", p, want)
		}
		if s := g.Stats(); s.Issued != 17 || s.FullTicks != 1 || s.Waited != time.Millisecond {
			t.Errorf("Stats = %+v", s)
		}
		wantError(t, errOf(s.NextContext(ctx)), context.DeadlineExceeded)
	})
}

func TestWaitersAreServedInTurn(t *testing.T) {
	eachQueue(t, func(t *testing.T, s source, q *queue, _ *Generator, clock *fakeClock) {
		ids := make([]ID, 40)
		var wg sync.WaitGroup
		for i := range ids {
			enqueue(t, q, &wg, func() { ids[i] = must(s.Next()) })
		}
		for _, left := range []int64{24, 8, 0} {
			clock.Advance(time.Millisecond)
			eventually(t, "a tick's worth is served", func() bool { return q.waiting.Load() == left })
		}
		wg.Wait()
		if !slices.IsSorted(ids) {
			t.Errorf("in the order that they came, callers got %d", ids)
		}
	})
}

// A running caller gets to each new tick before a waiter can wake.
func TestNewcomersLeaveIDsForTheQueue(t *testing.T) {
	eachClock(t, func(t *testing.T, m *machine, clock Option) {
		g := build(t, Turtle, 0, clock)
		m.run(&riser{t: t, g: g}, 100*time.Microsecond, 100500*time.Microsecond) // to the middle of a tick, where claim is sure
		for waiting, want := range map[int64]int{0: 256, 1: 255, 5: 251, 10_000: 240} {
			g.queue.waiting.Store(waiting)
			_, _ = drain(g.TryNext)
			m.advance(time.Millisecond)
			if n, _ := drain(g.TryNext); n != want {
				t.Errorf("with %d waiting, newcomers took %d IDs, want %d", waiting, n, want)
			}
			m.advance(time.Millisecond)
			batch, rest := must(g.reserve(request{want: 1000, waiting: waiting})), run{}
			if waiting > 0 {
				rest = must(g.reserve(request{want: 1000, waiting: waiting, hasTurn: true}))
			}
			if batch.n != int64(want) || batch.n+rest.n != 256 {
				t.Errorf("with %d waiting, a batch took %d IDs and the queue %d", waiting, batch.n, rest.n)
			}
		}
	})
}

func TestWaitersLeavePromptly(t *testing.T) {
	eachQueue(t, func(t *testing.T, s source, q *queue, g *Generator, _ *fakeClock) {
		var cancels []context.CancelFunc
		var errs [6]error
		var wg sync.WaitGroup
		for i := range errs {
			ctx, cancel := context.WithCancel(t.Context())
			cancels = append(cancels, cancel)
			enqueue(t, q, &wg, func() { _, errs[i] = s.NextContext(ctx) })
		}
		for left, i := range []int{3, 0} { // from the middle, and from the head
			cancels[i]()
			eventually(t, "a cancelled caller leaves", func() bool { return q.waiting.Load() == int64(5-left) })
		}
		_ = g.Close()
		wg.Wait()
		for i, want := range []error{context.Canceled, ErrClosed, ErrClosed, context.Canceled, ErrClosed, ErrClosed} {
			if !errors.Is(errs[i], want) {
				t.Errorf("caller %d got %v, want %v", i, errs[i], want)
			}
		}
	})
}

// The head naps a millisecond at a time, and the rest not at all. A slow machine
// only lowers the count.
func TestWaitersDoNotSpin(t *testing.T) {
	eachQueue(t, func(t *testing.T, s source, q *queue, g *Generator, clock *fakeClock) {
		var wg sync.WaitGroup
		for range 50 {
			enqueue(t, q, &wg, func() { _, _ = s.Next() })
		}
		start, before := time.Now(), clock.reads.Load()
		time.Sleep(50 * time.Millisecond)
		if reads := clock.reads.Load() - before; reads > time.Since(start).Milliseconds()+2 {
			t.Errorf("50 waiters read the clock %d times in %s", reads, time.Since(start))
		}
		_ = g.Close()
		wg.Wait()
	})
}

func parkedInQueues() (n int) {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "[select") && strings.Contains(stack, "(*queue).serve") {
			n++
		}
	}
	return n
}

func TestWaitedRisesDuringAStall(t *testing.T) {
	eachQueue(t, func(t *testing.T, s source, q *queue, g *Generator, clock *fakeClock) {
		var wg sync.WaitGroup
		for range 3 {
			enqueue(t, q, &wg, func() { _, _ = s.Next() })
		}
		clock.Advance(500 * time.Microsecond)
		eventually(t, "three waits are counted", func() bool { return g.Stats().Waited == 1500*time.Microsecond })
		_ = g.Close()
		wg.Wait()
	})
}
