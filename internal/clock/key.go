package clock

import (
	"crypto/rand"
	"encoding/binary"
)

// A Key makes two copies of a process diverge. Copies that were forked, or restored
// from one snapshot, draw the same random numbers from the runtime.
//
// A restored copy has no sign that it is one, since its counter and clocks go on
// from the snapshot. So each anchor has a new key from the system, and a key
// expires with its anchor.
type Key struct{ mask, factor uint64 }

// NewKey returns a key from crypto/rand.
func NewKey() Key {
	var b [16]byte
	_, _ = rand.Read(b[:]) // documented never to fail
	return keyOf(&b)
}

// NoKey returns the key that mixes in nothing but the count.
func NoKey() Key { return Key{factor: 1} }

func keyOf(b *[16]byte) Key {
	return Key{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:]) | 1}
}

// Mix turns a random number that a copy of the process may also have drawn into one that
// it has not. Under two keys the results are unrelated. Until their next anchors two
// copies have one key, so Mix also takes the counter's reading, which they seldom share.
//
// The factor is odd, so Mix is one-to-one, and its result is as random as the draw.
func (k Key) Mix(draw, count uint64) uint64 { return (draw ^ count ^ k.mask) * k.factor }

// Key returns the anchor's key, for a caller that finds that the anchor holds.
func (c *Process) Key() Key { return Key{c.key[0].Load(), c.key[1].Load()} }

// FreshKey returns a key from crypto/rand, for any other caller. It starts the
// writer if need be.
func (c *Process) FreshKey() Key {
	c.want(&c.Line().exact)
	return NewKey()
}
