//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"

// LOOKUP replaces each character of Y0 with its value, or 0xff, from the
// lookup at the address in l. It clobbers Y1 to Y3.
//
// VPSHUFB gives zero for a negative index, and otherwise uses its low four
// bits. The index falls by 16 for each row, saturating so that it stays
// negative, so a character collects the rows up to its own. Those are
// differences, which XOR to the entry wanted. Bytes from 0x80 and below 0x30
// collect nothing.
#define ROW(n, l) \
	VMOVDQU (lookup_rows+32*n)(l), Y2 \
	VPSHUFB Y1, Y2, Y2                \
	VPXOR   Y2, Y0, Y0

#define LOOKUP(l) \
	VPSUBSB  lookup_first(l), Y0, Y1 \
	VMOVDQU  lookup_stride(l), Y3    \
	VPCMPEQB Y0, Y0, Y0              \
	ROW(0, l)                        \
	VPSUBSB  Y3, Y1, Y1              \
	ROW(1, l)                        \
	VPSUBSB  Y3, Y1, Y1              \
	ROW(2, l)                        \
	VPSUBSB  Y3, Y1, Y1              \
	ROW(3, l)                        \
	VPSUBSB  Y3, Y1, Y1              \
	ROW(4, l)

// HALVES loads 16 bytes into each half of a register.
#define HALVES(low, high, x, y) \
	VMOVDQU     low, x \
	VINSERTI128 $1, high, y, y

// A kernel is the entry point itself, and leaves whatever it does not handle to
// its portable version by a tail call: a CPU without AVX2, another text form, or
// bad input, for which the portable version builds the error. The exported functions then
// inline to one call. A second would add a quarter to their time.

// NEED_AVX2 jumps to a label on a CPU without it.
#define NEED_AVX2(label) \
	CMPB ·cpu+cpuFeatures_vector(SB), $0 \
	JEQ  label

// PARSED ends a 16-byte parser: it stores X0 and returns a nil error, or jumps
// to a label if CX marks a bad character.
#define PARSED(label) \
	VZEROUPPER                    \
	TESTL   CX, CX                \
	JNE     label                 \
	MOVQ    dst+0(FP), DI         \
	VMOVDQU X0, (DI)              \
	MOVQ    CX, err_itable+24(FP) \
	MOVQ    CX, err_data+32(FP)   \
	RET

// func putCrockford(b []byte, src *ULID)
//
// SI  the constants    Y0  the value in each half    Y1  the digits

#define DIGITS(round, y) \
	VPSHUFB (crockfordVectors_gather+32*round)(SI), Y0, y \
	VPMULLW (crockfordVectors_raise+32*round)(SI), y, y   \
	VPSRLW  $11, y, y

TEXT ·putCrockford(SB), NOSPLIT, $0-32
	NEED_AVX2(portable)
	MOVQ           src+24(FP), AX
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

	MOVQ         b_base+0(FP), DI
	ADDQ         b_len+8(FP), DI
	VMOVDQU      X0, -26(DI)
	VEXTRACTI128 $1, Y0, -16(DI)
	VZEROUPPER
	RET

portable:
	JMP ·putCrockfordGeneric(SB)

// func parseULID(dst *ULID, s string) (err error)
//
// SI  the constants    Y0  characters 0 to 15 and 10 to 25, then their values
TEXT ·parseULID(SB), NOSPLIT, $0-40
	NEED_AVX2(portable)
	CMPQ s_len+16(FP), $const_crockfordLen128
	JNE  portable
	MOVQ s_base+8(FP), AX
	HALVES((AX), 10(AX), X0, Y0)
	LEAQ ·crockfordConstants(SB), SI
	LEAQ crockfordVectors_digits(SI), BX
	LOOKUP(BX)

	VPADDUSB  crockfordVectors_limits(SI), Y0, Y1
	VPMOVMSKB Y1, CX // the bad characters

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
	PARSED(portable)

portable:
	JMP ·parseULIDGeneric(SB)

