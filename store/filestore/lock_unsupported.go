//go:build !(darwin || dragonfly || freebsd || linux || netbsd || openbsd || windows)

package filestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
)

func checkPlatform() error {
	return fmt.Errorf("no file locks on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}

func lock(context.Context, string) (io.Closer, error) { return nil, checkPlatform() }
