package idfile

import (
	"regexp"
	"strings"
	"unicode"
)

// delimiters are in order of how seldom they turn up inside a cell.
const delimiters = "\t|;,"

func isPadding(r rune) bool {
	const byteOrderMark, zeroWidthSpace, dosEndOfFile = '\ufeff', '\u200b', '\x1a'
	return unicode.IsSpace(r) || r == byteOrderMark || r == zeroWidthSpace || r == dosEndOfFile
}

// Clean strips the spaces and quotes around an ID, and the marks that make a
// spreadsheet keep it as text: ="1" and '1.
func Clean(s string) string {
	for {
		s = strings.TrimFunc(s, isPadding)
		if s == "" || s[0] >= '0' && s[0] <= '9' {
			return s
		}
		before := s
		for _, pair := range [][2]string{{`"`, `"`}, {`="`, `"`}, {"'", "'"}, {"'", ""}, {"“", "”"}, {"‘", "’"}} {
			if inner, ok := strings.CutPrefix(s, pair[0]); ok && strings.HasSuffix(inner, pair[1]) {
				s = strings.TrimSuffix(inner, pair[1])
				break
			}
		}
		if s == before {
			return s
		}
	}
}

// split appends a record's cells, uncleaned. open reports a quoted cell that
// goes on in the next line. Unlike encoding/csv it allows spaces around quotes,
// and can try each delimiter on a line. Tables drawn with | quote nothing.
func split(cells []string, record string, delimiter byte) (_ []string, open bool) {
	if delimiter == '|' {
		if inner, ok := strings.CutPrefix(record, "|"); ok { // a border, not an empty cell
			record = strings.TrimSuffix(strings.TrimRight(inner, " "), "|")
		}
	}
	for {
		from := 0
		if lead := len(record) - len(strings.TrimLeft(record, " \ufeff")); delimiter != '|' && strings.HasPrefix(record[lead:], `"`) {
			// Each turn passes a quote and its partner, so "" inside is two turns.
			for from = lead; from < len(record) && record[from] == '"'; {
				closing := strings.IndexByte(record[from+1:], '"')
				if closing < 0 {
					return append(cells, record), true
				}
				from += closing + 2
			}
		}
		end := strings.IndexByte(record[from:], delimiter)
		if end < 0 {
			return append(cells, record), false
		}
		cells, record = append(cells, record[:from+end]), record[from+end+1:]
	}
}

var (
	rule = regexp.MustCompile(`^[-+=|: \x{2500}-\x{257f}]*[-=\x{2500}\x{2550}]{2}[-+=|: \x{2500}-\x{257f}]*$|^\x60{3}\w*$`)
	// idHeader matches a heading that can only be the header, so data follows it.
	idHeader = regexp.MustCompile(`(?i)^(\w+_)?(id|uuid|ulid|guid)$`)
	footer   = regexp.MustCompile(`^\([0-9]+ rows?( affected)?\)$|^[0-9]+ rows? in set|^Time: [0-9.]+ ms`)
	// damaged matches a first line that is more likely a broken ID than a
	// heading: one word that starts with a digit, or is long and has digits inside.
	damaged = regexp.MustCompile(`^[-+{]?[0-9]\S*$|^[{]?(?:[A-Za-z-]*[0-9]){3}[0-9A-Za-z:}-]{5,}$|^[0-9A-Za-z]{9,}[0-9][A-Za-z][0-9A-Za-z]*$`)
	quoted  = regexp.MustCompile(`^\s*"([^"]|"")*"\s*$`)
	// data matches what no heading is or holds: a NULL, or a long number.
	data = regexp.MustCompile(`(?i)^(null|\\N)$|[0-9]{15}`)
	date = regexp.MustCompile(`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`)
)

func isBlank(line string) bool {
	return strings.TrimFunc(line, func(r rune) bool { return isPadding(r) || strings.ContainsRune(delimiters+`"`, r) }) == ""
}

// mayBeHeading reports whether a cell that is no ID could be part of a title or header.
func mayBeHeading(cell string) bool {
	return date.MatchString(cell) || !damaged.MatchString(cell) && !data.MatchString(cell)
}
