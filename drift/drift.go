// Package drift measures how far off the machine's clock is, and notices when it
// jumps. [Check] measures once, and [Start] returns a [Monitor] that keeps measuring.
// Nothing in the package sets the clock.
//
// Leased IDs stay unique under a wrong clock. But they show wrong times, IDs from
// different machines sort in the wrong order, and a lease can lose its worker ID.
//
// # With NTP servers
//
// Name the servers with [WithServers]. There is no default, because public pools do
// not allow a product to ship with their names. The clock's offset is the median of
// the servers' valid replies.
//
// A server can refuse a client with a "kiss-of-death" reply. If its code is RATE, a
// monitor asks that server less often. If it is DENY or RSTR, the monitor stops asking.
//
// # Without NTP servers
//
// With no servers, the package asks the Linux kernel what it knows of its own clock.
// Under a seccomp filter it asks only if it is given [WithAdjtimex], and otherwise
// the state is unknown.
//
// The kernel keeps a maximum error and an estimated error. If the maximum has reached
// 16 s, the clock is unsynchronised and the state is a warning. timedatectl uses the
// same test, which works for chrony with or without rtcsync. Otherwise the state
// depends on the estimated error. Once a time daemon has died, the maximum grows by
// 0.5 ms a second, so it takes up to 9 hours to reach 16 s.
package drift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Match these with [errors.Is].
var (
	// ErrNoAnswer reports that no server gave a valid reply.
	ErrNoAnswer = errors.New("drift: no NTP server gave a valid reply")
	// ErrRefused reports a server's kiss-of-death: a request to slow down or stop.
	ErrRefused = errors.New("drift: the server refuses queries")
	// ErrServerUnsynchronised reports a server that answers, but has no good time to give.
	ErrServerUnsynchronised = errors.New("drift: the server's own clock is not synchronised")
	// ErrFiltered reports that the kernel was not asked, because a seccomp filter
	// might kill the process for it. See [WithAdjtimex].
	ErrFiltered = errors.New("drift: the kernel was not asked, since a seccomp filter may kill a process that calls adjtimex")
	// ErrUnsynchronised reports that no time daemon is steering the kernel's clock.
	ErrUnsynchronised = errors.New("drift: the kernel's clock is not synchronised")
)

// A State is a verdict on the clock. Higher is worse, and the zero State is not healthy.
type State int

// The states.
const (
	Healthy State = iota - 1
	// Unknown means that nothing could be measured.
	Unknown
	Warning
	Critical
)

// String returns the state's name in lower case.
func (s State) String() string {
	if s < Healthy || s > Critical {
		return fmt.Sprintf("State(%d)", int(s))
	}
	return [...]string{"healthy", "unknown", "warning", "critical"}[s-Healthy]
}

// A Report is the outcome of one check.
type Report struct {
	State State
	// Offset is the median of the valid samples: server time minus local time.
	// It means something only if Measured is true.
	Offset   time.Duration
	Measured bool
	// Samples has one entry for each server.
	Samples []Sample
	// Kernel is set if there were no servers and the kernel could be asked.
	Kernel *Kernel
	// Err says why nothing was measured, or that the kernel is unsynchronised.
	Err error
}

// A Sample is one server's answer.
type Sample struct {
	Server string
	// Offset is server time minus local time, and is accurate to half of RTT.
	Offset, RTT time.Duration
	// Err is why there is no valid answer.
	Err error
}

// Kernel is the kernel's own view of its clock, as its time daemon last set it.
type Kernel struct {
	Synchronised bool
	// EstimatedError is the daemon's estimate. MaxError is a bound, which grows
	// between the daemon's updates.
	EstimatedError, MaxError time.Duration
}

// Check measures the clock once. It is Critical beyond 5 s unless
// [WithThresholds] says otherwise. The error is for bad options: an
// unreachable server gives a Report that is Unknown.
func Check(ctx context.Context, opts ...Option) (Report, error) {
	c, err := newConfig(5*time.Second, 5*time.Second, opts)
	if err != nil {
		return Report{}, err
	}
	return c.check(ctx), nil
}

func (c *config) check(ctx context.Context) Report {
	if len(c.servers) == 0 {
		return c.checkKernel()
	}
	r := Report{Samples: make([]Sample, len(c.servers))}
	var wg sync.WaitGroup
	for i, s := range c.servers {
		wg.Go(func() { r.Samples[i] = s.query(ctx, c.timeout) })
	}
	wg.Wait()

	var offsets []time.Duration
	var failures []error
	for _, s := range r.Samples {
		if s.Err == nil {
			offsets = append(offsets, s.Offset)
		} else {
			failures = append(failures, fmt.Errorf("%s: %w", s.Server, s.Err))
		}
	}
	if len(offsets) == 0 {
		r.Err = fmt.Errorf("%w: %w", ErrNoAnswer, errors.Join(failures...))
		return r
	}
	slices.Sort(offsets)
	low, high := offsets[(len(offsets)-1)/2], offsets[len(offsets)/2]
	r.Offset, r.Measured = low+(high-low)/2, true
	// Two servers that are far out either way must not average to healthy.
	r.State = max(c.stateOf(low), c.stateOf(high))
	return r
}

func (c *config) checkKernel() Report {
	k, err := c.kernel(c.adjtimexIsSafe)
	switch {
	case err != nil:
		return Report{Err: err}
	case !k.Synchronised:
		return Report{State: Warning, Kernel: &k, Err: ErrUnsynchronised}
	}
	return Report{State: c.stateOf(k.EstimatedError), Kernel: &k}
}

func (c *config) stateOf(offset time.Duration) State {
	switch {
	case offset.Abs() > c.critical:
		return Critical
	case offset.Abs() > c.warning:
		return Warning
	}
	return Healthy
}
