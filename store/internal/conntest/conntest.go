// Package conntest has the checks of a store's own connection that the PostgreSQL,
// MySQL and Redis stores share.
package conntest

import (
	"context"
	"fmt"
	"log/slog"
	"math/bits"
	"sync"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/counter"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/internal/countertest"
	"github.com/atomicgen/atomicgen/worker"
)

// A Store is one that has a connection of its own.
type Store interface {
	worker.Store
	worker.Describer
	Counter(name string) counter.Source
}

// A Server is a running one, and the way to its store.
type Server struct {
	Addr string
	// Connect returns a store on a new pool of PoolSize connections to addr. The function
	// hold takes every connection of the pool, opening those that it must.
	Connect func(t *testing.T, addr string) (store Store, hold func() (release func()))
	// WriteTrips is how many round trips a renewal takes.
	WriteTrips int
	// Outage is how long a lease is watched while new connections hang.
	Outage time.Duration
}

// PoolSize is that of the application's pool.
const PoolSize = 4

// Lapse is longer than a lease lasts with no renewal.
const Lapse = 12 * time.Second

// A rig is a store behind a proxy, on a pool whose connections are open and idle.
type rig struct {
	*testing.T
	server Server
	proxy  *testenv.Proxy
	store  Store
	hold   func() (release func())
}

// Run runs the checks, all at once.
func Run(t *testing.T, server Server) {
	subtests := map[string]func(*testing.T){}
	for name, check := range map[string]func(rig){
		"NewConnectionsHang":          rig.newConnectionsHang,
		"NewConnectionsHangInABurst":  rig.newConnectionsHangInABurst,
		"NewConnectionsHangFromStart": rig.newConnectionsHangFromStart,
		"NewConnectionsAreRefused":    rig.newConnectionsAreRefused,
		"HandlersHoldEveryConnection": rig.handlersHoldEveryConnection,
		"FailoverCostsOneCall":        rig.failoverCostsOneCall,
		"ClosedConnectionCostsNoCall": rig.closedConnectionCostsNoCall,
		"OneConnectionForEachPurpose": rig.oneConnectionForEachPurpose,
		"Holder":                      rig.holder,
		"RoundTrips":                  rig.roundTrips,
	} {
		subtests[name] = func(t *testing.T) {
			r := rig{T: t, server: server, proxy: testenv.StartProxy(t, server.Addr)}
			r.store, r.hold = server.Connect(t, r.proxy.Addr)
			t.Cleanup(r.proxy.Cut) // or closing the pool would wait for its silent connections
			r.hold()()
			check(r)
		}
	}
	testenv.Together(t, subtests)
}

// Acquire returns a lease in the test's own namespace, which is closed when the test ends.
func Acquire(t *testing.T, store worker.Store, opts ...worker.Option) *worker.Lease {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	opts = append(opts, worker.WithNamespace(t.Name()), worker.WithTrustedStore(), worker.WithWait(),
		worker.WithLogger(slog.New(slog.DiscardHandler)))
	lease, err := worker.Acquire(ctx, store, atomicgen.Snowflake, opts...)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = lease.Close() })
	return lease
}

// WantNoLapse checks that a lease gives IDs for all of a period.
func WantNoLapse(t *testing.T, lease *worker.Lease, period time.Duration) {
	t.Helper()
	for start := time.Now(); time.Since(start) < period; time.Sleep(50 * time.Millisecond) {
		if _, err := lease.Next(); err != nil {
			t.Fatalf("after %v: %v", time.Since(start), err)
		}
	}
}

// AwaitID waits until a lease gives an ID.
func AwaitID(t *testing.T, lease *worker.Lease) {
	t.Helper()
	testenv.Eventually(t, func() error {
		_, err := lease.Next()
		return err
	})
}

// read is a holder's check, of a key that does not exist.
func (r rig) read(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	_, err := r.store.Swap(ctx, r.Name(), "k", []byte("read"), []byte("read"))
	return err
}

func (r rig) mustRead() {
	r.Helper()
	testenv.Check(r, r.read(20*time.Second))
}

// awaitOwnConnection returns once the store has connected, which on a busy machine
// may be after its first call.
func (r rig) awaitOwnConnection() {
	r.Helper()
	defer r.hold()()
	testenv.Eventually(r, func() error { return r.read(2 * time.Second) })
}

func (r rig) wantOpen(own int) {
	r.Helper()
	testenv.Eventually(r, func() error {
		if got := r.proxy.Open() - PoolSize; got != own {
			return fmt.Errorf("the store has %d connections; want %d", got, own)
		}
		return nil
	})
}

// In this check the application's pool is no way out, so only keeping the connection passes.
func (r rig) newConnectionsHang() {
	lease := Acquire(r.T, r.store)
	r.awaitOwnConnection()
	defer r.hold()()
	r.proxy.HangNew()
	WantNoLapse(r.T, lease, r.server.Outage)
}

func (r rig) newConnectionsHangInABurst() {
	lease := Acquire(r.T, r.store)
	r.proxy.HangNew()
	time.AfterFunc(1300*time.Millisecond, r.hold())
	WantNoLapse(r.T, lease, Lapse)
}

