// Package pgstore keeps worker records and counters in PostgreSQL, through the caller's own
// pgx pool.
//
//	pool, err := pgxpool.New(ctx, "postgres://app@db.example/orders")
//	...
//	store := pgstore.New(pool)
//
// The pool needs no special settings. Each call is one statement in a
// transaction of its own, with no named prepared statement and no session
// state. So the store works behind PgBouncer's transaction pooling and under any
// default isolation level, and a client that freezes holds no lock.
//
// The store opens one connection of its own for records, and one for counters, with
// the pool's settings and hooks. So neither a failover nor handlers that wait for an
// ID inside a transaction hold up a renewal. Among several hosts, these go to the first
// to answer that takes writes. Stores on one pool share them, and each closes 3 s after
// its last call, whether or not the pool has been closed. A call borrows from the pool
// only while the store cannot connect.
//
// PgBouncer refuses a connection that sets search_path, statement_timeout or
// lock_timeout. Use [WithSchema] for the first, or set any of them on the role. If it
// is told to ignore search_path, its clients use another table than direct ones.
//
// A program that uses database/sql gives the same DSN to pgxpool.New.
//
// # The table
//
// The first swap creates the table if it is missing, which is safe when many
// processes start together. No DDL is attempted while it exists. For a role that
// may not create tables, and otherwise gets [ErrNoTable], run this beforehand:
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
// Beside each counter are up to about 256 rows with a tab in their names. They
// show a source whether its last reservation has been lost; leave them alone.
//
// A table is found on the search_path. Processes that find different tables
// do not coordinate, so if their paths may differ, as the default "$user" does
// between roles with schemas of their own, use [WithSchema].
//
// # Durability
//
// A swap returns once its commit is on disk. Where synchronous_commit is off,
// the swap turns it on for its own transaction. Any other level is kept.
//
// PostgreSQL reports success, with a warning, for a commit whose wait for a
// synchronous standby was cancelled. The store makes that an error. It cannot if a
// proxy drops the warning, if the wait ends because synchronous_standby_names is
// emptied, or, behind a wrapper (see [DB]), if another session cancels it.
//
// These lose commits: fsync=off, an UNLOGGED table, deleting rows or the table,
// restoring a backup, and failing over to a standby that was not synchronous (none
// is, under synchronous_commit=local). [Store.CheckDurability] looks for the settings,
// and [Store.DescribedSwap] shows a lease the restart, failover or restore.
package pgstore
