//go:build !purego && !noasm && !race && gc

#include "go_asm.h"
#include "textflag.h"

// As on amd64, a kernel is the entry point itself, and leaves another text form or
// bad input to its portable version by a tail call; see text_amd64.s. Go needs NEON on
// arm64, so none asks whether the CPU has it.
//
// Run `make model` after a change, even of the order of instructions: some kernels
// have under a cycle to spare.

// The assembler lacks these two instructions, so they are encoded here, for 16 bytes
// and from register numbers. USHL shifts each byte of Vn left by that byte of Vm, or
// right if it is negative. UMINP takes the lesser of each two neighbours in Vn, and
// then in Vm. The result is in Vd.
#define USHL(m, n, d)  WORD $(0x6e204400 | m<<16 | n<<5 | d)
#define UMINP(m, n, d) WORD $(0x6e20ac00 | m<<16 | n<<5 | d)

// NEED_VALID jumps to a label unless every byte of V2 is marked valid. The mark is
// the top bit, so the lesser of two bytes has it only if both do. It clobbers V2, R2
// and R3.
#define NEED_VALID(label) \
	UMINP(2, 2, 2)                          \
	FMOVD F2, R2                            \
	MOVD  $(const_valid*const_eachByte), R3 \
	BIC   R2, R3                            \
	CBNZ  R3, label

// PARSED ends a 16-byte parser: it stores V0 and returns a nil error.
#define PARSED \
	MOVD dst+0(FP), R0               \
	VST1 [V0.B16], (R0)              \
	STP  (ZR, ZR), err_itable+24(FP) \
	RET

// func putCrockford(b []byte, src *ULID)
//
// R1  the constants    V16  the value    V17  the value, four bits further on
// V1, V2  characters 0 to 15, and 10 to 25    V3, V4  the alphabet
// V5, V6  their shifts    R3, R2  where they go
//
// A digit that crosses two bytes of V16 lies within one byte of V17.
TEXT ·putCrockford(SB), NOSPLIT, $0-32
	MOVD  src+24(FP), R0
	VLD1  (R0), [V16.B16]
	MOVD  $·crockfordConstants(SB), R1
	VLD1  (R1), [V1.B16, V2.B16, V3.B16, V4.B16]
	FMOVQ crockfordVectors_lower(R1), F5

	// The shifts repeat every four digits, and V2 starts two into a round. That puts
	// the first digit's own shift at character 12, which V1 will overwrite.
	VREV32 V5.H8, V6.H8

	VEXT $1, V16.B16, V16.B16, V0.B16
	VSHL $4, V16.B16, V17.B16
	VSRI $4, V0.B16, V17.B16

	LDP b_base+0(FP), (R2, R3)
	ADD R3, R2
	SUB $26, R2, R3
	SUB $16, R2

	VMOVI $31, V7.B16
	VTBL  V2.B16, [V16.B16, V17.B16], V2.B16
	VTBL  V1.B16, [V16.B16, V17.B16], V1.B16
	USHL(6, 2, 2)
	USHL(5, 1, 1)
	VAND  V7.B16, V2.B16, V2.B16
	VAND  V7.B16, V1.B16, V1.B16
	VTBL  V2.B16, [V3.B16, V4.B16], V2.B16
	VTBL  V1.B16, [V3.B16, V4.B16], V1.B16
	VST1  [V2.B16], (R2)
	VST1  [V1.B16], (R3)
	RET

// func parseULID(dst *ULID, s string) (err error)
//
// R0  the text    R1  the constants    V16 to V21  for CROCKFORD_VALUES
// V0, V1  characters 0 to 15 and 10 to 25, then their values
// V3, V4, V5  each byte's last digit, and the two before it    V6, V7  their shifts

// CROCKFORD_VALUES replaces each character of v with its value, marked if it is
// valid. It clobbers V22 and V23.
//
// Setting bit 0x20 makes a letter lower case, and brings nothing from outside 0x40
// to 0x7f into the letters' table. For an index past the end of its table, VTBL
// gives zero and VTBX changes nothing.
#define CROCKFORD_VALUES(v) \
	VORR V19.B16, v.B16, V22.B16            \
	VSUB V21.B16, V22.B16, V22.B16          \
	VSUB V20.B16, v.B16, V23.B16            \
	VTBL V22.B16, [V17.B16, V18.B16], v.B16 \
	VTBX V23.B16, [V16.B16], v.B16

