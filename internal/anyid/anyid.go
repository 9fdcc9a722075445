// Package anyid handles IDs whose kind is known only at run time, for the command.
package anyid

import (
	"fmt"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen"
)

// A Kind is a type of ID, spelt as on the command line.
type Kind string

// The kinds. Unknown asks [Parse] to tell.
const (
	Unknown   Kind = ""
	Snowflake Kind = "snowflake" // any 64-bit layout
	Kairos    Kind = "kairos"
	ULID      Kind = "ulid"
	UUID      Kind = "uuid"
)

// A Value is an ID of any kind. It is comparable.
type Value struct {
	Kind Kind
	// ID is set for Snowflake, and Bytes for the rest.
	ID    atomicgen.ID
	Bytes atomicgen.UUID
}

func allDigits(s string) bool { return strings.Trim(s, "0123456789") == "" }

// guess tells the kind from the text. Digits alone win over Kairos, whose 18
// characters are also the length of today's Snowflake IDs.
func guess(s string) Kind {
	switch len(s) {
	case 11, 13:
		return Snowflake
	case 18:
		if !allDigits(s) {
			return Kairos
		}
	case 22, 27:
		return Kairos
	case 26:
		return ULID
	case 32, 36, 38, 45:
		return UUID
	}
	if len(s) <= 19 || allDigits(s) {
		return Snowflake
	}
	return Unknown
}

// Parse reads any text form of a kind, or of whichever kind s looks like. A
// Kairos or ULID may be in UUID form if the kind is given.
func Parse(s string, kind Kind) (v Value, err error) {
	if kind == Unknown {
		kind = guess(s)
	}
	switch v.Kind = kind; kind {
	case Snowflake:
		v.ID, err = parse64(s)
	case Kairos:
		var k atomicgen.Kairos
		err = k.Scan(s)
		v.Bytes = k.UUID()
	case ULID:
		err = (*atomicgen.ULID)(&v.Bytes).Scan(s)
	case UUID:
		v.Bytes, err = atomicgen.ParseUUID(s)
	default:
		err = fmt.Errorf("%.64q has length %d, which no kind of ID has", s, len(s))
	}
	return v, err
}

func parse64(s string) (atomicgen.ID, error) {
	switch {
	case len(s) == 13 && !allDigits(s):
		return atomicgen.ParseIDBase32(s)
	case len(s) == 11 && !allDigits(s):
		return atomicgen.ParseIDBase58(s)
	}
	return atomicgen.ParseID(s)
}

// Kairos returns the value of a Kairos.
func (v Value) Kairos() atomicgen.Kairos {
	k, _ := atomicgen.KairosFromUUID(v.Bytes) // it fitted when it was parsed
	return k
}

// String returns the canonical text.
func (v Value) String() string {
	switch v.Kind {
	case Kairos:
		return v.Kairos().String()
	case ULID:
		return atomicgen.ULID(v.Bytes).String()
	case UUID:
		return v.Bytes.String()
	default:
		return v.ID.String()
	}
}

// Time returns when the ID was made, if it says. l is the layout of a 64-bit ID.
func (v Value) Time(l atomicgen.Layout) (time.Time, bool) {
	switch v.Kind {
	case Kairos:
		return v.Kairos().Time(), true
	case ULID:
		return atomicgen.ULID(v.Bytes).Time(), true
	case UUID:
		return v.Bytes.Time()
	default:
		return l.Decompose(v.ID).Time, true
	}
}
