package idfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode"

	utf16 "golang.org/x/text/encoding/unicode"
)

// asUTF8 decodes UTF-16, which PowerShell writes. Without a byte order mark, it
// shows in the zero half of its first character.
func asUTF8(input io.Reader) (io.Reader, error) {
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

// scanBlocks is a bufio.SplitFunc for as many whole lines as have arrived.
func scanBlocks(data []byte, atEOF bool) (advance int, block []byte, err error) {
	end := len(data)
	if !atEOF { // a last CR may be half of a CRLF
		end = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

func isPadding(r rune) bool {
	const byteOrderMark, zeroWidthSpace, dosEndOfFile = '\ufeff', '\u200b', '\x1a'
	return unicode.IsSpace(r) || r == byteOrderMark || r == zeroWidthSpace || r == dosEndOfFile
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z'
}

func isBlank(line string) bool {
	return !strings.ContainsFunc(line, func(r rune) bool { return !isPadding(r) && !isDelimiter(r) && r != '"' })
}

// quotes include the marks that make a spreadsheet keep a number as text.
var quotes = [][2]string{{`"`, `"`}, {`="`, `"`}, {"'", "'"}, {"'", ""}, {"“", "”"}, {"‘", "’"}}

// Clean strips the spaces and quotes around an ID.
func Clean(s string) string {
	for s != "" && (!isAlphanumeric(s[0]) || !isAlphanumeric(s[len(s)-1])) {
		inner := unquote(strings.TrimFunc(s, isPadding))
		if inner == s {
			break
		}
		s = inner
	}
	return s
}

func unquote(s string) string {
	for _, pair := range quotes {
		if inner, ok := strings.CutPrefix(s, pair[0]); ok && strings.HasSuffix(inner, pair[1]) {
			return strings.TrimSuffix(inner, pair[1])
		}
	}
	return s
}
