package anyid

// A charset is a set of bytes. A regular expression would take longer to check an
// ID than all else that is done with it.
type charset [256]bool

var (
	digits         = newCharset("0123456789")
	lowerHex       = newCharset("0123456789abcdef")
	lowerOrDigit   = newCharset("0123456789abcdefghijklmnopqrstuvwxyz")
	plainWordChars = newCharset("abcdefghijklmnopqrstuvwxyz_-")
)

func newCharset(members string) *charset {
	var set charset
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

// hasAll reports whether every byte of s is in the set.
func (set *charset) hasAll(s string) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}
