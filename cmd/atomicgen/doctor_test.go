package main

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/doctor"
	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestDoctor(t *testing.T) {
	store := "--store file://" + t.TempDir()
	cli(t, "", "new --layout turtle "+store)
	soon := time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
	for _, c := range []struct {
		args, check, state string
		offset             float64 // in seconds; NaN if there is none
	}{
		{"", "layout", "healthy", math.NaN()},
		{"--ntp " + testenv.StartNTP(t, 2*time.Second, nil).Addr, "ntp", "warning", 2},
		{"--ntp " + testenv.StartNTP(t, -time.Minute, nil).Addr, "ntp", "critical", -60},
		{"--ntp " + testenv.FreeAddr(t), "ntp", "unknown", math.NaN()},
		{store, "store", "healthy", math.NaN()},
		{store + " --layout snowflake", "store", "critical", math.NaN()},
		{"--store redis://:" + testenv.Password + "@" + testenv.FreeAddr(t), "store", "critical", math.NaN()},
		{"--layout time=30,seq=8,epoch=" + soon, "layout", "critical", math.NaN()},
		{"--layout time=20,seq=8,epoch=" + soon, "layout", "critical", math.NaN()},
	} {
		got := cli(t, "", "doctor --json "+c.args)
		var r doctor.Report
		testenv.Check(t, json.Unmarshal([]byte(got.stdout), &r))
		states := map[string]string{}
		for _, check := range r.Checks {
			states[check.Name] = check.State
		}
		if states[c.check] != c.state || (got.code == 1) != (c.state == "critical" || states["sync"] == "critical") || r.CostNS <= 0 ||
			(r.OffsetMS == nil) != math.IsNaN(c.offset) || r.OffsetMS != nil && math.Abs(*r.OffsetMS/1000-c.offset) > 1 ||
			strings.Contains(got.stdout+got.stderr, testenv.Password) {
			t.Errorf("%s: %+v", c.args, got)
		}
	}
	if got := cli(t, "", "doctor "+store).stdout; !strings.Contains(got, ", because ") || !strings.Contains(got, "turtle expires at 2092") {
		t.Errorf("got:\n%s", got)
	}
}
