package mysqlstore

import (
	"context"
	"errors"
	"fmt"
)

// CheckDurability returns an error if the server is read-only, can lose a commit
// in a crash, or could not be asked. The warnings are about failover.
func (s *Store) CheckDurability(ctx context.Context) (warnings []string, err error) {
	err = s.records.use(ctx, func(ctx context.Context, c *session) error {
		if err := c.refresh(ctx); err != nil {
			return err
		}
		var flushLog, syncBinlog int
		var binlog bool
		var wrongTables string
		err := c.queryRow(ctx, `SELECT @@innodb_flush_log_at_trx_commit, @@log_bin, @@sync_binlog,
			(SELECT coalesce(group_concat(table_name), '') FROM information_schema.tables WHERE table_schema = database()
				AND table_name IN ('atomicgen_records', 'atomicgen_counters') AND engine <> 'InnoDB')`,
		).Scan(&flushLog, &binlog, &syncBinlog, &wrongTables)
		if err != nil {
			return err
		}
		var faults []error
		if c.readOnly() {
			faults = append(faults, ErrReadOnly)
		}
		// MariaDB also has 3, which flushes more than 1.
		if flushLog == 0 || flushLog == 2 {
			faults = append(faults, fmt.Errorf("innodb_flush_log_at_trx_commit is %d, so a crash can lose commits: set it to 1", flushLog))
		}
		// Recovery rolls back a commit that the binary log lacks.
		if binlog && syncBinlog != 1 {
			faults = append(faults, fmt.Errorf("sync_binlog is %d, so a crash can lose commits: set it to 1", syncBinlog))
		}
		if wrongTables != "" {
			faults = append(faults, fmt.Errorf("the engine of %s is not InnoDB, so a crash can lose commits", wrongTables))
		}
		if binlog {
			warnings, err = replicaWarnings(ctx, c)
		}
		return errors.Join(append(faults, err)...)
	})
	if err != nil {
		return warnings, fmt.Errorf("mysqlstore: %w", err)
	}
	return warnings, nil
}

// replicaWarnings counts semi-synchronous replicas too, because the server stops
// waiting for one after a timeout.
func replicaWarnings(ctx context.Context, c *session) ([]string, error) {
	// Without the PROCESS privilege the process list hides other users in
	// silence, whereas innodb_trx refuses.
	var replicas int
	err := c.queryRow(ctx, `SELECT count(*) FROM information_schema.innodb_trx`).Scan(new(int))
	if hasNumber(err, privilegeNeeded) {
		return []string{"the binary log is on, and without the PROCESS privilege its replicas cannot be seen; a failover to one can lose commits"}, nil
	}
	if err == nil {
		err = c.queryRow(ctx, `SELECT count(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'`).Scan(&replicas)
	}
	if err != nil || replicas == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("%d asynchronous or semi-synchronous replica(s) read the binary log; a failover to one can lose commits", replicas)}, nil
}
