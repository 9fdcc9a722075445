package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/store/filestore"
	"github.com/atomicgen/atomicgen/store/storeurl"
	"github.com/atomicgen/atomicgen/worker"
	"github.com/spf13/cobra"
)

// neighbours are leases in this process, on a store that the command is given. It is
// trusted, so that nothing waits.
type neighbours struct {
	*testing.T
	store worker.Store
	flag  string
}

func newNeighbours(t *testing.T) neighbours {
	dir := t.TempDir()
	store, err := filestore.Open(dir)
	testenv.Check(t, err)
	return neighbours{t, store, " --trusted-store --store " + fileURL(dir)}
}

func (n neighbours) hold(opts ...worker.Option) *worker.Lease {
	n.Helper()
	lease, err := worker.Acquire(n.Context(), n.store, atomicgen.Snowflake,
		append(opts, worker.WithTrustedStore(), worker.WithTTL(time.Hour), worker.WithLogger(slog.New(slog.DiscardHandler)))...)
	testenv.Check(n, err)
	n.Cleanup(func() { _ = lease.Close() })
	return lease
}

// takes runs `new` or `reserve`, which must take a worker ID from first to last.
func (n neighbours) takes(args string, first, last int) (id int) {
	n.Helper()
	got := cli(n.T, "", args+n.flag)
	number, err := strconv.ParseInt(strings.TrimSpace(got.stdout), 10, 64)
	if id = int(number); strings.HasPrefix(args, "new") {
		id = atomicgen.Snowflake.Decompose(atomicgen.ID(number)).Worker
	}
	if err != nil || got.code != 0 || id < first || id > last {
		n.Errorf("%s took worker %d, want %d to %d: %+v", args, id, first, last, got)
	}
	return id
}

func (n neighbours) refuses(args, reason string) {
	n.Helper()
	if got := cli(n.T, "", args+n.flag); got.code != 1 || got.stdout != "" || !strings.Contains(got.stderr, reason) {
		n.Errorf("%s: %+v, want a refusal about %q", args, got, reason)
	}
}

func TestKeepsToTheDeclaredRange(t *testing.T) {
	n := newNeighbours(t)
	fleet := n.hold(worker.WithRange(768, 1023))
	n.takes("new --range 10-12", 10, 12)
	n.takes("new --worker 5", 5, 5)
	n.takes("reserve --range 20-29", 20, 29)
	for range 10 {
		n.takes("new", 768, 1023)
		n.takes("reserve", 768, 1023)
	}
	if got := cli(t, "", "workers"+strings.TrimPrefix(n.flag, " --trusted-store")).stdout; !strings.Contains(got, " RANGE\n") || !strings.Contains(got, " 10-12\n") || !strings.Contains(got, " -\n") {
		t.Errorf("workers printed:\n%s", got)
	}

	other := n.hold(worker.WithRange(100, 199))
	n.refuses("new", "no ID in common")
	n.refuses("reserve", "keeps to 100-199")
	testenv.Check(t, other.Close())
	n.takes("new", 768, 1023)
	testenv.Check(t, fleet.Close())
	n.takes("reserve --range 20-29", 20, 29)
	for range 5 {
		n.takes("new", 768, 1023)
	}
}

// A holder that is given one ID declares no range, like those of earlier releases.
func TestNeedsARangeBesideHoldersThatDeclareNone(t *testing.T) {
	n := newNeighbours(t)
	n.takes("new", 0, 1023)
	holder := n.hold(worker.WithWorker(5))
	for _, args := range []string{"new", "new --wait", "reserve"} {
		n.refuses(args, "Give --range")
	}
	n.takes("new --range 100-199", 100, 199)
	n.takes("reserve --range 100-199", 100, 199)
	n.refuses("new", "Give --range")
	testenv.Check(t, holder.Close())
	n.takes("new", 100, 199)
}

func TestAFinishedFixedRunLimitsNothing(t *testing.T) {
	n := newNeighbours(t)
	n.takes("new --worker 5", 5, 5)
	n.takes("reserve", 0, 1023)
	n.takes("new", 0, 1023)
}

func TestReserveNeedsALeaseOrCreate(t *testing.T) {
	n := newNeighbours(t)
	n.hold(worker.WithNamespace("orders"))
	for _, args := range []string{"reserve", "reserve --namespace ordres", "reserve --namespace ordres --range 4-5", "reserve --worker 4"} {
		n.refuses(args, "--create")
	}
	for _, namespace := range []string{worker.DefaultNamespace, "ordres"} {
		if values, err := n.store.List(t.Context(), namespace); len(values) != 0 || err != nil {
			t.Errorf("a refusal left %q in %s, %v", values, namespace, err)
		}
	}
	n.takes("reserve --namespace orders", 0, 1023)
	n.takes("reserve --create", 0, 1023)
	n.refuses("reserve", "--create")
}

