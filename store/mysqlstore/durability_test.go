package mysqlstore_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/mysqlstore"
)

// findings reports a mismatch, where "" wants nothing found.
func findings(t *testing.T, store *mysqlstore.Store, wantWarning, wantError string) error {
	warnings, err := store.CheckDurability(t.Context())
	if (len(warnings) == 0) != (wantWarning == "") || !strings.Contains(strings.Join(warnings, ""), wantWarning) ||
		(err == nil) != (wantError == "") || !strings.Contains(fmt.Sprint(err), wantError) {
		return fmt.Errorf("want %q and %q; got %q and %w", wantWarning, wantError, warnings, err)
	}
	return nil
}

func TestDurabilityAndReplicas(t *testing.T) {
	t.Parallel()
	primary := startServer(t, "--log-bin=binlog", "--sync-binlog=1", "--server-id=1")
	store := mysqlstore.New(primary.admin)
	testenv.WantSwap(t, store, "", "a", "a")
	testenv.Check(t, findings(t, store, "", ""))
	for _, c := range []struct{ statement, bad, good, want string }{
		{"SET GLOBAL innodb_flush_log_at_trx_commit = ", "0", "1", "innodb_flush_log_at_trx_commit is 0"},
		{"SET GLOBAL innodb_flush_log_at_trx_commit = ", "2", "1", "innodb_flush_log_at_trx_commit is 2"},
		{"SET GLOBAL sync_binlog = ", "0", "1", "sync_binlog is 0"},
		{"SET GLOBAL sync_binlog = ", "100", "1", "sync_binlog is 100"},
		{"ALTER TABLE atomicgen_records ENGINE = ", "MyISAM", "InnoDB", "atomicgen_records is not InnoDB"},
	} {
		exec(t, primary.admin, c.statement+c.bad)
		testenv.Check(t, findings(t, store, "", c.want))
		exec(t, primary.admin, c.statement+c.good)
	}
	exec(t, primary.admin, "CREATE USER app IDENTIFIED BY 'app'", "GRANT SELECT ON test.* TO app")
	testenv.Check(t, findings(t, mysqlstore.New(testenv.OpenMySQL(t, "app:app@tcp("+primary.Addr+")/test")), "PROCESS", ""))

	replica := startServer(t, "--skip-log-bin", "--server-id=2", "--read-only")
	follow := "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %s, MASTER_USER = 'test', MASTER_PASSWORD = '%s'"
	if replica.admin.QueryRow("SELECT @@server_uuid").Scan(new(string)) == nil { // only MySQL has it
		follow = strings.NewReplacer("CHANGE MASTER", "CHANGE REPLICATION SOURCE", "MASTER", "SOURCE").Replace(follow) + ", GET_SOURCE_PUBLIC_KEY = 1"
	}
	exec(t, replica.admin, fmt.Sprintf(follow, primary.Port(), testenv.Password), "START REPLICA")
	testenv.Eventually(t, func() error { return findings(t, store, "1 asynchronous", "") })

	copied := mysqlstore.New(replica.admin)
	testenv.Eventually(t, func() error {
		if values, err := copied.List(t.Context(), "ns"); string(values["k"]) != "a" {
			return fmt.Errorf("the replica has %q: %w", values, err)
		}
		return findings(t, copied, "", "read-only")
	})
	if _, err := copied.Swap(t.Context(), "ns", "k", []byte("a"), []byte("b")); !errors.Is(err, mysqlstore.ErrReadOnly) {
		t.Errorf("on a replica, Swap = %v", err)
	}
}
