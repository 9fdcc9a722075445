// Package typed gives each entity of a program, such as an order or a user, an ID type
// of its own. The compiler then refuses an order's ID where a user's belongs. The ID's
// text starts with a prefix, so people and parsers can tell them apart too.
//
//	type order struct{}
//
//	func (order) Prefix() string { return "order" }
//
//	type OrderID = typed.ID[order, atomicgen.Kairos] // order_24xj3SRyHkFzqvwM33
//
// [From] makes a typed ID from an ordinary one, which is called its bare ID, and [Parse]
// reads its text. An SQL column holds the bare ID, with no prefix. If the bare ID is a
// UUID, the text follows version 0.3 of the TypeID specification.
//
// The example declares OrderID as an alias. Without the "=" it is a defined type, which
// works the same. Code generators that cannot name a generic type, such as ent, need
// that form.
//
// # Keyed text
//
// The ordinary text of an ID shows when the ID was made. If an entity has a [Keyring],
// the text of its IDs is encrypted, and shows neither their time nor their order. That
// text is for clients. For what the program itself stores outside SQL columns, use
// [Plain], whose text depends on no secret.
//
// The zero ID is encrypted like any other, so an unset ID has text that looks real. To
// leave it out of JSON, tag the field omitzero. The tag omitempty has no effect on it.
package typed

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/keyed"
	"github.com/atomicgen/atomicgen/internal/printtext"
	"github.com/atomicgen/atomicgen/internal/typeid"
)

// An Entity is an empty struct that names a prefix: up to 63 of a-z and '_',
// with a letter at each end. With any other, parsing and marshalling fail with
// [atomicgen.ErrArgument]. An empty prefix leaves out the '_' after it too.
// It may also have a method that returns its [Keyring].
type Entity interface {
	~struct{}
	Prefix() string
}

// Kind is any of the four bare ID types.
type Kind[K any] interface {
	atomicgen.ID | atomicgen.Kairos | atomicgen.ULID | atomicgen.UUID
	fmt.Stringer
	driver.Valuer
	Bytes() []byte
	Compare(K) int
	Shard(n int) int
}

// An ID is a bare ID of kind K that belongs to entity E. It is comparable, and
// no larger than a K. Its methods are those of [Core].
type ID[E Entity, K Kind[K]] struct{ Core[E, K] }

// Core has the value and the methods of an [ID], which is the name to use. It is
// embedded so that a type defined on an ID keeps the methods. It and its field
// are exported because libraries that work by reflection pass over anything else.
// Some of them store the two names, which therefore must never change.
type Core[E Entity, K Kind[K]] struct {
	// The tags keep binders to the text. Without them a client could name this
	// field, and so send a plain ID in place of a keyed one. gorilla/schema cannot
	// decode a name with a dot, whereas "-" would make its encoder drop the ID.
	//
	// The sql tag is for ent, which scans a table's key into the field of that name.
	BareID K `cbor:"-" cookie:"-" form:"-" header:"-" param:"-" params:"-" query:"-" reqHeader:"-" respHeader:"-" toml:"-" uri:"-" url:"-" yaml:"-" schema:".BareID" sql:"id"`
}

// From returns the typed ID that holds a bare one. T is an [ID], or a type defined
// on one:
//
//	id := typed.From[OrderID](atomicgen.NewKairos())
func From[T ~struct{ Core[E, K] }, E Entity, K Kind[K]](bare K) T { return T{Core[E, K]{bare}} }

// Parse reads the text of a typed ID. It allocates only for an error.
//
//	id, err := typed.Parse[OrderID]("order_24xj3SRyHkFzqvwM33")
func Parse[T ~struct{ Core[E, K] }, E Entity, K Kind[K]](s string) (T, error) {
	var id Core[E, K]
	err := id.Set(s)
	return T{id}, err
}

// MustParse is like [Parse], but panics on an error. It is for constants.
func MustParse[T ~struct{ Core[E, K] }, E Entity, K Kind[K]](s string) T {
	id, err := Parse[T, E, K](s)
	if err != nil {
		panic(err)
	}
	return id
}

// Bare returns the ID without its entity, which has its time and other forms.
func (id Core[E, K]) Bare() K { return id.BareID }

// Bytes returns the bytes of the bare ID.
func (id Core[E, K]) Bytes() []byte { return id.BareID.Bytes() }

// Compare returns -1, 0 or 1 as id is below, equal to or above other, which is an
// [ID] or of a type defined on one.
func (id Core[E, K]) Compare(other struct{ Core[E, K] }) int { return id.BareID.Compare(other.BareID) }

// Compare is [Core.Compare] with the signature that [slices.SortFunc] needs.
func (id ID[E, K]) Compare(other ID[E, K]) int { return id.Core.Compare(other) }

// Equal reports whether id == other, so that go-cmp shows the text.
func (id Core[E, K]) Equal(other struct{ Core[E, K] }) bool { return id == other.Core }

