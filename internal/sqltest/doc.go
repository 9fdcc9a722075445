// Package sqltest tests the ID types against a real PostgreSQL. It is apart
// from the root package so that not even that package's tests import a driver.
package sqltest
