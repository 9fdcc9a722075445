package anyid

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/atomicgen/atomicgen"
)

var (
	floating = regexp.MustCompile(`^(?:[0-9]+([.,][0-9]+)?[eE][+][0-9]+|[0-9][.,][0-9]+[eE][0-9]+|[0-9]{16,19}[.,]0+)$`)
	// word matches text such as "Description", which happens to be valid Base58.
	word = regexp.MustCompile(`^([A-Za-z][a-z]{2,}([A-Z][a-z]+)*(ID)?|[A-Z]+)[0-9]?$`)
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

	previous Format // of the last 64-bit ID
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// guess tells the kind from the text. Digits alone win over Kairos, whose 18
// characters are also the length of today's Snowflake IDs.
func guess(s string) Kind {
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

// Parse reads one ID. It keeps no reference to s.
func (p *Parser) Parse(s string) (v Value, err error) {
	guessed := p.From == Default && p.previous == Default && p.Kind != Kairos
	switch v.Kind = p.Kind; {
	case p.From != Default:
		v.Kind = Snowflake
	case p.Kind == Unknown:
		v.Kind = guess(s)
	}
	switch v.Kind {
	case Snowflake:
		v.ID, err = p.parse64(s)
	case Kairos:
		var k atomicgen.Kairos
		err = k.Scan(s)
		v.Bytes = k.UUID()
	case ULID, UUID:
		if v.Kind == UUID && len(s) != 26 {
			v.Bytes, err = atomicgen.ParseUUID(s)
		} else {
			var u atomicgen.ULID
			err = u.Scan(s)
			v.Bytes = u.UUID()
		}
	default:
		err = fmt.Errorf("%.64q has length %d, which no kind of ID has", s, len(s))
	}
	if guessed && err == nil && len(s) <= 18 && s[0] > '9' && word.MatchString(s) {
		p.previous = Default
		return Value{}, fmt.Errorf("%q looks like a word; if it is an ID, give --from or --kind kairos", s)
	}
	if err != nil && IsRounded(s) {
		err = fmt.Errorf("%.64q: a spreadsheet has rounded this ID, and its last digits are gone; export the column again as text", s)
	}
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
