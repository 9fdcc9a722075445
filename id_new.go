package atomicgen

import (
	cryptorand "crypto/rand"
	"math"
	"math/rand/v2"
	"time"
)

// shared is behind the functions that need no set-up. They return no error, so
// each word starts in use at tick 0: a clock before the epoch, as on a device
// that has not yet learnt the date, is then just a backward step.
var shared = func() *Source {
	s, _ := NewSource() // only an option can fail
	s.kairos.floor, s.ulid.floor, s.uuid.floor = 0, 0, 0
	return s
}()

// inRange panics on the one error left to shared: a clock past expiry.
func inRange(err error) {
	if err != nil {
		panic(err)
	}
}

// mustNext is for when a direct claim, which saves a call, has failed.
func mustNext(g *Generator) ID {
	word, err := g.Next()
	inRange(err)
	return word
}

// NewKairos returns a Kairos above every other that it has returned in this
// process. It takes no lock and allocates nothing. See [Source] for its bits.
//
// While the clock is before 2020, IDs have times just after the start of 2020.
// It panics if the clock is past 2298, which the format cannot hold.
func NewKairos() Kairos {
	random := rand.Uint64()
	word, _ := claim(shared.kairos)
	if word < 0 {
		word = mustNext(shared.kairos)
	}
	return kairosFromWord(word, random)
}

// NewULID is [NewKairos] for ULIDs, from 1970 to 2248.
func NewULID() (u ULID) {
	random := rand.Uint64()
	word, _ := claim(shared.ulid)
	if word < 0 {
		word = mustNext(shared.ulid)
	}
	// In place: copying 16 bytes just stored as two words stalls the CPU.
	ulidBits(word, random).put((*[16]byte)(&u))
	return u
}

// NewUUIDv7 is [NewKairos] for version 7 UUIDs, from 1970 to 2248.
func NewUUIDv7() (u UUID) {
	random := rand.Uint64()
	word, _ := claim(shared.uuid)
	if word < 0 {
		word = mustNext(shared.uuid)
	}
	uuidBits(word, random).put((*[16]byte)(&u))
	return u
}

// NewUUIDv4 returns a version 4 UUID, with 122 bits from crypto/rand.
func NewUUIDv4() (u UUID) {
	_, _ = cryptorand.Read(u[:]) // documented never to fail
	u.markV4()
	return u
}

func (u *UUID) markV4() { u[6], u[8] = u[6]&0x0f|0x40, u[8]&0x3f|0x80 }

// NewRandomKairos returns a Kairos whose 62 low bits are all random, as the C#
// library's are. It shares no state between goroutines, and IDs of one
// millisecond are in no order. It treats a wrong clock as [NewKairos] does.
func NewRandomKairos() Kairos {
	now := time.Now()
	tick := max(now.UnixMilli()-kairosLayout.epoch/1e3, 0)
	if tick > kairosLayout.maxTick() {
		panic(kairosLayout.timeError(now))
	}
	return kairosOf(tick, rand.Uint64()>>2)
}

// FillKairos fills dst as calls to [NewKairos] would, but faster.
func FillKairos(dst []Kairos) {
	_, err := shared.FillKairos(dst)
	inRange(err)
}

// FillULID fills dst as calls to [NewULID] would, but faster.
func FillULID(dst []ULID) {
	_, err := shared.FillULID(dst)
	inRange(err)
}

// FillUUIDv7 fills dst as calls to [NewUUIDv7] would, but faster.
func FillUUIDv7(dst []UUID) {
	_, err := shared.FillUUIDv7(dst)
	inRange(err)
}

// FillUUIDv4 fills dst as calls to [NewUUIDv4] would, but faster.
func FillUUIDv4(dst []UUID) {
	var random [64 * 16]byte
	for len(dst) > 0 {
		n := min(len(dst), len(random)/16)
		_, _ = cryptorand.Read(random[:n*16]) // documented never to fail
		for i := range n {
			dst[i] = UUID(random[i*16:])
			dst[i].markV4()
		}
		dst = dst[n:]
	}
}

// KairosAt returns a Kairos with the given time and every other bit random.
// It has no effect on [NewKairos].
func KairosAt(t time.Time) (Kairos, error) { return KairosFromParts(t, rand.Uint64()>>2) }

// ULIDAt is [KairosAt] for ULIDs.
func ULIDAt(t time.Time) (ULID, error) {
	ms, err := unixLayout.tickOf(t)
	if err != nil {
		return ULID{}, err
	}
	return uint128{uint64(ms)<<16 | rand.Uint64()>>48, rand.Uint64()}.bytes(), nil
}

// UUIDv7At is [KairosAt] for version 7 UUIDs.
func UUIDv7At(t time.Time) (UUID, error) {
	ms, err := unixLayout.tickOf(t)
	if err != nil {
		return UUID{}, err
	}
	return uuidv7(ms, rand.Uint64(), rand.Uint64()).bytes(), nil
}

// KairosBounds returns the lowest and highest Kairos of the milliseconds from
// one time to another. Both ends are included, as in SQL's BETWEEN.
func KairosBounds(from, to time.Time) (lo, hi Kairos, err error) {
	first, last, err := kairosLayout.ticksOf(from, to)
	if err != nil {
		return lo, hi, err
	}
	return kairosOf(first, 0), kairosOf(last, 1<<kairosRandomBits-1), nil
}

// ULIDBounds is [KairosBounds] for ULIDs.
func ULIDBounds(from, to time.Time) (lo, hi ULID, err error) {
	first, last, err := unixLayout.ticksOf(from, to)
	if err != nil {
		return lo, hi, err
	}
	return uint128{uint64(first) << 16, 0}.bytes(), uint128{uint64(last)<<16 | 0xffff, math.MaxUint64}.bytes(), nil
}

// UUIDv7Bounds is [KairosBounds] for version 7 UUIDs.
func UUIDv7Bounds(from, to time.Time) (lo, hi UUID, err error) {
	first, last, err := unixLayout.ticksOf(from, to)
	if err != nil {
		return lo, hi, err
	}
	return uuidv7(first, 0, 0).bytes(), uuidv7(last, math.MaxUint64, math.MaxUint64).bytes(), nil
}
