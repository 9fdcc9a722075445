package atomicgen

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/atomicgen/atomicgen/internal/roundtrip"
)

// What the four ID types share in their JSON, SQL and fmt methods. Each type
// passes its name, for errors, and its setText or setUUID method, which changes
// the receiver only if the input is valid.
//
// Two methods are absent on purpose. With MarshalJSON, encoding/json would check
// and copy each result, which doubles the cost of MarshalText. LogValue would
// panic on a nil pointer, which slog otherwise logs as null.

type identifier interface{ ID | Kairos | ULID | UUID }

// unmarshalJSON reads a JSON string. As in encoding/json, null changes nothing.
func unmarshalJSON(typ string, data []byte, setText func(string) error) error {
	s := view(data)
	if s == "null" {
		return nil
	}
	if len(s) >= 2 && s[0] == '"' && s[len(s)-1] == '"' && bytes.IndexByte(data, '\\') < 0 {
		return setText(s[1 : len(s)-1])
	}
	var unescaped string
	if err := json.Unmarshal(data, &unescaped); err != nil {
		return parseError(typ, s, ErrType, "it is not a JSON string")
	}
	return setText(unescaped)
}

// unmarshal128 reads the binary form of a 128-bit ID.
func unmarshal128(typ string, data []byte, setUUID func(UUID) error) error {
	if len(data) != 16 {
		return lengthError(typ, view(data), "16 bytes")
	}
	return setUUID(UUID(data))
}

// scan128 reads what a driver sends for a 128-bit ID: its own text, 16 raw
// bytes or UUID text. No text form has 16 characters, and only UUIDs have 32
// or more, so the length decides.
func scan128(typ string, src any, setText func(string) error, setUUID func(UUID) error) error {
	var text string
	switch v := src.(type) {
	case string:
		text = v
	case []byte:
		if len(v) == 16 {
			return setUUID(UUID(v))
		}
		text = view(v)
	case UUID:
		return setUUID(v)
	case [16]byte:
		return setUUID(v)
	default:
		return typeError(typ, src)
	}
	if len(text) < 32 {
		return setText(text)
	}
	u, err := parseUUIDFor(typ, text)
	if err != nil {
		return err
	}
	return setUUID(u)
}

// isFromBinaryColumn reports whether src came from a column in which the text
// that Value sends would match no row.
func isFromBinaryColumn(src any) bool {
	raw, ok := src.([]byte)
	return ok && len(raw) == 16 && !roundtrip.IsMarked(raw)
}

func binaryColumnError(typ string, src any) error {
	return parseError(typ, fmt.Sprintf("%x", src), ErrType,
		"the column is binary, but a "+typ+" is sent as text and would match no row: use column.Binary")
}

func typeError(typ string, src any) error {
	if src == nil {
		return parseError(typ, "NULL", ErrType, "scan a column that may be NULL into a pointer or sql.Null[atomicgen."+typ+"]")
	}
	return parseError(typ, fmt.Sprintf("%T", src), ErrType, "a value of this type cannot hold one")
}

// format128 gives the bytes for %x and %X, Go syntax for %#v, and else the text.
func format128(f fmt.State, verb rune, typ string, marshalText func() ([]byte, error), raw [16]byte) {
	text, _ := marshalText() // it fails only for a Kairos that is too wide, which never comes here
	switch {
	case verb == 'x' || verb == 'X':
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), raw)
	case verb == 'v' && f.Flag('#'):
		_, _ = fmt.Fprintf(f, "atomicgen.MustParse%s(%q)", typ, text)
	case wantsPlainText(f, verb):
		writePadded(f, text)
	default:
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), string(text))
	}
}

// wantsPlainText reports whether writePadded can serve a directive. These are
// the common ones, and a second pass through fmt would cost them allocations.
func wantsPlainText(f fmt.State, verb rune) bool {
	_, hasPrecision := f.Precision()
	return (verb == 'v' || verb == 's') && !hasPrecision && !f.Flag(' ') && !f.Flag('0')
}

var space = []byte{' '}

func writePadded(f fmt.State, text []byte) {
	width, _ := f.Width()
	if f.Flag('-') {
		_, _ = f.Write(text)
	}
	for range width - len(text) {
		_, _ = f.Write(space)
	}
	if !f.Flag('-') {
		_, _ = f.Write(text)
	}
}
