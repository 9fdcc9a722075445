package storeurl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/atomicgen/atomicgen/store/pgstore"
)

func openPostgres(ctx context.Context, u *serverURL) (*Opened, error) {
	options, err := postgresStoreOptions(u)
	if err != nil {
		return nil, err
	}
	config, err := postgresConfig(u)
	if err != nil {
		return nil, err
	}
	// The limit is for each host, so that a silent one leaves time for the next.
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	store := pgstore.New(pool, options...)
	opened := &Opened{Store: store, close: func() error {
		store.CloseIdleConnections()
		pool.Close()
		return nil
	}}
	return opened.pingOrClose(ctx, time.Duration(len(postgresHosts(u)))*config.ConnConfig.ConnectTimeout, func(ctx context.Context) error {
		defer pool.Reset() // the store has a connection of its own
		return explainRefusal(u, pool.Ping(ctx))
	})
}

// These are the SQLSTATEs for a setting whose name is unknown, or malformed.
const undefinedObject, invalidName = "42704", "42602"

// explainRefusal rewords the refusal of a parameter. pgx sends the server, as a
// setting, each one that it does not know.
func explainRefusal(u *serverURL, err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	byPooler := strings.Contains(refusal.Message, "unsupported startup parameter")
	if u.hasSecret() && (refusal.Code == undefinedObject || refusal.Code == invalidName || byPooler) {
		err = errors.New("the server refused a parameter, whose name could be part of the password; " + escapeHint)
	}
	if byPooler {
		return fmt.Errorf("%w; PgBouncer passes on few settings, so give it with ALTER ROLE ... SET, or use schema= for search_path", err)
	}
	return err
}

func postgresStoreOptions(u *serverURL) (options []pgstore.Option, err error) {
	if u.query.Has("schema") {
		schema := u.take("schema")
		if schema == "" {
			return nil, badURL("schema is empty")
		}
		options = append(options, pgstore.WithSchema(schema))
	}
	create, err := u.takeBool("create_counters", true)
	if !create {
		options = append(options, pgstore.ExistingCountersOnly())
	}
	return options, err
}

// postgresHosts returns the hosts that pgx will try. The parameter overrides the list.
func postgresHosts(u *serverURL) []string {
	if u.query.Has("host") {
		return strings.Split(u.query.Get("host"), ",")
	}
	return u.addrs("")
}

// postgresConfig gives pgx what is left of a URL once our own parameters have been taken.
func postgresConfig(u *serverURL) (*pgxpool.Config, error) {
	hosts := postgresHosts(u)
	if len(hosts) == 0 || slices.Contains(hosts, "") {
		return nil, badURL("it names no host; a socket's directory is ?host=/DIR")
	}
	// By default pgx takes the first host that answers, even a standby.
	if len(hosts) > 1 && !u.query.Has("target_session_attrs") && os.Getenv("PGTARGETSESSIONATTRS") == "" {
		u.query.Set("target_session_attrs", "read-write")
	}
	// Like libpq, pgx does not read '+' as a space.
	query := strings.ReplaceAll(u.query.Encode(), "+", "%20")
	forDriver := url.URL{Scheme: "postgres", User: u.user, Host: strings.Join(u.addrs(""), ","), Path: cmp.Or(u.path, "/"), RawQuery: query}
	config, err := pgxpool.ParseConfig(forDriver.String())
	if err != nil {
		// pgx quotes the URL, and masks only some of the passwords in it.
		var parseErr *pgconn.ParseConfigError
		if !errors.As(err, &parseErr) {
			return nil, badURL(err.Error())
		}
		parseErr.ConnString = ""
		return nil, badURL(strings.TrimPrefix(parseErr.Error(), "cannot parse ``: "))
	}
	if config.HealthCheckPeriod <= 0 { // the pool would panic
		return nil, badURL("pool_health_check_period must be positive")
	}
	return config, nil
}
