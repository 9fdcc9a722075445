// Package bsontext frames text as a BSON string, so that a type can serve
// MongoDB's driver without importing it.
package bsontext

import (
	"encoding/binary"
	"fmt"

	"github.com/atomicgen/atomicgen"
)

// A BSON string is its length in 4 bytes, the text and a NUL, which counts.
const stringType = 0x02

// Marshal is the body of a MarshalBSONValue method, given the results of a marshaller.
func Marshal(text []byte, err error) (byte, []byte, error) {
	if err != nil {
		return 0, nil, err
	}
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(text)+1), uint32(len(text)+1))
	return stringType, append(append(data, text...), 0), nil
}

// Proxy is the body of a ProxyBSON method, given the same.
func Proxy(text []byte, err error) (any, error) { return string(text), err }

// Unmarshal is the body of an UnmarshalBSON method. Null, which has no bytes,
// is the zero value, as it is for the driver's own types.
func Unmarshal[T any](data []byte, dst *T, unmarshalText func([]byte) error) error {
	if len(data) == 0 {
		var zero T
		*dst = zero
		return nil
	}
	if len(data) <= 4 || int(binary.LittleEndian.Uint32(data)) != len(data)-4 {
		return fmt.Errorf("%w: a %T must be a string in BSON", atomicgen.ErrType, *dst)
	}
	return unmarshalText(data[4 : len(data)-1])
}
