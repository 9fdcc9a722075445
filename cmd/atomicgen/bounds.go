package main

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func (a *app) boundsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bounds FROM [TO]",
		Short: "Print the lowest and highest ID of a time range",
		Long: `Print the lowest and the highest ID of a range of time, on two lines, for use in
WHERE id BETWEEN low AND high. Both ends are included.

You can write a time as "now", in RFC 3339, or as psql, mysql or Go prints it.
A time with no zone is in UTC. A date stands for that whole day in UTC. An age,
such as 90m or 7d, means that long ago. If you leave out TO, it is the same as
FROM, or now if FROM is an age.

With --half-open you must give TO, and the range stops just before it. A date
then stands for the start of its day, and the second ID is the lowest one at TO.
Use that for id >= low AND id < high, and for partitions, where the end of one
range is the start of the next.

The range is cut to the times that the layout can hold, and it is an error if
nothing is left. A half-open range that reaches the layout's expiry is an error
too, because no ID can end it. End such a partition with MAXVALUE.`,
		Example: `  atomicgen bounds 1h
  atomicgen bounds 2025-06-01
  atomicgen bounds --half-open --kind ulid --format uuid 2025-06-01 2025-07-01
  atomicgen bounds --layout discord '2025-06-01 09:00:00+02' now`,
		Args: cobra.RangeArgs(1, 2),
	}
	ordered, format, asJSON := addOrderedFlags(cmd), formatFlag(cmd), jsonFlag(cmd)
	halfOpen := cmd.Flags().Bool("half-open", false, "end the range just before TO, as a partition's FOR VALUES FROM ... TO does")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		kind, err := ordered.resolve(cmd)
		if err != nil {
			return err
		}
		form, err := kind.Resolve(*format)
		if err != nil {
			return usageError{err}
		}
		parse := a.parseRange
		if *halfOpen {
			parse = a.parseHalfOpen
		}
		from, to, err := parse(args, time.Now())
		if err != nil {
			return err
		}
		low, high, err := kind.Bounds(*ordered.layout, from, to)
		if err == nil && *halfOpen {
			high, _, err = kind.Bounds(*ordered.layout, to, to)
		}
		if err != nil {
			return err
		}
		lo, hi := low.Append(nil, form), high.Append(nil, form)
		if *asJSON {
			a.printf("{\"low\":%q,\"high\":%q}\n", lo, hi)
		} else {
			a.printf("%s\n%s\n", lo, hi)
		}
		return nil
	}
	return cmd
}

func (a *app) parseRange(args []string, now time.Time) (from, to time.Time, err error) {
	from, to, err = a.parsePeriod(args[0], now)
	if err == nil && len(args) == 2 {
		_, to, err = a.parsePeriod(args[1], now)
	} else if _, isAge := parseAge(args[0]); isAge {
		to = now
	}
	return from, to, err
}

func (a *app) parseHalfOpen(args []string, now time.Time) (from, to time.Time, err error) {
	if len(args) != 2 {
		return from, to, usagef("--half-open needs both FROM and TO")
	}
	from, _, err = a.parsePeriod(args[0], now)
	if err == nil {
		to, _, err = a.parsePeriod(args[1], now)
	}
	return from, to, err
}

// timestamp captures a date, a time of day and a zone. After a zone, Go prints
// its name and perhaps a monotonic reading.
var timestamp = regexp.MustCompile(`^(\S{10})[T ]([0-9:.,]+) ?(?:(Z|UTC|[-+][0-9:]+)(?: [-+A-Za-z0-9]{3,5})?(?: m=\S+)?)?$`)

// parsePeriod returns the first and last instant that s stands for.
func (a *app) parsePeriod(s string, now time.Time) (first, last time.Time, err error) {
	s = strings.TrimSpace(s)
	if age, isAge := parseAge(s); isAge || s == "now" {
		return now.Add(-age), now.Add(-age), nil
	}
	if day, err := time.Parse(time.DateOnly, s); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-1), nil
	}
	if parts := timestamp.FindStringSubmatch(s); parts != nil {
		for _, zone := range []string{"Z07:00", "Z07", "Z0700", "UTC", ""} {
			t, err := time.Parse(time.DateTime+zone, parts[1]+" "+parts[2]+parts[3])
			if err != nil {
				continue
			}
			if zone == "" {
				a.warnf("%q has no zone, and was read as UTC; add one such as +02 if it is not", s)
			}
			return t, t, nil
		}
	}
	return first, last, usagef("time %q is not like 2025-06-01T12:00:00Z, '2025-06-01 12:00:00+00' (in quotes), 2025-06-01, 1h, 7d or now", s)
}

// parseAge reads a positive duration, or a number of days.
func parseAge(s string) (time.Duration, bool) {
	if days, isDays := strings.CutSuffix(s, "d"); isDays {
		n, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(n) * 24 * time.Hour, err == nil && n > 0
	}
	age, err := time.ParseDuration(s)
	return age, err == nil && age > 0
}
