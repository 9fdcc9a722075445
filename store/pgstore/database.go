package pgstore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/atomicgen/atomicgen/store/internal/dedicated"
)

// A DB is a *pgxpool.Pool, or a wrapper around one. It must be safe for
// concurrent use, and run each statement outside any open transaction.
//
// Prefer the pool itself. Through a wrapper, the store cannot open a connection of
// its own, or see the warning for a commit that no standby has confirmed.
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

// A database finds a connection for each statement.
type database struct{ *dedicated.Conn[DB] }

var conns dedicated.Registry[*pgxpool.Pool, DB]

func newDatabase(db DB, purpose dedicated.Purpose) database {
	pool, ok := db.(*pgxpool.Pool)
	if !ok {
		return database{dedicated.New(dedicated.Driver[DB]{Shared: db})}
	}
	return database{conns.Conn(pool, purpose, dedicated.Driver[DB]{
		Shared: pool,
		Dial:   func(ctx context.Context) (DB, error) { return dial(ctx, pool.Config()) },
		Close:  func(own DB) { own.(*pgxpool.Pool).Close() },
	})}
}

// use calls run with a connection, or with a DB that is not a pool.
func (d database) use(ctx context.Context, run func(context.Context, querier) error) error {
	return d.Use(ctx, func(ctx context.Context, db DB) (dead bool, err error) {
		pool, ok := db.(*pgxpool.Pool)
		if !ok {
			return false, run(ctx, db)
		}
		conn, err := pool.Acquire(ctx)
		if err != nil {
			return true, err
		}
		defer conn.Release()
		err = run(ctx, conn)
		if errors.Is(err, errReadOnly) || hasCode(err, readOnlyTransaction) {
			_ = conn.Conn().Close(ctx) // a demoted primary's must not go back into the pool
		}
		return err != nil && conn.Conn().IsClosed(), err
	})
}

// dial returns one connection. It is in a pool so that the application's hooks run
// as they do in its own. That pool never retires the connection, which it might be
// unable to replace, and never pings it, which would double the cost of a read.
func dial(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	config.MaxConnLifetime, config.MaxConnIdleTime = 0, time.Hour
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	theirs := config.BeforeConnect
	config.BeforeConnect = func(ctx context.Context, conn *pgx.ConnConfig) error {
		if theirs != nil {
			if err := theirs(ctx, conn); err != nil {
				return err
			}
		}
		return keepToPrimary(ctx, &conn.Config)
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Acquire(ctx)
	if err != nil {
		pool.Close()
		return nil, err
	}
	conn.Release()
	return pool, nil
}

// keepToPrimary narrows a list of hosts to one that takes writes. pgx would try
// them in turn, and spend the whole call on an old primary that has gone silent.
func keepToPrimary(ctx context.Context, config *pgconn.Config) error {
	hosts := splitByHost(config)
	if len(hosts) == 1 {
		return nil
	}
	primary, err := dedicated.First(ctx, hosts, func(ctx context.Context, host *pgconn.Config) error {
		probe := host.Copy()
		probe.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
		conn, err := pgconn.ConnectConfig(ctx, probe)
		if err == nil {
			_ = conn.Close(ctx)
		}
		return err
	})
	if err == nil {
		*config = *primary
	}
	return err
}

// splitByHost returns a config for each host. Under sslmode=prefer a host is
// listed twice, with and without TLS, and keeps both.
func splitByHost(config *pgconn.Config) (hosts []*pgconn.Config) {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	for _, way := range append([]*pgconn.FallbackConfig{first}, config.Fallbacks...) {
		i := slices.IndexFunc(hosts, func(c *pgconn.Config) bool { return c.Host == way.Host && c.Port == way.Port })
		if i >= 0 {
			hosts[i].Fallbacks = append(hosts[i].Fallbacks, way)
			continue
		}
		host := config.Copy()
		host.Host, host.Port, host.TLSConfig, host.Fallbacks = way.Host, way.Port, way.TLSConfig, nil
		hosts = append(hosts, host)
	}
	return hosts
}
