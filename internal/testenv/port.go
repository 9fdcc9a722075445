package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// Ports come from below the kernel's ephemeral range, so no outgoing connection
// can take one while its server is down.
const firstPort, ports = 10000, 10000

// FreeAddr returns a loopback address that stays reserved until the test ends.
// The reservation is a listener on the port 10,000 above, which the tests of
// every package, in other processes too, take first.
func FreeAddr(t testing.TB) string {
	t.Helper()
	addr := func(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
	for range 1000 {
		port := firstPort + rand.IntN(ports)
		reservation, err := net.Listen("tcp", addr(port+ports))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = reservation.Close() })
		if probe, err := net.Listen("tcp", addr(port)); err == nil {
			Check(t, probe.Close())
			return addr(port)
		}
	}
	t.Fatal("no free port on loopback")
	return ""
}
