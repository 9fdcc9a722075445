// Package printtext prints an ID's text as package fmt prints a string.
package printtext

import "fmt"

// Write is the body of a Format method, given the text.
func Write(f fmt.State, verb rune, text []byte) {
	_, hasWidth := f.Width()
	_, hasPrecision := f.Precision()
	// The usual directives need no second pass through fmt, which would double the time.
	if (verb == 'v' || verb == 's') && !hasWidth && !hasPrecision && !f.Flag('#') {
		_, _ = f.Write(text)
		return
	}
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), string(text))
}
