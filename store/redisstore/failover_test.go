package redisstore_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/historytest"
	"github.com/atomicgen/atomicgen/store/redisstore"
)

// hold takes all of a client's connections, until release is called.
func hold(t *testing.T, client *redis.Client) (release func()) {
	t.Helper()
	conns := make([]*redis.Conn, client.Options().PoolSize)
	for i := range conns {
		conns[i] = client.Conn()
		testenv.Check(t, conns[i].Ping(t.Context()).Err())
	}
	return func() {
		for _, conn := range conns {
			_ = conn.Close()
		}
	}
}

// follow makes one server a replica of another, and waits until it has synced.
func follow(t *testing.T, replica *redis.Client, master testenv.Redis) {
	t.Helper()
	do(t, replica, "REPLICAOF 127.0.0.1 "+master.Port())
	testenv.Eventually(t, func() error {
		if info := replica.Info(t.Context(), "replication").Val(); !strings.Contains(info, "master_link_status:up") {
			return fmt.Errorf("the replica says %s", info)
		}
		return nil
	})
}

func TestFailover(t *testing.T) {
	t.Parallel()
	first, second := testenv.StartRedis(t, "--repl-diskless-sync-delay", "0"), testenv.StartRedis(t, "--repl-diskless-sync-delay", "0")
	firstAdmin, secondAdmin := connect(t, first), connect(t, second)
	direct := redisstore.New(firstAdmin)
	testenv.WantSwap(t, direct, "", "a", "a")
	var log historytest.Log
	log.WantNew(t, direct, "the first start")
	follow(t, secondAdmin, first)
	log.WantSame(t, direct, "with a new replica")

	t.Run("Demoted", func(t *testing.T) {
		proxy := testenv.StartProxy(t, second.Addr)
		client := connect(t, first, func(o *redis.Options) { o.Addr, o.PoolSize, o.PoolFIFO = proxy.Addr, 16, true })
		hold(t, client)()
		store := redisstore.New(client)
		_, err := store.List(t.Context(), "ns") // which a replica answers
		testenv.Check(t, err)
		proxy.Redirect(first.Addr)
		testenv.WantRecovery(t, store)
	})
	t.Run("ReadsWriteNothing", func(t *testing.T) {
		changes := func() string {
			return firstAdmin.InfoMap(t.Context(), "persistence").Item("Persistence", "aof_current_size")
		}
		before := changes()
		testenv.WantSwap(t, direct, "a", "a", "a")
		historytest.Read(t, direct)
		if after := changes(); after != before || before == "" {
			t.Errorf("the append-only file went from %q to %q bytes", before, after)
		}
	})

	do(t, firstAdmin, "ACL SETUSER app on >"+testenv.Password+" ~atomicgen:* +eval +hget +hgetall +hset +hdel +config|get")
	app := redisstore.New(connect(t, first, func(o *redis.Options) { o.Username, o.Password = "app", testenv.Password }))
	if server := historytest.Read(t, app); server.History != "" || !server.Time.IsZero() {
		t.Errorf("without +info and +time, the server is %+v", server)
	}
	do(t, firstAdmin, "ACL SETUSER app +info +time")
	log.WantSame(t, app, "for another user")

	do(t, secondAdmin, "REPLICAOF NO ONE")
	log.WantNew(t, redisstore.New(secondAdmin), "a promotion")
	follow(t, firstAdmin, second)
	do(t, firstAdmin, "REPLICAOF NO ONE")
	log.WantNew(t, direct, "a failback")
	first.Restart()
	log.WantNew(t, direct, "a restart")
}
