#include "textflag.h"

// The code uses no stack, and returns to the caller of this stub.
TEXT ·enter(SB), NOSPLIT, $0-32
	MOVQ entry+0(FP), AX
	MOVQ frame+8(FP), R8
	MOVQ from+16(FP), CX
	MOVQ to+24(FP), R9
	JMP  AX