// func putUUID(b []byte, src *UUID)
//
// SI  the constants    Y0  the 32 digits, then their characters    DI  the end of b
TEXT ·putUUID(SB), NOSPLIT, $0-32
	NEED_AVX2(portable)
	MOVQ      src+24(FP), AX
	LEAQ      ·hexConstants(SB), SI
	VPMOVZXBW (AX), Y0
	VPMULLW   hexVectors_split(SI), Y0, Y0
	VPSRLW    $4, Y0, Y0
	VMOVDQU   hexVectors_letters(SI), Y1
	VPSHUFB   Y0, Y1, Y0

	// Digits 0 to 3 are in place. The low half takes digits 4 to 19 and the high
	// half keeps 16 to 31, so that each can spread its share around the dashes.
	VMOVDQU hexVectors_skipFour(SI), Y1
	VPERMD  Y0, Y1, Y1
	VPSHUFB hexVectors_spread(SI), Y1, Y1
	VPOR    hexVectors_dashes(SI), Y1, Y1

	MOVQ    b_base+0(FP), DI
	ADDQ    b_len+8(FP), DI
	VMOVD   X0, -36(DI)
	VMOVDQU Y1, -32(DI)
	VZEROUPPER
	RET

portable:
	JMP ·putUUIDGeneric(SB)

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

// func putBase58(b []byte, src *Kairos) (n int, err error)
//
// SI  the constants          BX, CX  the value's quotient and remainder by 58^10
// Y0  four limbs of 5 digits, then their fractions, then the digits
// Y1 to Y5  each limb's first to fifth digit, in bits 32 to 39
//
// A limb x becomes the 32-bit fraction x/58^5. Multiplying that by 58 lifts the
// next digit above it, where the next VPMULUDQ ignores it. One step of x is
// 2^32/58^5 > 6.5, so all five digits are exact if the fraction is never too
// low and under 6.5 too high. Adding 3 puts both sorts of limb in that range:
//
//   - A low limb's fraction comes from LIMBS, between 1 too low and 0.19 too high.
//   - A high limb's is x*floor(2^61/58^5)>>29. As x < 58^5 < 1.23 * 2^29, the
//     two roundings lose less than 2.23.

// LIMBS leaves r/58^5 in DX with 32 fractional bits: the high limb, above the
// low limb's fraction. R8 is rounded up, which for r < 58^10 adds under 0.19.
#define LIMBS(r) \
	LEAQ (r*8), AX \
	MULQ R8

TEXT ·putBase58(SB), NOSPLIT, $0-56
	NEED_AVX2(portable)

	// This is fitsKairos: the first two bytes and seven bits of the third must be clear.
	MOVQ  src+24(FP), SI
	TESTL $0x00feffff, (SI)
	JNE   portable
	MOVQ  $0, err_itable+40(FP)
	MOVQ  $0, err_data+48(FP)

	// This is divideBy58to10.
	MOVBEQ 2(SI), AX
	MOVBEQ 8(SI), CX
	MOVQ   $const_reciprocal58to10, DX
	MULQ   DX
	MOVQ   DX, BX
	MOVQ   $const_pow58to10, AX
	IMULQ  AX, DX
	SUBQ   DX, CX
	CMPQ   CX, AX
	JCC    correct

divided:
	LEAQ        ·base58Constants(SB), SI
	MOVQ        $const_reciprocal58to5, R8
	LIMBS(BX)
	VMOVQ       DX, X0
	LIMBS(CX)
	VMOVQ       DX, X1
	VINSERTI128 $1, X1, Y0, Y0
	VPSHUFD     $0x50, Y0, Y0 // a limb in each 64 bits, of which VPMULUDQ reads 32

	VPMULUDQ base58Vectors_toFraction(SI), Y0, Y0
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

	// The alphabet has five gaps. Two averages with zero give ceil(digit/4), by
	// which a table steps over three. A comparison gives -1 past each other one.
	VPXOR    Y1, Y1, Y1
	VPAVGB   Y1, Y0, Y2
	VPAVGB   Y1, Y2, Y2
	VMOVDQU  base58Vectors_offsets(SI), Y1
	VPSHUFB  Y2, Y1, Y1
	VPCMPGTB base58Vectors_digitOfN(SI), Y0, Y2
	VPCMPGTB base58Vectors_digitOfK(SI), Y0, Y3
	VPSUBB   Y2, Y0, Y0
	VPSUBB   Y3, Y0, Y0
	VPADDB   Y1, Y0, Y0

	// The low half starts with characters 0 to 7; the high half ends with 8 to 17.
	MOVQ         b_len+8(FP), DI
	MOVQ         DI, n+32(FP)
	ADDQ         b_base+0(FP), DI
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

