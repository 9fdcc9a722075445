package idfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

const (
	maxHeadings   = 10      // rows before the first ID that may be titles or headers
	delimiters    = "\t|;," // in order of how seldom they turn up inside a cell
	csvDelimiters = "\t;,"  // those whose cells may be quoted
)

var idHeader = regexp.MustCompile(`(?i)^(\w+_)?(id|uuid|ulid|guid)$`)

// A column says where each row has its ID. With no delimiter, that is the whole line.
type column struct {
	delimiter string
	index     int
	width     int // the header's cells; 0 if unknown
}

// findColumn skips the titles and headers, and sets the column. It reports
// whether there is a row of data, which is then the current one.
func (r *reader) findColumn() (more bool, err error) {
	number, _ := strconv.Atoi(r.Column)
	next, emptyTable := r.nextUnsplit, false
	if r.Column == "" {
		next = func() bool { return r.next("") }
	}
	for len(r.headings) <= maxHeadings && next() {
		var isHeader, isData bool
		switch {
		case r.Column == "":
			if isHeader = idHeader.MatchString(Clean(r.row)); isHeader {
				r.width = 1
			}
			isData, err = r.matchValue()
		case number > 0:
			isData, err = r.matchNumber(number - 1)
		default:
			isHeader, err = r.matchName()
		}
		if err != nil {
			return false, err
		}
		if isData {
			r.putBack(r.row)
			return r.next(r.delimiter), r.checkHeadings()
		}
		emptyTable = emptyTable || strings.HasPrefix(r.row, "(0 row")
		if !r.skipDecoration() {
			r.noteSkipped("the heading")
			r.headings = append(r.headings, trim(r.row))
		}
		if isHeader {
			return r.next(r.delimiter), r.checkHeadings()
		}
	}
	switch {
	case len(r.headings) == 0:
		return false, nil
	case r.Column != "" && number == 0:
		return false, fmt.Errorf("no header names a column %q; the input starts with %.100q", r.Column, r.headings[0])
	case emptyTable && len(r.headings) <= maxHeadings:
		return false, nil
	}
	return false, fmt.Errorf("the input has text but no IDs, and starts with %.100q: check --column and --from", r.headings[0])
}

// matchName sets the column if the row is a header that names it.
func (r *reader) matchName() (bool, error) {
	named := func(cell string) bool {
		return strings.EqualFold(Clean(strings.ReplaceAll(cell, "\n", " ")), r.Column)
	}
	for _, d := range delimitersIn(r.row) {
		cells := split(r.row, d)
		if at := slices.IndexFunc(cells, named); at >= 0 {
			if slices.ContainsFunc(cells[at+1:], named) {
				return false, fmt.Errorf("two columns are named %q: give a number", r.Column)
			}
			if d != '|' && !quotesClose(r.row, cells, d) {
				return false, errUnclosed
			}
			r.column = column{string(d), at, len(cells)}
			return true, nil
		}
	}
	return false, nil
}

// matchNumber sets the column if the row has an ID, or a broken one, at an index.
// Where several delimiters would give one, the header's wins.
func (r *reader) matchNumber(index int) (bool, error) {
	var fits, inHeader string
	for _, d := range delimitersIn(r.row) {
		if cells := split(r.row, d); index < len(cells) && looksLikeID(r.Parser, Clean(cells[index])) {
			fits += string(d)
			if len(r.headings) > 0 && strings.ContainsRune(r.headings[len(r.headings)-1], d) {
				inHeader += string(d)
			}
		}
	}
	switch d := cmp.Or(inHeader, fits); len(d) {
	case 0:
		return false, nil
	case 1:
		r.column = column{delimiter: d, index: index}
		return true, nil
	default:
		return false, fmt.Errorf("column %s could be split by any of %q: add a header, and name the column", r.Column, d)
	}
}

// matchValue reports whether the row is data, in a file that should have one column.
func (r *reader) matchValue() (bool, error) {
	cell := onlyCell(r.row)
	if !hasColumns(cell) {
		return !isDate(cell) && (looksLikeID(r.Parser, cell) || isNull(cell) || hasLongNumber(cell)), nil
	}
	for i, part := range strings.FieldsFunc(cell, isDelimiter) {
		if part = Clean(part); (i == 0 || len(part) > shortCell) && !isDate(part) && looksLikeID(r.Parser, part) {
			return false, fmt.Errorf("%.64q: %w", cell, errColumns)
		}
	}
	return false, nil
}

// hasColumns reports whether a line has several cells. 6,77E+17 is one.
func hasColumns(line string) bool {
	return strings.ContainsAny(line, delimiters) && !anyid.IsRounded(line)
}

// delimitersIn always includes the comma, so a table of one column counts as CSV.
func delimitersIn(row string) []rune {
	return slices.DeleteFunc([]rune(delimiters), func(d rune) bool { return d != ',' && !strings.ContainsRune(row, d) })
}

// checkHeadings fails if a line that was skipped has an ID in the column.
func (r *reader) checkHeadings() error {
	for line := range strings.SplitSeq(strings.Join(r.headings, "\n"), "\n") {
		if r.delimiter != "" && (r.hasID(line) || r.quoteHidesID(line)) {
			return fmt.Errorf("%.64q has an ID, but is above the header or inside a quoted title", line)
		}
	}
	return nil
}

// hasID reports whether a line is a whole row, with what can only be an ID in the column.
func (c column) hasID(line string) bool {
	cells := strings.Split(strings.TrimPrefix(line, "|"), c.delimiter)
	return len(cells) >= max(c.width, c.index+1) && isSurelyID(cells[c.index])
}

// quoteHidesID reports whether a line that was skipped may be the first row of a table
// with no header. A stray quote upsets the count of its cells, so any of them may be the ID.
func (r *reader) quoteHidesID(line string) bool {
	isID := func(cell string) bool { return len(Clean(cell)) > shortCell && looksLikeID(r.Parser, Clean(cell)) }
	delimiter := rune(r.delimiter[0])
	isStray := strings.Count(line, `"`)%2 == 1 || !quotesClose(line, split(line, delimiter), delimiter)
	return r.width == 0 && isStray && slices.ContainsFunc(strings.Split(line, r.delimiter), isID)
}
