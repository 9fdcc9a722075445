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
	// It is asked at one check in period. A RATE kiss-of-death doubles that,
	// and each good reply takes one off. DENY and RSTR stop the queries.
	period, checksToSkip int
	stopped              bool
	last                 Sample // stands for the checks that it sits out
}

// maxPeriod caps the slowdown, in checks.
const maxPeriod = 64

func (s *server) address() string {
	if _, _, err := net.SplitHostPort(s.name); err == nil {
		return s.name
	}
	return net.JoinHostPort(strings.Trim(s.name, "[]"), "123")
}

// valid refuses an empty host, which would quietly mean this machine.
func (s *server) valid() bool {
	host, port, err := net.SplitHostPort(s.address())
	if err != nil || host == "" {
		return false
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return false
	}
	_, err = netip.ParseAddr(host)
	return err == nil || !strings.ContainsAny(host, ":/ ")
}

func (s *server) query(ctx context.Context, timeout time.Duration) Sample {
	if s.stopped || s.checksToSkip > 0 {
		s.checksToSkip--
		return s.last
	}
	reply, err := exchange(ctx, s.address(), timeout)
	if err == nil {
		err = s.validate(reply)
	}
	s.checksToSkip = s.period - 1
	s.last = Sample{Server: s.name, Err: err}
	if err == nil {
		s.last.Offset, s.last.RTT = reply.ClockOffset, reply.RTT
	}
	return s.last
}

func (s *server) validate(reply *ntp.Response) error {
	const unsynchronisedStratum = 16
	switch code := reply.KissCode; {
	case code == "DENY", code == "RSTR":
		s.stopped = true
	case code == "RATE":
		s.period = min(max(2*s.period, 2), maxPeriod)
	case !reply.IsKissOfDeath(), code == "", code == "INIT", code == "STEP":
		// Without the time, chronyd and ntpd also reply in the shape of a kiss-of-death.
		s.period = max(s.period-1, 0)
		if reply.IsKissOfDeath() || reply.Leap == ntp.LeapNotInSync || reply.Stratum >= unsynchronisedStratum {
			return ErrServerUnsynchronised
		}
		return reply.Validate()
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
