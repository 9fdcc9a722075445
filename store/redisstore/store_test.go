package redisstore_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/redisstore"
	"github.com/atomicgen/atomicgen/store/storetest"
	"github.com/atomicgen/atomicgen/worker"
)

func TestConformance(t *testing.T) {
	server := testenv.StartRedis(t, "--requirepass", testenv.Password)
	do(t, connect(t, server), "ACL SETUSER app on >"+testenv.Password+" ~atomicgen:* +eval +hget +hgetall +hset +hdel +config|get")
	t.Run("DocumentedACL", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) worker.Store {
			return redisstore.New(connect(t, server, func(o *redis.Options) { o.Username = "app" }))
		})
	})
	t.Run("AcceptDataLossOverRESP2", func(t *testing.T) {
		server := testenv.StartRedis(t, "--appendonly", "no")
		storetest.Run(t, func(t *testing.T) worker.Store {
			return redisstore.New(connect(t, server, func(o *redis.Options) { o.Protocol = 2 }), redisstore.AcceptDataLoss())
		})
	})
}

func TestKeyLayoutIsFrozen(t *testing.T) {
	client := connect(t, testenv.StartRedis(t))
	_, err := redisstore.New(client).Swap(t.Context(), "a:{b} é", "worker-7", nil, []byte("v"))
	testenv.Check(t, err)
	const key = "atomicgen:records:a:{b} é"
	if got := client.Keys(t.Context(), "*").Val(); !slices.Equal(got, []string{key}) {
		t.Errorf("the keys are %q", got)
	}
	if got := client.HGetAll(t.Context(), key).Val(); !maps.Equal(got, map[string]string{"worker-7": "v"}) {
		t.Errorf("the hash is %q", got)
	}
	if got := client.TTL(t.Context(), key).Val(); got != -1 {
		t.Errorf("the key expires in %v", got)
	}
}

func TestSurvivesKill(t *testing.T) {
	server := testenv.StartRedis(t)
	store := redisstore.New(connect(t, server))
	for _, c := range [][2]string{{"", "created"}, {"created", "updated"}} {
		testenv.WantSwap(t, store, c[0], c[1], c[1])
		server.Restart()
		testenv.WantSwap(t, store, "stale", "lost", c[1])
	}
}

func TestDamagedKeyIsAnError(t *testing.T) {
	client := connect(t, testenv.StartRedis(t))
	do(t, client, "SET atomicgen:records:ns text")
	if got, err := redisstore.New(client).List(t.Context(), "ns"); err == nil {
		t.Errorf("List = %q", got)
	}
}

func TestReplicaDoesNotAnswerSwaps(t *testing.T) {
	client := connect(t, testenv.StartRedis(t))
	store := redisstore.New(client)
	testenv.WantSwap(t, store, "", "old", "old")
	_, port, _ := net.SplitHostPort(testenv.FreeAddr(t))
	do(t, client, "REPLICAOF 127.0.0.1 "+port)
	if got, err := store.Swap(t.Context(), "ns", "k", []byte("new"), []byte("newer")); err == nil {
		t.Errorf("Swap on a replica = %q", got)
	}
}

// A faultyConn calls fault when the reply to a request with the word "marked"
// arrives. An error from it takes the place of the reply.
type faultyConn struct {
	net.Conn
	marked bool
	fault  func() error
}

func (c *faultyConn) Write(p []byte) (int, error) {
	c.marked = bytes.Contains(p, []byte("marked"))
	return c.Conn.Write(p)
}

func (c *faultyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.marked {
		if err := c.fault(); err != nil {
			_ = c.Close() // as with a real failure, no later read succeeds
			return 0, err
		}
	}
	return n, err
}

func withFault(fault func() error) func(*redis.Options) {
	return func(o *redis.Options) {
		o.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return &faultyConn{Conn: conn, fault: fault}, err
		}
	}
}

func TestResentSwapSucceeds(t *testing.T) {
	var lost atomic.Bool
	store := redisstore.New(connect(t, testenv.StartRedis(t), withFault(func() error {
		if lost.Swap(true) {
			return nil
		}
		return io.EOF
	})))
	testenv.WantSwap(t, store, "", "marked", "marked")
	if !lost.Load() {
		t.Error("no reply was lost")
	}
}

func TestContextEndsTheWaitForAReply(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	store := redisstore.New(connect(t, testenv.StartRedis(t), withFault(func() error {
		cancel()
		select {
		case <-t.Context().Done():
		case <-time.After(time.Minute):
		}
		return errors.New("the swap waited for its reply")
	})))
	if _, err := store.Swap(ctx, "ns", "k", nil, []byte("marked")); !errors.Is(err, context.Canceled) {
		t.Errorf("Swap: %v", err)
	}
}
