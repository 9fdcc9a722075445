// Package scope works out, from a namespace's records, which worker IDs the
// command may take when it is given no range.
//
// A fleet may be kept to a range because generators that the store knows nothing
// of use the other IDs. Its holders declare that range in their records. A holder
// of one fixed ID, or of an earlier release, declares none. Its own ID says nothing
// of the next, so beside such holders no ID is known to be safe.
package scope

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/atomicgen/atomicgen/worker"
)

var errUndeclared = errors.New("its holders declare no range, and generators outside the store may use any other ID")

// A Namespace is a namespace's records at one moment.
type Namespace struct {
	// All is every worker ID of the layout.
	All     worker.Range
	Records []worker.Record
	Now     time.Time
}

// IsLease reports whether a record is a lease's, past or present. A reservation's
// range is often one that was kept apart from the fleet's.
func IsLease(r worker.Record) bool { return r.State != worker.Reserved }

// Undeclared reports whether a record declares no range.
func Undeclared(r worker.Record) bool { return r.Range == worker.Range{} }

func (n Namespace) isLive(r worker.Record) bool {
	return r.State == worker.Held && r.Ceiling.After(n.Now)
}

func (n Namespace) leases(match func(worker.Record) bool) []worker.Record {
	return slices.DeleteFunc(slices.Clone(n.Records), func(r worker.Record) bool { return !IsLease(r) || !match(r) })
}

// ForLease returns the range of a new lease: the IDs that every live holder's range
// has, or with no live holder the latest range that was declared.
func (n Namespace) ForLease() (worker.Range, error) {
	if live := n.leases(n.isLive); len(live) > 0 {
		return intersect(live)
	}
	return n.latestRange(func(r worker.Record) bool { return !Undeclared(r) }), nil
}

// ForReservation is like ForLease, but also keeps to a range that the fleet has
// since dropped. A backfill makes IDs in the past, when the rest were still in use.
func (n Namespace) ForReservation() (worker.Range, error) {
	within, err := n.ForLease()
	if err != nil || within != n.All {
		return within, err
	}
	return n.latestRange(func(r worker.Record) bool { return !Undeclared(r) && r.Range != n.All }), nil
}

// Allows reports whether the other live holders' ranges have an ID that has just
// been taken.
func (n Namespace) Allows(id int) bool {
	others := n.leases(func(r worker.Record) bool { return n.isLive(r) && r.Worker != id })
	if len(others) == 0 {
		return true
	}
	within, err := intersect(others)
	return err == nil && within.First <= id && id <= within.Last
}

// latestRange returns the range of the latest lease that matches, or else All.
func (n Namespace) latestRange(match func(worker.Record) bool) worker.Range {
	leases := n.leases(match)
	if len(leases) == 0 {
		return n.All
	}
	return slices.MaxFunc(leases, func(a, b worker.Record) int { return lastActive(a).Compare(lastActive(b)) }).Range
}

// lastActive allows for a lease that issued nothing, whose ceiling may be far older.
func lastActive(r worker.Record) time.Time {
	if r.Started.After(r.Ceiling) {
		return r.Started
	}
	return r.Ceiling
}

// intersect returns the IDs that all the declared ranges have. It fails if there are none.
func intersect(holders []worker.Record) (worker.Range, error) {
	holders = slices.DeleteFunc(holders, Undeclared)
	if len(holders) == 0 {
		return worker.Range{}, errUndeclared
	}
	high := slices.MaxFunc(holders, func(a, b worker.Record) int { return a.Range.First - b.Range.First })
	low := slices.MinFunc(holders, func(a, b worker.Record) int { return a.Range.Last - b.Range.Last })
	if high.Range.First > low.Range.Last {
		return worker.Range{}, fmt.Errorf("its holders' ranges have no ID in common: worker %d keeps to %d-%d, and worker %d to %d-%d",
			low.Worker, low.Range.First, low.Range.Last, high.Worker, high.Range.First, high.Range.Last)
	}
	return worker.Range{First: high.Range.First, Last: low.Range.Last}, nil
}
