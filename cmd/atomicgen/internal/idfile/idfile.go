// Package idfile reads IDs from files as people save them: plain lists, CSV,
// TSV and the tables that database clients print.
//
// [Read] decodes the input (text.go) and cuts it into lines (lines.go). It skips the
// titles and finds the delimiter and the column from the first rows (column.go and
// guess.go). Then it reads each row's cells, with encoding/csv if they are CSV (table.go).
// It never looks ahead, so it can follow a live stream.
package idfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

var (
	errLongLine = errors.New("it is over 1 MiB long, so this is no list of IDs")
	errColumns  = errors.New("it has several columns: choose one with --column")
	errRagged   = errors.New("its columns do not match the rest")
	errUnclosed = errors.New("a quote opens a cell here, and none closes it within 1 MiB: put the whole cell in quotes, and double those inside it")

	rule     = regexp.MustCompile("^(?:[-+=|: \u2500-\u257f]*[-=─═]{2}[-+=|: \u2500-\u257f]*|```\\w*)$")
	footer   = regexp.MustCompile(`^(?:\([0-9]+ rows?( affected)?\)$|[0-9]+ rows? in set|Time: [0-9.]+ ms)`)
	numbered = regexp.MustCompile(`^[a-z_]+_[0-9]{1,9}$`)
)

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

type reader struct {
	Options
	table
	column
	headings     []string // the titles and headers, which joined files repeat
	blank, empty int64    // counts of skipped lines, and of rows with an empty ID cell
}

// Read calls yield for each item. It stops at yield's first error, or at one
// that makes the rest of the file meaningless.
func Read(input io.Reader, o Options, yield func(Item) error) error {
	text, err := decode(input)
	if err != nil {
		return err
	}
	r := &reader{Options: o, table: table{lines: newLines(text)}}
	more, err := r.findColumn()
	if more && err == nil {
		err = r.readCells(yield)
	}
	if err := cmp.Or(r.err, err); err != nil {
		return fmt.Errorf("line %d: %w", r.line, err)
	}
	if !more && len(r.headings) == 0 {
		r.Note("the input is empty")
	}
	if r.blank > 0 {
		r.Note(fmt.Sprintf("skipped %d blank line(s)", r.blank))
	}
	if r.empty > 0 {
		r.Note(fmt.Sprintf("skipped %d row(s) with an empty ID cell", r.empty))
	}
	return nil
}

// readCells yields an item for the current row and each later one, except those
// that hold no ID and were not meant to.
func (r *reader) readCells(yield func(Item) error) error {
	// A heading such as sku_1 is also a typed ID. The next ID must bear that out.
	var doubtful string
	for first := true; first || r.next(r.delimiter); first = false {
		item := Item{Line: r.line}
		cell := r.parse(&item)
		switch {
		case item.Err != nil && r.skipDecoration():
			continue
		case cell == "":
			r.empty++
			continue
		case first && r.width == 0 && numbered.MatchString(cell):
			doubtful = item.Value.Prefix
		case item.Value.Prefix == doubtful:
			doubtful = ""
		case item.Err == nil && doubtful != "":
			return fmt.Errorf("the first row, %s_…, may be a header or an ID: name a header with --column", doubtful)
		}
		if err := yield(item); err != nil {
			return err
		}
	}
	return nil
}

// parse fills in an item from the current row, and returns the text that it took for the ID.
func (r *reader) parse(item *Item) (cell string) {
	if r.delimiter == "" {
		cell = onlyCell(r.row)
	} else if cell, item.Err = r.chosenCell(); item.Err != nil {
		return cell
	}
	item.Value, item.Err = r.Parser.Parse(cell)
	if item.Err != nil && r.delimiter == "" && hasColumns(cell) {
		item.Err = fmt.Errorf("%.64q: %w", cell, errColumns)
	}
	return cell
}

// chosenCell returns the row's value in the column, or else the row with an error.
func (r *reader) chosenCell() (cell string, err error) {
	if r.index < len(r.cells) {
		cell = Clean(r.cells[r.index])
	}
	// With a cell too many or too few, the one at the index may be another
	// column's. Trailing cells are often left off, so a long value may stand.
	tooMany := r.width > 0 && len(r.cells) > r.width && !isBlank(strings.Join(r.cells[r.width:], ""))
	tooFew := len(r.cells) < r.width && len(cell) <= shortCell
	if r.index >= len(r.cells) || r.index > 0 && (tooMany || tooFew) || r.last > r.line && r.swallowsRows() {
		return r.row, fmt.Errorf("%.64q: %w", r.row, errRagged)
	}
	return cell, nil
}

// swallowsRows reports whether the quotes that make a cell span lines are stray
// ones, because a later line of the cell has an ID of its own.
func (r *reader) swallowsRows() bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		return slices.ContainsFunc(strings.Split(cell, "\n")[1:], r.hasID)
	})
}

// skipDecoration reports whether the row only shapes a table, and if so notes it.
func (r *reader) skipDecoration() bool {
	switch row := trim(r.row); {
	case isBlank(row):
		r.blank++
	case rule.MatchString(row):
		r.noteSkipped("the rule")
	case footer.MatchString(row):
		r.noteSkipped("the footer")
	case slices.Contains(r.headings, row):
		r.noteSkipped("the repeated heading")
	default:
		return false
	}
	return true
}

func (r *reader) noteSkipped(what string) {
	r.Note(fmt.Sprintf("line %d: skipped %s %.80q", r.line, what, trim(r.row)))
}
