//go:build !purego && !noasm && !race && gc

package atomicgen

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestTurnMatchesGeneric(t *testing.T) {
	const ms = int64(time.Millisecond)
	r := rand.New(rand.NewPCG(5, 6))
	pick := func(values ...int64) int64 { return values[r.IntN(len(values))] }
	turned, seconds := 0, 0
	for range 40000 {
		l := []Layout{Snowflake, Sonyflake}[r.IntN(2)]
		opts := [][]Option{nil, nil, nil, nil, {WithSpread()}, {WithCoarseClock()}}[r.IntN(6)]
		if opts != nil {
			l = Snowflake // Sonyflake cannot be spread
		}
		c := must(newConfig(l, append(opts, withCounter(readCounter, true))))
		// A rate of 0 leaves the time to the anchor alone, which can then hit each edge.
		a := anchor{
			reading: reading{count: readCounter() - uint64(pick(1, 1e6, 1e10, -far, 2*far)), blur: pick(0, 100)},
			calibration: calibration{
				rate: uint64(pick(0, 0, 1<<32/3, 41<<32)), inverse: uint64(pick(1<<32, 1<<62)), span: far, slack: pick(0, 500),
			},
			id:   instant{1000, pick(50, 99, 100, 200, 10*ms-501, 10*ms-500, 10*ms-1, 25*ms+1000)},
			lead: pick(0, 0, 0, 0, 0, ms),
		}
		tick, seq, special := pick(999, 999, 1000, 1002), pick(0, 5, 255, 4095), pick(0, 0, 0, 0, unused, sealed)
		ceiling, versions, writing := pick(999, 1000, 1e9, 1e9), uint64(pick(1, 2)), uint64(pick(0, 1))
		twin := func() *Generator {
			g := newGenerator(l, 3, &c)
			for v := range versions {
				g.time.anchors.publish(&anchor{}, 2*v)
			}
			g.time.anchors.publish(&a, 2*versions)
			g.time.anchors.version.Add(writing)
			g.ceiling.Store(ceiling)
			g.word.Store(cmp.Or(special, g.compose(tick, seq)))
			return g
		}
		state := func(g *Generator, id ID) [5]int64 {
			return [5]int64{int64(id), g.word.Load(), g.banked.Load(), int64(g.until.Load()), int64(g.reach.Load())}
		}

		asm, generic, want := twin(), twin(), missed
		got, count := claim(asm)
		generic.native, generic.time.counter = false, func() uint64 { return count + 1 }
		if a.lead == 0 && opts == nil {
			want = generic.turn(count)
		}
		second := want >= 0 && l.Decompose(want).Sequence > 0
		if second && state(asm, got) == state(twin(), missed) {
			continue // a coarse counter can read the same twice
		}
		if state(asm, got) != state(generic, want) {
			t.Fatalf("%s, %+v, word at %d.%d: assembly gave %d, want %d", l, a, tick, seq, state(asm, got), state(generic, want))
		}
		if second {
			seconds++
		} else if got >= 0 {
			turned++
		}
	}
	if turned < 1000 || seconds == 0 {
		t.Errorf("only %d cases turned the tick, and %d made a second call", turned, seconds)
	}
}

// Each count is a tick here, so nearly every claim is a turn, and they collide.
func TestTurnIsAtomic(t *testing.T) {
	g := build(t, Turtle, 0, withCounter(readCounter, true))
	g.time.tickNanos = 1
	g.time.anchors.publish(&anchor{reading: reading{count: readCounter()}, calibration: calibration{rate: 1 << 32, span: far}}, 0)
	g.word.Store(0)

	var taken [4][]ID
	var wg sync.WaitGroup
	for i := range taken {
		wg.Go(func() {
			for range 300000 {
				id, _ := claim(g)
				if id < 0 {
					continue
				}
				if word := ID(g.word.Load()); word < id {
					t.Errorf("claimed %d, but the word is at %d", id, word)
					return
				}
				taken[i] = append(taken[i], id)
			}
		})
	}
	wg.Wait()
	all := slices.Concat(taken[:]...)
	slices.Sort(all)
	_, seq := g.split(g.word.Load())
	total, unique, counted := len(all), len(slices.Compact(all)), int(g.banked.Load()+seq)
	if total < 1000 || unique != total || counted != total {
		t.Errorf("of %d IDs, %d are unique and %d were counted", total, unique, counted)
	}
}

// Every anchor gives the same tick, from a different count, so a mix of two does not.
func TestTurnNeverUsesATornAnchor(t *testing.T) {
	g := build(t, Snowflake, 0, withCounter(readCounter, true))
	const tick = 1 << 20
	g.time.tickNanos = 1 << 40     // outlasts the test
	start := readCounter() - 1<<30 // in the past on every core
	anchorAt := func(back uint64) *anchor {
		return &anchor{
			reading: reading{count: start - back<<44}, id: instant{tick - int64(back), 0},
			calibration: calibration{rate: 1 << 28, span: far},
		}
	}
	g.time.anchors.publish(anchorAt(0), 0)
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		for n := uint64(1); !done.Load(); n++ {
			g.time.anchors.publish(anchorAt(n%5), 2*n)
		}
	})
	turned := 0
	for i := 0; i < 3000000 && !t.Failed(); i++ {
		g.word.Store(0)
		if id, _ := claim(g); id >= 0 {
			if turned++; int64(id) != g.compose(tick, 0) {
				t.Errorf("turned to tick %d, want %d", id>>g.timeShift, tick)
			}
		}
	}
	done.Store(true)
	wg.Wait()
	if turned == 0 {
		t.Error("no claim turned the tick")
	}
}
