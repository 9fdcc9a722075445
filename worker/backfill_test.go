package worker

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
)

func TestReservedIDsAreNeverLeased(t *testing.T) {
	inFleet(t, 2, func(f fleet) {
		wantError(f.T, f.join(WithWorker(0)).Close(), nil)
		f.store.loseReplies.Store(1)
		reserved := map[int]bool{}
		for range 3 {
			reserved[must(Reserve(f.Context(), f.store, f.layout))] = true
		}
		if len(reserved) != 3 || reserved[0] {
			f.Errorf("reserved %v, of which 0 has been live", reserved)
		}
		wantError(f.T, errOf(Reserve(f.Context(), f.store, f.layout)), ErrAllHeld)
		time.Sleep(100 * 24 * time.Hour)
		wantError(f.T, errOf(f.try(f.Context(), WithRange(1, 3), WithPreferred(2))), ErrAllHeld)
	})
}

func TestBackfill(t *testing.T) {
	l, start := privateLayout(4), time.Date(2010, 1, 1, 0, 0, 0, 0, time.UTC)
	seen := map[atomicgen.ID]bool{}
	for range 3 {
		b := must(NewBackfill(l, 15))
		wantError(t, errOf(atomicgen.New(l, 15)), atomicgen.ErrWorkerInUse)
		for id := range seen {
			wantError(t, b.Exclude(id), nil)
		}
		for range 5000 {
			at := start.Add(rand.N(200 * time.Millisecond))
			id := must(b.At(at))
			if p := l.Decompose(id); seen[id] || p.Worker != 15 || !p.Time.Equal(at.Truncate(time.Millisecond)) {
				t.Fatalf("a row at %s got %v", at, p)
			}
			seen[id] = true
		}
		wantError(t, b.Close(), nil)
		wantError(t, errOf(b.At(start)), atomicgen.ErrClosed)
	}

	b := must(NewBackfill(l, 14))
	defer b.Close()
	wantError(t, b.Exclude(must(l.Compose(atomicgen.Parts{Time: start, Worker: 15, Sequence: 255}))), nil)
	for range 256 {
		must(b.At(start))
	}
	wantError(t, errOf(b.At(start)), atomicgen.ErrTickFull)
	wantError(t, errOf(b.At(time.Time{})), atomicgen.ErrBeforeEpoch)
	wantError(t, b.Exclude(-1), atomicgen.ErrRange)
}
