package idfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

const maxRow = 1 << 20 // bounds the memory that a missing line end or closing quote can take

// lines cuts text into lines, whatever ends them, and counts them.
type lines struct {
	last int64 // the number of the latest line
	err  error // why the lines ended before the input did

	scanner *bufio.Scanner
	unread  string // lines that the scanner has already given
}

func newLines(text io.Reader) *lines {
	l := &lines{scanner: bufio.NewScanner(text)}
	l.scanner.Buffer(make([]byte, 64<<10), maxRow+len("\r\n"))
	l.scanner.Split(scanLines)
	return l
}

func (l *lines) nextLine() (line string, ok bool) {
	if l.unread == "" {
		more := l.scanner.Scan()
		if l.err = l.scanner.Err(); errors.Is(l.err, bufio.ErrTooLong) {
			l.err = errLongLine
		}
		if !more || l.err != nil { // a failed read may leave half of an ID
			return "", false
		}
		l.unread = strings.ReplaceAll(strings.ReplaceAll(l.scanner.Text(), "\r\n", "\n"), "\r", "\n")
	}
	l.last++
	line, l.unread, _ = strings.Cut(l.unread, "\n")
	return strings.TrimPrefix(line, "\ufeff"), true // joined files have a byte order mark at each seam
}

// putBack makes the latest lines the next ones again.
func (l *lines) putBack(text string) {
	l.unread = text + "\n" + l.unread
	l.last -= int64(strings.Count(text, "\n")) + 1
}

// scanLines is a bufio.SplitFunc for as many whole lines as have arrived. Scanning
// and copying them one by one makes an audit a third slower.
func scanLines(data []byte, atEOF bool) (advance int, lines []byte, err error) {
	end := len(data)
	if !atEOF { // a last CR may be half of a CRLF
		end = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}
