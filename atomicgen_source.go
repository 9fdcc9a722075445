package atomicgen

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"

	"github.com/atomicgen/atomicgen/internal/chacha"
)

// counterBits is the width of the counter that tops a 128-bit ID's random part.
// Each tick starts it in the lower half, so a tick holds over 524,000 IDs.
const counterBits = 20

// unixWordLayout leaves the counter room in the word, and so ends in 2248.
var unixWordLayout = Layout{tick: 1e3, timeBits: 43, seqBits: counterBits}

// A Source makes 128-bit IDs with options, such as an injected clock. Most
// programs need only [NewKairos], [NewULID] and [NewUUIDv7], which share one. It
// is safe for concurrent use, and each time-ordered kind rises strictly.
//
// Below its time, an ID has a 20-bit counter that starts each millisecond at a
// random value, and then fresh random bits. If a millisecond fills, callers wait.
type Source struct {
	// Each is a Generator with no worker bits, whose ID is a tick and a counter.
	kairos, ulid, uuid *Generator

	crypto bool
	salted bool // its random bits are the runtime's, which copies of a process share
}

// NewSource returns a Source that is independent of every other.
func NewSource(opts ...Option) (*Source, error) {
	s := &Source{kairos: new(Generator), ulid: new(Generator), uuid: new(Generator)}
	if err := s.init(opts); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Source) init(opts []Option) error {
	for _, kind := range []struct {
		gen    *Generator
		layout Layout
	}{{s.kairos, kairosLayout}, {s.ulid, unixWordLayout}, {s.uuid, unixWordLayout}} {
		c, err := newConfig(kind.layout, opts)
		if err != nil {
			return err
		}
		c.spread = 1<<(counterBits-1) - 1
		kind.gen.init(0, &c)
		s.crypto, s.salted = c.crypto, !c.crypto && !c.sandboxed
	}
	return nil
}

func (s *Source) random() uint64 {
	if s.crypto {
		return cryptoUint64()
	}
	return s.kairos.random()
}

func cryptoUint64() uint64 {
	var b [8]byte
	_, _ = cryptorand.Read(b[:]) // documented never to fail
	return binary.LittleEndian.Uint64(b[:])
}

// salt returns what to XOR into an ID's low random bits. A forked or restored
// copy of a process draws the same random numbers as the original, but seldom at
// the same count. count is one that the call has read already, or 0.
func salt(count uint64) uint64 {
	if count == 0 {
		return readCounter() // even one that keeps no time will do
	}
	return count
}

func (s *Source) salt(count uint64) uint64 {
	if !s.salted {
		return 0
	}
	return salt(count)
}

// The word is 43 bits of tick and 20 of counter. These put it above as many low
// bits of random as each kind has room for: 42, 60 and 54.

func kairosFromWord(word ID, random uint64) Kairos {
	return Kairos{uint128{uint64(word) >> 22, uint64(word)<<42 | random&(1<<42-1)}}
}

func ulidBits(word ID, random uint64) uint128 {
	return uint128{uint64(word) >> 4, uint64(word)<<60 | random&(1<<60-1)}
}

func uuidBits(word ID, random uint64) uint128 {
	return uuidv7(int64(word)>>counterBits, uint64(word)>>8, uint64(word)<<54|random&(1<<54-1))
}

func ulidFromWord(word ID, random uint64) ULID { return ulidBits(word, random).bytes() }
func uuidFromWord(word ID, random uint64) UUID { return uuidBits(word, random).bytes() }

// uuidv7 uses the low 12 bits of a and the low 62 of b.
func uuidv7(ms int64, a, b uint64) uint128 {
	return uint128{uint64(ms)<<16 | 7<<12 | a&0xfff, withVariant(b)}
}

// withVariant sets the top two bits of a UUID's low half as RFC 9562 asks.
func withVariant(lo uint64) uint64 { return 1<<63 | lo&(1<<62-1) }

// Kairos returns a new Kairos. It fails if the clock is outside 2020 to 2298.
func (s *Source) Kairos() (Kairos, error) { return nextOf(s, s.kairos, kairosFromWord) }

// ULID returns a new ULID. It fails if the clock is outside 1970 to 2248.
func (s *Source) ULID() (ULID, error) { return nextOf(s, s.ulid, ulidFromWord) }

// UUIDv7 returns a new version 7 UUID. It fails as [Source.ULID] does.
func (s *Source) UUIDv7() (UUID, error) { return nextOf(s, s.uuid, uuidFromWord) }

// UUIDv4 returns a version 4 UUID from the Source's random bits. By default it
// is several times as fast as [NewUUIDv4]. Choose that one, or [WithCryptoRand],
// for a UUID that must be secret, or in a process that may be cloned.
func (s *Source) UUIDv4() (u UUID) {
	if !s.salted {
		u = uint128{s.random(), s.random()}.bytes()
		u.markV4()
		return u
	}
	// Direct calls, and each half stored as it is drawn, take a third off the time.
	count := readCounter()
	binary.BigEndian.PutUint64(u[8:], withVariant(chacha.Uint64()^count))
	binary.BigEndian.PutUint64(u[:8], chacha.Uint64()&^0xf000|4<<12)
	return u
}

// FillKairos fills dst as [Generator.Fill] does.
func (s *Source) FillKairos(dst []Kairos) (int, error) {
	return fillOf(s, s.kairos, dst, kairosFromWord)
}

// FillULID fills dst as [Generator.Fill] does.
func (s *Source) FillULID(dst []ULID) (int, error) { return fillOf(s, s.ulid, dst, ulidFromWord) }

// FillUUIDv7 fills dst as [Generator.Fill] does.
func (s *Source) FillUUIDv7(dst []UUID) (int, error) { return fillOf(s, s.uuid, dst, uuidFromWord) }

func nextOf[T identifier](s *Source, g *Generator, build func(ID, uint64) T) (zero T, err error) {
	word, count := g.claimAny()
	if word < 0 {
		word, err = g.nextAfter(context.Background(), word)
	}
	if err != nil {
		return zero, err
	}
	return build(word, s.random()^s.salt(count)), nil
}

func fillOf[T identifier](s *Source, g *Generator, dst []T, build func(ID, uint64) T) (int, error) {
	// Claims are kept short so that each ID's time is near when it is written.
	const most = 4096
	filled := 0
	for filled < len(dst) {
		r, err := g.take(context.Background(), int64(min(len(dst)-filled, most)))
		if err != nil {
			return filled, err
		}
		salt := s.salt(0)
		for i := range ID(r.n) {
			dst[filled] = build(r.first+i, s.random()^salt)
			filled++
		}
	}
	return filled, nil
}
