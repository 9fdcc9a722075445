// Package fleettest runs many leases on real servers that forget or are crowded,
// and beside an earlier release. It is apart from package worker so that not
// even that package's tests link the drivers.
package fleettest
