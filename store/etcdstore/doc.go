// Package etcdstore keeps worker records in etcd 3.4.21, 3.5.5 or later. Before
// those, a single member can lose a write that it has acknowledged.
//
// Every change is one transaction, so it passes through Raft and survives the
// loss of any minority of members. A read is a linearizable Get, which writes
// nothing. etcd's leases are not used: their keep-alives bypass Raft. Restoring
// a snapshot rolls records back; see worker.WithLossyStore.
//
// The layout of keys is permanent:
//
//	PREFIX NAMESPACE "/" KEY
//
// PREFIX is "atomicgen/" by default. In NAMESPACE, '%' is written "%25" and '/'
// is written "%2F". A user needs read and write permission on the prefix.
//
// Each renewal adds a revision, so run etcd with --auto-compaction-retention,
// or its history grows until it refuses writes.
//
// By default the client waits up to two minutes between attempts to reconnect.
// docs/stores.md has settings that recover within a lease.
//
// On js/wasm, where etcd's client does not build, the package is empty.
package etcdstore
