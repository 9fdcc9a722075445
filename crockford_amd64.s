//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"
#include "codec_amd64.h"

// func encodeCrockfordAVX2(dst *[crockfordLen128]byte, src *[16]byte)
//
// SI  the constants    Y0  the value in each half    Y1  the digits

#define DIGITS(round, y) \
	VPSHUFB (crockfordVectors_gather+32*round)(SI), Y0, y \
	VPMULLW (crockfordVectors_raise+32*round)(SI), y, y   \
	VPSRLW  $11, y, y

TEXT ·encodeCrockfordAVX2(SB), NOSPLIT, $0-16
	MOVQ           src+8(FP), AX
	VBROADCASTI128 (AX), Y0
	LEAQ           ·crockfordConstants(SB), SI
	DIGITS(0, Y1)
	DIGITS(1, Y2)
	VPACKUSWB      Y2, Y1, Y1

	// Look up both halves of the alphabet, and choose by the digit's bit 4.
	VMOVDQU   crockfordVectors_letters(SI), Y2
	VMOVDQU   (crockfordVectors_letters+32)(SI), Y3
	VPSHUFB   Y1, Y2, Y2
	VPSHUFB   Y1, Y3, Y3
	VPSLLW    $3, Y1, Y1
	VPBLENDVB Y1, Y3, Y2, Y0

	MOVQ         dst+0(FP), DI
	VMOVDQU      X0, (DI)
	VEXTRACTI128 $1, Y0, 10(DI)
	VZEROUPPER
	RET

// func decodeCrockfordAVX2(dst *[16]byte, src *byte) (ok bool)
//
// SI  the constants    Y0  characters 0 to 15 and 10 to 25, then their values
TEXT ·decodeCrockfordAVX2(SB), NOSPLIT, $0-17
	MOVQ src+8(FP), AX
	HALVES((AX), 10(AX), X0, Y0)
	LEAQ ·crockfordConstants(SB), SI
	LEAQ crockfordVectors_digits(SI), BX
	LOOKUP(BX)

	VPADDUSB  crockfordVectors_limits(SI), Y0, Y1
	VPMOVMSKB Y1, AX
	TESTL     AX, AX
	SETEQ     ok+16(FP)

	// Join neighbours into 10, 20 and then 40 bits. The first shift leaves
	// stray bits from 52 up, which the scatter passes over.
	VPSHUFB    crockfordVectors_align(SI), Y0, Y0
	VPMADDUBSW crockfordVectors_pairs(SI), Y0, Y0
	VPMADDWD   crockfordVectors_fours(SI), Y0, Y0
	VPSLLQ     $20, Y0, Y1
	VPSRLQ     $32, Y0, Y0
	VPOR       Y1, Y0, Y0

	VPSHUFB      crockfordVectors_scatter(SI), Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPOR         X1, X0, X0
	MOVQ         dst+0(FP), DI
	VMOVDQU      X0, (DI)
	VZEROUPPER
	RET
