package redisstore

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/store/internal/dedicated"
)

// A conn is the store's own client, which has one connection to each server that it uses.
type conn = dedicated.Conn[redis.UniversalClient]

// A client is identified by its options, which a type that embeds it shares.
var (
	serverConns  dedicated.Registry[*redis.Options, redis.UniversalClient]
	clusterConns dedicated.Registry[*redis.ClusterOptions, redis.UniversalClient]
)

// newConn always borrows a Ring, since a new one would not know which shards are down.
func newConn(shared redis.UniversalClient, purpose dedicated.Purpose) *conn {
	driver := dedicated.Driver[redis.UniversalClient]{Shared: shared, Close: func(own redis.UniversalClient) { _ = own.Close() }}
	switch c := shared.(type) {
	case interface{ Options() *redis.Options }:
		driver.Dial = func(ctx context.Context) (redis.UniversalClient, error) { return dial(ctx, c.Options()) }
		return serverConns.Conn(c.Options(), purpose, driver)
	case copyableCluster:
		driver.Dial = (&clusterDialer{shared: c}).dial
		return clusterConns.Conn(c.Options(), purpose, driver)
	}
	return dedicated.New(driver)
}

func dial(ctx context.Context, theirs *redis.Options) (redis.UniversalClient, error) {
	options := ownOptions(theirs)
	options.MaxRetries = -1 // the store dials again itself, or borrows
	var client redis.UniversalClient
	if options.Addr == sentinelAddr {
		client = newSentinelClient(options)
	} else {
		client = redis.NewClient(options)
	}
	// The documented ACL does not allow PING.
	if err := client.Eval(ctx, "return 1", nil).Err(); err != nil {
		_ = client.Close()
		return nil, err
	}
	return client, nil
}

// copiedOptions say where the server is and how to log in. The other options size a
// pool, or in newer releases of go-redis hold a client's own state.
var copiedOptions = strings.Fields(`
	Network Addr DB ClusterSlots NewClient Dialer DialTimeout TLSConfig OnConnect Protocol ClientName ReadTimeout
	Username Password AuthEmptyPassword CredentialsProvider CredentialsProviderContext StreamingCredentialsProvider`)

// ownOptions returns the options for a client of one connection, which reaches the
// server as the application's does. It sets fields by name, because the importer
// chooses the release of go-redis, and older ones lack some of them.
func ownOptions[O redis.Options | redis.ClusterOptions](theirs *O) *O {
	ours := new(O)
	set := func(name string, value reflect.Value) {
		if field := reflect.ValueOf(ours).Elem().FieldByName(name); field.IsValid() {
			field.Set(value)
		}
	}
	for _, name := range copiedOptions {
		set(name, reflect.ValueOf(theirs).Elem().FieldByName(name))
	}
	set("PoolSize", reflect.ValueOf(1))
	set("PipelinePoolSize", reflect.ValueOf(-1)) // pipelines share the one connection
	set("DialerRetries", reflect.ValueOf(1))     // one attempt in all
	set("ContextTimeoutEnabled", reflect.ValueOf(true))
	set("DisableIdentity", reflect.ValueOf(true))
	return ours
}

// withPipeline calls use with a pipeline on one of a client's ordinary connections.
//
// From 9.23 go-redis keeps another pool for pipelines, which is often empty, and so is
// no use to a store that borrows because it cannot dial. A Conn avoids that pool, but
// before 9.24 it panics if it has to log in with a StreamingCredentialsProvider.
func withPipeline(node redis.Cmdable, use func(redis.Pipeliner) error) error {
	client, ok := node.(*redis.Client)
	if !ok || streamsCredentials(client.Options()) {
		return use(node.Pipeline())
	}
	conn := client.Conn()
	defer conn.Close()
	return use(conn.Pipeline())
}

func streamsCredentials(options *redis.Options) bool {
	provider := reflect.ValueOf(options).Elem().FieldByName("StreamingCredentialsProvider")
	return provider.IsValid() && !provider.IsNil()
}

// deadAnswers are the errors of a server that is no longer the master, or that has
// turned a connection away.
var deadAnswers = []string{"READONLY", "CLUSTERDOWN", "MASTERDOWN", "WRONGPASS", "NOAUTH", "max number of clients"}

// isDead reports an error that another connection might not have. That is any but
// a verdict on the server's settings or on the script.
func isDead(err error) bool {
	if answer, ok := errors.AsType[redis.Error](err); ok {
		return slices.ContainsFunc(deadAnswers, func(text string) bool { return strings.Contains(answer.Error(), text) })
	}
	return err != nil && !errors.Is(err, ErrUnsafeServer)
}
