// Package figures writes measurements into the docs, so that none is copied by hand.
package figures

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const docs, page = "../docs", "performance.md"

// WriteFile replaces a file of the docs.
func WriteFile(name, content string) error {
	return os.WriteFile(filepath.Join(docs, name), []byte(content), 0o644)
}

// Replace rewrites the part of the performance page between a name's markers.
func Replace(name, content string) error {
	text, err := os.ReadFile(filepath.Join(docs, page))
	if err != nil {
		return err
	}
	begin, end := "<!-- "+name+" -->\n", "<!-- /"+name+" -->\n"
	before, rest, _ := strings.Cut(string(text), begin)
	_, after, ok := strings.Cut(rest, end)
	if !ok {
		return fmt.Errorf("%s has no markers for %s", page, name)
	}
	return WriteFile(page, before+begin+content+end+after)
}
