package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestLossyAndTrustedNeedALeaseAndExcludeEachOther(t *testing.T) {
	t.Parallel()
	store := " --store " + fileURL(t.TempDir())
	for args, says := range map[string]string{
		"new --kind ulid --lossy-store":                       "does not apply",
		"new --kind ulid --trusted-store":                     "does not apply",
		"new --worker 1 --trusted-store":                      "does not apply",
		"new --kind counter --name a --trusted-store" + store: "does not apply",
		"new --lossy-store --trusted-store" + store:           "lossy-store trusted-store",
		"reserve --lossy-store --trusted-store" + store:       "lossy-store trusted-store",
	} {
		if got := cli(t, "", args); got.code != 2 || !strings.Contains(got.stderr, says) {
			t.Errorf("%s gave %+v", args, got)
		}
	}
}

// timed returns how long a run takes to print one number.
func timed(t *testing.T, args string) time.Duration {
	t.Helper()
	began := time.Now()
	wantRising(t, cli(t, "", args).stdout, 1)
	return time.Since(began)
}

func TestLossyStoreLeavesItsClaimUnusedAtFirst(t *testing.T) {
	t.Parallel()
	store := " --store " + fileURL(t.TempDir())
	timed(t, "new"+store) // only a namespace's first use waits without the flag
	if took := timed(t, "new --lossy-store"+store); took < 400*time.Millisecond {
		t.Errorf("it took only %s", took)
	}
}

// On a server, the first use of a namespace takes far longer than the limit without
// the flag. A loaded machine gets several tries.
func TestTrustedStoreNeverWaits(t *testing.T) {
	t.Parallel()
	const limit, tries = 4 * time.Second, 5
	url := testenv.StartRedis(t).URL()
	for i, command := range []string{"new", "reserve --create"} {
		fastest := limit
		for try := 0; try < tries && fastest >= limit; try++ {
			fastest = timed(t, fmt.Sprintf("%s --trusted-store --store %s --namespace n%d-%d", command, url, i, try))
		}
		if fastest >= limit {
			t.Errorf("%s took %s", command, fastest)
		}
	}
}
