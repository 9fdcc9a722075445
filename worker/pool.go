package worker

import (
	"context"
	"errors"
	"maps"
	"sync"
)

// This file keeps the holders of a pool out of each other's way.

// A workerSet is a set of worker IDs that is safe for concurrent use. The zero value is empty.
type workerSet struct {
	mu      sync.Mutex
	workers map[int]bool
}

// add reports whether the worker ID was not yet in the set.
func (s *workerSet) add(worker int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.workers == nil {
		s.workers = map[int]bool{}
	}
	isNew := !s.workers[worker]
	s.workers[worker] = true
	return isNew
}

func (s *workerSet) remove(worker int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.workers, worker)
}

func (s *workerSet) snapshot() map[int]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.workers)
}

// deal gives each holder of a large pool a free worker ID to try first. That takes one
// list, where their own searches would take many once the range was nearly full.
func deal(ctx context.Context, holders []*holder) error {
	if len(holders) <= guesses {
		return nil
	}
	s, err := holders[0].newSearch(ctx, Held, 0)
	if err != nil {
		return err
	}
	free, err := s.listFree(ctx)
	if err != nil && !errors.Is(err, ErrAllHeld) {
		return err
	}
	for _, h := range holders {
		if len(h.unconfirmed) > 0 {
			continue // it starts with the claim that an earlier try may have left
		}
		if len(free) == 0 {
			return s.noneFree()
		}
		h.dealt, free = free[:1], free[1:]
	}
	return nil
}
