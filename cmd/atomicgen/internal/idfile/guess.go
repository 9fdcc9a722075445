package idfile

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

// The first rows may be headings, IDs or broken IDs. These functions tell which,
// so that a broken ID is reported and not skipped.

const (
	shortWord = 8  // a shorter word is too little of an ID to tell
	shortCell = 10 // counts and prices are no longer than this, and real IDs are
	longCell  = 15 // telephone numbers and timestamps are shorter than this
)

// looksLikeID reports whether a cell is an ID or a broken one, and not a heading
// or several cells split at the wrong delimiter.
func looksLikeID(p anyid.Parser, cell string) bool {
	v, err := p.Parse(cell)
	switch {
	case err == nil:
		return v.Prefix != "column" || len(cell) >= longCell // tools make up the header column_1
	case errors.Is(err, anyid.ErrCutOff), anyid.IsRounded(cell), anyid.IsKeyed(cell):
		return true
	case strings.ContainsAny(cell, delimiters):
		return false
	case p.Quoted && slices.ContainsFunc(anyid.FindTyped(cell), isBrokenID):
		return true
	}
	return isBrokenID(cell)
}

// isSurelyID reports whether a cell can be nothing but an ID.
func isSurelyID(cell string) bool {
	cell = Clean(cell)
	_, err := new(anyid.Parser).Parse(cell)
	return err == nil && len(cell) >= longCell || anyid.IsKeyed(cell)
}

// isBrokenID reports whether a cell that does not parse was still meant as an ID.
func isBrokenID(cell string) bool {
	if strings.ContainsFunc(cell, unicode.IsSpace) {
		return false // a title
	}
	if startsWithDigit(strings.TrimLeft(cell, "-+{")) || strings.HasPrefix(cell, `\x`) || strings.HasPrefix(cell, `\\x`) {
		return true // no name starts so
	}
	return slices.ContainsFunc(strings.Split(cell, "_"), isScrambled)
}

// isScrambled reports whether a word mixes in digits as an ID does, and a name does not.
func isScrambled(word string) bool {
	if end := strings.IndexAny(word, "./…"); end >= 0 {
		word = word[:end]
	}
	if startsWithDigit(word) { // as in order_24xj3SRyHk, but not in orders_2025
		return len(word) >= shortCell && !isDate(word)
	}
	// A name may end in a number, as AccountKey1 does, or hold one, as S3ObjectKey does.
	inside := numbersIn(strings.TrimRightFunc(word, unicode.IsDigit))
	return len(inside) >= 2 && len(word) >= shortWord || len(inside) == 1 && len(word) >= longCell
}

func startsWithDigit(s string) bool { return strings.IndexFunc(s, unicode.IsDigit) == 0 }

func numbersIn(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsDigit(r) })
}

// hasLongNumber reports whether s has as many digits in a row as only an ID does.
func hasLongNumber(s string) bool {
	return slices.ContainsFunc(numbersIn(s), func(number string) bool { return len(number) >= longCell })
}

// isNull reports whether a cell is how a database prints a missing value.
func isNull(cell string) bool {
	return strings.EqualFold(cell, "null") || strings.EqualFold(cell, `\N`)
}

func isDate(s string) bool {
	_, err := time.Parse(time.DateOnly, s)
	return err == nil
}
