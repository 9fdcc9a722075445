//go:build !amd64 && !arm64

package main

import "time"

var start = time.Now()

// stopwatch warms the clock that the peers read, which flatters them.
func stopwatch() int64 { return int64(time.Since(start)) }