// Equal is [Core.Equal] with the signature that [slices.EqualFunc] needs.
func (id ID[E, K]) Equal(other ID[E, K]) bool { return id == other }

// IsZero reports whether id is the zero value.
func (id Core[E, K]) IsZero() bool { return id == Core[E, K]{} }

// Shard returns the shard of the bare ID.
func (id Core[E, K]) Shard(n int) int { return id.BareID.Shard(n) }

const maxTextLen = typeid.MaxPrefixLen + 1 + keyed.Len

// String returns the prefix, '_' and the text of the bare ID, or the keyed text.
// It panics if the entity's [Keyring] is nil or cannot be used, because the text of
// every ID would then be an error that a program could take for the ID.
func (id Core[E, K]) String() string {
	text, err := id.AppendText(make([]byte, 0, maxTextLen))
	if err == nil {
		return string(text)
	}
	if asKeyed[E]() != nil && !errors.Is(err, atomicgen.ErrRange) {
		panic(err)
	}
	return id.standIn(err)
}

// Format implements [fmt.Formatter]. Every verb gets [Core.String], since %d and
// %#v would otherwise show the bare ID behind keyed text.
//
// Package fmt recovers from a panic, and would print the same for every ID. So where
// String panics, Format writes the error and a hash that tells this process's IDs apart.
func (id Core[E, K]) Format(f fmt.State, verb rune) {
	text, err := id.MarshalText()
	if err != nil {
		text = []byte(id.standIn(err))
	}
	printtext.Write(f, verb, text)
}

var hashSeed = maphash.MakeSeed()

// standIn returns something to print for an ID that has no text because of err.
// Two IDs never get the same, and a keyed one stays hidden.
func (id Core[E, K]) standIn(err error) string {
	if asKeyed[E]() != nil {
		return fmt.Sprintf("%s_(%v; hash %x)", E{}.Prefix(), err, maphash.Comparable(hashSeed, id))
	}
	return E{}.Prefix() + "_" + id.BareID.String() // a log should still show it
}

// AppendText implements [encoding.TextAppender]. It allocates only to grow b.
func (id Core[E, K]) AppendText(b []byte) ([]byte, error) {
	return id.appendText(b, E{}.Prefix(), asKeyed[E]())
}

func (id *Core[E, K]) appendText(b []byte, prefix string, entity keyedEntity) (text []byte, err error) {
	if !typeid.IsPrefix(prefix) {
		return b, entityError[E]()
	}
	text = b
	if prefix != "" {
		text = append(append(text, prefix...), '_')
	}
	if entity != nil {
		text, err = id.appendKeyed(text, entity.Keyring(), prefix)
	} else {
		// Calls on the concrete types, unlike one on K, let b stay on the stack.
		switch bare := any(&id.BareID).(type) {
		case *atomicgen.ID:
			text, err = bare.AppendText(text)
		case *atomicgen.Kairos:
			text, err = bare.AppendText(text)
		case *atomicgen.ULID:
			text, err = bare.AppendText(text)
		case *atomicgen.UUID:
			text = typeid.Append(text, bare)
		}
	}
	if err != nil {
		return b, err
	}
	return text, nil
}

// Set implements [flag.Value] with [Parse]. An error leaves id unchanged. It keeps
// no part of s.
func (id *Core[E, K]) Set(s string) error {
	prefix := E{}.Prefix()
	if !typeid.IsPrefix(prefix) {
		return entityError[E]()
	}
	suffix, ok := cutPrefix(s, prefix)
	if !ok {
		return newPrefixError(s, prefix)
	}
	var err error
	if entity := asKeyed[E](); entity != nil {
		err = id.setKeyed(suffix, entity.Keyring(), prefix)
	} else {
		// Parsing in place spares a copy of the ID, which would wait for the parser's stores.
		switch bare := any(&id.BareID).(type) {
		case *atomicgen.ID:
			err = bare.Bind(suffix) // UnmarshalParam would take empty text for 0
		case *atomicgen.Kairos:
			err = bare.UnmarshalParam(suffix)
		case *atomicgen.ULID:
			err = bare.UnmarshalParam(suffix)
		case *atomicgen.UUID:
			err = typeid.Parse(bare, suffix)
		}
	}
	switch {
	case err == nil:
		return nil
	case strings.Contains(suffix, "_"): // no bare ID has one, so the text has a longer prefix
		return newPrefixError(s, prefix)
	}
	return &suffixError{prefix, err}
}

// cutPrefix returns what follows a prefix and its '_'. An empty prefix has none.
func cutPrefix(s, prefix string) (suffix string, ok bool) {
	if prefix == "" {
		return s, true
	}
	if suffix, ok = strings.CutPrefix(s, prefix); !ok {
		return "", false
	}
	return strings.CutPrefix(suffix, "_")
}
