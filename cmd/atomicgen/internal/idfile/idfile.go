// Package idfile reads IDs from files as people save them: plain lists, CSV,
// TSV and the tables that database clients print.
package idfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

const (
	maxHeadings = 10      // lines before the first ID that may be titles or headers
	maxLine     = 1 << 20 // bounds the memory that a file with no line ends can take
)

var (
	errLongLine = errors.New("it is over 1 MiB long, so this is no list of IDs")
	errColumns  = errors.New("it has several columns: choose one with --column")
	errRagged   = errors.New("its columns do not match the rest")
	errUnclosed = errors.New("a quote opens here and is not closed within 1 MiB")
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

// Read calls yield for each item. It stops at yield's first error, or at one
// that makes the rest of the file meaningless.
func Read(input io.Reader, o Options, yield func(Item) error) error {
	text, err := asUTF8(input)
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(o.Column) // 0 for a name
	r := &reader{Options: o, yield: yield, blocks: bufio.NewScanner(text), splitter: newSplitter(), index: number - 1}
	r.blocks.Buffer(make([]byte, 64<<10), maxLine+len("\r\n"))
	r.blocks.Split(scanBlocks)
	for r.nextLine() {
		start := r.number
		if err := r.readLine(r.line); err != nil {
			return fmt.Errorf("line %d: %w", start, err)
		}
	}
	if errors.Is(r.blocks.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: %w", r.number, errLongLine)
	}
	if r.blocks.Err() != nil {
		return r.blocks.Err()
	}
	return r.finish()
}

type reader struct {
	Options
	*splitter
	yield  func(Item) error
	blocks *bufio.Scanner
	block  string // lines that are still to be read
	line   string // the latest, and its number
	number int64

	started   bool // an item has been yielded
	delimiter rune // 0 until known
	index     int  // of the column; -1 until known
	width     int  // the header's cells; 0 if unknown

	headings                []string
	whyHeading              error // why the first heading is no ID
	held                    Item  // see emit
	emptyTable              bool  // a footer says so
	blank, empty, multiline int64
}

var (
	rule     = regexp.MustCompile("^(?:[-+=|: \u2500-\u257f]*[-=─═]{2}[-+=|: \u2500-\u257f]*|```\\w*)$")
	footer   = regexp.MustCompile(`^(?:\([0-9]+ rows?( affected)?\)$|[0-9]+ rows? in set|Time: [0-9.]+ ms)`)
	idHeader = regexp.MustCompile(`(?i)^(\w+_)?(id|uuid|ulid|guid)$`)
	// brokenID matches one word that starts as an ID does, or is long and has digits inside.
	brokenID         = regexp.MustCompile(`^(?:(?:[-+{]?[0-9]|\\+x|\w+_[0-9]\w{15})\S*|[{]?(?:[A-Za-z-]*[0-9]){3}[0-9A-Za-z:}-]{5,}|[0-9A-Za-z]{9,}[0-9][A-Za-z][0-9A-Za-z]*)$`)
	nullOrLongNumber = regexp.MustCompile(`(?i)^(null|\\N)$|[0-9]{15}`)
	date             = regexp.MustCompile(`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`)
)

func (r *reader) nextLine() bool {
	r.number++
	if r.block == "" {
		if !r.blocks.Scan() || r.blocks.Err() != nil {
			return false
		}
		r.block = strings.ReplaceAll(strings.ReplaceAll(r.blocks.Text(), "\r\n", "\n"), "\r", "\n")
	}
	r.line, r.block, _ = strings.Cut(r.block, "\n")
	r.line = strings.TrimPrefix(r.line, "\ufeff") // joined files have a byte order mark at each seam
	return true
}

func (r *reader) readLine(line string) error {
	if r.Column == "" || r.delimiter != 0 {
		return r.readRow(line)
	}
	if r.skipDecoration(line) {
		return nil
	}
	isRow, err := r.findColumn(line)
	if err != nil {
		return err
	}
	if isRow {
		return r.readRow(line)
	}
	r.skipHeading(line)
	if r.delimiter == 0 && len(r.headings) > maxHeadings {
		return r.noSuchColumn()
	}
	return nil
}

// readRow yields a line's ID, or else skips the line or yields what is wrong with it.
func (r *reader) readRow(line string) error {
	item := Item{Line: r.number}
	cell := r.parse(line, &item)
	switch {
	case item.Err == nil && r.started: // nearly every line of a large file
		return r.yield(item)
	case item.Err == nil:
	case errors.Is(item.Err, errUnclosed):
		return item.Err
	case r.skipDecoration(line):
		return nil
	case cell == "" && !errors.Is(item.Err, errRagged):
		r.empty++
		return nil
	case r.mayBeHeading(cell):
		r.skipHeading(line)
		r.whyHeading = cmp.Or(r.whyHeading, item.Err)
		if idHeader.MatchString(Clean(line)) {
			r.width = 1 // only data can follow
		}
		return nil
	case !r.started && errors.Is(item.Err, errColumns):
		return item.Err
	}
	return r.emit(item, cell)
}

// emit yields an item. A first one such as column_1 is held back until the next
// shows what it is: a heading, unless that has the same prefix.
func (r *reader) emit(item Item, cell string) error {
	numbered := item.Value.Prefix != "" && len(cell)-len(item.Value.Prefix) <= shortCell
	switch {
	case numbered && r.held.Line == 0 && r.mayBeHeading(cell):
		r.held = item
		return nil
	case r.started || r.held.Line == 0:
	case item.Value.Prefix == r.held.Value.Prefix:
		if err := r.yield(r.held); err != nil {
			return err
		}
	default:
		r.Note(fmt.Sprintf(`line %d: skipped the heading "%s_%s"`, r.held.Line, r.held.Value.Prefix, r.held.Value))
	}
	r.started = true
	return r.yield(item)
}

// mayBeHeading reports whether a cell that is no ID could be part of a title or header.
func (r *reader) mayBeHeading(cell string) bool {
	if r.started || r.width > 0 || len(r.headings) >= maxHeadings {
		return false
	}
	return date.MatchString(cell) || !brokenID.MatchString(cell) && !nullOrLongNumber.MatchString(cell)
}

func (r *reader) skipHeading(line string) {
	line = strings.TrimFunc(line, isPadding)
	r.noteSkipped("the heading", line)
	r.headings = append(r.headings, line)
}

// skipDecoration skips a line that only shapes a table, and reports whether it did.
func (r *reader) skipDecoration(line string) bool {
	line = strings.TrimFunc(line, isPadding)
	switch {
	case isBlank(line):
		r.blank++
	case rule.MatchString(line):
		r.noteSkipped("the rule", line)
	case footer.MatchString(line):
		r.emptyTable = r.emptyTable || strings.HasPrefix(line, "(0 ")
		r.noteSkipped("the footer", line)
	case slices.Contains(r.headings, line):
		r.noteSkipped("the repeated heading", line)
	default:
		return false
	}
	return true
}

func (r *reader) noteSkipped(what, line string) {
	r.Note(fmt.Sprintf("line %d: skipped %s %.80q", r.number, what, line))
}

func (r *reader) finish() error {
	if r.blank > 0 {
		r.Note(fmt.Sprintf("skipped %d blank line(s)", r.blank))
	}
	if r.empty > 0 {
		r.Note(fmt.Sprintf("skipped %d row(s) with an empty ID cell", r.empty))
	}
	if r.multiline > 0 {
		r.Note(fmt.Sprintf("read %d row(s) with a quoted cell that spans lines", r.multiline))
	}
	switch {
	case r.started:
	case r.held.Line > 0 && !r.emptyTable:
		return r.yield(r.held)
	case len(r.headings) == 0:
		r.Note("the input is empty")
	case r.Column != "" && r.index < 0:
		return r.noSuchColumn()
	case !r.emptyTable && r.width == 0:
		return errors.Join(errors.New("the input has text but no IDs"), r.whyHeading)
	}
	return nil
}

func (r *reader) noSuchColumn() error {
	if r.index >= 0 {
		return fmt.Errorf("column %s has no ID in the first %d lines", r.Column, r.number)
	}
	return fmt.Errorf("no header names a column %q; the input starts with %.100q", r.Column, r.headings[0])
}
