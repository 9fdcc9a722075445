package atomicgen

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/cryptotest"
	"time"
)

// A kind is one time-ordered 128-bit type, seen through its bits.
type kind struct {
	name       string
	randomBits int
	next       func() uint128
	fill       func([]uint128)
	from       func(*Source) (uint128, error)
	at         func(time.Time) (uint128, error)
	bounds     func(from, to time.Time) (lo, hi uint128, err error)
	time       func(uint128) time.Time
}

func newKind[T idType[T]](name string, randomBits int, next func() T, fill func([]T), from func(*Source) (T, error),
	at func(time.Time) (T, error), bounds func(from, to time.Time) (T, T, error), timeOf func(uint128) time.Time,
) kind {
	raw := func(v T) uint128 { return uint128From((*[16]byte)(v.Bytes())) }
	return kind{
		name, randomBits,
		func() uint128 { return raw(next()) },
		func(dst []uint128) {
			batch := make([]T, len(dst))
			fill(batch)
			for i, v := range batch {
				dst[i] = raw(v)
			}
		},
		func(s *Source) (uint128, error) { v, err := from(s); return raw(v), err },
		func(t time.Time) (uint128, error) { v, err := at(t); return raw(v), err },
		func(from, to time.Time) (uint128, uint128, error) {
			lo, hi, err := bounds(from, to)
			return raw(lo), raw(hi), err
		},
		timeOf,
	}
}

func eachKind(t *testing.T, f func(t *testing.T, k kind)) {
	for _, k := range []kind{
		newKind("Kairos", 42, NewKairos, FillKairos, (*Source).Kairos, KairosAt, KairosBounds,
			func(u uint128) time.Time { return Kairos(u.bytes()).Time() }),
		newKind("ULID", 60, NewULID, FillULID, (*Source).ULID, ULIDAt, ULIDBounds,
			func(u uint128) time.Time { return ULID(u.bytes()).Time() }),
		newKind("UUIDv7", 54, NewUUIDv7, FillUUIDv7, (*Source).UUIDv7, UUIDv7At, UUIDv7Bounds,
			func(u uint128) time.Time {
				if at, ok := UUID(u.bytes()).Time(); ok && UUID(u.bytes()).Version() == 7 {
					return at
				}
				return time.Time{}
			}),
	} {
		t.Run(k.name, func(t *testing.T) { f(t, k) })
	}
}

func TestKindsRiseAcrossGoroutines(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		var mu sync.Mutex
		var highest uint128
		all := make([]uint128, 160000)
		start := time.Now()
		var wg sync.WaitGroup
		for part := range slices.Chunk(all, len(all)/8) {
			wg.Go(func() {
				for batch := range slices.Chunk(part, 20) {
					mu.Lock()
					before := highest
					mu.Unlock()
					for i := range 10 {
						batch[i] = k.next()
					}
					k.fill(batch[10:])
					last := batch[len(batch)-1]
					if before.compare(batch[0]) >= 0 || !slices.IsSortedFunc(batch, uint128.compare) {
						t.Errorf("%x does not rise from %x", batch, before)
					}
					if at := k.time(last); at.After(time.Now().Add(time.Millisecond)) || at.Before(start.Add(-2*time.Millisecond)) {
						t.Errorf("an ID made after %s has time %s", start, at)
					}
					mu.Lock()
					highest = slices.MaxFunc([]uint128{highest, last}, uint128.compare)
					mu.Unlock()
				}
			})
		}
		wg.Wait()
		if slices.SortFunc(all, uint128.compare); len(slices.Compact(all)) != 160000 {
			t.Error("an ID was repeated")
		}
	})
}

func TestKindsRiseThroughSteps(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		clock := newFakeClock()
		s := must(NewSource(WithClock(clock)))
		last := must(k.from(s))
		if k.time(last) != noon {
			t.Errorf("time is %s, want the injected clock's", k.time(last))
		}
		for i := range 5000 { // long enough to carry through UUIDv7's variant bits
			if i%1000 == 0 {
				clock.Step(-8 * time.Hour)
				clock.Advance(3 * time.Millisecond)
			}
			next := must(k.from(s))
			if next.compare(last) <= 0 || k.time(next).IsZero() {
				t.Fatalf("%x follows %x", next, last)
			}
			last = next
		}
		wantError(t, errOf(k.from(must(NewSource(WithClock(clockAt(time.Time{})))))), ErrBeforeEpoch)
		wantError(t, errOf(k.from(must(NewSource(WithClock(clockAt(noon.AddDate(300, 0, 0))))))), ErrExpired)
	})
}

