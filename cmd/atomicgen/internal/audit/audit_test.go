package audit

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/idfile"
)

// Duplicates that fall in different runs must meet in the merge.
func TestAgainstDirectCounting(t *testing.T) {
	const total, values = 2*runLength + 1000, 1 << 24 // four ticks of every worker
	var before, after runtime.MemStats
	seen, inTick := make([]bool, values), make([]int64, values>>12)
	var duplicates, future int64
	runtime.ReadMemStats(&before)

	a := New(atomicgen.Snowflake, atomicgen.Snowflake.Epoch().Add(2*time.Millisecond-SkewAllowed), 3)
	for range total {
		id := rand.IntN(values)
		if seen[id] {
			duplicates++
		} else {
			inTick[id>>12]++
		}
		seen[id], future = true, future+int64(id>>22/3)
		a.Add(idfile.Item{Value: anyid.OfID(atomicgen.ID(id))})
	}
	r, _ := a.Finish(func() error { return nil })

	if r.IDs != total || r.Duplicates != duplicates || r.Future != future || len(r.DuplicateIDs) != 3 || len(r.Workers) != 1024 {
		t.Fatalf("%d IDs, %d duplicates, %d future; want %d, %d, %d", r.IDs, r.Duplicates, r.Future, total, duplicates, future)
	}
	for i, w := range r.Workers {
		if want := max(inTick[i], inTick[1024+i], inTick[2048+i], inTick[3072+i]); w.Worker != i || w.BusiestTick != want {
			t.Fatalf("worker %d is %+v, want a busiest tick of %d", i, w, want)
		}
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 8*4*runLength {
		t.Errorf("allocated %d bytes for %d IDs", after.TotalAlloc-before.TotalAlloc, total)
	}
}
