package filestore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/atomicgen/atomicgen/internal/await"
	"github.com/atomicgen/atomicgen/store/internal/stored"
)

var errNotRegular = errors.New("not a regular file")

// poll paces the waits for a busy file. No other portable wait can be cancelled.
var poll = await.Backoff{First: time.Millisecond, Longest: 16 * time.Millisecond}

// read returns a record's value, which is nil only if nothing has its name.
func read(ctx context.Context, path string) (value []byte, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = poll.Retry(ctx, func() (bool, error) {
		value, err = readOnce(path)
		return inUse(err), err
	})
	return value, err
}

func readOnce(path string) ([]byte, error) {
	// Opening a dangling link would report absence, and a pipe would block.
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
	}
	value, err := os.ReadFile(path)
	return stored.Present(value), err
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// replace puts value at path in one step. The caller holds the key's lock, so
// temp is its own, and must sync the directory afterwards.
func (s *Store) replace(ctx context.Context, path, temp string, value []byte) error {
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(value)
	if err == nil {
		err = s.sync(f)
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return poll.Retry(ctx, func() (bool, error) {
		err := os.Rename(temp, path)
		return inUse(err), err
	})
}

func (s *Store) syncDir(dir string) error {
	f, err := openDir(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := s.sync(f); err != nil && !cannotSyncDirs(err) {
		return err
	}
	return nil
}

// syncParents makes the path to dir durable. It passes over the directories
// that are closed to this user, who cannot have added to them.
func (s *Store) syncParents(dir string) error {
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		err := s.syncDir(dir)
		if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return err
		}
	}
	return nil
}
