package typed

import (
	"errors"
	"fmt"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/errs"
	"github.com/atomicgen/atomicgen/internal/typeid"
)

// ErrPrefix reports text with another entity's prefix, or with none. A fault
// after the prefix is an [*atomicgen.ParseError].
var ErrPrefix = errors.New("typed: wrong prefix")

var errorf = errs.Prefix("typed").Errorf

func entityError[E Entity]() error {
	return errorf(atomicgen.ErrArgument, "the prefix %q of %T must be up to %d of a-z and '_', with a letter at each end",
		E{}.Prefix(), E{}, typeid.MaxPrefixLen)
}

// A client can send any amount of bad text, and a server seldom reads why it was
// refused. So the errors of parsing format their messages only when asked.

// A prefixError is an [ErrPrefix].
type prefixError struct {
	input     string // a bounded copy, so that the text need not be on the heap
	prefixLen int    // how much of input is its prefix
	want      string
}

func newPrefixError(s, want string) error {
	prefix, _, _ := typeid.Split(s)
	input := strings.Clone(s[:min(len(s), maxTextLen)])
	return &prefixError{input, min(len(prefix), len(input)), want}
}

func (e *prefixError) Error() string {
	prefix := e.input[:e.prefixLen]
	if prefix == "" && e.want != "" {
		return fmt.Sprintf("typed: parse %q: it has no prefix, want %q", e.input, e.want)
	}
	if prefix == "" {
		prefix = "_"
	}
	return fmt.Sprintf("typed: parse %q: its prefix is %q, want %q", e.input, prefix, e.want)
}

func (*prefixError) Unwrap() error { return ErrPrefix }

// A suffixError is a fault in what follows the right prefix.
type suffixError struct {
	prefix string
	cause  error
}

func (e *suffixError) Error() string {
	return fmt.Sprintf("typed: after the prefix %q: %v", e.prefix, e.cause)
}

func (e *suffixError) Unwrap() error { return e.cause }
