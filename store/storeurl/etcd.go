//go:build !wasm

package storeurl

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/atomicgen/atomicgen/store/etcdstore"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
)

func openEtcd(ctx context.Context, u *serverURL) (*Opened, error) {
	config, err := etcdConfig(u)
	if err != nil {
		return nil, err
	}
	prefix := etcdstore.DefaultPrefix
	if u.query.Has("prefix") {
		prefix = u.query.Get("prefix")
	}
	if prefix == "" {
		return nil, badURL("prefix is empty")
	}

	// The client keeps its context for life, so ctx may end it only for now.
	clientCtx, end := context.WithCancel(context.Background())
	config.Context = clientCtx
	detach := context.AfterFunc(ctx, end)
	client, err := clientv3.New(config)
	detach()
	if err != nil {
		end()
		return nil, cmp.Or(ctx.Err(), err)
	}
	opened := &Opened{Store: etcdstore.New(client, etcdstore.WithPrefix(prefix)), close: func() error {
		defer end()
		return client.Close()
	}}
	// The call's own limit comes first, since its error has the cause.
	return opened.pingOrClose(ctx, 2*config.DialTimeout, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, config.DialTimeout)
		defer cancel()
		_, err := client.Get(ctx, prefix)
		return err
	})
}

// explainTimeout keeps gRPC's reason for having no connection, such as a bad
// certificate. etcd's client would replace it with a bare timeout.
func explainTimeout(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, opts...)
	if status.Code(err) == codes.DeadlineExceeded && conn.GetState() != connectivity.Ready {
		return fmt.Errorf("%w: %s", context.DeadlineExceeded, status.Convert(err).Message())
	}
	return err
}

func etcdConfig(u *serverURL) (config clientv3.Config, err error) {
	if err := u.allow("ca", "cert", "key", "prefix", "dial_timeout"); err != nil {
		return config, err
	}
	if len(u.hosts) == 0 {
		return config, badURL("it names no host")
	}
	if u.path != "" && u.path != "/" {
		return config, badURL("etcd takes no path; a key prefix is ?prefix=")
	}
	// gRPC's own pause between attempts grows to two minutes, many leases long.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, time.Second
	config = clientv3.Config{
		Logger: zap.NewNop(),
		// Pings find a member that has gone silent. This is gRPC's shortest period.
		DialKeepAliveTime:    10 * time.Second,
		DialKeepAliveTimeout: connectTimeout,
	}
	config.DialTimeout, err = u.dialTimeout()
	if err != nil {
		return config, err
	}
	config.DialOptions = []grpc.DialOption{
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: config.DialTimeout}),
		grpc.WithChainUnaryInterceptor(explainTimeout),
	}
	config.Username, config.Password = u.credentials()
	if u.user != nil && (config.Username == "" || config.Password == "") { // the client would ignore the other
		return config, badURL("etcd needs both a user and a password, or neither")
	}
	config.TLS, err = u.takeTLS("etcds")
	if err != nil {
		return config, err
	}
	transport := "http://"
	if config.TLS != nil {
		transport = "https://"
	}
	for _, addr := range u.addrs("2379") {
		config.Endpoints = append(config.Endpoints, transport+addr)
	}
	return config, nil
}
