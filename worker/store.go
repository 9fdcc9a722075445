package worker

import (
	"context"
	"time"
)

// A Store keeps small records durably and changes them by compare-and-swap. It
// knows nothing of leases. The packages under store/ implement it, and package
// storetest checks an implementation.
//
// A Store must be safe for concurrent use, and return soon after its context
// ends. A namespace is arbitrary UTF-8 of 1 to 200 bytes with no control
// characters, and must stay apart from every other, whatever it spells. A key
// is 1 to 32 of a-z, 0-9 and '-'. A value is UTF-8 text of 1 byte to 4 KiB with
// no NUL.
type Store interface {
	// List returns a namespace's values by key. They may be slightly stale. An
	// entry that exists but is damaged is an error or a value, never left out.
	List(ctx context.Context, namespace string) (map[string][]byte, error)

	// Swap sets a key to next if its value equals prev, where a nil prev means
	// that the key must not exist. It returns the value that the key has
	// afterwards, nil if none, so it succeeded if that equals next.
	//
	// Each holder reads its record every second, by a swap whose prev and next are
	// one value that is never stored. Such a swap may be a plain read, which need not
	// make what it returns durable, and should be cheap.
	//
	// Swaps must be linearizable, and a value must survive a crash once Swap
	// has returned it. After an error the swap may have happened, or may yet.
	Swap(ctx context.Context, namespace, key string, prev, next []byte) (current []byte, err error)
}

// A Describer is a [Store] that can tell which server answers it. Leases on one
// stay unique through a failover or a restore, and refuse a clock that is far ahead.
// A type that wraps a Store must pass this on, and [Local] too.
type Describer interface {
	// DescribedSwap is Swap, and in the same round trip describes the server that
	// made the swap. It must ask for the history with the swap or after it, never before.
	// A holder calls it in place of Swap for everything but the check of its own record.
	DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) (current []byte, server Server, err error)
}

// A Server is what a [Describer] knows of the server that has a namespace.
type Server struct {
	// History changes whenever the server may have lost a write, as in a failover,
	// a restart or a restore. Otherwise it is the same for every client. It is up
	// to 200 bytes of UTF-8 text, and empty if the store cannot tell.
	History string
	// Time is the server's time of day, to a second or better, or else zero.
	Time time.Time
}

// A Local is a [Store] that is reached with no network, so that its holders can
// look at it often, and a claim need not wait long for them.
type Local interface {
	// LookEvery returns how often each holder should read its record, in place of
	// every second. Below a second, the holders must share one clock, and a new claim
	// waits only after a sign of loss. A store for tests returns 0, and then nothing waits.
	LookEvery() time.Duration
}
