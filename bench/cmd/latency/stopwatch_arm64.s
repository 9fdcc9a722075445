#include "textflag.h"

// func stopwatch() int64
TEXT ·stopwatch(SB), NOSPLIT, $0-8
	ISB  $15
	MRS  CNTVCT_EL0, R0
	ISB  $15
	MOVD R0, ret+0(FP)
	RET
