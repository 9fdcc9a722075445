/*
 * A model of the lease protocol on a store that forgets: at any moment it may go
 * back to a copy of itself, or to nothing. model_test.go checks it with spin: no
 * worker ID's tick is ever issued twice.
 *
 * lease.pml needs no clock. This model does, as the promise does: holders share
 * one, and each reaches the store once a tick, so none lapses. Requests are not
 * lost or delayed.
 *
 * By default a process may start at any time, under WithLossyStore. Spin must
 * find a duplicate with -DNO_SEAL, where an overlapping successor passes for a
 * true one, and with -DNO_DELAY, where a claim is used at once.
 *
 * With -DNO_NEWCOMERS and -DNO_DELAY, options are the default and no process
 * starts after a rollback. Spin must find a duplicate if -DNO_REWRITE is added,
 * where a holder whose record is forgotten moves.
 */

#define RUNNING   2 /* processes at once */
#define PROCESSES 3 /* in all */
#define TTL       3

/* Every other holder renews in the tick after a claim, and so before its use. */
#ifdef NO_DELAY
#define DELAY 0
#else
#define DELAY 2
#endif

#ifdef NO_NEWCOMERS
#define MAY_START (rollbacks == 0)
#define WORKERS   2 /* one to move to */
#define TICKS     3
#define ROLLBACKS 1
#else
#define MAY_START true
#define WORKERS   1
#define TICKS     6
#define ROLLBACKS 2
#endif

/* A missing record has revision 0. */
typedef Record { byte revision, holder, floor, ceiling; bool released }

Record store[WORKERS], backup[WORKERS];
byte now = 1, rollbacks, started;
bool copied;
byte issued[WORKERS]; /* the last tick that each worker ID was used in */
bool due[RUNNING];    /* has yet to renew in this tick */
bool holds[RUNNING];

#define set(r, rev, h, f, c, rel) r.revision = rev; r.holder = h; r.floor = f; r.ceiling = c; r.released = rel
#define copy(to, from) set(to, from.revision, from.holder, from.floor, from.ceiling, from.released)

#define found store[worker]
/* supersedes in tenure.go is stricter, and what it refuses is sealed. With a delay, try both. */
#define OLDER (found.revision == 0 || found.holder == me || found.revision < claim_revision && found.floor <= floor)
#define STRICTER (DELAY > 0 && found.revision > 0 && found.holder != me)

inline leave() {
	holds[_pid] = false; due[_pid] = false;
	revision = 0; claim_revision = 0; ceiling = 0; wait_until = 0
}

inline write(c, rel) {
	revision++; ceiling = c;
	set(found, revision, me, floor, ceiling, rel)
}

/* update in tenure.go. won says whether the record is this holder's. */
inline update(c, rel) {
	if
	:: found.holder == me && found.revision == revision -> write(c, rel); won = true
	:: else ->
		if
		:: found.revision > revision && found.floor >= ceiling -> leave() /* taken */
		:: else ->
			if
			:: OLDER ->
#ifdef NO_REWRITE
				leave()
#else
				write(c, rel); won = true;
				if
				:: wait_until > 0 -> wait_until = now + DELAY
				:: else
				fi
#endif
			:: !OLDER || STRICTER ->
#ifndef NO_SEAL
				limit = 0;
#endif
				leave()
			fi
		fi
	fi
}

active [RUNNING] proctype lease() {
	byte me, worker, revision, claim_revision, floor, ceiling; /* the tenure */
	byte last, limit; /* the generator's word and ceiling */
	byte wait_until;
	bool won;

end:	do
	/* Claim any worker ID that looks free, as a new process or in place of a lost one. */
	:: atomic { !holds[_pid] && (me > 0 || started < PROCESSES && MAY_START) ->
		if
		:: worker = 0
		:: worker = WORKERS - 1
		fi;
		limit = 0;
		if
		:: found.released || found.ceiling < now ->
			if
			:: me == 0 -> started++; me = started
			:: else
			fi;
			revision = found.revision;
			floor = (revision == 0 -> now - 1 : found.ceiling);
			write(now + TTL, false);
			claim_revision = revision; holds[_pid] = true;
			last = (last > floor -> last : floor);
			if
			:: DELAY > 0 -> wait_until = now + DELAY
			:: else -> limit = ceiling
			fi
		:: else
		fi
	   }

	/* Issue the current tick. A generator whose worker ID was taken goes on. */
	:: atomic { last < now && now <= limit ->
		assert(issued[worker] < now);
		issued[worker] = now; last = now
	   }

	/* Renew. */
	:: atomic { due[_pid] ->
		due[_pid] = false;
		update(now + TTL, false);
		if
		:: won && now >= wait_until -> wait_until = 0; limit = ceiling
		:: else
		fi;
		won = false
	   }

	/* Close. */
	:: atomic { holds[_pid] ->
		limit = 0;
		update(last, true);
		leave();
		me = 0; worker = 0; floor = 0; last = 0; won = false
	   }
	od
}

active proctype world() {
end:	do
	:: atomic { now < TICKS && !due[0] && !due[1] -> now++; due[0] = holds[0]; due[1] = holds[1] }
	:: atomic { !copied -> copied = true; copy(backup[0], store[0]); copy(backup[WORKERS - 1], store[WORKERS - 1]) }
	:: atomic { rollbacks < ROLLBACKS -> rollbacks++; copy(store[0], backup[0]); copy(store[WORKERS - 1], backup[WORKERS - 1]) }
	od
}
