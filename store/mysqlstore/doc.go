// Package mysqlstore keeps the records of leased worker IDs, and counters, in MySQL or
// MariaDB. Make a store from your application's [*sql.DB], which must use the driver
// github.com/go-sql-driver/mysql, and pass it to [worker.Acquire].
//
//	db, err := sql.Open("mysql", "app@tcp(db.example)/orders")
//	...
//	store := mysqlstore.New(db)
//
// # Connections
//
// The store works whatever the DSN says about found rows, autocommit, isolation or
// character sets. Each statement commits by itself, so a client that freezes holds no lock.
//
// The store opens one connection of its own for records, and one for counters, through
// the pool's connector. So a renewal is not held up by a pool that has reached its
// SetMaxOpenConns, or whose connections are dead after a failover. Stores on one pool share
// the two connections. Each closes 3 s after its last call, whether or not the pool has
// been closed.
//
// The store borrows a connection from the pool only while it cannot connect. Such a call
// takes two more statements, or four if it has to change the session's settings and put
// them back. It fails if the application has left a transaction open on the connection.
//
// A write may be waiting for a lock or for a semi-synchronous replica when the store gives
// up on it. The write then goes on in the server, and keeps a connection there. So that
// such writes cannot fill the server, the store looks for them in the process list before
// it sends another. It leaves at most one for each row, and two for each table.
//
// # The tables
//
// The first write creates the table of records in the DSN's database. A user that may not
// create tables gets [ErrNoTable], unless you have run this beforehand:
//
//	CREATE TABLE atomicgen_records (
//		namespace  VARBINARY(200) NOT NULL,
//		record_key VARBINARY(32) NOT NULL,
//		value      BLOB NOT NULL,
//		revision   BIGINT NOT NULL DEFAULT 1,
//		PRIMARY KEY (namespace, record_key)
//	) ENGINE = InnoDB;
//	GRANT SELECT, INSERT, UPDATE ON atomicgen_records TO app;
//
// [Store.Counter] uses a second table in the same way:
//
//	CREATE TABLE atomicgen_counters (
//		name  VARBINARY(220) PRIMARY KEY,
//		value BIGINT UNSIGNED NOT NULL
//	) ENGINE = InnoDB;
//	GRANT SELECT, INSERT, UPDATE ON atomicgen_counters TO app;
//
// # Durability
//
// A commit survives a crash only under innodb_flush_log_at_trx_commit=1. If the binary log
// is on, it also needs sync_binlog=1. Both are settings of the whole server, so the store
// cannot raise them for its own session.
//
// Records are also lost if you delete rows, restore a backup, or promote a replica that
// lags. Even a semi-synchronous replica can lag, once the primary's wait for it has timed
// out. Leases learn of a restart, a failover or a restore through [Store.DescribedSwap].
package mysqlstore
