package doctest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/format"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/testenv"
)

const postgresGuide = "../../docs/guides/postgresql.md"

// fileName matches the first line of a listing that the reader saves as a file.
var fileName = regexp.MustCompile(`^(?://|--) ([\w/-]+\.(?:go|sql|mjs))\n`)

// listings returns a page's fenced blocks whose language matches a pattern.
func listings(page, language string) []string {
	var all []string
	for _, match := range regexp.MustCompile("(?s)```(?:"+language+")\n(.*?)```").FindAllStringSubmatch(page, -1) {
		all = append(all, match[1])
	}
	return all
}

// listing returns the block of a page that starts with some text.
func listing(t *testing.T, page, start string) string {
	t.Helper()
	for _, block := range listings(pages(t)[page], `\w+`) {
		if strings.HasPrefix(block, start) {
			return block
		}
	}
	t.Fatalf("%s has no listing that starts with %q", page, start)
	return ""
}

// guideFiles returns, by path, the files that a reader of all the guides has saved.
func guideFiles(t *testing.T) map[string]string {
	files := map[string]string{}
	for _, page := range pages(t) {
		for _, block := range listings(page, "go|sql|js") {
			if match := fileName.FindStringSubmatch(block); match != nil {
				files[match[1]] = block
			}
		}
	}
	return files
}

// A workspace is a reader's directory. Its programs are built into bin.
type workspace struct {
	dir, bin, overlay string
	env               []string
}

