package atomicgen

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
)

type source interface {
	Next() (ID, error)
	NextContext(context.Context) (ID, error)
	TryNext() (ID, error)
	Fill([]ID) (int, error)
}

// takeMixed fills dst by a random mix of calls, passing each call's first and
// last ID to the function that begin returns.
func takeMixed(s source, dst []ID, begin func() func(first, last ID)) error {
	for len(dst) > 0 {
		n, end := 1, begin()
		var err error
		switch r := rand.Uint32() % 64; {
		case r == 0:
			n, err = s.Fill(dst[:min(len(dst), 1+rand.IntN(400))])
		case r < 8:
			if dst[0], err = s.TryNext(); errors.Is(err, ErrTickFull) {
				continue
			}
		case r < 16:
			dst[0], err = s.NextContext(context.Background())
		default:
			dst[0], err = s.Next()
		}
		if err != nil {
			return err
		}
		end(dst[0], dst[n-1])
		dst = dst[n:]
	}
	return nil
}

// hammer takes total IDs and fails on a repeat. If ordered, it also fails if a
// call yields an ID below that of any call that had returned before it began.
func hammer(t *testing.T, s source, goroutines, total int, ordered bool) []ID {
	t.Helper()
	all := make([]ID, total/goroutines*goroutines)
	var highest atomic.Int64
	var wg sync.WaitGroup
	for part := range slices.Chunk(all, total/goroutines) {
		wg.Go(func() {
			var before ID
			end := func(first, last ID) {
				if ordered && first <= before {
					t.Errorf("%d was issued after %d", first, before)
				}
				raise(&highest, int64(last))
			}
			err := takeMixed(s, part, func() func(ID, ID) {
				before = ID(highest.Load())
				return end
			})
			if err != nil || ordered && !slices.IsSorted(part) {
				t.Errorf("error %v, or one goroutine's IDs do not rise", err)
			}
		})
	}
	wg.Wait()
	slices.Sort(all)
	for i := 1; i < len(all); i++ {
		if all[i] == all[i-1] {
			t.Fatalf("%d was issued twice", all[i])
		}
	}
	return all
}

// Every build takes over 10 million IDs here, on two paths or three.
func TestUniqueAndOrdered(t *testing.T) {
	eachPath(t, func(t *testing.T, path Option) {
		for _, c := range []struct {
			layout            Layout
			goroutines, total int
			option            Option
		}{
			{wide, 1, 1e6, path},
			{wide, 2, 1e6, path},
			{wide, 8, 1e6, WithSpread()},
			{wide, 64, 1e6, path},
			{Snowflake, 4, 5e5, WithBorrow(5 * time.Millisecond)},
			{Snowflake, 64, 5e5, WithStrictClock()},
			{Sonyflake, 16, 4e3, path},
			{mustLayout("time=50,worker=1,seq=3,tick=2us,epoch=1672531200000"), 8, 1e5, path},
		} {
			g := build(t, c.layout, 1, path, c.option)
			ids := hammer(t, g, c.goroutines, c.total, true)
			for _, id := range ids {
				if int(id>>c.layout.workerShift())&c.layout.MaxWorker() != 1 {
					t.Fatalf("%s: %d spilled into the worker field", c.layout, id)
				}
			}
			last, _ := g.Last()
			if issued := g.Stats().Issued; issued != uint64(len(ids)) || last != ids[len(ids)-1] {
				t.Errorf("%s: Issued = %d of %d; Last = %d, want %d", c.layout, issued, len(ids), last, ids[len(ids)-1])
			}
		}
	})
}

func TestBorrowIsBounded(t *testing.T) {
	clock := newFakeClock()
	g := build(t, narrow, 0, WithClock(clock), WithBorrow(3*time.Millisecond))
	if n, err := drain(g.TryNext); n != 4*16 || !errors.Is(err, ErrTickFull) || g.Stats().Lead != 3*time.Millisecond {
		t.Fatalf("took %d, then %v; %+v", n, err, g.Stats())
	}
	clock.Advance(time.Millisecond)
	if n, _ := drain(g.TryNext); n != 16 {
		t.Errorf("a tick later took %d, want 16", n)
	}
	clock.Advance(time.Second)
	if s := g.Stats(); s.Lead != 0 || s.StepsBack != 0 {
		t.Errorf("Stats = %+v", s)
	}
}

