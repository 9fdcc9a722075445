package idfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
)

// maxLine bounds the memory and the time that a file with no line ends can take.
const maxLine = 1 << 20

// ErrLongLine reports a line over 1 MiB.
var ErrLongLine = errors.New("it is over 1 MiB long, so this is no list of IDs")

// decoded returns r as UTF-8. PowerShell writes UTF-16, which without a byte
// order mark shows in the zero half of its first character.
func decoded(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, err := buffered.Peek(2)
	if err != nil && err != io.EOF {
		return nil, err
	}
	order := unicode.LittleEndian
	switch s := string(head); {
	case s == "\x1f\x8b":
		return nil, errors.New("the input is compressed: pipe it through gunzip")
	case len(s) < 2 || s == "\x00\x00":
		return buffered, nil
	case s == "\xfe\xff" || s[0] == 0:
		order = unicode.BigEndian
	case s != "\xff\xfe" && s[1] != 0:
		if head, _ = buffered.Peek(min(buffered.Buffered(), 4)); string(head) == "PK\x03\x04" {
			return nil, errors.New("the input is a zip or xlsx file: save it as CSV")
		}
		return buffered, nil
	}
	return unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(buffered), nil
}

// lines reads lines that end in LF, CRLF or CR.
type lines struct {
	scanner *bufio.Scanner
	number  int64
	afterCR bool
}

func newLines(r io.Reader) *lines {
	l := &lines{scanner: bufio.NewScanner(r)}
	l.scanner.Buffer(make([]byte, 64<<10), maxLine+2)
	l.scanner.Split(l.split)
	return l
}

func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	// Searching in short stretches keeps a file of CRs alone from being
	// scanned to its end for every line.
	for at := start; at < len(data); at += 128 {
		stretch := data[at:min(at+128, len(data))]
		end := bytes.IndexByte(stretch, '\n')
		if end >= 0 {
			stretch = stretch[:end]
		}
		if cr := bytes.IndexByte(stretch, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			l.afterCR = data[at+end] == '\r'
			return at + end + 1, data[start : at+end], nil
		}
	}
	if atEOF && len(data) > start {
		return len(data), data[start:], nil
	}
	return 0, nil, nil
}

// next returns a line that is valid only until the following call.
func (l *lines) next() (string, error) {
	ok := l.scanner.Scan()
	line, err := l.scanner.Bytes(), l.scanner.Err()
	switch l.number++; {
	case errors.Is(err, bufio.ErrTooLong) || len(line) > maxLine:
		return "", fmt.Errorf("line %d: %w", l.number, ErrLongLine)
	case err != nil:
		return "", err
	case !ok:
		return "", io.EOF
	}
	return unsafe.String(unsafe.SliceData(line), len(line)), nil
}
