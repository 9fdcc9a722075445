// Package filestore keeps the records of leased worker IDs in a directory. It
// coordinates the processes of one user on one machine. The directory must be on a local
// disk, because not all network file systems honour locks and fsync.
//
// Once a write has returned, its value survives a crash or a power cut. A crash during
// a write leaves either the old value or the new one. For that, the store writes a
// temporary file, syncs it, renames it, and then syncs the directory.
//
// Each record has its own lock, which the kernel releases if the process that has it dies.
// So a process that is suspended during a write holds up only that record.
//
// The files have these names, which will not change:
//
//	DIR/NAME-HASH/record.KEY  the value, byte for byte
//	DIR/NAME-HASH/lock.KEY    empty; locked during a swap, and never removed
//	DIR/NAME-HASH/temp.KEY    a value being written; never read
//
// HASH is the first 16 bytes of the namespace's SHA-256, in hex. NAME is there for people
// to read. It is the namespace's first 40 bytes in lower case, with '_' in place of each
// byte that is not an ASCII letter, a digit or '-'.
package filestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/atomicgen/atomicgen/store/internal/stored"
	"github.com/atomicgen/atomicgen/worker"
)

// A Store is a worker.Store in a directory. It is safe for concurrent use, and
// holds nothing open between calls.
type Store struct {
	dir  string
	sync func(*os.File) error // a test cannot cut the power, so it watches or stalls this
}

var (
	_ worker.Describer = (*Store)(nil)
	_ worker.Local     = (*Store)(nil)
)

// Open returns the store in dir, which it creates if need be. On a platform
// without file locks the error matches [errors.ErrUnsupported].
func Open(dir string) (*Store, error) {
	if err := checkPlatform(); err != nil {
		return nil, wrap(err)
	}
	if dir == "" {
		return nil, fmt.Errorf("filestore: no directory given: %w", fs.ErrInvalid)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, wrap(err)
	}
	// The real path outlasts a change of working directory, and its parents
	// are the ones that need syncing.
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, wrap(err)
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil { // it fails on some Windows volumes
		dir = resolved
	}
	return &Store{dir: dir, sync: (*os.File).Sync}, nil
}

// List returns a namespace's values by key. It takes no lock. An empty file is
// an empty value, and one that cannot be read is an error.
func (s *Store) List(ctx context.Context, namespace string) (map[string][]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, wrap(err)
	}
	dir := s.namespaceDir(namespace)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = s.checkReachable(dir)
	}
	if err != nil {
		return nil, wrap(err)
	}
	values := map[string][]byte{}
	for _, entry := range entries {
		// A directory scan can miss a file that is being replaced, so lock
		// files, which never are, name keys too.
		key, ok := keyOf(entry.Name())
		if !ok || values[key] != nil {
			continue
		}
		value, err := read(ctx, filepath.Join(dir, recordPrefix+key))
		if err != nil {
			return nil, wrap(err)
		}
		if value != nil {
			values[key] = value
		}
	}
	return values, nil
}

// checkReachable tells an unused namespace, which is empty, from a store that has
// gone or a dangling link, which are not.
func (s *Store) checkReachable(dir string) error {
	if !isLink(dir) {
		dir = s.dir
	}
	_, err := os.Stat(dir)
	return err
}

// Swap sets a key to next if its value equals prev, where a nil prev means that
// the key must not exist. It returns the value that the key has afterwards, nil
// if none. It waits for the key's lock until ctx ends.
func (s *Store) Swap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, error) {
	if !validKey(key) {
		return nil, fmt.Errorf("filestore: key %q is not 1 to 32 of a-z, 0-9 and '-': %w", key, fs.ErrInvalid)
	}
	dir := s.namespaceDir(namespace)
	// A swap that has already lost needs no lock, so a crowd does not queue.
	current, err := read(ctx, filepath.Join(dir, recordPrefix+key))
	switch {
	case err != nil:
	case !stored.IsRead(prev, next):
		if current == nil || stored.Equal(current, prev) {
			current, err = s.swapLocked(ctx, dir, key, prev, next)
		}
		if err == nil && current != nil {
			// Another's value needs this as much as our own: its writer may have
			// died between the rename and the sync.
			err = s.syncDir(dir)
		}
	case current == nil:
		err = s.checkReachable(dir)
	}
	if err != nil {
		return nil, wrap(err)
	}
	return current, nil
}

// DescribedSwap implements [worker.Describer], with the machine's time.
//
// The history is the inode and change time of the namespace's layout record, which
// is written only once. No copy can keep those, so a restore from one shows, though
// a snapshot of the file system does not. On Windows there is no history.
func (s *Store) DescribedSwap(ctx context.Context, namespace, key string, prev, next []byte) ([]byte, worker.Server, error) {
	current, err := s.Swap(ctx, namespace, key, prev, next)
	if err != nil {
		return nil, worker.Server{}, err
	}
	history, err := identity(filepath.Join(s.namespaceDir(namespace), recordPrefix+"layout"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, worker.Server{}, wrap(err)
	}
	return current, worker.Server{History: history, Time: time.Now().Round(0)}, nil
}

// LookEvery implements [worker.Local].
func (*Store) LookEvery() time.Duration { return 100 * time.Millisecond }

func (s *Store) swapLocked(ctx context.Context, dir, key string, prev, next []byte) ([]byte, error) {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	held, err := lock(ctx, filepath.Join(dir, lockPrefix+key))
	if err != nil {
		return nil, err
	}
	defer held.Close()

	record := filepath.Join(dir, recordPrefix+key)
	current, err := read(ctx, record)
	if err != nil || !stored.Equal(current, prev) {
		return current, err
	}
	if current == nil {
		// Whoever made the directories may not have lived to sync them. Doing
		// it here means that a record exists only on a durable path.
		if err := s.syncParents(dir); err != nil {
			return nil, err
		}
	}
	return next, s.replace(ctx, record, filepath.Join(dir, tempPrefix+key), next)
}

func wrap(err error) error { return fmt.Errorf("filestore: %w", err) }
