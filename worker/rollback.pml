/*
 * A model of rules 4 and 5 in protocol.go, on a store that forgets: at any moment it
 * may go back to a copy of itself under a new history, or be wiped. model_test.go
 * checks with spin that no tick of the one worker ID is ever issued twice.
 *
 * lease.pml needs no clock. This model does, as the promise does, and its processes
 * share one. A process may start at any time, and may be cut off or paused for any
 * length of time, so it may lapse. Requests are not delayed.
 *
 * Spin must find a duplicate when one part of the protocol is taken away:
 *
 *   -DNO_QUARANTINE  no probation waits for the quarantine
 *   -DNO_LAPSE_WAIT  a lapsed holder whose record is intact goes on at once
 *   -DNO_LAST_CHECK  a probation ends by the clock, with no check after it
 *
 * With -DNO_SIGN a restore keeps the history, and spin must find a duplicate. Either
 * of these must make up for that:
 *
 *   -DLOSSY      every process has WithLossyStore
 *   -DREACHABLE  every holder checks its record in each tick
 *
 * The second of them depends on two more parts:
 *
 *   -DNO_SHORT  a new claim has no short probation
 *   -DNO_YIELD  a holder that finds a newcomer's record uses up its own ticks
 */

#define RUNNING   2 /* processes at once */
#define TICKS     9
#define TTL       2
#define LONG      (TTL + 1)

/* In all. -DPROCESSES=3 adds one that follows another, and takes minutes and gigabytes. */
#ifndef PROCESSES
#define PROCESSES 2
#endif

#if defined(LOSSY)
#define LEAST LONG
#elif defined(NO_SHORT)
#define LEAST 0
#else
#define LEAST 2 /* every other holder checks in the tick between */
#endif

/* A missing record has revision 0, and a missing quarantine the history 0. */
typedef Record { byte revision, holder, floor, ceiling; bool released }
typedef Quarantine { byte history, until }

Record found, backup;
Quarantine quarantine, quarantine_backup;
byte history = 1, now = 1, started;
bool copied, forgot;
byte issued;       /* the last tick that the worker ID was used in */
bool due[RUNNING]; /* has yet to check in this tick */
bool holds[RUNNING];

#define set(r, rev, h, f, c, rel) r.revision = rev; r.holder = h; r.floor = f; r.ceiling = c; r.released = rel
#define copy(to, from) set(to, from.revision, from.holder, from.floor, from.ceiling, from.released)
#define copy_quarantine(to, from) to.history = from.history; to.until = from.until
#define min(a, b) ((a) < (b) -> (a) : (b))
#define max(a, b) ((a) > (b) -> (a) : (b))

/* supersedes in tenure.go is stricter about another's record, so the model tries both ways. */
#define OURS  (found.revision == 0 || found.holder == me)
#define OLDER (OURS || found.revision < claim_revision && found.floor <= floor)

#ifdef NO_LAST_CHECK
#define SERVED (now >= until)
#else
#define SERVED (intact_at >= until)
#endif

inline write(c, rel) {
	revision++; ceiling = c;
	set(found, revision, me, floor, ceiling, rel)
}

inline start_probation(least) {
	on_probation = true; until = max(until, least); limit = now + LONG
}

inline end_probation() {
	on_probation = false; until = 0; limit = 0; intact_at = 0
}

inline lose() {
#ifndef NO_YIELD
	gen_ceiling = 0;
#endif
	holds[_pid] = false; revision = 0; claim_revision = 0; floor = 0; ceiling = 0;
	end_probation()
}

/* updateQuarantine in quarantine.go. The model takes no account of a rollback that a
 * holder finds, since no promise depends on that sign. */
inline update_quarantine() {
	if
	:: quarantine.history != history -> quarantine.history = history; quarantine.until = now + LONG
	:: else
	fi
}

/* renew in loop.go. Each check here is a renewal. */
inline renew() {
	if
	:: found.holder == me && found.revision == revision ->
		if
#if defined(LOSSY)
		:: ceiling + 1 < now -> start_probation(now + LONG)
		:: ceiling + 1 == now -> start_probation(0)
#elif !defined(NO_LAPSE_WAIT)
		:: ceiling < now -> start_probation(0)
#endif
		:: else
		fi;
		write(now + TTL, false)
	:: else ->
		if
		:: OLDER && ceiling >= now ->
			if
			:: on_probation -> start_probation(now + LEAST)
			:: else
			fi;
			write(now + TTL, false)
		:: !OURS || ceiling < now -> lose()
		fi
	fi;
	if
	:: on_probation -> intact_at = now
	:: holds[_pid] && !on_probation -> gen_ceiling = ceiling
	:: else
	fi
}

active [RUNNING] proctype slot() {
	byte me, revision, claim_revision, floor, ceiling; /* the tenure */
	byte last, gen_ceiling;                            /* the generator */
	bool on_probation; byte until, limit, intact_at;   /* the probation */

end:	do
	/* Claim the worker ID if it looks free, as a new process or after losing it. */
	:: atomic { !holds[_pid] && (me > 0 || started < PROCESSES) && (found.released || found.ceiling < now) ->
		if
		:: me == 0 -> started++; me = started
		:: else
		fi;
		revision = found.revision;
		floor = (revision == 0 -> now - 1 : found.ceiling);
		write(now + TTL, false);
		claim_revision = revision; holds[_pid] = true;
		last = max(last, floor); gen_ceiling = 0;
		start_probation(now + LEAST); intact_at = now
	   }

	/* Check. */
	:: atomic { holds[_pid] && (due[_pid] || found.holder != me || found.revision != revision) -> due[_pid] = false; renew() }

	/* Read the quarantine, which may end a probation. */
	:: atomic { on_probation ->
		update_quarantine();
#ifndef NO_QUARANTINE
		until = max(until, min(quarantine.until, limit));
#endif
		if
		:: SERVED -> end_probation(); gen_ceiling = ceiling
		:: else
		fi
	   }

	/* Issue the current tick. */
	:: atomic { last < now && now <= gen_ceiling ->
		assert(issued < now);
		issued = now; last = now
	   }

	/* Close. */
	:: atomic { holds[_pid] && found.holder == me ->
		write(last, true);
		lose();
		me = 0; last = 0; gen_ceiling = 0; due[_pid] = false
	   }
	od
}

#ifdef REACHABLE
#define MAY_TICK (!due[0] && !due[1])
#else
#define MAY_TICK true
#endif

active proctype world() {
	/* The namespace may be new, or in use. */
	if
	:: skip
	:: quarantine.history = history
	fi;

end:	do
	:: atomic { now < TICKS && MAY_TICK -> now++; due[0] = holds[0]; due[1] = holds[1] }
	:: atomic { !copied && !forgot -> copied = true; copy(backup, found); copy_quarantine(quarantine_backup, quarantine) }
	/* With no copy made, this is a wipe, which no history shows. */
	:: atomic { !forgot ->
		forgot = true;
		copy(found, backup); copy_quarantine(quarantine, quarantine_backup);
#ifndef NO_SIGN
		history = history + copied;
#endif
		copied = false; set(backup, 0, 0, 0, 0, false); quarantine_backup.history = 0; quarantine_backup.until = 0
	   }
	od
}
