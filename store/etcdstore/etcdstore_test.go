//go:build !wasm

package etcdstore_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/etcdstore"
	"github.com/atomicgen/atomicgen/store/storetest"
	"github.com/atomicgen/atomicgen/worker"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

func connect(t *testing.T, endpoints ...string) *clientv3.Client {
	t.Helper()
	client, err := clientv3.New(clientv3.Config{Endpoints: endpoints, Logger: zap.NewNop()})
	testenv.Check(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// swapUntil repeats a swap through an election, until it returns want.
func swapUntil(t *testing.T, s worker.Store, prev []byte, next, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		got, err := s.Swap(ctx, "n", "k", prev, []byte(next))
		if err == nil && string(got) != want {
			t.Fatalf("Swap from %q to %q = %q, want %q", prev, next, got, want)
		}
		return err
	})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	etcd := testenv.StartEtcd(t, 1)
	storetest.Run(t, func(t *testing.T) worker.Store { return etcdstore.New(connect(t, etcd.Endpoints()...)) })
}

// A release that moved a key would see every worker ID as free.
func TestLayoutIsFrozen(t *testing.T) {
	t.Parallel()
	client := connect(t, testenv.StartEtcd(t, 1).Endpoints()...)
	plain, nested := etcdstore.New(client), etcdstore.New(client, etcdstore.WithPrefix("atomicgen/orders/"))
	for i, c := range []struct {
		store     worker.Store
		namespace string
	}{{plain, "orders"}, {plain, "a/b%2F é"}, {nested, "eu"}} {
		_, err := c.store.Swap(t.Context(), c.namespace, "worker-7", nil, fmt.Append(nil, i))
		testenv.Check(t, err)
	}
	all, err := client.Get(t.Context(), "", clientv3.WithPrefix())
	testenv.Check(t, err)
	got := map[string]string{}
	for _, kv := range all.Kvs {
		got[string(kv.Key)] = string(kv.Value)
		if kv.Lease != 0 {
			t.Errorf("%s can expire", kv.Key)
		}
	}
	want := map[string]string{
		"atomicgen/orders/worker-7":       "0",
		"atomicgen/a%2Fb%252F é/worker-7": "1",
		"atomicgen/orders/eu/worker-7":    "2",
	}
	if !maps.Equal(got, want) {
		t.Errorf("keys = %q\nwant %q", got, want)
	}
	if values, err := plain.List(t.Context(), "orders"); err != nil || len(values) != 1 {
		t.Errorf("beside a nested prefix, List = %q, %v", values, err)
	}
}

func TestEmptyValueIsNotAbsent(t *testing.T) {
	t.Parallel()
	client := connect(t, testenv.StartEtcd(t, 1).Endpoints()...)
	_, err := client.Put(t.Context(), "atomicgen/n/k", "")
	testenv.Check(t, err)
	s := etcdstore.New(client)
	if values, err := s.List(t.Context(), "n"); err != nil || values["k"] == nil {
		t.Errorf("List = %#v, %v", values, err)
	}
	if got, err := s.Swap(t.Context(), "n", "k", nil, []byte("v")); err != nil || got == nil || len(got) != 0 {
		t.Errorf("Swap = %#v, %v", got, err)
	}
}

func TestValueSurvivesKills(t *testing.T) {
	t.Parallel()
	etcd := testenv.StartEtcd(t, 3)
	s := etcdstore.New(connect(t, etcd.Endpoints()...))
	swapUntil(t, s, nil, "a", "a")
	etcd.Leader().Kill()
	swapUntil(t, s, []byte("a"), "b", "b")
	for _, member := range etcd.Members {
		member.Kill()
	}
	etcd.Start()
	swapUntil(t, s, nil, "c", "b")
}

func TestSilentServer(t *testing.T) {
	t.Parallel()
	proxy := testenv.StartProxy(t, testenv.StartEtcd(t, 1).Members[0].Addr)
	s := etcdstore.New(connect(t, proxy.Addr))
	swapUntil(t, s, nil, "a", "a")
	proxy.Blackhole()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if got, err := s.Swap(ctx, "n", "k", []byte("a"), []byte("b")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Swap = %q, %v", got, err)
	}
	proxy.Restore()
	swapUntil(t, s, []byte("a"), "b", "b")
}

func TestOnlyWritesReachTheDisk(t *testing.T) {
	t.Parallel()
	etcd := testenv.StartEtcd(t, 1)
	s := etcdstore.New(connect(t, etcd.Endpoints()...))
	testenv.WantSwap(t, s, "", "a", "a")
	// The margin is for what etcd proposes by itself as it starts.
	for _, metric := range []string{"etcd_server_proposals_committed_total", "etcd_disk_wal_fsync_duration_seconds_count"} {
		before := etcd.Metric(metric)
		for range 100 {
			testenv.WantSwap(t, s, "read", "read", "a")
		}
		reads := etcd.Metric(metric) - before
		for range 10 {
			testenv.WantSwap(t, s, "a", "b", "b")
			testenv.WantSwap(t, s, "b", "a", "a")
		}
		writes := etcd.Metric(metric) - before - reads
		t.Logf("%s: %v for 100 reads, and %v for 20 writes", metric, reads, writes)
		if reads > 3 || writes < 18 || writes > 23 {
			t.Errorf("want none for a read, and one for a write")
		}
	}
}

func TestMemberWithoutAQuorumAnswersNoRead(t *testing.T) {
	t.Parallel()
	etcd := testenv.StartEtcd(t, 2)
	s := etcdstore.New(connect(t, etcd.Members[0].Addr))
	swapUntil(t, s, nil, "a", "a")
	etcd.Members[1].Kill()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if got, err := s.Swap(ctx, "n", "k", []byte("read"), []byte("read")); err == nil {
		t.Errorf("it answered %q, which may be stale", got)
	}
}
