// Package redisstore keeps worker records and counters in Redis, through the caller's own
// go-redis client: a single server, Sentinel or Redis Cluster.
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
// and either no maxmemory or a maxmemory-policy other than allkeys-*. The keys
// never expire, so the volatile-* policies are safe. It also refuses a server
// that denies CONFIG GET, as many hosted ones do, and a [redis.Ring], which moves
// keys to another shard when one is down. [AcceptDataLoss] turns all this off.
// On a hosted server, use it together with [worker.WithLossyStore].
//
// The settings are read with every call but a record's read, on the same connection
// and in the same round trip. So no write counts on a server that has been reconfigured,
// restarted or replaced unsafely, and a holder finds out at its next renewal, within 3 s.
// The server is accepted as soon as it is put right, even if it lost records meanwhile,
// which the store cannot tell. In a cluster a call checks the master that serves it.
// The first call, and one that follows a refusal or is redirected, checks every master
// that has slots, and needs them all to answer.
//
// No setting protects against a failover, because Redis replicates
// asynchronously. That can lose records, as can FLUSHALL, deleting the keys,
// restoring a backup, or a crash after appendonly is turned on and before the
// first append-only file is complete. [Store.DescribedSwap] shows a lease the
// restart or failover.
//
// # Keys and commands
//
// A namespace is one hash, named "atomicgen:records:" followed by the namespace,
// with a field for each record. Every call is a Lua script on that key alone,
// so it is atomic and never spans cluster slots. This ACL is enough, with
// +cluster|slots and +asking added in a cluster, and +select for a database
// other than 0:
//
//	~atomicgen:* +eval +hget +hgetall +hset +hdel +config|get +info +time
//
// A counter is "atomicgen:{counter:NAME}:value" and a hash that ends in ":state".
// A shard has "shard:" in place of "counter:". They also need +get +incrby
// +setnx +hsetnx.
//
// # The client
//
// The client needs no special options. Scripts go to the master even if it
// routes reads to replicas, and a swap sent to a read-only replica is an error.
// A call returns when its context ends, with or without ContextTimeoutEnabled.
// If go-redis sends a swap again after a lost reply, the swap finds its own value
// and succeeds, or reports the value that has replaced it since.
//
// The store opens one connection of its own for records, and one for counters, with
// the client's address, dialer and credentials but none of its hooks. In a cluster it
// has them to each master. So neither a failover nor the application's blocking commands
// hold up a renewal. Stores on one client share them, and each closes 3 s after its
// last call, whether or not the client has been closed. A call uses the application's
// client only while the store cannot connect.
//
// Under Sentinel the store asks for the master every 3 s, in the background, and moves
// when that changes. go-redis can only ask by dialling, so each question briefly opens
// one more connection.
package redisstore
