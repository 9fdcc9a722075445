//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"

// func claimNative(gen *Generator, start int64) (id ID, count uint64)
//
// R0  gen          R7  the clock's Line R1  the count, then the window's end
// R6  seqMask      R4  the word         R5  the new word
// R2, R3 and R8 to R11 are scratch.
//
// A cold CPU guesses that no branch is taken, and the calls that find it cold are
// those that start a tick. So that case runs straight through.

// SWAP replaces R4 with R5 in the word, which is at the start of gen, or else goes
// to lost. Without LSE a failed store counts as contention, and the caller retries.
#define SWAP(exclusive, done) \
	MOVBU  ·cpu+cpuFeatures_lse(SB), R2 \
	CBZ    R2, exclusive                \
	MOVD   R4, R2                       \
	CASALD R2, (R0), R5                 \
	CMP    R2, R4                       \
	BEQ    done                         \
	B      lost                         \
exclusive:                              \
	LDAXR  (R0), R2                     \
	CMP    R2, R4                       \
	BNE    lost                         \
	STLXR  R5, (R0), R3                 \
	CBNZ   R3, lost                     \
done:                                   \
	MOVD   R5, id+16(FP)

TEXT ·claimNative(SB), NOSPLIT, $0-32
	MOVD $·system+63(SB), R7 // Process.Line
	AND  $~63, R7
	MOVD gen+0(FP), R0

	// Loading the word before the counter is read makes two callers that meet more
	// likely to notice, and so to back off.
	LDAR (R0), R4

	// No ISB: a reading a few nanoseconds early only moves a tick's edge.
	MRS   CNTVCT_EL0, R1
	MOVD  R1, count+24(FP)
	MOVWU Generator_seqMask(R0), R6

	// Line.Before: until + ^count is until - count - 1. These loads need no
	// ordering, since a window is stored only after the word has reached its tick.
	MOVD Generator_windowEnd(R0), R2
	MOVD line_validity(R7), R3
	MVN  R1, R8
	ADD  R8, R2
	CMP  R3, R2
	BLO  sameTick

	// Process.At. R5 becomes the tick of the earliest that the time can be, and R9 the
	// latest, since the epoch. The version is the Line's first field.
	LDARW (R7), R10
	MOVD  line_count(R7), R2
	SUB   R2, R1, R11
	MOVD  line_microsPerCount(R7), R2
	MUL   R11, R2
	MOVD  line_errorBound(R7), R9
	ADD   R2, R9
	MOVD  line_wall(R7), R5
	MOVD  Generator_epoch(R0), R3
	SUB   R3, R5
	ADD   R9>>const_microsFraction, R5, R9
	ADD   R2>>const_microsFraction, R5
	ADD   $1, R5
	MOVD  Generator_tickReciprocal(R0), R2
	UMULH R2, R5, R5

	// R9 becomes the time left in the tick, and R1 the end of its window.
	MVN   R9, R9
	MOVHU Generator_tickLength(R0), R2
	ADD   R2, R9
	MADD  R2, R9, R5, R9
	TBNZ  $63, R9, miss
	MOVWU line_countsPerMicro(R7), R2
	MUL   R2, R9
	ADD   R9>>const_countsFraction, R1

	MOVWU line_stepGen(R7), R2
	MOVWU Generator_stepGen(R0), R3
	CMP   R2, R3
	BNE   miss

	// The seqlock's order: the fields, then the validity, then the version again.
	DMB   $9 // ISHLD
	ADD   $line_validity, R7, R2
	LDAR  (R2), R2
	CMP   R2, R11
	BHS   miss
	MOVWU line_version(R7), R2
	CMP   R2, R10
	BNE   miss
	MOVD  Generator_ceiling(R0), R2
	CMP   R2, R5
	BGT   miss

	// R5 becomes the ticks from the word's to the clock's, and then the new word.
	MOVBU Generator_timeShift(R0), R3
	LSR   R3, R4, R2
	SUBS  R2, R5
	BLE   notLater
	LSL   R3, R5
	AND   R4, R6
	ADD   R4, R5
	SUB   R6, R5
	MOVD  start+8(FP), R2
	ADD   R2, R5

	SWAP(exclusiveTick, startedTick)
	MOVD R1, Generator_windowEnd(R0)

	// Every core has the exclusive pair, and a tick's one add seldom meets another.
	MOVBU Generator_seqShift(R0), R3
	LSR   R3, R6
	ADD   $1, R6
	ADD   $Generator_issued, R0, R8

add:
	LDAXR (R8), R2
	ADD   R6, R2
	STLXR R2, (R8), R3
	CBNZ  R3, add

	// Line.Use. The flag is the keepAlive's first field.
	MOVWU line_exact(R7), R2
	CBZ   R2, use
	RET

	// The flags are still the subtraction's. If the ticks are equal, the word's gets a window.
notLater:
	BLT  miss
	MOVD R1, Generator_windowEnd(R0)

sameTick:
	NEG R6, R5
	AND R6, R5
	ADD R4, R5
	TST R6, R5
	BEQ miss
	SWAP(exclusiveSame, incremented)
	RET

use:
	MOVD $1, R2
	MOVW R2, line_exact(R7)
	RET

lost:
	MOVD $const_contended, R2
	MOVD R2, id+16(FP)
	RET

miss:
	MOVD $const_missed, R2
	MOVD R2, id+16(FP)
	RET

// func fillVector(dst *ID, n int, first, step ID)
//
// R0  the next address    R1  IDs left    R2  first    R3  step
// V0 to V3  the next 8 IDs                V4  2 * step, then 8 * step
TEXT ·fillVector(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD n+8(FP), R1
	MOVD first+16(FP), R2
	MOVD step+24(FP), R3

	ADD  R3, R2, R4
	VMOV R2, V0.D[0]
	VMOV R4, V0.D[1]
	LSL  $1, R3, R4
	VDUP R4, V4.D2
	VADD V4.D2, V0.D2, V1.D2
	VADD V4.D2, V1.D2, V2.D2
	VADD V4.D2, V2.D2, V3.D2
	VSHL $2, V4.D2, V4.D2

eights:
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	VADD   V4.D2, V0.D2, V0.D2
	VADD   V4.D2, V1.D2, V1.D2
	VADD   V4.D2, V2.D2, V2.D2
	VADD   V4.D2, V3.D2, V3.D2
	SUB    $8, R1
	CMP    $8, R1
	BGE    eights

	VMOV V0.D[0], R2
	CBZ  R1, done

one:
	MOVD.P R2, 8(R0)
	ADD    R3, R2
	SUB    $1, R1
	CBNZ   R1, one

done:
	RET

// func readCounter() uint64
TEXT ·readCounter(SB), NOSPLIT, $0-8
	MRS  CNTVCT_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// func backOff()
//
// YIELD does nothing on most cores, whereas ISB takes some 10 ns.
TEXT ·backOff(SB), NOSPLIT, $0-0
	MOVD $8, R0

again:
	ISB  $15
	SUB  $1, R0
	CBNZ R0, again
	RET

// func counterIsInvariant() bool
//
// The architecture requires it.
TEXT ·counterIsInvariant(SB), NOSPLIT, $0-1
	MOVD $1, R0
	MOVB R0, ret+0(FP)
	RET