func TestFullMillisecondWaits(t *testing.T) {
	clock := newFakeClock()
	s := must(NewSource(WithClock(clock)))
	n, err := drain(func() (ID, error) {
		_, err := s.ulid.reserve(request{want: 1 << 10})
		return 0, err
	})
	if wantError(t, err, ErrTickFull); n < 512 || s.ulid.Stats().Lead != 0 {
		t.Errorf("a millisecond held %d Ki IDs; %+v", n, s.ulid.Stats())
	}
}

// varied returns how many bits took both values.
func varied(next func() uint128) int {
	first := next()
	var changed uint128
	for range 200 {
		u := next()
		changed = uint128{changed.hi | (u.hi ^ first.hi), changed.lo | (u.lo ^ first.lo)}
	}
	return bits.OnesCount64(changed.hi) + bits.OnesCount64(changed.lo)
}

func TestRandomBits(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		for _, opts := range [][]Option{nil, {WithCryptoRand()}} {
			opts = append(opts, WithClock(newFakeClock()))
			if got := varied(func() uint128 { return must(k.from(must(NewSource(opts...)))) }); got != k.randomBits+sourceSeqBits-1 {
				t.Errorf("%d bits of a tick's first ID vary, want %d", got, k.randomBits+sourceSeqBits-1)
			}
		}
		batch := make([]uint128, 201)
		k.fill(batch)
		for _, next := range []func() uint128{k.next, func() (u uint128) { u, batch = batch[0], batch[1:]; return u }} {
			if got := varied(func() uint128 { return uint128{0, next().lo << (64 - k.randomBits)} }); got != k.randomBits {
				t.Errorf("%d low bits of neighbours vary, want %d", got, k.randomBits)
			}
		}
		if got := varied(func() uint128 { return must(k.at(noon)) }); got != k.randomBits+sourceSeqBits {
			t.Errorf("%d bits of an ID at a given time vary", got)
		}
	})
	batch := make([]UUID, 201)
	FillUUIDv4(batch)
	for _, next := range []func() UUID{NewUUIDv4, must(NewSource()).UUIDv4, must(NewSource(WithCryptoRand())).UUIDv4, func() (u UUID) { u, batch = batch[0], batch[1:]; return u }} {
		if got := varied(func() uint128 {
			u := next()
			if u.Version() != 4 || u[8]>>6 != 0b10 {
				t.Fatalf("%s is not version 4", u)
			}
			return u.bits()
		}); got != 122 {
			t.Errorf("%d bits of a UUIDv4 vary", got)
		}
	}
}

func TestKindsAtATime(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		at, to := noon.AddDate(100, 0, 0), noon.AddDate(100, 0, 1)
		lo, hi, err := k.bounds(at, to)
		if err != nil || k.time(lo) != at || k.time(hi) != to {
			t.Fatalf("bounds are %x, %x, %v", lo, hi, err)
		}
		for range 200 {
			for when, want := range map[time.Time]bool{at.Add(-1): false, at: true, to.Add(time.Millisecond - 1): true, to.Add(time.Millisecond): false} {
				if u := must(k.at(when)); (lo.compare(u) <= 0 && u.compare(hi) <= 0) != want || k.time(u) != when.Truncate(time.Millisecond) {
					t.Fatalf("%x, made at %s, is wrongly placed against %x and %x", u, when, lo, hi)
				}
			}
		}
		if live := k.time(k.next()); live.After(time.Now().Add(time.Second)) {
			t.Errorf("an ID in the future moved the live clock to %s", live)
		}
		wantError(t, errOf(k.at(time.Unix(-1, 0))), ErrBeforeEpoch)
		wantError(t, errOf(k.at(noon.AddDate(9000, 0, 0))), ErrExpired)
		_, _, err = k.bounds(to, at)
		wantError(t, err, ErrArgument)
	})
}

