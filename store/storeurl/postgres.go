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

// pgx would send any parameter that it does not know to the server, as a
// setting. The common settings are here, and options=-c... can carry the rest.
var postgresParameters = strings.Fields(`
	schema create_counters
	host port dbname database user password passfile service servicefile connect_timeout target_session_attrs
	sslmode sslrootcert sslcert sslkey sslpassword sslsni krbspn krbsrvname
	default_query_exec_mode statement_cache_capacity description_cache_capacity
	pool_max_conns pool_min_conns pool_max_conn_lifetime pool_max_conn_lifetime_jitter
	pool_max_conn_idle_time pool_health_check_period
	application_name client_encoding search_path statement_timeout lock_timeout options`)

func openPostgres(ctx context.Context, u *serverURL) (*Opened, error) {
	if err := u.allow(postgresParameters...); err != nil {
		return nil, err
	}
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
	hosts := strings.Count(u.query.Get("host"), ",") + 1
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	opened := &Opened{Store: pgstore.New(pool, options...), close: func() error {
		pool.Close()
		return nil
	}}
	return opened.pingOrClose(ctx, time.Duration(hosts)*config.ConnConfig.ConnectTimeout, func(ctx context.Context) error {
		err := pool.Ping(ctx)
		if err != nil && strings.Contains(err.Error(), "unsupported startup parameter") {
			return fmt.Errorf("%w; PgBouncer passes on few settings, so give it with ALTER ROLE ... SET, or use schema= for search_path", err)
		}
		return err
	})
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

func postgresConfig(u *serverURL) (*pgxpool.Config, error) {
	// As parameters, hosts keep their own ports when only some have one.
	var hosts, ports []string
	for _, h := range u.hosts {
		hosts, ports = append(hosts, h.host), append(ports, cmp.Or(h.port, "5432"))
	}
	if !u.query.Has("host") {
		u.query.Set("host", strings.Join(hosts, ","))
	}
	if !u.query.Has("port") && slices.ContainsFunc(u.hosts, func(h hostPort) bool { return h.port != "" }) {
		u.query.Set("port", strings.Join(ports, ","))
	}
	if slices.Contains(strings.Split(u.query.Get("host"), ","), "") {
		return nil, badURL("it names no host; a socket's directory is ?host=/DIR")
	}
	// By default pgx takes the first host that answers, even a standby.
	if strings.Contains(u.query.Get("host"), ",") && !u.query.Has("target_session_attrs") && os.Getenv("PGTARGETSESSIONATTRS") == "" {
		u.query.Set("target_session_attrs", "read-write")
	}
	// Like libpq, newer versions of pgx do not read '+' as a space.
	query := strings.ReplaceAll(u.query.Encode(), "+", "%20")
	forDriver := url.URL{Scheme: "postgres", User: u.user, Path: cmp.Or(u.path, "/"), RawQuery: query}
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
