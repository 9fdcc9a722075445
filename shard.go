package atomicgen

import "math/bits"

// mix is the SplitMix64 finaliser: every input bit affects every output bit.
// Stored shard numbers depend on it, so it must never change.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func shard(x uint64, n int) int {
	if n < 1 {
		panic(errorf(ErrArgument, "Shard needs at least 1 shard, not %d", n))
	}
	hi, _ := bits.Mul64(mix(x), uint64(n))
	return int(hi)
}
