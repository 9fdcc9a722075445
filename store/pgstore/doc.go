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
// If the application holds every connection of the pool for 100 ms, the store
// opens up to two of its own, with the pool's settings, and closes them after
// use. So handlers that wait for an ID inside a transaction cannot block the
// renewal that they are waiting for.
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
// PostgreSQL reports success for a commit whose wait for a synchronous standby
// was cancelled. The store makes that an error, but see [DB].
//
// Whatever loses a commit can cause duplicate IDs: fsync=off, an UNLOGGED table,
// deleting rows or the table, restoring a backup, or failing over to a standby
// that was not synchronous (none is, under synchronous_commit=local).
// [Store.CheckDurability] looks for the settings, and [worker.WithLossyStore]
// keeps leases apart when they cannot be changed.
package pgstore
