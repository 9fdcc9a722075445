// Package names checks the names of namespaces and counters.
package names

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/atomicgen/atomicgen"
)

// Check accepts what every store can keep as it is. what is the kind of name.
func Check(what, s string) error {
	if s == "" || len(s) > 200 || !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) {
		return fmt.Errorf("%w: %s %.64q must be 1 to 200 bytes of UTF-8 with no control characters", atomicgen.ErrArgument, what, s)
	}
	return nil
}
