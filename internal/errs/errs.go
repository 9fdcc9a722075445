// Package errs builds errors that match a sentinel and have their own message.
package errs

import "fmt"

type detailed struct {
	kind error
	text string
}

func (e *detailed) Error() string { return e.text }
func (e *detailed) Unwrap() error { return e.kind }

// A Prefix is the package name that starts each message.
type Prefix string

// Errorf returns an error that matches kind.
func (p Prefix) Errorf(kind error, format string, args ...any) error {
	return &detailed{kind, string(p) + ": " + fmt.Sprintf(format, args...)}
}
