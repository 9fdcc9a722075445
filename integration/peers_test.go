package integration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/oklog/ulid/v2"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/integration/internal/suite"
	"github.com/atomicgen/atomicgen/typed"
	"go.jetify.com/typeid"
)

type lineItem struct{}

func (lineItem) Prefix() string { return "line_item" }

type lineItemID = typed.ID[lineItem, atomicgen.UUID]

func TestTypeIDInBothDirections(t *testing.T) {
	for range 1000 {
		ours := typed.From[lineItemID](atomicgen.NewUUIDv7())
		read, err := typeid.FromString(ours.String())
		suite.Check(t, err)
		suite.Equal(t, ours.String(), read.Prefix()+" "+read.UUID(), "line_item "+ours.Bare().String())

		theirs, err := typeid.WithPrefix("line_item")
		suite.Check(t, err)
		ours, err = typed.Parse[lineItemID](theirs.String())
		suite.Check(t, err)
		suite.Equal(t, theirs.String(), ours.String()+" "+ours.Bare().String(), theirs.String()+" "+theirs.UUID())
	}
}

func TestTypeIDRefusesTheSameTexts(t *testing.T) {
	const good = "line_item_01fwhe4ydgfk1shh6w1g60eecf"
	for i := range len(good) {
		for c := range 256 {
			text := good[:i] + string([]byte{byte(c)}) + good[i+1:]
			theirs, theirErr := typeid.FromString(text)
			_, err := typed.Parse[lineItemID](text)
			if valid := theirErr == nil && theirs.Prefix() == "line_item"; valid != (err == nil) {
				t.Errorf("%q: they give %v, and we %v", text, theirErr, err)
			}
		}
	}
}

func TestUUIDv5MatchesGoogle(t *testing.T) {
	for ours, theirs := range map[atomicgen.UUID]uuid.UUID{
		atomicgen.NamespaceDNS: uuid.NameSpaceDNS, atomicgen.NamespaceURL: uuid.NameSpaceURL,
		atomicgen.NamespaceOID: uuid.NameSpaceOID, atomicgen.NamespaceX500: uuid.NameSpaceX500,
	} {
		for length := range 300 {
			name := strings.Repeat(string(rune('a'+rand.IntN(200))), length)
			suite.Equal(t, name, uuid.UUID(atomicgen.NewUUIDv5(ours, name)), uuid.NewSHA1(theirs, []byte(name)))
		}
	}
}

// These are the differences that docs/migrating.md lists.
func TestDifferencesFromPeers(t *testing.T) {
	const text = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
	const badULID = "01FWHE4YDGFK1SHH6W1G60EEC!"
	errOf := func(_ any, err error) error { return err }
	for name, c := range map[string]struct{ theirs, ours error }{
		"UUID from NULL":       {new(uuid.UUID).Scan(nil), new(atomicgen.UUID).Scan(nil)},
		"UUID from no text":    {new(uuid.UUID).Scan(""), new(atomicgen.UUID).Scan("")},
		"UUID from no bytes":   {new(uuid.UUID).Scan([]byte{}), new(atomicgen.UUID).Scan([]byte{})},
		"UUID in other braces": {errOf(uuid.Parse("[" + text + "]")), errOf(atomicgen.ParseUUID("[" + text + "]"))},
		"ULID from NULL":       {new(ulid.ULID).Scan(nil), new(atomicgen.ULID).Scan(nil)},
		"ULID with a bad char": {errOf(ulid.Parse(badULID)), errOf(atomicgen.ParseULID(badULID))},
	} {
		if c.theirs != nil || c.ours == nil {
			t.Errorf("%s: they give %v, and we %v", name, c.theirs, c.ours)
		}
	}
	suite.Equal(t, "their %x", fmt.Sprintf("%x", uuid.MustParse(text)), fmt.Sprintf("%x", text))
}
