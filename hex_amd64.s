//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"
#include "codec_amd64.h"

// func parseUUID(dst *UUID, s string) (err error)
//
// SI  the constants    Y0  the 32 digits, then their values    CX  the bad characters
TEXT ·parseUUID(SB), NOSPLIT, $0-40
	NEED_AVX2(portable)
	CMPQ    s_len+16(FP), $const_uuidLen
	JNE     portable
	MOVQ    s_base+8(FP), AX
	HALVES((AX), 19(AX), X0, Y0)
	HALVES(2(AX), 20(AX), X1, Y1)
	LEAQ    ·hexConstants(SB), SI

	// Bits 8, 13 and 20 are characters 8, 13 and 23, and 18 is in neither load.
	VPCMPEQB  hexVectors_dash(SI), Y0, Y2
	VPMOVMSKB Y2, CX
	NOTL      CX
	ANDL      $(1<<8|1<<13|1<<20), CX
	MOVBLZX   18(AX), DX
	XORL      $'-', DX
	ORL       DX, CX

	VPSHUFB hexVectors_early(SI), Y0, Y0
	VPSHUFB hexVectors_late(SI), Y1, Y1
	VPOR    Y1, Y0, Y0

	// Hexadecimal needs no LOOKUP. Each reading below is over 15 unless the
	// character is of its sort, so the lesser is the value, if there is one.
	VPADDB   hexVectors_nineToTop(SI), Y0, Y1 // past '9' wraps to 0
	VPSUBUSB hexVectors_six(SI), Y1, Y1       // and stays low
	VPADDB   hexVectors_sixteen(SI), Y1, Y1   // while '0' to '9' wrap to 0 to 9
	VPAND    hexVectors_upper(SI), Y0, Y0
	VPSUBB   hexVectors_letterA(SI), Y0, Y0
	VPADDUSB hexVectors_ten(SI), Y0, Y0
	VPMINUB  Y1, Y0, Y0

	VPADDUSB  hexVectors_limit(SI), Y0, Y1
	VPMOVMSKB Y1, AX
	ORL       AX, CX

	VPMADDUBSW   hexVectors_pairs(SI), Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSWB    X1, X0, X0
	PARSED(portable)

portable:
	JMP ·parseUUIDGeneric(SB)
