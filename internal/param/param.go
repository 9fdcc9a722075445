// Package param writes an ID as a parameter of a URL's query.
package param

import (
	"encoding"
	"net/url"
)

// An ID is any of the library's ID types.
type ID interface {
	encoding.TextMarshaler
	IsZero() bool
}

// Add is the body of an EncodeValues method. go-querystring calls that on the zero
// value in place of a nil pointer, which must not be sent as if it were an ID.
func Add(query *url.Values, key string, id ID) error {
	if id.IsZero() {
		query.Add(key, "")
		return nil
	}
	text, err := id.MarshalText()
	if err != nil {
		return err
	}
	query.Add(key, string(text))
	return nil
}
