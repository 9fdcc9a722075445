package atomicgen

import "strconv"

// An ID is a 64-bit identifier. Generators and parsers never yield a negative
// one. Its [Layout] gives its bits their meaning.
type ID int64

// ParseID reads an ID in decimal: 1 to 19 digits and nothing else.
func ParseID(s string) (ID, error) {
	if len(s) == 0 || len(s) > 19 {
		return 0, lengthError("ID", s, "1 to 19 digits")
	}
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return 0, characterError("ID", s, i, "a digit")
		}
	}
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return 0, rangeError("ID", s, 63)
	}
	return ID(n), nil
}

// String returns the ID in decimal.
func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// Shard maps the ID evenly to one of n shards, 0 to n-1, which id % n does not.
// The result is the same in every release. It panics if n is less than 1.
func (id ID) Shard(n int) int { return shard(uint64(id), n) }
