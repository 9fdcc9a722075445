// Package doctest checks that the manual's Go snippets compile, that the names
// in its prose exist, and that its links lead somewhere. It runs the README's
// first program, follows the guides on a real PostgreSQL server, and holds the
// published test vectors to the Go code.
package doctest
