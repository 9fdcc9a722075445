package bench

import (
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake"
	influxdb "github.com/influxdata/influxdb/pkg/snowflake"
	"github.com/atomicgen/atomicgen"
)

var (
	// wide holds 2 million IDs a tick, so it measures a call and not the cap.
	wide = mustLayout("time=41,worker=1,seq=21,tick=1ms,epoch=2023-01-01T00:00:00Z")
	// vast holds more than Fill can write in a tick.
	vast = mustLayout("time=35,seq=28,tick=10ms,epoch=" + time.Now().UTC().Format("2006-01-02") + "T00:00:00Z")
)

// sink keeps results alive.
var sink atomic.Int64

func mustLayout(spec string) atomicgen.Layout { return must(atomicgen.ParseLayout(spec)) }

func newGenerator(b testing.TB, l atomicgen.Layout, worker int, opts ...atomicgen.Option) *atomicgen.Generator {
	g, err := atomicgen.New(l, worker, opts...)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = g.Close() })
	return g
}

// newBwmarrin returns a node with the same widths as l.
func newBwmarrin(b testing.TB, l atomicgen.Layout, worker int) *snowflake.Node {
	snowflake.NodeBits, snowflake.StepBits = uint8(l.Spec().WorkerBits), uint8(l.Spec().SequenceBits)
	snowflake.Epoch = l.Epoch().UnixMilli()
	node, err := snowflake.NewNode(int64(worker))
	if err != nil {
		b.Fatal(err)
	}
	return node
}

// A loop takes n IDs. Each implementation has its own, so none pays for an
// indirect call per ID. The functions that return loops are not inlined, since
// the compiler would then inline nothing within the loop.
type loop func(n int)

//go:noinline
func ourLoop(g *atomicgen.Generator) loop {
	return func(n int) {
		var sum atomicgen.ID
		for range n {
			sum += must(g.Next())
		}
		sink.Add(int64(sum))
	}
}

//go:noinline
func bwmarrinLoop(node *snowflake.Node) loop {
	return func(n int) {
		var sum snowflake.ID
		for range n {
			sum += node.Generate()
		}
		sink.Add(int64(sum))
	}
}

// InfluxDB's widths are fixed at 4,096 IDs a tick. It never waits: when a tick
// fills, it runs ahead of the clock. So it too measures a call and not the cap.
//
//go:noinline
func influxLoop() loop {
	g := influxdb.New(0)
	return func(n int) {
		var sum uint64
		for range n {
			sum += g.Next()
		}
		sink.Add(int64(sum))
	}
}

//go:noinline
func poolLoop(b testing.TB, opts ...atomicgen.Option) loop {
	p := must(atomicgen.NewPool(wide, []int{0, 1}, opts...))
	b.Cleanup(func() { _ = p.Close() })
	return func(n int) {
		var sum atomicgen.ID
		for range n {
			sum += must(p.Next())
		}
		sink.Add(int64(sum))
	}
}

// takeBetween has goroutines take b.N IDs between them, in chunks, so that one that
// gets ahead cannot leave the other to finish alone and uncontended.
func takeBetween(b *testing.B, goroutines int, take loop) {
	const chunk = 4096
	var left atomic.Int64
	left.Store(int64(b.N))
	var wg sync.WaitGroup
	b.ResetTimer()
	for range goroutines {
		wg.Go(func() {
			for n := left.Add(-chunk) + chunk; n > 0; n = left.Add(-chunk) + chunk {
				take(int(min(n, chunk)))
			}
		})
	}
	wg.Wait()
}

func BenchmarkNext(b *testing.B) {
	b.Run("impl=atomicgen", func(b *testing.B) { takeBetween(b, 1, ourLoop(newGenerator(b, wide, 0))) })
	b.Run("impl=coarse", func(b *testing.B) { takeBetween(b, 1, ourLoop(newGenerator(b, wide, 0, atomicgen.WithCoarseClock()))) })
	b.Run("impl=bwmarrin", func(b *testing.B) { takeBetween(b, 1, bwmarrinLoop(newBwmarrin(b, wide, 0))) })
	b.Run("impl=influxdb", func(b *testing.B) { takeBetween(b, 1, influxLoop()) })
	floors(b)
}

func BenchmarkTwoGoroutines(b *testing.B) {
	b.Run("impl=atomicgen", func(b *testing.B) { takeBetween(b, 2, ourLoop(newGenerator(b, wide, 0))) })
	b.Run("impl=bwmarrin", func(b *testing.B) { takeBetween(b, 2, bwmarrinLoop(newBwmarrin(b, wide, 0))) })
	b.Run("impl=influxdb", func(b *testing.B) { takeBetween(b, 2, influxLoop()) })
}

func BenchmarkPool(b *testing.B) {
	b.Run("impl=one", func(b *testing.B) { takeBetween(b, 1, poolLoop(b)) })
	b.Run("impl=two", func(b *testing.B) { takeBetween(b, 2, poolLoop(b)) })
}

func BenchmarkCoarsePool(b *testing.B) {
	coarse := atomicgen.WithCoarseClock()
	b.Run("impl=coarse", func(b *testing.B) { takeBetween(b, 1, ourLoop(newGenerator(b, wide, 0, coarse))) })
	b.Run("impl=two", func(b *testing.B) { takeBetween(b, 2, poolLoop(b, coarse)) })
}

// BenchmarkFill reports the time for each ID in batches of 1,024.
func BenchmarkFill(b *testing.B) {
	b.Run("impl=atomicgen", func(b *testing.B) {
		g, batch := newGenerator(b, vast, 0), make([]atomicgen.ID, 1024)
		var sum atomicgen.ID
		b.ResetTimer()
		for i := range b.N {
			if _, err := g.Fill(batch); err != nil {
				b.Fatal(err)
			}
			sum += batch[i%len(batch)]
		}
		sink.Add(int64(sum))
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(batch)), "ns/op")
	})
	b.Run("impl=next", func(b *testing.B) { takeBetween(b, 1, ourLoop(newGenerator(b, vast, 0))) })
}

// BenchmarkSustained runs 41/10/12 flat out, and reports the share of the
// layout's capacity reached and of one core used.
func BenchmarkSustained(b *testing.B) {
	sustain := func(b *testing.B, take loop) {
		before := cpuTime(b)
		b.ResetTimer()
		first := time.Now().UnixMilli()
		take(b.N)
		// The first and last ticks offer all their IDs, however little of them the run covers.
		ticks := time.Now().UnixMilli() - first + 1
		b.ReportMetric(100*float64(b.N)/float64(ticks)/float64(atomicgen.Snowflake.MaxSequence()+1), "cap-%")
		b.ReportMetric(100*float64(cpuTime(b)-before)/float64(b.Elapsed()), "core-%")
	}
	b.Run("impl=atomicgen", func(b *testing.B) { sustain(b, ourLoop(newGenerator(b, atomicgen.Snowflake, 0))) })
	b.Run("impl=bwmarrin", func(b *testing.B) { sustain(b, bwmarrinLoop(newBwmarrin(b, atomicgen.Snowflake, 0))) })
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
