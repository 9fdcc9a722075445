package storeurl

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/atomicgen/atomicgen/store/redisstore"
)

func openRedis(ctx context.Context, u *serverURL) (*Opened, error) {
	if u.hasSecret() { // go-redis would refuse it too, but names every unknown parameter
		return nil, badURL("it has an unknown parameter; the password goes before the host, as in redis://:PASSWORD@HOST")
	}
	if len(u.hosts) == 0 {
		return nil, badURL("it names no host")
	}
	if strings.HasPrefix(u.query.Get("pool_size"), "-") { // the pool would panic
		return nil, badURL("pool_size is negative")
	}
	cluster, err := u.takeBool("cluster", false)
	if err != nil {
		return nil, err
	}
	options, err := redisStoreOptions(u)
	if err != nil {
		return nil, err
	}
	security, err := u.takeTLS("rediss")
	if err != nil {
		return nil, err
	}
	newClient := newRedisClient
	if cluster {
		newClient = newRedisCluster
	}
	client, timeout, err := newClient(u, security)
	if err != nil {
		return nil, err
	}
	store := redisstore.New(client, options...)
	opened := &Opened{Store: store, close: func() error {
		store.CloseIdleConnections()
		return client.Close()
	}}
	return opened.pingOrClose(ctx, timeout, func(ctx context.Context) error { return pingRedis(ctx, client) })
}

func redisStoreOptions(u *serverURL) (options []redisstore.Option, err error) {
	acceptLoss, lossErr := u.takeBool("accept_data_loss", false)
	if acceptLoss {
		options = append(options, redisstore.AcceptDataLoss())
	}
	create, createErr := u.takeBool("create_counters", true)
	if !create {
		options = append(options, redisstore.ExistingCountersOnly())
	}
	return options, cmp.Or(lossErr, createErr)
}

func newRedisClient(u *serverURL, security *tls.Config) (redis.UniversalClient, time.Duration, error) {
	if len(u.hosts) > 1 || u.query.Has("addr") {
		return nil, 0, badURL("several hosts need cluster=true")
	}
	options, err := redis.ParseURL(redisURL(u))
	if err != nil {
		return nil, 0, badURL(err.Error())
	}
	timeout := orConnectTimeout(options.DialTimeout)
	options.Username, options.Password = u.credentials()
	options.ContextTimeoutEnabled, options.Dialer = true, redisDialer(timeout, security)
	return redis.NewClient(options), timeout, nil
}

func newRedisCluster(u *serverURL, security *tls.Config) (redis.UniversalClient, time.Duration, error) {
	if database := strings.Trim(u.path, "/"); database != "" && database != "0" {
		return nil, 0, badURL("a cluster has only database 0")
	}
	more, err := parseHosts(u.query["addr"])
	if err != nil {
		return nil, 0, err
	}
	u.query.Del("addr")
	u.hosts = append(u.hosts, more...)
	options, err := redis.ParseClusterURL(redisURL(u))
	if err != nil {
		return nil, 0, badURL(err.Error())
	}
	timeout := orConnectTimeout(options.DialTimeout)
	options.Addrs = u.addrs("6379")
	options.Username, options.Password = u.credentials()
	options.ContextTimeoutEnabled, options.Dialer = true, redisDialer(timeout, security)
	return redis.NewClusterClient(options), timeout, nil
}

// redisURL is what go-redis parses. It has no credentials for an error to quote.
func redisURL(u *serverURL) string {
	return (&url.URL{Scheme: "redis", Host: u.addrs("6379")[0], Path: u.path, RawQuery: u.query.Encode()}).String()
}

func orConnectTimeout(timeout time.Duration) time.Duration {
	if timeout <= 0 {
		return connectTimeout
	}
	return timeout
}

// redisDialer replaces go-redis's, which ignores the context under TLS and
// checks every node of a cluster against the first one's name.
func redisDialer(timeout time.Duration, security *tls.Config) func(context.Context, string, string) (net.Conn, error) {
	plain := &net.Dialer{Timeout: timeout}
	if security == nil {
		return plain.DialContext
	}
	return (&tls.Dialer{NetDialer: plain, Config: security}).DialContext
}

func pingRedis(ctx context.Context, client redis.UniversalClient) error {
	err := client.Ping(ctx).Err()
	if err == nil {
		return nil
	}
	// An ACL that allows only what the store needs refuses PING, after login.
	if strings.HasPrefix(err.Error(), "NOPERM") && strings.Contains(err.Error(), "'ping'") {
		return nil
	}
	// A server without AUTH quotes the arguments that it was sent.
	if message, _, quotes := strings.Cut(err.Error(), ", with args beginning with"); quotes {
		return errors.New(message)
	}
	return err
}
