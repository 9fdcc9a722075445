package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/snowflake"
	"github.com/google/uuid"
	"github.com/oklog/ulid/v2"
	"github.com/rs/xid"
	"github.com/atomicgen/atomicgen"
)

// A call takes one ID, and returns some of it so that it stays alive.
type call func() byte

// A match is one of our calls and its peer.
type match struct {
	name       string
	ours, peer call
}

// If this were inlined, nothing in its function literals would be.
//
//go:noinline
func matches() []match {
	uuid.EnableRandPool()
	node := must(snowflake.NewNode(0))
	g := must(atomicgen.New(atomicgen.Snowflake, 0))
	return []match{
		{"`Next` / bwmarrin", func() byte { return byte(must(g.Next())) }, func() byte { return byte(node.Generate()) }},
		{"`NewUUIDv7` / google, pooled", func() byte { return atomicgen.NewUUIDv7()[15] }, func() byte { return must(uuid.NewV7())[15] }},
		{"`NewULID` / oklog", func() byte { return atomicgen.NewULID()[15] }, func() byte { return ulid.Make()[15] }},
		{"`NewKairos` / xid", func() byte { return byte(atomicgen.NewKairos().Random()) }, func() byte { return xid.New()[11] }},
	}
}

// A pacer makes timed calls, and passes the time between them.
type pacer struct {
	nanosPerCount float64
	// busy makes it write all over heap between calls, which evicts the caches.
	busy  bool
	heap  [4 << 20]byte
	state uint64 // picks the addresses, and keeps the calls' results alive
}

func newPacer() *pacer {
	start, count := time.Now(), stopwatch()
	time.Sleep(200 * time.Millisecond)
	return &pacer{nanosPerCount: float64(time.Since(start)) / float64(stopwatch()-count)}
}

func (p *pacer) pass(gap time.Duration) {
	if !p.busy && gap >= time.Millisecond {
		time.Sleep(gap)
		return
	}
	for due := stopwatch() + int64(float64(gap)/p.nanosPerCount); stopwatch() < due; {
		for i := 0; p.busy && i < 64; i++ {
			p.state = p.state*6364136223846793005 + 1442695040888963407 // Knuth's generator
			p.heap[p.state>>42]++
		}
	}
}

// run makes each call n times at a rate, and returns the nanoseconds that each
// took. The calls take turns, so that all meet the same noise.
func (p *pacer) run(calls []call, rate, n int) [][]float64 {
	times := make([][]float64, len(calls))
	for i := range times {
		times[i] = slices.Repeat([]float64{1}, n) // written, so that no page fault is timed
	}
	// Calls share a period only if that leaves over a millisecond between them.
	period := time.Second / time.Duration(rate)
	together := min(max(int(period/(1250*time.Microsecond)), 1), len(calls))
	const turns = 50
	for turn := range turns {
		for first := 0; first < len(calls); first += together {
			group := calls[first:min(first+together, len(calls))]
			for i := turn * n / turns; i < (turn+1)*n/turns; i++ {
				for j, take := range group {
					p.pass(period / time.Duration(len(group)))
					start := stopwatch()
					result := take()
					times[first+j][i] = float64(stopwatch()-start) * p.nanosPerCount
					p.state += uint64(result)
				}
			}
		}
	}
	for _, t := range times {
		slices.Sort(t)
	}
	return times
}

func quantile(sorted []float64, q float64) float64 { return sorted[int(q*float64(len(sorted)-1))] }

func latencies(only string, slowest int, length time.Duration) string {
	all := slices.DeleteFunc(matches(), func(m match) bool { return !strings.Contains(m.name, only) })
	var calls []call
	for _, m := range all {
		calls = append(calls, m.ours, m.peer)
	}
	p := newPacer()
	p.run(calls, 1000, 50) // the first calls set things up
	empty := p.run([]call{func() byte { return 0 }}, 100_000, 1000)[0]

	rows := make([]string, len(all))
	for _, rate := range []int{10, 200, 1000, 20_000, 100_000} {
		if rate < slowest {
			continue
		}
		// Samples grow with the square root of the rate.
		n := int(length.Seconds() * math.Sqrt(10*float64(rate)))
		cells := make([]string, len(all))
		for _, p.busy = range []bool{false, true} {
			runtime.GC()
			times := p.run(calls, rate, n)
			for i := range all {
				cells[i] += compare(times[2*i], times[2*i+1])
			}
		}
		for i, m := range all {
			rows[i] += fmt.Sprintf("| %s | %d |%s\n", m.name, rate, cells[i])
		}
	}
	return fmt.Sprintf("Nanoseconds, ours / the peer's, with the stopwatch's own %.0f. Bold marks a loss.\n\n", quantile(empty, 0.5)) +
		"| call | a second | idle p50 | p99 | p99.9 | busy p50 | p99 | p99.9 |\n|---|--:|--:|--:|--:|--:|--:|--:|\n" +
		strings.Join(rows, "")
}

func compare(ours, peer []float64) (cells string) {
	for _, q := range []float64{0.5, 0.99, 0.999} {
		a, b := math.Round(quantile(ours, q)), math.Round(quantile(peer, q))
		cell := fmt.Sprintf("%.0f / %.0f", a, b)
		if a > b {
			cell = "**" + cell + "**"
		}
		cells += " " + cell + " |"
	}
	return cells
}