func TestFloorAndCeiling(t *testing.T) {
	clock := newFakeClock()
	g := build(t, narrow, 0, WithClock(clock), WithBorrow(time.Hour),
		WithFloor(noon), WithCeiling(noon.Add(2*time.Millisecond)))
	if _, ok := g.Last(); ok {
		t.Error("the floor counts as an ID")
	}
	clock.Advance(time.Millisecond)
	r := riser{t: t, g: g}
	if p := r.next(); p.Time != noon.Add(time.Millisecond) {
		t.Errorf("first ID at %s", p.Time)
	}
	if n, _ := drain(g.TryNext); n != 31 {
		t.Errorf("borrowed %d IDs below the ceiling, want 31", n)
	}
	clock.Advance(2 * time.Millisecond)
	g.RaiseCeiling(noon)
	wantError(t, errOf(g.Next()), ErrCeiling)
	wantError(t, errOf(g.Fill(make([]ID, 5))), ErrCeiling)
	g.RaiseCeiling(noon.Add(3 * time.Millisecond))
	if p := r.next(); p.Time != noon.Add(3*time.Millisecond) || g.Stats().Issued != 33 {
		t.Errorf("after the raise: %v, %+v", p, g.Stats())
	}
}

func TestFloorAheadOfTheClock(t *testing.T) {
	clock, floor := newFakeClock(), noon.Add(time.Hour)
	r := riser{t: t, g: build(t, narrow, 0, WithClock(clock), WithFloor(floor))}
	wantError(t, errOf(r.g.TryNext()), ErrTickFull)
	clock.Advance(1200 * time.Microsecond)
	if p := r.next(); p.Time != floor.Add(time.Millisecond) {
		t.Errorf("first ID at %s", p.Time)
	}
	strict := build(t, narrow, 1, WithClock(clock), WithFloor(floor), WithStrictClock())
	wantError(t, errOf(strict.Next()), ErrClockBackwards)
}

func TestCeilingHoldsOnEveryPath(t *testing.T) {
	eachPath(t, func(t *testing.T, path Option) {
		for _, pause := range []time.Duration{0, 300 * time.Microsecond} {
			ceiling := time.Now().Add(30 * time.Millisecond)
			g := build(t, Snowflake, 0, path, WithCeiling(ceiling))
			giveUp := ceiling.Add(5 * time.Second)
			_, err := drain(func() (ID, error) {
				if time.Sleep(pause); time.Now().After(giveUp) {
					return 0, context.DeadlineExceeded
				}
				return g.Next()
			})
			wantError(t, err, ErrCeiling)
			if last, _ := g.Last(); Snowflake.Decompose(last).Time.After(ceiling) {
				t.Errorf("issued %v, past %s", Snowflake.Decompose(last), ceiling)
			}
		}
	})
}

func TestLayoutLifeEnds(t *testing.T) {
	for _, l := range []Layout{narrow, JS53, Discord, Mastodon} {
		clock := clockAt(l.Epoch())
		g := build(t, l, l.MaxWorker(), WithClock(clock), WithBorrow(time.Second))
		clock.Step(-1)
		wantError(t, errOf(g.Next()), ErrBeforeEpoch)
		clock.Step(1)
		if p := l.Decompose(must(g.TryNext())); p != (Parts{l.Epoch(), l.MaxWorker(), 0}) {
			t.Errorf("%s: first ID is %v", l, p)
		}
		clock.Set(l.Expiry().Add(-1))
		batch := make([]ID, l.MaxSequence()+2)
		n, _ := g.Fill(batch[:len(batch)-1])
		if _, hi, _ := l.Bounds(clock.Wall(), clock.Wall()); batch[n-1] != hi {
			t.Errorf("%s: last ID is %d, want %d", l, batch[n-1], hi)
		}
		clock.Advance(1)
		wantError(t, errOf(g.Next()), ErrExpired)
	}
}

func TestCloseSeals(t *testing.T) {
	eachPath(t, func(t *testing.T, path Option) {
		for round := range 30 {
			g := build(t, []Layout{wide, narrow}[round%2], 0, path)
			var highest, issued atomic.Int64
			highest.Store(-1)
			var wg sync.WaitGroup
			for range 4 {
				wg.Go(func() {
					for batch := make([]ID, 1+rand.IntN(3)); ; {
						n, err := g.Fill(batch)
						if err == nil {
							var id ID
							if id, err = g.Next(); err == nil {
								batch[0] = id
								issued.Add(1)
							}
						}
						if n > 0 {
							issued.Add(int64(n))
							raise(&highest, int64(slices.Max(batch[:n])))
						}
						if errors.Is(err, ErrClosed) {
							return
						}
					}
				})
			}
			time.Sleep(time.Duration(rand.IntN(500)) * time.Microsecond)
			_ = g.Close()
			last, ok := g.Last()
			wg.Wait()
			if !ok {
				last = -1
			}
			if int64(last) != highest.Load() || g.Stats().Issued != uint64(issued.Load()) {
				t.Fatalf("Last = %d and %+v, but callers got %d IDs up to %d", last, g.Stats(), issued.Load(), highest.Load())
			}
		}
	})
}

