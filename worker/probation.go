package worker

import (
	"context"
	"fmt"
	"log/slog"
	"time"
)

// A cause is why a claim waits. A quarantine stores one of the first three.
type cause string

const (
	newNamespace cause = "new"
	newHistory   cause = "history"
	rolledBack   cause = "rollback"
	newClaim     cause = "claim"
	lossyStore   cause = "lossy"
	strictClock  cause = "strict"
	maybeAlive   cause = "alive"
)

// explain completes the sentence "the claim waits because".
func (c cause) explain() string {
	switch c {
	case newNamespace:
		return "the namespace is new, has been wiped, or has been used only by an earlier release " +
			"(a throwaway database can skip this wait with WithTrustedStore, or --trusted-store)"
	case newHistory:
		return "the store has restarted, failed over or been restored"
	case newClaim:
		return "every new claim leaves time for a holder whom the store may have forgotten"
	case lossyStore:
		return "WithLossyStore has every claim wait"
	case strictClock:
		return "the worker ID's last holder issued IDs that are ahead of this strict clock"
	case maybeAlive:
		return "the store tells no time, so the worker ID's last holder may be alive"
	}
	return "the store has forgotten a record"
}

// A wait is a time before which a worker ID must not be used. The zero wait is over.
//
// It goes by the process's monotonic clock and not by the lease's Clock, since it is
// about how long other processes take. A test's clock may stand still meanwhile.
type wait struct {
	until time.Time
	cause cause
}

func waitFor(d time.Duration, why cause) wait { return wait{time.Now().Add(d), why} }

// extend makes w the longer of two waits.
func (w *wait) extend(other wait) {
	if other.until.After(w.until) {
		*w = other
	}
}

// A probation is the wait of rule 5.
type probation struct {
	wait // zero until a quarantine extends it, if there is nothing else to wait for
	// By limit, any holder that was forgotten before the probation began has reached
	// its ceiling. So no quarantine extends the probation past it.
	limit time.Time
}

// extendTo extends the probation to the end of a quarantine.
func (p *probation) extendTo(quarantine wait) {
	if quarantine.until.After(p.limit) {
		quarantine.until = p.limit
	}
	p.extend(quarantine)
}

// startProbation returns a probation that lasts at least as long as the one that it
// replaces, if any, and as the given wait.
func (h *holder) startProbation(replaces *probation, least wait) *probation {
	p := &probation{}
	if replaces != nil {
		p.wait = replaces.wait
	}
	if !h.trusted && h.checkEvery > 0 {
		p.limit = time.Now().Add(h.quarantineLength())
		p.extend(least)
	}
	return p
}

// probationOfClaim starts the probation of a claim that the store has just acknowledged.
func (h *holder) probationOfClaim(replaces *probation) *probation {
	switch {
	case h.lossy:
		return h.startProbation(replaces, waitFor(h.quarantineLength(), lossyStore))
	case h.isLocal():
		return h.startProbation(replaces, wait{})
	}
	return h.startProbation(replaces, waitFor(shortProbation+h.layout.Tick(), newClaim))
}

// probationAfterLapse starts the probation of a holder that has found its record intact
// after its ceiling had passed. It waits only for a quarantine.
//
// A lossy store may show no sign of having forgotten a successor, so there the holder
// counts as a new claim, unless its lapse was too short for a successor to have begun.
func (h *holder) probationAfterLapse(replaces *probation, ceiling time.Time) *probation {
	if h.lossy && h.clock.Wall().Sub(ceiling) > h.quarantineLength()/4 {
		return h.probationOfClaim(replaces)
	}
	return h.startProbation(replaces, wait{})
}

// logWait notes what the holder is waiting for, and logs any wait but the short
// probation. A wait that is extended, or that a whole pool serves, is logged once.
func (h *holder) logWait(w wait) {
	h.waiting = w
	left := time.Until(w.until)
	if left <= 0 || w.cause == newClaim {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.loggedUntil[w.cause]) {
		return
	}
	h.loggedUntil[w.cause] = time.Now().Add(max(left, h.quarantineLength()))
	h.log(slog.LevelInfo, "worker claim waiting", slog.String("reason", w.cause.explain()), slog.Duration("wait", left.Round(time.Millisecond)))
}

// await logs a wait, and sleeps through it.
func (h *holder) await(ctx context.Context, w wait) error {
	h.logWait(w)
	if err := sleep(ctx, time.Until(w.until)); err != nil {
		return h.waitError(w, err)
	}
	return nil
}

// waitError explains the error of a context that has ended in a wait.
func (p *party) waitError(w wait, ended error) error {
	return fmt.Errorf("worker: the claim in %q was still waiting, because %s, and needed %s more: %w",
		p.namespace, w.cause.explain(), time.Until(w.until).Round(time.Millisecond), ended)
}
