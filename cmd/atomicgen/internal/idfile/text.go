package idfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"

	utf16 "golang.org/x/text/encoding/unicode"
)

// decode turns UTF-16 into UTF-8. PowerShell writes it. Without a byte order
// mark, it shows in the zero half of its first character.
func decode(input io.Reader) (io.Reader, error) {
	r := bufio.NewReader(input)
	if _, err := r.Peek(2); err != nil && err != io.EOF {
		return nil, err
	}
	head, _ := r.Peek(min(r.Buffered(), 4)) // asking for more would stall a live stream
	switch zero := bytes.IndexByte(head, 0); {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return nil, errors.New("the input is compressed: pipe it through gunzip")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return nil, errors.New("the input is a zip or xlsx file: save it as CSV")
	case zero == 0 || bytes.HasPrefix(head, []byte("\xfe\xff")):
		return utf16.UTF16(utf16.BigEndian, utf16.UseBOM).NewDecoder().Reader(r), nil
	case zero == 1 || bytes.HasPrefix(head, []byte("\xff\xfe")):
		return utf16.UTF16(utf16.LittleEndian, utf16.UseBOM).NewDecoder().Reader(r), nil
	}
	return r, nil
}

func trim(s string) string { return strings.TrimFunc(s, isPadding) }

func isPadding(r rune) bool {
	const byteOrderMark, zeroWidthSpace, dosEndOfFile = '\ufeff', '\u200b', '\x1a'
	return unicode.IsSpace(r) || r == byteOrderMark || r == zeroWidthSpace || r == dosEndOfFile
}

func isDelimiter(r rune) bool { return strings.ContainsRune(delimiters, r) }

// isBare reports whether s starts and ends with a letter or digit. Most lines do,
// and skipping the work of cleaning them matters to the speed of an audit.
func isBare(s string) bool {
	isAlphanumeric := func(c byte) bool { return '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' }
	return s != "" && isAlphanumeric(s[0]) && isAlphanumeric(s[len(s)-1])
}

var emptyQuotes = regexp.MustCompile(`^(""[,;\t])+|([,;\t]"")+$`)

// onlyCell strips the empty cells and borders around a line's one value.
func onlyCell(line string) string {
	if isBare(line) {
		return line
	}
	if strings.Contains(line, `""`) {
		line = emptyQuotes.ReplaceAllString(line, "")
	}
	return Clean(strings.TrimFunc(line, func(r rune) bool { return isPadding(r) || isDelimiter(r) }))
}

func isBlank(line string) bool { return onlyCell(line) == "" }

// quotes include the marks that make a spreadsheet keep a number as text.
var quotes = [][2]string{{`"`, `"`}, {`="`, `"`}, {"'", "'"}, {"'", ""}, {"“", "”"}, {"‘", "’"}}

// Clean strips the spaces and quotes around an ID.
func Clean(s string) string {
	if isBare(s) {
		return s
	}
	s = trim(s)
	for _, pair := range quotes {
		if inner, ok := strings.CutPrefix(s, pair[0]); ok && strings.HasSuffix(inner, pair[1]) {
			return Clean(strings.TrimSuffix(inner, pair[1]))
		}
	}
	return s
}
