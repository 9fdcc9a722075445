// Package typeid has the rules of a TypeID's text. Its prefix is that of any typed ID.
// What follows is a ULID's text in lower case, with none of the other spellings that
// a ULID may have.
package typeid

import (
	"encoding/binary"
	"fmt"

	"github.com/atomicgen/atomicgen"
)

const (
	// Len is the length of the text.
	Len = 26
	// Alphabet is Crockford's, in lower case.
	Alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
)

// These work on the eight characters of a word at once.
const (
	eachByte = 0x0101010101010101
	lower    = 0x20 * eachByte // this bit makes a letter lower case, and digits have it already
)

// Append appends the text of 16 bytes.
func Append(b []byte, u *atomicgen.UUID) []byte {
	b, _ = (*atomicgen.ULID)(u).AppendText(b) // it never fails
	text, le := (*[Len]byte)(b[len(b)-Len:]), binary.LittleEndian
	le.PutUint16(text[:], le.Uint16(text[:])|lower&0xffff)
	le.PutUint64(text[2:], le.Uint64(text[2:])|lower)
	le.PutUint64(text[10:], le.Uint64(text[10:])|lower)
	le.PutUint64(text[18:], le.Uint64(text[18:])|lower)
	return b
}

// Parse undoes [Append]. An error leaves dst unchanged. It keeps no part of s.
func Parse(dst *atomicgen.UUID, s string) error {
	if len(s) != Len || !isMisspelt(s) {
		return (*atomicgen.ULID)(dst).UnmarshalParam(s)
	}
	if _, err := atomicgen.ParseULID(s); err != nil {
		return err
	}
	return alphabetError([]byte(s))
}

// isMisspelt checks the 26 characters as four words, of which the first two overlap.
func isMisspelt(s string) bool {
	text, le := (*[Len]byte)([]byte(s)), binary.LittleEndian // only read, so not copied
	return misspelt(le.Uint64(text[:]))|misspelt(le.Uint64(text[2:]))|misspelt(le.Uint64(text[10:]))|misspelt(le.Uint64(text[18:])) != 0
}

// misspelt is not zero if eight characters of a ULID hold a capital, or one of the
// i, l and o that may stand for digits there.
func misspelt(word uint64) uint64 {
	return ^word&lower | matches(word, 'i') | matches(word, 'l') | matches(word, 'o')
}

// matches is not zero if a word of ASCII holds c. The XOR makes that byte zero, and
// only a zero can start the borrow that sets a byte's top bit.
func matches(word uint64, c byte) uint64 {
	return ((word ^ uint64(c)*eachByte) - eachByte) & (0x80 * eachByte)
}

// An alphabetError is the text of a ULID that is not a TypeID's.
type alphabetError [Len]byte

func (e alphabetError) Error() string {
	return fmt.Sprintf("typed: %q is not in a TypeID's alphabet, %s", e[:], Alphabet)
}

func (alphabetError) Unwrap() error { return atomicgen.ErrCharacter }
