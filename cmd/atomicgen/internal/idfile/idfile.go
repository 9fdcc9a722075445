// Package idfile reads IDs from files as people save them: plain lists, CSV,
// TSV and the tables that database clients print.
package idfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

// maxHeadings is how many lines before the first ID may be titles or headers.
const maxHeadings = 10

// An Item is an ID, or a line that should have held one.
type Item struct {
	Line  int64
	Value anyid.Value
	Err   error
}

// Options say what to read.
type Options struct {
	Parser anyid.Parser
	// Column is a header's name or a number from 1. Without it, each line must
	// hold one value.
	Column string
	// Note is told of everything that is skipped.
	Note func(message string)
}

// Read calls yield for each item. It stops at yield's first error, or at one
// that makes the rest of the file meaningless.
func Read(input io.Reader, o Options, yield func(Item) error) error {
	text, err := decoded(input)
	if err != nil {
		return err
	}
	r := &reader{Options: o, lines: newLines(text), index: -1}
	if n, err := strconv.Atoi(o.Column); err == nil && n > 0 {
		r.index = n - 1
	}
	for {
		line, err := r.lines.next()
		if errors.Is(err, io.EOF) {
			return r.finish()
		}
		if err != nil {
			return err
		}
		item, ok, err := r.read(line)
		if err == nil && ok {
			r.started = true
			err = yield(item)
		}
		if err != nil {
			return err
		}
	}
}

type reader struct {
	Options
	lines *lines
	cells []string

	started   bool // an item has been yielded
	delimiter byte // 0 until known
	index     int  // of the column; -1 until known
	width     int  // the header's cells; 0 if unknown

	headings             []string
	emptyTable           bool
	blank, empty, joined int64
}

func (r *reader) finish() error {
	if r.blank > 0 {
		r.Note(fmt.Sprintf("skipped %d blank line(s)", r.blank))
	}
	if r.empty > 0 {
		r.Note(fmt.Sprintf("skipped %d row(s) with an empty ID cell", r.empty))
	}
	if r.joined > 0 {
		r.Note(fmt.Sprintf("read %d row(s) with a quoted cell that spans lines", r.joined))
	}
	switch {
	case r.started:
		return nil
	case len(r.headings) == 0:
		r.Note("the input is empty")
		return nil
	case r.Column != "" && r.index < 0:
		return r.noSuchColumn()
	case r.emptyTable || r.width > 0:
		return nil
	}
	cell, err := onlyCell(r.headings[0])
	if err == nil {
		_, err = r.Parser.Parse(cell)
	}
	return errors.Join(errors.New("the input has text but no IDs"), err)
}

func (r *reader) noSuchColumn() error {
	return fmt.Errorf("no header names a column %q; the input starts with %.100q", r.Column, r.headings[0])
}

func (r *reader) skip(what, line string) {
	r.Note(fmt.Sprintf("line %d: skipped %s %.80q", r.lines.number, what, strings.TrimFunc(line, isPadding)))
}

// read returns a line's item, if it has one.
func (r *reader) read(line string) (item Item, ok bool, err error) {
	item.Line = r.lines.number
	if r.started && r.Column == "" { // nearly every line of a large file
		if item.Value, item.Err = r.Parser.Parse(line); item.Err == nil {
			return item, true, nil
		}
	}
	if r.Column != "" && r.delimiter == 0 {
		if r.decorative(line) {
			return item, false, nil
		}
		if found, err := r.findColumn(line); !found || err != nil {
			return item, false, err
		}
	}

	var cell string
	if r.Column == "" {
		cell, item.Err = onlyCell(line)
	} else if cell, line, item.Err = r.cell(line); errors.Is(item.Err, errUnclosed) {
		return item, false, fmt.Errorf("line %d: %w", item.Line, item.Err)
	}
	if item.Err == nil {
		item.Value, item.Err = r.Parser.Parse(cell)
	}
	if item.Err == nil {
		return item, true, nil
	}

	switch {
	case r.decorative(line):
	case cell == "" && !errors.Is(item.Err, errRagged):
		r.empty++
	case !r.started && r.width == 0 && len(r.headings) < maxHeadings && mayBeHeading(cell):
		if r.heading(line); idHeader.MatchString(Clean(line)) {
			r.width = 1
		}
	case !r.started && errors.Is(item.Err, errColumns):
		return item, false, fmt.Errorf("line %d: %w", item.Line, item.Err)
	default:
		return item, true, nil
	}
	return item, false, nil
}

func (r *reader) heading(line string) {
	r.skip("the heading", line)
	r.headings = append(r.headings, strings.Clone(strings.TrimFunc(line, isPadding)))
}

// decorative skips, and reports, a line that only shapes a table.
func (r *reader) decorative(line string) bool {
	switch line = strings.TrimFunc(line, isPadding); {
	case isBlank(line):
		r.blank++
	case rule.MatchString(line):
		r.skip("the rule", line)
	case footer.MatchString(line):
		r.emptyTable = r.emptyTable || strings.HasPrefix(line, "(0 ")
		r.skip("the footer", line)
	case slices.Contains(r.headings, line):
		r.skip("the repeated heading", line)
	default:
		return false
	}
	return true
}
