package doctest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

// foreign holds the names of other libraries that the manual gives with no package.
var foreign = strings.Fields(`
	AutoMigrate CancelRequestContextWatcherHandler CopyFrom Get Make NewRandom RegisterEncoder Result
	ScanSlice SetMaxOpenConns TextUnmarshallerHookFunc`)

// declared returns the names that each package declares, with those of its
// methods and fields. The key "" has them all.
func declared(t *testing.T) map[string][]string {
	names := map[string][]string{}
	testenv.Check(t, filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{".git", "bench", "cmd", "examples", "integration", "internal"}, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		add := func(idents ...*ast.Ident) {
			for _, ident := range idents {
				names[""] = append(names[""], ident.Name)
				names[file.Name.Name] = append(names[file.Name.Name], ident.Name)
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				add(node.Name)
			case *ast.TypeSpec:
				add(node.Name)
			case *ast.ValueSpec:
				add(node.Names...)
			case *ast.Field:
				add(node.Names...)
			}
			return true
		})
		return nil
	}))
	return names
}

// The compiler guards the names in snippets. This guards those in prose and tables.
func TestNamesExist(t *testing.T) {
	names, checked := declared(t), 0
	// It matches `worker.Acquire`, `Lease.Status` and `Advance(d)`, but not `RDTSC`.
	mention := regexp.MustCompile("`(?:([a-z]\\w*)\\.)?(?:[A-Z]\\w*\\.)?([A-Z][a-z]\\w*)[`(\\[]")
	guideCode := strings.Join(slices.Collect(maps.Values(guideFiles(t))), "\n")
	for page, text := range pages(t) {
		for _, match := range mention.FindAllStringSubmatch(text, -1) {
			pkg, name := match[1], match[2]
			// The page on migrating is mostly about other libraries' names, and the changelog has old ones.
			if names[pkg] == nil || pkg == "" && (slices.Contains(foreign, name) || filepath.Base(page) == "migrating.md") || filepath.Base(page) == "CHANGELOG.md" {
				continue
			}
			// A guide also speaks of what its own listings declare.
			if pkg == "" && strings.Contains(page, "/guides/") && regexp.MustCompile(`(?m)^(type|func) `+name+`\b`).MatchString(guideCode) {
				continue
			}
			checked++
			if !slices.Contains(names[pkg], name) {
				t.Errorf("%s shows %s, which no package declares; another library's name needs its package, or a place in foreign", page, match[0])
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d names", checked)
	}
}
