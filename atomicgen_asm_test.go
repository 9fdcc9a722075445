package atomicgen

import (
	"os"
	"slices"
	"testing"
	"unsafe"

	"github.com/atomicgen/atomicgen/internal/sysclock"
)

// far is more counts than any test lasts.
const far = 1 << 50

// eachTier runs f with each optional CPU feature on, if present, and off.
func eachTier(t *testing.T, f func(t *testing.T)) {
	detected := cpu
	defer func() { cpu = detected }()
	t.Run("detected", f)
	if detected.vector || detected.lse {
		cpu.vector, cpu.lse = false, false
		t.Run("baseline", f)
	}
}

// The test script says what each emulated CPU should have, so that a run
// cannot quietly test the wrong code.
func TestExpectedPaths(t *testing.T) {
	got := "portable"
	if assembly {
		got = "assembly"
	}
	if cpu.vector {
		got += "+vector"
	}
	if cpu.lse {
		got += "+lse"
	}
	if want := os.Getenv("ATOMICGEN_EXPECT_PATHS"); want != "" && got != want {
		t.Errorf("running %s, want %s", got, want)
	}
	if p := ActivePaths(); p.Counter && !system.native || p.Reason == "" {
		t.Errorf("ActivePaths = %+v", p)
	}
}

// holdAnchor puts the process's clock on the CPU's counter, with an anchor that
// outlasts the test, and returns a count.
func holdAnchor(t *testing.T) uint64 {
	replaceSystem(t, parts{sysclock.Real{}, sysclock.Nanotime, readCounter, assembly, idleTimer()})
	system.anchor.onCounter.Store(true)
	system.anchor.span.Store(2 * far)
	return readCounter()
}

func TestClaimMatchesGeneric(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		now, issued := holdAnchor(t), 0
		for _, l := range []Layout{Snowflake, Sonyflake, wide} {
			g := build(t, l, 1)
			words := []int64{unused, sealed, 0}
			for _, seq := range []int64{0, 1, g.seqMax - 4, g.seqMax - 3, g.seqMax - 1, g.seqMax} {
				words = append(words, g.compose(l.maxTick(), seq))
			}
			for _, c := range []struct {
				until, span uint64
				waiting     int64
			}{{now + far, 2 * far, 0}, {now + far, 2 * far, 3}, {now + far, 0, 0}, {now + 2*far, far, 0}, {now, far, 0}, {0, far, 0}} {
				g.until.Store(c.until)
				system.anchor.span.Store(c.span)
				g.keepForQueue(c.waiting)
				for _, word := range words {
					g.word.Store(word)
					want, _ := claimGeneric(g)
					wantWord := g.word.Swap(word)
					got, count := claim(g)
					for got == contended { // LL/SC may fail spuriously
						got, count = claim(g)
					}
					if got != want || g.word.Load() != wantWord || count-now > far {
						t.Errorf("%s, word %#x, %+v: claim = %d at count %d, want %d", l, word, c, got, count, want)
					}
					if got >= 0 {
						issued++
					}
				}
			}
		}
		if issued != 3*(6+4) {
			t.Errorf("%d cases issued an ID", issued)
		}
	})
}

func TestClaimLeavesOtherCountersToGo(t *testing.T) {
	for _, c := range []struct{ onCounter, native bool }{{false, true}, {true, false}, {false, false}} {
		seven := func() uint64 { return 7 }
		replaceSystem(t, parts{sysclock.Real{}, seven, seven, c.native, idleTimer()})
		system.anchor.onCounter.Store(c.onCounter)
		if _, count := claim(build(t, wide, 0)); count != 7 {
			t.Errorf("%+v: claim read the count %d", c, count)
		}
	}
}

func TestFillMatchesGeneric(t *testing.T) {
	const most = 20000
	page := guarded(t, most*8)
	all := unsafe.Slice((*ID)(unsafe.Pointer(&page[0])), len(page)/8)
	sizes := []int{8191, 8192, 8193, 8192 + 16, most - 8}
	for n := range 80 {
		sizes = append(sizes, n)
	}
	eachTier(t, func(t *testing.T) {
		for _, n := range sizes {
			// At each alignment, against the guard page at either end.
			for _, start := range []int{0, 1, 2, 3, len(all) - n, len(all) - n - 1} {
				for _, step := range []ID{1, 1 << 16, 1 << 40} {
					around := all[max(start-4, 0):min(start+n+4, len(all))]
					clear(around)
					for i := range n {
						all[start+i] = 1<<62 - 5 + ID(i)*step
					}
					want := slices.Clone(around)
					for name, f := range map[string]func([]ID, ID, ID){"fill": fill, "fillGeneric": fillGeneric} {
						clear(around)
						if f(all[start:start+n], 1<<62-5, step); !slices.Equal(around, want) {
							t.Fatalf("%s of %d at %d by %d is wrong", name, n, start, step)
						}
					}
				}
			}
		}
	})
}
