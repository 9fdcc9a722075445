//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"

#define ANCHOR processClock_anchor

// func claim(gen *Generator) (id ID, count uint64)
//
// R0  gen         R1  the count       R2, R3  scratch
// R4  the word    R5  the new word    R6      the word's address
// R7  the process's clock
//
// The loads need no ordering. The CAS succeeds only on the current word, and a
// window is published only after the word has reached its tick.
TEXT ·claim(SB), NOSPLIT, $0-24
	MOVD  $·system(SB), R7
	MOVWU (ANCHOR+anchor_onCounter)(R7), R2
	MOVBU processClock_native(R7), R3
	TST   R2, R3
	BEQ   generic
	MOVD  gen+0(FP), R0

	// No ISB: a reading a few nanoseconds early only moves a tick's edge.
	MRS  CNTVCT_EL0, R1
	MOVD R1, count+16(FP)

	// until + ^count is until - count - 1.
	MOVD Generator_until(R0), R2
	MOVD (ANCHOR+anchor_span)(R7), R3
	MVN  R1, R1
	ADD  R1, R2
	CMP  R3, R2
	BHS  miss

	ADD  $Generator_word, R0, R6
	MOVD (R6), R4
	MOVD Generator_seqMask(R0), R2
	MOVD Generator_seqLimit(R0), R3
	AND  R4, R2
	CMP  R3, R2
	BGE  miss

	MOVD  Generator_step(R0), R5
	ADD   R4, R5
	MOVBU ·cpu+cpuFeatures_lse(SB), R2
	CBZ   R2, exclusive

	MOVD   R4, R2
	CASALD R2, (R6), R5
	CMP    R2, R4
	BNE    lost
	MOVD   R5, id+8(FP)
	RET

	// A failed store is reported as contention, not retried here, so the
	// routine has no loop that the scheduler could not preempt.
exclusive:
	LDAXR (R6), R2
	CMP   R2, R4
	BNE   lost
	STLXR R5, (R6), R3
	CBNZ  R3, lost
	MOVD  R5, id+8(FP)
	RET

lost:
	MOVD $const_contended, R2
	MOVD R2, id+8(FP)
	RET

miss:
	MOVD $const_missed, R2
	MOVD R2, id+8(FP)
	RET

generic:
	B ·claimGeneric(SB)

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
