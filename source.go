package atomicgen

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	cryptorand "crypto/rand"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomicgen/atomicgen/internal/cacheline"
	"github.com/atomicgen/atomicgen/internal/chacha"
	"github.com/atomicgen/atomicgen/internal/clock"
	"github.com/atomicgen/atomicgen/internal/inline"
)

// A 128-bit ID has a sequence number between its time and its random bits. RFC 9562
// calls it the counter. Each tick starts it at a random value in the lower half, so a
// tick holds over 524,000 IDs.
const (
	sourceSeqBits = 20
	firstSeqMask  = 1<<(sourceSeqBits-1) - 1
)

// unixWordLayout leaves the sequence number room in the word, and so ends in 2248.
var unixWordLayout = Layout{tick: 1e3, widths: widths{timeBits: 43, seqBits: sourceSeqBits}}

// A Source makes 128-bit IDs with options, such as an injected clock. Most
// programs need only [NewKairos], [NewULID] and [NewUUIDv7], which share one. It
// is safe for concurrent use, and each time-ordered kind rises strictly.
//
// Below its time, an ID has a 20-bit counter that starts each millisecond at a
// random value, and then fresh random bits. If a millisecond fills, callers wait.
type Source struct {
	// Each is a Generator with no worker bits, whose ID is a tick and a sequence number.
	kairos, ulid, uuid Generator

	crypto bool
	keyed  bool // its random bits are the default, those of keyedRandom

	// This makes the size a whole number of cache lines, so that each generator starts one.
	_ [cacheline.Size - 2]byte
}

// NewSource returns a Source that is independent of every other. It refuses
// [WithSpread], since a Source already starts each millisecond at a random value.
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
		if c.spread != 0 {
			return errorf(ErrArgument, "WithSpread is for New: the low bits of a 128-bit ID are already random")
		}
		if c.crypto {
			c.random = cryptoRandom
		}
		s.crypto, s.keyed = c.crypto, !c.crypto && !c.sandboxed

		// Every call must read the CPU's counter, to know that its key has not expired, so
		// the coarse clock would save nothing.
		c.coarse = false
		c.spread, c.givesStart = firstSeqMask, true
		kind.gen.init(0, &c)
	}
	return nil
}

var errZeroSource = errorf(ErrArgument, "the zero Source is not usable: use NewSource")

// keyedRandom returns a number from the runtime's ChaCha8, mixed with the clock's key so
// that copies of the process do not share it.
func keyedRandom() uint64 {
	key, count := currentKey()
	return key.Mix(chacha.Uint64(), count)
}

// drawTwo is keyedRandom twice, for one reading of the counter.
func drawTwo(key clock.Key, count uint64) (a, b uint64) {
	return key.Mix(chacha.Uint64(), count), key.Mix(chacha.Uint64(), count)
}

// currentKey returns the arguments for [clock.Key.Mix]: a key that has not expired, and a count.
func currentKey() (clock.Key, uint64) {
	return inline.Call(&system, func(c *clock.Process) (clock.Key, uint64) {
		line := c.Line()
		if count := readCount(line); line.Holds(count) {
			line.Use()
			return c.Key(), count
		}
		return c.FreshKey(), 0
	})
}

func cryptoRandom() uint64 { return cryptoBits().lo }

func cryptoBits() uint128 {
	var b [16]byte
	_, _ = cryptorand.Read(b[:]) // documented never to fail
	return uint128From(&b)
}

// nextParts returns what a time-ordered 128-bit ID is made of: the next ID of one of a
// Source's generators, which is a tick and a sequence number, and random bits to go below that.
func (g *Generator) nextParts(crypto bool) (word ID, random uint64, err error) {
	return inline.TryCall2(g, crypto, func(g *Generator, crypto bool) (word ID, random uint64, err error) {
		// If the call starts a tick, its sequence number is the top bits of a random number.
		const toFirstSeq = 64 - (sourceSeqBits - 1)
		if crypto {
			bits := cryptoBits()
			word, _ = g.fastPath(int64(bits.hi >> toFirstSeq))
			random = bits.lo
		} else {
			// This is keyedRandom, with the count that the fast path reads. That succeeds only
			// within a tick of a valid anchor, so the key needs no check of its own. A second
			// draw would add a quarter to the time, so the sequence number mixes the complement
			// of the same one. It is needed before there is a count to mix in.
			var count uint64
			key, draw := system.Key(), chacha.Uint64()
			word, count = g.fastPath(int64(key.Mix(^draw, 0) >> toFirstSeq))
			random = key.Mix(draw, count)
		}
		if word < 0 {
			return g.nextPartsSlow(word)
		}
		return word, random, nil
	})
}

