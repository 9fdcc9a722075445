//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"
#include "text_amd64.h"

// func putBase58(b []byte, k Kairos)
//
// SI  the constants          BX, CX  the value's quotient and remainder by 58^10
// Y0  four limbs of 5 digits, then their fractions, then the digits
// Y1 to Y5  each limb's first to fifth digit, in bits 32 to 39
//
// A limb x becomes the 32-bit fraction x/58^5. Multiplying that by 58 lifts the
// next digit above it, where the next VPMULUDQ ignores it.
//
// The fraction is x*floor(2^61/58^5)>>29, plus 3. As x < 58^5 < 1.23 * 2^29,
// the two roundings lose less than 2.23, so it is at most 3 too high and never
// too low. One step of x is 2^32/58^5 > 6.5, so all five digits are exact.

// LIMBS leaves the quotient of r by 58^5 in r's low half and the remainder in
// its high half. R8 is 2^93/58^5 rounded up, which is exact for r < 2^63.
#define LIMBS(r) \
	MOVQ   R8, AX                  \
	MULQ   r                       \
	SHRQ   $29, DX                 \
	IMUL3Q $const_pow58to5, DX, AX \
	SUBQ   AX, r                   \
	SHLQ   $32, r                  \
	ORQ    DX, r

TEXT ·putBase58(SB), NOSPLIT, $0-40
	NEED_AVX2(portable)

	// Multiply the top 64 of the 105 bits by 2^122/58^10, rounded down. Both
	// roundings together lose under 2^-15, so the quotient is rarely 1 too low.
	MOVQ  k_v_hi+24(FP), AX
	MOVQ  k_v_lo+32(FP), CX
	MOVQ  CX, DX
	SHLQ  $23, AX
	SHRQ  $41, DX
	ORQ   DX, AX
	MOVQ  $const_reciprocal58to10, DX
	MULQ  DX
	SHRQ  $17, DX
	MOVQ  DX, BX
	MOVQ  $const_pow58to10, AX
	IMULQ AX, DX
	SUBQ  DX, CX
	CMPQ  CX, AX
	JCC   correct

divided:
	LEAQ        ·base58Constants(SB), SI
	MOVQ        $const_reciprocal58to5, R8
	LIMBS(BX)
	LIMBS(CX)
	VMOVQ       BX, X0
	VPINSRQ     $1, CX, X0, X0
	VPMOVZXDQ   X0, Y0

	VPMULUDQ base58Vectors_reciprocal(SI), Y0, Y0
	VPSRLQ   $29, Y0, Y0
	VPADDQ   base58Vectors_roundUp(SI), Y0, Y0

	// Skipping two and four digits ahead makes the chain three deep, not five.
	VMOVDQU  base58Vectors_radix(SI), Y6
	VPMULUDQ base58Vectors_radixTo2(SI), Y0, Y3
	VPMULUDQ Y6, Y0, Y1
	VPMULUDQ base58Vectors_radixTo4(SI), Y0, Y5
	VPMULUDQ Y6, Y3, Y3
	VPMULUDQ Y6, Y1, Y2
	VPMULUDQ Y6, Y3, Y4
	VPMULUDQ Y6, Y5, Y5

	VSHUFPS   $0xdd, Y2, Y1, Y1
	VSHUFPS   $0xdd, Y4, Y3, Y3
	VPACKUSDW Y3, Y1, Y1
	VPACKUSWB Y5, Y1, Y0
	VPSHUFB   base58Vectors_order(SI), Y0, Y0

	// A group of four digits has at most one gap of the alphabet. The nudge
	// pushes the digits past it into the next group, whose offset is theirs.
	VMOVDQU base58Vectors_nudges(SI), Y2
	VMOVDQU base58Vectors_offsets(SI), Y3
	VPSRLW  $2, Y0, Y1
	VPAND   base58Vectors_nibble(SI), Y1, Y1
	VPSHUFB Y1, Y2, Y1
	VPADDB  Y0, Y1, Y1
	VPSRLW  $2, Y1, Y1
	VPAND   base58Vectors_nibble(SI), Y1, Y1
	VPSHUFB Y1, Y3, Y1
	VPADDB  Y1, Y0, Y0

	// The low half starts with characters 0 to 7; the high half ends with 8 to 17.
	MOVQ         b_base+0(FP), DI
	ADDQ         b_len+8(FP), DI
	VEXTRACTI128 $1, Y0, -16(DI)
	VMOVQ        X0, -18(DI)
	VZEROUPPER
	RET

correct:
	INCQ BX
	SUBQ AX, CX
	JMP  divided

portable:
	JMP ·putBase58Generic(SB)

// func parseKairos(s string) (k Kairos, err error)
//
// SI  the constants    Y0  characters 0 to 15 and 2 to 17, then their values
//
// Three rounds join neighbours. The sums stay below 58^2, 58^4 and 58^8, which
// fit the signed 16, 32 and 64 bits that hold them.
TEXT ·parseKairos(SB), NOSPLIT, $0-48
	NEED_AVX2(portable)
	CMPQ s_len+8(FP), $const_base58Len128
	JNE  portable
	MOVQ s_base+0(FP), AX
	HALVES((AX), 2(AX), X0, Y0)
	LEAQ ·base58Constants(SB), SI
	LEAQ base58Vectors_digits(SI), BX
	LOOKUP(BX)

	VPMOVMSKB  Y0, DI // the invalid characters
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
	MOVQ  DX, k_v_hi+16(FP)
	MOVQ  AX, k_v_lo+24(FP)
	SHRQ  $(const_kairosBits-64), DX
	ORQ   DI, DX
	JNE   portable
	MOVQ  DX, err_itable+32(FP)
	MOVQ  DX, err_data+40(FP)
	RET

portable:
	JMP ·parseKairosGeneric(SB)
