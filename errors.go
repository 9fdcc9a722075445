package atomicgen

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/atomicgen/atomicgen/internal/errs"
)

// Errors for values that do not fit a layout. Match them with [errors.Is].
var (
	// ErrLayout reports a zero, malformed or impossible layout.
	ErrLayout = errors.New("atomicgen: invalid layout")
	// ErrWorkerRange reports a worker ID that the layout cannot hold.
	ErrWorkerRange = errors.New("atomicgen: worker does not fit the layout")
	// ErrSequenceRange reports a sequence number that the layout cannot hold.
	ErrSequenceRange = errors.New("atomicgen: sequence does not fit the layout")
	// ErrBeforeEpoch reports a time before the first that an ID can hold.
	ErrBeforeEpoch = errors.New("atomicgen: time is before the epoch")
	// ErrExpired reports a time after the last that an ID can hold.
	ErrExpired = errors.New("atomicgen: time is past expiry")
	// ErrArgument reports an option or argument that makes no sense, such as
	// a negative duration or a range that ends before it starts.
	ErrArgument = errors.New("atomicgen: invalid argument")
)

// Errors from generators. Match them with [errors.Is].
var (
	// ErrWorkerInUse reports that this process already has an open generator
	// for the layout and worker.
	ErrWorkerInUse = errors.New("atomicgen: worker is in use")
	// ErrTickFull reports that a call that never waits found no ID left in
	// the current tick.
	ErrTickFull = errors.New("atomicgen: the current tick is full")
	// ErrCeiling reports that time has passed the generator's ceiling.
	ErrCeiling = errors.New("atomicgen: time is past the generator's ceiling")
	// ErrClockBackwards matches every [*ClockError].
	ErrClockBackwards = errors.New("atomicgen: the clock went backwards")
	// ErrClosed reports a call on a closed generator.
	ErrClosed = errors.New("atomicgen: the generator is closed")
)

// Causes of a [*ParseError]. Match them with [errors.Is].
var (
	// ErrLength reports input that is too long or too short.
	ErrLength = errors.New("atomicgen: wrong length")
	// ErrCharacter reports a character outside the format's alphabet.
	ErrCharacter = errors.New("atomicgen: invalid character")
	// ErrRange reports a value that the type cannot hold.
	ErrRange = errors.New("atomicgen: value out of range")
	// ErrType reports a stored value of a type or form that cannot be read as
	// this ID.
	ErrType = errors.New("atomicgen: unsupported type")
)

// A ClockError is a strict generator's refusal to work behind IDs that it has
// already issued. See [WithStrictClock].
type ClockError struct {
	// Step is how far the wall clock is behind.
	Step time.Duration
}

// Error implements the error interface.
func (e *ClockError) Error() string {
	return "atomicgen: the clock went backwards by " + e.Step.String()
}

// Unwrap returns [ErrClockBackwards].
func (e *ClockError) Unwrap() error { return ErrClockBackwards }

// A generator outside its layout's life fails on every call. These two errors
// point at its layout, so that failing allocates nothing.
type (
	earlyError   Layout
	expiredError Layout
)

func (e *earlyError) Error() string {
	return "atomicgen: the clock is before the epoch, " + stamp(Layout(*e).Epoch())
}

func (e *expiredError) Error() string {
	return "atomicgen: the clock is at or past expiry, " + stamp(Layout(*e).Expiry())
}

func (*earlyError) Unwrap() error   { return ErrBeforeEpoch }
func (*expiredError) Unwrap() error { return ErrExpired }

// A ParseError describes input that is not an ID.
type ParseError struct {
	// Type is "ID", "Kairos", "ULID" or "UUID".
	Type string
	// Input is the input, cut to its first 64 bytes.
	Input string
	// Position counts bytes from 1 to the bad character. It is 0 for other causes.
	Position int
	// Err is ErrLength, ErrCharacter, ErrRange or ErrType.
	Err error

	// The text is made only when it is asked for, since most callers just refuse the input.
	length int    // of the whole input
	detail string // what was wanted, or for ErrType the whole reason
	bad    rune   // the character at Position, or minus a byte that starts none
}

// Error implements the error interface.
func (e *ParseError) Error() string {
	return "atomicgen: parse " + e.Type + " " + quoteCut(e.Input, e.length > maxQuoted) + ": " + e.reason()
}

//nolint:errorlint // Err is a bare sentinel
func (e *ParseError) reason() string {
	switch {
	case e.detail == "":
		return "" // it was not made by this package
	case e.Err == ErrLength:
		return fmt.Sprintf("length is %d, want %s", e.length, e.detail)
	case e.Err == ErrRange:
		return "the value does not fit in " + e.detail + " bits"
	case e.Err == ErrCharacter && e.bad < 0:
		return fmt.Sprintf("byte %#02x at position %d is not %s", -e.bad, e.Position, e.detail)
	case e.Err == ErrCharacter:
		return fmt.Sprintf("%q at position %d is not %s", e.bad, e.Position, e.detail)
	}
	return e.detail
}

// Unwrap returns the cause, e.Err.
func (e *ParseError) Unwrap() error { return e.Err }

// maxQuoted bounds the input that an error repeats, since errors get logged.
const maxQuoted = 64

// quote returns a bounded, printable form of s.
func quote(s string) string {
	return quoteCut(s[:min(len(s), maxQuoted)], len(s) > maxQuoted)
}

func quoteCut(s string, cut bool) string {
	if cut {
		return strconv.Quote(s) + "..."
	}
	return strconv.Quote(s)
}

var errorf = errs.Prefix("atomicgen").Errorf