// nextPartsSlow finishes a call that the fast path did not serve.
func (g *Generator) nextPartsSlow(outcome ID) (word ID, random uint64, err error) {
	if g.slowState == nil {
		return 0, 0, errZeroSource
	}
	word, err = g.nextSlow(context.Background(), outcome)
	if err != nil {
		return 0, 0, err
	}
	return word, g.random(), nil
}

// The word is 43 bits of tick and 20 of sequence number. These put it above as many low
// bits of random as each kind has room for: 42, 60 and 54.

func kairosFromWord(word ID, random uint64) uint128 {
	return uint128{uint64(word) >> 22, uint64(word)<<42 | random&(1<<42-1)}
}

func ulidFromWord(word ID, random uint64) uint128 {
	return uint128{uint64(word) >> 4, uint64(word)<<60 | random&(1<<60-1)}
}

func uuidFromWord(word ID, random uint64) uint128 {
	return uuidv7(int64(word)>>sourceSeqBits, uint64(word)>>8, uint64(word)<<54|random&(1<<54-1))
}

// uuidv7 uses the low 12 bits of a and the low 62 of b.
func uuidv7(ms int64, a, b uint64) uint128 {
	return uint128{uint64(ms)<<16 | 7<<12 | a&0xfff, withVariant(b)}
}

// withVariant sets the top two bits of a UUID's low half as RFC 9562 asks.
func withVariant(lo uint64) uint64 { return 1<<63 | lo&(1<<62-1) }

// Kairos returns a new Kairos. It fails if the clock is outside 2020 to 2298.
func (s *Source) Kairos() (Kairos, error) {
	return inline.Call(s, func(s *Source) (k Kairos, err error) {
		word, random, err := s.kairos.nextParts(s.crypto)
		if err == nil {
			kairosFromWord(word, random).store((*[16]byte)(&k))
		}
		return k, err
	})
}

// ULID returns a new ULID. It fails if the clock is outside 1970 to 2248.
func (s *Source) ULID() (u ULID, err error) {
	word, random, err := s.ulid.nextParts(s.crypto)
	if err == nil {
		ulidFromWord(word, random).store((*[16]byte)(&u))
	}
	return u, err
}

// UUIDv7 returns a new version 7 UUID. It fails as [Source.ULID] does.
func (s *Source) UUIDv7() (u UUID, err error) {
	word, random, err := s.uuid.nextParts(s.crypto)
	if err == nil {
		uuidFromWord(word, random).store((*[16]byte)(&u))
	}
	return u, err
}

// UUIDv4 returns a version 4 UUID from the Source's random bits. By default it
// is several times as fast as [NewUUIDv4]. Choose that one, or [WithCryptoRand],
// for a UUID that must be secret.
func (s *Source) UUIDv4() (u UUID) {
	var hi, lo uint64
	switch {
	case s.keyed:
		// This is drawTwo, which is too large to inline. Calling it would add 7% to the time.
		key, count := currentKey()
		hi, lo = key.Mix(chacha.Uint64(), count), key.Mix(chacha.Uint64(), count)
	case s.uuid.slowState == nil:
		panic(errZeroSource)
	default:
		hi, lo = s.uuid.random(), s.uuid.random()
	}
	uint128{hi&^0xf000 | 4<<12, withVariant(lo)}.store((*[16]byte)(&u))
	return u
}

// shared returns the Source behind the functions that need no set-up.
func shared() *Source { return &cacheline.Pick(&sharedPair).Source }

