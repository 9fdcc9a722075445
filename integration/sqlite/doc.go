// Package sqlite tests the ID types on SQLite. It is apart because its driver
// needs cgo, with which every other driver would have to be compiled again.
package sqlite
