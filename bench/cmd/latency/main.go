// Command latency measures the tail latency of Next beside bwmarrin/snowflake's,
// and the effect of a tight loop of it on the garbage collector's pauses.
package main

import (
	"flag"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/snowflake"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/bench/internal/figures"
)

var (
	base = time.Now()
	sink atomic.Int64
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// A call takes one ID.
type call func() int64

// growStack gives a new goroutine the stack that a request handler has, so that
// its one-off growth is not charged to whichever call comes first.
//
//go:noinline
func growStack(i int) int64 {
	var frame [2048]int64
	frame[i%len(frame)] = 1
	return frame[0]
}

// paced makes calls at a steady rate for a time, and returns how long each
// took. A goroutine that falls behind catches up in a burst.
func paced(take call, rate, goroutines int, length time.Duration) []time.Duration {
	gap := time.Second * time.Duration(goroutines) / time.Duration(rate)
	each := int(length / gap)
	times := make([]time.Duration, each*goroutines)
	clear(times) // so that no page fault is timed
	begin := time.Since(base)
	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			sum := growStack(g)
			due := begin + gap*time.Duration(g)/time.Duration(goroutines)
			for i := range each {
				for wait := due - time.Since(base); wait > 0; wait = due - time.Since(base) {
					if wait > 200*time.Microsecond {
						time.Sleep(wait)
					} else if goroutines > runtime.GOMAXPROCS(0) {
						runtime.Gosched()
					}
				}
				start := time.Since(base)
				sum += take()
				times[g*each+i], due = time.Since(base)-start, due+gap
			}
			sink.Add(sum)
		})
	}
	wg.Wait()
	return times
}

// spinning runs f while n goroutines repeat a call.
func spinning(n int, repeat call, f func()) {
	var stop atomic.Bool
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() {
			var sum int64
			for !stop.Load() {
				sum += repeat()
			}
			sink.Add(sum)
		})
	}
	f()
	stop.Store(true)
	wg.Wait()
}

func nothing() int64 { return 1 }

func quantile(sorted []time.Duration, q float64) time.Duration {
	return sorted[int(q*float64(len(sorted)-1))]
}

func tails(ours, theirs call, slow time.Duration) string {
	const slice = 500 * time.Millisecond
	empty := slices.Sorted(slices.Values(paced(nothing, 100_000, 1, slice)))
	var b strings.Builder
	fmt.Fprintf(&b, "Each cell is ours / bwmarrin's. All include the timer's own %d ns.\n\n", quantile(empty, 0.5))
	b.WriteString("| cores | IDs/s | goroutines | p50, ns | p99, ns | p99.9, ns | maximum, µs |\n|---|--:|--:|--:|--:|--:|--:|\n")
	for busy, cores := range []string{"idle", "busy"} {
		for _, rate := range []int{1000, 100_000, 2_000_000} {
			for _, goroutines := range []int{1, 2, 64} {
				var times [2][]time.Duration
				spinning(busy*runtime.GOMAXPROCS(0), nothing, func() {
					// The low rate needs longer for enough samples.
					for turn := range max(2, int(slow/slice)*1000/rate) {
						for i := range 2 {
							who := (i + turn) % 2
							runtime.GC()
							times[who] = append(times[who], paced([]call{ours, theirs}[who], rate, goroutines, slice)...)
						}
					}
				})
				slices.Sort(times[0])
				slices.Sort(times[1])
				fmt.Fprintf(&b, "| %s | %d | %d |", cores, rate, goroutines)
				for _, q := range []float64{0.5, 0.99, 0.999} {
					a, z := quantile(times[0], q), quantile(times[1], q)
					if fmt.Fprintf(&b, " %d / %d", a, z); q == 0.999 && a > z {
						b.WriteString(", **worse**")
					}
					b.WriteString(" |")
				}
				fmt.Fprintf(&b, " %d / %d |\n", quantile(times[0], 1).Microseconds(), quantile(times[1], 1).Microseconds())
			}
		}
	}
	return b.String()
}

// pauses forces collections while another goroutine repeats each call.
func pauses(names []string, calls ...call) string {
	times := make([][]time.Duration, len(calls))
	for range 20 {
		for i, repeat := range calls {
			spinning(1, repeat, func() {
				for range 25 {
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					times[i] = append(times[i], time.Duration(stats.PauseNs[(stats.NumGC+255)%256]))
				}
			})
		}
	}
	text := "\n| collector's pause beside a tight loop of | p50, µs | p99, µs |\n|---|--:|--:|\n"
	for i, name := range names {
		slices.Sort(times[i])
		text += fmt.Sprintf("| %s | %d | %d |\n", name, quantile(times[i], 0.5).Microseconds(), quantile(times[i], 0.99).Microseconds())
	}
	return text
}

func main() {
	slow := flag.Duration("time", 10*time.Second, "how long each side runs in a row of 1,000 IDs/s")
	docs := flag.Bool("docs", false, "rewrite the latency tables in ../docs")
	flag.Parse()

	// These widths never fill a tick, so no row measures the layout's cap.
	snowflake.NodeBits, snowflake.StepBits = 1, 21
	node := must(snowflake.NewNode(0))
	g := must(atomicgen.New(must(atomicgen.ParseLayout("time=41,worker=1,seq=21,epoch=2023-01-01T00:00:00Z")), 0))
	ours, theirs := func() int64 { return int64(must(g.Next())) }, func() int64 { return node.Generate().Int64() }

	text := tails(ours, theirs, *slow)
	text += pauses([]string{"an empty Go function", "`Next`"}, nothing, ours)
	if fmt.Print(text); *docs {
		if err := figures.Replace("latency", text); err != nil {
			log.Fatal(err)
		}
	}
}
