package idfile

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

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
	if r.index >= 0 {
		isData, err = r.findNumbered(line)
	} else {
		err = r.findNamed(line)
	}
	if isData || err != nil {
		return isData, err
	}
	switch r.heading(line); {
	case r.delimiter != 0 || len(r.headings) <= maxHeadings:
		return false, nil
	case r.index < 0:
		return false, r.noSuchColumn()
	}
	return false, fmt.Errorf("column %s has no ID in the first %d lines", r.Column, r.lines.number)
}

// splits yields a line's cells by each delimiter that it has, and by commas.
func splits(line string) iter.Seq2[byte, []string] {
	return func(yield func(byte, []string) bool) {
		for _, delimiter := range []byte(delimiters) {
			if cells, _ := split(nil, line, delimiter); (len(cells) > 1 || delimiter == ',' || line[0] == delimiter) && !yield(delimiter, cells) {
				return
			}
		}
	}
}

func (r *reader) findNamed(line string) error {
	named := func(cell string) bool { return strings.EqualFold(Clean(cell), r.Column) }
	for delimiter, cells := range splits(line) {
		if at := slices.IndexFunc(cells, named); at >= 0 {
			if slices.ContainsFunc(cells[at+1:], named) {
				return fmt.Errorf("line %d: two columns are named %q: give a number", r.lines.number, r.Column)
			}
			r.delimiter, r.index, r.width = delimiter, at, len(cells)
			break
		}
	}
	return nil
}

func (r *reader) findNumbered(line string) (found bool, _ error) {
	var fits []byte
	for delimiter, cells := range splits(line) {
		if r.index < len(cells) && r.idLike(Clean(cells[r.index])) {
			fits = append(fits, delimiter)
		}
	}
	if len(fits) > 1 && len(r.headings) > 0 { // the header settles it
		fits = slices.DeleteFunc(fits, func(d byte) bool { return strings.IndexByte(r.headings[len(r.headings)-1], d) < 0 })
	}
	switch len(fits) {
	case 0:
		return false, nil
	case 1:
		r.delimiter = fits[0]
		return true, nil
	}
	return false, fmt.Errorf("line %d: column %s could be split by any of %q: add a header, and name the column", r.lines.number, r.Column, fits)
}

// idLike reports whether a cell is an ID or a broken one, and not a heading or
// several cells split at the wrong delimiter.
func (r *reader) idLike(cell string) bool {
	parser := r.Parser
	_, err := parser.Parse(cell)
	return err == nil || errors.Is(err, anyid.ErrRounded) ||
		damaged.MatchString(cell) && !strings.ContainsAny(cell, delimiters)
}

// cell returns the column's value in the record that starts with a line, and
// the whole record.
func (r *reader) cell(line string) (cell, record string, err error) {
	var open bool
	sound := true
	if r.cells, open = split(r.cells[:0], line, r.delimiter); open {
		if line, sound, err = r.join(line); err != nil {
			return "", "", err
		}
	}
	if r.index < len(r.cells) {
		cell = Clean(r.cells[r.index])
	}
	// With a cell too many or too few, the one at the index may be another
	// column's. Trailing cells are often left off, so a long value may stand.
	extra := r.width > 0 && len(r.cells) > r.width && !isBlank(strings.Join(r.cells[r.width:], ""))
	short := len(r.cells) < r.width && len(cell) <= 10
	if !sound || r.index >= len(r.cells) || r.index > 0 && (extra || short) {
		return "", line, fmt.Errorf("%.64q: %w", line, errRagged)
	}
	return cell, line, nil
}

// join reads the rest of a record whose first line ends inside quotes. It is
// not sound if the quote looks like a stray one that has swallowed other rows.
func (r *reader) join(line string) (record string, sound bool, err error) {
	var joined strings.Builder
	joined.WriteString(line)
	sound = true
	for open := true; open; {
		more, err := r.lines.next()
		if err != nil || joined.Len() > maxLine {
			return "", false, errUnclosed
		}
		joined.WriteString("\n" + more)
		if own := strings.Split(more, string(r.delimiter)); r.index < len(own) && len(own) >= r.width && data.MatchString(own[r.index]) &&
			r.idLike(own[r.index]) && !strings.Contains(strings.Join(own[:r.index], ""), `"`) {
			sound = false
		}
		if strings.Count(more, `"`)%2 == 1 {
			r.cells, open = split(r.cells[:0], joined.String(), r.delimiter)
		}
	}
	r.joined++
	return joined.String(), sound && !slices.ContainsFunc(r.cells, func(c string) bool {
		return strings.Contains(c, "\n") && !quoted.MatchString(c)
	}), nil
}
