//go:build amd64 && !purego && !noasm && !race

package atomicgen

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The published speeds rest on these being inlined.
func TestInlining(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	out, err := exec.Command("go", "build", "-gcflags=-m", ".", "./counter", "./worker").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{
		"ParseKairos", "ParseULID", "ParseUUID", "Kairos.AppendText", "ULID.AppendText", "UUID.AppendText",
		"(*Generator).increment", "(*Pool).Next", "(*Pool).hint",
		"(*Generator).Next", "(*Lease).Next", "(*Allocator).Next",
		"system", "shared",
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
		"(*Generator).nextParts": "claimNative", "milliAndKey": "readCounter", "currentKey": "readCounter",
	} {
		code := regexp.MustCompile(`\.` + regexp.QuoteMeta(function) + ` STEXT.*(\n\t.*)+`).Find(listing)
		if !regexp.MustCompile(`\tCALL\t\S+\.`+callee).Match(code) || regexp.MustCompile(`\tCALL\t(\w+\n|\S+\.func\d)`).Match(code) {
			t.Errorf("the body of %s is no longer inlined", function)
		}
	}
}

// Inlining may buy speed, but no promise about allocation may rest on it.
func TestNoAllocsWithoutInlining(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	const tests = "NoAllocsThroughSteps|NoAllocsOnTheRealClock|DoNotAllocate|CodecAllocations|IssuingTouchesNothing|TestNoAllocs$"
	if out, err := exec.Command("go", "test", "-vet=off", "-gcflags=all=-l", "-run", tests, ".", "./worker", "./counter").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// arm64 cannot be timed under emulation, so this reads what the compiler makes of
// the calls to its kernels, and of the portable codecs: Base58, and the portable versions that
// the kernels are ranked against.
func TestInliningOnArm64(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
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
