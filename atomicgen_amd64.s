//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"

#define ANCHORS Generator_time+timeline_anchors

// BOUNDED sets AX to the counts in some nanoseconds, or a limit if that is less.
#define BOUNDED(nanos, limit) \
	MOVQ    nanos, AX   \
	MULQ    R12         \
	SHRQ    $32, DX, AX \
	CMPQ    AX, limit   \
	CMOVQHI limit, AX

// REOPEN is Generator.reopen, on the registers of claim's turn.
#define REOPEN \
	BOUNDED(R9, R10)                                      \
	ADDQ R8, AX                                           \
	MOVQ AX, Generator_until(DI)                          \
	BOUNDED((Generator_time+timeline_tickNanos)(DI), R13) \
	MOVQ AX, Generator_reach(DI)

// func claim(gen *Generator) (id ID, count uint64)
//
// DI  gen
// AX  the counter, then the word (CMPXCHG's comparand)
// CX  scratch, then the new word
TEXT ·claim(SB), NOSPLIT, $0-24
	MOVQ gen+0(FP), DI
	CMPB Generator_native(DI), $0
	JEQ  foreign

	// No fence: a reading a few nanoseconds early only moves a tick's edge.
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, count+16(FP)
	MOVQ AX, R8

	// until + ^count is until - count - 1.
	NOTQ AX
	ADDQ Generator_until(DI), AX
	CMPQ AX, Generator_reach(DI)
	JCC  turn

increment:
	MOVQ  Generator_word(DI), AX
	MOVQ  AX, CX
	NOTQ  CX
	TESTQ CX, Generator_checkMask(DI)
	JEQ   miss

	MOVQ Generator_step(DI), CX
	ADDQ AX, CX
	LOCK
	CMPXCHGQ CX, Generator_word(DI)
	JNE  lost
	MOVQ CX, id+8(FP)
	RET

	// What follows is Generator.turn. It runs once a tick, so from cold caches,
	// where the calls and code of the Go version take several times as long.
	//
	// R8  the counter    R9   the anchor's version, then nanoseconds left in the tick
	// SI  its cell       R10  counts left in its span
	// BX  the tick       R11  slack    R12  inverse    R13  span
turn:
	CMPB  Generator_plain(DI), $0
	JEQ   miss
	MOVQ  (ANCHORS+anchors_version)(DI), R9
	ANDQ  $~1, R9
	MOVL  R9, SI
	ANDL  $2, SI
	IMULQ $(anchorCell__size/2), SI
	LEAQ  (ANCHORS+anchors_cells)(DI)(SI*1), SI

	MOVQ R8, AX
	SUBQ anchorCell_count(SI), AX
	MOVQ anchorCell_span(SI), R13
	MOVQ R13, R10
	SUBQ AX, R10
	JLS  miss
	CMPQ anchorCell_lead(SI), $0
	JNE  miss
	MULQ anchorCell_rate(SI)
	SHRQ $32, DX, AX
	ADDQ anchorCell_idInto(SI), AX
	SUBQ anchorCell_blur(SI), AX
	JMI  miss
	MOVQ anchorCell_idTick(SI), BX
	MOVQ anchorCell_slack(SI), R11
	MOVQ anchorCell_inverse(SI), R12

	// Loads stay in order on amd64, so this is anchors.intact.
	MOVQ (ANCHORS+anchors_version)(DI), CX
	SUBQ R9, CX
	CMPQ CX, $2
	JHI  miss

	MOVQ (Generator_time+timeline_tickNanos)(DI), R9
	XORL DX, DX
	DIVQ R9
	ADDQ AX, BX
	SUBQ DX, R9
	SUBQ R11, R9
	JLE  miss
	CMPQ BX, Generator_ceiling(DI)
	JGT  miss

	MOVQ    Generator_word(DI), AX
	MOVBLZX Generator_timeShift(DI), CX
	MOVQ    AX, DX
	SARQ    CX, DX
	TESTQ   AX, AX
	JMI     miss
	CMPQ    BX, DX
	JLE     second
	SHLQ    CX, BX
	ORQ     Generator_workerField(DI), BX
	LOCK
	CMPXCHGQ BX, Generator_word(DI)
	JNE     lost
	MOVQ    BX, id+8(FP)

	MOVBLZX Generator_seqShift(DI), CX
	SHRQ    CX, AX
	ANDQ    Generator_seqMax(DI), AX
	LEAQ    1(AX), CX
	LOCK
	ADDQ    CX, Generator_banked(DI)
	TESTQ   AX, AX
	JEQ     quiet
	REOPEN

