//go:build unix

package main

import (
	"context"
	"errors"
	"os/signal"
	"syscall"
)

// ignoreSIGPIPE turns a closed pipe into an error, so that clean-up still runs.
func ignoreSIGPIPE() { signal.Ignore(syscall.SIGPIPE) }

func closedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

// notifyHangup ends a context when the terminal goes, except under nohup.
func notifyHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}
