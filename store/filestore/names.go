package filestore

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
)

// These are prefixes because Windows reserves "con", whatever its extension.
const (
	recordPrefix = "record."
	lockPrefix   = "lock."
	tempPrefix   = "temp."
)

// namespaceDir uses only characters that no file system folds, normalises or
// reserves. The hash alone keeps namespaces apart.
func (s *Store) namespaceDir(namespace string) string {
	name := []byte(namespace[:min(len(namespace), 40)])
	for i, c := range name {
		if 'A' <= c && c <= 'Z' {
			name[i] = c - 'A' + 'a'
		} else if !portable(rune(c)) {
			name[i] = '_'
		}
	}
	hash := sha256.Sum256([]byte(namespace))
	return filepath.Join(s.dir, fmt.Sprintf("%s-%x", name, hash[:16]))
}

func portable(c rune) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' }

func validKey(key string) bool {
	return key != "" && len(key) <= 32 && !strings.ContainsFunc(key, func(c rune) bool { return !portable(c) })
}

// keyOf returns the key that a record or lock file belongs to.
func keyOf(name string) (string, bool) {
	key, ok := strings.CutPrefix(name, recordPrefix)
	if !ok {
		key, ok = strings.CutPrefix(name, lockPrefix)
	}
	return key, ok && validKey(key)
}
