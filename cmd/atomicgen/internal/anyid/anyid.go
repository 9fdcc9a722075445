// Package anyid handles IDs whose kind is known only at run time, for the command.
package anyid

import (
	"time"

	"github.com/atomicgen/atomicgen"
)

// A Kind is a type of ID, spelt as on the command line.
type Kind string

// The kinds. Unknown asks a [Parser] to tell.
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
	// Prefix is what a typed ID had before its last underscore.
	Prefix string
}

// OfID wraps a 64-bit ID.
func OfID(id atomicgen.ID) Value { return Value{Kind: Snowflake, ID: id} }

// OfKairos wraps a Kairos.
func OfKairos(k atomicgen.Kairos) Value { return Value{Kind: Kairos, Bytes: k.UUID()} }

// OfULID wraps a ULID.
func OfULID(u atomicgen.ULID) Value { return Value{Kind: ULID, Bytes: u.UUID()} }

// OfUUID wraps a UUID.
func OfUUID(u atomicgen.UUID) Value { return Value{Kind: UUID, Bytes: u} }

// Kairos returns the value of a Kairos.
func (v Value) Kairos() atomicgen.Kairos {
	k, _ := atomicgen.KairosFromUUID(v.Bytes) // it fitted when it was parsed
	return k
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
