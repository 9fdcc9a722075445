package atomicgen

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/atomicgen/atomicgen/internal/cacheline"
	"github.com/atomicgen/atomicgen/internal/clock"
	"github.com/atomicgen/atomicgen/internal/guardpage"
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
	if p := ActivePaths(); p.Counter && !assembly || p.Reason == "" {
		t.Errorf("ActivePaths = %+v", p)
	}
}

// clockField reaches a field of the process's clock, as the assembly does.
func clockField[T any](name string) *T {
	field := reflect.ValueOf(system.Line()).Elem().FieldByName(name)
	if !field.IsValid() {
		field = reflect.ValueOf(&system).Elem().FieldByName(name)
	}
	if field.Type() != reflect.TypeFor[T]() {
		panic("the clock's " + name + " is a " + field.Type().String())
	}
	return (*T)(field.Addr().UnsafePointer())
}

// setAnchor says that it was now at a count of the CPU's counter.
func setAnchor(count uint64, now clock.Reading, nanosPerCount float64) {
	clockField[atomic.Uint64]("validity").Store(0)
	clockField[atomic.Uint64]("count").Store(count)
	clockField[atomic.Int64]("wall").Store(now.Wall)
	clockField[atomic.Uint64]("errorBound").Store(uint64(now.ErrorBound) << clock.MicrosFraction / 3)
	clockField[atomic.Int64]("stepped").Store(now.Stepped)
	clockField[atomic.Uint32]("stepGen").Store(now.StepGen())
	clockField[atomic.Uint64]("microsPerCount").Store(uint64(nanosPerCount / 1000 * (1 << clock.MicrosFraction)))
	clockField[atomic.Uint32]("countsPerMicro").Store(uint32(1000 / nanosPerCount * (1 << clock.CountsFraction)))
	clockField[atomic.Bool]("onCounter").Store(true)
	clockField[atomic.Bool]("native").Store(assembly)
	clockField[atomic.Uint32]("version").Add(2)
	clockField[atomic.Uint64]("validity").Store(uint64(float64(clock.Validity) / nanosPerCount))
}

// holdAnchor puts the process's clock on a counter, with no writer and an anchor
// that stands at noon and outlasts the test.
func holdAnchor(t *testing.T, counter func() uint64) {
	replaceSystem(t, func(h *clock.Hardware) { h.Counter, h.Schedule = counter, func(time.Duration) {} })
	setAnchor(counter(), clock.Reading{Wall: noon.UnixMicro()}, 1)
	clockField[atomic.Uint64]("microsPerCount").Store(0)
	clockField[atomic.Uint64]("validity").Store(2 * far)
}

func pick[T any](values ...T) T { return values[rand.IntN(len(values))] }

// Each case runs the assembly, and then the portable version at the count that the assembly read.
func TestClaimMatchesGeneric(t *testing.T) {
	if !assembly {
		t.Skip("this build has only the portable version")
	}
	type outcome struct {
		id, word, issued int64
		until            uint64
		used             bool
	}
	eachTier(t, func(t *testing.T) {
		var count uint64
		holdAnchor(t, func() uint64 { return count })
		used := (*atomic.Bool)(reflect.ValueOf(system.Line()).Elem().FieldByName("exact").FieldByName("used").Addr().UnsafePointer())
		var generators []*Generator
		for _, l := range []Layout{
			Snowflake, Sonyflake, Mastodon, wide, endless,
			mustLayout("time=55,seq=8,tick=1us,epoch=2023-01-01T00:00:00Z"),
			mustLayout("time=50,worker=3,seq=8,tick=70us,epoch=1500-01-01T00:00:00.000007Z"),
			mustLayout("time=28,seq=20,worker=15,tick=1s,epoch=2023-01-01T00:00:00Z"),
		} {
			generators = append(generators, build(t, l, l.MaxWorker()/2))
		}
		var sameTick, newTick, misses int
		for range 50_000 {
			g := pick(generators...)
			l := g.layout
			tick := pick(0, 1, l.tickAt(noon.UnixMicro()), l.maxTick()-1, l.maxTick())
			now := clock.Reading{Wall: l.startOf(tick) + pick(-1, 0, 1, l.tick/2, l.tick-3, l.tick-2), ErrorBound: pick[int64](0, 1, 3, 120)}
			count = readCounter()
			setAnchor(count+pick[uint64](0, 0, 0, 0, 0, 0, far), now, pick(0.02, 0.4, 41))
			if rand.N(2) == 0 {
				clockField[atomic.Uint64]("microsPerCount").Store(0) // to stay right at an edge
			}
			if rand.N(16) == 0 {
				clockField[atomic.Uint64]("validity").Store(0)
			}
			word := g.compose(max(tick+pick[int64](-1000, -1, -1, -1, 0, 1), 0), pick(0, 1, g.seqMax-1, g.seqMax))
			word = pick(word, word, word, word, word, word, unused, sealed)
			g.ceiling.Store(pick(l.maxTick(), l.maxTick(), tick, tick-1))
			g.stepGen.Store(pick(now.StepGen(), now.StepGen(), now.StepGen(), now.StepGen(), 0, 3))
			until, start := pick(0, count, count+far, count+1e6), pick[int64](0, 1<<g.seqShift)
			try := func(claim func(*Generator, int64) (ID, uint64)) outcome {
				g.word.Store(word)
				g.windowEnd.Store(until)
				g.issued.Store(7)
				used.Store(false)
				id := ID(contended)
				for id == contended { // LL/SC may fail spuriously
					id, count = claim(g, start)
				}
				return outcome{int64(id), g.word.Load(), g.issued.Load(), g.windowEnd.Load(), used.Load()}
			}

			got := try(claimNative)
			switch {
			case got.id < 0:
				misses++
			case got.issued == 7:
				sameTick++
			case got.used:
				newTick++
			default:
				t.Fatal("a new tick did not keep the writer going")
			}
			if want := try(claimGeneric); got != want {
				t.Fatalf("%s, word %#x, %+v: the assembly gave %+v, and its portable version %+v", l, word, now, got, want)
			}
		}
		if min(sameTick, newTick, misses) < 500 {
			t.Errorf("only %d cases were of the same tick, %d of a new one and %d misses", sameTick, newTick, misses)
		}
	})
}

