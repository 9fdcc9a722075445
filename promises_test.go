package atomicgen

import (
	"context"
	"crypto/rand"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/clock"
)

// wantNoAllocs counts every allocation of one whole run, so that even a rare one
// cannot round down to 0. The runtime allocates now and then for its own ends,
// but not in every run, as a fault of ours would.
func wantNoAllocs(t *testing.T, run func()) {
	t.Helper()
	var allocs float64
	for range 5 {
		allocs = testing.AllocsPerRun(1, run)
		if allocs == 0 {
			return
		}
	}
	t.Errorf("%v allocations", allocs)
}

func skipIfCryptoRandAllocates(t *testing.T) {
	if testing.AllocsPerRun(100, func() { _, _ = rand.Read(make([]byte, 16)) }) > 0 {
		t.Skip("crypto/rand allocates in this build, as under -race, and calls use it until there is an anchor")
	}
}

// This has thousands of ticks, full and not, steps, a faulty counter, and the
// writer's own work.
func TestNoAllocsThroughSteps(t *testing.T) {
	skipIfCryptoRandAllocates(t)
	for _, opt := range []Option{noOption, WithCoarseClock(), WithSpread(), WithBorrow(time.Millisecond)} {
		eachClock(t, func(t *testing.T, m *machine, clock Option) {
			g := build(t, narrow, 0, clock, opt)
			pool := must(PoolOf(build(t, narrow, 1, clock, opt), build(t, narrow, 2, clock, opt)))
			wantNoAllocs(t, func() {
				for tick := range 3000 {
					m.advance(1001 * time.Microsecond)
					_, _ = g.TryNext()
					if tick%8 == 0 {
						_, _ = drain(g.TryNext)
						_, _ = drain(pool.TryNext)
						g.Stats()
					}
					switch tick {
					case 500:
						m.Step(-50 * time.Millisecond)
					case 1200:
						m.Step(time.Second)
					case 1500:
						m.jump(20 * time.Millisecond)
					}
				}
			})
		})
	}
}

// This has the assembly, the real timer, and waits for over a thousand ticks.
func TestNoAllocsOnTheRealClock(t *testing.T) {
	skipIfCryptoRandAllocates(t)
	l := mustLayout("time=45,worker=4,seq=4,tick=50us,epoch=2023-01-01T00:00:00Z")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	eachPath(t, func(t *testing.T, path Option) {
		sources := []source{build(t, l, 0, path), must(PoolOf(build(t, l, 1, path), build(t, l, 2, path)))}
		batch := make([]ID, 40)
		wantNoAllocs(t, func() {
			for round, start := 0, time.Now(); round < 300 || time.Since(start) < 2*clock.Period; round++ {
				for _, s := range sources {
					must(s.Fill(batch))
					for range 16 {
						must(s.Next())
						must(s.NextContext(ctx))
						_, _ = s.TryNext()
					}
				}
			}
		})
	})
}

func TestFailuresDoNotAllocate(t *testing.T) {
	for want, spoil := range map[error]func(*Generator, *fakeClock){
		ErrClosed:      func(g *Generator, _ *fakeClock) { _ = g.Close() },
		ErrCeiling:     func(_ *Generator, c *fakeClock) { c.Advance(time.Hour) },
		ErrExpired:     func(_ *Generator, c *fakeClock) { c.Set(narrow.Expiry()) },
		ErrBeforeEpoch: func(_ *Generator, c *fakeClock) { c.Set(time.Unix(0, 0)) },
	} {
		clock := newFakeClock()
		g := build(t, narrow, 0, WithClock(clock), WithCeiling(noon))
		spoil(g, clock)
		var err error
		wantNoAllocs(t, func() { _, err = g.Next() })
		wantError(t, err, want)
	}
}

func TestKindsDoNotAllocate(t *testing.T) {
	skipIfCryptoRandAllocates(t)
	s := must(NewSource())
	kairos, ulids, uuids := make([]Kairos, 100), make([]ULID, 100), make([]UUID, 100)
	wantNoAllocs(t, func() {
		for start := time.Now(); time.Since(start) < 2*clock.Period; {
			kairos[0], ulids[0], uuids[0] = NewKairos(), NewULID(), NewUUIDv7()
			kairos[1], ulids[1], uuids[1] = NewRandomKairos(), NewRandomULID(), NewRandomUUIDv7()
			kairos[2], ulids[2], uuids[2], uuids[3] = must(s.Kairos()), must(s.ULID()), must(s.UUIDv7()), s.UUIDv4()
			FillKairos(kairos)
			FillULID(ulids)
			FillUUIDv7(uuids)
			uuids[2] = NewUUIDv4()
			FillUUIDv4(uuids)
		}
	})
}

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

// skipUnlessCompiling leaves the tests that run the compiler to the default build on amd64.
func skipUnlessCompiling(t *testing.T) {
	if testing.Short() || !assembly || runtime.GOARCH != "amd64" {
		t.Skip("runs the compiler")
	}
}

