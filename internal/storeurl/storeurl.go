// Package storeurl opens the store that a URL names, for the command. Nothing
// that it returns or lets a driver log shows a password.
package storeurl

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/atomicgen/atomicgen/store/redisstore"
	"github.com/atomicgen/atomicgen/worker"
)

// ErrBadURL reports a URL that is wrong in itself, whatever the state of the
// server. Match it with [errors.Is].
var ErrBadURL = errors.New("bad store URL")

const (
	// connectTimeout bounds Open, unless the URL sets the driver's own limit.
	connectTimeout = 5 * time.Second
	closeTimeout   = time.Second
)

// Opened is a store and the connection behind it.
type Opened struct {
	Store worker.Store
	// Name is the URL without credentials, and with only the parameters that
	// say where the data is.
	Name string

	// Postgres is set for a PostgreSQL store.
	Postgres *pgxpool.Pool
	// Redis is set for a Redis store, with the options that the URL asks for.
	Redis        redis.UniversalClient
	RedisOptions []redisstore.Option

	close func() error
}

// Open connects to a store, and checks that it answers and takes the
// credentials. ctx bounds only the call itself.
func Open(ctx context.Context, rawURL string) (*Opened, error) {
	scheme, rest, _ := strings.Cut(rawURL, "://")
	var open func(context.Context, *serverURL) (*Opened, error)
	switch scheme = strings.ToLower(scheme); scheme {
	case "file":
		return openFile(rest)
	case "etcd", "etcds":
		open = openEtcd
	case "postgres", "postgresql":
		open = openPostgres
	case "redis", "rediss":
		open = openRedis
	default:
		return nil, badURL("it must start with file://, etcd://, etcds://, postgres://, postgresql://, redis:// or rediss://")
	}
	u, err := parseServerURL(scheme, rest)
	if err != nil {
		return nil, err
	}
	name := u.name()
	opened, err := open(ctx, u)
	if errors.Is(err, ErrBadURL) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", name, err)
	}
	opened.Name = name
	return opened, nil
}

// Close releases the connection. It stops waiting after a second, because a
// driver may take far longer to part from a silent server.
func (o *Opened) Close() error {
	if o.close == nil {
		return nil
	}
	done := make(chan error, 1)
	go func() { done <- o.close() }()
	select {
	case err := <-done:
		return err
	case <-time.After(closeTimeout):
		return nil
	}
}

// checked returns o if ping succeeds in time, and otherwise closes it.
func (o *Opened) checked(ctx context.Context, timeout time.Duration, ping func(context.Context) error) (*Opened, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// go-redis honours a deadline in mid-read, but not a cancellation.
	done := make(chan error, 1)
	go func() { done <- ping(ctx) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		_ = o.Close()
		return nil, err
	}
	return o, nil
}

func badURL(reason string) error { return fmt.Errorf("%w: %s", ErrBadURL, reason) }
