package worker

import (
	"errors"
	"fmt"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/errs"
)

// Match these with [errors.Is]. Bad arguments match the errors of package atomicgen.
var (
	// ErrAllHeld reports that no worker ID that was asked for is free.
	ErrAllHeld = errors.New("worker: no worker ID is free")
	// ErrLapsed reports that a lease has reached its ceiling. The lease
	// recovers by itself. The error also wraps the reason, if one is known.
	ErrLapsed = errors.New("worker: the lease has lapsed")
	// ErrClockAhead reports a host whose clock is over 5 minutes ahead of the store's.
	// A lease on it would make worker IDs useless to the rest.
	ErrClockAhead = errors.New("worker: this host's clock is far ahead")
	// ErrStore wraps an error from the store.
	ErrStore = errors.New("worker: the store failed")
	// ErrLayoutMismatch reports a namespace that belongs to another layout.
	ErrLayoutMismatch = errors.New("worker: the namespace has another layout")
	// ErrCorruptRecord reports a record that cannot be trusted.
	ErrCorruptRecord = errors.New("worker: corrupt record")
	// ErrNewerRecord reports a record in a format from a later release.
	ErrNewerRecord = errors.New("worker: record from a newer release")
	// ErrNoAddress reports a machine with no IP address to derive an ID from.
	ErrNoAddress = errors.New("worker: this machine has no global unicast IP address")
)

var errorf = errs.Prefix("worker").Errorf

func storeError(err error) error { return fmt.Errorf("%w: %w", ErrStore, err) }

// isUnreadable reports whether err is about a record that this holder must leave alone.
func isUnreadable(err error) bool {
	return errors.Is(err, ErrCorruptRecord) || errors.Is(err, ErrNewerRecord) || errors.Is(err, ErrLayoutMismatch)
}

// checkWorker returns the root package's error for a zero layout or a worker
// that does not fit.
func checkWorker(l atomicgen.Layout, worker int) error {
	_, err := l.Compose(atomicgen.Parts{Time: l.Epoch(), Worker: worker})
	return err
}
