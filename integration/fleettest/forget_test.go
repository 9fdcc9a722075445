package fleettest

import (
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

const holders = 8

var (
	namespaces = []string{"alone", "joined", "cut"}
	// The ranges are full, so that a newcomer can take only a forgotten holder's ID.
	fullRange = worker.WithRange(0, holders-1)
	longTTL   = worker.WithTTL(2 * time.Minute)
)

func TestStoreForgets(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds of real time")
	}
	// They mostly wait, so run more at once than t.Parallel would. But a holder with a
	// long TTL must reach the store in time, so the machine must not be swamped.
	var tests sync.WaitGroup
	room := make(chan struct{}, 7)
	start := func(name string, test func(*testing.T)) {
		room <- struct{}{}
		tests.Go(func() {
			defer func() { <-room }()
			t.Run(name, test)
		})
	}
	start("pg_restore adds its keys late", testLateKeys)
	for name, fault := range faultsWithASign {
		start(name, func(t *testing.T) { testForgetting(t, fault, true) })
	}
	for name, fault := range faultsWithNoSign {
		start(name, func(t *testing.T) { testForgetting(t, fault, false) })
	}
	tests.Wait()
}

// testForgetting puts three namespaces through one fault. One has no newcomers. In the
// second, newcomers reach the store just before the holders do. In the third, the
// holders never reach it again.
func testForgetting(t *testing.T, fault fault, leavesSign bool) {
	url, keep := fault(t)
	store := linkTo(open(t, url))
	cutLink, newcomers := &link{primary: store.primary}, &link{primary: store.primary}
	alone, joined, cut := newFleet(t, namespaces[0], fullRange, longTTL), newFleet(t, namespaces[1], fullRange, longTTL), newFleet(t, namespaces[2], fullRange)
	startHalf := func() {
		for _, wait := range []func(){alone.start(store, holders/2), joined.start(store, holders/2), cut.start(cutLink, holders/2)} {
			wait()
		}
	}
	startHalf() // which waits out the first quarantine, so that it protects nobody later
	forget := keep()
	startHalf()
	joined.awaitRenewals() // so that the copy has older records, as well as missing ones

	store.cut.Store(true)
	cutLink.cut.Store(true)
	primary := open(t, forget())
	store.primary.Store(&primary)
	began := time.Now()
	joined.startIfFree(newcomers, holders/2)
	switch {
	case store.LookEvery() < time.Second: // on one machine, a holder cannot be cut off
	case leavesSign:
		cut.startIfFree(newcomers, holders/2)
	default:
		cut.startIfFree(newcomers, holders/2, worker.WithLossyStore())
	}
	time.Sleep(store.LookEvery() / 4)
	store.cut.Store(false)

	alone.await(holders/2, worker.EventRollback)
	joined.await(holders, worker.EventRollback)
	joined.starting.Wait()
	cut.starting.Wait()
	time.Sleep(20 * layout.Tick()) // for any overlap to show
	for _, f := range []*fleet{alone, joined, cut} {
		f.stop()
	}

	if lost := alone.eventsOf(worker.EventLost); len(alone.duplicates)+alone.failures+len(lost) > 0 {
		t.Errorf("with no newcomer: %d duplicates, %d failures and %d worker IDs lost", len(alone.duplicates), alone.failures, len(lost))
	}
	// With no sign, the promise is only for holders that reach the store within a probation.
	reached := joined.lastEvent[worker.EventRollback].Sub(began)
	if len(joined.duplicates) > 0 && (leavesSign || reached < 1400*time.Millisecond) {
		t.Errorf("with newcomers: %d duplicates", len(joined.duplicates))
	}
	if len(cut.duplicates) > 0 || len(cut.leases) == holders && store.LookEvery() == time.Second {
		t.Errorf("with holders cut off: %d duplicates, and %d newcomers", len(cut.duplicates), len(cut.leases)-holders)
	}
	t.Logf("with newcomers: %d IDs, %d duplicates, %d holders unseated within %s; with holders cut off: %d IDs; longest Acquire %s",
		len(joined.issued), len(joined.duplicates), len(joined.eventsOf(worker.EventLost)), reached.Round(time.Millisecond),
		len(cut.issued), max(joined.longest, cut.longest).Round(time.Millisecond))
}

// pg_restore adds primary keys last, and until then nobody can add a record. By that
// time the quarantine is over, and newcomers are the first to find that they can.
func testLateKeys(t *testing.T) {
	url := testenv.StartPostgres(t, "fsync=off").URL()
	dump := filepath.Join(t.TempDir(), "dump")
	restore := func(args ...string) {
		run(t, append([]string{testenv.Tool(t, "pg_restore"), "--dbname", url, dump}, args...)...)
	}
	store := linkTo(open(t, url))
	f := newFleet(t, worker.DefaultNamespace, fullRange, longTTL)
	f.start(store, holders/2, trusted)()
	run(t, testenv.Tool(t, "pg_dump"), "--format=custom", "--file", dump, url)
	f.start(store, holders/2)()
	f.awaitRenewals()

	store.cut.Store(true)
	restore("--clean", "--single-transaction", "--section=pre-data", "--section=data")
	store.cut.Store(false)
	newcomers := &link{primary: store.primary}
	f.startOne(newcomers, worker.ErrStore, nil) // which starts the quarantine
	time.Sleep(25 * time.Second)
	if rollbacks := len(f.eventsOf(worker.EventRollback)); rollbacks != holders {
		t.Errorf("%d holders have reported %d rollbacks", holders, rollbacks)
	}

	store.cut.Store(true)
	restore("--section=post-data")
	began := time.Now()
	f.startIfFree(newcomers, holders/2)
	time.Sleep(store.LookEvery() / 4)
	store.cut.Store(false)
	f.starting.Wait()
	time.Sleep(20 * layout.Tick())
	f.stop()
	reached := f.lastEvent[worker.EventRollback].Sub(began)
	if len(f.duplicates) > 0 && reached < 1400*time.Millisecond {
		t.Errorf("%d duplicates", len(f.duplicates))
	}
	t.Logf("%d IDs, %d duplicates, %d holders unseated within %s", len(f.issued), len(f.duplicates), len(f.eventsOf(worker.EventLost)), reached.Round(time.Millisecond))
}
