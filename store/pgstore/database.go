package pgstore

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A DB is a *pgxpool.Pool, or a wrapper around one. It must be safe for
// concurrent use, and run each statement outside any open transaction.
//
// Prefer the pool itself. Through a wrapper, the store cannot get round a pool
// that is full, or see the warning for a commit that no standby has confirmed.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	// BeginTx keeps out a [pgx.Tx], which lacks it and could roll a swap back.
	BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error)
}

// A querier is a DB, or one of a pool's connections.
type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

const (
	// patience is how long a call waits for a pool that the application has filled.
	patience = 100 * time.Millisecond
	// spareConns lets a renewal pass a reservation that is waiting for a lock.
	spareConns = 2
)

var errPoolFull = errors.New("the application holds every connection")

// A database finds a connection for each statement.
//
// It cannot just wait for the caller's pool: handlers that hold every connection
// may themselves be waiting for an ID, and so for this statement. It then opens
// a spare pool, which lasts only while it is in use, since a Store has no Close.
type database struct {
	db DB
	// borrowed counts the connections that the store holds from db.
	borrowed atomic.Int32

	mu         sync.Mutex
	spare      *pgxpool.Pool
	spareUsers int
}

// use calls run with a connection, or with a DB that is not a pool.
func (d *database) use(ctx context.Context, run func(querier) error) error {
	pool, ok := d.db.(*pgxpool.Pool)
	if !ok {
		return run(d.db)
	}
	conn, err := d.acquireUnlessFull(ctx, pool)
	if errors.Is(err, errPoolFull) {
		return d.useSpare(ctx, pool, run)
	}
	if err != nil {
		return err
	}
	d.borrowed.Add(1)
	defer d.borrowed.Add(-1)
	defer conn.Release()
	return run(conn)
}

func (d *database) acquireUnlessFull(ctx context.Context, pool *pgxpool.Pool) (*pgxpool.Conn, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		for tick := time.Tick(patience); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-tick:
				// A connection that the store holds will soon be free.
				if stat := pool.Stat(); stat.AcquiredConns() == stat.MaxConns() && d.borrowed.Load() == 0 {
					giveUp(errPoolFull)
				}
			}
		}
	}()
	conn, err := pool.Acquire(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errPoolFull) {
		return nil, errPoolFull
	}
	return conn, err
}

func (d *database) useSpare(ctx context.Context, pool *pgxpool.Pool, run func(querier) error) error {
	spare, err := d.joinSpare(pool)
	if err != nil {
		return err
	}
	defer d.leaveSpare()
	conn, err := spare.Acquire(ctx)
	if err != nil && ctx.Err() == nil { // the server may allow no more connections
		conn, err = pool.Acquire(ctx)
	}
	if err != nil {
		return err
	}
	defer conn.Release()
	return run(conn)
}

// joinSpare returns the spare pool, which has the settings and hooks of pool.
func (d *database) joinSpare(pool *pgxpool.Pool) (*pgxpool.Pool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.spareUsers == 0 {
		config := pool.Config()
		config.MaxConns, config.MinConns, config.MinIdleConns = spareConns, 0, 0
		spare, err := pgxpool.NewWithConfig(context.Background(), config)
		if err != nil {
			return nil, err
		}
		d.spare = spare
	}
	d.spareUsers++
	return d.spare, nil
}

func (d *database) leaveSpare() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spareUsers--
	if d.spareUsers == 0 {
		go d.spare.Close() // which waits, if the server has gone silent
	}
}
