package pgstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// durability is the row that durabilitySQL returns.
type durability struct {
	Fsync, Standby bool
	// Neon turns fsync off, because it syncs each commit in a storage service instead.
	Neon     bool
	Unlogged []string
	// Waits is whether a commit waits for any standby.
	Waits bool
	// Replicas counts the connected standbys. Of those, Async are not waited
	// for, and the state of Hidden is closed to this role.
	Replicas, Async, Hidden int
}

// A logical slot feeds a consumer of changes, which is seldom promoted.
const durabilitySQL = `SELECT current_setting('fsync')::bool, pg_is_in_recovery(),
		concat(current_setting('neon.tenant_id', true), current_setting('neon.timeline_id', true)) <> '',
		array(SELECT relname::text FROM pg_class WHERE oid IN (to_regclass($1), to_regclass($2)) AND relpersistence <> 'p' ORDER BY 1),
		current_setting('synchronous_standby_names') <> '' AND current_setting('synchronous_commit') <> 'local',
		count(*), count(*) FILTER (WHERE sync_state IN ('async', 'potential')), count(*) FILTER (WHERE sync_state IS NULL)
	FROM pg_stat_replication r
	WHERE NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical')`

// CheckDurability reads the server's settings, as `atomicgen doctor` does. It
// returns an error if a crash can lose acknowledged writes, or if the server is
// a standby or cannot be asked. The warnings say what a failover can lose, and
// what cannot be checked.
func (s *Store) CheckDurability(ctx context.Context) (warnings []string, err error) {
	rows, err := read(ctx, s.records.db, pgx.RowToStructByPos[durability], durabilitySQL, s.records.name, s.counters.name)
	if err != nil {
		return nil, fmt.Errorf("pgstore: read the server's settings: %w", err)
	}
	return rows[0].warnings(), rows[0].err()
}

func (d durability) err() error {
	var faults []string
	if d.Standby {
		faults = append(faults, "the server is a standby, which takes no writes: connect to the primary")
	}
	if !d.Fsync && !d.Neon {
		faults = append(faults, "fsync is off, so a power cut loses acknowledged writes: set fsync=on")
	}
	for _, table := range d.Unlogged {
		faults = append(faults, fmt.Sprintf("%s is UNLOGGED, so a crash empties it: run ALTER TABLE %[1]s SET LOGGED", table))
	}
	if faults == nil {
		return nil
	}
	return errors.New("pgstore: " + strings.Join(faults, "; "))
}

func (d durability) warnings() []string {
	warnings := d.standbyWarnings()
	if !d.Fsync && d.Neon {
		warnings = append(warnings, "fsync is off, as is usual on Neon, whose storage syncs each commit where this check cannot see it")
	}
	return warnings
}

func (d durability) standbyWarnings() []string {
	if !d.Waits {
		d.Async = d.Replicas
	}
	switch {
	case d.Async > 0:
		return []string{fmt.Sprintf("%d of %d standbys are asynchronous, and promoting one can lose writes: make them synchronous, or be sure that holders reach the new primary within seconds", d.Async, d.Replicas)}
	case d.Hidden > 1: // a lone standby is the one that commits wait for
		return []string{fmt.Sprintf("some of %d standbys may be asynchronous: the role needs pg_read_all_stats to see", d.Replicas)}
	case d.Waits && d.Replicas == 0 && !d.Standby:
		return []string{"commits wait for a synchronous standby, and none is connected"}
	}
	return nil
}
