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
// its portable twin by a tail call: a CPU without AVX2, another text form, or
// bad input, for which the twin builds the error. The exported functions then
// inline to one call. A second would add a quarter to their time.

// NEED_AVX2 jumps to a label on a CPU without it.
#define NEED_AVX2(label) \
	CMPB ·cpu+cpuFeatures_vector(SB), $0 \
	JEQ  label

// PARSED ends a 16-byte parser: it stores X0 and returns a nil error, or jumps
// to a label if CX marks a bad character.
#define PARSED(label) \
	MOVQ    dst+0(FP), DI         \
	VMOVDQU X0, (DI)              \
	VZEROUPPER                    \
	TESTL   CX, CX                \
	JNE     label                 \
	MOVQ    CX, err_itable+24(FP) \
	MOVQ    CX, err_data+32(FP)   \
	RET
