package anyid

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/typeid"
)

// ErrCutOff reports text that could be read as an ID, but may be the start of another.
var ErrCutOff = errors.New("may be keyed text that was cut off")

const prefixPattern = `[a-z](?:[a-z_]{0,61}[a-z])?`

var prefixed = regexp.MustCompile(`^(` + prefixPattern + `)_([^_]*)$`)

// parseTyped reads an ID with a prefix. It accepts only the text that package typed
// writes, since many other forms are as long as keyed text that has lost its end.
func (p *Parser) parseTyped(s string) (Value, error) {
	parts := prefixed.FindStringSubmatch(s)
	if parts == nil {
		return Value{}, fmt.Errorf("%.64q is no prefixed ID, which starts with up to 63 of a-z and '_', and then '_'", s)
	}
	prefix, suffix := parts[1], parts[2]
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
		u, err := typeid.Parse(s)
		return Value{Kind: cmp.Or(kind, UUID), Bytes: u}, err
	}
	v, err := (&Parser{Kind: kind}).parseBare(s)
	if err != nil {
		return v, err
	}
	written := v.String()
	if v.Kind == UUID {
		written = atomicgen.ULID(v.Bytes).String()
	}
	if s != written {
		return Value{}, fmt.Errorf("%q is in no form that a typed ID has, and %w", s, ErrCutOff)
	}
	return v, nil
}
