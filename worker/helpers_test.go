package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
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

// processes counts each layout's holders, which must fit its widened worker field.
var processes = struct {
	sync.Mutex
	of map[atomicgen.Layout]int
}{of: map[atomicgen.Layout]int{}}

// separateProcess hides a holder from the root package's in-process guard,
// which would otherwise prevent the very duplicates that these tests look for.
// Its IDs have the true worker in the low 4 bits of a wider field.
func separateProcess(checkCeiling bool) Option {
	return func(c *config) {
		processes.Lock()
		defer processes.Unlock()
		processes.of[c.layout]++
		process, wide := processes.of[c.layout], widen(c.layout)
		c.build = func(worker int, floor, ceiling time.Time, opts []atomicgen.Option) (*atomicgen.Generator, error) {
			if !checkCeiling {
				ceiling = wide.Expiry()
			}
			return atomicgen.New(wide, process<<4|worker,
				append([]atomicgen.Option{atomicgen.WithFloor(floor), atomicgen.WithCeiling(ceiling)}, opts...)...)
		}
	}
}

func widen(l atomicgen.Layout) atomicgen.Layout {
	spec := l.Spec()
	spec.WorkerBits = 63 - spec.TimeBits - spec.SequenceBits
	return must(atomicgen.NewLayout(spec))
}

// memStore is a store in memory, for injecting faults.
type memStore struct {
	mu     sync.Mutex
	values map[string]map[string][]byte

	calls, swaps atomic.Int64
	down         atomic.Bool
	loseReplies  atomic.Int64 // of this many worker swaps to come
}

func (m *memStore) List(_ context.Context, namespace string) (map[string][]byte, error) {
	if m.calls.Add(1); m.down.Load() {
		return nil, errDown
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.values[namespace]), nil
}

func (m *memStore) Swap(_ context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	if m.calls.Add(1); m.down.Load() {
		return nil, errDown
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if current := m.values[namespace][key]; (current == nil) == (prev == nil) && bytes.Equal(current, prev) {
		m.setLocked(namespace, key, next)
	}
	if key != layoutKey {
		if m.swaps.Add(1); m.loseReplies.Load() > 0 {
			m.loseReplies.Add(-1)
			return nil, errDown
		}
	}
	return m.values[namespace][key], nil
}

func (m *memStore) setLocked(namespace, key string, value []byte) {
	if m.values == nil {
		m.values = map[string]map[string][]byte{}
	}
	if m.values[namespace] == nil {
		m.values[namespace] = map[string][]byte{}
	}
	m.values[namespace][key] = value
}

func (m *memStore) set(key string, value []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.setLocked(DefaultNamespace, key, value)
}

func (m *memStore) get(key string) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[DefaultNamespace][key]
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

// skewedClock is the bubble's clock plus an offset.
type skewedClock struct{ offset atomic.Int64 }

func (c *skewedClock) step(d time.Duration) { c.offset.Add(int64(d)) }
func (c *skewedClock) Wall() time.Time      { return time.Now().Add(time.Duration(c.offset.Load())) }

func (c *skewedClock) Monotonic() time.Duration { return time.Duration(time.Now().UnixNano()) }
