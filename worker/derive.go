package worker

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/atomicgen/atomicgen"
)

// kubeRandom matches one of the characters from which Kubernetes makes up names.
const kubeRandom = `[bcdfghjklmnpqrstvwxz24-9]`

var (
	// numbered matches "web-3" and "web03".
	numbered = regexp.MustCompile(`(?:^|[-_])[a-z]*([0-9]+)$`)
	// generated matches random names, in which the last digits are no ordinal.
	generated = regexp.MustCompile(strings.Join([]string{
		`-[bcdfghjklmnpqrstvwxz]` + kubeRandom + `{4}$`,      // any pod whose random ending starts with a letter
		`-` + kubeRandom + `{6,10}-` + kubeRandom + `{5}$`,   // a Deployment's pod
		`^.{58}` + kubeRandom + `{5}$`,                       // a pod whose name was cut to 63 characters
		`^(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-)?[0-9a-f]{12}$`, // a Docker container, or a UUID
	}, "|"))
	// maybeGenerated matches a DaemonSet's or a Job's pod whose random ending is
	// all digits. As an ordinal it would be at least 22,222.
	maybeGenerated = regexp.MustCompile(`-` + kubeRandom + `{5}$`)

	// These match the four numbers of an IPv4 address in a name.
	dashedAddress   = regexp.MustCompile(`^(?:[^.]*[^.0-9])?` + fourNumbers(`[-_]`) + `(?:\.|$)`)
	dottedAddress   = regexp.MustCompile(`^` + fourNumbers(`\.`) + `(?:\.|$)`)
	reversedAddress = regexp.MustCompile(`^` + fourNumbers(`\.`) + `\.(?:in-addr\.arpa|bc\.googleusercontent\.com)$`)
)

// fourNumbers captures each number without its leading zeros.
func fourNumbers(separator string) string {
	const number = `0{0,2}(0|[1-9][0-9]{0,2})`
	return number + strings.Repeat(separator+number, 3)
}

// FromHostname derives a worker ID from a name such as [os.Hostname] returns. A name
// that spells an address, as ip-10-0-1-23.ec2.internal does, gives what [FromIP] gives.
//
// Any other gives the number that ends its first label, as a StatefulSet's pods
// have, or else a hash of the name. A number too large for the layout is an error, but
// the random digits that can end the name of another pod or of a container are hashed.
// A DaemonSet's fluentd-79748 cannot be told from an ordinal, so five digits with no
// 0, 1 or 3 are the number if it fits the layout.
//
// Two hosts can get the same ID: among 1,024, the odds for hashed names are 4%
// at 10 hosts and even at 38. Pass it to [WithPreferred] to make it safe.
func FromHostname(l atomicgen.Layout, name string) (int, error) {
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	if name == "" {
		return 0, errorf(atomicgen.ErrArgument, "the hostname is empty")
	}
	if err := checkWorker(l, 0); err != nil {
		return 0, err
	}
	if addr, err := netip.ParseAddr(spelledAddress(name)); err == nil {
		return FromIP(l, addr)
	}
	label, _, _ := strings.Cut(name, ".")
	if match := numbered.FindStringSubmatch(label); match != nil && !generated.MatchString(label) {
		if worker, err := strconv.Atoi(match[1]); err == nil && worker <= l.MaxWorker() {
			return worker, nil
		}
		if !maybeGenerated.MatchString(label) {
			return 0, errorf(atomicgen.ErrWorkerRange,
				"the number that ends hostname %.64q does not fit layout %s (0 to %d)", name, l, l.MaxWorker())
		}
	}
	sum := sha256.Sum256([]byte(name))
	return lowBits(l, sum[:8]), nil
}

// spelledAddress returns the text that is a valid address if the name spells one.
func spelledAddress(name string) string {
	if match := reversedAddress.FindStringSubmatch(name); match != nil {
		slices.Reverse(match[1:])
		return strings.Join(match[1:], ".")
	}
	for _, form := range []*regexp.Regexp{dashedAddress, dottedAddress} {
		if match := form.FindStringSubmatch(name); match != nil {
			return strings.Join(match[1:], ".")
		}
	}
	if strings.Contains(name, ":") {
		return name
	}
	// A label cannot hold the colons of an IPv6 address, so it has dashes for them.
	label, _, _ := strings.Cut(name, ".")
	return strings.ReplaceAll(label, "-", ":")
}

// FromIP derives a worker ID from the low bits of an IPv4 or IPv6 address.
//
// Hosts get different IDs only if they share a subnet with no more addresses
// than the layout has workers: a /22 for 1,024. Otherwise the odds are those of
// [FromHostname], and so is the remedy.
func FromIP(l atomicgen.Layout, addr netip.Addr) (int, error) {
	if !addr.IsValid() {
		return 0, errorf(atomicgen.ErrArgument, "the IP address is the zero value")
	}
	raw := addr.As16()
	return lowBits(l, raw[8:]), checkWorker(l, 0)
}

func lowBits(l atomicgen.Layout, b []byte) int {
	return int(binary.BigEndian.Uint64(b) & uint64(l.MaxWorker()))
}

// LocalIP returns an address of this machine for [FromIP]: the first global
// unicast IPv4 address, private ones included, or else the first such IPv6
// address. It sends nothing.
func LocalIP() (netip.Addr, error) {
	addrs, err := net.InterfaceAddrs()
	if err != nil {
		return netip.Addr{}, fmt.Errorf("%w: %w", ErrNoAddress, err)
	}
	return chooseIP(addrs)
}

func chooseIP(addrs []net.Addr) (best netip.Addr, err error) {
	for _, a := range addrs {
		prefix, _ := netip.ParsePrefix(a.String())
		if addr := prefix.Addr(); addr.IsGlobalUnicast() && (!best.IsValid() || addr.Is4() && !best.Is4()) {
			best = addr
		}
	}
	if !best.IsValid() {
		return best, ErrNoAddress
	}
	return best, nil
}