func TestKairosParts(t *testing.T) {
	at := time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)
	k := must(KairosFromParts(at, 0x0123456789abcdef))
	if k != sampleKairos || k.Time() != at || k.Random() != 0x0123456789abcdef || must(KairosFromUUID(k.UUID())) != k {
		t.Errorf("%x has time %s and random part %x", k, k.Time(), k.Random())
	}
	wantError(t, errOf(KairosFromParts(at, 1<<62)), ErrRange)
	if age := time.Since(NewRandomKairos().Time()); age < 0 || age > time.Minute {
		t.Errorf("a new plain Kairos is %s old", age)
	}
}

// The examples of RFC 9562, which are all at one moment.
func TestUUIDTimes(t *testing.T) {
	want := time.Date(2022, 2, 22, 19, 22, 22, 0, time.UTC)
	for text, hasTime := range map[string]bool{
		"C232AB00-9414-11EC-B3C8-9F6BDECED846": true, "1EC9414C-232A-6B00-B3C8-9F6BDECED846": true,
		"017F22E2-79B0-7CC3-98C4-DC0C0C07398F": true, "017F22E2-79B0-7CC3-08C4-DC0C0C07398F": false,
		"919108f7-52d1-4320-9bac-f847db4148a8": false,
	} {
		if got, ok := MustParseUUID(text).Time(); ok != hasTime || ok && got != want {
			t.Errorf("%s has time %s, %v", text, got, ok)
		}
	}
}

// randomForms are the time-ordered forms that share no word.
var randomForms = []struct {
	name       string
	randomBits int
	next       func() (uint128, time.Time)
}{
	{"Kairos", 62, func() (uint128, time.Time) { k := NewRandomKairos(); return uint128{0, k.Random()}, k.Time() }},
	{"ULID", 80, func() (uint128, time.Time) { u := NewRandomULID(); return u.bits(), u.Time() }},
	{"UUIDv7", 74, func() (uint128, time.Time) {
		u := NewRandomUUIDv7()
		if at, ok := u.Time(); ok && u.Version() == 7 {
			return u.bits(), at
		}
		return u.bits(), time.Time{}
	}},
}

func TestRandomForms(t *testing.T) {
	for _, form := range randomForms {
		t.Run(form.name, func(t *testing.T) {
			m := newMachine(t, 3)
			if got := varied(func() uint128 { u, _ := form.next(); return u }); got != form.randomBits {
				t.Errorf("%d bits vary within a millisecond, want %d", got, form.randomBits)
			}
			word, before := shared().ulid.word.Load(), m.reads.Load()
			for range 100_000 {
				m.advance(9973)
				if _, at := form.next(); !at.Equal(m.now().Truncate(time.Millisecond)) {
					t.Fatalf("at %s, an ID has time %s", m.now(), at)
				}
			}
			if reads := m.reads.Load() - before; reads > 1000 || shared().ulid.word.Load() != word {
				t.Errorf("the wall clock was read %d times, or a shared word moved", reads)
			}
		})
	}
}

func TestRandomFormsOnTheRealClock(t *testing.T) {
	eachPath(t, func(t *testing.T, _ Option) {
		for start := time.Now(); time.Since(start) < 50*time.Millisecond; {
			for _, form := range randomForms {
				before := time.Now()
				if _, at := form.next(); at.Before(before.Add(-2*time.Millisecond)) || time.Until(at) > time.Millisecond {
					t.Fatalf("a %s made at %s has time %s", form.name, before, at)
				}
			}
		}
	})
}

func TestRandomFormsOutOfRange(t *testing.T) {
	m := newMachine(t, 3)
	m.Set(time.Unix(-5, 0))
	if k, u := NewRandomKairos(), NewRandomULID(); k.Time() != kairosLayout.Epoch() || u.Time() != unixLayout.Epoch() {
		t.Errorf("before the epoch, times are %s and %s", k.Time(), u.Time())
	}
	m.Set(kairosLayout.Expiry())
	defer func() {
		err, _ := recover().(error)
		wantError(t, err, ErrExpired)
	}()
	NewRandomKairos()
}

