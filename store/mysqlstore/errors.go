package mysqlstore

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// Match these with [errors.Is].
var (
	// ErrReadOnly reports a write to a replica, or in a read-only session.
	ErrReadOnly = errors.New("the server or the session is read-only; connect to the primary")
	// ErrNoTable reports a table that is missing and that the user may not
	// create. The package documentation has the DDL.
	ErrNoTable = errors.New("the table is missing and cannot be created")
)

// The server's error numbers.
const (
	recordChanged         = 1020
	nodeNotReady          = 1047 // Galera, on a node that has not synced or has no quorum
	serverShutdown        = 1053
	duplicateKey          = 1062
	syntaxError           = 1064
	unknownError          = 1105
	unknownTable          = 1109
	tableAccessDenied     = 1142
	noSuchTable           = 1146
	unknownVariable       = 1193
	deadlock              = 1213 // also a conflict with another Galera node
	privilegeNeeded       = 1227
	notSupported          = 1235
	readOnlyOption        = 1290
	noSuchFunction        = 1305
	routineAccessDenied   = 1370
	transactionInProgress = 1568
	readOnlyTransaction   = 1792
	readOnlyMode          = 1836
	connectionKilled      = 1927 // MariaDB
	groupConflict         = 3101 // Group Replication
	featureDisabled       = 3167
)

func hasNumber(err error, numbers ...uint16) bool {
	var refusal *mysql.MySQLError
	return errors.As(err, &refusal) && slices.Contains(numbers, refusal.Number)
}

// isUnavailable reports a query for something that the server lacks or hides, as
// those that imitate MySQL may.
func isUnavailable(err error) bool {
	return hasNumber(err, syntaxError, unknownError, unknownTable, tableAccessDenied, noSuchTable, unknownVariable,
		notSupported, noSuchFunction, routineAccessDenied, featureDisabled)
}
