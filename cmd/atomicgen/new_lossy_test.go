package main

import (
	"testing"
	"time"
)

func TestLossyStoreLeavesItsClaimUnusedAtFirst(t *testing.T) {
	t.Parallel()
	if got := cli(t, "", "new --kind ulid --lossy-store"); got.code != 2 {
		t.Errorf("with no lease it gave %+v", got)
	}
	if testing.Short() {
		t.Skip("waits for seconds")
	}
	began := time.Now()
	got := cli(t, "", "new -n 3 --lossy-store --store file://"+t.TempDir())
	wantRising(t, got.stdout, 3)
	if took := time.Since(began); took < 5*time.Second {
		t.Errorf("it took only %s", took)
	}
}
