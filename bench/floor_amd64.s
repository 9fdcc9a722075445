#include "textflag.h"

// func counterCAS(word *int64, limit uint64) int64
TEXT ·counterCAS(SB), NOSPLIT, $0-24
	MOVQ word+0(FP), DI
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	XORL CX, CX
	CMPQ AX, limit+8(FP)
	JCC  done
	MOVQ (DI), AX
	LEAQ 1(AX), CX
	LOCK
	CMPXCHGQ CX, (DI)

done:
	MOVQ CX, ret+16(FP)
	RET
