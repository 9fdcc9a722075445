package idfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"

	utf16 "golang.org/x/text/encoding/unicode"
)

// The cases write @ and # for these two IDs.
var expand = strings.NewReplacer("@", "676996931091701602", "#", "676996931091701603").Replace

func read(input io.Reader, column string) (items, notes string, err error) {
	err = Read(input, Options{Column: column, Note: func(s string) { notes += s + "\n" }}, func(item Item) error {
		if item.Err != nil {
			items += fmt.Sprintf("line %d: %v; ", item.Line, item.Err)
		} else {
			items += item.Value.String() + " "
		}
		return nil
	})
	return items, notes, err
}

func TestSavedFormsReadAsACleanFile(t *testing.T) {
	for _, c := range []struct{ input, column, note string }{
		{"@\n#\n", "", ""},
		{"@\r\n#", "", ""},
		{"@\r#\r", "", ""},
		{"\ufeff@\n\ufeff#\n", "", ""},
		{" @ \n\t#\u00a0\n", "", ""},
		{"\"@\"\n'#'\n", "", ""},
		{"=\"@\"\n'#\n", "", ""},
		{"@,\n\"#\";;\n", "", ""},
		{"\n@\n \n,,\n#\n\x1a", "", "4 blank"},
		{"id\n@\n#\n", "", `line 1: skipped the heading "id"`},
		{"Description\n@\n#\n", "", "heading"}, // which is valid Base58
		{"Orders, exported 2025-06-01\n\nid64\n@\nid64\n#\n", "", "line 5: skipped the repeated heading"},
		{"   id   \n--------\n @\n #\n(2 rows)\n\n", "", `line 5: skipped the footer "(2 rows)"`},
		{"+----+\n| id |\n+----+\n| @ |\n| # |\n+----+\n2 rows in set (0.00 sec)\n", "", "rule"},
		{" n | id \n---+----\n 1 | @\n \" | #\n 3 |   \n(3 rows)\n", "id", "1 row(s) with an empty ID cell"},
		{"| n | id |\n|---|---:|\n| 1 | @ |\n| 2 | # |\n", "2", "rule"},
		{"```csv\n@\n#\n```\n", "", "rule"},
		{"CustomerRef\n@\nCustomerRef\n#\n", "", "repeated"},
		{"2025-06-01\nAccountKey1\n@\n#\n", "", "heading"},
		{"S3ObjectKey\nSha256Hash\nAddress1Line\norders_2025-06-01\norders2025.csv\n@\n#\n", "", "line 5: skipped the heading"},
		{"name,id\n\nLee, \"@\" \n\nKim,#\n\n", "id", "3 blank"},
		{"\"Lee\";@\n\"Kim\";#\n", "2", ""},
		{"n,\"Order\nid\"\n1,@\n2,#\n", "order id", "heading"},
		{"\"Q3\" orders, final\nLee,@\nKim,#\n", "2", "heading"},
		{"tags,id\na|1|b,@\nb|2|c,#\n", "2", "heading"},
		{"order_id\norder_@\nline_item_#\n", "", "heading"},
		{"column_1\n@\n#\n", "", `line 1: skipped the heading "column_1"`},
		{"column_1,column_2\nLee,order_@\nKim,order_#\n", "2", "line 1: skipped the heading"},
		{"id\n@\n#\n", "id", "heading"},
		{"@\n#\n", "1", ""},
		{"\"@\",\"\"\n\"\",\"\"\n\"\",\"#\"\n", "", "1 blank"},
		{"\"=\"\"@\"\"\"\n#\n", "", ""},
		{"\"Order\ndate\",id\n1,@\n\"Order\ndate\",id\n2,#\n", "id", "line 4: skipped the repeated heading"},
		// No first row is taken for a heading.
		{"\"two\nlines\",@\nKim,#\n", "2", ""},
		{"Lee,\"a, b\nc\",@\nKim,d,#\n", "3", ""},
		{"n;note;id\n1;\"a\n\nb\nc\";@\n2;d;#\n", "3", `heading "n;note;id"`},
		{"\"" + strings.Repeat("line\n", 2*maxHeadings) + "\"\t@\nKim\t#\n", "2", ""},
		{"@,\"two\nlines\"\n#,Kim\n", "1", ""},
		{"3 rows in set,@\nKim,#\n", "2", ""},
		{"name,ID\n\"Lee, \"\"A\"\"\",@\n\"two\nlines\", \"#\"\n", "id", "heading"},
		{"size,name,id\n5\" pipe,\"Lee, A\",@\nAl \"Big\" Lee,\"Kim, B\",\"#\"\n", "id", "heading"},
		{"name,size,id\n\"Lee, A\",5\" pipe,@\n\"Kim, B\" ,\"5\" pipe\",=\"#\"\n", "id", "heading"},
		{"size;name;id\n5\" pipe;\"two\nlines\";@\n1;\"two\nlines\" ;\"#\" \n", "id", "heading"},
		{"id\n@" + strings.Repeat(",x\"", 500) + "\n#\n", "id", "heading"},
		{"name,id,size\n\"two\nlines\",@,5\" pipe\n\"Al \"Big\" Lee\",#,\"two\nlines\"\n", "id", "heading"},
		{"Report\nsep=;\nprice;id\n1,5;@\n;;\n2,5;#;\n", "id", "sep=;"},
		{"price;id\n1,5;@\n2,5;#\n", "2", "heading"},
		{"\ufeff\"id\"\tsize\n@\t5\" pipe\n#\n", "id", "heading"},
	} {
		for _, encode := range []func(string) (string, error){
			func(s string) (string, error) { return s, nil },
			utf16.UTF16(utf16.LittleEndian, utf16.UseBOM).NewEncoder().String,
			utf16.UTF16(utf16.BigEndian, utf16.UseBOM).NewEncoder().String,
			utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM).NewEncoder().String,
		} {
			input, _ := encode(expand(c.input))
			items, notes, err := read(iotest.OneByteReader(strings.NewReader(input)), c.column)
			if items != expand("@ # ") || err != nil || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("%q gave %s, %v; notes: %s", input, items, err, notes)
			}
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for _, c := range []struct{ input, column, want string }{
		{"12x4\n@\n", "", "line 1: atomicgen: parse ID"},
		{"jeScHwzWnNz3fb1M6o\n@\n", "", "line 1: atomicgen: parse Kairos"},
		{"@\r\n\r\nid\r\n", "", "line 3: "},
		{"id\n6.76997E+17\n", "", `line 2: "6.76997E+17": a spreadsheet has rounded`},
		{"6,76997E+17\n", "", "spreadsheet"},
		{"n;id\n1;6,76997E+17\n", "2", "spreadsheet"},
		{"@.0\n", "", "spreadsheet"},
		{"order_id\nn/a\n@\n", "", "line 2: atomicgen: parse ID"},
		{"a|1|b,@\n", "2", "any of"},
		{"id\tnote\n@\t\"hello\n#\tx\n#\t27\"\n", "id", "its columns"},
		{" name | id\n al | 7\n(1 row)\n", "", "--column"},
		{"@ x\n@\n", "", "line 1: \"@ x\" has length"},
		{"\\xabc\n@\n", "", "line 1: \"\\\\xabc\" is no binary ID"},
		{"order_24xj3SRyHkFzqvwM3\n@\n", "", `line 1: after the prefix "order"`},
		{"NULL\n@\n", "", "line 1: atomicgen: parse ID"},
		{"a,id,n\n@,2\n", "id", "its columns"},
		{"@\nDescription\n", "", "line 2: \"Description\" looks like a word"},
		{"garbage\n", "", "no IDs"},
		{strings.Repeat("x y\n", 3) + "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n@\n", "", "line 13: "},
		{"name,id\nLee,@\n", "", "line 2: \"Lee,@\": it has several columns"},
		{"@\n1,2\n", "", "line 2: "},
		{"name,id\nLee,@\n", "key", `no header names a column "key"`},
		{"id,id\n@,#\n", "id", "two columns"},
		{"name,id\nLee,@\n", "3", "no IDs"},
		{"name,id\nLee,oops\n", "id", "line 2: "},
		{"name,id\nLee\n", "id", "line 2: \"Lee\": its columns"},
		{"price,id\n1,5,@\n", "id", "its columns"},
		{"name,id\n\"Lee,@\nKim,#\n", "id", "line 2: a quote opens"},
		{"name,id\n\"Lee,@\nK\"im,#\n", "id", "line 2: a quote opens"},
		{"name,id\nLee,\"12\"34\n", "id", "line 2: a quote opens"},
		{"name,id\nLee,\"1,@\" \n", "id", "line 2: "},
		{"@\n\"Lee,#\n", "", "line 2: "},
		{"id,name\n@,\"Lee\n\"#\",Kim\n", "id", "line 2: a quote opens"},
		{"@\n\x1b[2Jx\n", "", `"\x1b[2Jx"`},
		{"\x1b]0;x\a\n@\n", "", `"\x1b]0;x\a"`},
		{"\"Lee,@\nKim,#\n", "2", "line 1: a quote opens"},
		{"\"Lee,@\nKim\",n/a\nAl,#\n", "2", "inside a quoted title"},
		{"name,id\n\"\nKim,@\nAl\",#\n", "id", "its columns"},
		{"Lee,@\nname,id\nKim,@\n", "id", "above the header"},
		{"name,id\n\"Big\" Al,@\nKim,#\n", "id", "line 2: a quote opens"},
		{"name,id,n\n\"Big\" Al,@,\"x\",#\n", "id", "line 2: a quote opens"},
		{"\"Big\" Al,0JS9D3WVW07V2\nKim,#\n", "2", "inside a quoted title"},
		{"id,\"Big\" Al,n\n@,x,1\n", "id", "line 1: a quote opens"},
		{"name,id\n\nLee,@\n\"" + strings.Repeat(strings.Repeat("x", 1<<10)+"\n", 1<<11) + "\",#\n", "id", "line 4: a quote opens"},
		{"5\" pipe;\"two\nlines\";@\n1;x;#\n", "3", "inside a quoted title"},
		{"f81d4fae-7dec-11\n@\n", "", "line 1: atomicgen: parse ID"},
		{"order_04xj3sryhk…\n@\n", "", "line 1: after the prefix"},
		{"P4BYZMGMFT9STCE\n@\n", "", "line 1: atomicgen: parse ID"},
		{"sku_1\n@\n", "", "may be a header or an ID"},
		{"order_1,Lee\nuser_2,Kim\n", "1", "may be a header or an ID"},
		{"PK\x03\x04", "", "xlsx"},
		{"\x1f\x8b\x08", "", "gunzip"},
	} {
		items, notes, err := read(strings.NewReader(expand(c.input)), c.column)
		if got := fmt.Sprint(items, err, notes); !strings.Contains(got, expand(c.want)) {
			t.Errorf("%q gave %s, want %q", c.input, got, c.want)
		}
	}
}

