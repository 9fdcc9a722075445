package atomicgen

import (
	"os"
	"slices"
	"testing"
	"unsafe"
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
	if p := ActivePaths(); p.Counter != build(t, wide, 0).native || p.Reason == "" {
		t.Errorf("ActivePaths = %+v", p)
	}
}

func TestClaimMatchesGeneric(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		now := readCounter()
		for _, l := range []Layout{Snowflake, Sonyflake, wide} {
			g := build(t, l, 1, withCounter(readCounter, assembly))
			words := []int64{unused, sealed, 0}
			for _, seq := range []int64{0, 1, 1<<checkBits - 1, 1 << checkBits, g.seqMax - 1, g.seqMax} {
				words = append(words, g.compose(l.maxTick(), seq&g.seqMax))
			}
			for _, w := range []window{{now + far, 2 * far}, {now + far, 0}, {now + 2*far, far}, {now, far}, {}} {
				g.until.Store(w.until)
				g.reach.Store(w.reach)
				for _, word := range words {
					g.word.Store(word)
					want, _ := claimGeneric(g)
					wantWord := g.word.Swap(word)
					got, count := claim(g)
					for got == contended { // LL/SC may fail spuriously
						got, count = claim(g)
					}
					if got != want || g.word.Load() != wantWord || count-now > far {
						t.Errorf("%s, word %#x, %+v: claim = %d at count %d, want %d", l, word, w, got, count, want)
					}
				}
			}
		}
	})
}

func TestClaimIsAtomic(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		hammer(t, build(t, wide, 0, withCounter(readCounter, assembly)), 8, 400000, true)
	})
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
