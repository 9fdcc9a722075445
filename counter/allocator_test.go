package counter

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomicgen/atomicgen"
)

var errDown = errors.New("the source is down")

// fake is a source for injecting faults.
type fake struct {
	last, calls atomic.Int64
	down, hung  atomic.Bool
	scattered   bool // others draw on it too
}

func (f *fake) Reserve(ctx context.Context, n int) (ranges []Range, _ error) {
	f.calls.Add(1)
	if f.hung.Load() {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	if f.down.Load() {
		return nil, errDown
	}
	for left := int64(n); left > 0; {
		size := left
		if f.scattered {
			size = 1 + rand.Int64N(left)
			f.last.Add(1)
		}
		last := f.last.Add(size)
		ranges, left = append(ranges, Range{last - size + 1, last}), left-size
	}
	return ranges, nil
}

type sourceFunc func() ([]Range, error)

func (f sourceFunc) Reserve(context.Context, int) ([]Range, error) { return f() }

func start(t *testing.T, source Source, opts ...Option) *Allocator {
	t.Helper()
	a, err := New(t.Context(), source, append(opts, WithLogger(slog.New(slog.DiscardHandler)))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func wantIDs(t *testing.T, a *Allocator, first, last int64) {
	t.Helper()
	for i := range last - first + 1 {
		if got, err := a.Next(); got != first+i || err != nil {
			t.Fatalf("Next = %d, %v; want %d", got, err, first+i)
		}
	}
}

func wantError[T any](t *testing.T, wants ...error) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		for _, want := range wants {
			if !errors.Is(err, want) {
				t.Fatalf("got %v, %v; want %v", got, err, want)
			}
		}
	}
}

func TestUniqueAndDense(t *testing.T) {
	for _, c := range []struct {
		size, each int
		scattered  bool
	}{{1, 500, false}, {2, 500, false}, {7, 2000, true}, {1000, 100000, false}, {1000, 20000, true}} {
		a := start(t, &fake{scattered: c.scattered}, WithBlockSize(c.size))
		all := make([]int64, 16*c.each)
		var wg sync.WaitGroup
		for part := range slices.Chunk(all, c.each) {
			wg.Go(func() {
				for rest := part; len(rest) > 0; {
					n, err := 1, error(nil)
					switch rand.IntN(20) {
					case 0:
						n, err = a.Fill(t.Context(), rest[:min(len(rest), 1+rand.IntN(50))])
					case 1:
						rest[0], err = a.NextContext(t.Context())
					default:
						rest[0], err = a.Next()
					}
					rest = rest[n:]
					if err != nil {
						t.Error(err)
						return
					}
				}
				if !slices.IsSorted(part) {
					t.Errorf("%+v: one goroutine's IDs do not rise", c)
				}
			})
		}
		wg.Wait()
		total := len(all)
		slices.Sort(all)
		all = slices.Compact(all)
		if len(all) != total || !c.scattered && all[total-1] != int64(total) {
			t.Errorf("%+v: %d distinct IDs of %d, up to %d", c, len(all), total, all[len(all)-1])
		}
	}
}

func TestFetchesAheadOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, single := &fake{}, &fake{}
		a := start(t, source)
		for _, c := range [][3]int64{{1, 499, 1}, {500, 500, 2}, {501, 1499, 2}} {
			wantIDs(t, a, c[0], c[1])
			synctest.Wait()
			if source.calls.Load() != c[2] {
				t.Fatalf("%d fetches by ID %d, want %d", source.calls.Load(), c[1], c[2])
			}
		}
		_, err := a.Fill(t.Context(), make([]int64, 10))
		synctest.Wait()
		if err != nil || source.calls.Load() != 3 {
			t.Errorf("a fill across the half-way mark: %d fetches, %v", source.calls.Load(), err)
		}

		wantIDs(t, start(t, single, WithBlockSize(1)), 1, 5)
		synctest.Wait()
		if single.calls.Load() != 5 {
			t.Errorf("5 IDs in blocks of 1 took %d fetches", single.calls.Load())
		}
	})
}

func TestOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fake{}
		a := start(t, source)
		source.down.Store(true)
		wantIDs(t, a, 1, 990)
		if n, err := a.Fill(t.Context(), make([]int64, 20)); n != 10 || !errors.Is(err, ErrUnavailable) {
			t.Fatalf("Fill = %d, %v", n, err)
		}
		time.Sleep(time.Minute)
		wantError[int64](t, ErrUnavailable, errDown)(a.Next())
		if source.calls.Load() > 150 {
			t.Errorf("%d tries in a minute", source.calls.Load())
		}
		source.down.Store(false)
		time.Sleep(time.Second)
		wantIDs(t, a, 1001, 3000)
	})
}

func TestWaitsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fake{}
		a := start(t, source, WithBlockSize(1))
		wantIDs(t, a, 1, 1)
		source.hung.Store(true)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantError[int64](t, context.DeadlineExceeded)(a.NextContext(ctx))
		wantError[int](t, context.DeadlineExceeded)(a.Fill(ctx, make([]int64, 1)))
		wantError[int64](t, ErrUnavailable, context.DeadlineExceeded)(a.Next())
	})
}

func TestWaitersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fake{}
		a := start(t, sourceFunc(func() ([]Range, error) {
			time.Sleep(time.Millisecond)
			return source.Reserve(t.Context(), 1)
		}), WithBlockSize(1))
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				for range 100 {
					begin := time.Now()
					if _, err := a.Next(); err != nil || time.Since(begin) > 30*time.Millisecond {
						t.Errorf("among 8 callers, one waited for %s of fetches: %v", time.Since(begin), err)
						return
					}
				}
			})
		}
		wg.Wait()
	})
}

func TestClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &fake{}
		idle, waiting := start(t, source), start(t, source, WithBlockSize(1))
		wantIDs(t, waiting, 1001, 1001)
		source.hung.Store(true)
		time.AfterFunc(time.Second, func() { _, _ = idle.Close(), waiting.Close() })
		wantError[int64](t, ErrClosed)(waiting.Next())
		wantError[int64](t, ErrClosed)(idle.Next())
	})
}

func TestTopOfTheRange(t *testing.T) {
	var used atomic.Bool
	a := start(t, sourceFunc(func() ([]Range, error) {
		if used.Swap(true) {
			return nil, ErrOverflow
		}
		return []Range{{math.MaxInt64 - 2, math.MaxInt64}}, nil
	}))
	wantIDs(t, a, math.MaxInt64-2, math.MaxInt64)
	wantError[int64](t, ErrOverflow)(a.Next())
}

func TestBadInput(t *testing.T) {
	for _, ranges := range [][]Range{nil, {{-1, 5}}, {{5, 4}}, {{0, math.MaxInt64}}, {{1, 600}, {701, 1300}}} {
		wantError[*Allocator](t, atomicgen.ErrRange)(New(t.Context(), sourceFunc(func() ([]Range, error) { return ranges, nil })))
	}
	for _, opt := range []Option{nil, WithBlockSize(0), WithBlockSize(MaxBlock + 1), WithTimeout(0), WithLogger(nil)} {
		wantError[*Allocator](t, atomicgen.ErrArgument)(New(t.Context(), &fake{}, opt))
	}
	wantError[*Allocator](t, atomicgen.ErrArgument)(New(t.Context(), nil))
}

func TestNoAllocs(t *testing.T) {
	a, batch := start(t, &fake{scattered: true}, WithBlockSize(MaxBlock)), make([]int64, 100)
	if allocs := testing.AllocsPerRun(1000, func() {
		_, _ = a.Next()
		_, _ = a.NextContext(t.Context())
		_, _ = a.Fill(t.Context(), batch)
	}); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
