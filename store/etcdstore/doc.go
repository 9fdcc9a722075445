// Package etcdstore keeps the records of leased worker IDs in etcd. Make a store from
// an etcd client with [New], and pass it to [worker.Acquire].
//
// Use etcd 3.4.21, 3.5.5 or later. In earlier versions, a single member can lose a write
// that it has acknowledged. Run etcd with --auto-compaction-retention. Each renewal adds a
// revision, so without compaction the database grows until etcd refuses writes.
//
// By default, etcd's client waits up to two minutes between attempts to reconnect, which
// is longer than a lease lasts. docs/stores.md has settings that reconnect in time.
//
// # Durability
//
// Every write is one transaction, so it passes through Raft and survives the loss of any
// minority of the members. A read is a linearizable Get, which writes nothing. The store
// does not use etcd's own leases, because their keep-alives bypass Raft.
//
// Restoring a snapshot takes records back and leaves no sign of it. See
// [worker.WithLossyStore] for how to stay safe through that.
//
// # Keys
//
// A record's key has this form, which will not change:
//
//	PREFIX NAMESPACE "/" KEY
//
// PREFIX is "atomicgen/" by default. In NAMESPACE, '%' is written "%25" and '/' is
// written "%2F". The etcd user needs read and write permission on the prefix.
//
// On js/wasm, where etcd's client does not build, the package is empty.
package etcdstore