var sharedPair [2]struct {
	Source
	_ [cacheline.Size / 2]byte
}

// initShared starts each word at tick 0, because NewULID and its kin return no error. A
// clock before the epoch, as on a device that has not yet learnt the date, is then just
// a backward step.
func initShared() {
	_ = shared().init(nil) // only an option can fail
	shared().kairos.raiseFloor(0)
	shared().ulid.raiseFloor(0)
	shared().uuid.raiseFloor(0)
}

// panicIfExpired panics on the one error left to shared: a clock past expiry.
func panicIfExpired(err error) {
	if err != nil {
		panic(err)
	}
}

// The functions below are compiled into their callers, along with nextParts and
// milliAndKey. As plain calls they are a fifth to a half slower in a loop.

// NewUUIDv7 returns a version 7 UUID that is above every other that it has
// returned in this process. It takes no lock and allocates nothing. The UUID has
// the Unix time in milliseconds, a counter that starts each millisecond at a
// random value, and 54 random bits.
//
// While the clock is before 1970, UUIDs have times just after the start of 1970.
// It panics if the clock is past 2248.
func NewUUIDv7() UUID {
	return inline.Value(shared(), func(s *Source) (u UUID) {
		word, random, err := s.uuid.nextParts(false)
		panicIfExpired(err)
		uuidFromWord(word, random).store((*[16]byte)(&u))
		return u
	})
}

// NewULID returns a ULID that is above every other that it has returned in this
// process. It is made as [NewUUIDv7] describes, with 60 random bits.
func NewULID() ULID {
	return inline.Value(shared(), func(s *Source) (u ULID) {
		word, random, err := s.ulid.nextParts(false)
		panicIfExpired(err)
		ulidFromWord(word, random).store((*[16]byte)(&u))
		return u
	})
}

// NewKairos returns a Kairos that is above every other that it has returned in
// this process. It is made as [NewUUIDv7] describes, with 42 random bits and
// times from 2020 to 2298.
func NewKairos() Kairos {
	return inline.Value(shared(), func(s *Source) (k Kairos) {
		word, random, err := s.kairos.nextParts(false)
		panicIfExpired(err)
		kairosFromWord(word, random).store((*[16]byte)(&k))
		return k
	})
}

// NewUUIDv4 returns a version 4 UUID, with 122 bits from crypto/rand.
func NewUUIDv4() (u UUID) {
	_, _ = cryptorand.Read(u[:]) // documented never to fail
	u.markV4()
	return u
}

func (u *UUID) markV4() { u[6], u[8] = u[6]&0x0f|0x40, u[8]&0x3f|0x80 }

// NewRandomUUIDv7 returns a version 7 UUID whose 74 bits below the time are all
// random. It writes no shared memory, so it scales with cores, but UUIDs of one
// millisecond are in no order, and their time follows the clock when that steps
// back. A clock before 1970 gives the start of 1970.
func NewRandomUUIDv7() (u UUID) {
	inline.Value(&unixLayout, func(l *Layout) uint128 {
		ms, key, count := milliAndKey(l)
		return uuidv7(ms, key.Mix(chacha.Uint64(), count), key.Mix(chacha.Uint64(), count))
	}).put((*[16]byte)(&u))
	return u
}

// NewRandomULID is like [NewRandomUUIDv7], for a ULID with 80 random bits.
func NewRandomULID() (u ULID) {
	inline.Value(&unixLayout, func(l *Layout) uint128 {
		ms, key, count := milliAndKey(l)
		return uint128{uint64(ms)<<16 | key.Mix(chacha.Uint64(), count)>>48, key.Mix(chacha.Uint64(), count)}
	}).put((*[16]byte)(&u))
	return u
}

// NewRandomKairos is like [NewRandomUUIDv7], for a Kairos with 62 random bits, as
// the C# library's have. Its times start in 2020, and it panics past 2298.
func NewRandomKairos() (k Kairos) {
	inline.Value(&kairosLayout, func(l *Layout) uint128 {
		ms, key, count := milliAndKey(l)
		return kairosOf(max(ms-kairosEpochMilli, 0), key.Mix(chacha.Uint64(), count)>>(64-kairosRandomBits))
	}).put((*[16]byte)(&k))
	return k
}

