// Package storeurl opens the store that a URL names, such as
// postgres://app@db.example/orders. The atomicgen command takes the same URLs in --store
// and ATOMICGEN_STORE, and docs/stores.md lists them. The names and errors that the
// package returns never show a password.
//
// The package links every store's driver. A program that needs only one store is
// smaller if it imports that store's own package.
package storeurl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/internal/await"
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
	// Store is what worker.Acquire takes.
	Store worker.Store
	// Name is the URL without credentials, and with only the parameters that
	// say where the data is.
	Name string

	close func() error
}

// Open connects to a store, and checks that it answers and takes the
// credentials. ctx bounds only the call itself.
func Open(ctx context.Context, rawURL string) (*Opened, error) {
	scheme, rest, _ := strings.Cut(rawURL, "://")
	scheme = strings.ToLower(scheme)
	var open func(context.Context, *serverURL) (*Opened, error)
	switch scheme {
	case "file":
		return openFile(rest)
	case "etcd", "etcds":
		open = openEtcd
	case "postgres", "postgresql":
		open = openPostgres
	case "redis", "rediss":
		open = openRedis
	case "mysql", "mysqls":
		open = openMySQL
	case "kubernetes":
		open = openKubernetes
	default:
		return nil, badURL("it must start with file://, etcd://, etcds://, postgres://, postgresql://, redis://, rediss://, mysql://, mysqls:// or kubernetes://")
	}
	u, err := parseServerURL(scheme, rest)
	if err != nil {
		return nil, err
	}
	name := u.name()
	opened, err := open(ctx, u)
	if errors.Is(err, ErrBadURL) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", name, err)
	}
	opened.Name = cmp.Or(opened.Name, name)
	return opened, nil
}

// Counter returns the named counter, which [counter.Create] must have made. If
// the store has no counters, the error matches [errors.ErrUnsupported].
func (o *Opened) Counter(name string) (counter.Source, error) {
	store, ok := o.Store.(interface{ Counter(string) counter.Source })
	if !ok {
		return nil, fmt.Errorf("%s has no counters: %w", o.Name, errors.ErrUnsupported)
	}
	return store.Counter(name), nil
}

// Close releases the connection. It stops waiting after a second, because a
// driver may take far longer to part from a silent server.
func (o *Opened) Close() error {
	if o.close == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	err := await.OrAbandon(ctx, o.close)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// pingOrClose returns o if ping succeeds in time, and otherwise closes it.
func (o *Opened) pingOrClose(ctx context.Context, timeout time.Duration, ping func(context.Context) error) (*Opened, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// go-redis honours a deadline in mid-read, but not a cancellation.
	if err := await.OrAbandon(ctx, func() error { return ping(ctx) }); err != nil {
		_ = o.Close()
		return nil, err
	}
	return o, nil
}

func badURL(reason string) error { return fmt.Errorf("%w: %s", ErrBadURL, reason) }
