//go:build !amd64

package bench

// counterCAS is measured only on amd64.
var counterCAS func(word *int64, limit uint64) int64