// The published speeds rest on these being inlined.
func TestInlining(t *testing.T) {
	skipUnlessCompiling(t)
	out, err := exec.Command("go", "build", "-gcflags=-m", ".", "./counter", "./worker").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{
		"ParseKairos", "ParseULID", "ParseUUID", "Kairos.AppendText", "ULID.AppendText", "UUID.AppendText",
		"Layout.Decompose", "(*Generator).increment", "(*Pool).Next", "(*Pool).hint",
		"(*Generator).Next", "(*Lease).Next", "(*Allocator).Next",
		"shared", "NewKairos", "NewULID", "NewUUIDv7", "(*Source).Kairos", "NewRandomKairos", "NewRandomULID", "NewRandomUUIDv7",
	} {
		if !strings.Contains(string(out), "can inline "+name+"\n") {
			t.Errorf("%s is no longer inlined", name)
		}
	}
	// A body that was not inlined is called through a register.
	listing, err := exec.Command("go", "build", "-gcflags=-S", ".", "./counter", "./worker").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, listing)
	}
	for function, callee := range map[string]string{
		"(*Generator).Next": "claimNative", "(*Pool).Next": "claimNative", "(*Lease).Next": "claimNative", "(*Allocator).Next": "",
		"NewKairos": "claimNative", "NewULID": "claimNative", "NewUUIDv7": "claimNative",
		"(*Source).Kairos": "claimNative", "(*Source).ULID": "claimNative", "(*Source).UUIDv7": "claimNative",
		"NewRandomUUIDv7": "readCounter", "keyedRandom": "readCounter",
	} {
		code := regexp.MustCompile(`\.` + regexp.QuoteMeta(function) + ` STEXT.*(\n\t.*)+`).Find(listing)
		if !regexp.MustCompile(`\tCALL\t\S+\.`+callee).Match(code) || regexp.MustCompile(`\tCALL\t(\w+\n|\S+\.func\d)`).Match(code) {
			t.Errorf("the body of %s is no longer inlined", function)
		}
	}
}

// Inlining may buy speed, but no promise about allocation may rest on it.
func TestNoAllocsWithoutInlining(t *testing.T) {
	skipUnlessCompiling(t)
	const tests = "NoAllocsThroughSteps|NoAllocsOnTheRealClock|DoNotAllocate|CodecAllocations|IssuingTouchesNothing|TestNoAllocs$"
	if out, err := exec.Command("go", "test", "-vet=off", "-gcflags=all=-l", "-run", tests, ".", "./worker", "./counter").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// arm64 cannot be timed under emulation, so this reads what the compiler makes of
// the calls to its kernels, and of the portable codecs: Base58, and the portable versions that
// the kernels are ranked against.
func TestInliningOnArm64(t *testing.T) {
	skipUnlessCompiling(t)
	compile := exec.Command("go", "build", "-gcflags=-m -S", ".")
	compile.Env = append(os.Environ(), "GOARCH=arm64")
	out, err := compile.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{"ParseULID", "ParseUUID", "ULID.AppendText", "UUID.AppendText"} {
		if !strings.Contains(string(out), "can inline "+name+"\n") {
			t.Errorf("%s is no longer inlined", name)
		}
	}
	for _, kernel := range []string{"putCrockford", "parseULID", "putUUID", "parseUUID"} {
		if !regexp.MustCompile(`\tCALL\t\S+\.` + kernel + `\(SB\)`).Match(out) {
			t.Errorf("nothing calls the kernel %s", kernel)
		}
	}
	var (
		check    = regexp.MustCompile(`\tCALL\truntime\.panic`)
		byteLoad = regexp.MustCompile(`\tMOVBU?\t\S*\(\w+\), `)
		call     = regexp.MustCompile(`\tCALL\t(\S+)\(SB\)`)
		coldCall = regexp.MustCompile(`runtime\.(panic|morestack)|explain|Error|parseUUIDFor`)
	)
	for _, most := range []struct {
		function                 string
		checks, byteLoads, calls int
	}{
		// The one check is of the text's length.
		{function: "putBase58Generic", checks: 1, calls: 1},
		{function: "putTenBase58"},
		{function: "decodeBase58", checks: 1},
		{function: "putCrockfordGeneric", checks: 1},
		{function: "parseULIDGeneric"},
		{function: "putUUIDGeneric", checks: 1},
		{function: "parseUUIDGeneric", byteLoads: 4}, // the dashes
	} {
		// A function's listing is its heading, and the indented lines after that.
		code := regexp.MustCompile(`\.` + most.function + ` STEXT.*(\n\t.*)+`).FindString(string(out))
		if code == "" {
			t.Fatalf("the listing has no %s", most.function)
		}
		got := most
		got.checks, got.byteLoads, got.calls = len(check.FindAllString(code, -1)), len(byteLoad.FindAllString(code, -1)), 0
		for _, callee := range call.FindAllString(code, -1) {
			if !coldCall.MatchString(callee) {
				got.calls++
			}
		}
		if got.checks > most.checks || got.byteLoads > most.byteLoads || got.calls > most.calls {
			t.Errorf("got %+v, want at most %+v", got, most)
		}
	}
}
