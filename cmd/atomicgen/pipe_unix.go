//go:build unix

package main

import (
	"errors"
	"os/signal"
	"syscall"
)

// ignoreSIGPIPE turns a closed pipe into an error, so that clean-up still runs.
func ignoreSIGPIPE() { signal.Ignore(syscall.SIGPIPE) }

func closedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