// func parseKairos(dst *Kairos, s string) (err error)
//
// SI  the constants    Y0  characters 0 to 15, and 10 to 17 twice, then their values
//
// Three rounds join neighbours. The sums stay below 58^2, 58^4 and 58^8, which
// fit the signed 16, 32 and 64 bits that hold them.
TEXT ·parseKairos(SB), NOSPLIT, $0-40
	NEED_AVX2(portable)
	CMPQ s_len+16(FP), $const_base58Len128
	JNE  portable
	LEAQ ·base58Constants(SB), SI

	MOVQ         s_base+8(FP), AX
	VMOVDQU      (AX), X0
	VPBROADCASTQ 10(AX), Y1
	VPBLENDD     $0xf0, Y1, Y0, Y0

	// A character's row is its high nibble, and its column its low one. It is valid
	// if its column has its row's bit. VPSHUFB gives no bits for a byte from 0x80.
	VPSRLW  $4, Y0, Y1
	VPAND   base58Vectors_lowNibble(SI), Y1, Y1
	VMOVDQU base58Vectors_rowsOfColumn(SI), Y2
	VMOVDQU base58Vectors_rowBit(SI), Y3
	VPSHUFB Y0, Y2, Y2
	VPSHUFB Y1, Y3, Y3
	VPTEST  Y3, Y2
	JCC     invalid

	// A comparison gives -1 past each of the two gaps that lie inside a row.
	VMOVDQU  base58Vectors_rowOffset(SI), Y2
	VPSHUFB  Y1, Y2, Y1
	VPCMPGTB base58Vectors_capitalI(SI), Y0, Y2
	VPCMPGTB base58Vectors_smallL(SI), Y0, Y3
	VPADDB   Y2, Y0, Y0
	VPADDB   Y3, Y0, Y0
	VPSUBB   Y1, Y0, Y0

	VPMADDUBSW base58Vectors_pairs(SI), Y0, Y0
	VPMADDWD   base58Vectors_fours(SI), Y0, Y0
	VPMULUDQ   base58Vectors_eights(SI), Y0, Y1
	VPSRLQ     $32, Y0, Y0
	VPADDQ     Y1, Y0, Y0

	VMOVQ        X0, AX     // digits 0 to 7
	VPEXTRQ      $1, X0, BX // 8 and 9
	VEXTRACTI128 $1, Y0, X0
	VMOVQ        X0, CX     // 10 to 17
	VZEROUPPER

	MOVQ  $const_pow58to8, DX
	IMULQ DX, BX
	ADDQ  CX, BX
	MOVQ  $const_pow58to10, DX
	MULQ  DX
	ADDQ  BX, AX
	ADCQ  $0, DX

	// This is fitsKairos. It leaves BX zero, for the nil error.
	MOVQ DX, BX
	SHRQ $(const_kairosBits-64), BX
	JNE  portable

	// The caller copies the result in one load, which two stores would stall.
	BSWAPQ  DX
	BSWAPQ  AX
	VMOVQ   DX, X0
	VPINSRQ $1, AX, X0, X0
	MOVQ    dst+0(FP), DI
	VMOVDQU X0, (DI)
	MOVQ    BX, err_itable+24(FP)
	MOVQ    BX, err_data+32(FP)
	RET

invalid:
	VZEROUPPER

portable:
	JMP ·parseKairosGeneric(SB)
