package redisstore_test

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/conntest"
	"github.com/atomicgen/atomicgen/store/internal/historytest"
	"github.com/atomicgen/atomicgen/store/redisstore"
)

func TestConnection(t *testing.T) {
	t.Parallel()
	testenv.Together(t, map[string]func(*testing.T){
		"Shared": func(t *testing.T) {
			server := testenv.StartRedis(t)
			conntest.Run(t, conntest.Server{
				Addr: server.Addr, WriteTrips: 1, Outage: conntest.Lapse,
				Connect: func(t *testing.T, addr string) (conntest.Store, func() func()) {
					client := connect(t, server, func(o *redis.Options) { o.Addr, o.PoolSize = addr, conntest.PoolSize })
					return redisstore.New(client), func() func() { return hold(t, client) }
				},
			})
		},
		"ServerIsFull":          serverIsFull,
		"SentinelFreezes":       sentinelFreezes,
		"SentinelFailsOver":     sentinelFailsOver,
		"SentinelNamesAnother":  sentinelNamesAnother,
		"ClusterFailsOver":      func(t *testing.T) { clusterFailsOver(t, func(master testenv.Redis) { master.Kill() }) },
		"ClusterMasterIsSilent": func(t *testing.T) { clusterFailsOver(t, func(master testenv.Redis) { master.Freeze() }) },
	})
}

func serverIsFull(t *testing.T) {
	client := connect(t, testenv.StartRedis(t))
	store := redisstore.New(client)
	testenv.WantSwap(t, store, "", "a", "a")
	do(t, client, "CONFIG SET maxclients 1")
	do(t, client, "CLIENT KILL TYPE normal") // which spares the caller
	testenv.WantSwap(t, store, "a", "b", "b")
	testenv.WantSwap(t, store, "b", "c", "c")
}

func throughSentinel(t *testing.T, sentinel *testenv.Server) *redisstore.Store {
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "master", SentinelAddrs: []string{sentinel.Addr}})
	t.Cleanup(func() { _ = client.Close() })
	return redisstore.New(client)
}

func sentinelFreezes(t *testing.T) {
	master := testenv.StartRedis(t)
	sentinel := testenv.StartSentinel(t, master)
	store := throughSentinel(t, sentinel)
	lease := conntest.Acquire(t, store)

	thaw := master.Freeze()
	time.Sleep(3200 * time.Millisecond) // so that a call times out
	thaw()
	testenv.WantSwap(t, store, "", "a", "a")
	sentinel.Freeze()
	conntest.WantNoLapse(t, lease, conntest.Lapse+3*time.Second)
}

func sentinelFailsOver(t *testing.T) {
	master, replica := testenv.StartRedis(t, "--repl-diskless-sync-delay", "0"), testenv.StartRedis(t)
	follow(t, connect(t, replica), master)
	sentinel := testenv.StartSentinel(t, master)
	store := throughSentinel(t, sentinel)
	holder := conntest.Acquire(t, store)

	// Sentinel refuses until it has heard from the replica.
	admin := connect(t, master, func(o *redis.Options) { o.Addr = sentinel.Addr })
	testenv.Eventually(t, func() error { return admin.Do(t.Context(), "SENTINEL", "FAILOVER", "master").Err() })
	master.Freeze()
	testenv.Eventually(t, func() error {
		if addr := fmt.Sprint(admin.Do(t.Context(), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "master").Val()); !strings.Contains(addr, replica.Port()) {
			return fmt.Errorf("the master is %s", addr)
		}
		return nil
	})
	conntest.WantNoLapse(t, conntest.Acquire(t, throughSentinel(t, sentinel)), conntest.Lapse)
	conntest.AwaitID(t, holder)
}

// sentinelNamesAnother leaves the old master taking writes, as one that the
// Sentinels cannot reach does.
func sentinelNamesAnother(t *testing.T) {
	old, promoted := testenv.StartRedis(t), testenv.StartRedis(t)
	do(t, connect(t, promoted), "HSET atomicgen:records:ns k promoted")
	sentinel := testenv.StartSentinel(t, old)
	options := redis.FailoverOptions{MasterName: "master", SentinelAddrs: []string{sentinel.Addr}}
	var stores []*redisstore.Store
	for _, client := range []redis.UniversalClient{redis.NewFailoverClient(new(options)), redis.NewFailoverClusterClient(new(options))} {
		defer client.Close()
		stores = append(stores, redisstore.New(client))
		testenv.WantSwap(t, stores[len(stores)-1], "", "old", "old")
	}

	admin := connect(t, old, func(o *redis.Options) { o.Addr = sentinel.Addr })
	do(t, admin, "SENTINEL REMOVE master")
	do(t, admin, "SENTINEL MONITOR master 127.0.0.1 "+promoted.Port()+" 1")
	start := time.Now()
	testenv.Eventually(t, func() (stale error) {
		for i, store := range stores { // neither may be idle, since it would then dial again
			if got, err := store.Swap(t.Context(), "ns", "k", []byte("read"), []byte("read")); string(got) != "promoted" {
				stale = fmt.Errorf("store %d reads %q: %w", i, got, err)
			}
		}
		return stale
	})
	if took := time.Since(start); took > 9*time.Second {
		t.Errorf("following took %v, and a newcomer waits only 11 s", took)
	}
}

func TestCommandsOfEachCall(t *testing.T) {
	t.Parallel()
	client := connect(t, testenv.StartRedis(t))
	store := redisstore.New(client)
	testenv.WantSwap(t, store, "", "a", "a")
	wantCommands := func(name string, call func(), want map[string]string) {
		t.Helper()
		do(t, client, "CONFIG RESETSTAT")
		call()
		got := map[string]string{}
		for _, match := range regexp.MustCompile(`cmdstat_(\S+):calls=(\d+)`).FindAllStringSubmatch(client.Info(t.Context(), "commandstats").Val(), -1) {
			got[match[1]] = match[2]
		}
		delete(got, "config|resetstat")
		if !maps.Equal(got, want) {
			t.Errorf("%s ran %v; want %v", name, got, want)
		}
	}
	wantCommands("a read", func() { testenv.WantSwap(t, store, "read", "read", "a") },
		map[string]string{"eval": "1", "hget": "1", "hdel": "1"})
	wantCommands("a read with the history", func() { historytest.Read(t, store) },
		map[string]string{"eval": "1", "hget": "1", "hdel": "1", "info": "2", "time": "1"})
	wantCommands("a renewal", func() {
		_, _, err := store.DescribedSwap(t.Context(), "ns", "k", []byte("a"), []byte("b"))
		testenv.Check(t, err)
	}, map[string]string{"eval": "1", "hget": "1", "hset": "1", "info": "2", "time": "1", "config|get": "5"})
}
