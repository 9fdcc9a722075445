package atomicgen

import (
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Parsing every file covers every platform and build tag at once.
func TestImports(t *testing.T) {
	files := must(filepath.Glob("*.go"))
	if len(files) == 0 {
		t.Fatal("no source files here")
	}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		for _, spec := range must(parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)).Imports {
			path := must(strconv.Unquote(spec.Path.Value))
			if host, _, _ := strings.Cut(path, "/"); strings.Contains(host, ".") &&
				!strings.HasPrefix(path, "github.com/atomicgen/atomicgen/internal/") &&
				!strings.HasPrefix(path, "golang.org/x/sys/") && path != "github.com/klauspost/cpuid/v2" {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}
