package atomicgen

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
)

// counterBits is the width of the counter that tops a 128-bit ID's random part.
// Each tick starts it in the lower half, so a tick holds over 524,000 IDs.
const counterBits = 20

// unixWordLayout leaves the counter room in the word, and so ends in 2248.
var unixWordLayout = Layout{tick: 1e3, timeBits: 43, seqBits: counterBits}

// A Source makes time-ordered 128-bit IDs with options, such as an injected
// clock. Most programs need only [NewKairos], [NewULID] and [NewUUIDv7], which
// share one. It is safe for concurrent use, and each kind rises strictly.
//
// Below its time, an ID has a 20-bit counter that starts each millisecond at a
// random value, and then fresh random bits. If a millisecond fills, callers wait.
type Source struct {
	// Each is a Generator with no worker bits, whose ID is a tick and a counter.
	kairos, ulid, uuid *Generator
	crypto             bool
}

// NewSource returns a Source that is independent of every other.
func NewSource(opts ...Option) (*Source, error) {
	s := &Source{}
	for _, kind := range []struct {
		word   **Generator
		layout Layout
	}{{&s.kairos, kairosLayout}, {&s.ulid, unixWordLayout}, {&s.uuid, unixWordLayout}} {
		c, err := newConfig(kind.layout, opts)
		if err != nil {
			return nil, err
		}
		c.spread, s.crypto = 1<<(counterBits-1)-1, c.crypto
		*kind.word = newGenerator(kind.layout, 0, &c)
	}
	return s, nil
}

func (s *Source) random() uint64 {
	if s.crypto {
		return cryptoUint64()
	}
	if s.kairos.random != nil {
		return s.kairos.random()
	}
	return rand.Uint64()
}

func cryptoUint64() uint64 {
	var b [8]byte
	_, _ = cryptorand.Read(b[:]) // documented never to fail
	return binary.LittleEndian.Uint64(b[:])
}

// The word is 43 bits of tick and 20 of counter. These put it above as many
// random bits as each kind has left: 42, 60 and 54.

func kairosFromWord(word ID, random uint64) Kairos {
	return Kairos{uint128{uint64(word) >> 22, uint64(word)<<42 | random>>22}}
}

func ulidBits(word ID, random uint64) uint128 {
	return uint128{uint64(word) >> 4, uint64(word)<<60 | random>>4}
}

func uuidBits(word ID, random uint64) uint128 {
	return uuidv7(int64(word)>>counterBits, uint64(word)>>8, uint64(word)<<54|random>>10)
}

func ulidFromWord(word ID, random uint64) (u ULID) {
	ulidBits(word, random).put((*[16]byte)(&u))
	return u
}

func uuidFromWord(word ID, random uint64) (u UUID) {
	uuidBits(word, random).put((*[16]byte)(&u))
	return u
}

// uuidv7 uses the low 12 bits of a and the low 62 of b.
func uuidv7(ms int64, a, b uint64) uint128 {
	return uint128{uint64(ms)<<16 | 7<<12 | a&0xfff, 1<<63 | b&(1<<62-1)}
}

// Kairos returns a new Kairos. It fails if the clock is outside 2020 to 2298.
func (s *Source) Kairos() (Kairos, error) { return nextOf(s, s.kairos, kairosFromWord) }

// ULID returns a new ULID. It fails if the clock is outside 1970 to 2248.
func (s *Source) ULID() (ULID, error) { return nextOf(s, s.ulid, ulidFromWord) }

// UUIDv7 returns a new version 7 UUID. It fails as [Source.ULID] does.
func (s *Source) UUIDv7() (UUID, error) { return nextOf(s, s.uuid, uuidFromWord) }

// FillKairos fills dst as [Generator.Fill] does.
func (s *Source) FillKairos(dst []Kairos) (int, error) {
	return fillOf(s, s.kairos, dst, kairosFromWord)
}

// FillULID fills dst as [Generator.Fill] does.
func (s *Source) FillULID(dst []ULID) (int, error) { return fillOf(s, s.ulid, dst, ulidFromWord) }

// FillUUIDv7 fills dst as [Generator.Fill] does.
func (s *Source) FillUUIDv7(dst []UUID) (int, error) { return fillOf(s, s.uuid, dst, uuidFromWord) }

func nextOf[T identifier](s *Source, g *Generator, build func(ID, uint64) T) (zero T, _ error) {
	word, err := g.Next()
	if err != nil {
		return zero, err
	}
	return build(word, s.random()), nil
}

func fillOf[T identifier](s *Source, g *Generator, dst []T, build func(ID, uint64) T) (int, error) {
	// Claims are kept short so that each ID's time is near when it is written.
	const most = 4096
	filled := 0
	for filled < len(dst) {
		first, n, err := g.take(context.Background(), int64(min(len(dst)-filled, most)), g.count())
		if err != nil {
			return filled, err
		}
		for i := range ID(n) {
			dst[filled] = build(first+i, s.random())
			filled++
		}
	}
	return filled, nil
}
