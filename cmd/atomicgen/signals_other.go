//go:build !unix

package main

import (
	"context"
	"errors"
	"runtime"
	"syscall"
)

func ignoreSIGPIPE() {}

func closedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // Windows error codes
	return errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}

func notifyHangup(ctx context.Context) (context.Context, context.CancelFunc) { return ctx, func() {} }