// justWiped hides records from its first List, as before their holders have written them again.
type justWiped struct {
	worker.Store
	lost   string // the start of their keys
	listed bool
}

func (s *justWiped) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	values, err := s.Store.List(ctx, namespace)
	if !s.listed {
		s.listed = true
		maps.DeleteFunc(values, func(key string, _ []byte) bool { return strings.HasPrefix(key, s.lost) })
	}
	return values, err
}

// afterWipe takes a reservation and a lease, each from a store that has just lost records.
func (n neighbours) afterWipe(lost string) (reserved, leased int, reserveErr, leaseErr error) {
	wiped := func() place {
		return place{&storeurl.Opened{Store: &justWiped{Store: n.store, lost: lost}}, worker.DefaultNamespace, atomicgen.Snowflake}
	}
	cmd := &cobra.Command{}
	run := &newRun{claim: (&app{err: io.Discard}).addClaimFlags(cmd), ttl: time.Hour}
	testenv.Check(n, cmd.ParseFlags(strings.Fields(n.flag)))
	ctx, cancel := context.WithTimeout(n.Context(), time.Minute)
	defer cancel()
	reserved, reserveErr = run.reserveIn(ctx, wiped(), wish{})
	lease, leaseErr := run.acquire(ctx, wiped(), wish{})
	if leaseErr == nil {
		leased = lease.Status().Workers[0]
		testenv.Check(n, lease.Close())
	}
	return reserved, leased, reserveErr, leaseErr
}

func TestKeepsToTheRangeAfterAWipe(t *testing.T) {
	n := newNeighbours(t)
	n.takes("new --range 10-12", 10, 12)
	n.hold(worker.WithRange(200, 231))
	for _, lost := range []string{"", "worker-", "worker-2"} {
		reserved, leased, reserveErr, leaseErr := n.afterWipe(lost)
		if reserveErr != nil || leaseErr != nil || min(leased, reserved) < 200 || max(leased, reserved) > 231 {
			t.Errorf("without %q, it reserved %d, %v, and leased %d, %v", lost, reserved, reserveErr, leased, leaseErr)
		}
	}
}

func TestRefusesAfterAWipeToo(t *testing.T) {
	n := newNeighbours(t)
	n.hold(worker.WithWorker(5))
	_, _, reserveErr, leaseErr := n.afterWipe("")
	for _, err := range []error{reserveErr, leaseErr} {
		if err == nil || !strings.Contains(err.Error(), "Give --range") {
			t.Errorf("got %v", err)
		}
	}
}

func TestDefaultStoreNeedsNoRange(t *testing.T) {
	dir := t.TempDir()
	store, err := filestore.Open(filepath.Join(dir, "atomicgen"))
	testenv.Check(t, err)
	neighbours{T: t, store: store}.hold(worker.WithNamespace("snowflake"), worker.WithWorker(7))
	for _, args := range []string{"reserve", "new"} {
		if got := with(t, "XDG_STATE_HOME="+dir, args); got.code != 0 {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestReserveIsForGood(t *testing.T) {
	n := newNeighbours(t)
	n.takes("new --worker 1", 1, 1)
	a := n.takes("reserve --range 4-5", 4, 5)
	b := n.takes("reserve --range 4-5", 4, 5)
	if a == b {
		t.Errorf("worker %d was reserved twice", a)
	}
	n.refuses("reserve --range 4-5", "has been used")
	n.refuses("new --range 4-5", "held")
	n.takes("reserve --worker 6", 6, 6)
}

func TestReservationMakesIDs(t *testing.T) {
	at := time.Date(2024, 2, 29, 12, 0, 0, 123456789, time.UTC)
	for _, l := range []atomicgen.Layout{atomicgen.Twitter, atomicgen.Sonyflake} {
		args := fmt.Sprintf("reserve --create --worker 9 --layout %s", l)
		var r reservation
		testenv.Check(t, json.Unmarshal([]byte(cli(t, "", args+" --json").stdout), &r))
		epoch, err := time.Parse(time.RFC3339, r.Epoch)
		testenv.Check(t, err)
		id := at.Sub(epoch).Microseconds()/r.TickMicros*int64(r.TickStep) + r.Base + int64(r.MaxSequence)*r.SequenceStep
		want, err := l.Compose(atomicgen.Parts{Time: at, Worker: 9, Sequence: l.MaxSequence()})
		if err != nil || atomicgen.ID(id) != want {
			t.Errorf("%s: %+v makes %d, want %d, %v", l, r, id, want, err)
		}
		sum := fmt.Sprintf("TICK * %d + %d + N * %d", r.TickStep, r.Base, r.SequenceStep)
		if got := cli(t, "", args); got.stdout != "9\n" || !strings.Contains(got.stderr, sum) {
			t.Errorf("%s: %+v, want %q", l, got, sum)
		}
	}
}
