package metrics

import (
	"errors"
	"log/slog"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/drift"
	"github.com/atomicgen/atomicgen/internal/testenv"
	"github.com/atomicgen/atomicgen/worker"
)

var _, _, _ Source = (*atomicgen.Generator)(nil), (*atomicgen.Pool)(nil), (*worker.Lease)(nil)

// fixed has a different value in every field, so that a mix-up shows.
type fixed struct{}

func (fixed) Layout() atomicgen.Layout { return atomicgen.Mastodon }

func (fixed) Stats() atomicgen.Stats {
	return atomicgen.Stats{Issued: 1, FullTicks: 2, Waited: 3 * time.Second, StepsBack: 4, StepsForward: 5, Lead: 6 * time.Millisecond}
}

func (fixed) Status() worker.Status {
	return worker.Status{Remaining: 7 * time.Second, RenewalFailures: 8, Reassignments: 9, Rollbacks: 11}
}

// scrape returns values by name and label values, joined with spaces.
func scrape(t *testing.T, r *prometheus.Registry) map[string]float64 {
	families, err := r.Gather()
	testenv.Check(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			key := family.GetName()
			for _, label := range m.GetLabel() {
				key += " " + label.GetValue()
			}
			values[strings.Join(strings.Fields(key), " ")] = m.GetCounter().GetValue() + m.GetGauge().GetValue()
		}
	}
	return values
}

func monitor(t *testing.T, server *testenv.NTP) *drift.Monitor {
	m, err := drift.Start(drift.WithServers(server.Addr), drift.WithTimeout(time.Minute), drift.WithLogger(slog.New(slog.DiscardHandler)))
	testenv.Check(t, err)
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func TestCollectors(t *testing.T) {
	g, err := atomicgen.New(atomicgen.Snowflake, 1)
	testenv.Check(t, err)
	defer g.Close()
	m := monitor(t, testenv.StartNTP(t, time.Hour, nil))
	r := prometheus.NewPedanticRegistry()
	r.MustRegister(NewCollector("a", fixed{}), NewCollector("b", g), NewClockCollector(m))

	_, err = g.Fill(make([]atomicgen.ID, 10))
	testenv.Check(t, err)
	testenv.Eventually(t, func() error {
		if !m.Status().Report.Measured {
			return errors.New("no offset")
		}
		return nil
	})
	got := scrape(t, r)
	for key, want := range map[string]float64{
		"snowflake_ids_generated_total a": 1, "snowflake_full_ticks_total a": 2, "snowflake_wait_seconds_total a": 3,
		"snowflake_clock_backwards_total a": 4, "snowflake_clock_forwards_total a": 5, "snowflake_clock_drift_ms a generator": 6,
		"snowflake_lease_remaining_seconds a": 7, "snowflake_lease_renewal_failures_total a": 8, "snowflake_lease_reassignments_total a": 9,
		"snowflake_lease_rollbacks_total a": 11,
		"snowflake_layout_expiry_seconds a": 1<<47/1000 - float64(time.Now().Unix()),
		"snowflake_ids_generated_total b":   10, "snowflake_clock_state": 2, "snowflake_clock_drift_ms ntp": 3600e3,
	} {
		if math.Abs(got[key]-want) > want/100 {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
	if _, ok := got["snowflake_lease_remaining_seconds b"]; ok {
		t.Error("a plain generator has lease metrics")
	}

	rules, err := os.ReadFile("alerts.yml")
	testenv.Check(t, err)
	for _, name := range regexp.MustCompile(`snowflake_\w+`).FindAllString(string(rules), -1) {
		if got[name]+got[name+" a"]+got[name+" ntp"] == 0 {
			t.Errorf("alerts.yml uses %s, which nothing exports", name)
		}
	}
}

func TestUnknownOffsetIsAbsent(t *testing.T) {
	r := prometheus.NewPedanticRegistry()
	r.MustRegister(NewClockCollector(monitor(t, testenv.StartNTP(t, 0, func([]byte) []byte { return nil }))))
	got := scrape(t, r)
	if state, ok := got["snowflake_clock_state"]; len(got) != 1 || !ok || state != 0 {
		t.Errorf("scraped %v", got)
	}
}

func TestAlertRules(t *testing.T) {
	promtool := testenv.Tool(t, "promtool")
	for _, args := range [][]string{{"check", "rules", "alerts.yml"}, {"test", "rules", "alerts_test.yml"}} {
		if out, err := exec.Command(promtool, args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}
