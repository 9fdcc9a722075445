package worker

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen"
)

// A host's worker ID must not change with an upgrade.
func TestFromHostname(t *testing.T) {
	for name, want := range map[string]int{
		"orders-0": 0, "orders-1023": 1023, "Web03.example.com": 3, "db-7.db.ns9.svc.": 7, "12": 12, "prod-web03": 3, "api-7d9f8b6c5-bcdf7": 914,
		"laptop": 823, "LAPTOP": 823, "api-7d9f8b6c5-x2k47": 291, "3f4a9c812345": 945,
	} {
		if got, err := FromHostname(atomicgen.Snowflake, name); got != want || err != nil {
			t.Errorf("%s is worker %d, %v; want %d", name, got, err, want)
		}
	}
	for _, name := range []string{"orders-1024", "orders-10000", "web2048", "orders-99999999999999999999"} {
		wantError(t, errOf(FromHostname(atomicgen.Snowflake, name)), atomicgen.ErrWorkerRange)
	}
	wantError(t, errOf(FromHostname(atomicgen.Snowflake, "")), atomicgen.ErrArgument)
	wantError(t, errOf(FromHostname(atomicgen.Layout{}, "a")), atomicgen.ErrLayout)
}

func TestAHostnameThatSpellsAnAddress(t *testing.T) {
	for addr, names := range map[string]string{
		"10.0.1.23": `ip-10-0-1-23.ec2.internal IP-10-0-1-23 ip-010-000-001-023 host10-0-1-23 rack7-10-0-1-23 10-0-1-23.default.pod.cluster.local.
			10.0.1.23 10.0.1.23.nip.io 23.1.0.10.in-addr.arpa. 23.1.0.10.bc.googleusercontent.com ::ffff:10.0.1.23`,
		"10.0.2.23":      "ip-10-0-2-23.ec2.internal",
		"203.0.113.255":  "ec2-203-0-113-255.compute-1.amazonaws.com",
		"2001:db8::1:23": "2001:db8::1:23 2001-db8--1-23.default.pod.cluster.local",
	} {
		for name := range strings.FieldsSeq(names) {
			for _, l := range []atomicgen.Layout{atomicgen.Snowflake, atomicgen.Sonyflake, atomicgen.JS53} {
				want, _ := FromIP(l, netip.MustParseAddr(addr))
				if got, err := FromHostname(l, name); got != want || err != nil {
					t.Errorf("%s is worker %d of %s, %v; want %d", name, got, l, err, want)
				}
			}
		}
	}
	for _, name := range []string{"web-0-1-23", "web-2024-01-02-23", "ip-10-0-256-23", "web-23.10-0-1-5.example.com"} {
		if got, err := FromHostname(atomicgen.Snowflake, name); got != 23 || err != nil {
			t.Errorf("%s, which spells no address, is worker %d, %v", name, got, err)
		}
	}
}

func TestGeneratedHostnamesHash(t *testing.T) {
	random := func(alphabet string, length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabet[rand.IntN(len(alphabet))]
		}
		return string(text)
	}
	names := []string{"api-7d9f8b6c5-79748", "fluentd-79748", "123456789012", "abcdefabcd12", "0e3f9a52-1c7b-4d6e-8f20-123456789012"}
	for range 2000 {
		ending := random("bx2456789", 5) // far more digits than real ones have
		names = append(names, "api-"+random("bcdf456789", 10)+"-"+ending, fmt.Sprint("backup-", 29_000_000+rand.IntN(1e6), "-", ending),
			strings.Repeat("a", 55)+"-57"+ending, random("af0123456789", 12))
	}
	for _, name := range names {
		sum := sha256.Sum256([]byte(name))
		if got, err := FromHostname(atomicgen.Snowflake, name); got != int(sum[6]&3)<<8|int(sum[7]) || err != nil {
			t.Fatalf("%s is worker %d, %v; want its hash", name, got, err)
		}
	}
}

// Five digits could be random or an ordinal. Where they fit, the rest of the name decides.
func TestFiveDigitsInAWideLayout(t *testing.T) {
	for name, ordinal := range map[string]bool{"node-24567": true, "api-7d9f8b6c5-24567": false} {
		if got, err := FromHostname(atomicgen.Sonyflake, name); (got == 24567) != ordinal || err != nil {
			t.Errorf("%s is worker %d, %v", name, got, err)
		}
	}
}

func TestFromIP(t *testing.T) {
	for addr, want := range map[string]int{"192.0.2.7": 2<<8 | 7, "::ffff:192.0.2.7": 2<<8 | 7, "2001:db8::abcd": 0x3cd} {
		if got, err := FromIP(atomicgen.Snowflake, netip.MustParseAddr(addr)); got != want || err != nil {
			t.Errorf("%s is worker %d, %v; want %d", addr, got, err, want)
		}
	}
	wantError(t, errOf(FromIP(atomicgen.Snowflake, netip.Addr{})), atomicgen.ErrArgument)
}

func TestChooseIP(t *testing.T) {
	var addrs []net.Addr
	for _, c := range [][2]string{
		{"127.0.0.1", "invalid IP"}, {"fe80::1", "invalid IP"}, {"2001:db8::1", "2001:db8::1"}, {"192.0.2.7", "192.0.2.7"}, {"192.0.2.8", "192.0.2.7"},
	} {
		ip := netip.MustParseAddr(c[0])
		addrs = append(addrs, &net.IPNet{IP: ip.AsSlice(), Mask: net.CIDRMask(8, ip.BitLen())})
		if got, err := chooseIP(addrs); got.String() != c[1] || got.IsValid() != (err == nil) {
			t.Errorf("chose %s, %v from %v", got, err, addrs)
		}
	}
}
