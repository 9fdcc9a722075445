package bench

// counterCAS reads the TSC, compares it with a limit and adds 1 by CAS: the
// least that an ID with an exact time can cost.
//
//go:noescape
func counterCAS(word *int64, limit uint64) int64
