package atomicgen

import (
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// This file has what the text codecs share. The codecs themselves are in base58.go,
// crockford.go, decimal.go and hex.go. A function whose name ends in Generic is the
// portable version of a vector kernel: see text_amd64.s. A parser that is given a
// destination changes it only if the text is valid.

// eachByte repeats a byte across a word when multiplied by it.
const eachByte = 0x0101010101010101

// view lets one parser serve strings and bytes without a copy. The result must
// not outlive the call, which is why parseError copies what it keeps.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// parseError is kept out of line, so that the parsers stay small.
//
//go:noinline
func parseError(typ, s string, cause error, detail string) *ParseError {
	// The error and its copy of the input are one allocation of 128 bytes, which has room
	// for a UUID in braces. For longer input, append makes a second.
	e := new(struct {
		ParseError
		room [40]byte
	})
	e.Type, e.Err = typ, cause
	e.Input = view(append(e.room[:0], s[:min(len(s), maxQuoted)]...))
	e.length, e.detail = len(s), detail
	return &e.ParseError
}

func lengthError(typ, s, want string) error { return parseError(typ, s, ErrLength, want) }

// characterError reports that s[i] is not what it should be.
func characterError(typ, s string, i int, want string) error {
	bad, size := utf8.DecodeRuneInString(s[i:])
	if bad == utf8.RuneError && size == 1 {
		bad = -rune(s[i])
	}
	err := parseError(typ, s, ErrCharacter, want)
	err.Position, err.bad = i+1, bad
	return err
}

func rangeError(typ, s string, bits int) error {
	return parseError(typ, s, ErrRange, strconv.Itoa(bits))
}

// An alphabet maps a character to its value, or to invalid.
type alphabet struct {
	values [256]byte
	name   string // completes "... is not"
}

// invalid has every bit set, and no value has the high one. So a decoder need
// not test each character: it can OR their values together, and test that.
const invalid = 0xff

// newAlphabet gives the i-th character of each spelling the value i.
func newAlphabet(name string, spellings ...string) alphabet {
	a := alphabet{name: name}
	for c := range a.values {
		a.values[c] = invalid
	}
	for _, digits := range spellings {
		for i := range len(digits) {
			a.values[digits[i]] = byte(i)
		}
	}
	return a
}

// explain says why a decoder refused s, which has the right length: its first
// bad character or, if there is none, its size. Decoders leave this second
// pass to it, and so need not track positions.
func (a *alphabet) explain(typ, s string, bits int) error {
	for i := range len(s) {
		if a.values[s[i]] == invalid {
			return characterError(typ, s, i, a.name)
		}
	}
	return rangeError(typ, s, bits)
}

// extend grows b by n bytes, which the caller must set, and returns those too.
func extend(b []byte, n int) (whole, added []byte) {
	if cap(b)-len(b) < n {
		b = append(b, make([]byte, n)...)[:len(b)]
	}
	return b[:len(b)+n], b[len(b) : len(b)+n]
}

func mustParse[T identifier](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
