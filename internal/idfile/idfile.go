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

	"github.com/atomicgen/atomicgen/internal/anyid"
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
		if err == io.EOF {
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

	headings     []string
	sawTable     bool
	blank, empty int64
}

func (r *reader) finish() error {
	if r.blank > 0 {
		r.Note(fmt.Sprintf("skipped %d blank line(s)", r.blank))
	}
	if r.empty > 0 {
		r.Note(fmt.Sprintf("skipped %d row(s) with an empty ID cell", r.empty))
	}
	switch {
	case r.started:
		return nil
	case len(r.headings) == 0:
		r.Note("the input is empty")
		return nil
	case r.Column != "" && r.index < 0:
		return r.noSuchColumn()
	case r.sawTable || r.width > 0:
		return nil
	}
	_, err := r.Parser.Parse(Clean(r.headings[0]))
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
	parser := r.Parser
	if item.Err == nil {
		item.Value, item.Err = parser.Parse(cell)
	}
	if item.Err == nil && (r.started || r.width > 0 || !word.MatchString(cell)) {
		r.Parser = parser
		return item, true, nil
	}

	switch {
	case r.decorative(line):
	case cell == "" && !errors.Is(item.Err, errRagged):
		r.empty++
	case !r.started && r.width == 0 && len(r.headings) < maxHeadings && !damaged.MatchString(cell):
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
		r.sawTable = true
		r.skip("the footer", line)
	case slices.Contains(r.headings, line):
		r.skip("the repeated heading", line)
	default:
		return false
	}
	return true
}

var (
	errColumns  = errors.New("it has several columns: choose one with --column")
	errRagged   = errors.New("its columns do not match the rest")
	errUnclosed = errors.New("a quote opens here and is not closed within 1 MiB")
)

// onlyCell returns the one value of a line, whatever empty cells are around
// it. If there are several, it returns the most ID-like with the error.
func onlyCell(line string) (string, error) {
	whole := Clean(line)
	at := strings.IndexAny(whole, delimiters)
	if _, err := new(anyid.Parser).Parse(whole); at < 0 || errors.Is(err, anyid.ErrRounded) {
		return whole, nil
	}
	cells, _ := split(nil, strings.TrimFunc(line, isPadding), whole[at])
	for i := range cells {
		cells[i] = Clean(cells[i])
	}
	switch cells = slices.DeleteFunc(cells, func(c string) bool { return c == "" }); len(cells) {
	case 0:
		return "", nil
	case 1:
		return cells[0], nil
	}
	likeliest := max(slices.IndexFunc(cells, func(c string) bool { return len(c) > 10 && damaged.MatchString(c) }), 0)
	return cells[likeliest], fmt.Errorf("%.64q: %w", whole, errColumns)
}

// findColumn learns the delimiter from the header that names the column, or
// from the first line with an ID in the numbered one. It reports the latter.
func (r *reader) findColumn(line string) (isData bool, err error) {
	for _, delimiter := range []byte(delimiters) {
		cells, _ := split(nil, line, delimiter)
		if len(cells) == 1 && delimiter != ',' && line[0] != delimiter {
			continue
		}
		if r.index >= 0 {
			if r.index < len(cells) && r.idLike(Clean(cells[r.index])) {
				r.delimiter = delimiter
				return true, nil
			}
			continue
		}
		named := func(cell string) bool { return strings.EqualFold(Clean(cell), r.Column) }
		if at := slices.IndexFunc(cells, named); at >= 0 {
			if slices.ContainsFunc(cells[at+1:], named) {
				return false, fmt.Errorf("line %d: two columns are named %q: give a number", r.lines.number, r.Column)
			}
			r.delimiter, r.index, r.width = delimiter, at, len(cells)
			break
		}
	}
	switch r.heading(line); {
	case r.delimiter != 0 || len(r.headings) <= maxHeadings:
		return false, nil
	case r.index < 0:
		return false, r.noSuchColumn()
	}
	return false, fmt.Errorf("column %s has no ID in the first %d lines", r.Column, r.lines.number)
}

// idLike reports whether a cell is an ID or a broken one, and not a heading or
// several cells split at the wrong delimiter.
func (r *reader) idLike(cell string) bool {
	parser := r.Parser
	_, err := parser.Parse(cell)
	return err == nil && !word.MatchString(cell) || errors.Is(err, anyid.ErrRounded) ||
		damaged.MatchString(cell) && !strings.ContainsAny(cell, delimiters)
}

// cell returns the column's value in the record that starts with a line, and
// the whole record.
func (r *reader) cell(line string) (cell, record string, err error) {
	var open bool
	if r.cells, open = split(r.cells[:0], line, r.delimiter); open {
		var joined strings.Builder
		for joined.WriteString(line); open; {
			more, err := r.lines.next()
			if err != nil || joined.Len() > maxLine {
				return "", "", errUnclosed
			}
			if joined.WriteString("\n" + more); strings.Contains(more, `"`) {
				r.cells, open = split(r.cells[:0], joined.String(), r.delimiter)
			}
		}
		// A stray quote can swallow whole rows, and seldom ends where a cell does.
		line = joined.String()
		if slices.ContainsFunc(r.cells, func(c string) bool { return strings.Contains(c, "\n") && !quoted.MatchString(c) }) {
			return "", line, fmt.Errorf("%.64q: %w", line, errRagged)
		}
	}
	// With a cell too many, the one at the index may belong to another column.
	extra := r.width > 0 && len(r.cells) > r.width && !isBlank(strings.Join(r.cells[r.width:], ""))
	if r.index >= len(r.cells) || extra && r.index > 0 {
		return "", line, fmt.Errorf("%.64q: %w", line, errRagged)
	}
	return Clean(r.cells[r.index]), line, nil
}
