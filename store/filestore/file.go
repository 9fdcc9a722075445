package filestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

var errNotRegular = errors.New("not a regular file")

// read returns a record's value, which is nil only if nothing has its name.
func read(ctx context.Context, path string) (value []byte, err error) {
	err = retry(ctx, func() (bool, error) {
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
	return append([]byte{}, value...), err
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
	if _, err = f.Write(value); err == nil {
		err = s.sync(f)
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return retry(ctx, func() (bool, error) {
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
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		err := s.syncDir(parent)
		if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return err
		}
	}
	return nil
}

// retry calls try until it stops asking for another turn, or ctx ends. Polling
// is the only portable wait for a file that can be abandoned.
func retry(ctx context.Context, try func() (again bool, err error)) error {
	var last error
	for delay := time.Millisecond; ctx.Err() == nil; delay = min(2*delay, 16*time.Millisecond) {
		again, err := try()
		if !again {
			return err
		}
		last = err
		select {
		case <-ctx.Done():
		case <-time.After(delay):
		}
	}
	if last != nil {
		return fmt.Errorf("%w: %w", last, ctx.Err())
	}
	return ctx.Err()
}
