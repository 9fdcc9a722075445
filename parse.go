package atomicgen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

func parseError(typ, s string, cause error, detail string) *ParseError {
	return &ParseError{
		Type: typ, Input: strings.Clone(s[:min(len(s), maxQuoted)]), Err: cause,
		cut: len(s) > maxQuoted, detail: detail,
	}
}

func lengthError(typ, s, want string) error {
	return parseError(typ, s, ErrLength, fmt.Sprintf("length is %d, want %s", len(s), want))
}

// characterError reports that s[i] is not what it should be.
func characterError(typ, s string, i int, want string) error {
	r, size := utf8.DecodeRuneInString(s[i:])
	shown := strconv.QuoteRune(r)
	if r == utf8.RuneError && size == 1 {
		shown = fmt.Sprintf("byte %#02x", s[i])
	}
	err := parseError(typ, s, ErrCharacter, fmt.Sprintf("%s at position %d is not %s", shown, i+1, want))
	err.Position = i + 1
	return err
}

func rangeError(typ, s string, bits int) error {
	return parseError(typ, s, ErrRange, fmt.Sprintf("the value does not fit in %d bits", bits))
}