func TestStatsNeverOvercount(t *testing.T) {
	g := build(t, mustLayout("time=50,seq=12,tick=2us,epoch=1672531200000"), 0, WithSpread())
	var begun atomic.Uint64
	var wg sync.WaitGroup
	wg.Go(func() {
		for range 200000 {
			begun.Add(1)
			must(g.Next())
		}
	})
	for prev := uint64(0); begun.Load() < 200000; {
		issued := g.Stats().Issued
		if limit := begun.Load(); issued < prev || issued > limit {
			t.Fatalf("Issued went from %d to %d, with %d calls begun", prev, issued, limit)
		}
		prev = issued
	}
	if wg.Wait(); g.Stats().Issued != 200000 {
		t.Errorf("Issued = %d in the end", g.Stats().Issued)
	}
}

var uniqueEpoch atomic.Int64

// privateLayout returns a layout that the registry has never seen.
func privateLayout(fields string) Layout {
	return mustLayout(fmt.Sprintf("%s,epoch=%d", fields, 1600000000000+uniqueEpoch.Add(1)))
}

func TestOneGeneratorForEachWorker(t *testing.T) {
	l, clock := privateLayout("time=41,worker=10,seq=12"), newFakeClock()
	split := l.Spec()
	split.DatacenterBits, split.WorkerBits, split.TimeBits = 5, 5, 42

	var last ID
	for round := range 20 {
		g := must(New(l, 7, WithClock(clock)))
		wantError(t, errOf(New(l, 7)), ErrWorkerInUse)
		wantError(t, errOf(New(must(NewLayout(split)), 7)), ErrWorkerInUse)
		wantError(t, errOf(NewPool(l, []int{6, 7})), ErrWorkerInUse)
		if round%3 != 1 { // an unused generator must pass the floor on
			r := riser{t, g, last}
			r.next()
			last = r.last
		}
		_, _ = g.Close(), g.Close()
		clock.Step(-time.Duration(round%2) * time.Hour)
	}
}

// shortRuns are programs that make one ID and exit. Each long tick has just begun.
var shortRuns = map[string]func() (*Generator, error){
	"short tick": func() (*Generator, error) {
		return New(mustLayout("time=39,worker=8,seq=8,tick=200ms,epoch=2023-01-01"), 1)
	},
	"long tick": func() (*Generator, error) { return New(hourlyFromNow(), 1) },
	"floor":     func() (*Generator, error) { return New(hourlyFromNow(), 1, WithFloor(time.Time{})) },
	"own clock": func() (*Generator, error) { return New(hourlyFromNow(), 1, WithClock(clock.Standard{})) },
}

func hourlyFromNow() Layout {
	return mustLayout(fmt.Sprintf("time=20,worker=8,seq=8,tick=1h,epoch=%d", time.Now().UnixMilli()-60_000))
}

func TestNewWaitsOutTheTickOfItsProcessStart(t *testing.T) {
	const variable = "ATOMICGEN_SHORT_RUN"
	if newGenerator := shortRuns[os.Getenv(variable)]; newGenerator != nil {
		fmt.Printf("%d %d\n", must(must(newGenerator()).Next()), clock.SinceStart())
		return
	}
	run := func(name string) (id int64, age time.Duration) {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=30s")
		cmd.Env = append(os.Environ(), variable+"="+name)
		out, err := cmd.CombinedOutput()
		if errors.As(err, new(*os.PathError)) {
			t.Skip("an emulated binary cannot start itself:", err)
		}
		if _, scanErr := fmt.Sscan(string(out), &id, &age); err != nil || scanErr != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
		return id, age
	}

	var last int64
	for range 5 {
		id, _ := run("short tick")
		if id <= last {
			t.Errorf("a run made %d after %d", id, last)
		}
		last = id
	}
	if _, age := run("long tick"); age < maxStartWait {
		t.Errorf("New gave up on a long tick after %s", age)
	}
	for _, name := range []string{"floor", "own clock"} {
		eventually(t, "a run with its "+name+" does not wait", func() bool {
			_, age := run(name)
			return age < maxStartWait
		})
	}
}

// checkEven fails if any of n buckets is a fifth away from its share. With
// 1,000 requests a bucket, that is over six standard deviations.
func checkEven(t *testing.T, name string, n int, request func() []int) {
	t.Helper()
	buckets := [2][]int{make([]int, n), make([]int, n)}
	const share = 1000
	for range share * n {
		for i, bucket := range request() {
			buckets[i][bucket]++
		}
	}
	for i, counts := range buckets {
		if slices.Min(counts) < share*4/5 || slices.Max(counts) > share*6/5 {
			t.Errorf("%s: ID %d of each request falls unevenly: %v", name, i+1, counts)
		}
	}
}

