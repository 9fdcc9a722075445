package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
)

// maxOrphans is above 1 so that one locked row does not stop the writes of the others.
const maxOrphans = 2

var errStalled = errors.New("the server has not finished an earlier write, which may be waiting for a lock or a semi-synchronous replica")

// orphans are a table's writes that the store has given up on, and that the server
// is still running.
//
// A server thread that waits for a lock or a semi-synchronous replica outlives its
// client's connection, and still counts against max_connections. If each call in a
// stall left one behind, a small fleet would lock the application out. So each write
// has a label, and after giving one up the store looks for labels in the process list
// before it sends another. Only the server can tell a stall from a dead connection.
//
// Calls take turns on a table's connection, so the fields need no lock.
type orphans struct {
	labelPrefix string // random, and so not that of any other store
	possible    bool
}

func newOrphans() *orphans {
	return &orphans{labelPrefix: fmt.Sprintf("/* atomicgen %016x ", rand.Uint64())}
}

// limit calls write with a labelled session. It returns errStalled instead if the
// row has an orphan, or if the table has maxOrphans.
func (o *orphans) limit(ctx context.Context, c *session, row string, write func(*session) error) error {
	labelled := *c
	labelled.label = fmt.Sprintf("%s%08x */ ", o.labelPrefix, crc32.ChecksumIEEE([]byte(row)))
	if o.possible {
		all, ofRow, err := o.count(ctx, c, labelled.label)
		if err != nil {
			return err
		}
		if ofRow > 0 || all >= maxOrphans {
			return errStalled
		}
		o.possible = all > 0
	}
	err := write(&labelled)
	if err != nil && (ctx.Err() != nil || isDead(err)) {
		o.possible = true
	}
	return err
}

// count needs no privilege, since the process list shows each user its own threads.
func (o *orphans) count(ctx context.Context, c *session, label string) (all, labelled int, err error) {
	err = c.queryRow(ctx, `SELECT count(*), coalesce(sum(locate('`+label+`', info) = 1), 0)
		FROM information_schema.processlist WHERE locate('`+o.labelPrefix+`', info) = 1`).Scan(&all, &labelled)
	if isUnavailable(err) {
		return 0, 0, nil
	}
	return all, labelled, err
}
