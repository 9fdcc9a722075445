// Package counter hands out dense int64 IDs from blocks that it reserves in a
// database, for those who want a sequence and not a timestamp.
//
// An [Allocator] is safe for concurrent use. Its IDs are unique among all users
// of the counter, as long as the database keeps what it has acknowledged. They
// are not consecutive: a process that ends leaves the rest of its blocks as a
// gap. Nor are they in time order between processes.
//
// A counter is only as durable as its server, as a sequence is. A failover or a
// restore that loses a reservation repeats its IDs. The waits that keep a lease's IDs
// unique through such a loss do not protect a counter, which can only tell afterwards.
//
// Packages pgstore, mysqlstore and redisstore provide the sources. A counter
// must be made with [Create] before its first use, so that one which a store has
// lost does not start again by itself.
//
// # A counter that goes back
//
// Each source also writes its reservations under a random name of its own, a
// witness, which a wipe or a rollback takes back too. That is how it can report
// [ErrRegressed] however far others have taken the counter since. Damage short of
// a wipe can be missed in two ways:
//
//   - A counter keeps about 256 witnesses, and later processes share them. Each
//     newcomer that overtakes an old process then has 1 chance in 256 of hiding a
//     rollback from it.
//   - If only the row or the sequence is set lower, and something that writes no
//     witnesses then overtakes the process, nothing is left to show it. That is an
//     INSERT's own nextval, or a process of the first release.
package counter

import (
	"context"
	"errors"
)

// Match these with [errors.Is]. Bad arguments match atomicgen.ErrArgument.
var (
	// ErrUnavailable reports that an allocator has no ID left and its source is
	// failing. It wraps the source's error. The allocator keeps trying.
	ErrUnavailable = errors.New("counter: no IDs are left and the source is failing")
	// ErrOverflow reports a counter that has reached its highest value.
	ErrOverflow = errors.New("counter: the counter is exhausted")
	// ErrRegressed reports a counter that has vanished or gone back, and so
	// could repeat IDs. An allocator drops the IDs in hand when it finds out. An
	// operator must set the counter above every ID issued.
	ErrRegressed = errors.New("counter: the counter has vanished or gone back")
	// ErrMissing reports a counter that does not exist: see [Create]. It also
	// matches ErrRegressed, since a lost counter looks like one never created.
	ErrMissing = errorf(ErrRegressed, "the counter does not exist")
	// ErrClosed reports a call on a closed allocator.
	ErrClosed = errors.New("counter: the allocator is closed")
)

// MaxBlock is the most IDs that one reservation may ask for.
const MaxBlock = 1_000_000

// A Range is the IDs from First to Last, inclusive.
type Range struct{ First, Last int64 }

// A Source is a durable counter. It must be safe for concurrent use.
type Source interface {
	// Reserve takes from 1 to n IDs, none negative, that no call has returned
	// before or will again, even after a crash. n is from 1 to MaxBlock.
	Reserve(ctx context.Context, n int) ([]Range, error)
}
