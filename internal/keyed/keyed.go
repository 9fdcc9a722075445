// Package keyed is the construction of keyed text, which docs/formats.md gives.
// It serves package typed, and the command, which learns its prefixes at run time.
package keyed

import (
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"strings"
	"sync"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/errs"
	"github.com/atomicgen/atomicgen/internal/typeid"
)

// Len is the length of the text after the prefix: a secret's number, and a block.
const Len = 1 + typeid.Len

// Package typed exports these errors, and describes them.
var (
	ErrSecret = errors.New("typed: the secret is retired or unknown")
	ErrForged = errors.New("typed: the text was not made with this secret")
)

var errorf = errs.Prefix("typed").Errorf

// A Block is an ID's big-endian bytes, padded on the left with zeros.
type Block [16]byte

// BlockOf pads a 64-bit ID.
func BlockOf(id atomicgen.ID) (b Block) {
	binary.BigEndian.PutUint64(b[8:], uint64(id))
	return b
}

// ID returns the low 64 bits.
func (b *Block) ID() atomicgen.ID { return atomicgen.ID(binary.BigEndian.Uint64(b[8:])) }

// IsID reports whether the block has the 65 leading zeros of a 64-bit ID.
func (b *Block) IsID() bool { return binary.BigEndian.Uint64(b[:8]) == 0 && b.ID() >= 0 }

// IsKairos reports whether the block has the 23 leading zeros of a Kairos.
func (b *Block) IsKairos() bool { return binary.BigEndian.Uint32(b[:4])>>(32-23) == 0 }

// Forged returns the error for text whose block has the wrong padding. The block
// stays out of it, since it would let a client decrypt whatever it chose.
func Forged(text string) error {
	return errorf(ErrForged, "keyed text %q is mistyped, forged or from another secret of that number", strings.Clone(text))
}

// Keys are what [Secrets] give for one prefix. They are safe for concurrent use.
type Keys struct {
	current int
	ciphers [maxSecrets]cipher.Block // nil for a number that is not listed
}

// A slice that is passed to a cipher.Block escapes, so one on the stack would be allocated.
var scratch = sync.Pool{New: func() any { return new(Block) }}

// Append appends what follows the prefix, under the current secret.
func (k *Keys) Append(b []byte, plain *Block) []byte {
	block := scratch.Get().(*Block)
	*block = *plain
	k.ciphers[k.current].Encrypt(block[:], block[:])
	b = typeid.Append(append(b, typeid.Alphabet[k.current]), (*atomicgen.UUID)(block))
	scratch.Put(block)
	return b
}

// Parse undoes [Keys.Append], and keeps no part of s. The caller checks the padding.
func (k *Keys) Parse(plain *Block, s string) error {
	if len(s) != Len {
		return errorf(atomicgen.ErrLength, "keyed text has %d characters, not %d", Len, len(s))
	}
	number := strings.IndexByte(typeid.Alphabet, s[0])
	if number < 0 {
		return errorf(atomicgen.ErrCharacter, "keyed text %q does not start with one of %s", strings.Clone(s), typeid.Alphabet)
	}
	block := scratch.Get().(*Block)
	defer scratch.Put(block)
	if err := typeid.Parse((*atomicgen.UUID)(block), s[1:]); err != nil {
		return err
	}
	if k.ciphers[number] == nil {
		return errorf(ErrSecret, "keyed text %q needs secret %d, which is retired or unknown", strings.Clone(s), number)
	}
	k.ciphers[number].Decrypt(block[:], block[:])
	*plain = *block
	return nil
}