// In a service, each further line that a call touches is a cache miss.
func TestClaimReadsOneLineOfEach(t *testing.T) {
	if bits.UintSize < 64 {
		t.Skip("the fields are laid out for 64-bit pointers")
	}
	wantOneLine := func(what string, at unsafe.Pointer, size uintptr) {
		if uintptr(at)%cacheline.Size+size > cacheline.Size {
			t.Errorf("the fast path reads %d bytes of %s, which is at %p", size, what, at)
		}
	}
	generators := map[string]*Generator{
		"the shared Kairos generator": &shared().kairos, "the shared ULID generator": &shared().ulid, "the shared UUID generator": &shared().uuid,
	}
	for i := range 8 { // of which some would be aligned by luck
		generators[fmt.Sprint("generator ", i)] = build(t, wide, 0)
		generators[fmt.Sprint("Source ", i)] = &must(NewSource()).uuid
	}
	for what, g := range generators {
		wantOneLine(what, unsafe.Pointer(g), unsafe.Offsetof(g.seqShift)+1)
	}
	wantOneLine("the clock", unsafe.Pointer(system.Line()), unsafe.Sizeof(clock.Line{}))

	// The linker may have aligned the first of the pair in this binary, and not in another.
	if size := unsafe.Sizeof(sharedPair[0]); size%cacheline.Size != cacheline.Size/2 {
		t.Errorf("an element of sharedPair has %d bytes, so neither need be aligned", size)
	}
}

func TestClaimIsSureOfATicksFirstMicrosecond(t *testing.T) {
	m := newMachine(t, 3)
	g := build(t, Snowflake, 0)
	m.wantExact(&riser{t: t, g: g}, 100*time.Microsecond, 100*time.Millisecond)
	m.advance(time.Millisecond + 500)
	if id, _ := g.fastPath(0); id < 0 || !Snowflake.Decompose(id).Time.Equal(m.now().Truncate(time.Millisecond)) {
		t.Errorf("at %s, claim gave %d", m.now(), id)
	}
}

// In a hot loop most ticks start on the slow path, since some call falls too near
// each edge for an estimate. The tick's other calls must still get a window.
func TestClaimOpensAWindowForATickThatHasNone(t *testing.T) {
	m := newMachine(t, 3)
	g := build(t, Snowflake, 0)
	m.wantExact(&riser{t: t, g: g}, 100*time.Microsecond, 100*time.Millisecond)
	inWindow := func() bool { return system.Line().Before(system.Count(), g.windowEnd.Load()) }

	m.advance(time.Millisecond)
	must(g.Next())
	if inWindow() {
		t.Fatalf("a call at %s did not take the slow path", m.now())
	}
	m.advance(100 * time.Microsecond)
	must(g.Next())
	if m.advance(890 * time.Microsecond); !inWindow() {
		t.Error("there is no window late in the tick")
	}
	if m.advance(10 * time.Microsecond); inWindow() {
		t.Error("the window outlasts the tick")
	}
}

// The calls of a service, far apart or close, need no slow path.
func TestClaimSeldomMisses(t *testing.T) {
	for _, l := range []Layout{Snowflake, Sonyflake, Mastodon} {
		for _, gap := range []time.Duration{50_013, 1_000_313, 5_001_013} {
			eachCounter(t, func(t *testing.T, m *machine, _ Option) {
				g, misses := build(t, l, 0), 0
				for range 5000 {
					m.advance(gap)
					if id, _ := g.fastPath(0); id < 0 {
						misses++
						must(g.TryNext())
					}
				}
				if misses > 20 {
					t.Errorf("%s: %d of 5,000 calls, %s apart, missed", l, misses, gap)
				}
			})
		}
	}
}

