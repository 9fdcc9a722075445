package idfile

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

// A table reads rows and their cells from lines.
type table struct {
	*lines
	line  int64    // the number of the current row's first line
	row   string   // its text
	cells []string // empty if there is no delimiter

	csv  *csv.Reader // made for the first row that needs it
	feed feed
}

// next reads a row. Every call must have the same delimiter, or none.
func (t *table) next(delimiter string) (ok bool) {
	t.line = t.last + 1
	switch delimiter {
	case "":
		t.row, ok = t.nextLine()
	case "|":
		t.row, ok = t.nextLine()
		t.cells = splitAtBars(t.row)
	default:
		ok = t.nextRecord(rune(delimiter[0]))
	}
	return ok
}

// nextRecord reads a row of CSV.
func (t *table) nextRecord(delimiter rune) bool {
	if t.csv == nil {
		t.feed.lines = t.lines
		t.csv = newCSV(&t.feed, delimiter)
	}
	t.feed.text = t.feed.text[:0]
	cells, err := t.csv.Read()
	if err == io.EOF {
		return false
	}
	t.row, t.cells = t.feed.row(), cells
	if err != nil || !quotesClose(t.row, cells, delimiter) {
		t.err = cmp.Or(t.err, errUnclosed)
	}
	return t.err == nil
}

// nextUnsplit reads a row while the delimiter is unknown. That is one line, or
// several if some delimiter would put its end inside a quoted cell.
func (t *table) nextUnsplit() bool {
	t.line = t.last + 1
	longest := ""
	for _, delimiter := range csvDelimiters {
		trial := feed{lines: t.lines}
		reader := newCSV(&trial, delimiter)
		reader.LazyQuotes = false // with the wrong delimiter, it must stop at the first quote
		_, _ = reader.Read()      // only how far it reads matters
		if t.err == nil && trial.starved && len(trial.text) > 0 {
			t.err = errUnclosed
		}
		if t.err != nil || trial.starved {
			return false
		}
		t.putBack(trial.row())
		if len(trial.row()) > len(longest) {
			longest = trial.row()
		}
	}
	for range strings.Count(longest, "\n") + 1 {
		t.nextLine()
	}
	t.row = longest
	return true
}

// split returns the cells that a row from nextUnsplit has under a delimiter.
func split(row string, delimiter rune) []string {
	if delimiter == '|' {
		return splitAtBars(row)
	}
	cells, _ := newCSV(strings.NewReader(row), delimiter).Read() // only an empty row fails
	return cells
}

// splitAtBars splits a row of a table that a database client drew. Those quote nothing.
func splitAtBars(row string) []string {
	if inner, hasBorder := strings.CutPrefix(row, "|"); hasBorder {
		row = strings.TrimSuffix(trim(inner), "|")
	}
	return strings.Split(row, "|")
}

// newCSV returns a reader that allows quotes inside a cell, as in 5" pipe or ="1".
func newCSV(text io.Reader, delimiter rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.TrimLeadingSpace = delimiter, delimiter != '\t'
	r.LazyQuotes, r.FieldsPerRecord, r.ReuseRecord = true, -1, true
	return r
}

// quotesClose reports whether each cell that holds a delimiter or a line end is
// properly quoted in the row. With LazyQuotes, a cell that opens a quote and does not
// end with one swallows the cells and rows after it, and encoding/csv reports no error.
func quotesClose(row string, cells []string, delimiter rune) bool {
	for _, cell := range cells {
		if !strings.ContainsRune(cell, delimiter) && !strings.Contains(cell, "\n") {
			continue
		}
		_, rest, found := strings.Cut(row, `"`+strings.ReplaceAll(cell, `"`, `""`)+`"`)
		if !found {
			return false
		}
		row = rest
	}
	return true
}

// A feed is the stream that encoding/csv reads. It gives one line at a time, so csv
// never takes a line of the next row, and the feed has the text of the current one.
type feed struct {
	lines   *lines
	text    []byte // the row so far
	unsent  []byte // the end of text
	starved bool   // csv asked for a line, and got none
}

// paddedQuote matches spaces after a cell's closing quote, which CSV does not allow.
var paddedQuote = regexp.MustCompile(`"[ \x{a0}]+([\t;,]|$)`)

func (f *feed) Read(p []byte) (int, error) {
	if len(f.unsent) == 0 {
		line, ok := f.lines.nextLine()
		if f.starved = !ok || len(f.text) > maxRow; f.starved {
			return 0, io.EOF
		}
		if strings.Contains(line, `" `) || strings.Contains(line, "\"\u00a0") {
			line = paddedQuote.ReplaceAllString(line, `"$1`)
		}
		start := len(f.text)
		f.text = append(append(f.text, cmp.Or(line, " ")...), '\n') // csv would skip an empty line, uncounted
		f.unsent = f.text[start:]
	}
	n := copy(p, f.unsent)
	f.unsent = f.unsent[n:]
	return n, nil
}

func (f *feed) row() string { return strings.TrimSuffix(string(f.text), "\n") }