func TestShardsStayEven(t *testing.T) {
	for _, l := range []Layout{Snowflake, Turtle, JS53, narrow} {
		clock := newFakeClock()
		plain, spread := build(t, l, 1, WithClock(clock)), build(t, l, 1, WithClock(clock), WithSpread(), WithBorrow(time.Second))
		pair := func(g *Generator, bucket func(ID) int) func() []int {
			return func() []int {
				clock.Advance(4 * time.Millisecond)
				return []int{bucket(must(g.TryNext())), bucket(must(g.TryNext()))}
			}
		}
		for _, n := range []int{2, 10, 16} {
			checkEven(t, "Shard on "+l.String(), n, pair(plain, func(id ID) int { return id.Shard(n) }))
		}
		if l != narrow { // its second ID spills into the next tick once in 16
			checkEven(t, "WithSpread on "+l.String(), 16, pair(spread, func(id ID) int { return int(id % 16) }))
		}
	}
}

func TestPoolIsUnique(t *testing.T) {
	eachPath(t, func(t *testing.T, path Option) {
		for _, goroutines := range []int{1, 2, 64} {
			p := must(NewPool(privateLayout("time=41,worker=10,seq=10"), []int{3, 1, 900}, path))
			if ids := hammer(t, p, goroutines, 128000, false); p.Stats().Issued != uint64(len(ids)) {
				t.Errorf("Stats = %+v after %d IDs", p.Stats(), len(ids))
			}
			_ = p.Close()
			wantError(t, errOf(p.Next()), ErrClosed)
		}
	})
}

func TestPoolUsesEveryWorkerBeforeWaiting(t *testing.T) {
	clock := newFakeClock()
	p := must(NewPool(privateLayout("time=41,worker=4,seq=4"), []int{1, 2, 3}, WithClock(clock)))
	defer p.Close()
	must(p.Fill(make([]ID, 40)))
	if n, err := drain(p.TryNext); n != 8 || !errors.Is(err, ErrTickFull) {
		t.Fatalf("took %d more, then %v", n, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	wantError(t, errOf(p.NextContext(ctx)), context.DeadlineExceeded)
	clock.Advance(time.Millisecond)
	must(p.Next())
}

func TestPoolBorrowsLastAndEvenly(t *testing.T) {
	l := privateLayout("time=41,worker=4,seq=4")
	p := must(NewPool(l, []int{1, 2, 3}, WithClock(newFakeClock()), WithBorrow(5*time.Millisecond)))
	defer p.Close()
	for i := range 6 * 48 {
		if at, want := l.Decompose(must(p.TryNext())).Time, noon.Add(time.Duration(i/48)*time.Millisecond); at != want {
			t.Fatalf("ID %d has time %s, want %s", i, at, want)
		}
	}
	wantError(t, errOf(p.TryNext()), ErrTickFull)
}

func TestPoolCallerStaysWhereItMoved(t *testing.T) {
	clock := newFakeClock()
	p := must(PoolOf(build(t, narrow, 1, WithClock(clock)), build(t, narrow, 2, WithClock(clock))))
	var h hint
	h.Store(p.members[0])
	for _, want := range p.members {
		if _, err := p.reserve(&h, request{want: 16}); err != nil || h.Load() != want {
			t.Fatalf("the hint is worker %d, want %d; %v", h.Load().Worker(), want.Worker(), err)
		}
	}
}

func TestPoolOutlivesAMember(t *testing.T) {
	clock := newFakeClock()
	a, b := build(t, narrow, 1, WithClock(clock)), build(t, narrow, 2, WithClock(clock), WithCeiling(noon))
	p := must(PoolOf(a, b))
	_ = a.Close()
	if n, _ := drain(p.TryNext); n != 16 {
		t.Errorf("took %d IDs from the open member, want 16", n)
	}
	clock.Advance(time.Millisecond)
	wantError(t, errOf(p.Next()), ErrCeiling)
}

func TestBadPools(t *testing.T) {
	g := build(t, narrow, 1)
	for _, members := range [][]*Generator{nil, {nil}, {g, g}, {g, build(t, wide, 0)}} {
		wantError(t, errOf(PoolOf(members...)), ErrArgument)
	}
	wantError(t, errOf(NewPool(Snowflake, []int{5, 5})), ErrWorkerInUse)
	wantError(t, errOf(NewPool(Snowflake, []int{5, 1024})), ErrWorkerRange)
}
