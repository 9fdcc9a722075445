package atomicgen

import (
	"context"
	cryptorand "crypto/rand"

	"github.com/atomicgen/atomicgen/internal/chacha"
	"github.com/atomicgen/atomicgen/internal/clock"
	"github.com/atomicgen/atomicgen/internal/inline"
)

// counterBits is the width of the counter that tops a 128-bit ID's random part.
// Each tick starts it in the lower half, so a tick holds over 524,000 IDs.
const (
	counterBits  = 20
	counterStart = 1<<(counterBits-1) - 1 // the mask of a tick's first counter
)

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
	kairos, ulid, uuid Generator

	crypto bool
	salted bool // its random bits are the default, those of saltedRandom
}

// NewSource returns a Source that is independent of every other.
func NewSource(opts ...Option) (*Source, error) {
	s := new(Source)
	if err := s.init(opts); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Source) init(opts []Option) error {
	for _, kind := range []struct {
		gen    *Generator
		layout Layout
	}{{&s.kairos, kairosLayout}, {&s.ulid, unixWordLayout}, {&s.uuid, unixWordLayout}} {
		c, err := newConfig(kind.layout, opts)
		if err != nil {
			return err
		}
		if c.crypto {
			c.random = cryptoRandom
		}
		s.crypto, s.salted = c.crypto, !c.crypto && !c.sandboxed

		// Every call must read the counter, to know that its key has not expired, so
		// the coarse clock would save nothing.
		c.coarse = false
		c.spread, c.givesStart = counterStart, true
		kind.gen.init(0, &c)
	}
	return nil
}

// saltedRandom returns a number from the runtime's ChaCha8, salted so that copies
// of the process do not share it. Copies have one key until their next anchors, so
// the salt also depends on the count: they seldom read the same one.
func saltedRandom() uint64 { return salt().Lo ^ chacha.Uint64() }

func salt() clock.Salt {
	return inline.Value(func() clock.Salt {
		if count := readCount(); system.Holds(count) {
			system.Use()
			return system.Key().Salt(count)
		}
		return system.FreshSalt()
	})
}

func cryptoRandom() uint64 { return cryptoBits().lo }

func cryptoBits() uint128 {
	var b [16]byte
	_, _ = cryptorand.Read(b[:]) // documented never to fail
	return uint128From(&b)
}

// claimParts is claim for a Source's generator. If the word is negative, the
// caller must go on to nextPartsSlow.
func (g *Generator) claimParts() (word ID, random uint64) {
	return inline.Call2(g, &system, func(g *Generator, c *clock.Process) (ID, uint64) {
		// This is saltedRandom, but claim reads the count, and succeeds only within a tick
		// of a live anchor. A second draw for the counter's start would add a quarter to the time.
		top, low := c.Key().Split(chacha.Uint64())
		word, count := g.claim(int64(top >> (65 - counterBits)))
		return word, low ^ count
	})
}

func (g *Generator) claimCryptoParts() (word ID, random uint64) {
	bits := cryptoBits()
	word, _ = g.claim(int64(bits.hi & counterStart))
	return word, bits.lo
}

func (g *Generator) nextPartsSlow(outcome ID) (word ID, random uint64, err error) {
	word, err = g.nextSlow(context.Background(), outcome)
	if err != nil {
		return 0, 0, err
	}
	return word, g.random(), nil
}

// nextParts returns what a time-ordered 128-bit ID is made of.
func (s *Source) nextParts(g *Generator) (word ID, random uint64, err error) {
	return inline.TryCall2(s, g, func(s *Source, g *Generator) (word ID, random uint64, err error) {
		if s.crypto {
			word, random = g.claimCryptoParts()
		} else {
			word, random = g.claimParts()
		}
		if word < 0 {
			return g.nextPartsSlow(word)
		}
		return word, random, nil
	})
}

// The word is 43 bits of tick and 20 of counter. These put it above as many low
// bits of random as each kind has room for: 42, 60 and 54.

func kairosFromWord(word ID, random uint64) uint128 {
	return uint128{uint64(word) >> 22, uint64(word)<<42 | random&(1<<42-1)}
}

func ulidFromWord(word ID, random uint64) uint128 {
	return uint128{uint64(word) >> 4, uint64(word)<<60 | random&(1<<60-1)}
}

func uuidFromWord(word ID, random uint64) uint128 {
	return uuidv7(int64(word)>>counterBits, uint64(word)>>8, uint64(word)<<54|random&(1<<54-1))
}

// uuidv7 uses the low 12 bits of a and the low 62 of b.
func uuidv7(ms int64, a, b uint64) uint128 {
	return uint128{uint64(ms)<<16 | 7<<12 | a&0xfff, withVariant(b)}
}

// withVariant sets the top two bits of a UUID's low half as RFC 9562 asks.
func withVariant(lo uint64) uint64 { return 1<<63 | lo&(1<<62-1) }

// Kairos returns a new Kairos. It fails if the clock is outside 2020 to 2298.
func (s *Source) Kairos() (Kairos, error) {
	// This is compiled into its caller, as NewKairos is, which saves a call for each ID.
	return inline.Call(s, func(s *Source) (k Kairos, err error) {
		word, random, err := s.nextParts(&s.kairos)
		if err == nil {
			kairosFromWord(word, random).store((*[16]byte)(&k))
		}
		return k, err
	})
}

// ULID returns a new ULID. It fails if the clock is outside 1970 to 2248.
func (s *Source) ULID() (u ULID, err error) {
	word, random, err := s.nextParts(&s.ulid)
	if err == nil {
		ulidFromWord(word, random).store((*[16]byte)(&u))
	}
	return u, err
}

// UUIDv7 returns a new version 7 UUID. It fails as [Source.ULID] does.
func (s *Source) UUIDv7() (u UUID, err error) {
	word, random, err := s.nextParts(&s.uuid)
	if err == nil {
		uuidFromWord(word, random).store((*[16]byte)(&u))
	}
	return u, err
}

// UUIDv4 returns a version 4 UUID from the Source's random bits. By default it
// is several times as fast as [NewUUIDv4]. Choose that one, or [WithCryptoRand],
// for a UUID that must be secret.
func (s *Source) UUIDv4() (u UUID) {
	if !s.salted {
		u = uint128{s.uuid.random(), s.uuid.random()}.bytes()
		u.markV4()
		return u
	}
	salt := salt()
	uint128{(chacha.Uint64()^salt.Hi)&^0xf000 | 4<<12, withVariant(chacha.Uint64() ^ salt.Lo)}.store((*[16]byte)(&u))
	return u
}
