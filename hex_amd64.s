//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"
#include "codec_amd64.h"

// func decodeUUIDAVX2(dst *[16]byte, src *byte) (ok bool)
//
// SI  the constants    Y0  the 32 digits, then their values
TEXT ·decodeUUIDAVX2(SB), NOSPLIT, $0-17
	MOVQ    src+8(FP), AX
	HALVES((AX), 19(AX), X0, Y0)
	HALVES(2(AX), 20(AX), X1, Y1)
	LEAQ    ·hexConstants(SB), SI
	VPSHUFB hexVectors_early(SI), Y0, Y0
	VPSHUFB hexVectors_late(SI), Y1, Y1
	VPOR    Y1, Y0, Y0
	LEAQ    hexVectors_digits(SI), BX
	LOOKUP(BX)

	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	SETEQ     ok+16(FP)

	VPMADDUBSW   hexVectors_pairs(SI), Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSWB    X1, X0, X0
	MOVQ         dst+0(FP), DI
	VMOVDQU      X0, (DI)
	VZEROUPPER
	RET
