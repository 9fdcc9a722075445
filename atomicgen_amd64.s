//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"

#define ANCHOR processClock_anchor

// func claim(gen *Generator) (id ID, count uint64)
//
// DI  gen
// AX  the count, then the word (CMPXCHG's comparand)
// CX  scratch, then the new word
TEXT ·claim(SB), NOSPLIT, $0-24
	MOVL  ·system+(ANCHOR+anchor_onCounter)(SB), CX
	TESTB CX, ·system+processClock_native(SB)
	JEQ   generic
	MOVQ  gen+0(FP), DI

	// No fence: a reading a few nanoseconds early only moves a tick's edge.
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, count+16(FP)

	// until + ^count is until - count - 1.
	NOTQ AX
	ADDQ Generator_until(DI), AX
	CMPQ AX, ·system+(ANCHOR+anchor_span)(SB)
	JCC  miss

	MOVQ Generator_word(DI), AX
	MOVQ Generator_seqMask(DI), CX
	ANDQ AX, CX
	CMPQ CX, Generator_seqLimit(DI)
	JGE  miss

	MOVQ Generator_step(DI), CX
	ADDQ AX, CX
	LOCK
	CMPXCHGQ CX, Generator_word(DI)
	JNE  lost
	MOVQ CX, id+8(FP)
	RET

lost:
	MOVQ $const_contended, id+8(FP)
	RET

miss:
	MOVQ $const_missed, id+8(FP)
	RET

generic:
	JMP ·claimGeneric(SB)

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
