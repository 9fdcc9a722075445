package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/atomicgentest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err error, wants ...error) {
	t.Helper()
	for _, want := range wants {
		if !errors.Is(err, want) {
			t.Fatalf("error is %v, want %v", err, want)
		}
	}
}

var (
	quiet       = WithLogger(slog.New(slog.DiscardHandler))
	uniqueEpoch atomic.Int64
	errDown     = errors.New("the store is down")
)

// privateLayout returns a layout that no generator in this process has had.
// Its epoch is before a synctest bubble's year 2000.
func privateLayout(workerBits int) atomicgen.Layout {
	return must(atomicgen.ParseLayout(fmt.Sprintf("time=42,worker=%d,seq=8,epoch=%d", workerBits, 9e11+uniqueEpoch.Add(1))))
}

// newClock returns a clock that follows the bubble's. It also hides a holder
// from the root package's in-process guard, which would otherwise prevent the
// very duplicates that these tests look for.
func newClock(t testing.TB) *atomicgentest.Clock {
	c := atomicgentest.NewClock(t)
	c.Set(time.Now())
	c.Run()
	return c
}

// memStore counts calls, and lets a test read and write single records.
type memStore struct {
	atomicgentest.Store
	lists, swaps atomic.Int64 // writes of workers' records only
	loseReplies  atomic.Int64 // of this many such swaps to come
	history      atomic.Int64 // 0 for a store that has none
	hidesTime    atomic.Bool  // as etcd does
	grain        atomic.Int64 // of the time that it tells

	refusesInserts atomic.Bool
}

func (m *memStore) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	m.lists.Add(1)
	return m.Store.List(ctx, namespace)
}

func (m *memStore) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	if prev == nil && m.refusesInserts.Load() {
		return nil, errDown
	}
	current, err := m.Store.Swap(ctx, namespace, key, prev, next)
	if !isWrite(key, prev, next) {
		return current, err
	}
	m.swaps.Add(1)
	if m.loseReplies.Add(-1) >= 0 {
		return nil, errDown
	}
	return current, err
}

// isWrite reports whether a swap is meant to write a worker's record.
func isWrite(key string, prev, next []byte) bool {
	_, isWorker := workerOf(key)
	return isWorker && !bytes.Equal(prev, next)
}

func (m *memStore) set(key string, value []byte) {
	must(m.Store.Swap(context.Background(), DefaultNamespace, key, m.get(key), value))
}

func (m *memStore) get(key string) []byte {
	return must(m.Store.Swap(context.Background(), DefaultNamespace, key, []byte("never the value"), nil))
}

func (m *memStore) server() (s Server) {
	if history := m.history.Load(); history != 0 {
		s.History = fmt.Sprint(history)
	}
	if !m.hidesTime.Load() {
		s.Time = time.Now().Truncate(time.Duration(m.grain.Load()))
	}
	return s
}

func (m *memStore) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, Server, error) {
	current, err := m.Swap(ctx, namespace, key, prev, next)
	return current, m.server(), err
}

// link is one holder's connection to a store, as if over a network.
type link struct {
	Store *memStore
	cut   atomic.Bool

	writeDelay atomic.Int64
}

func (l *link) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	if l.cut.Load() {
		return nil, errDown
	}
	return l.Store.List(ctx, namespace)
}

func (l *link) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	if l.cut.Load() {
		return nil, errDown
	}
	if delay := l.writeDelay.Load(); delay > 0 && isWrite(key, prev, next) {
		time.Sleep(time.Duration(delay))
	}
	return l.Store.Swap(ctx, namespace, key, prev, next)
}

func (l *link) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, Server, error) {
	current, err := l.Swap(ctx, namespace, key, prev, next)
	return current, l.Store.server(), err
}
