// Package worker gives each process of a fleet its own worker ID, the number that
// keeps its 64-bit IDs apart from those of other processes. The IDs stay unique through
// crashes, pauses, network failures and wrong clocks.
//
// [Acquire] claims a free worker ID in a [Store] that the processes share, and returns a
// [Lease], which renews the claim in the background:
//
//	lease, err := worker.Acquire(ctx, store, atomicgen.Snowflake, worker.WithNamespace("orders"))
//	if err != nil {
//		return err
//	}
//	defer lease.Close()
//
//	id, err := lease.Next()
//
// A Lease is safe for concurrent use, and issuing an ID never touches the store. Give
// Acquire at least 15 s, because it waits for the reasons under "Stores that forget".
//
// # The guarantee
//
// The process that has leased a worker ID is its holder. The store keeps one record for
// each worker ID, which is changed only by compare-and-swap. The record has a ceiling,
// a time a little way ahead that the holder raises at each renewal. A holder issues
// only IDs whose times are above the previous holder's ceiling and no later than its
// own. So two holders never use the same time, whatever their clocks say. Clocks only
// decide when a worker ID looks free, so a wrong clock can interrupt a lease but cannot
// cause a duplicate.
//
// The guarantee covers one namespace, which is a named set of worker IDs in one store.
// It is void if a running process is cloned, or if a generator with a fixed worker ID
// runs beside leased ones.
//
// # Stores that forget
//
// A failover, a restore or a wipe can make a store forget a holder that is still running.
// So each holder checks its record every second. If the record has gone back, the holder
// writes it again and reports [EventRollback].
//
// A new claim waits 1.5 s before it is used, which gives a forgotten holder time to find
// the claim and stop. If the store shows a sign that it has lost writes, the claim waits
// up to 11 s. By then a holder with the default TTL has reached its ceiling, even if it
// cannot reach the store. The long wait works if the machines' clocks agree to within a
// second. The short wait works if they agree to within half a second, less one round
// trip to the store.
//
// [WithLossyStore] makes every claim take the long wait, and [WithTrustedStore]
// skips both waits. docs/fleet.md lists the cases that are not covered.
//
// # Earlier releases
//
// Processes of different releases can share a namespace. But if the store forgets a
// holder, and either that holder or the process that claims its worker ID is of an
// earlier release, the two can issue the same IDs. Finishing the upgrade ends that risk.
//
// A namespace may have a record named "history", which an earlier release wrote. This
// release neither reads nor changes it.
package worker
