/*
 * A model of the lease protocol (tenure.go and slot.go) on one worker ID.
 * model_test.go checks it with spin: no tick is ever issued under two claims.
 *
 * There is no clock. A holder may pick any ceiling and try any tick at any
 * moment, and may take the record whether or not it looks free, which covers
 * every pause, step and skew. A request may be lost, or applied at any later
 * time, and its reply may be lost.
 *
 * -DNO_CEILING removes the generator's ceiling check, and -DRELEASE_FIRST lowers
 * the ceiling before sealing. Spin must find a duplicate in each.
 *
 * The store never forgets. rollback.pml models one that does.
 */

#define HOLDERS 2
#define TICKS   2
#define WRITES  4 /* bounds the search */

/* The record. Its revision stands for its whole value in a swap. */
byte revision, holder, floor, ceiling;
bool released;

bool issued[TICKS + 1];

/* Each holder's delayed request, if sent[h]. */
bool sent[HOLDERS + 1], sent_released[HOLDERS + 1];
byte sent_prev[HOLDERS + 1], sent_floor[HOLDERS + 1], sent_ceiling[HOLDERS + 1];

inline apply(h, prev, f, c, r, ok) {
	ok = (revision == prev && revision < WRITES);
	if
	:: ok -> revision++; holder = h; floor = f; ceiling = c; released = r
	:: else
	fi
}

/* won is true only if the swap happened and its reply arrived. */
inline swap(f, c, r) {
	if
	:: apply(me, seen, f, c, r, won)
	:: won = false; sent[me] = true; sent_prev[me] = seen;
	   sent_floor[me] = f; sent_ceiling[me] = c; sent_released[me] = r
	fi
}

inline pick(v, least) {
	v = least;
	do
	:: v < TICKS -> v++
	:: break
	od
}

inline release() {
	swap(claim_floor, last, true);
	won = false
}

active proctype network() {
	byte h;
	bool ok;
end:	do
	:: atomic {
		if
		:: sent[1] -> h = 1
		:: sent[2] -> h = 2
		fi;
		if
		:: apply(h, sent_prev[h], sent_floor[h], sent_ceiling[h], sent_released[h], ok)
		:: skip /* lost */
		fi;
		sent[h] = false; sent_prev[h] = 0; sent_floor[h] = 0; sent_ceiling[h] = 0; sent_released[h] = false;
		h = 0; ok = false
	}
	od
}

active [HOLDERS] proctype lease() {
	byte me = _pid, seen, claim_floor, want;
	byte last, limit; /* the generator's word and ceiling */
	bool won, open, closing;

end:	do
	/* Read the record, and later take what was seen. */
	:: atomic { !open && !closing ->
		seen = revision;
		want = (holder == me && !released -> floor : ceiling)
	   };
	   atomic {
		claim_floor = want;
		pick(want, claim_floor);
		swap(claim_floor, want, false);
		if
		:: won -> seen++; open = true; limit = want; last = (last > claim_floor -> last : claim_floor)
		:: else
		fi;
		want = 0; won = false
	   }

	/* Issue a tick above the last. */
	:: atomic { open && last < TICKS ->
		pick(want, last + 1);
		if
#ifndef NO_CEILING
		:: want > limit
#endif
		:: else -> assert(!issued[want]); issued[want] = true; last = want
		fi;
		want = 0
	   }

	/* Renew. The generator's ceiling rises only after the reply. */
	:: atomic { open && !closing ->
		pick(want, limit);
		swap(claim_floor, want, false);
		if
		:: won -> seen++; limit = want
		:: else
		fi;
		want = 0; won = false
	   }

	/* A failed swap shows the record: ours after a lost reply, or taken. */
	:: atomic { holder == me && (open || closing) -> seen = revision }
	:: atomic { holder != me && open -> open = false }

	/* Close: seal, then lower the ceiling, with retries. */
	:: atomic { open && !closing ->
		closing = true;
#ifndef RELEASE_FIRST
		open = false
#endif
	   }
	:: atomic { closing -> release() }
	od
}