quiet:
	RET

second:
	JLT   miss
	NOTQ  AX
	TESTQ AX, Generator_checkMask(DI)
	JEQ   miss
	RDTSC
	CMPL  AX, R8
	JEQ   miss
	REOPEN
	JMP   increment

lost:
	MOVQ $const_contended, id+8(FP)
	RET

foreign:
	MOVQ $0, count+16(FP)

miss:
	MOVQ $const_missed, id+8(FP)
	RET

// func fillVector(dst *ID, n int, first, step ID)
//
// DI  the next 32-byte aligned address     SI  the end of dst
// AX  first                                BX  step
// Y0 to Y3  the next 16 IDs                Y4  {0, 1, 2, 3} * step
// Y5  4 * step in each lane                Y6  16 * step in each lane
//
// The first and last four IDs are stored unaligned, overlapping the rest, so
// the loops never straddle a cache line and need no scalar tail.

// FOUR sets y to the four IDs from the one in r.
#define FOUR(r, x, y) \
	VMOVQ        r, x \
	VPBROADCASTQ x, y \
	VPADDQ       Y4, y, y

TEXT ·fillVector(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ first+16(FP), AX
	MOVQ step+24(FP), BX
	LEAQ (DI)(CX*8), SI

	VMOVQ        BX, X5
	VPBROADCASTQ X5, Y5
	VPSLLDQ      $8, Y5, Y4         // {0, 1, 0, 1} * step
	VPADDQ       Y5, Y5, Y5
	VPERM2I128   $0x08, Y5, Y5, Y6  // {0, 0, 2, 2} * step
	VPADDQ       Y6, Y4, Y4
	VPADDQ       Y5, Y5, Y5
	VPSLLQ       $2, Y5, Y6

	FOUR(AX, X0, Y0)
	VMOVDQU Y0, (DI)

	SUBQ    $4, CX
	IMULQ   BX, CX
	ADDQ    AX, CX
	FOUR(CX, X0, Y0)
	VMOVDQU Y0, -32(SI)

	// Skip the 0 to 3 IDs before the boundary.
	MOVQ  DI, CX
	NEGQ  CX
	ANDQ  $24, CX
	ADDQ  CX, DI
	SHRQ  $3, CX
	IMULQ BX, CX
	ADDQ  CX, AX

	FOUR(AX, X0, Y0)
	VPADDQ Y5, Y0, Y1
	VPADDQ Y5, Y1, Y2
	VPADDQ Y5, Y2, Y3

	LEAQ -128(SI), CX
	CMPQ DI, CX
	JHI  fours

	PCALIGN $32
sixteens:
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	VPADDQ  Y6, Y0, Y0
	VPADDQ  Y6, Y1, Y1
	VPADDQ  Y6, Y2, Y2
	VPADDQ  Y6, Y3, Y3
	SUBQ    $-128, DI
	CMPQ    DI, CX
	JLS     sixteens

fours:
	SUBQ $32, SI

four:
	CMPQ    DI, SI
	JCC     done
	VMOVDQU Y0, (DI)
	VPADDQ  Y5, Y0, Y0
	ADDQ    $32, DI
	JMP     four

done:
	VZEROUPPER
	RET

// func readCounter() uint64
TEXT ·readCounter(SB), NOSPLIT, $0-8
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ret+0(FP)
	RET

// func backOff()
TEXT ·backOff(SB), NOSPLIT, $0-0
	MOVL $8, CX

again:
	PAUSE
	DECL CX
	JNE  again
	RET

// func extendedLeafEDX(leaf uint32) uint32
TEXT ·extendedLeafEDX(SB), NOSPLIT, $0-12
	MOVL $0x80000000, AX
	CPUID
	XORL DX, DX
	CMPL AX, leaf+0(FP)
	JCS  done
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID

done:
	MOVL DX, ret+8(FP)
	RET
