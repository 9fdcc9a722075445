package atomicgen

import (
	"fmt"
	"go/ast"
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

// swag reads our source, and publishes a type's constants as its only values.
func TestNoConstantIsAnID(t *testing.T) {
	for _, name := range must(filepath.Glob("*.go")) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		ast.Inspect(must(parser.ParseFile(token.NewFileSet(), name, nil, 0)), func(node ast.Node) bool {
			if decl, ok := node.(*ast.GenDecl); ok && decl.Tok == token.CONST {
				for _, spec := range decl.Specs {
					if spec := spec.(*ast.ValueSpec); fmt.Sprint(spec.Type) == "ID" {
						t.Errorf("%s declares the constant %s as an ID", name, spec.Names[0])
					}
				}
			}
			return true
		})
	}
}
