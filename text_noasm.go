//go:build !amd64 || purego || noasm || race || !gc

package atomicgen

func putBase58(b []byte, k Kairos) { putBase58Generic(b, k) }

func parseKairos(s string) (Kairos, error) { return parseKairosGeneric(s) }

func putCrockford(b []byte, src *ULID) { putCrockfordGeneric(b, src) }

func parseULID(dst *ULID, s string) error { return parseULIDGeneric(dst, s) }

func putUUID(b []byte, src *UUID) { putUUIDGeneric(b, src) }

func parseUUID(dst *UUID, s string) error { return parseUUIDGeneric(dst, s) }
