package main

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"time"
)

func TestPastedTimes(t *testing.T) {
	now := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	eleven := now.Add(-time.Hour)
	const fraction = 123456 * time.Microsecond
	for _, c := range []struct {
		args     string // split at |
		from, to time.Time
		note     bool
	}{
		{"2026-12-25T11:00:00Z", eleven, eleven, false},
		{"2026-12-25 11:00:00+00", eleven, eleven, false},
		{" 2026-12-25 16:30:00.123456+05:30 |now", eleven.Add(fraction), now, false},
		{"2026-12-25 03:00:00-08", eleven, eleven, false},
		{"2026-12-25 11:00:00", eleven, eleven, true},
		{"2026-12-25 11:00:00 UTC", eleven, eleven, false},
		{"2026-12-25 12:00:00.123456 +0100 CET m=+0.000012345", eleven.Add(fraction), eleven.Add(fraction), false},
		{"2026-12-25 08:00:00 -0300 -03", eleven, eleven, false},
		{"1h", eleven, now, false},
		{"7d|1h", now.AddDate(0, 0, -7), eleven, false},
	} {
		var stderr strings.Builder
		a := &app{out: bufio.NewWriter(io.Discard), err: &stderr}
		from, to, err := a.parseRange(strings.Split(c.args, "|"), now)
		if !from.Equal(c.from) || !to.Equal(c.to) || err != nil || strings.Contains(stderr.String(), "read as UTC") != c.note {
			t.Errorf("%q is %s to %s, %v; it said %q", c.args, from, to, err, &stderr)
		}
	}
	// A zone's name alone is ambiguous, and must not pass for UTC.
	for _, bad := range []string{"2026-12-25 11:00:00 CST", "2026-12-25 25:00:00+00", "11:00:00+00", "0", "0d", "-1h", "d", ""} {
		if from, _, err := new(app).parseRange([]string{bad}, now); err == nil {
			t.Errorf("%q is %s", bad, from)
		}
	}
}
