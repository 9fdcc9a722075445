//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"
#include "codec_amd64.h"

// func encodeBase58AVX2(dst *[base58Len128]byte, hi, lo uint64)
//
// SI  the constants    Y0  four limbs of five digits, then their fractions
// Y1  the digits       Y5  58 in each lane
//
// A limb x becomes the 32-bit fraction x/58^5. Multiplying that by 58 moves
// the next digit into bits 32 to 39, which the next VPMULUDQ ignores.
//
// The fraction is x*floor(2^61/58^5)>>29, plus 3. As x < 58^5 < 1.23 * 2^29,
// the two roundings lose less than 2.23, so it is at most 3 too high and never
// too low. One step of x is 2^32/58^5 > 6.5, so all five digits are exact.

// LIMBS sets x to the quotient and remainder of r by 58^5, for r < 58^10.
// The multiplier is 2^93/58^5 rounded up, which is exact for r < 2^63.
#define LIMBS(r, x) \
	MOVQ    R8, AX                  \
	MULQ    r                       \
	SHRQ    $29, DX                 \
	VMOVQ   DX, x                   \
	IMUL3Q  $const_pow58to5, DX, DX \
	SUBQ    DX, r                   \
	VPINSRQ $1, r, x, x

#define DIGIT(k) \
	VPMULUDQ Y5, Y0, Y0                              \
	VPSHUFB  (base58Vectors_place+32*k)(SI), Y0, Y2 \
	VPOR     Y2, Y1, Y1

// GAP counts, in Y0, the digits of Y1 that are past the k-th gap.
#define GAP(k) \
	VPCMPGTB (base58Vectors_gaps+32*k)(SI), Y1, Y2 \
	VPSUBB   Y2, Y0, Y0

TEXT ·encodeBase58AVX2(SB), NOSPLIT, $0-24
	MOVQ hi+8(FP), DX
	MOVQ lo+16(FP), AX
	MOVQ $const_pow58to10, CX
	DIVQ CX
	MOVQ AX, BX
	MOVQ DX, CX

	LEAQ        ·base58Constants(SB), SI
	MOVQ        $const_reciprocal58to5, R8
	LIMBS(BX, X0)
	LIMBS(CX, X1)
	VINSERTI128 $1, X1, Y0, Y0

	VPMULUDQ base58Vectors_reciprocal(SI), Y0, Y0
	VPSRLQ   $29, Y0, Y0
	VPADDQ   base58Vectors_roundUp(SI), Y0, Y0

	VMOVDQU base58Vectors_radix(SI), Y5
	VPXOR   Y1, Y1, Y1
	DIGIT(0)
	DIGIT(1)
	DIGIT(2)
	DIGIT(3)
	DIGIT(4)

	VPXOR   Y0, Y0, Y0
	GAP(0)
	GAP(1)
	GAP(2)
	GAP(3)
	GAP(4)
	VMOVDQU base58Vectors_offsets(SI), Y2
	VPSHUFB Y0, Y2, Y0
	VPADDB  Y1, Y0, Y0

	// Each half holds ten characters. The first two of the twenty are padding.
	MOVQ         dst+0(FP), DI
	VEXTRACTI128 $1, Y0, X1
	VPSRLDQ      $2, X0, X0
	VPUNPCKLQDQ  X1, X0, X0
	VMOVDQU      X0, (DI)
	VPEXTRW      $4, X1, 16(DI)
	VZEROUPPER
	RET

// func decodeBase58AVX2(src *byte) (hi, lo uint64, ok bool)
//
// SI  the constants    Y0  characters 0 to 15 and 2 to 17, then their values
//
// Three rounds join neighbours. The sums stay below 58^2, 58^4 and 58^8, which
// fit the signed 16, 32 and 64 bits that hold them.
TEXT ·decodeBase58AVX2(SB), NOSPLIT, $0-25
	MOVQ src+0(FP), AX
	HALVES((AX), 2(AX), X0, Y0)
	LEAQ ·base58Constants(SB), SI
	LEAQ base58Vectors_digits(SI), BX
	LOOKUP(BX)

	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	SETEQ     ok+24(FP)

	VPMADDUBSW base58Vectors_pairs(SI), Y0, Y0
	VPMADDWD   base58Vectors_fours(SI), Y0, Y0
	VPMULUDQ   base58Vectors_eights(SI), Y0, Y1
	VPSRLQ     $32, Y0, Y0
	VPADDQ     Y1, Y0, Y0

	VMOVQ        X0, AX     // digits 0 to 7
	VPEXTRQ      $1, X0, BX // 8 and 9
	VEXTRACTI128 $1, Y0, X0
	VPEXTRQ      $1, X0, CX // 10 to 17
	VZEROUPPER

	MOVQ  $(const_pow58to4*const_pow58to4), DX
	IMULQ DX, BX
	ADDQ  CX, BX
	MOVQ  $const_pow58to10, DX
	MULQ  DX
	ADDQ  BX, AX
	ADCQ  $0, DX
	MOVQ  DX, hi+8(FP)
	MOVQ  AX, lo+16(FP)
	RET
