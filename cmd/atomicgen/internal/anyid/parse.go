package anyid

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/typeid"
)

var (
	floating = regexp.MustCompile(`^(?:[0-9]+([.,][0-9]+)?[eE][+][0-9]+|[0-9][.,][0-9]+[eE][0-9]+|[0-9]{16,19}[.,]0+)$`)
	// ordinaryWord matches text such as "Description", which happens to be valid Base58.
	ordinaryWord = regexp.MustCompile(`^([A-Za-z][a-z]{2,}([A-Z][a-z]+)*(ID)?|[A-Z]+)[0-9]?$`)
)

// IsRounded reports whether s is an ID that has been through floating point.
func IsRounded(s string) bool { return strings.ContainsAny(s, ".,+") && floating.MatchString(s) }

// A Parser reads any text form of any kind, from one source.
type Parser struct {
	// Kind, if set, is the only kind read. Each 128-bit kind then also reads
	// the forms that it shares with the others.
	Kind Kind
	// From, if set, is the form of 64-bit IDs.
	From Format
	// Keyring, if set, reads keyed text.
	Keyring *Keyring
	// Quoted has a typed ID found in a URL, or inside the punctuation of a sentence.
	Quoted bool

	previous     Format // of the last 64-bit ID
	previousKind Kind   // of the last ID that was not keyed
}

func allDigits(s string) bool { return digits.hasAll(s) }

// kindOf tells the kind from the text. Digits alone win over Kairos, whose 18
// characters are also the length of today's Snowflake IDs.
func kindOf(s string) Kind {
	switch len(s) {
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

// Parse reads one ID, which may have the prefix of a typed ID.
func (p *Parser) Parse(s string) (Value, error) {
	// The commonest text, too long for Base32, skips the guesses below.
	if len(s) > 13 && len(s) <= 19 && p.From == Default && (p.Kind == Unknown || p.Kind == Snowflake) && allDigits(s) {
		id, err := p.parse64(s)
		return Value{Kind: Snowflake, ID: id}, err
	}
	if p.Quoted {
		switch found := FindTyped(s); {
		case len(found) == 1:
			s = found[0]
		case len(found) > 1:
			return Value{}, fmt.Errorf("the URL has several IDs, so give one of them: %.200q", strings.Join(found, " "))
		case isURL(s):
			return Value{}, fmt.Errorf("%.64q is no ID, nor a URL with a typed ID", s)
		}
	}
	prefix, suffix, ok := typeid.Split(s)
	if !ok {
		return Value{}, fmt.Errorf("%.64q is no prefixed ID, which starts with up to 63 of a-z and '_', and then '_'", s)
	}
	if isKeyed(prefix, suffix) {
		return p.Keyring.parse(s, prefix, p.Kind)
	}
	var v Value
	var err error
	if prefix == "" {
		v, err = p.parseBare(s)
	} else {
		v, err = p.parseTyped(prefix, suffix)
	}
	if err != nil {
		return v, err
	}
	if p.mayBeCutOff(s, suffix, v) {
		return Value{}, fmt.Errorf("%q %w; if it is whole, give --kind %s", s, ErrCutOff, v.Kind)
	}
	p.previousKind = v.Kind
	return v, nil
}

func (p *Parser) parseBare(s string) (Value, error) {
	mayBeWord := p.From == Default && p.previous == Default && p.Kind != Kairos
	v, err := p.parseForm(s)
	switch {
	case err != nil && IsRounded(s):
		return v, fmt.Errorf("%.64q: a spreadsheet has rounded this ID, and its last digits are gone; export the column again as text", s)
	case err == nil && mayBeWord && len(s) <= 18 && s[0] > '9' && ordinaryWord.MatchString(s):
		p.previous = Default
		return v, fmt.Errorf("%q looks like a word; if it is an ID, give --from or --kind kairos", s)
	}
	return v, err
}

func (p *Parser) parseForm(s string) (Value, error) {
	kind := p.Kind
	if p.From != Default {
		kind = Snowflake
	}
	if digits, ok := binaryDigits(s); ok {
		return parseBinary(kind, s, digits)
	}
	if kind == Unknown {
		kind = kindOf(s)
	}
	switch {
	case kind == Snowflake:
		id, err := p.parse64(s)
		return OfID(id), err
	case kind == Kairos:
		var k atomicgen.Kairos
		err := k.Scan(s) // unlike ParseKairos, it reads the UUID form too
		return OfKairos(k), err
	case kind == ULID, kind == UUID && len(s) == 26:
		var u atomicgen.ULID
		err := u.Scan(s)
		return Value{Kind: kind, Bytes: u.UUID()}, err
	case kind == UUID:
		u, err := atomicgen.ParseUUID(s)
		return OfUUID(u), err
	}
	return Value{}, fmt.Errorf("%.64q has length %d, which no kind of ID has", s, len(s))
}

// binaryDigits returns the hex of a binary column, as psql (\x), its COPY (\\x)
// and mysql (0x) print it. Base32 can start with 0x too, but has other lengths.
func binaryDigits(s string) (string, bool) {
	if strings.HasPrefix(s, `\`) {
		return strings.CutPrefix(strings.TrimLeft(s, `\`), "x")
	}
	if len(s) == 2+16 || len(s) == 2+32 {
		return s[2:], strings.EqualFold(s[:2], "0x")
	}
	return "", false
}

func parseBinary(kind Kind, s, digits string) (Value, error) {
	raw, err := hex.DecodeString(digits)
	switch {
	case err != nil || len(raw) != 8 && len(raw) != 16:
		return Value{}, fmt.Errorf("%.64q is no binary ID, which has 16 or 32 hex digits", s)
	case kind == Snowflake, kind == Unknown && len(raw) == 8:
		var id atomicgen.ID
		err := id.UnmarshalBinary(raw)
		return OfID(id), err
	case kind == Kairos:
		var k atomicgen.Kairos
		err := k.UnmarshalBinary(raw)
		return OfKairos(k), err
	}
	v := Value{Kind: cmp.Or(kind, UUID)}
	err = v.Bytes.UnmarshalBinary(raw)
	return v, err
}

// parse64 takes digits alone for decimal, except in a run of Base32 or Base58,
// where now and then an ID happens to have no letter.
func (p *Parser) parse64(s string) (id atomicgen.ID, err error) {
	form := p.From
	switch {
	case form != Default:
	case len(s) == 13 && (p.previous == Base32 || !allDigits(s)):
		form = Base32
	case len(s) == 11 && (p.previous == Base58 || !allDigits(s)):
		form = Base58
	}
	switch form {
	case Base32:
		id, err = atomicgen.ParseIDBase32(s)
	case Base58:
		id, err = atomicgen.ParseIDBase58(s)
	default:
		id, err = atomicgen.ParseID(s)
	}
	if err == nil {
		p.previous = form
	}
	return id, err
}
