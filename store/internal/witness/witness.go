// Package witness lets a counter's source tell that the store has forgotten a
// reservation.
//
// The counter's value alone cannot show that, because after a wipe or a rollback other
// users can take it past the old value again. So each source also writes the last value
// that it reserved under a random ID of its own, which is called its witness. Whatever
// takes the counter back takes the witness back too, and other sources do not raise it again.
package witness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/atomicgen/atomicgen/counter"
)

// Limit bounds a counter's witnesses, which are never deleted. Beyond it a new
// source shares one at random. A wipe still shows, since no ID is made twice. A
// rollback is missed only if a source that shares the witness overtakes it.
const Limit = 256

// These match counter.ErrMissing, and say what to do about it.
var (
	// ErrMissing is for a counter that the command can create.
	ErrMissing = Missing("`atomicgen new --kind counter --create --first N`")
	// ErrMayNotCreate is from Create, on a store that forbids it.
	ErrMayNotCreate = fmt.Errorf("%w, and ExistingCountersOnly (create_counters=false in a URL) forbids creating it", counter.ErrMissing)
)

// Missing returns the error for a counter that does not exist, given the ways to
// create it other than counter.Create.
func Missing(otherWays ...string) error {
	ways := strings.Join(append([]string{"counter.Create"}, otherWays...), " or ")
	return fmt.Errorf("%w; create it with %s, and if it was ever used, start it above every ID issued", counter.ErrMissing, ways)
}

// Overflow returns the error for a counter that has no room for n more IDs.
func Overflow(n int) error {
	return fmt.Errorf("%w: fewer than %d IDs are left", counter.ErrOverflow, n)
}

// A Witness is what a source expects to find in the store.
type Witness struct {
	// ID is 16 hex digits.
	ID string
	// Seen is the highest value that the source has reserved, or 0. Neither the
	// counter nor the stored witness may be lower.
	Seen int64
}

// Regressed returns the error for a store that does not show what w expects.
func (w Witness) Regressed() error {
	return fmt.Errorf("%w: it had reached %d", counter.ErrRegressed, w.Seen)
}

// A Memory holds one source's witness. It is safe for concurrent use.
type Memory struct {
	mu      sync.Mutex
	witness Witness
}

// Load returns the witness. The first call chooses it, given the IDs in use.
func (m *Memory) Load(ctx context.Context, list func(context.Context) ([]string, error)) (Witness, error) {
	m.mu.Lock()
	known := m.witness
	m.mu.Unlock()
	if known.ID != "" {
		return known, nil
	}
	ids, err := list(ctx)
	if err != nil {
		return Witness{}, err
	}
	id := fmt.Sprintf("%016x", rand.Uint64())
	if len(ids) >= Limit {
		id = ids[rand.IntN(len(ids))]
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.witness.ID == "" { // or else a concurrent call has chosen
		m.witness.ID = id
	}
	return m.witness, nil
}

// Raise records a value that the store has acknowledged.
func (m *Memory) Raise(value int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.witness.Seen = max(m.witness.Seen, value)
}
