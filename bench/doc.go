// Package bench compares atomicgen with its peers. It is a module of its own,
// so that importers of atomicgen never require them.
//
// Each benchmark has one sub-benchmark for each implementation, named impl=.
package bench
