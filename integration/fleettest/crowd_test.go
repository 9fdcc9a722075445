package fleettest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

// BenchmarkCrowd shows how the calls to a store grow with the holders and records. Its
// leases trust the store, so that the times have no probation in them.
func BenchmarkCrowd(b *testing.B) {
	for name, start := range map[string]func(*testing.B) string{
		"etcd":     func(b *testing.B) string { return testenv.StartEtcd(b, 1).URL() },
		"postgres": func(b *testing.B) string { return testenv.StartPostgres(b).URL() },
		"redis":    func(b *testing.B) string { return testenv.StartRedis(b).URL() },
	} {
		b.Run("store="+name, func(b *testing.B) {
			store := open(b, start(b))
			for _, size := range [][2]int{{110, 102}, {1100, 1024}} {
				b.Run(fmt.Sprint("together=", size[0]), func(b *testing.B) { benchmarkTogether(b, store, size[0], size[1]) })
			}
			for _, size := range []int{100, 1000} {
				b.Run(fmt.Sprint("pool=", size), func(b *testing.B) {
					measure(b, store, func(store worker.Store) []*worker.Lease {
						return []*worker.Lease{mustAcquire(b, store, atomicgen.Snowflake, rand.Text(), worker.WithPool(size))}
					})
				})
			}
			for _, records := range []int{16, 1600, 16000} {
				b.Run(fmt.Sprint("records=", records), func(b *testing.B) {
					namespace := rand.Text()
					testenv.Check(b, mustAcquire(b, store, atomicgen.Turtle, namespace, worker.WithPool(records), worker.WithRange(0, records-1)).Close())
					measure(b, store, func(store worker.Store) []*worker.Lease {
						return []*worker.Lease{mustAcquire(b, store, atomicgen.Turtle, namespace)}
					})
				})
			}
		})
	}
}

func acquire(b *testing.B, store worker.Store, l atomicgen.Layout, namespace string, opts ...worker.Option) (*worker.Lease, error) {
	return worker.Acquire(b.Context(), store, l, append([]worker.Option{quiet, trusted, worker.WithNamespace(namespace), worker.WithTTL(2 * time.Minute)}, opts...)...)
}

func mustAcquire(b *testing.B, store worker.Store, l atomicgen.Layout, namespace string, opts ...worker.Option) *worker.Lease {
	lease, err := acquire(b, store, l, namespace, opts...)
	testenv.Check(b, err)
	return lease
}

func benchmarkTogether(b *testing.B, store worker.Store, processes, ids int) {
	measure(b, store, func(store worker.Store) []*worker.Lease {
		namespace, leases := rand.Text(), make([]*worker.Lease, processes)
		var refused atomic.Int64
		var starting sync.WaitGroup
		for i := range leases {
			starting.Go(func() {
				var err error
				leases[i], err = acquire(b, store, atomicgen.Snowflake, namespace, worker.WithRange(0, ids-1), worker.WithTTL(worker.DefaultTTL))
				if errors.Is(err, worker.ErrAllHeld) {
					refused.Add(1)
				} else if err != nil {
					b.Error(err)
				}
			})
		}
		starting.Wait()
		if int(refused.Load()) != processes-ids {
			b.Errorf("%d got ErrAllHeld, of %d too many", refused.Load(), processes-ids)
		}
		return leases
	})
}

// measure times and counts what start does. It closes the leases outside of that.
func measure(b *testing.B, store worker.Store, start func(worker.Store) []*worker.Lease) {
	var swaps, lists, bytes int64
	for b.Loop() {
		counted := linkTo(store)
		leases := start(counted)
		b.StopTimer()
		swaps, lists, bytes = swaps+counted.swaps.Load(), lists+counted.lists.Load(), bytes+counted.bytes.Load()
		var closing sync.WaitGroup
		for _, lease := range leases {
			if lease != nil {
				closing.Go(func() { _ = lease.Close() })
			}
		}
		closing.Wait()
		b.StartTimer()
	}
	b.ReportMetric(float64(swaps)/float64(b.N), "swaps/op")
	b.ReportMetric(float64(lists)/float64(b.N), "lists/op")
	b.ReportMetric(float64(bytes)/float64(b.N), "read-B/op")
}
