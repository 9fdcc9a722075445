package drift

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/beevik/ntp"
)

// A server is an NTP server, and what it has asked of us.
type server struct {
	name string
	// A RATE kiss halves the rate of queries, and replies slowly restore it. DENY and RSTR end them.
	every, skip int
	stopped     bool
	last        Sample // stands for the checks that it sits out
}

// maxEvery caps the slowdown, in checks.
const maxEvery = 64

func (s *server) address() string {
	if _, _, err := net.SplitHostPort(s.name); err == nil {
		return s.name
	}
	return net.JoinHostPort(strings.Trim(s.name, "[]"), "123")
}

// valid refuses an empty host, which would quietly mean this machine.
func (s *server) valid() bool {
	host, port, err := net.SplitHostPort(s.address())
	number, portErr := strconv.ParseUint(port, 10, 16)
	_, notIP := netip.ParseAddr(host)
	return err == nil && portErr == nil && number != 0 && host != "" && (notIP == nil || !strings.ContainsAny(host, ":/ "))
}

func (s *server) query(ctx context.Context, timeout time.Duration) Sample {
	if s.stopped || s.skip > 0 {
		s.skip--
		return s.last
	}
	reply, err := exchange(ctx, s.address(), timeout)
	if err == nil {
		err = s.validate(reply)
	}
	if s.last, s.skip = (Sample{Server: s.name, Err: err}), s.every-1; err == nil {
		s.last.Offset, s.last.RTT = reply.ClockOffset, reply.RTT
	}
	return s.last
}

func (s *server) validate(reply *ntp.Response) error {
	if !reply.IsKissOfDeath() {
		s.every = max(s.every-1, 0)
		return reply.Validate()
	}
	switch reply.KissCode {
	case "DENY", "RSTR":
		s.stopped = true
	case "RATE":
		s.every = min(max(2*s.every, 2), maxEvery)
	}
	return fmt.Errorf("%w: kiss-of-death %q", ErrRefused, reply.KissCode)
}

// exchange makes one query. The timeout covers the name lookup too.
func exchange(ctx context.Context, address string, timeout time.Duration) (*ntp.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := ntp.QueryWithOptions(address, ntp.QueryOptions{
		Timeout: timeout,
		Dialer: func(_, remote string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "udp", remote)
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
	})
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("no reply: %w", ctx.Err())
	}
	return reply, err
}