TEXT ·parseULID(SB), NOSPLIT, $0-40
	LDP s_base+8(FP), (R0, R1)
	CMP $const_crockfordLen128, R1
	BNE portable

	// The first digit has three bits. The portable version reads a look-alike letter there.
	MOVBU (R0), R2
	CMP   $'7', R2
	BHI   portable

	FMOVQ (R0), F0
	FMOVQ 10(R0), F1
	MOVD  $·crockfordConstants(SB), R1
	FMOVQ crockfordVectors_digits(R1), F16
	FMOVQ crockfordVectors_lowerCase(R1), F17
	FMOVQ (crockfordVectors_lowerCase+16)(R1), F18
	VMOVI $0x20, V19.B16
	VMOVI $0x30, V20.B16
	VMOVI $0x60, V21.B16
	CROCKFORD_VALUES(V0)
	CROCKFORD_VALUES(V1)
	VAND  V1.B16, V0.B16, V2.B16
	NEED_VALID(portable)

	FMOVQ crockfordVectors_sources(R1), F3
	FMOVQ (crockfordVectors_sources+16)(R1), F4
	FMOVQ (crockfordVectors_sources+32)(R1), F5
	VTBL  V3.B16, [V0.B16, V1.B16], V3.B16
	VTBL  V4.B16, [V0.B16, V1.B16], V4.B16
	VTBL  V5.B16, [V0.B16, V1.B16], V5.B16

	// Each digit takes three bits of the one before it in place of its mark. That
	// gives two runs of eight bits, five apart, which together cover the byte.
	FMOVQ crockfordVectors_right(R1), F6
	FMOVQ crockfordVectors_left(R1), F7
	VSLI  $5, V4.B16, V3.B16
	VSLI  $5, V5.B16, V4.B16
	USHL(6, 3, 3)
	USHL(7, 4, 4)
	VORR  V4.B16, V3.B16, V0.B16
	PARSED

portable:
	JMP ·parseULIDGeneric(SB)

// func putUUID(b []byte, src *UUID)
//
// V0, V1  each byte's high and low digit, then their characters
// V4  the alphabet    V5  spread    V6  dashes    R2  the end of b
TEXT ·putUUID(SB), NOSPLIT, $0-32
	MOVD  src+24(FP), R0
	VLD1  (R0), [V1.B16]
	MOVD  $·hexConstants(SB), R1
	VLD1  (R1), [V4.B16, V5.B16, V6.B16]
	VMOVI $15, V7.B16
	VUSHR $4, V1.B16, V0.B16
	VAND  V7.B16, V1.B16, V1.B16
	VTBL  V0.B16, [V4.B16], V0.B16
	VTBL  V1.B16, [V4.B16], V1.B16

	// Characters 8 to 23 hold all four dashes. The rest are digits in a row.
	VZIP1 V1.B16, V0.B16, V2.B16
	VZIP2 V1.B16, V0.B16, V3.B16
	VTBL  V5.B16, [V0.B16, V1.B16], V0.B16
	VORR  V6.B16, V0.B16, V0.B16

	// The middle is stored last, over the first four bytes of V3.
	LDP   b_base+0(FP), (R2, R3)
	ADD   R3, R2
	FMOVD F2, (0-36)(R2)
	FMOVQ F3, (20-36)(R2)
	FMOVQ F0, (8-36)(R2)
	RET

// func parseUUID(dst *UUID, s string) (err error)
//
// R0  the text    R1  the constants    V16 to V19  for HEX_VALUES
// V0, V1, V2  characters 0 to 15, 8 to 23 and 20 to 35
// V3, V4  the 32 digits, then their values    V5  all ones if the dashes are there

// HEX_VALUES replaces each character of v with its value, marked if it is valid. Its
// tables start at 0x30 and at 0x60, so one constant reaches both. It clobbers V20.
#define HEX_VALUES(v) \
	VSUB V19.B16, v.B16, V20.B16            \
	VTBL V20.B16, [V16.B16, V17.B16], v.B16 \
	VSUB V19.B16, V20.B16, V20.B16          \
	VTBX V20.B16, [V18.B16], v.B16

TEXT ·parseUUID(SB), NOSPLIT, $0-40
	LDP s_base+8(FP), (R0, R1)
	CMP $const_uuidLen, R1
	BNE portable

	FMOVQ (R0), F0
	FMOVQ 8(R0), F1
	FMOVQ 20(R0), F2
	MOVD  $·hexConstants(SB), R1
	FMOVQ hexVectors_early(R1), F3
	FMOVQ hexVectors_late(R1), F4
	VTBL  V3.B16, [V0.B16, V1.B16], V3.B16
	VTBL  V4.B16, [V1.B16, V2.B16], V4.B16

	FMOVQ hexVectors_gaps(R1), F5
	FMOVQ hexVectors_dashes(R1), F6
	VAND  V1.B16, V5.B16, V5.B16
	VCMEQ V6.B16, V5.B16, V5.B16

	FMOVQ hexVectors_upperCase(R1), F16
	FMOVQ (hexVectors_upperCase+16)(R1), F17
	FMOVQ hexVectors_lowerCase(R1), F18
	VMOVI $0x30, V19.B16
	HEX_VALUES(V3)
	HEX_VALUES(V4)
	VAND  V5.B16, V3.B16, V2.B16
	VAND  V4.B16, V2.B16, V2.B16
	NEED_VALID(portable)

	// Inserting the high digits above the low ones drops the marks of both.
	VUZP1 V4.B16, V3.B16, V1.B16
	VUZP2 V4.B16, V3.B16, V0.B16
	VSLI  $4, V1.B16, V0.B16
	PARSED

portable:
	JMP ·parseUUIDGeneric(SB)
