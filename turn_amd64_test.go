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
	turned := 0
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
		if a.lead == 0 && opts == nil {
			want = generic.turn(count)
		}
		if state(asm, got) != state(generic, want) {
			t.Fatalf("%s, %+v, word at %d.%d: assembly gave %d, want %d", l, a, tick, seq, state(asm, got), state(generic, want))
		}
		if got >= 0 {
			turned++
		}
	}
	if turned < 1000 {
		t.Errorf("only %d cases turned the tick", turned)
	}
}

// Each count is a tick here, so every claim is a turn, and they collide.
func TestTurnIsAtomic(t *testing.T) {
	g := build(t, Turtle, 0, withCounter(readCounter, true))
	g.time.tickNanos = 1
	g.time.anchors.publish(&anchor{reading: reading{count: readCounter()}, calibration: calibration{rate: 1 << 32, span: far}}, 0)
	g.word.Store(0)

	var taken [4][]ID
	var wg sync.WaitGroup
	for i := range taken {
		wg.Go(func() {
			for len(taken[i]) < 200000 {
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
	if total, unique := len(all), len(slices.Compact(all)); unique != total || g.banked.Load() != int64(total) {
		t.Errorf("of %d IDs, %d are unique and %d were counted", total, unique, g.banked.Load())
	}
}

// Every anchor gives the same tick, from a different count, so a mix of two does not.
func TestTurnNeverUsesATornAnchor(t *testing.T) {
	g := build(t, Snowflake, 0, withCounter(readCounter, true))
	const tick = 1 << 20
	g.time.tickNanos = 1 << 40 // outlasts the test
	start := readCounter()
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		for n := uint64(0); !done.Load(); n++ {
			back := n % 5
			g.time.anchors.publish(&anchor{
				reading: reading{count: start - back<<44}, id: instant{tick - int64(back), 0},
				calibration: calibration{rate: 1 << 28, span: far},
			}, 2*n)
		}
	})
	for turned := 0; turned < 2000000 && !t.Failed(); {
		g.word.Store(0)
		if id, _ := claim(g); id >= 0 {
			if turned++; int64(id) != g.compose(tick, 0) {
				t.Errorf("turned to tick %d, want %d", id>>g.timeShift, tick)
			}
		}
	}
	done.Store(true)
	wg.Wait()
}