// With crypto/rand seeded alike, two Sources make the same IDs only if no bit of
// them, the counter's start included, comes from anywhere else.
func TestCryptoRandIsTheSource(t *testing.T) {
	draw := func(opts ...Option) (made []uint128) {
		m := newMachine(t, 3)
		cryptotest.SetGlobalRandom(t, 1)
		s := must(NewSource(opts...))
		for range 8 { // by the slow path at first, and then by both cases of the fast path
			m.advance(2100 * time.Microsecond)
			for range 2 {
				var batch [1]ULID
				must(s.FillULID(batch[:]))
				made = append(made, must(s.Kairos()).UUID().bits(), must(s.UUIDv7()).bits(), s.UUIDv4().bits(), batch[0].bits())
			}
		}
		return made
	}
	if a, b := draw(WithCryptoRand()), draw(WithCryptoRand()); !slices.Equal(a, b) {
		t.Errorf("with crypto/rand seeded alike, one Source made %x and the next %x", a, b)
	}
	if a, b := draw(), draw(); a[len(a)-4] == b[len(b)-4] {
		t.Errorf("the default Source drew all of %x from crypto/rand", a[len(a)-4])
	}

	newMachine(t, 3)
	cryptotest.SetGlobalRandom(t, 1)
	first := NewUUIDv4()
	if cryptotest.SetGlobalRandom(t, 1); NewUUIDv4() != first {
		t.Error("NewUUIDv4 does not come from crypto/rand")
	}
	wantError(t, errOf(New(Snowflake, 0, WithCryptoRand())), ErrArgument)
}

// A caller can load the key before the first anchor, and claim its ID after.
func TestKeyBeforeTheFirstAnchorLosesNoBits(t *testing.T) {
	newMachine(t, 3)
	if got := varied(func() uint128 { return uint128{0, system.Key().Mix(rand.Uint64(), 0)} }); got != 64 {
		t.Errorf("%d bits vary", got)
	}
}

// A batch takes its bits from AES or, if the CPU lacks that or it is busy, one at a time.
func TestBatchesHaveRandomBitsEitherWay(t *testing.T) {
	defer sharedKeystream().busy.Store(false)
	for _, busy := range []bool{false, true} {
		sharedKeystream().busy.Store(busy)
		eachKind(t, func(t *testing.T, k kind) {
			batch, lows := make([]uint128, 5000), map[uint64]bool{}
			k.fill(batch)
			for i, u := range batch {
				if lows[u.lo<<(64-k.randomBits)] = true; i > 0 && u.compare(batch[i-1]) <= 0 || k.time(u).IsZero() {
					t.Fatalf("%x follows %x", u, batch[max(i-1, 0)])
				}
			}
			if len(lows) < len(batch)-1 {
				t.Errorf("%d IDs have only %d different random parts", len(batch), len(lows))
			}
		})
	}
}

func TestZeroSourceSaysWhatIsWrong(t *testing.T) {
	var s Source
	for _, err := range []error{
		errOf(s.Kairos()), errOf(s.ULID()), errOf(s.UUIDv7()),
		errOf(s.FillKairos(make([]Kairos, 1))), errOf(s.FillULID(make([]ULID, 100))), errOf(s.FillUUIDv7(nil)),
	} {
		if wantError(t, err, ErrArgument); !strings.Contains(err.Error(), "NewSource") {
			t.Error(err)
		}
	}
	defer func() {
		err, _ := recover().(error)
		wantError(t, err, ErrArgument)
	}()
	s.UUIDv4()
}

func TestSourceRefusesSpread(t *testing.T) {
	wantError(t, errOf(NewSource(WithSpread())), ErrArgument)
}

// Batches on each side of minBatch take different paths.
func TestBatchesOfEverySizeRise(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		var last uint128
		for n := range 2 * minBatch {
			batch := make([]uint128, n)
			k.fill(batch)
			for _, u := range batch {
				if u.compare(last) <= 0 || k.time(u).IsZero() {
					t.Fatalf("in a batch of %d, %x follows %x", n, u, last)
				}
				last = u
			}
		}
	})
}