func TestFillMatchesGeneric(t *testing.T) {
	const most = 20000
	page := guardpage.Bytes(t, most*8)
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

// race repeats a step on two goroutines until it has reported enough collisions
// between them. A test of a race proves nothing without those, so if the machine
// will not run both at once, it is skipped and says so.
func race(t *testing.T, step func(who int) (collided bool)) {
	t.Helper()
	if runtime.GOMAXPROCS(0) < 2 || runtime.NumCPU() < 2 {
		t.Skip("proves nothing on one core")
	}
	const enough = 5000
	var collisions atomic.Int64
	var stop atomic.Bool
	defer time.AfterFunc(20*time.Second, func() { stop.Store(true) }).Stop()
	var wg sync.WaitGroup
	for who := range 2 {
		wg.Go(func() {
			for !stop.Load() {
				if step(who) && (collisions.Add(1) >= enough || t.Failed()) {
					stop.Store(true)
				}
			}
		})
	}
	wg.Wait()
	if n := collisions.Load(); n < enough {
		t.Cleanup(func() { t.Skipf("proved little: only %d of %d collisions in 20 s", n, enough) })
	}
}

// endless has room for all that a race can claim, in one tick or in many.
var endless = mustLayout("time=32,seq=30,epoch=2023-01-01T00:00:00Z")

// Each CAS that raises the word gets a race of its own. If two callers ever win
// the same one, the word ends up lower than the wins add up to.
func TestEachClaimIsAtomic(t *testing.T) {
	move := func(ticks, seqs int64) func(g *Generator) ID {
		return func(g *Generator) ID {
			word := g.word.Load()
			if tick, seq := g.split(word); !g.moveWord(word, tick+ticks, seq+seqs, 1) {
				return contended
			}
			return 0
		}
	}
	for _, c := range []struct {
		name  string
		unit  int64 // what a win adds to the word
		claim func(g *Generator) ID
	}{
		{"claim", 1, func(g *Generator) ID { id, _ := g.fastPath(0); return id }},
		{"increment", 1, func(g *Generator) ID { return g.increment(g.word.Load()) }},
		{"moveWord within a tick", 1, move(0, 1)},
		{"moveWord to the next tick", 1 << 30, move(1, 0)},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachTier(t, func(t *testing.T) {
				holdAnchor(t, readCounter)
				g := build(t, endless, 0)
				g.word.Store(0)
				g.windowEnd.Store(readCounter() + far)
				var wins [2]struct {
					n int64
					_ [128]byte
				}
				race(t, func(who int) bool {
					id := c.claim(g)
					if id >= 0 {
						wins[who].n++
					}
					return id == contended
				})
				if won, moved := wins[0].n+wins[1].n, g.word.Load()/c.unit; won != moved {
					t.Errorf("%d claims won, and the word moved %d times", won, moved)
				}
			})
		})
	}
}

// Whoever starts a tick moves the clock on to the next, which only one can do.
func TestClaimOfANewTickIsAtomic(t *testing.T) {
	for name, claim := range map[string]func(*Generator, int64) (ID, uint64){"native": claimNative, "portable": claimGeneric} {
		t.Run(name, func(t *testing.T) {
			eachTier(t, func(t *testing.T) {
				holdAnchor(t, readCounter)
				g, wall := build(t, wide, 0), clockField[atomic.Int64]("wall")
				clockField[atomic.Uint32]("countsPerMicro").Store(0) // so that no window is opened
				wall.Add(500)
				g.word.Store(0)
				g.stepGen.Store(new(clock.Reading).StepGen())
				race(t, func(int) bool {
					id, _ := claim(g, 0)
					tick, seq := g.split(int64(id))
					if now := wide.startOf(tick) + 500; id >= 0 && seq == 0 && !wall.CompareAndSwap(now, now+1000) {
						t.Errorf("%d was issued twice", id)
						return true
					}
					return id == contended
				})
			})
		})
	}
}

// One goroutine claims from whichever generator is current, and the other
// closes it. No claim may land between Close's load of the word and its seal.
func TestCloseIsAtomicWithClaims(t *testing.T) {
	c := must(newConfig(endless, nil))
	var current atomic.Pointer[Generator]
	open := func() {
		g := new(Generator)
		g.init(0, &c)
		g.word.Store(0)
		current.Store(g)
	}
	open()

	claiming, last := current.Load(), ID(0)
	race(t, func(who int) bool {
		if who == 0 {
			g := current.Load()
			before := g.word.Load()
			backOff()
			if g.word.Load() == before {
				return false // the other is not running just now
			}
			_ = g.Close()
			open()
			return true
		}
		if id := claiming.increment(claiming.word.Load()); id >= 0 {
			last = id
		} else if claiming != current.Load() {
			if final, _ := claiming.Last(); final != last {
				t.Errorf("Last is %d, but %d was issued", final, last)
			}
			claiming, last = current.Load(), 0
		}
		return false
	})
}