func (r rig) newConnectionsHangFromStart() {
	r.proxy.HangNew()
	r.mustRead()
	WantNoLapse(r.T, Acquire(r.T, r.store), Lapse)
}

func (r rig) newConnectionsAreRefused() {
	r.proxy.RefuseNew()
	before, calls, start := r.proxy.Dials(), 0, time.Now()
	for ; time.Since(start) < 6*time.Second; calls++ {
		r.mustRead()
		time.Sleep(50 * time.Millisecond)
	}
	// The attempts are due after 0, 1, 3 and 7 s, and so on.
	if attempts := r.proxy.Dials() - before; attempts > bits.Len(uint(time.Since(start).Seconds())+1) {
		r.Errorf("%d calls made %d attempts to connect", calls, attempts)
	}
	r.proxy.Restore()
	testenv.Eventually(r, func() error {
		r.mustRead()
		if r.proxy.Open() == PoolSize {
			return fmt.Errorf("after %d attempts, the store still borrows", r.proxy.Dials()-before)
		}
		return nil
	})
}

func (r rig) handlersHoldEveryConnection() {
	defer r.hold()()
	countertest.Want(r.T, countertest.Created(r.T, r.store.Counter(r.Name())), 1, 1)
	WantNoLapse(r.T, Acquire(r.T, r.store), Lapse)
}

func (r rig) failoverCostsOneCall() {
	for range 6 {
		r.mustRead()
		r.proxy.Strand()
		_ = r.read(300 * time.Millisecond)
	}
	r.mustRead()
}

func (r rig) closedConnectionCostsNoCall() {
	r.awaitOwnConnection()
	r.proxy.Cut()
	r.proxy.Restore()
	r.mustRead()
}

func (r rig) oneConnectionForEachPurpose() {
	source := countertest.Created(r.T, r.store.Counter(r.Name()))
	lease := Acquire(r.T, r.store, worker.WithPool(32))
	var reservations sync.WaitGroup
	for range 16 {
		reservations.Go(func() {
			if _, err := source.Reserve(r.Context(), 1); err != nil {
				r.Error(err)
			}
		})
	}
	reservations.Wait()
	r.wantOpen(2)
	r.wantOpen(1)     // once the counter is idle
	_ = lease.Close() // a busy machine may time it out
	r.wantOpen(0)
}

func (r rig) roundTrips() {
	value := []byte(nil)
	renew := func() {
		next := append([]byte("+"), value...)
		_, _, err := r.store.DescribedSwap(r.Context(), r.Name(), "renewed", value, next)
		testenv.Check(r, err)
		value = next
	}
	describe := func() {
		_, _, err := r.store.DescribedSwap(r.Context(), r.Name(), "k", []byte("read"), []byte("read"))
		testenv.Check(r, err)
	}
	renew()
	r.awaitOwnConnection()
	for _, c := range []struct {
		name string
		call func()
		want int
	}{{"a read", r.mustRead, 1}, {"a read with the history", describe, 1}, {"a renewal", renew, r.server.WriteTrips}} {
		// A pool may ping a connection that has been idle for a second, as a holder's has.
		r.mustRead()
		time.Sleep(1100 * time.Millisecond)
		before := r.proxy.RoundTrips()
		for range 10 {
			c.call()
		}
		if got := r.proxy.RoundTrips() - before; got != 10*c.want {
			r.Errorf("%s, ten times, took %d round trips; want %d", c.name, got, 10*c.want)
		}
	}
}

// holder checks the whole load of a lease: a call a second, of which a third renew.
func (r rig) holder() {
	lease := Acquire(r.T, r.store)
	before, start := r.proxy.RoundTrips(), time.Now()
	WantNoLapse(r.T, lease, Lapse)
	got, seconds := r.proxy.RoundTrips()-before, int(time.Since(start).Seconds())
	r.Logf("%d round trips in %d s", got, seconds)
	// The margin allows for the period's ends, and for a new connection on a busy machine.
	if most := seconds + seconds/3*(r.server.WriteTrips-1) + 8; got > most {
		r.Errorf("want at most %d", most)
	}
}

// Stall blocks commits for a period under holders that have a store each. The server
// must never have more than a few connections for each, and afterwards all must give IDs.
func Stall(t *testing.T, stores []worker.Store, period time.Duration, block func() (unblock func()), connections func() int) {
	t.Helper()
	var leases []*worker.Lease
	for _, store := range stores {
		leases = append(leases, Acquire(t, store))
	}
	before, most := connections(), 0
	unblock := block()
	for start := time.Now(); time.Since(start) < period; time.Sleep(250 * time.Millisecond) {
		most = max(most, connections())
	}
	if _, err := leases[0].Next(); err == nil {
		t.Error("the lease was renewed, so commits did not stall")
	}
	unblock()
	t.Logf("%d holders went from %d connections to at most %d", len(stores), before, most)
	if most > 4*len(stores) {
		t.Errorf("%d holders had %d connections", len(stores), most)
	}
	for _, lease := range leases {
		AwaitID(t, lease)
	}
}
