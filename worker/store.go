package worker

import "context"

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
	// Swaps must be linearizable, and a value must survive a crash once Swap
	// has returned it. After an error the swap may have happened, or may yet.
	Swap(ctx context.Context, namespace, key string, prev, next []byte) (current []byte, err error)
}
