package redisstore_test

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/conntest"
	"github.com/atomicgen/atomicgen/store/internal/historytest"
	"github.com/atomicgen/atomicgen/store/redisstore"
	"github.com/atomicgen/atomicgen/store/storetest"
	"github.com/atomicgen/atomicgen/worker"
)

// A node is a server of a cluster.
type node struct {
	testenv.Redis
	admin *redis.Client
}

// startCluster returns a node for each range of slots, or for "" one that has none.
func startCluster(t *testing.T, ranges ...string) (nodes []node) {
	for i, slots := range ranges {
		// The default bus port is the one that FreeAddr holds as its reservation.
		_, bus, _ := net.SplitHostPort(testenv.FreeAddr(t))
		server := testenv.StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", "127.0.0.1",
			"--repl-diskless-sync-delay", "0")
		admin := connect(t, server)
		nodes = append(nodes, node{server, admin})
		if slots != "" {
			do(t, admin, "CLUSTER ADDSLOTSRANGE "+slots)
		}
		do(t, admin, fmt.Sprint("CLUSTER SET-CONFIG-EPOCH ", i+1))
		do(t, admin, "ACL SETUSER app on >"+testenv.Password+
			" ~atomicgen:* +eval +hget +hgetall +hset +hdel +config|get +cluster|slots +asking")
		for _, earlier := range nodes[:i] {
			do(t, earlier.admin, "CLUSTER MEET 127.0.0.1 "+server.Port()+" "+bus)
		}
	}
	for _, n := range nodes {
		n.await(t, "CLUSTER INFO", "cluster_state:ok")
	}
	return nodes
}

// await waits until the answer to a command of two words matches a pattern.
func (n node) await(t *testing.T, command, pattern string) {
	t.Helper()
	name, argument, _ := strings.Cut(command, " ")
	testenv.Eventually(t, func() error {
		if answer := fmt.Sprint(n.admin.Do(t.Context(), name, argument).Val()); !regexp.MustCompile(pattern).MatchString(answer) {
			return fmt.Errorf("%s has no %q: %s", command, pattern, answer)
		}
		return nil
	})
}

// clusterFailsOver replaces a master with its replica, and leaves it among the nodes.
func clusterFailsOver(t *testing.T, fail func(testenv.Redis)) {
	nodes := startCluster(t, "0 0", "1 1", "2 16383", "")
	master, replica, survivors := nodes[2], nodes[3], []node{nodes[0], nodes[1], nodes[3]}
	id := fmt.Sprint(master.admin.Do(t.Context(), "CLUSTER", "MYID").Val())
	testenv.Eventually(t, func() error { return replica.admin.ClusterReplicate(t.Context(), id).Err() })
	replica.await(t, "INFO replication", "master_link_status:up")
	open := func(opts ...redisstore.Option) *redisstore.Store {
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Addr}})
		t.Cleanup(func() { _ = client.Close() })
		return redisstore.New(client, opts...)
	}
	holder := conntest.Acquire(t, open())

	fail(master.Redis)
	do(t, replica.admin, "CLUSTER FAILOVER TAKEOVER")
	for _, n := range survivors {
		do(t, n.admin, "CONFIG SET cluster-node-timeout 2000")
	}
	for _, n := range survivors {
		n.await(t, "CLUSTER NODES", `(?m)^`+id+` \S+ master,fail .*connected$`)
		do(t, n.admin, "CONFIG SET cluster-node-timeout 60000") // or a busy machine could fail another
		n.await(t, "CLUSTER INFO", "cluster_state:ok")
	}

	conntest.Acquire(t, open(redisstore.AcceptDataLoss()))
	newcomer := open()
	conntest.WantNoLapse(t, conntest.Acquire(t, newcomer), conntest.Lapse)
	if _, err := newcomer.CheckDurability(t.Context()); err != nil {
		t.Error(err)
	}
	conntest.AwaitID(t, holder)
}

func TestCluster(t *testing.T) {
	nodes := startCluster(t, "0 8191", "8192 16383")
	masters := []*redis.Client{nodes[0].admin, nodes[1].admin}
	open := func(t *testing.T) *redisstore.Store {
		client := redis.NewClusterClient(&redis.ClusterOptions{
			Addrs: []string{masters[0].Options().Addr}, Username: "app", Password: testenv.Password, ReadTimeout: -1,
		})
		t.Cleanup(func() { _ = client.Close() })
		return redisstore.New(client)
	}
	storetest.Run(t, func(t *testing.T) worker.Store { return open(t) })

	const key = "atomicgen:records:ns"
	slot := masters[0].ClusterKeySlot(t.Context(), key).Val()
	owner, other := masters[slot/8192], masters[1-slot/8192]
	store := open(t)
	refusedWhileUnsafe := func(store *redisstore.Store, master *redis.Client) {
		t.Helper()
		do(t, master, "CONFIG SET appendfsync no")
		wantRefusal(t, store, "appendfsync", master.Options().Addr)
		do(t, master, "CONFIG SET appendfsync always")
	}
	refusedWhileUnsafe(store, other)
	testenv.WantSwap(t, store, "", "a", "a")
	refusedWhileUnsafe(store, owner)
	testenv.WantSwap(t, store, "a", "b", "b")

	var log historytest.Log
	do(t, owner, "ACL SETUSER app +info +time")
	log.WantNew(t, redisstore.New(owner), "the first start")
	log.WantSame(t, store, "through the cluster")

	// While the slot migrates its owner answers ASK, and afterwards MOVED.
	unaware := open(t)
	testenv.WantSwap(t, unaware, "b", "c", "c")
	id := func(master *redis.Client) string { return master.Do(t.Context(), "CLUSTER", "MYID").Val().(string) }
	setSlot := fmt.Sprint("CLUSTER SETSLOT ", slot)
	do(t, other, setSlot+" IMPORTING "+id(owner))
	do(t, owner, setSlot+" MIGRATING "+id(other))
	keys := owner.ClusterGetKeysInSlot(t.Context(), int(slot), 1000).Val() // the suite's may share the slot
	for _, key := range keys {
		host, port, _ := net.SplitHostPort(other.Options().Addr)
		testenv.Check(t, owner.Do(t.Context(), "MIGRATE", host, port, key, 0, 60000).Err())
	}
	testenv.WantSwap(t, store, "c", "d", "d")
	refusedWhileUnsafe(store, other)
	do(t, other, setSlot+" NODE "+id(other))
	do(t, owner, setSlot+" NODE "+id(other))
	testenv.WantSwap(t, unaware, "d", "e", "e")

	// The only seed hands the slot over and goes silent, unknown to the client.
	proxy := testenv.StartProxy(t, other.Options().Addr)
	client := redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{other.Options().Addr}, ReadTimeout: -1,
		Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, strings.Replace(addr, other.Options().Addr, proxy.Addr, 1))
		},
	})
	defer client.Close()
	stranded := redisstore.New(client)
	testenv.WantSwap(t, stranded, "e", "a", "a")
	proxy.Blackhole()
	do(t, owner, setSlot+" IMPORTING "+id(other))
	do(t, owner, setSlot+" NODE "+id(owner))
	do(t, owner, "HSET "+key+" k a")
	testenv.WantRecovery(t, stranded)
}
