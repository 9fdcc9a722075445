package anyid

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/atomicgen/atomicgen/internal/typeid"
)

// These are what a sentence puts around an ID. It may have one stop among the closing
// marks. More would be an ellipsis, which shows that the ID has lost its end.
const (
	opening = "([{<\"'`"
	closing = ")]}>\"'`"
	stops   = ".,;:!?"
)

var (
	urlHost = regexp.MustCompile(`://[^/?#]*`)
	urlWord = regexp.MustCompile(`[\w-]+(?:\.\.\.|…)?`)
)

func isURL(s string) bool { return strings.Contains(s, "/") && !strings.ContainsAny(s, " \t") }

// FindTyped returns the different typed IDs, whole or broken, in a URL. For other
// text it returns the one that is left without the punctuation around it, if any is.
func FindTyped(s string) []string {
	if !strings.Contains(s, "_") {
		return nil
	}
	if !isURL(s) {
		return typedAmong([]string{trimPunctuation(s)})
	}
	path := urlHost.ReplaceAllString(s, "/")
	if unescaped, err := url.QueryUnescape(path); err == nil {
		path = unescaped
	}
	return typedAmong(urlWord.FindAllString(path, -1))
}

func trimPunctuation(s string) string {
	s = strings.TrimRight(strings.TrimLeft(s, opening), closing)
	if s != "" && strings.Contains(stops, s[len(s)-1:]) {
		s = strings.TrimRight(s[:len(s)-1], closing)
	}
	return s
}

// typedAmong returns the different words that may be typed IDs. A URL has other words
// with an underscore, such as line_items and page_2. So a short number counts as an
// ID only where there is no longer one.
func typedAmong(words []string) []string {
	const longSuffix = 10
	var long, short []string
	for _, word := range words {
		prefix, suffix, ok := typeid.Split(word)
		switch {
		case !ok || prefix == "" || plainWordChars.hasAll(word) || slices.Contains(long, word) || slices.Contains(short, word):
		case utf8.RuneCountInString(suffix) >= longSuffix:
			long = append(long, word)
		case digits[suffix[0]]: // with no suffix, the word would be a plain one
			short = append(short, word)
		}
	}
	if len(long) > 0 {
		return long
	}
	return short
}
