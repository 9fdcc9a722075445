package typeid

import "strings"

// MaxPrefixLen is the length of the longest prefix.
const MaxPrefixLen = 63

// IsPrefix reports whether an entity may have a prefix. That is up to 63 of a-z and
// '_', with a letter at each end. It may be empty.
func IsPrefix(s string) bool {
	for i := range len(s) {
		letter := 'a' <= s[i] && s[i] <= 'z'
		if !letter && (s[i] != '_' || i == 0 || i == len(s)-1) {
			return false
		}
	}
	return len(s) <= MaxPrefixLen
}

// Split cuts text at its last '_', since a prefix may hold one and no bare ID does.
// It reports whether what came before is a prefix, or nothing did. An empty prefix
// has no '_' after it.
func Split(s string) (prefix, suffix string, ok bool) {
	// Searching forwards is vectorised, and LastIndexByte is not.
	suffix = s
	for i := strings.IndexByte(suffix, '_'); i >= 0; i = strings.IndexByte(suffix, '_') {
		suffix = suffix[i+1:]
	}
	if len(suffix) == len(s) {
		return "", s, true
	}
	prefix = s[:len(s)-len(suffix)-1]
	return prefix, suffix, prefix != "" && IsPrefix(prefix)
}
