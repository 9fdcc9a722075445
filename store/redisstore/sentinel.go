package redisstore

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// sentinelAddr is the Addr of a client from redis.NewFailoverClient.
	sentinelAddr = "FailoverClient"
	// followEvery is well within the time that a newcomer waits after a failover.
	followEvery = 3 * time.Second
)

// startFollowing calls ask every followEvery, until stop is called.
//
// Sentinel tells only the application's client of a new master, and the old one may
// go on taking writes, so the store's own client has to ask. It does so in the
// background and keeps its connection, so a Sentinel that has frozen holds up no call.
func startFollowing(ask func(context.Context)) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(followEvery):
				ask(ctx)
			}
		}
	}()
	return stop
}

// A sentinelClient closes once Sentinel names another master than the one that it
// has dialled. The store's next call then dials again.
type sentinelClient struct {
	*redis.Client
	stopFollowing func()
}

func newSentinelClient(options *redis.Options) sentinelClient {
	// The application's dialer asks Sentinel, and is the only way to do so.
	dialMaster := options.Dialer
	var dialled atomic.Pointer[string]
	options.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dialMaster(ctx, network, addr)
		if err == nil {
			dialled.Store(new(conn.RemoteAddr().String()))
		}
		return conn, err
	}
	client := redis.NewClient(options)
	return sentinelClient{client, startFollowing(func(ctx context.Context) {
		// With no deadline, go-redis has the time to pass over a Sentinel that has frozen.
		probe, err := dialMaster(ctx, options.Network, options.Addr)
		if err != nil {
			return
		}
		defer probe.Close()
		if ours := dialled.Load(); ours != nil && *ours != probe.RemoteAddr().String() {
			_ = client.Close()
		}
	})}
}

func (c sentinelClient) Close() error {
	c.stopFollowing()
	return c.Client.Close()
}

// A sentinelCluster is the copy of a client from redis.NewFailoverClusterClient,
// whose ClusterSlots function asks Sentinel.
type sentinelCluster struct {
	*redis.ClusterClient
	stopFollowing func()
}

func (c sentinelCluster) Close() error {
	c.stopFollowing()
	return c.ClusterClient.Close()
}
