package doctest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

const module = "github.com/atomicgen/atomicgen"

// shop stands in for the reader's module, example.com/shop.
const shop = module + "/integration/shop"

// A snippet with no package clause is the body of a function. It may use these
// packages, and these variables that a page has introduced in words.
var (
	packages = []string{
		"context", "errors", "fmt", "log", "log/slog", "os", "time", "database/sql", "reflect",
		"github.com/fxamacker/cbor/v2", "github.com/vmihailenco/msgpack/v5", "github.com/jinzhu/copier",
		"github.com/prometheus/client_golang/prometheus", "github.com/jackc/pgx/v5/pgxpool", "github.com/redis/go-redis/v9",
		module, module + "/worker", module + "/counter", module + "/drift", module + "/metrics",
		module + "/column", module + "/column/pgxcolumn",
		shop + "/ids", "entgo.io/ent", "entgo.io/ent/dialect/entsql", "entgo.io/ent/schema/field",
		module + "/store/filestore", module + "/store/pgstore", module + "/store/redisstore", module + "/store/storeurl",
	}
	given = "ctx context.Context, store worker.Store, lease *worker.Lease, db *sql.DB, pool *pgxpool.Pool, client *redis.Client"
)

func program(snippet, position string) string {
	if strings.HasPrefix(snippet, "package ") {
		return "//line " + position + "\n" + snippet
	}
	body := "func _(" + given + ") error {{\n//line " + position + "\n" + snippet + "}\nreturn nil\n}\n"
	if strings.HasPrefix(snippet, "func (Order) ") { // a method of an ent schema
		body = "type Order struct{ ent.Schema }\n//line " + position + "\n" + snippet
	}
	head := "package snippet\n"
	for _, p := range packages {
		name := strings.TrimPrefix(path.Base(regexp.MustCompile(`/v\d+$`).ReplaceAllString(p, "")), "go-")
		if regexp.MustCompile(`\b` + name + `\.[A-Z]`).MatchString(regexp.MustCompile(`// .*`).ReplaceAllString(body, "")) {
			head += fmt.Sprintf("import %q\n", p)
		}
	}
	return head + body
}

func pages(t *testing.T) map[string]string {
	names, err := filepath.Glob("../../docs/*.md")
	testenv.Check(t, err)
	guides, err := filepath.Glob("../../docs/guides/*.md")
	testenv.Check(t, err)
	names = append(names, guides...)
	texts := map[string]string{}
	for _, name := range append(names, "../../README.md", "../../CONTRIBUTING.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(name)
		testenv.Check(t, err)
		texts[name] = string(text)
	}
	return texts
}

func TestSnippetsCompile(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	// An overlay puts the snippets inside the module without writing there.
	dir, files := t.TempDir(), map[string]string{}
	args := []string{"build", "-overlay", filepath.Join(dir, "overlay.json")}
	for name, text := range pages(t) {
		for _, at := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatchIndex(text, -1) {
			if fileName.MatchString(text[at[2]:at[3]]) {
				continue // TestGuides compiles the files of a package together.
			}
			position := fmt.Sprintf("%s:%d", filepath.Base(name), 1+strings.Count(text[:at[2]], "\n"))
			pkg, file := fmt.Sprint("snippet", len(files)), filepath.Join(dir, fmt.Sprint(len(files), ".go"))
			testenv.Check(t, os.WriteFile(file, []byte(program(text[at[2]:at[3]], position)), 0o600))
			files[filepath.Join(pkg, "snippet.go")], args = file, append(args, "./"+pkg)
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": files})
	testenv.Check(t, err)
	testenv.Check(t, os.WriteFile(args[2], overlay, 0o600))
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil || len(files) < 2 {
		t.Errorf("%d snippets: %v\n%s", len(files), err, out)
	}
}

// Package shop runs the recipes for ORMs, so the manual must show what it has.
func TestRecipesAreThoseTested(t *testing.T) {
	words := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	page := strings.ReplaceAll(pages(t)["../../docs/databases.md"], "example.com/shop", shop)
	for file, start := range map[string]string{"sqlc.yaml": "overrides:", "schema/order.go": "func (Order)"} {
		text, err := os.ReadFile(filepath.Join("../shop", file))
		testenv.Check(t, err)
		if _, recipe, found := strings.Cut(string(text), start); !found || !strings.Contains(words(page), words(recipe)) {
			t.Errorf("databases.md does not show %s:\n%s", file, recipe)
		}
	}
}

func TestLinks(t *testing.T) {
	all := pages(t)
	for name, text := range all {
		prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "") // a generic call looks like a link
		for _, link := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(prose, -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			target := filepath.Join(filepath.Dir(name), file)
			if file == "" {
				target = name
			}
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(anchor, "-", "[- ]") + `$`)
			if _, err := os.Stat(target); err != nil || anchor != "" && !heading.MatchString(all[target]) {
				t.Errorf("%s links to %s, which does not exist", name, link[1])
			}
		}
		if page := filepath.Base(name); page != "README.md" && !strings.Contains(all["../../README.md"], page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}
