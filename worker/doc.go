// Package worker gives each process of a fleet a worker ID, so that 64-bit IDs
// stay unique through crashes, pauses, partitions and wrong clocks.
//
// [Acquire] returns a [Lease], which is used like a generator and is safe for
// concurrent use. Issuing an ID never touches the [Store].
//
// # The guarantee
//
// Each worker ID has one durable record with a ceiling, changed only by
// compare-and-swap. A holder raises the ceiling before it uses the time, and
// issues only ticks above its predecessor's ceiling and up to its own. So
// holders' ticks never overlap, whatever their clocks say. Clocks only decide
// when a worker ID looks free: a wrong one costs availability, not uniqueness.
//
// The guarantee covers one namespace of one store. It is void if a running
// process is cloned, or if a fixed worker ID is used beside leased ones.
//
// # Stores that forget
//
// A failover, a restore or a wipe can make a store forget a holder. So each holder
// checks its record every second, writes it again if it has to, and reports
// [EventRollback]. A new claim waits 1.5 s before it is used, which is time for a
// forgotten holder to find it and stop. If the store shows a sign of such a loss, the
// claim waits up to 11 s, by when a holder with the default TTL has stopped even if it
// cannot reach the store. The long wait needs clocks that agree to within a second, and
// the short one, to within half of that less a round trip.
//
// [WithLossyStore] makes every claim take the long wait, and [WithTrustedStore]
// skips both. docs/fleet.md lists the cases that are not covered.
package worker