func TestEmptyInputsAreFine(t *testing.T) {
	for input, column := range map[string]string{"": "", "\n": "", " id \n----\n(0 rows)\n": "", "name,id\n": "id", "id\n": ""} {
		if items, _, err := read(strings.NewReader(input), column); items != "" || err != nil {
			t.Errorf("%q gave %s, %v", input, items, err)
		}
	}
}

func TestLetterlessIDInARun(t *testing.T) {
	if items, _, _ := read(strings.NewReader("000000000000Z\n0000000000010\n32\n0000000000010\n"), ""); items != "31 32 32 10 " {
		t.Errorf("got %s", items)
	}
}

func TestShortPrefixedIDsAreNoHeading(t *testing.T) {
	for input, want := range map[string]string{"order_1\n": "1 ", "order_1\norder_2\norder_3\n": "1 2 3 ", "column_1\norder_2\norder_3\n": "2 3 ", "id\norder_2\nuser_3\n": "2 3 "} {
		if items, _, err := read(strings.NewReader(input), ""); items != want || err != nil {
			t.Errorf("%q gave %s, %v", input, items, err)
		}
	}
}

// A live stream has its next line only once the last one has been handled.
func TestReadNeverLooksAhead(t *testing.T) {
	for _, c := range []struct{ input, column string }{
		{"@\n#\n", ""},
		{"name,id\n\"two\nlines\",@\n5\" pipe,#\n", "id"},
		{"\"Lee\";@\n\"Kim\";#\n", "2"},
	} {
		input, items := expand(c.input), 0
		stream := strings.NewReader(input)
		err := Read(iotest.OneByteReader(stream), Options{Column: c.column, Note: func(string) {}}, func(item Item) error {
			items++
			if taken := input[:len(input)-stream.Len()]; !strings.HasSuffix(taken, item.Value.String()+"\n") {
				t.Errorf("%v came after %q was read", item.Value, taken)
			}
			return nil
		})
		if err != nil || items != 2 {
			t.Errorf("%q gave %d items, %v", input, items, err)
		}
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return copy(p, strings.Repeat("1", len(p))), nil
}

func TestLongLineIsRefusedEarly(t *testing.T) {
	var input endless
	if _, _, err := read(&input, ""); !errors.Is(err, errLongLine) || input.read > 2*maxRow {
		t.Errorf("%v after %d bytes", err, input.read)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(expand("name,id\r\n\"a\nb\",@\n"), "id")
	f.Add(expand(" id \n----\n @\n(1 row)\n"), "")
	f.Add("\xff\xfe1\x00\n\x00", "1")
	f.Fuzz(func(t *testing.T, input, column string) {
		items, notes, err := read(strings.NewReader(input), column)
		if said := fmt.Sprint(items, notes, err); strings.ContainsFunc(said, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("a control character was echoed: %q", said)
		}
	})
}

// No form should cost much more than plain lines do, however bad it is.
func BenchmarkRead(b *testing.B) {
	for _, c := range []struct{ name, head, line, column string }{
		{"plain", "", "@\n", ""},
		{"psql", " id\n----\n", " @\n", ""},
		{"csv", "name,id\n", "\"Lee, A\",\"@\"\n", "id"},
		{"uuid", "", "f81d4fae-7dec-11d0-a765-00a0c91e6bfa\n", ""},
		{"stray quotes", "size,name,id\n", "5\" pipe,\"Lee, A\",=\"@\"\n", "id"},
		{"bad", "@\n", "@x\n", ""},
		{"prose", "@\n", "not an ID at all, this line\n", ""},
		{"reopening quotes", "name,id\n\"a\n", "\",x\"y,\"\n", "id"},
	} {
		input := expand(c.head + strings.Repeat(c.line, 10_000))
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				_ = Read(strings.NewReader(input), Options{Column: c.column, Note: func(string) {}}, func(Item) error { return nil })
			}
		})
	}
}
