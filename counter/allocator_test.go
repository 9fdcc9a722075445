package counter_test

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
	"github.com/atomicgen/atomicgen/atomicgentest"
	"github.com/atomicgen/atomicgen/counter"
)

var errDown = errors.New("the source is down")

// newSource returns a counter in memory, and the store that injects its faults.
func newSource() (counter.Source, *atomicgentest.Store) {
	store := new(atomicgentest.Store)
	return store.Counter("c"), store
}

// A scattered source is one that others draw on too.
type scattered struct{ last atomic.Int64 }

func (s *scattered) Reserve(_ context.Context, n int) (ranges []counter.Range, _ error) {
	for left := int64(n); left > 0; {
		size := 1 + rand.Int64N(left)
		last := s.last.Add(size + 1)
		ranges, left = append(ranges, counter.Range{First: last - size + 1, Last: last}), left-size
	}
	return ranges, nil
}

type sourceFunc func() ([]counter.Range, error)

func (f sourceFunc) Reserve(context.Context, int) ([]counter.Range, error) { return f() }

func start(t *testing.T, source counter.Source, opts ...counter.Option) *counter.Allocator {
	t.Helper()
	a, err := counter.New(t.Context(), source, append(opts, counter.WithLogger(slog.New(slog.DiscardHandler)))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func wantIDs(t *testing.T, a *counter.Allocator, first, last int64) {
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
		source, _ := newSource()
		if c.scattered {
			source = &scattered{}
		}
		a := start(t, source, counter.WithBlockSize(c.size))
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
		source, store := newSource()
		single, singleStore := newSource()
		a := start(t, source)
		for _, c := range [][3]int64{{1, 499, 1}, {500, 500, 2}, {501, 1499, 2}} {
			wantIDs(t, a, c[0], c[1])
			synctest.Wait()
			if int64(store.Calls()) != c[2] {
				t.Fatalf("%d fetches by ID %d, want %d", store.Calls(), c[1], c[2])
			}
		}
		_, err := a.Fill(t.Context(), make([]int64, 10))
		synctest.Wait()
		if err != nil || store.Calls() != 3 {
			t.Errorf("a fill across the half-way mark: %d fetches, %v", store.Calls(), err)
		}

		wantIDs(t, start(t, single, counter.WithBlockSize(1)), 1, 5)
		synctest.Wait()
		if singleStore.Calls() != 5 {
			t.Errorf("5 IDs in blocks of 1 took %d fetches", singleStore.Calls())
		}
	})
}

func TestOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, store := newSource()
		a := start(t, source)
		store.Fail(errDown)
		wantIDs(t, a, 1, 990)
		if n, err := a.Fill(t.Context(), make([]int64, 20)); n != 10 || !errors.Is(err, counter.ErrUnavailable) {
			t.Fatalf("Fill = %d, %v", n, err)
		}
		time.Sleep(time.Minute)
		wantError[int64](t, counter.ErrUnavailable, errDown)(a.Next())
		if store.Calls() > 150 {
			t.Errorf("%d tries in a minute", store.Calls())
		}
		store.Recover()
		time.Sleep(time.Second)
		wantIDs(t, a, 1001, 3000)
	})
}

func TestRegressionDropsTheIDsInHand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers := make(chan []counter.Range, 1)
		answers <- []counter.Range{{First: 1, Last: 60}, {First: 71, Last: 110}}
		a := start(t, sourceFunc(func() ([]counter.Range, error) {
			select {
			case ranges := <-answers:
				return ranges, nil
			default:
				return nil, counter.ErrRegressed
			}
		}), counter.WithBlockSize(100))
		wantIDs(t, a, 1, 50)
		synctest.Wait()
		wantError[int64](t, counter.ErrUnavailable, counter.ErrRegressed)(a.Next())
		wantError[int](t, counter.ErrRegressed)(a.Fill(t.Context(), make([]int64, 1)))

		answers <- []counter.Range{{First: 1001, Last: 1100}} // an operator has repaired it
		time.Sleep(time.Second)
		wantIDs(t, a, 1001, 1010)
	})
}

func TestWaitsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, store := newSource()
		a := start(t, source, counter.WithBlockSize(1))
		wantIDs(t, a, 1, 1)
		store.Hang()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantError[int64](t, context.DeadlineExceeded)(a.NextContext(ctx))
		wantError[int](t, context.DeadlineExceeded)(a.Fill(ctx, make([]int64, 1)))
		wantError[int64](t, counter.ErrUnavailable, context.DeadlineExceeded)(a.Next())
	})
}

func TestWaitersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, _ := newSource()
		a := start(t, sourceFunc(func() ([]counter.Range, error) {
			time.Sleep(time.Millisecond)
			return source.Reserve(t.Context(), 1)
		}), counter.WithBlockSize(1))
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
		source, store := newSource()
		idle, waiting := start(t, source), start(t, source, counter.WithBlockSize(1))
		wantIDs(t, waiting, 1001, 1001)
		store.Hang()
		time.AfterFunc(time.Second, func() { _, _ = idle.Close(), waiting.Close() })
		wantError[int64](t, counter.ErrClosed)(waiting.Next())
		wantError[int64](t, counter.ErrClosed)(idle.Next())
	})
}

func TestTopOfTheRange(t *testing.T) {
	var used atomic.Bool
	a := start(t, sourceFunc(func() ([]counter.Range, error) {
		if used.Swap(true) {
			return nil, counter.ErrOverflow
		}
		return []counter.Range{{First: math.MaxInt64 - 2, Last: math.MaxInt64}}, nil
	}))
	wantIDs(t, a, math.MaxInt64-2, math.MaxInt64)
	wantError[int64](t, counter.ErrOverflow)(a.Next())
}

func TestBadInput(t *testing.T) {
	for _, ranges := range [][]counter.Range{
		nil, {{First: -1, Last: 5}}, {{First: 5, Last: 4}}, {{First: 0, Last: math.MaxInt64}},
		{{First: 1, Last: 600}, {First: 701, Last: 1300}},
	} {
		wantError[*counter.Allocator](t, atomicgen.ErrRange)(counter.New(t.Context(), sourceFunc(func() ([]counter.Range, error) { return ranges, nil })))
	}
	for _, opt := range []counter.Option{nil, counter.WithBlockSize(0), counter.WithBlockSize(counter.MaxBlock + 1), counter.WithTimeout(0), counter.WithLogger(nil)} {
		wantError[*counter.Allocator](t, atomicgen.ErrArgument)(counter.New(t.Context(), &scattered{}, opt))
	}
	wantError[*counter.Allocator](t, atomicgen.ErrArgument)(counter.New(t.Context(), nil))
}

func TestNoAllocs(t *testing.T) {
	a, batch := start(t, &scattered{}, counter.WithBlockSize(counter.MaxBlock)), make([]int64, 100)
	if allocs := testing.AllocsPerRun(1000, func() {
		_, _ = a.Next()
		_, _ = a.NextContext(t.Context())
		_, _ = a.Fill(t.Context(), batch)
	}); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
