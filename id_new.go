package atomicgen

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"

	"github.com/atomicgen/atomicgen/internal/chacha"
	"github.com/atomicgen/atomicgen/internal/sysclock"
)

// shared is behind the functions that need no set-up. Its generators are
// variables of their own for the reason that system is.
var (
	sharedKairos, sharedULID, sharedUUID Generator

	shared = Source{kairos: &sharedKairos, ulid: &sharedULID, uuid: &sharedUUID}
)

// Those functions return no error, so each word starts in use at tick 0. A clock
// before the epoch, as on a device that has not yet learnt the date, is then
// just a backward step. This runs after the init in clock.go, which sorts first.
func init() {
	_ = shared.init(nil) // only an option can fail
	sharedKairos.raiseFloor(0)
	sharedULID.raiseFloor(0)
	sharedUUID.raiseFloor(0)
}

// panicIfExpired panics on the one error left to shared: a clock past expiry.
func panicIfExpired(err error) {
	if err != nil {
		panic(err)
	}
}

// mustNext completes a call whose quick ways missed or were contended.
func mustNext(g *Generator, outcome ID) ID {
	word, err := g.nextAfter(context.Background(), outcome)
	panicIfExpired(err)
	return word
}

// counterStart returns a tick's first counter, from the top 19 bits of random.
func counterStart(random uint64) int64 { return int64(random >> (65 - counterBits)) }

// NewKairos returns a Kairos above every other that it has returned in this
// process. It takes no lock and allocates nothing. See [Source] for its bits.
//
// While the clock is before 2020, IDs have times just after the start of 2020.
// It panics if the clock is past 2298, which the format cannot hold.
func NewKairos() Kairos {
	random := chacha.Uint64() // enough for the counter's start and the low bits
	// This is claimAny written out, to save a call. XORing in count is salt's work.
	word, count := claim(&sharedKairos)
	if word == missed {
		word = sharedKairos.nextTick(count, counterStart(random))
	}
	if word < 0 {
		word = mustNext(&sharedKairos, word)
	}
	return kairosFromWord(word, random^count)
}

// NewULID is [NewKairos] for ULIDs, from 1970 to 2248.
func NewULID() (u ULID) {
	random := chacha.Uint64()
	word, count := claim(&sharedULID)
	if word == missed {
		word = sharedULID.nextTick(count, counterStart(chacha.Uint64()))
	}
	if word < 0 {
		word = mustNext(&sharedULID, word)
	}
	// In place: copying 16 bytes just stored as two words stalls the CPU.
	ulidBits(word, random^count).put((*[16]byte)(&u))
	return u
}

// NewUUIDv7 is [NewKairos] for version 7 UUIDs, from 1970 to 2248.
func NewUUIDv7() (u UUID) {
	random := chacha.Uint64()
	word, count := claim(&sharedUUID)
	if word == missed {
		word = sharedUUID.nextTick(count, counterStart(chacha.Uint64()))
	}
	if word < 0 {
		word = mustNext(&sharedUUID, word)
	}
	uuidBits(word, random^count).put((*[16]byte)(&u))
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
// library's are. It writes no shared memory, so it scales with cores, but IDs of
// one millisecond are in no order, and their time follows the clock when that
// steps back. It treats a clock out of range as [NewKairos] does.
func NewRandomKairos() Kairos {
	count := readCounter()
	ms := system.sureMilli(system.anchor.at(count))
	if ms == 0 {
		ms = milliWithin(&kairosLayout)
	}
	return kairosOf(max(ms-kairosLayout.epoch/1e3, 0), (chacha.Uint64()^count)&(1<<kairosRandomBits-1))
}

// NewRandomULID is [NewRandomKairos] for ULIDs, which have 80 random bits.
func NewRandomULID() (u ULID) {
	count := readCounter()
	ms := system.sureMilli(system.anchor.at(count))
	if ms == 0 {
		ms = milliWithin(&unixLayout)
	}
	binary.BigEndian.PutUint64(u[8:], chacha.Uint64()^count)
	binary.BigEndian.PutUint64(u[:8], uint64(ms)<<16|chacha.Uint64()>>48)
	return u
}

// NewRandomUUIDv7 is [NewRandomKairos] for version 7 UUIDs, which have 74.
func NewRandomUUIDv7() (u UUID) {
	count := readCounter()
	ms := system.sureMilli(system.anchor.at(count))
	if ms == 0 {
		ms = milliWithin(&unixLayout)
	}
	binary.BigEndian.PutUint64(u[8:], withVariant(chacha.Uint64()^count))
	binary.BigEndian.PutUint64(u[:8], uuidv7(ms, chacha.Uint64(), 0).hi)
	return u
}

// milliWithin returns the Unix time in milliseconds, or 0 if it is earlier. It
// panics if the layout has expired.
func milliWithin(l *Layout) int64 {
	var now reading
	if !system.estimate(&now) || now.wall%1e3+now.doubt >= 1e3 {
		now.wall = sysclock.Micros(system.real.source.Wall())
	}
	if now.wall >= l.startOf(l.maxTick()+1) {
		panic((*expiredError)(l))
	}
	return max(now.wall/1e3, 0)
}

// FillKairos fills dst as calls to [NewKairos] would, but faster.
func FillKairos(dst []Kairos) {
	_, err := shared.FillKairos(dst)
	panicIfExpired(err)
}

// FillULID fills dst as calls to [NewULID] would, but faster.
func FillULID(dst []ULID) {
	_, err := shared.FillULID(dst)
	panicIfExpired(err)
}

// FillUUIDv7 fills dst as calls to [NewUUIDv7] would, but faster.
func FillUUIDv7(dst []UUID) {
	_, err := shared.FillUUIDv7(dst)
	panicIfExpired(err)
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
