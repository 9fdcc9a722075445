// Package counter hands out dense int64 IDs, such as 1001, 1002 and 1003, that hold no
// time. The counter is kept in a database. An [Allocator] reserves a block of IDs from
// it, and hands them out from memory.
//
// An Allocator is safe for concurrent use. Its IDs are unique among all users of the
// counter, as long as the database keeps the writes that it has acknowledged. They are
// not consecutive, because a process that ends leaves the rest of its blocks unused.
// IDs from different processes are not in the order of time.
//
// A counter is only as durable as its server, like a database sequence. If a failover or
// a restore loses a reservation, its IDs can be handed out again. The waits that keep a
// lease of package worker safe through such a loss do not protect a counter, which can
// only report the loss afterwards.
//
// A [Source] says where a counter is kept. Packages pgstore, mysqlstore and redisstore
// provide sources. You must make a counter with [Create] before its first use, so that a
// counter which the database has lost does not start again by itself.
//
// # A counter that goes back
//
// Each source also notes its last reservation in the database, under a random name of
// its own. That note is called a witness. A wipe or a rollback takes the witness back
// along with the counter. So the source can report [ErrRegressed] even if other
// processes have since taken the counter past its old value.
//
// A wipe is always noticed. Lesser damage can be missed in two ways:
//
//   - A counter keeps about 256 witnesses, and later processes have to share them. After
//     a rollback, each new process that takes the counter past an old process's last
//     reservation has 1 chance in 256 of hiding the rollback from that process.
//   - Someone may lower only the counter's row or sequence, and leave the witnesses. If
//     a user that writes no witnesses then takes the counter past a process's last
//     reservation, nothing is left to show the damage. Such a user is an INSERT that
//     calls nextval itself, or a process of the first release.
//
// # Earlier releases
//
// Some earlier releases create a missing counter when they first use it, so their
// processes may start a lost counter again and report no error. CHANGELOG.md says which.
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
