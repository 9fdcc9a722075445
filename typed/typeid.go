package typed

import (
	"strings"

	"github.com/atomicgen/atomicgen"
)

// What follows a TypeID's prefix is a ULID's text in lower case, with none of
// the other spellings that a ULID may have.
const (
	typeIDLen      = 26
	typeIDAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
)

func appendTypeID(b []byte, u atomicgen.UUID) []byte {
	b, _ = atomicgen.ULID(u).AppendText(b) // it never fails
	for i := len(b) - typeIDLen; i < len(b); i++ {
		b[i] |= 'a' - 'A' // digits have this bit already
	}
	return b
}

func parseTypeID(s string) (atomicgen.UUID, error) {
	u, err := atomicgen.ParseULID(s)
	if err != nil {
		return atomicgen.UUID{}, err
	}
	var canonical [typeIDLen]byte
	if string(appendTypeID(canonical[:0], u.UUID())) != s {
		return atomicgen.UUID{}, errorf(atomicgen.ErrCharacter, "%q is not in a TypeID's alphabet, %s", strings.Clone(s), typeIDAlphabet)
	}
	return u.UUID(), nil
}