// milliAndKey returns the Unix time in milliseconds, and what currentKey does. It takes
// a time before 1970 for 0, and panics if the layout has expired.
func milliAndKey(l *Layout) (ms int64, key clock.Key, count uint64) {
	return inline.Triple(l, func(l *Layout) (int64, clock.Key, uint64) {
		line := system.Line()
		count := readCount(line)
		if ms, ok := line.Milli(count); ok {
			return ms, system.Key(), count
		}
		return readMilliAndKey(l)
	})
}

func readMilliAndKey(l *Layout) (ms int64, key clock.Key, count uint64) {
	wall := system.Read().Wall
	if wall >= l.startOf(l.maxTick()+1) {
		panic((*expiredError)(l))
	}
	key, count = currentKey()
	return max(wall/1e3, 0), key, count
}

// FillKairos fills dst as calls to [NewKairos] would, and is faster from about 16 IDs.
func FillKairos(dst []Kairos) {
	_, err := shared().FillKairos(dst)
	panicIfExpired(err)
}

// FillULID fills dst as calls to [NewULID] would, and is faster from about 16 IDs.
func FillULID(dst []ULID) {
	_, err := shared().FillULID(dst)
	panicIfExpired(err)
}

// FillUUIDv7 fills dst as calls to [NewUUIDv7] would, and is faster from about 16 IDs.
func FillUUIDv7(dst []UUID) {
	_, err := shared().FillUUIDv7(dst)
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

// KairosAt returns a Kairos with the given time and every other bit random.
// It has no effect on [NewKairos].
func KairosAt(t time.Time) (Kairos, error) {
	return KairosFromParts(t, keyedRandom()&(1<<kairosRandomBits-1))
}

// ULIDAt is [KairosAt] for ULIDs.
func ULIDAt(t time.Time) (ULID, error) {
	ms, err := unixLayout.tickOf(t)
	if err != nil {
		return ULID{}, err
	}
	hi, lo := drawTwo(currentKey())
	return uint128{uint64(ms)<<16 | hi>>48, lo}.bytes(), nil
}

// UUIDv7At is [KairosAt] for version 7 UUIDs.
func UUIDv7At(t time.Time) (UUID, error) {
	ms, err := unixLayout.tickOf(t)
	if err != nil {
		return UUID{}, err
	}
	hi, lo := drawTwo(currentKey())
	return uuidv7(ms, hi, lo).bytes(), nil
}

// KairosBounds returns the lowest and highest Kairos of the milliseconds from
// one time to another. Both ends are included, as in SQL's BETWEEN. The
// range is clamped as in [Layout.Bounds].
//
// On a text column, the range is right only under a bytewise collation, such as
// PostgreSQL's "C". Under a language collation it selects the wrong rows.
func KairosBounds(from, to time.Time) (lo, hi Kairos, err error) {
	first, last, err := kairosLayout.ticksOf(from, to)
	if err != nil {
		return lo, hi, err
	}
	return kairosOf(first, 0).bytes(), kairosOf(last, 1<<kairosRandomBits-1).bytes(), nil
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

// FillKairos fills dst as [Generator.Fill] does.
func (s *Source) FillKairos(dst []Kairos) (int, error) {
	return fillOf(s, &s.kairos, kairosFromWord, dst)
}

// FillULID fills dst as [Generator.Fill] does.
func (s *Source) FillULID(dst []ULID) (int, error) { return fillOf(s, &s.ulid, ulidFromWord, dst) }

// FillUUIDv7 fills dst as [Generator.Fill] does.
func (s *Source) FillUUIDv7(dst []UUID) (int, error) { return fillOf(s, &s.uuid, uuidFromWord, dst) }

// minBatch is the fewest IDs for which a batch, with a key of its own, beats single calls.
const minBatch = 16

// fillOf fills dst from g, which is one of the Source's generators. kind makes one of
// that generator's IDs. A large batch cannot afford to call it for each: see putIDs.
func fillOf[T ~[16]byte](s *Source, g *Generator, kind func(ID, uint64) uint128, dst []T) (int, error) {
	if !s.keyed || len(dst) >= minBatch {
		return fillBatch(s, g, dst)
	}
	for i := range dst {
		word, random, err := g.nextParts(false)
		if err != nil {
			return i, err
		}
		putID(&dst[i], kind(word, random))
	}
	return len(dst), nil
}

func putID[T ~[16]byte](dst *T, bits uint128) {
	binary.BigEndian.PutUint64((*dst)[:8], bits.hi)
	binary.BigEndian.PutUint64((*dst)[8:], bits.lo)
}

func fillBatch[T ~[16]byte](s *Source, g *Generator, dst []T) (int, error) {
	if g.slowState == nil {
		return 0, errZeroSource
	}
	// A batch can afford a key of its own, so copies of a process never share one.
	key := clock.NoKey()
	if s.keyed {
		key = clock.NewKey()
	}
	// Claims are kept short so that each ID's time is near when it is written.
	const most = 4096
	filled := 0
	for filled < len(dst) {
		r, err := g.queue.take(context.Background(), g, g.reserve, int64(min(len(dst)-filled, most)))
		if err != nil {
			return filled, err
		}
		ids := dst[filled:][:r.n]
		if !s.keyed || !fillFromAES(ids, s, g, r.first, key) {
			fillSingly(ids, s, g, r.first, key)
		}
		filled += len(ids)
	}
	return filled, nil
}

// fillSingly makes the IDs from first on, with one draw for each.
func fillSingly[T ~[16]byte](ids []T, s *Source, g *Generator, first ID, key clock.Key) {
	var buffer [64 * 8]byte
	for part := range slices.Chunk(ids, len(buffer)/8) {
		for i := range part {
			if s.keyed {
				binary.LittleEndian.PutUint64(buffer[8*i:], chacha.Uint64())
			} else {
				binary.LittleEndian.PutUint64(buffer[8*i:], g.random())
			}
		}
		putIDs(part, s, g, first, buffer[:], key)
		first += ID(len(part))
	}
}

// A keystream is random bits in bulk. With the CPU's instructions, AES gives them in
// a quarter of the time that the runtime's ChaCha8 does.
type keystream struct {
	busy   atomic.Bool
	stream cipher.Stream
	buffer [512 * 8]byte
}

// The process has one, since making it allocates.
var sharedKeystream = sync.OnceValue(func() *keystream {
	key := cryptoBits().bytes()
	block, _ := aes.NewCipher(key[:]) // the key has a valid length
	return &keystream{stream: cipher.NewCTR(block, make([]byte, aes.BlockSize))}
})

// fillFromAES is fillSingly with bits from the keystream. It declines if another
// caller has that, so that none waits.
func fillFromAES[T ~[16]byte](ids []T, s *Source, g *Generator, first ID, key clock.Key) bool {
	if !cpu.aes {
		return false
	}
	k := sharedKeystream()
	if !k.busy.CompareAndSwap(false, true) {
		return false
	}
	defer k.busy.Store(false)
	for part := range slices.Chunk(ids, len(k.buffer)/8) {
		random := k.buffer[:8*len(part)]
		clear(random)
		k.stream.XORKeyStream(random, random)
		putIDs(part, s, g, first, random, key)
		first += ID(len(part))
	}
	return true
}

// putIDs makes each ID from its word and eight bytes of random.
func putIDs[T ~[16]byte](ids []T, s *Source, g *Generator, word ID, random []byte, key clock.Key) {
	for i := range ids {
		low := key.Mix(binary.LittleEndian.Uint64(random[8*i:]), 0)
		var bits uint128
		switch g { // the same way for a whole batch, which costs far less than a call
		case &s.uuid:
			bits = uuidFromWord(word, low)
		case &s.ulid:
			bits = ulidFromWord(word, low)
		default:
			bits = kairosFromWord(word, low)
		}
		putID(&ids[i], bits)
		word++
	}
}
