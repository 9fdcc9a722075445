// Package pgstore keeps the records of leased worker IDs, and counters, in PostgreSQL.
// Make a store from your application's pgx pool, and pass it to [worker.Acquire].
//
//	pool, err := pgxpool.New(ctx, "postgres://app@db.example/orders")
//	...
//	store := pgstore.New(pool)
//
// A program that uses database/sql can make a pgx pool from the same connection string.
//
// # Connections
//
// The pool needs no special settings. Each call is one statement in a transaction of
// its own, with no named prepared statement and no session state. So the store works
// behind PgBouncer's transaction pooling and under any default isolation level, and a
// client that freezes holds no lock.
//
// The store opens one connection of its own for records, and one for counters, with the
// pool's settings and hooks. So a renewal is not held up by a pool whose connections are
// all busy, or dead after a failover. If the pool names several hosts, the store uses the
// first one that answers and takes writes. It borrows from the pool only while it cannot
// connect. Stores on one pool share the two connections. Each closes 3 s after its last
// call, whether or not the pool has been closed.
//
// PgBouncer refuses a connection that sets search_path, statement_timeout or
// lock_timeout. Set these on the role, or use [WithSchema] in place of search_path. Do
// not tell PgBouncer to ignore search_path, because its clients could then use another
// table than clients that connect directly.
//
// # The tables
//
// The first write creates the table of records if it is missing, which is safe even if
// many processes start together. The store runs no DDL while the table exists. A role that
// may not create tables gets [ErrNoTable], unless you have run this beforehand:
//
//	CREATE TABLE atomicgen_records (
//		namespace text COLLATE "C" NOT NULL,
//		key       text COLLATE "C" NOT NULL,
//		value     text NOT NULL,
//		PRIMARY KEY (namespace, key)
//	);
//	GRANT SELECT, INSERT, UPDATE ON atomicgen_records TO app;
//
// [Store.Counter] and [Store.Sequence] use a second table in the same way:
//
//	CREATE TABLE atomicgen_counters (
//		name  text COLLATE "C" PRIMARY KEY,
//		value bigint NOT NULL CHECK (value >= 0)
//	);
//	GRANT SELECT, INSERT, UPDATE ON atomicgen_counters TO app;
//
// Beside each counter are up to about 256 rows with a tab in their names. Leave them
// alone: they let a process tell whether its last reservation has been lost.
//
// The store finds its tables on the search_path, and processes that find different
// tables do not coordinate. Use [WithSchema] if their paths may differ. The default path
// starts with "$user", so it differs between roles that have schemas of their own.
//
// # Durability
//
// A write returns once its commit is on disk. If synchronous_commit is off, the store
// turns it on for its own transaction. It keeps any other level.
//
// If a commit's wait for a synchronous standby is cancelled, PostgreSQL reports success
// with a warning. The store treats that as an error. It cannot tell in three cases:
//
//   - A proxy drops the warning.
//   - The wait ends because synchronous_standby_names has been emptied.
//   - The store was given a wrapper of a pool (see [DB]), and another session cancels the wait.
//
// Commits can be lost under fsync=off or in an UNLOGGED table. They are also lost if you
// delete rows or the table, restore a backup, or fail over to a standby that was not
// synchronous. Under synchronous_commit=local, no standby is synchronous.
// [Store.CheckDurability] looks for the unsafe settings. Leases learn of a restart, a
// failover or a restore through [Store.DescribedSwap].
package pgstore
