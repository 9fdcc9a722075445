//go:build amd64 || arm64

package main

// stopwatch reads the CPU's counter, between fences. A stopwatch on time.Now
// would warm the very clock that the peers read.
func stopwatch() int64
