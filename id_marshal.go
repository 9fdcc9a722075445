package atomicgen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// What the four ID types share in their JSON, SQL and fmt methods.

type identifier interface{ ID | Kairos | ULID | UUID }

// A receiver is changed only by a successful parse.
type receiver[T identifier] struct{ p *T }

func into[T identifier](p *T) receiver[T] { return receiver[T]{p} }

func (r receiver[T]) set(v T, err error) error {
	if err == nil {
		*r.p = v
	}
	return err
}

func openQuote(length int) []byte { return append(make([]byte, 0, length+2), '"') }

func closeQuote(b []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return append(b, '"'), nil
}

// unmarshalJSON reads a JSON string. As in encoding/json, null changes nothing.
func unmarshalJSON[T identifier](dst *T, typ string, data []byte, parse func(string) (T, error)) error {
	s := view(data)
	if s == "null" {
		return nil
	}
	if len(s) >= 2 && s[0] == '"' && s[len(s)-1] == '"' && bytes.IndexByte(data, '\\') < 0 {
		return into(dst).set(parse(s[1 : len(s)-1]))
	}
	var unescaped string
	if json.Unmarshal(data, &unescaped) != nil {
		return parseError(typ, s, ErrType, "it is not a JSON string")
	}
	return into(dst).set(parse(unescaped))
}

// from128 reads the binary form of a 128-bit ID.
func from128[T Kairos | ULID | UUID](data []byte, typ string, convert func(UUID) (T, error)) (zero T, _ error) {
	if len(data) != 16 {
		return zero, lengthError(typ, view(data), "16 bytes")
	}
	return convert(UUID(data))
}

// retype is the conversion for types in which any 16 bytes are valid.
func retype[T ULID | UUID](u UUID) (T, error) { return T(u), nil }

// scan128 reads what a driver sends for a 128-bit ID: its own text, 16 raw
// bytes or UUID text. No text form has 16 characters, and only UUIDs have 32
// or more, so the length decides.
func scan128[T Kairos | ULID | UUID](dst *T, typ string, src any, parse func(string) (T, error), convert func(UUID) (T, error)) error {
	var text string
	switch v := src.(type) {
	case string:
		text = v
	case []byte:
		if len(v) == 16 {
			return into(dst).set(convert(UUID(v)))
		}
		text = view(v)
	case [16]byte:
		return into(dst).set(convert(v))
	default:
		return typeError(typ, src)
	}
	if len(text) < 32 {
		return into(dst).set(parse(text))
	}
	u, err := parseUUIDFor(typ, text)
	if err != nil {
		return err
	}
	return into(dst).set(convert(u))
}

func typeError(typ string, src any) error {
	if src == nil {
		return parseError(typ, "NULL", ErrType, "scan a column that may be NULL into sql.Null[atomicgen."+typ+"]")
	}
	return parseError(typ, fmt.Sprintf("%T", src), ErrType, "a value of this type cannot hold one")
}

// plainFormat rewrites a %v directive for another verb, without the + and #
// flags: they mean something else there.
func plainFormat(f fmt.State, verb rune) string {
	return strings.NewReplacer("+", "", "#", "").Replace(fmt.FormatString(f, verb))
}

// format128 gives the bytes for %x and %X, Go syntax for %#v, and else the text.
func format128(f fmt.State, verb rune, typ, text string, raw [16]byte) {
	switch {
	case verb == 'x' || verb == 'X':
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), raw[:])
	case verb == 'v' && f.Flag('#'):
		_, _ = fmt.Fprintf(f, "atomicgen.MustParse%s(%q)", typ, text)
	default:
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), text)
	}
}
