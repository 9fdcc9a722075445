package fleettest

import (
	"bytes"
	"context"
	"flag"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

var outage = flag.Duration("outage", 11*time.Second, "how long TestLongTTLRidesOutAnOutage keeps PostgreSQL down")

func TestLongTTLRidesOutAnOutage(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds of real time")
	}
	t.Parallel()
	server := testenv.StartPostgres(t)
	f := newFleet(t, worker.DefaultNamespace, worker.WithTTL(2*time.Minute))
	f.start(open(t, server.URL()), 1, trusted)()
	server.Kill()
	time.Sleep(*outage)
	f.await(1, worker.EventFailing)
	server.Start()
	f.await(1, worker.EventRecovered)
	f.stop()
	if f.failures > 0 {
		t.Errorf("Next failed %d times", f.failures)
	}
}

// cancelOnWrite ends a context at the first line that is logged.
type cancelOnWrite struct {
	lines  chan []byte
	cancel func()
}

func (c cancelOnWrite) Write(line []byte) (int, error) {
	c.lines <- bytes.Clone(line)
	c.cancel()
	return len(line), nil
}

func TestWaitingNamesAnUnsafeServer(t *testing.T) {
	t.Parallel()
	store := open(t, testenv.StartRedis(t, "--appendonly", "no").URL())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	log := cancelOnWrite{make(chan []byte, 10), cancel}
	_, err := worker.Acquire(ctx, store, layout, worker.WithWait(), worker.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
	if err == nil || len(log.lines) != 1 || !strings.Contains(string(<-log.lines), "appendonly is no") {
		t.Errorf("the cause was not logged: %v", err)
	}
}
