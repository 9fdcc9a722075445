package main

import (
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestDriversDoNotLog(t *testing.T) {
	t.Parallel()
	down := testenv.FreeAddr(t)
	for _, url := range []string{"etcd://" + down + "?dial_timeout=200ms", "redis://" + down + "?cluster=true"} {
		got := with(t, "GRPC_GO_LOG_SEVERITY_LEVEL=info", "workers --store "+url)
		if got.code != 1 || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%s: %+v", url, got)
		}
	}
}
