package anyid

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/atomicgen/atomicgen"
)

// A Format is a text form, spelt as on the command line.
type Format string

// The formats. Default is a kind's canonical text.
const (
	Default  Format = ""
	Decimal  Format = "decimal"
	Base32   Format = "base32"
	Base58   Format = "base58"
	Hex      Format = "hex"
	UUIDText Format = "uuid"
)

// formats lists the kind's forms, with its own first.
func (k Kind) formats() []Format {
	switch k {
	case Kairos:
		return []Format{Base58, Base32, Hex, UUIDText}
	case ULID:
		return []Format{Base32, Hex, UUIDText}
	case UUID:
		return []Format{UUIDText, Hex, Base32}
	default:
		return []Format{Decimal, Base32, Base58}
	}
}

// Own returns the form of the kind's canonical text.
func (k Kind) Own() Format { return k.formats()[0] }

// Resolve replaces Default with the kind's own form, and refuses one that it lacks.
func (k Kind) Resolve(f Format) (Format, error) {
	if f == Default {
		return k.Own(), nil
	}
	if !slices.Contains(k.formats(), f) {
		return f, fmt.Errorf("a %s ID has no %s form, only %v", k, f, k.formats())
	}
	return f, nil
}

// Append appends the value in a format that [Kind.Resolve] has returned.
func (v Value) Append(b []byte, f Format) []byte {
	switch {
	case f == Decimal:
		b, _ = v.ID.AppendText(b) // these fail only for a negative ID
	case f == UUIDText:
		b, _ = v.Bytes.AppendText(b)
	case v.Kind == Snowflake && f == Base32:
		b = v.ID.AppendBase32(b)
	case v.Kind == Snowflake:
		b = v.ID.AppendBase58(b)
	case f == Base58:
		b, _ = v.Kairos().AppendText(b)
	case v.Kind == Kairos && f == Base32:
		b = v.Kairos().AppendBase32(b)
	case v.Kind == Kairos:
		b = v.Kairos().AppendHex(b)
	case f == Base32:
		b, _ = atomicgen.ULID(v.Bytes).AppendText(b)
	default:
		b = hex.AppendEncode(b, v.Bytes[:])
	}
	return b
}

// String returns the canonical text.
func (v Value) String() string { return string(v.Append(nil, v.Kind.Own())) }
