package fleettest

import (
	"strings"
	"sync"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

// Every connection that the store has goes silent, as when a primary vanishes.
func TestLeaseOutlivesItsConnections(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds of real time")
	}
	t.Parallel()
	var tests sync.WaitGroup
	for name, start := range map[string]func(*testing.T) (url, addr string){
		"PostgreSQL": func(t *testing.T) (string, string) {
			s := testenv.StartPostgres(t, "fsync=off")
			return s.URL(), s.Addr
		},
		"MySQL": func(t *testing.T) (string, string) { s := testenv.StartMySQL(t); return s.URL(), s.Addr },
		"Redis": func(t *testing.T) (string, string) { s, url := startRedis(t); return url, s.Addr },
	} {
		tests.Go(func() {
			t.Run(name, func(t *testing.T) {
				url, addr := start(t)
				proxy := testenv.StartProxy(t, addr)
				f := newFleet(t, worker.DefaultNamespace)
				f.start(open(t, strings.Replace(url, addr, proxy.Addr, 1)), 1, trusted, worker.WithPool(8))() // which fills the store's pool
				proxy.Strand()
				f.awaitRenewals()
				f.await(1, worker.EventRecovered)
				if lapses := f.eventsOf(worker.EventLapsed); len(lapses) > 0 {
					t.Errorf("it lapsed: %+v", lapses)
				}
				proxy.Strand()
				testenv.Check(t, f.leases[0].Close())
			})
		})
	}
	tests.Wait()
}
