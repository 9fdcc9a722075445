package counter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/await"
	"github.com/atomicgen/atomicgen/internal/errs"
)

var errorf = errs.Prefix("counter").Errorf

// An Option configures an [Allocator].
type Option func(*fetcher)

// WithBlockSize sets how many IDs each reservation takes, from 1 to [MaxBlock].
// The default is 1,000. With 1, nothing but the first ID is fetched ahead, and
// each call is a plain nextval or INCR.
func WithBlockSize(n int) Option { return func(f *fetcher) { f.size = n } }

// WithTimeout bounds each reservation. The default is 5 s.
func WithTimeout(d time.Duration) Option { return func(f *fetcher) { f.timeout = d } }

// WithLogger logs the start and end of outages to l instead of [slog.Default].
func WithLogger(l *slog.Logger) Option { return func(f *fetcher) { f.logger = l } }

// A fetcher extends an allocator's list of blocks, from one goroutine.
type fetcher struct {
	source  Source
	size    int
	timeout time.Duration
	logger  *slog.Logger

	tail *block
	// The next fetch is due once claim dueAt of dueBlock has been made.
	dueBlock *block
	dueAt    int64
}

func newFetcher(source Source, opts []Option) (*fetcher, error) {
	f := &fetcher{source: source, size: 1000, timeout: 5 * time.Second, logger: slog.Default(), tail: &block{}}
	for _, opt := range opts {
		if opt == nil {
			return nil, errorf(atomicgen.ErrArgument, "an Option is nil")
		}
		opt(f)
	}
	switch {
	case source == nil || f.logger == nil:
		return nil, errorf(atomicgen.ErrArgument, "the source and the logger must not be nil")
	case f.size < 1 || f.size > MaxBlock:
		return nil, errorf(atomicgen.ErrArgument, "block size %d is not from 1 to %d", f.size, MaxBlock)
	case f.timeout <= 0:
		return nil, errorf(atomicgen.ErrArgument, "timeout %s is not positive", f.timeout)
	}
	return f, nil
}

// fetch reserves IDs and adds them to the list.
func (f *fetcher) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	ranges, err := f.source.Reserve(ctx, f.size)
	if err != nil {
		return err
	}
	blocks, total := make([]*block, len(ranges)), int64(0)
	for i, r := range ranges {
		if r.First < 0 || r.Last < r.First || r.Last-r.First >= int64(f.size)-total {
			return errorf(atomicgen.ErrRange, "asked for %d IDs, the source gave the range %d to %d", f.size, r.First, r.Last)
		}
		blocks[i] = &block{before: r.First - 1, size: r.Last - r.First + 1}
		total += blocks[i].size
	}
	if total == 0 {
		return errorf(atomicgen.ErrRange, "the source gave no IDs and no error")
	}

	at := (total + 1) / 2 // the next fetch is due half-way through these
	for _, b := range blocks {
		if 0 < at && at <= b.size {
			f.dueBlock, f.dueAt = b, at
		}
		at -= b.size
	}
	if f.size == 1 {
		f.dueAt++ // past the end, so that only a caller who finds no ID starts a fetch
	} else {
		f.dueBlock.trigger = f.dueAt
	}
	// Linked last to first, so that callers see all of them or none.
	for i := len(blocks) - 1; i > 0; i-- {
		blocks[i-1].next.Store(blocks[i])
	}
	f.tail.next.Store(blocks[0])
	f.tail = blocks[len(blocks)-1]
	return nil
}

func (f *fetcher) run(ctx context.Context, a *Allocator) {
	defer a.publish(ErrClosed)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-a.fetchWanted:
			if f.dueBlock.taken.Load() >= f.dueAt { // otherwise the last fetch met this request
				f.retryFetch(ctx, a)
			}
		}
	}
}

// retryFetch fetches until it succeeds or ctx ends, and publishes each outcome.
func (f *fetcher) retryFetch(ctx context.Context, a *Allocator) {
	failing := false
	_ = await.Backoff{First: 10 * time.Millisecond, Longest: time.Second}.Retry(ctx, func() (again bool, _ error) {
		err := f.fetch(ctx)
		if ctx.Err() != nil {
			return false, nil
		}
		if err == nil {
			a.publish(nil)
			if failing {
				f.logger.Info("counter source recovered")
			}
			return false, nil
		}
		if errors.Is(err, ErrRegressed) {
			a.dropBlocks()
		}
		a.publish(fmt.Errorf("%w: %w", ErrUnavailable, err))
		if !failing {
			f.logger.Warn("counter source failing", "error", err)
		}
		failing = true
		return true, nil
	})
}
