// Package integration tests the ID types with the libraries that services pass
// them to. It is a module of its own so that importers inherit none of those.
package integration
