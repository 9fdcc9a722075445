package typed

import (
	"maps"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/keyed"
)

// Errors from parsing keyed text. Match them with [errors.Is].
var (
	// ErrSecret reports text whose secret is retired, or not yet in the keyring.
	ErrSecret = keyed.ErrSecret
	// ErrForged reports text that does not decrypt to a 64-bit ID or a Kairos.
	// A ULID or a UUID has no room for this check.
	ErrForged = keyed.ErrForged
)

// A Keyring holds the secrets of keyed text, which shows neither an ID's time
// nor its order. An [Entity] with this method has that text:
//
//	func (order) Keyring() *typed.Keyring { return keyring }
//
// Its IDs then print and marshal as keyed text, and parse from nothing else.
// If the method returns nil or has another type, they fail with
// [atomicgen.ErrArgument], and [Core.String] panics with that error.
//
// Keyed text is for clients. It changes when the secrets are rotated, and cannot be
// read once its secret is retired. SQL columns get the bare ID. For all else that a
// program stores, such as JSON in a column or a queue, or a cache key, use [Plain].
//
// The ID in memory is the bare one. Whatever reads it by reflection and calls no
// method sees that, as fmt does in an unexported field. Keyed text is no
// substitute for authorisation.
//
// A Keyring is safe for concurrent use, and entities may share one. Its secrets
// never change: to rotate them, have the method return another.
type Keyring struct {
	secrets keyed.Secrets
	// derived has the keys of each prefix seen so far. Readers take no lock, so a
	// writer holds mu and replaces the whole map.
	derived atomic.Pointer[map[string]*keyed.Keys]
	mu      sync.Mutex
}

// Plain is the entity E without its keyring. Its IDs have E's prefix and plain text
// in every encoding, so they depend on no secret and must be kept from clients.
//
//	type StoredOrderID = typed.ID[typed.Plain[order], atomicgen.ID]
//
//	stored := typed.From[StoredOrderID](id.Bare())
//	id = typed.From[OrderID](stored.Bare())
type Plain[E Entity] struct{}

// Prefix returns the prefix of E.
func (Plain[E]) Prefix() string { return E{}.Prefix() }

// NewKeyring returns a keyring that writes with secrets[current], and reads with
// any of up to 32. Text names its secret by that index, so a retired secret keeps
// its place as nil. Each of the others is at least 16 random bytes, and is copied.
// Errors match [atomicgen.ErrArgument].
func NewKeyring(current int, secrets ...[]byte) (*Keyring, error) {
	return newKeyring(keyed.NewSecrets(current, secrets))
}

// ParseKeyring is [NewKeyring] for the list that the atomicgen command reads too.
// Each entry is a secret's number, ':' and its bytes in hexadecimal. Commas or
// white space separate them, and the first is the current secret.
//
//	1:f3b1…,0:9c07…
func ParseKeyring(list string) (*Keyring, error) { return newKeyring(keyed.ParseSecrets(list)) }

func newKeyring(secrets keyed.Secrets, err error) (*Keyring, error) {
	if err != nil {
		return nil, err
	}
	r := &Keyring{secrets: secrets}
	r.derived.Store(&map[string]*keyed.Keys{})
	return r, nil
}

func (r *Keyring) keys(prefix string) (*keyed.Keys, error) {
	if r == nil || r.secrets == nil {
		return nil, errorf(atomicgen.ErrArgument, "the entity %q has no keyring: its method must be Keyring() *typed.Keyring, and return one from NewKeyring or ParseKeyring", prefix)
	}
	if keys := (*r.derived.Load())[prefix]; keys != nil {
		return keys, nil
	}
	keys, err := r.secrets(prefix)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	derived := maps.Clone(*r.derived.Load())
	derived[prefix] = keys
	r.derived.Store(&derived)
	return keys, nil
}

type keyedEntity interface{ Keyring() *Keyring }

// asKeyed returns nil for an entity with plain text. It asks a pointer, so that a
// method with a pointer receiver is not passed over.
func asKeyed[E Entity]() keyedEntity { return pointerAsKeyed(new(E)) }

// pointerAsKeyed is not generic, because generic code is compiled in its caller's package,
// where the calls of reflect would not be inlined.
func pointerAsKeyed(pointer any) keyedEntity {
	if reflect.TypeOf(pointer).NumMethod() == 1 { // most entities have only Prefix
		return nil
	}
	if entity, ok := pointer.(keyedEntity); ok {
		return entity
	}
	if _, ok := reflect.TypeOf(pointer).MethodByName("Keyring"); ok {
		return misdeclared{}
	}
	return nil
}

// misdeclared stands in for an entity whose Keyring method has the wrong type. Its
// author meant to hide its IDs, so it must fail and not have plain text.
type misdeclared struct{}

func (misdeclared) Keyring() *Keyring { return nil }

// appendKeyed appends what follows the prefix.
func (id *Core[E, K]) appendKeyed(b []byte, ring *Keyring, prefix string) ([]byte, error) {
	keys, err := ring.keys(prefix)
	if err != nil {
		return b, err
	}
	block, valid := keyed.Block{}, true
	switch bare := any(&id.BareID).(type) {
	case *atomicgen.ID:
		block, valid = keyed.BlockOf(*bare), *bare >= 0
	case *atomicgen.Kairos:
		block = keyed.Block(*bare)
		valid = block.IsKairos()
	case *atomicgen.ULID:
		block = keyed.Block(*bare)
	case *atomicgen.UUID:
		block = keyed.Block(*bare)
	}
	if !valid {
		return b, errorf(atomicgen.ErrRange, "an ID of the entity %q is negative or too wide", prefix)
	}
	return keys.Append(b, &block), nil
}

// setKeyed reads what follows the prefix. An error leaves id unchanged.
func (id *Core[E, K]) setKeyed(s string, ring *Keyring, prefix string) error {
	keys, err := ring.keys(prefix)
	if err != nil {
		return err
	}
	var block keyed.Block
	if err := keys.Parse(&block, s); err != nil {
		return err
	}
	switch bare := any(&id.BareID).(type) {
	case *atomicgen.ID:
		if !block.IsID() {
			return keyed.Forged(s)
		}
		*bare = block.ID()
	case *atomicgen.Kairos:
		if !block.IsKairos() {
			return keyed.Forged(s)
		}
		*bare = atomicgen.Kairos(block)
	case *atomicgen.ULID:
		*bare = atomicgen.ULID(block)
	case *atomicgen.UUID:
		*bare = atomicgen.UUID(block)
	}
	return nil
}
