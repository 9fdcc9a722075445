package idfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
)

const (
	delimiters = "\t|;," // in order of how seldom they turn up inside a cell
	shortCell  = 10      // counts and prices are no longer than this, and real IDs are
)

var longID = regexp.MustCompile(`^[0-9][0-9A-Za-z-]{14,}$`)

func isDelimiter(r rune) bool { return strings.ContainsRune(delimiters, r) }

// parse fills in the item for the record that starts with a line, and returns
// the cell that it took for the ID.
func (r *reader) parse(line string, item *Item) (cell string) {
	if r.Column != "" {
		cell, item.Err = r.chosenCell(line)
	} else {
		// Most lines are an ID and nothing else, so try that before looking for cells.
		cell = Clean(line)
		item.Value, item.Err = r.Parser.Parse(cell)
		if item.Err == nil || !strings.ContainsAny(cell, delimiters) || anyid.IsRounded(cell) { // as in 6,77E+17
			return cell
		}
		cell, item.Err = r.onlyCell(line)
	}
	if item.Err == nil {
		item.Value, item.Err = r.Parser.Parse(cell)
	}
	return cell
}

// onlyCell returns the one value of a line with delimiters, whatever empty cells
// are around it. If there are several, it returns the most ID-like with the error.
func (r *reader) onlyCell(line string) (string, error) {
	whole := Clean(line)
	at := strings.IndexAny(whole, delimiters)
	cells, _ := r.split(strings.TrimFunc(line, isPadding), rune(whole[at]))
	for i := range cells {
		cells[i] = Clean(cells[i])
	}
	cells = slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
	if len(cells) <= 1 {
		return strings.Join(cells, ""), nil
	}
	likeliest := slices.IndexFunc(cells, func(cell string) bool { return len(cell) > shortCell && brokenID.MatchString(cell) })
	return cells[max(likeliest, 0)], fmt.Errorf("%.64q: %w", whole, errColumns)
}

// findColumn sets the delimiter if the line is a header that names the column,
// or a row with an ID in the numbered one. It reports whether it is such a row.
func (r *reader) findColumn(line string) (isRow bool, err error) {
	named := func(cell string) bool { return strings.EqualFold(Clean(cell), r.Column) }
	var fits []rune
	for _, delimiter := range delimiters {
		if delimiter != ',' && !strings.ContainsRune(line, delimiter) { // a table of one column counts as CSV
			continue
		}
		cells, _ := r.split(line, delimiter)
		if at := slices.IndexFunc(cells, named); r.index < 0 && at >= 0 {
			if slices.ContainsFunc(cells[at+1:], named) {
				return false, fmt.Errorf("two columns are named %q: give a number", r.Column)
			}
			r.delimiter, r.index, r.width = delimiter, at, len(cells)
			return false, nil
		}
		if 0 <= r.index && r.index < len(cells) && r.looksLikeID(Clean(cells[r.index])) {
			fits = append(fits, delimiter)
		}
	}
	if len(fits) > 1 && len(r.headings) > 0 { // the header settles it
		fits = slices.DeleteFunc(fits, func(d rune) bool { return !strings.ContainsRune(r.headings[len(r.headings)-1], d) })
	}
	switch len(fits) {
	case 0:
		return false, nil
	case 1:
		r.delimiter = fits[0]
		return true, nil
	}
	return false, fmt.Errorf("column %s could be split by any of %q: add a header, and name the column", r.Column, string(fits))
}

// looksLikeID reports whether a cell is an ID or a broken one, and not a heading
// or several cells split at the wrong delimiter.
func (r *reader) looksLikeID(cell string) bool {
	parser := r.Parser // a copy, since a Parser remembers the last form
	_, err := parser.Parse(cell)
	return err == nil || anyid.IsRounded(cell) || brokenID.MatchString(cell) && !strings.ContainsAny(cell, delimiters)
}

// chosenCell returns the column's value in the record that starts with a line.
func (r *reader) chosenCell(line string) (cell string, err error) {
	cells, unclosed := r.split(line, r.delimiter)
	if unclosed {
		cells, err = r.splitAcrossLines(line)
		if err != nil {
			return "", err
		}
	}
	if r.index < len(cells) {
		cell = Clean(cells[r.index])
	}
	// With a cell too many or too few, the one at the index may be another
	// column's. Trailing cells are often left off, so a long value may stand.
	tooMany := r.width > 0 && len(cells) > r.width && !isBlank(strings.Join(cells[r.width:], ""))
	tooFew := len(cells) < r.width && len(cell) <= shortCell
	if r.index >= len(cells) || r.index > 0 && (tooMany || tooFew) {
		return "", fmt.Errorf("%.64q: %w", line, errRagged)
	}
	return cell, nil
}

// splitAcrossLines reads the rest of a record whose first line ends inside quotes.
// The opening quote may be a stray one, and the rows after it must not vanish.
func (r *reader) splitAcrossLines(first string) ([]string, error) {
	record, stray := []byte(first), false
	for len(record) <= maxLine && r.nextLine() {
		record = append(append(record, '\n'), r.line...)
		stray = stray || r.isOwnRow(r.line)
		if _, unclosed := r.split(`"`+r.line, r.delimiter); unclosed {
			continue
		}
		r.multiline++
		if stray {
			return nil, fmt.Errorf("%.64q: %w", record, errRagged)
		}
		cells, _ := r.split(strings.ReplaceAll(string(record), "\n", " "), r.delimiter)
		return cells, nil
	}
	return nil, errUnclosed
}

// isOwnRow reports whether a line that starts inside quotes is more likely a row
// than the rest of a cell: it has an ID in the column, or closes them in mid-cell.
func (r *reader) isOwnRow(line string) bool {
	inside, after, _ := strings.Cut(strings.ReplaceAll(line, `""`, ""), `"`)
	cells := strings.Split(inside, string(r.delimiter))
	hasID := len(cells) >= max(r.width, r.index+1) && longID.MatchString(cells[r.index])
	restOfCell, _, _ := strings.Cut(after, string(r.delimiter))
	return hasID || !isBlank(restOfCell)
}
