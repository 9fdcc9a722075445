//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"

// func claimNative(gen *Generator, start int64) (id ID, count uint64)
//
// DI  gen          SI  the clock's Line R8  the count, then the window's end
// BX  seqMask      R9  the word         DX  the new word
//
// A cold CPU guesses that no branch is taken, and the calls that find it cold are
// those that start a tick. So that case runs straight through.
TEXT ·claimNative(SB), NOSPLIT, $0-32
	PCALIGN $64 // so that it spans four cache lines and not five
	LEAQ ·system+63(SB), SI // Process.Line
	ANDQ $~63, SI
	MOVQ gen+0(FP), DI

	// Loading the word before the counter is read makes two callers that meet more
	// likely to notice, and so to back off.
	MOVQ Generator_word(DI), R9

	// No fence: a reading a few nanoseconds early only moves a tick's edge.
	RDTSC
	SHLQ $32, DX
	LEAQ (AX)(DX*1), R8
	MOVQ R8, count+24(FP)
	MOVL Generator_seqMask(DI), BX

	// Line.Before: until + ^count is until - count - 1.
	MOVQ R8, AX
	NOTQ AX
	ADDQ Generator_windowEnd(DI), AX
	CMPQ AX, line_validity(SI)
	JCS  sameTick

	// Process.At. DX becomes the tick of the earliest that the time can be, and R12
	// the latest, since the epoch.
	MOVL  line_version(SI), R10
	MOVQ  R8, R11
	SUBQ  line_count(SI), R11
	MOVQ  line_microsPerCount(SI), CX
	IMULQ R11, CX
	MOVQ  line_errorBound(SI), R12
	ADDQ  CX, R12
	SHRQ  $const_microsFraction, CX
	SHRQ  $const_microsFraction, R12
	MOVQ  line_wall(SI), AX
	SUBQ  Generator_epoch(DI), AX
	ADDQ  AX, R12
	LEAQ  1(AX)(CX*1), AX
	MULQ  Generator_tickReciprocal(DI)

	// CX becomes the time left in the tick, and R8 the end of its window.
	MOVWLZX Generator_tickLength(DI), AX
	LEAQ    1(DX), CX
	IMULQ   AX, CX
	NOTQ    R12
	ADDQ    R12, CX
	JMI     miss
	MOVL    line_countsPerMicro(SI), AX
	IMULQ   AX, CX
	SHRQ    $const_countsFraction, CX
	ADDQ    CX, R8

	MOVL line_stepGen(SI), AX
	CMPL AX, Generator_stepGen(DI)
	JNE  miss
	CMPQ R11, line_validity(SI)
	JCC  miss
	CMPL R10, line_version(SI)
	JNE  miss
	CMPQ DX, Generator_ceiling(DI)
	JGT  miss

	// DX becomes the ticks from the word's to the clock's, and then the new word.
	MOVBLZX Generator_timeShift(DI), CX
	MOVQ    R9, AX
	SHRQ    CX, AX
	SUBQ    AX, DX
	JLE     notLater
	SHLQ    CX, DX
	ANDL    R9, BX
	ADDQ    R9, DX
	SUBQ    BX, DX
	ADDQ    start+8(FP), DX

	MOVQ R9, AX
	LOCK
	CMPXCHGQ DX, Generator_word(DI)
	JNE  lost
	MOVQ DX, id+16(FP)
	MOVQ R8, Generator_windowEnd(DI)

	MOVBLZX Generator_seqShift(DI), CX
	SHRL    CX, BX
	INCQ    BX
	LOCK
	ADDQ    BX, Generator_issued(DI)

	// Line.Use. The flag is the keepAlive's first field.
	CMPL line_exact(SI), $0
	JEQ  use
	RET

	// The flags are still the subtraction's. If the ticks are equal, the word's gets a window.
notLater:
	JLT  miss
	MOVQ R8, Generator_windowEnd(DI)

sameTick:
	MOVL  BX, DX
	NEGL  DX
	ANDL  BX, DX
	ADDQ  R9, DX
	TESTL BX, DX
	JEQ   miss
	MOVQ  R9, AX
	LOCK
	CMPXCHGQ DX, Generator_word(DI)
	JNE   lost
	MOVQ  DX, id+16(FP)
	RET

use:
	MOVL $1, line_exact(SI)
	RET

lost:
	MOVQ $const_contended, id+16(FP)
	RET

miss:
	MOVQ $const_missed, id+16(FP)
	RET

// func store128(dst *[16]byte, hi, lo uint64)
//
// It follows each claim of a 128-bit ID, so it is here to share that page of code.
TEXT ·store128(SB), NOSPLIT, $0-24
	MOVQ       hi+8(FP), AX
	MOVQ       lo+16(FP), BX
	BSWAPQ     AX
	BSWAPQ     BX
	MOVQ       AX, X0
	MOVQ       BX, X1
	PUNPCKLQDQ X1, X0
	MOVQ       dst+0(FP), DI
	MOVOU      X0, (DI)
	RET

// func readCounter() uint64
TEXT ·readCounter(SB), NOSPLIT, $0-8
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ret+0(FP)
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

// func backOff()
TEXT ·backOff(SB), NOSPLIT, $0-0
	MOVL $8, CX

again:
	PAUSE
	DECL CX
	JNE  again
	RET

// func counterIsInvariant() bool
//
// The answer is bit 8 of EDX in CPUID leaf 0x80000007, if the CPU has that leaf.
TEXT ·counterIsInvariant(SB), NOSPLIT, $0-1
	MOVB $0, ret+0(FP)
	MOVL $0x80000000, AX
	CPUID
	CMPL AX, $0x80000007
	JCS  done
	MOVL $0x80000007, AX
	CPUID
	BTL  $8, DX
	SETCS ret+0(FP)

done:
	RET
