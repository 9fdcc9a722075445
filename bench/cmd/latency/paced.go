package main

import (
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/snowflake"
	"github.com/google/uuid"
	"github.com/oklog/ulid/v2"
	"github.com/rs/xid"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/atomicgentest"
	"github.com/atomicgen/atomicgen/worker"
)

// A call takes one ID, and returns some of it so that it stays alive.
type call struct {
	name string
	take func() byte
}

// A match is one of our calls and its peer.
type match struct {
	ours, peer *call
}

func (m match) String() string {
	if m.peer == nil {
		return m.ours.name
	}
	return m.ours.name + " / " + m.peer.name
}

var empty = &call{"the empty stopwatch", func() byte { return 0 }}

// If this were inlined, nothing in its function literals would be.
//
//go:noinline
func matches() []match {
	uuid.EnableRandPool()
	node := must(snowflake.NewNode(0))
	g := must(atomicgen.New(atomicgen.Snowflake, 1))
	lease := must(worker.Acquire(context.Background(), new(atomicgentest.Store), atomicgen.Snowflake,
		worker.WithWorker(2), worker.WithLogger(slog.New(slog.DiscardHandler))))
	bwmarrin := &call{"bwmarrin", func() byte { return byte(node.Generate()) }}
	// A lease can replace its generator, so the least that it can do is to load a pointer.
	pointer := new(atomic.Pointer[atomicgen.Generator])
	pointer.Store(must(atomicgen.New(atomicgen.Snowflake, 3)))
	return []match{
		{ours: &call{"`Next`", func() byte { return byte(must(g.Next())) }}, peer: bwmarrin},
		{ours: &call{"`Lease.Next`", func() byte { return byte(must(lease.Next())) }}, peer: bwmarrin},
		{ours: &call{"`Next` behind a pointer", func() byte { return byte(must(pointer.Load().Next())) }}, peer: bwmarrin},
		{ours: &call{"`NewUUIDv7`", func() byte { return atomicgen.NewUUIDv7()[15] }}, peer: &call{"google, pooled", func() byte { return must(uuid.NewV7())[15] }}},
		{ours: &call{"`NewULID`", func() byte { return atomicgen.NewULID()[15] }}, peer: &call{"oklog", func() byte { return ulid.Make()[15] }}},
		{ours: &call{"`NewKairos`", func() byte { return byte(atomicgen.NewKairos().Random()) }}, peer: &call{"xid", func() byte { return xid.New()[11] }}},
	}
}

var nanosPerCount = sync.OnceValue(func() float64 {
	start, count := time.Now(), stopwatch()
	time.Sleep(200 * time.Millisecond)
	return float64(time.Since(start)) / float64(stopwatch()-count)
})

var sink atomic.Uint32

// A load is what happens between calls, and how many are made in a second.
type load struct {
	between func(gap time.Duration)
	rate    int
}

// run makes each call n times, and returns the nanoseconds that they took, sorted.
// The calls take turns in short blocks, so that all meet the same noise.
func (l load) run(calls []*call, n int) map[*call][]float64 {
	const block = 20
	gap, scale := time.Second/time.Duration(l.rate), nanosPerCount()
	times := map[*call][]float64{}
	for range (n + block - 1) / block {
		for _, i := range rand.Perm(len(calls)) {
			take := calls[i].take
			var took [1 + block]float64
			for j := range took {
				l.between(gap)
				start := stopwatch()
				result := take()
				took[j] = float64(stopwatch()-start) * scale
				sink.Store(uint32(result))
			}
			// A block's first call follows the other calls' blocks, and not one gap.
			times[calls[i]] = append(times[calls[i]], took[1:]...)
		}
	}
	for _, t := range times {
		slices.Sort(t)
	}
	return times
}

// rates are the calls a second that are timed, both in a busy service and in an idle one.
var rates = []int{200, 1000, 20_000}

// A cell names the times of one call under one load.
type cell struct {
	Call, Service string
	Rate          int
}

// shownMatches returns the matches whose name contains only.
func shownMatches(all []match, only string) []match {
	return slices.DeleteFunc(slices.Clone(all), func(m match) bool { return !strings.Contains(m.String(), only) })
}

// runOnce times the matches whose name contains only, in this process. It makes samples
// calls at 200 a second, and more at higher rates.
func runOnce(only string, samples int) map[cell][]float64 {
	all := matches()
	calls := []*call{empty}
	for _, m := range shownMatches(all, only) {
		calls = append(calls, m.ours)
		if !slices.Contains(calls, m.peer) {
			calls = append(calls, m.peer)
		}
	}

	times := map[cell][]float64{}
	measure := func(service string, l load, calls []*call, n int) {
		for c, sorted := range l.run(calls, n) {
			times[cell{c.name, service, l.rate}] = sorted
		}
	}
	s := newService()
	load{s.busy, 1000}.run(calls, 1) // the first calls set things up
	for _, rate := range rates {
		n := int(float64(samples) * math.Sqrt(float64(rate)/200))
		measure("busy", load{s.busy, rate}, calls, n)
		measure("idle", load{s.idle, rate}, calls, n)
	}
	measure("cold", load{new(churn).run, 1000}, []*call{all[0].ours, all[0].peer}, 2*samples)
	return times
}
