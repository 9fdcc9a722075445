// Package mysqlstore keeps worker records and counters in MySQL or MariaDB,
// through the caller's own [*sql.DB] on github.com/go-sql-driver/mysql.
//
//	db, err := sql.Open("mysql", "app@tcp(db.example)/orders")
//	...
//	store := mysqlstore.New(db)
//
// The store is right whatever the DSN says about found rows, autocommit,
// isolation or character sets. Each statement commits by itself, so a client
// that freezes holds no lock.
//
// The store opens one connection of its own for records, and one for counters, through
// the pool's connector. So neither a failover nor handlers that have used up
// SetMaxOpenConns hold up a renewal. Stores on one pool share them, and each closes 3 s
// after its last call, whether or not the pool has been closed. A call borrows from the
// pool only while the store cannot connect. It then puts back the session's settings,
// and fails if it finds that the application has left a transaction open.
//
// # The tables
//
// The first write creates its table in the DSN's database. For a user that may
// not create tables, and otherwise gets [ErrNoTable], run this beforehand:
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
// A commit survives a crash only under innodb_flush_log_at_trx_commit=1, and
// with a binary log also sync_binlog=1. Both are the server's own settings, which
// a session cannot raise. Deleting rows, restoring a backup or promoting a replica
// that lags also makes the store forget. A semi-synchronous one can lag too, once its
// timeout has passed. [Store.DescribedSwap] shows a lease the restart, failover or restore.
package mysqlstore
