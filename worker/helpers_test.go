package worker

import (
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
	lists, swaps atomic.Int64 // swaps of workers' records only
	loseReplies  atomic.Int64 // of this many such swaps to come
}

func (m *memStore) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	m.lists.Add(1)
	return m.Store.List(ctx, namespace)
}

func (m *memStore) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	current, err := m.Store.Swap(ctx, namespace, key, prev, next)
	if key == layoutKey {
		return current, err
	}
	m.swaps.Add(1)
	if m.loseReplies.Add(-1) >= 0 {
		return nil, errDown
	}
	return current, err
}

func (m *memStore) set(key string, value []byte) {
	must(m.Store.Swap(context.Background(), DefaultNamespace, key, m.get(key), value))
}

func (m *memStore) get(key string) []byte {
	return must(m.Store.Swap(context.Background(), DefaultNamespace, key, []byte("never the value"), nil))
}

// link is one holder's connection to a store.
type link struct {
	Store
	cut atomic.Bool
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
	return l.Store.Swap(ctx, namespace, key, prev, next)
}
