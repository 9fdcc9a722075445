package idfile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
)

// maxStrayQuotes bounds how often one record is handed to encoding/csv, which
// copies the rest of it each time.
const maxStrayQuotes = 256

// A splitter cuts records into cells, and reuses its memory between them.
type splitter struct {
	record   strings.Reader
	buffered *bufio.Reader // csv reads through this, so resetting it gives csv a new record
	csv      *csv.Reader
	cells    []string
}

func newSplitter() *splitter {
	s := &splitter{buffered: bufio.NewReader(nil)}
	s.csv = csv.NewReader(s.buffered)
	s.csv.FieldsPerRecord, s.csv.ReuseRecord = -1, true
	return s
}

// split returns the cells of a record with no line ends in it, and whether it
// stops inside quotes. The cells are uncleaned, and valid until the next call.
//
// People write quotes that CSV does not allow, as in 5" pipe or ="1". Such a
// cell ends at the next delimiter. LazyQuotes would let it swallow its neighbours.
func (s *splitter) split(record string, delimiter rune) (cells []string, unclosed bool) {
	s.cells = s.cells[:0]
	separator := string(delimiter)
	if delimiter == '|' && strings.HasPrefix(record, "|") { // a border, not an empty cell
		record = strings.TrimSuffix(strings.TrimRight(record[1:], " "), "|")
	}
	for range maxStrayQuotes {
		if delimiter == '|' || !strings.Contains(record, `"`) { // tables drawn with | quote nothing
			break
		}
		stray := s.appendCSV(record, delimiter)
		if stray == nil {
			return s.cells, false
		}
		if stray.Column > len(record) {
			return append(s.cells, record), true
		}
		start := strings.LastIndex(record[:stray.Column], separator) + 1
		cell, rest, more := strings.Cut(record[start:], separator)
		s.cells, record = append(s.cells, cell), rest
		if !more {
			return s.cells, false
		}
	}
	s.cells = slices.AppendSeq(s.cells, strings.SplitSeq(record, separator))
	return s.cells, false
}

// appendCSV adds the cells before a record's first misplaced quote, and returns
// where that is, if there is one.
func (s *splitter) appendCSV(record string, delimiter rune) *csv.ParseError {
	s.record.Reset(record)
	s.buffered.Reset(&s.record)
	s.csv.Comma, s.csv.TrimLeadingSpace = delimiter, delimiter != '\t'
	cells, err := s.csv.Read()
	s.cells = append(s.cells, cells...)
	stray, _ := errors.AsType[*csv.ParseError](err)
	return stray
}
