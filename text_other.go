//go:build !amd64 || purego || noasm || race || !gc

package atomicgen

// Only amd64 has assembly for Base58 and for store128, so every other build has these.
// A NEON kernel must halve the portable version's cycles on each CPU of `make model`,
// and drafts for Base58 needed over 0.6 of them on Neoverse V2.

func putBase58(b []byte, src *Kairos) (int, error) { return putBase58Generic(b, src) }

func parseKairos(dst *Kairos, s string) error { return parseKairosGeneric(dst, s) }

func store128(dst *[16]byte, hi, lo uint64) { uint128{hi, lo}.put(dst) }