// newWorkspace saves files. An overlay also shows them to the compiler as the
// directory "reader" of this module, so that they need no go.mod of their own.
func newWorkspace(t *testing.T, files map[string]string) *workspace {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	w := &workspace{dir: t.TempDir(), bin: t.TempDir(), overlay: filepath.Join(t.TempDir(), "overlay.json")}
	w.env = append(os.Environ(), "PATH="+w.bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	replace := map[string]string{}
	for name, text := range files {
		path := filepath.Join(w.dir, name)
		testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testenv.Check(t, os.WriteFile(path, []byte(text), 0o600))
		if filepath.Ext(name) != ".go" {
			continue
		}
		replace[filepath.Join("reader", name)] = path
		if formatted, err := format.Source([]byte(text)); err != nil || string(formatted) != text {
			t.Errorf("%s is not as gofmt writes it: %v", name, err)
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	testenv.Check(t, err)
	testenv.Check(t, os.WriteFile(w.overlay, overlay, 0o600))
	return w
}

// compile runs `go build` or `go test -c`, and puts the results in bin.
func (w *workspace) compile(t *testing.T, verb string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	args = append([]string{verb, "-overlay", w.overlay, "-o", w.bin + "/"}, args...)
	if out, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		t.Fatalf("go %s: %v\n%s", verb, err, out)
	}
}

// shell runs a script in the reader's directory, and returns its standard output.
func (w *workspace) shell(t *testing.T, script string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, testenv.Tool(t, "bash"), append([]string{"-ec", script, "bash"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = w.dir, w.env, &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (w *workspace) query(t *testing.T, sql string) string {
	t.Helper()
	return w.shell(t, `psql "$DATABASE_URL" -XAtc "$1"`, sql)
}

func TestFirstProgramRuns(t *testing.T) {
	source := listings(pages(t)["../../README.md"], "go")[0]
	w := newWorkspace(t, map[string]string{"first/main.go": source})
	w.compile(t, "build", "./reader/first")

	lines := strings.Split(w.shell(t, "first"), "\n")
	if len(lines) != 3 {
		t.Fatalf("the program printed %q, want three IDs", lines)
	}
	id, err := atomicgen.ParseID(lines[0])
	testenv.Check(t, err)
	uuid, err := atomicgen.ParseUUID(lines[1])
	testenv.Check(t, err)
	kairos, err := atomicgen.ParseKairos(lines[2])
	testenv.Check(t, err)
	uuidTime, _ := uuid.Time()
	for i, made := range []time.Time{atomicgen.Snowflake.Decompose(id).Time, uuidTime, kairos.Time()} {
		if time.Since(made).Abs() > 2*time.Minute {
			t.Errorf("%s has the time %s, want the present", lines[i], made)
		}
	}
}

// TestGuides does what a reader of the three guides does, with their own listings.
func TestGuides(t *testing.T) {
	files := guideFiles(t)
	extra, err := os.ReadFile("testdata/claims_test.go")
	testenv.Check(t, err)
	files["orders/claims_test.go"] = string(extra)
	w := newWorkspace(t, files)
	w.compile(t, "build", "./reader/orders", "./reader/billing", "./reader/import", module+"/cmd/atomicgen")
	w.compile(t, "test", "-c", "-vet=off", "./reader/orders")

	// A zone that is far from UTC shows whether the partitions depend on the session's.
	server := testenv.StartPostgres(t, "fsync=off", "timezone=Pacific/Auckland")
	w.env = append(w.env, "DATABASE_URL="+server.URL(), "ATOMICGEN_SECRETS=0:000102030405060708090a0b0c0d0e0f")
	w.shell(t, listing(t, postgresGuide, "atomicgen sql"))

	testenv.Together(t, map[string]func(*testing.T){
		"service": func(t *testing.T) { checkService(t, w) },
		"partitions": func(t *testing.T) {
			if n := w.query(t, "SELECT count(*) FROM pg_partition_tree('orders') WHERE isleaf"); n != "4" {
				t.Errorf("the schema made %s partitions, want 4", n)
			}
			w.query(t, "SELECT add_orders_partition('2024-02-29 23:59Z')")
			got := w.query(t, "SELECT pg_get_expr(relpartbound, oid) FROM pg_class WHERE relname = 'orders_2024_02'")
			february := time.Date(2024, time.February, 1, 0, 0, 0, 0, time.UTC)
			lo, hi, err := atomicgen.Snowflake.Bounds(february, february.AddDate(0, 1, 0).Add(-time.Millisecond))
			testenv.Check(t, err)
			if want := fmt.Sprintf("FOR VALUES FROM ('%d') TO ('%d')", lo, hi+1); got != want {
				t.Errorf("the partition is %s, want %s", got, want)
			}
		},
		"transcripts": func(t *testing.T) {
			for _, start := range []string{"$ atomicgen inspect", "$ atomicgen convert"} {
				lines := strings.Split(listing(t, postgresGuide, start), "\n")
				if got := w.shell(t, strings.TrimPrefix(lines[0], "$ ")); got != lines[1] {
					t.Errorf("%s printed %q, but the guide shows %q", lines[0], got, lines[1])
				}
			}
		},
		"billing": func(t *testing.T) {
			script := strings.Replace(listing(t, "../../docs/guides/between-services.md", "echo"), "go run ./", "", 1)
			if got := w.shell(t, script); !strings.HasPrefix(got, "order_527020637013676032 was placed at 2026-12-25 07:11:51.434") {
				t.Errorf("billing printed %q", got)
			}
		},
		"tests": func(t *testing.T) {
			out := w.shell(t, "cd orders; orders.test -test.v -test.timeout=50s")
			for _, name := range []string{"TestCreateWithLease", "TestCreateWithTestClock", "TestWire"} {
				if !strings.Contains(out, "--- PASS: "+name+" ") {
					t.Errorf("%s did not pass:\n%s", name, out)
				}
			}
		},
	})
}

type order struct{ ID, Item string }

// call makes a request, and decodes a successful reply into body unless that is nil.
func call(method, url string, status int, body any) error {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode != status:
		return fmt.Errorf("%s %s: got %s, want %d: %s", method, url, response.Status, status, text)
	case body == nil:
		return nil
	}
	return json.Unmarshal(text, body)
}

func checkService(t *testing.T, w *workspace) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	addr := testenv.FreeAddr(t)
	base := "http://" + addr
	service := exec.CommandContext(ctx, filepath.Join(w.bin, "orders"), "-addr", addr)
	service.Env, service.Stderr = w.env, t.Output()
	testenv.Check(t, service.Start())
	defer func() {
		cancel()
		_ = service.Wait() // A test that gets to its end has waited already.
	}()

	// The job starts now, so that it shares the long wait of the namespace's first use.
	w.shell(t, strings.Replace(listing(t, "../../docs/guides/jobs-and-tests.md", "printf"), "go run ./", "", 1))
	testenv.Eventually(t, func() error { return call("GET", base+"/ready", http.StatusOK, nil) })

	created := make([]order, 25) // This is more than one page.
	for i := range created {
		testenv.Check(t, call("POST", fmt.Sprint(base, "/orders?item=teapot", i), http.StatusOK, &created[i]))
	}
	var got order
	testenv.Check(t, call("GET", base+"/orders/"+created[0].ID, http.StatusOK, &got))
	if got != created[0] || !regexp.MustCompile(`^order_0[0-9a-z]{26}$`).MatchString(got.ID) {
		t.Errorf("got %v, want %v with keyed text", got, created[0])
	}

	var first, second, third []order
	testenv.Check(t, call("GET", base+"/orders", http.StatusOK, &first))
	if len(first) != 20 {
		t.Fatalf("the first page has %d orders, want 20", len(first))
	}
	testenv.Check(t, call("GET", base+"/orders?before="+first[19].ID, http.StatusOK, &second))
	listed := slices.Concat(first, second)
	slices.Reverse(listed)
	if len(listed) != 27 || listed[0].Item != "kettle" || !slices.Equal(listed[2:], created) {
		t.Fatalf("the pages have %v, want the job's two orders and then %v", listed, created)
	}
	testenv.Check(t, call("GET", base+"/orders?before="+listed[0].ID, http.StatusOK, &third))
	if third == nil || len(third) != 0 {
		t.Errorf("the page after the last is %#v, want an empty list", third)
	}

	key, _, _ := strings.Cut(w.shell(t, `atomicgen inspect "$1"`, base+"/orders/"+created[0].ID), " ")
	if item := w.query(t, "SELECT item FROM orders WHERE id = "+key); item != "teapot0" {
		t.Errorf("the ticket led to %q, want teapot0", item)
	}
	if rows := w.query(t, listing(t, postgresGuide, "SELECT id, snowflake_time")); strings.Count(rows, "teapot") != len(created) {
		t.Errorf("the search by time found:\n%s", rows)
	}
	testenv.Check(t, call("GET", base+"/orders/order_"+key, http.StatusNotFound, nil))
	testenv.Check(t, call("GET", base+"/orders/order_00xf95wqx49q32tds8a1vzn239d", http.StatusNotFound, nil))
	testenv.Check(t, call("GET", base+"/orders?before="+key, http.StatusBadRequest, nil))

	testenv.Check(t, service.Process.Signal(syscall.SIGTERM))
	testenv.Check(t, service.Wait())
	workers := w.shell(t, `atomicgen workers --store "$DATABASE_URL" --namespace orders --json`)
	if strings.Count(workers, `"released"`) != 2 {
		t.Errorf("the service and the job should have released a worker ID each:\n%s", workers)
	}
}

func TestJavaScriptDecoder(t *testing.T) {
	// Nothing else needs Node.js, so it is not among the tools that the tests insist on.
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not installed")
	}
	w := newWorkspace(t, guideFiles(t))
	const script = `
		import { parseOrderID } from "./order-id.mjs";
		const { time, worker, sequence } = parseOrderID(process.argv[1]);
		console.log([time.getTime(), worker, sequence].join(" "));`
	layouts := readVectors(t).Layouts
	snowflake := slices.IndexFunc(layouts, func(l layoutVector) bool { return l.Name == "snowflake" })
	for _, v := range layouts[snowflake].IDs {
		got := w.shell(t, `node --input-type=module -e "$1" "$2"`, script, "order_"+v.ID)
		if want := fmt.Sprint(v.UnixMS, v.Worker, v.Sequence); got != want {
			t.Errorf("%s gave %s, want %s", v.ID, got, want)
		}
	}
}
