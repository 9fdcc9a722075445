package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// output marks the errors of standard output, to tell them from a store's.
type output struct{ io.Writer }

type outputError struct{ cause error }

func (e outputError) Error() string { return "cannot write the output: " + e.cause.Error() }
func (e outputError) Unwrap() error { return e.cause }

func (o output) Write(p []byte) (int, error) {
	n, err := o.Writer.Write(p)
	if err != nil {
		err = outputError{err}
	}
	return n, err
}

// warnf prints a message after whatever output came before it.
func (a *app) warnf(format string, args ...any) {
	_ = a.out.Flush() // run reports a failure
	message := strings.ReplaceAll(fmt.Sprintf(format, args...), "atomicgen: ", "")
	if _, err := fmt.Fprintln(a.err, "atomicgen:", message); err != nil {
		a.unheard++
	}
}

// logger shows a lease's warnings.
func (a *app) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.out, format, args...) }

func (a *app) printJSON(v any) { _ = json.NewEncoder(a.out).Encode(v) } // run reports a failure

// newTable aligns tab-separated columns once it is flushed.
func (a *app) newTable() *tabwriter.Writer { return tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0) }

// stamp shows milliseconds always, and finer digits where a layout has them.
func stamp(t time.Time) string { return string(appendStamp(nil, t)) }

func appendStamp(b []byte, t time.Time) []byte {
	if t.Nanosecond()%1e6 != 0 {
		return t.UTC().AppendFormat(b, time.RFC3339Nano)
	}
	// Package time is several times as fast for RFC 3339 as for a layout with ".000".
	b = bytes.TrimSuffix(t.UTC().AppendFormat(b, time.RFC3339), []byte("Z"))
	ms := t.Nanosecond() / 1e6
	return append(b, '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

// printable quotes text from outside that is empty or could steer a terminal.
func printable(s string) string {
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(s)
	}
	return s
}
