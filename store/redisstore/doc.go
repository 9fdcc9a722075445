// Package redisstore keeps the records of leased worker IDs, and counters, in Redis.
// Make a store from your application's go-redis client, and pass it to [worker.Acquire].
// The client may be for a single server, Sentinel or Redis Cluster.
//
//	client := redis.NewClient(&redis.Options{Addr: "redis.example:6379"})
//	store := redisstore.New(client)
//
// # What the server must do
//
// A server that forgets a record can cause duplicate IDs, and by default Redis
// forgets its latest writes in a crash. The store returns [ErrUnsafeServer]
// unless the server has
//
//	appendonly yes
//	appendfsync always
//	no-appendfsync-on-rewrite no
//
// and either no maxmemory or a maxmemory-policy other than allkeys-*. The store's keys
// never expire, so the volatile-* policies are safe. The store also refuses a server
// that denies CONFIG GET, as many hosted ones do, and a [redis.Ring], which moves keys to
// another shard when one is down. [AcceptDataLoss] turns all of these checks off. On a
// hosted server, use it together with [worker.WithLossyStore].
//
// Every call but the read of a record checks the settings, on the same connection and in
// the same round trip. So if a server is reconfigured, restarted or replaced with unsafe
// settings, no write to it succeeds, and a lease finds out at its next renewal, within
// 3 s. The store accepts the server again as soon as the settings are right. It cannot
// tell whether the server lost records in the meantime.
//
// In a cluster, a call checks the master that serves it. The first call checks every
// master that has slots, and needs them all to answer. So does a call that is redirected,
// or that follows a refusal.
//
// No setting keeps records safe in a failover, because Redis replicates asynchronously.
// Records are also lost if you run FLUSHALL, delete the keys or restore a backup, or if
// Redis crashes between appendonly being turned on and its first append-only file being
// complete. Leases learn of a restart or a failover through [Store.DescribedSwap].
//
// # Keys and commands
//
// The records of a namespace are the fields of one hash, whose name is
// "atomicgen:records:" followed by the namespace. Every call is a Lua script on that key
// alone, so it is atomic and never spans cluster slots. The ACL below is enough. Add
// +cluster|slots and +asking in a cluster, and +select for a database other than 0.
//
//	~atomicgen:* +eval +hget +hgetall +hset +hdel +config|get +info +time
//
// A counter has two keys: "atomicgen:{counter:NAME}:value", and the hash
// "atomicgen:{counter:NAME}:state". The keys of a sharded counter have "shard:" in place
// of "counter:". Counters also need +get +incrby +setnx +hsetnx.
//
// # The client
//
// The client needs no special options. The store's scripts go to the master even if the
// client routes reads to replicas, and a call that reaches a read-only replica is an error.
// A call returns when its context ends, with or without ContextTimeoutEnabled. It is safe
// for go-redis to send a write again after a lost reply. The second write finds its own
// value and succeeds, or reports the value that has replaced it since.
//
// The store opens one connection of its own for records, and one for counters. They have
// the client's address, dialer and credentials, but none of its hooks. In a cluster, the
// store has them to each master. So a renewal is not held up by the application's blocking
// commands, or by its dead connections after a failover. The store uses the application's
// client only while it cannot connect. Stores on one client share the two connections. Each
// closes 3 s after its last call, whether or not the client has been closed.
//
// Under Sentinel, the store asks for the master's address every 3 s, in the background, and
// reconnects when that changes. go-redis can ask only by dialling, so each question briefly
// opens one more connection.
package redisstore
