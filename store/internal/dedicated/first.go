package dedicated

import (
	"context"
	"errors"
)

// First tries all the candidates at once, so that a silent server holds up no
// other. It returns the first to succeed, and cancels the rest.
func First[T any](ctx context.Context, candidates []T, try func(context.Context, T) error) (first T, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		candidate T
		err       error
	}
	results := make(chan result, len(candidates))
	for _, candidate := range candidates {
		go func() { results <- result{candidate, try(ctx, candidate)} }()
	}
	for range candidates {
		r := <-results
		if r.err == nil {
			return r.candidate, nil
		}
		err = errors.Join(err, r.err)
	}
	return first, err
}
