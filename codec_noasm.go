//go:build !amd64 || purego || noasm || race || !gc

package atomicgen

func encodeBase58(dst *[base58Len128]byte, u uint128) { encodeBase58Generic(dst, u) }

func decodeBase58(s string) (uint128, bool) { return decodeBase58Generic(s) }

func encodeCrockford(dst *[crockfordLen128]byte, src *[16]byte) { encodeCrockfordGeneric(dst, src) }

func decodeCrockford(dst *[16]byte, s string) bool { return decodeCrockfordGeneric(dst, s) }

func decodeUUID(dst *[16]byte, s string) bool { return decodeUUIDGeneric(dst, s) }
