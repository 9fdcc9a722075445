// Package typed gives each entity an ID type of its own, so that the compiler
// tells an order from a user, and a prefix, so that people and parsers do too.
//
//	type order struct{}
//
//	func (order) Prefix() string { return "order" }
//
//	type OrderID = typed.ID[order, atomicgen.Kairos] // order_24xj3SRyHkFzqvwM33
//
// The "=" matters: a defined type, such as "type OrderID atomicgen.Kairos", has
// none of the methods that encoders need.
//
// An ID has its prefix everywhere but in SQL, where it is the bare ID. Over a
// UUID, its text is a TypeID, by version 0.3 of that specification.
package typed

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/errs"
)

// ErrPrefix reports text with another entity's prefix, or with none. A fault
// after the prefix is an [*atomicgen.ParseError].
var ErrPrefix = errors.New("typed: wrong prefix")

var errorf = errs.Prefix("typed").Errorf

// An Entity is an empty struct that names a prefix: up to 63 of a-z and '_',
// with a letter at each end. With any other, parsing and marshalling fail with
// [atomicgen.ErrArgument]. An empty prefix leaves out the '_' after it too.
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
// no larger than a K.
type ID[E Entity, K Kind[K]] struct{ bare K }

// From returns the typed ID that holds a bare one:
//
//	id := typed.From[OrderID](atomicgen.NewKairos())
func From[T ID[E, K], E Entity, K Kind[K]](bare K) T { return T{bare} }

// Parse reads the text of a typed ID. It allocates only for an error.
//
//	id, err := typed.Parse[OrderID]("order_24xj3SRyHkFzqvwM33")
func Parse[T ID[E, K], E Entity, K Kind[K]](s string) (T, error) {
	var id ID[E, K]
	err := id.Set(s)
	return T(id), err
}

// MustParse is like [Parse], but panics on an error. It is for constants.
func MustParse[T ID[E, K], E Entity, K Kind[K]](s string) T {
	id, err := Parse[T, E, K](s)
	if err != nil {
		panic(err)
	}
	return id
}

// Bare returns the ID without its entity, which has its time and other forms.
func (id ID[E, K]) Bare() K { return id.bare }

// Bytes returns the bytes of the bare ID.
func (id ID[E, K]) Bytes() []byte { return id.bare.Bytes() }

// Compare returns -1, 0 or 1 as id is below, equal to or above other.
func (id ID[E, K]) Compare(other ID[E, K]) int { return id.bare.Compare(other.bare) }

// Equal reports whether id == other, for go-cmp.
func (id ID[E, K]) Equal(other ID[E, K]) bool { return id == other }

// IsZero reports whether id is the zero value.
func (id ID[E, K]) IsZero() bool { return id == ID[E, K]{} }

// Shard returns the shard of the bare ID.
func (id ID[E, K]) Shard(n int) int { return id.bare.Shard(n) }

const (
	maxPrefixLen = 63
	maxTextLen   = maxPrefixLen + 1 + typeIDLen
)

// String returns the prefix, '_' and the text of the bare ID.
func (id ID[E, K]) String() string {
	text, err := id.AppendText(make([]byte, 0, maxTextLen))
	if err != nil {
		return E{}.Prefix() + "_" + id.bare.String() // a log should still show it
	}
	return string(text)
}

// AppendText implements [encoding.TextAppender]. It allocates only to grow b.
func (id ID[E, K]) AppendText(b []byte) ([]byte, error) {
	prefix, err := prefixOf[E]()
	if err != nil {
		return b, err
	}
	text := b
	if prefix != "" {
		text = append(append(text, prefix...), '_')
	}
	// Calls on the concrete types, unlike one on K, let b stay on the stack.
	switch bare := any(id.bare).(type) {
	case atomicgen.ID:
		text, err = bare.AppendText(text)
	case atomicgen.Kairos:
		text, err = bare.AppendText(text)
	case atomicgen.ULID:
		text, err = bare.AppendText(text)
	case atomicgen.UUID:
		text = appendTypeID(text, bare)
	}
	if err != nil {
		return b, err
	}
	return text, nil
}

// Set implements [flag.Value] with [Parse]. An error leaves id unchanged.
func (id *ID[E, K]) Set(s string) error {
	want, err := prefixOf[E]()
	if err != nil {
		return err
	}
	// A prefix may hold '_', and no bare ID does.
	separator := strings.LastIndexByte(s, '_')
	prefix, suffix := s[:max(separator, 0)], s[separator+1:]
	if prefix != want || separator == 0 {
		return prefixError(s, prefix, want)
	}
	var bare K
	switch p := any(&bare).(type) {
	case *atomicgen.ID:
		*p, err = atomicgen.ParseID(suffix)
	case *atomicgen.Kairos:
		*p, err = atomicgen.ParseKairos(suffix)
	case *atomicgen.ULID:
		*p, err = atomicgen.ParseULID(suffix)
	case *atomicgen.UUID:
		*p, err = parseTypeID(suffix)
	}
	if err != nil {
		return fmt.Errorf("typed: after the prefix %q: %w", want, err)
	}
	id.bare = bare
	return nil
}

// prefixError quotes copies, so that the input need not be on the heap.
func prefixError(s, prefix, want string) error {
	excerpt := func(s string) string { return strings.Clone(s[:min(len(s), maxTextLen)]) }
	if prefix == "" && want != "" {
		return errorf(ErrPrefix, "parse %q: it has no prefix, want %q", excerpt(s), want)
	}
	if prefix == "" {
		prefix = "_"
	}
	return errorf(ErrPrefix, "parse %q: its prefix is %q, want %q", excerpt(s), excerpt(prefix), want)
}

func prefixOf[E Entity]() (string, error) {
	prefix := E{}.Prefix()
	if !validPrefix(prefix) {
		return "", errorf(atomicgen.ErrArgument,
			"the prefix %q of %T must be up to %d of a-z and '_', with a letter at each end", prefix, E{}, maxPrefixLen)
	}
	return prefix, nil
}

func validPrefix(prefix string) bool {
	for i := range len(prefix) {
		letter := 'a' <= prefix[i] && prefix[i] <= 'z'
		innerUnderscore := prefix[i] == '_' && i > 0 && i < len(prefix)-1
		if !letter && !innerUnderscore {
			return false
		}
	}
	return len(prefix) <= maxPrefixLen
}
