package redisstore_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/redisstore"
)

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		args         []string
		problem, fix string
	}{
		{[]string{"--appendonly", "no"}, "appendonly is no", "appendonly yes"},
		{[]string{"--appendfsync", "everysec"}, "appendfsync is everysec", "appendfsync always"},
		{[]string{"--appendfsync", "no"}, "appendfsync is no", "appendfsync always"},
		{[]string{"--appendonly", "no", "--appendfsync", "everysec"}, "appendonly is no", "appendfsync always"},
		{[]string{"--no-appendfsync-on-rewrite", "yes"}, "no-appendfsync-on-rewrite is yes", "no-appendfsync-on-rewrite no"},
		{[]string{"--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"}, "allkeys-lru", "maxmemory-policy noeviction"},
		{[]string{"--maxmemory", "1gb", "--maxmemory-policy", "allkeys-random"}, "allkeys-random", "maxmemory-policy noeviction"},
		{[]string{"--rename-command", "CONFIG", ""}, "unknown command", "allow CONFIG GET"},
		{[]string{"--user", "default", "on", "nopass", "~*", "+@all", "-config"}, "NOPERM", "allow CONFIG GET"},
	} {
		t.Run(c.problem, func(t *testing.T) {
			client := connect(t, testenv.StartRedis(t, c.args...))
			wantRefusal(t, redisstore.New(client), c.problem, c.fix)
			if keys := client.Keys(t.Context(), "*").Val(); len(keys) != 0 {
				t.Errorf("a refused server was given %q", keys)
			}
			testenv.WantSwap(t, redisstore.New(client, redisstore.AcceptDataLoss()), "", "v", "v")
		})
	}
}

func TestHarmlessEvictionSettings(t *testing.T) {
	server := testenv.StartRedis(t)
	client := connect(t, server, func(o *redis.Options) { o.Protocol = 2 })
	for _, c := range [][2]string{{"0", "allkeys-lru"}, {"1gb", "volatile-lru"}, {"1gb", "noeviction"}} {
		do(t, client, "CONFIG SET maxmemory "+c[0]+" maxmemory-policy "+c[1])
		testenv.WantSwap(t, redisstore.New(client), "", "v", "v")
	}
}

func TestLaterChangesAreNoticed(t *testing.T) {
	server := testenv.StartRedis(t)
	client := connect(t, server)
	store := redisstore.New(client)
	testenv.WantSwap(t, store, "", "a", "a")

	do(t, client, "CONFIG SET appendfsync everysec")
	wantRefusal(t, store, "appendfsync")
	do(t, client, "CONFIG SET appendfsync always")
	testenv.WantSwap(t, store, "a", "b", "b")

	server.Restart("--appendonly", "no")
	wantRefusal(t, store, "appendonly")
	server.Restart("--appendonly", "yes")
	testenv.WantSwap(t, store, "b", "c", "c")
}

func TestRingIsRefused(t *testing.T) {
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": testenv.StartRedis(t).Addr}})
	defer ring.Close()
	wantRefusal(t, redisstore.New(ring), "Ring")
}

func TestOtherFailuresAreNotRefusals(t *testing.T) {
	server := testenv.StartRedis(t, "--requirepass", testenv.Password)
	wantFailure := func(password string) {
		t.Helper()
		store := redisstore.New(connect(t, server, func(o *redis.Options) { o.Password = password }))
		if _, err := store.List(t.Context(), "ns"); err == nil || errors.Is(err, redisstore.ErrUnsafeServer) {
			t.Errorf("with password %q: %v", password, err)
		}
	}
	wantFailure("")
	wantFailure("wrong")
	server.Kill()
	wantFailure(testenv.Password)
}

func TestCheckDurability(t *testing.T) {
	t.Parallel()
	master := testenv.StartRedis(t)
	client := connect(t, master)
	want := func(store *redisstore.Store, wantWarning, wantErr string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			warnings, err := store.CheckDurability(t.Context())
			if (len(warnings) == 0) != (wantWarning == "") || !strings.Contains(fmt.Sprint(warnings), wantWarning) ||
				(err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(err), wantErr) {
				return fmt.Errorf("CheckDurability = %q, %w; want %q, %q", warnings, err, wantWarning, wantErr)
			}
			return nil
		})
	}
	store, accepting := redisstore.New(client), redisstore.New(client, redisstore.AcceptDataLoss())
	want(store, "", "")
	want(accepting, "", "")

	do(t, client, "CONFIG SET appendfsync everysec")
	want(store, "", "appendfsync is everysec")
	want(accepting, "appendfsync is everysec", "")
	do(t, client, "CONFIG SET appendfsync always")

	replica := testenv.StartRedis(t, "--replicaof", "127.0.0.1", master.Port())
	want(store, "asynchronous replicas", "")
	want(redisstore.New(connect(t, replica)), "", "is a replica")

	do(t, client, "ACL SETUSER default -info -config")
	want(store, "", "AcceptDataLoss with worker.WithLossyStore (accept_data_loss=true in the URL, with --lossy-store)")
	want(accepting, "cannot be checked", "")
	want(accepting, "+info", "")
}
