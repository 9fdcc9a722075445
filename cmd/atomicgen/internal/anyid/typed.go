package anyid

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/atomicgen/atomicgen/internal/typeid"
)

// ErrCutOff reports text that could be read as an ID, but may be the start of another.
var ErrCutOff = errors.New("may be keyed text that was cut off")

// parseTyped reads an ID with a prefix. It accepts only the text that package typed
// writes, since many other forms are as long as keyed text that has lost its end.
func (p *Parser) parseTyped(prefix, suffix string) (Value, error) {
	kind := p.Kind
	if p.From != Default {
		kind = Snowflake
	}
	v, err := parseSuffix(suffix, kind)
	if err != nil {
		return v, fmt.Errorf("after the prefix %q: %w", prefix, err)
	}
	v.Prefix = prefix
	return v, nil
}

func parseSuffix(s string, kind Kind) (Value, error) {
	// A TypeID differs from a typed ULID only in its case.
	if len(s) == typeid.Len && s == strings.ToLower(s) && kind != Snowflake && kind != Kairos {
		v := Value{Kind: cmp.Or(kind, UUID)}
		err := typeid.Parse(&v.Bytes, s)
		return v, err
	}
	v, err := (&Parser{Kind: kind}).parseBare(s)
	if err != nil {
		return v, err
	}
	form := v.Kind.Own()
	if v.Kind == UUID {
		form = Base32
	}
	if written := v.Append(make([]byte, 0, typeid.Len), form); s != string(written) {
		return Value{}, fmt.Errorf("%q is in no form that a typed ID has, and %w", s, ErrCutOff)
	}
	return v, nil
}
