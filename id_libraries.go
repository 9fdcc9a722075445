package atomicgen

import (
	"encoding/binary"
	"strings"
)

// Methods that other libraries look for by name, since they pass over the
// standard interfaces. Module integration tests each against its library.

// Equal reports whether id == other, for go-cmp.
func (id ID) Equal(other ID) bool { return id == other }

// Equal reports whether k == other, for go-cmp.
func (k Kairos) Equal(other Kairos) bool { return k == other }

// Equal reports whether u == other, for go-cmp.
func (u ULID) Equal(other ULID) bool { return u == other }

// Equal reports whether u == other, for go-cmp.
func (u UUID) Equal(other UUID) bool { return u == other }

// UnmarshalParam reads a path, query or form value, for gin and echo. An empty
// one is 0, as it is for their other integers.
func (id *ID) UnmarshalParam(s string) error {
	if s == "" {
		*id = 0
		return nil
	}
	return id.setText(s)
}

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (k *Kairos) UnmarshalParam(s string) error { return k.setText(s) }

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (u *ULID) UnmarshalParam(s string) error { return u.setText(s) }

// UnmarshalParam reads a path, query or form value, for gin and echo.
func (u *UUID) UnmarshalParam(s string) error { return u.setText(s) }

// ScanRedis reads a field of a hash, for go-redis: the binary form, which it
// writes, or text. Eight bytes that are all digits are text.
func (id *ID) ScanRedis(s string) error {
	if len(s) == 8 && strings.Trim(s, "0123456789") != "" {
		return id.UnmarshalBinary([]byte(s))
	}
	return id.setText(s)
}

// ScanRedis reads a field of a hash, for go-redis: the binary form or text.
func (k *Kairos) ScanRedis(s string) error { return k.Scan([]byte(s)) }

// ScanRedis reads a field of a hash, for go-redis: the binary form or text.
func (u *ULID) ScanRedis(s string) error { return u.Scan([]byte(s)) }

// ScanRedis reads a field of a hash, for go-redis: the binary form or text.
func (u *UUID) ScanRedis(s string) error { return u.Scan([]byte(s)) }

// MongoDB's driver stores an ID as an integer, and a ULID or UUID as binary
// data, with no help. It cannot see inside a Kairos.
const (
	bsonBinary   = 0x05
	bsonHeader16 = "\x10\x00\x00\x00\x00" // a length of 16, and the generic subtype
)

// MarshalBSONValue writes [Kairos.Bytes] as binary data, for version 2 of MongoDB's driver.
func (k Kairos) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	data, err = k.AppendBinary([]byte(bsonHeader16))
	return bsonBinary, data, err
}

// ProxyBSON is [Kairos.MarshalBSONValue] for version 1 of the driver.
func (k Kairos) ProxyBSON() (any, error) { return k.Bytes(), nil }

// UnmarshalBSON reads binary data or a string, for both versions of MongoDB's
// driver. Null is the zero Kairos, as it is for the driver's own types.
func (k *Kairos) UnmarshalBSON(data []byte) error {
	// The driver does not say which type it passes, so the framing must.
	switch {
	case len(data) == 0:
		*k = Kairos{}
		return nil
	case strings.HasPrefix(view(data), bsonHeader16):
		return k.UnmarshalBinary(data[len(bsonHeader16):])
	case len(data) > 4 && int(binary.LittleEndian.Uint32(data)) == len(data)-4:
		return k.UnmarshalText(data[4 : len(data)-1])
	}
	return parseError("Kairos", view(data), ErrType, "it is neither BSON binary data of 16 bytes nor a string")
}
