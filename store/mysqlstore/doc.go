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
// If the application limits its pool with SetMaxOpenConns, open another for the
// store. Otherwise handlers that wait for an ID can hold every connection, while
// the renewal that they wait for needs one.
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
// that lags also makes the store forget.
package mysqlstore
