package anyid

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// opening and closing are what a sentence puts around an ID. An ellipsis is
	// not among them, since it shows that the ID has lost its end.
	opening = regexp.MustCompile("^[(\\[{<\"'`]+")
	closing = regexp.MustCompile("[)\\]}>\"'`]*[.,;:!?]?[)\\]}>\"'`]*$")

	urlHost = regexp.MustCompile(`://[^/?#]*`)
	urlWord = regexp.MustCompile(`[\w-]+(?:\.\.\.|…)?`)

	// A URL has other words with an underscore, such as line_items and page_2. So a
	// short number counts as an ID only in a URL that has no longer one.
	longTyped  = regexp.MustCompile(`^` + prefixPattern + `_[^_]{10,}$`)
	shortTyped = regexp.MustCompile(`^` + prefixPattern + `_[0-9][^_]*$`)
	plainWord  = regexp.MustCompile(`^[a-z_-]*$`)
)

func isURL(s string) bool { return strings.Contains(s, "/") && !strings.ContainsAny(s, " \t") }

// FindTyped returns the different typed IDs, whole or broken, in a URL. For other
// text it returns the one that is left without the punctuation around it, if any is.
func FindTyped(s string) []string {
	if !strings.Contains(s, "_") {
		return nil
	}
	if !isURL(s) {
		return typedAmong([]string{closing.ReplaceAllString(opening.ReplaceAllString(s, ""), "")})
	}
	path := urlHost.ReplaceAllString(s, "/")
	if unescaped, err := url.QueryUnescape(path); err == nil {
		path = unescaped
	}
	return typedAmong(urlWord.FindAllString(path, -1))
}

func typedAmong(words []string) (found []string) {
	for _, form := range []*regexp.Regexp{longTyped, shortTyped} {
		for _, word := range words {
			if form.MatchString(word) && !plainWord.MatchString(word) && !slices.Contains(found, word) {
				found = append(found, word)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}
