//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd || windows

package filestore

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/gofrs/flock"
)

var errLocked = errors.New("held by another swap")

func checkPlatform() error { return nil }

// lock takes the lock at path until the result is closed. Each call opens the
// file anew, so goroutines exclude each other just as processes do.
func lock(ctx context.Context, path string) (io.Closer, error) {
	file := flock.New(path)
	err := poll.Retry(ctx, func() (bool, error) {
		locked, err := file.TryLock()
		if !locked && err == nil {
			return true, errLocked
		}
		return false, err
	})
	if err != nil {
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}
