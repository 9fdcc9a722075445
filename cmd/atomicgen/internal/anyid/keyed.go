package anyid

import (
	"errors"
	"fmt"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/keyed"
	"github.com/atomicgen/atomicgen/internal/typeid"
)

// ErrNoSecrets reports keyed text where there is no [Keyring].
var ErrNoSecrets = errors.New("keyed text needs its secrets, from --secrets-file or $ATOMICGEN_SECRETS")

// IsKeyed reports whether s has the shape of keyed text. A Kairos in hexadecimal
// is as long, but no typed ID is written so, and the library writes it in upper case.
func IsKeyed(s string) bool {
	prefix, suffix, ok := typeid.Split(s)
	return ok && isKeyed(prefix, suffix)
}

func isKeyed(prefix, suffix string) bool {
	return len(suffix) == keyed.Len && digits[suffix[1]] && lowerOrDigit.hasAll(suffix) && (prefix != "" || !lowerHex.hasAll(suffix))
}

// startsAsKeyed reports whether a suffix has a secret's number, and then the start of a block.
func startsAsKeyed(suffix string) bool {
	return len(suffix) >= 2 && len(suffix) < keyed.Len && '0' <= suffix[1] && suffix[1] <= '7' && lowerOrDigit.hasAll(suffix)
}

// mayBeCutOff reports whether text that was read as v could also be the start of keyed
// text. That is a concern only with secrets, and only if the flags leave the kind open.
func (p *Parser) mayBeCutOff(s, suffix string, v Value) bool {
	if p.Keyring == nil || p.Kind != Unknown || p.From != Default {
		return false
	}
	switch {
	case suffix != strings.ToLower(suffix), v.Kind == Snowflake && allDigits(suffix):
		return false
	case len(suffix) == typeid.Len && !isVersion7(v.Bytes):
		return true
	case v.Kind == p.previousKind: // in a long list, a few IDs are bound to meet the tests below
		return false
	case len(suffix) == typeid.Len:
		return p.Keyring.lacksOneCharacter(s, v.Prefix)
	default:
		return startsAsKeyed(suffix)
	}
}

func isVersion7(u atomicgen.UUID) bool {
	const standardVariant = 0b10
	return u.Version() == 7 && u[8]>>6 == standardVariant
}

// lacksOneCharacter reports whether one more character makes s a keyed 64-bit ID or Kairos.
func (r *Keyring) lacksOneCharacter(s, prefix string) bool {
	for _, last := range typeid.Alphabet {
		if whole := s + string(last); IsKeyed(whole) {
			if _, err := r.parse(whole, prefix, Unknown); err == nil {
				return true
			}
		}
	}
	return false
}

// A Keyring reads and writes the keyed text of any prefix. A nil one has no secrets.
type Keyring struct {
	Secrets keyed.Secrets

	// A column seldom has two prefixes, so only the keys of the last are kept.
	prefix string
	keys   *keyed.Keys
}

func (r *Keyring) use(prefix string) (err error) {
	if r == nil {
		return ErrNoSecrets
	}
	if r.keys == nil || r.prefix != prefix {
		r.prefix = prefix
		r.keys, err = r.Secrets(prefix)
	}
	return err
}

// Append appends the value's keyed text, under its prefix and the current secret.
func (r *Keyring) Append(b []byte, v Value) ([]byte, error) {
	if err := r.use(v.Prefix); err != nil {
		return b, err
	}
	block := keyed.Block(v.Bytes)
	if v.Kind == Snowflake {
		block = keyed.BlockOf(v.ID)
	}
	if v.Prefix != "" {
		b = append(append(b, v.Prefix...), '_')
	}
	return r.keys.Append(b, &block), nil
}

// parse reads text that [IsKeyed]. The padding tells a 64-bit ID or a Kairos. Any
// other block could be the work of a wrong secret, so its kind is never guessed.
func (r *Keyring) parse(s, prefix string, kind Kind) (Value, error) {
	if err := r.use(prefix); err != nil {
		return Value{}, fmt.Errorf("%q: %w", s, err)
	}
	var block keyed.Block
	if err := r.keys.Parse(&block, s[len(s)-keyed.Len:]); err != nil {
		return Value{}, err
	}
	switch {
	case kind == ULID || kind == UUID:
		return Value{Kind: kind, Bytes: [16]byte(block), Prefix: prefix}, nil
	case kind != Kairos && block.IsID():
		return Value{Kind: Snowflake, ID: block.ID(), Prefix: prefix}, nil
	case kind != Snowflake && block.IsKairos():
		return Value{Kind: Kairos, Bytes: [16]byte(block), Prefix: prefix}, nil
	case kind == Unknown:
		return Value{}, fmt.Errorf("%w; or it is a ULID or a UUID, which needs --kind", keyed.Forged(s))
	}
	return Value{}, fmt.Errorf("%w, or is no %s ID", keyed.Forged(s), kind)
}
