/* The C interface between Gantry and its plugins. Include gantry.h, which adds the entry point and shorthands.
   This file is generated from the declarations in plugins/abi/src. */
#ifndef GANTRY_ABI_H
#define GANTRY_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No item at all, for every kind of handle. */
#define GANTRY_NONE 0xffffffffu

/* Consecutive handles, or consecutive entries of a list. */
typedef struct GantrySpan { uint32_t start, count; } GantrySpan;

struct GantryFunction;
typedef void (*GantryInitialize)(void);
typedef void *(*GantryCreate)(void *data);
typedef void (*GantryRunOnFunction)(struct GantryFunction *function, void *state);
typedef void (*GantryRunOnModule)(void *state);
struct GantryDecision;
typedef int64_t (*GantryDecide)(const struct GantryFunction *function, const struct GantryDecision *decision,
                                void *data);

#define GANTRY_MAJOR_VERSION 1
#define GANTRY_MINOR_VERSION 3

/* == Handles == */

/* A basic block. */
typedef uint32_t GantryBlock;

/* An instruction. */
typedef uint32_t GantryInst;

/* An SSA value: an instruction's result or a block's parameter. */
typedef uint32_t GantryValue;

/* One destination of a branch, with the arguments that it passes. */
typedef uint32_t GantryEdge;

/* One place where a value is used. It is valid until the argument list that holds it changes length. */
typedef uint32_t GantryUse;

/* A stack slot. */
typedef uint32_t GantrySlot;

/* A signature. Within a function, equal signatures have equal handles. */
typedef uint32_t GantrySignature;

/* A 128-bit constant. Within a function, equal constants have equal handles. */
typedef uint32_t GantryConstant;

/* An inline assembly statement. */
typedef uint32_t GantryAsm;

/* A call that was inlined. */
typedef uint32_t GantryInlineSite;

/* A natural loop. */
typedef uint32_t GantryLoop;

/* Since 1.3. Some blocks and their copies, from `copy_blocks` until `mend_copies`. */
typedef uint32_t GantryCopySet;

/* A function, an object or an alias of the module. */
typedef uint32_t GantrySymbol;

/* A source file. */
typedef uint32_t GantryFile;

/* == Types and operations == */

/* The type of a value. A pointer is an integer. An x87 `long double` is an `F128` whose low 80 bits hold it. The
   vectors of 256 and 512 bits came with 1.2. Any function may use them, whatever its processor. */
typedef uint8_t GantryType;
enum {
    /* No value; when building, "work it out from the arguments". */
    GANTRY_VOID = 0,
    GANTRY_I8 = 1, GANTRY_I16 = 2, GANTRY_I32 = 3, GANTRY_I64 = 4, GANTRY_I128 = 5, GANTRY_F16 = 6, GANTRY_F32 = 7,
    GANTRY_F64 = 8, GANTRY_F128 = 9, GANTRY_I8X16 = 10, GANTRY_I16X8 = 11, GANTRY_I32X4 = 12, GANTRY_I64X2 = 13,
    GANTRY_F32X4 = 14, GANTRY_F64X2 = 15, GANTRY_F16X8 = 16, GANTRY_I8X8 = 17, GANTRY_I16X4 = 18, GANTRY_I32X2 = 19,
    GANTRY_F32X2 = 20, GANTRY_I8X32 = 21, GANTRY_I16X16 = 22, GANTRY_I32X8 = 23, GANTRY_I64X4 = 24, GANTRY_F32X8 = 25,
    GANTRY_F64X4 = 26, GANTRY_I8X64 = 27, GANTRY_I16X32 = 28, GANTRY_I32X16 = 29, GANTRY_I64X8 = 30, GANTRY_F32X16 = 31,
    GANTRY_F64X8 = 32,
};

/* The condition of `icmp`. */
typedef uint8_t GantryIntCC;
enum {
    GANTRY_EQ = 0, GANTRY_NE = 1, GANTRY_SLT = 2, GANTRY_SGE = 3, GANTRY_SGT = 4, GANTRY_SLE = 5, GANTRY_ULT = 6,
    GANTRY_UGE = 7, GANTRY_UGT = 8, GANTRY_ULE = 9,
};

/* The condition of `fcmp`. `Ne` and those that start with `U` hold when an operand is NaN. `Lt`, `Le`, `Gt`, `Ge` and
   their inverses then raise the invalid exception. */
typedef uint8_t GantryFloatCC;
enum {
    GANTRY_FLOAT_ORD = 0, GANTRY_FLOAT_UNO = 1, GANTRY_FLOAT_EQ = 2, GANTRY_FLOAT_NE = 3, GANTRY_FLOAT_ONE = 4,
    GANTRY_FLOAT_UEQ = 5, GANTRY_FLOAT_LT = 6, GANTRY_FLOAT_UGE = 7, GANTRY_FLOAT_LE = 8, GANTRY_FLOAT_UGT = 9,
    GANTRY_FLOAT_GT = 10, GANTRY_FLOAT_ULE = 11, GANTRY_FLOAT_GE = 12, GANTRY_FLOAT_ULT = 13,
};

/* The operation of `atomic_rmw`. */
typedef uint8_t GantryAtomicOp;
enum {
    GANTRY_ATOMIC_ADD = 0, GANTRY_ATOMIC_SUB = 1, GANTRY_ATOMIC_AND = 2, GANTRY_ATOMIC_NAND = 3, GANTRY_ATOMIC_OR = 4,
    GANTRY_ATOMIC_XOR = 5, GANTRY_ATOMIC_XCHG = 6, GANTRY_ATOMIC_UMIN = 7, GANTRY_ATOMIC_UMAX = 8,
    GANTRY_ATOMIC_SMIN = 9, GANTRY_ATOMIC_SMAX = 10,
};

/* Why a trap is there. The numbers are those of CLIF's `user` codes. */
typedef uint8_t GantryTrap;
enum {
    /* Control never gets here, and passes may assume so. */
    GANTRY_TRAP_UNREACHABLE = 1,
    /* Stops the program, as `__builtin_trap` does. */
    GANTRY_TRAP_ABORT = 2,
};

/* What a `call` names. */
typedef uint8_t GantryCalleeKind;
enum {
    GANTRY_CALLEE_SYMBOL = 0, GANTRY_CALLEE_INTRINSIC = 1, GANTRY_CALLEE_ASM = 2,
};

/* An operation that CLIF lacks, written as a call to `gantry.NAME`. Pointers and sizes are `I64`. */
typedef uint32_t GantryIntrinsic;
enum {
    /* `(to, from, size)`. The two ranges are the same or do not overlap. */
    GANTRY_INTRINSIC_MEMCPY = 0,
    /* `(to, from, size)` */
    GANTRY_INTRINSIC_MEMMOVE = 1,
    /* `(to, byte: i32, size)` */
    GANTRY_INTRINSIC_MEMSET = 2,
    /* `(list)`: fills in a `va_list` of the function's own calling convention. */
    GANTRY_INTRINSIC_VA_START = 3,
    /* `(size, alignment) -> pointer`, with a constant alignment. */
    GANTRY_INTRINSIC_ALLOCA = 4,
    /* `() -> mark` */
    GANTRY_INTRINSIC_STACK_SAVE = 5,
    /* `(mark)`: frees what `alloca` has given since the mark was taken. */
    GANTRY_INTRINSIC_STACK_RESTORE = 6,
    /* `(slot address)`: the slot comes to life here, with indeterminate contents. */
    GANTRY_INTRINSIC_LIFETIME_START = 7,
    /* `(slot address)`: the slot is dead until it next comes to life. */
    GANTRY_INTRINSIC_LIFETIME_END = 8,
    /* `(value) -> i32`: 1 if the value is a constant. A pass may answer; the host answers what is left. */
    GANTRY_INTRINSIC_CONSTANT_P = 9,
    /* `(pointer, kind: i32) -> size`, answered in the same way. */
    GANTRY_INTRINSIC_OBJECT_SIZE = 10,
    /* `() -> i32`: the number of extra arguments of the call that is inlined. */
    GANTRY_INTRINSIC_VA_ARG_PACK_LEN = 11,
    /* `(address, for_write: i32, locality: i32)`, the last two constant. */
    GANTRY_INTRINSIC_PREFETCH = 12,
    /* `(a, b) -> a + b`. Only the x87 operations compute with an `F128` that holds a `long double`. */
    GANTRY_INTRINSIC_X87_ADD = 13,
    GANTRY_INTRINSIC_X87_SUB = 14, GANTRY_INTRINSIC_X87_MUL = 15, GANTRY_INTRINSIC_X87_DIV = 16,
    GANTRY_INTRINSIC_X87_NEG = 17, GANTRY_INTRINSIC_X87_ABS = 18, GANTRY_INTRINSIC_X87_SQRT = 19,
    /* `(a, b) -> i32`: 0 if equal, 1 if less, 2 if greater, 3 if unordered. A quiet NaN raises nothing. */
    GANTRY_INTRINSIC_X87_COMPARE = 20,
    GANTRY_INTRINSIC_X87_FROM_F32 = 21, GANTRY_INTRINSIC_X87_FROM_F64 = 22, GANTRY_INTRINSIC_X87_FROM_I64 = 23,
    GANTRY_INTRINSIC_X87_FROM_U64 = 24, GANTRY_INTRINSIC_X87_TO_F32 = 25, GANTRY_INTRINSIC_X87_TO_F64 = 26,
    /* Rounds toward zero. */
    GANTRY_INTRINSIC_X87_TO_I64 = 27,
    /* Rounds toward zero. */
    GANTRY_INTRINSIC_X87_TO_U64 = 28,
    /* Rounds toward zero. */
    GANTRY_INTRINSIC_X87_TO_I32 = 29,
    /* As `x87_compare`, but any NaN raises the invalid exception. */
    GANTRY_INTRINSIC_X87_COMPARE_SIGNALING = 30,
    /* `(label)`: the label's address is this place. */
    GANTRY_INTRINSIC_LABEL = 31,
    /* `(address, first label) -> i32`: the index of the label at the address, among those of one function. */
    GANTRY_INTRINSIC_LABEL_INDEX = 32,
    /* `()`: an execution of the `restrict` scope among its facts starts here. It does nothing. */
    GANTRY_INTRINSIC_SCOPE_START = 33,
    /* `(a, b, picks)`: lane `n` is lane `picks[n]`, modulo their number, of those in `a` and then `b`. `picks` has
       integers in the same shape, and is best a constant. The operations from here to `gather` came with 1.2, and work
       on vectors of 128, 256 and 512 bits on every target. */
    GANTRY_INTRINSIC_PERMUTE = 34,
    /* `(vector)`: its first lanes, as a vector of half the size. */
    GANTRY_INTRINSIC_LOW_HALF = 35,
    /* `(vector)`: its last lanes. */
    GANTRY_INTRINSIC_HIGH_HALF = 36,
    /* `(low, high)`: a vector of twice the size. */
    GANTRY_INTRINSIC_CONCAT = 37,
    /* `(vector)`: converts as C does, to any vector type, the first lanes that both types have. Any further lanes are
       zero. A real that does not fit its integer gives some number. */
    GANTRY_INTRINSIC_CONVERT_SIGNED = 38,
    /* The same for unsigned integers. */
    GANTRY_INTRINSIC_CONVERT_UNSIGNED = 39,
    /* `(a, b)`: the low half of each lane of `a` and then `b`. */
    GANTRY_INTRINSIC_NARROW_WRAPPING = 40,
    /* `(a, b)`: the same, but each signed lane becomes the nearest signed number that fits. */
    GANTRY_INTRINSIC_NARROW_SIGNED = 41,
    /* `(a, b)`: each signed lane becomes the nearest unsigned number that fits. */
    GANTRY_INTRINSIC_NARROW_UNSIGNED = 42,
    /* `(a, counts)`: shifts each lane by its own unsigned count, which may shift every bit out. */
    GANTRY_INTRINSIC_SHIFT_LANES_LEFT = 43,
    GANTRY_INTRINSIC_SHIFT_LANES_RIGHT = 44, GANTRY_INTRINSIC_SHIFT_LANES_RIGHT_SIGNED = 45,
    /* `(a, b)`: for each `i64` lane, the product of the low 32 bits. */
    GANTRY_INTRINSIC_MULTIPLY_HALVES_SIGNED = 46,
    GANTRY_INTRINSIC_MULTIPLY_HALVES_UNSIGNED = 47,
    /* `(a, b)`: multiplies signed `i16` lanes, and adds each two neighbours into an `i32` lane. */
    GANTRY_INTRINSIC_DOT_PRODUCT = 48,
    /* `(a, b)`: adds the absolute differences of each eight unsigned `i8` lanes into an `i64` lane. */
    GANTRY_INTRINSIC_SUM_DIFFERENCES = 49,
    /* `(address, mask)`: reads only the lanes whose integer in the mask is negative. The others are zero. */
    GANTRY_INTRINSIC_MASKED_LOAD = 50,
    /* `(address, vector, mask)`: writes only those lanes. */
    GANTRY_INTRINSIC_MASKED_STORE = 51,
    /* `(base, indices, scale: i32)`: lane `n` is read at `base + indices[n] * scale`. The indices are signed, and have
       32 or 64 bits. */
    GANTRY_INTRINSIC_GATHER = 52,
};

/* CLIF's flags on a memory access or a `bitcast`. */
typedef uint8_t GantryMemFlags;
enum {
    /* The address is valid. */
    GANTRY_MEMORY_NO_TRAP = 1,
    /* The address is a multiple of the size. */
    GANTRY_MEMORY_ALIGNED = 2,
    /* The memory never changes. */
    GANTRY_MEMORY_READ_ONLY = 4,
    /* The access may move anywhere that its operands allow. */
    GANTRY_MEMORY_CAN_MOVE = 8,
    /* Little-endian. A `bitcast` that changes the number of lanes needs it. */
    GANTRY_MEMORY_LITTLE = 16,
    /* Big-endian. */
    GANTRY_MEMORY_BIG = 32,
};

/* What an instruction may do besides computing its results. With none it may be removed, merged or moved. */
typedef uint8_t GantryEffects;
enum {
    /* Reads memory that can change. */
    GANTRY_EFFECT_READS = 1,
    /* Writes memory. */
    GANTRY_EFFECT_WRITES = 2,
    /* Stays, and keeps its order among others like it: a branch, a volatile access, a call that may not return. */
    GANTRY_EFFECT_ORDERED = 4,
    /* May fault, as a load or a division does, or raise a floating-point exception. It may go if unused, but not move
       to where it did not run. */
    GANTRY_EFFECT_MAY_FAULT = 8,
    /* Its reads and writes go only through its pointer arguments, and it keeps none of them. */
    GANTRY_EFFECT_ONLY_ARGUMENTS = 16,
};

/* What an instruction does. Arguments are in CLIF's order. A removed instruction reads as `nop`. */
typedef uint16_t GantryOpcode;
enum {
    GANTRY_OP_NOP = 0,
    /* One edge. */
    GANTRY_OP_JUMP = 1,
    /* `(condition)`, with the edges then and else. */
    GANTRY_OP_BRIF = 2,
    /* `(index: i32)`. The first edge is the default; the table follows. */
    GANTRY_OP_BR_TABLE = 3,
    /* `(results...)` */
    GANTRY_OP_RETURN = 4,
    /* `code` is the trap code. */
    GANTRY_OP_TRAP = 5,
    /* As `call`, and ends the block. */
    GANTRY_OP_RETURN_CALL = 6,
    /* As `call_indirect`, and ends the block. */
    GANTRY_OP_RETURN_CALL_INDIRECT = 7,
    /* `(arguments...)`. `code` is the kind of callee, `entity` the callee and `imm` the signature. */
    GANTRY_OP_CALL = 8,
    /* `(pointer, arguments...)`. `imm` is the signature. */
    GANTRY_OP_CALL_INDIRECT = 9,
    /* `(condition)`. `code` is the trap code. */
    GANTRY_OP_TRAPZ = 10,
    /* As `trapz`. */
    GANTRY_OP_TRAPNZ = 11,
    GANTRY_OP_DEBUGTRAP = 12, GANTRY_OP_FENCE = 13, GANTRY_OP_SEQUENCE_POINT = 14, GANTRY_OP_SET_PINNED_REG = 15,
    /* `(address)`. `imm` is the offset and `code` the memory flags, as for every load and store. */
    GANTRY_OP_LOAD = 16,
    GANTRY_OP_ULOAD8 = 17, GANTRY_OP_SLOAD8 = 18, GANTRY_OP_ULOAD16 = 19, GANTRY_OP_SLOAD16 = 20,
    GANTRY_OP_ULOAD32 = 21, GANTRY_OP_SLOAD32 = 22, GANTRY_OP_ULOAD8X8 = 23, GANTRY_OP_SLOAD8X8 = 24,
    GANTRY_OP_ULOAD16X4 = 25, GANTRY_OP_SLOAD16X4 = 26, GANTRY_OP_ULOAD32X2 = 27, GANTRY_OP_SLOAD32X2 = 28,
    /* `(value, address)` */
    GANTRY_OP_STORE = 29,
    GANTRY_OP_ISTORE8 = 30, GANTRY_OP_ISTORE16 = 31, GANTRY_OP_ISTORE32 = 32,
    /* `(address)`. The atomic operations have no offset. */
    GANTRY_OP_ATOMIC_LOAD = 33,
    /* `(value, address)` */
    GANTRY_OP_ATOMIC_STORE = 34,
    /* `(address, value)`. `entity` is the operation. */
    GANTRY_OP_ATOMIC_RMW = 35,
    /* `(address, expected, replacement)` */
    GANTRY_OP_ATOMIC_CAS = 36,
    /* `imm` is the number, sign-extended from its type. */
    GANTRY_OP_ICONST = 37,
    /* `imm` holds the bits. */
    GANTRY_OP_F16CONST = 38,
    /* `imm` holds the bits. */
    GANTRY_OP_F32CONST = 39,
    /* `imm` holds the bits. */
    GANTRY_OP_F64CONST = 40,
    /* `entity` is the constant. */
    GANTRY_OP_F128CONST = 41,
    /* `entity` is the constant. A wide vector's further parts are the constants that follow it. */
    GANTRY_OP_VCONST = 42,
    /* `entity` is the slot and `imm` the offset. */
    GANTRY_OP_STACK_ADDR = 43,
    /* `entity` is the symbol and `imm` the offset. CLIF's `func_addr` reads as this too. */
    GANTRY_OP_SYMBOL_VALUE = 44,
    /* As `symbol_value`, for a thread-local object. */
    GANTRY_OP_TLS_VALUE = 45,
    GANTRY_OP_GET_FRAME_POINTER = 46, GANTRY_OP_GET_STACK_POINTER = 47, GANTRY_OP_GET_RETURN_ADDRESS = 48,
    GANTRY_OP_GET_PINNED_REG = 49,
    /* `(a, b) -> i8`. `code` is the condition. */
    GANTRY_OP_ICMP = 50,
    /* `(a, b) -> i8`. `code` is the condition. */
    GANTRY_OP_FCMP = 51,
    /* `(condition, then, else)` */
    GANTRY_OP_SELECT = 52,
    GANTRY_OP_SELECT_SPECTRE_GUARD = 53, GANTRY_OP_BITSELECT = 54, GANTRY_OP_BLENDV = 55, GANTRY_OP_IADD = 56,
    GANTRY_OP_ISUB = 57, GANTRY_OP_IMUL = 58, GANTRY_OP_INEG = 59, GANTRY_OP_IABS = 60, GANTRY_OP_UMULHI = 61,
    GANTRY_OP_SMULHI = 62, GANTRY_OP_UDIV = 63, GANTRY_OP_SDIV = 64, GANTRY_OP_UREM = 65, GANTRY_OP_SREM = 66,
    GANTRY_OP_SMIN = 67, GANTRY_OP_UMIN = 68, GANTRY_OP_SMAX = 69, GANTRY_OP_UMAX = 70, GANTRY_OP_BAND = 71,
    GANTRY_OP_BOR = 72, GANTRY_OP_BXOR = 73, GANTRY_OP_BNOT = 74, GANTRY_OP_ISHL = 75, GANTRY_OP_USHR = 76,
    GANTRY_OP_SSHR = 77, GANTRY_OP_ROTL = 78, GANTRY_OP_ROTR = 79, GANTRY_OP_BITREV = 80, GANTRY_OP_CLZ = 81,
    GANTRY_OP_CLS = 82, GANTRY_OP_CTZ = 83, GANTRY_OP_BSWAP = 84, GANTRY_OP_POPCNT = 85, GANTRY_OP_BMASK = 86,
    GANTRY_OP_UADD_OVERFLOW = 87, GANTRY_OP_SADD_OVERFLOW = 88, GANTRY_OP_USUB_OVERFLOW = 89,
    GANTRY_OP_SSUB_OVERFLOW = 90, GANTRY_OP_UMUL_OVERFLOW = 91, GANTRY_OP_SMUL_OVERFLOW = 92,
    GANTRY_OP_UADD_OVERFLOW_CIN = 93, GANTRY_OP_SADD_OVERFLOW_CIN = 94, GANTRY_OP_USUB_OVERFLOW_BIN = 95,
    GANTRY_OP_SSUB_OVERFLOW_BIN = 96,
    /* `(a, b)`. `code` is the trap code. */
    GANTRY_OP_UADD_OVERFLOW_TRAP = 97,
    GANTRY_OP_FADD = 98, GANTRY_OP_FSUB = 99, GANTRY_OP_FMUL = 100, GANTRY_OP_FDIV = 101, GANTRY_OP_SQRT = 102,
    GANTRY_OP_FMA = 103, GANTRY_OP_FNEG = 104, GANTRY_OP_FABS = 105, GANTRY_OP_FCOPYSIGN = 106, GANTRY_OP_FMIN = 107,
    GANTRY_OP_FMAX = 108, GANTRY_OP_CEIL = 109, GANTRY_OP_FLOOR = 110, GANTRY_OP_TRUNC = 111, GANTRY_OP_NEAREST = 112,
    /* `(value)`. `code` is the memory flags. */
    GANTRY_OP_BITCAST = 113,
    GANTRY_OP_IREDUCE = 114, GANTRY_OP_UEXTEND = 115, GANTRY_OP_SEXTEND = 116, GANTRY_OP_ISPLIT = 117,
    GANTRY_OP_ICONCAT = 118, GANTRY_OP_FPROMOTE = 119, GANTRY_OP_FDEMOTE = 120, GANTRY_OP_FCVT_TO_UINT = 121,
    GANTRY_OP_FCVT_TO_SINT = 122, GANTRY_OP_FCVT_TO_UINT_SAT = 123, GANTRY_OP_FCVT_TO_SINT_SAT = 124,
    GANTRY_OP_FCVT_FROM_UINT = 125, GANTRY_OP_FCVT_FROM_SINT = 126,
    /* `(vector, value)`. `code` is the lane. */
    GANTRY_OP_INSERTLANE = 127,
    /* `(vector)`. `code` is the lane. */
    GANTRY_OP_EXTRACTLANE = 128,
    /* `(a, b)`. `entity` is the constant that picks each byte. */
    GANTRY_OP_SHUFFLE = 129,
    GANTRY_OP_SPLAT = 130, GANTRY_OP_SCALAR_TO_VECTOR = 131, GANTRY_OP_SWIZZLE = 132, GANTRY_OP_VANY_TRUE = 133,
    GANTRY_OP_VALL_TRUE = 134, GANTRY_OP_VHIGH_BITS = 135, GANTRY_OP_AVG_ROUND = 136, GANTRY_OP_UADD_SAT = 137,
    GANTRY_OP_SADD_SAT = 138, GANTRY_OP_USUB_SAT = 139, GANTRY_OP_SSUB_SAT = 140, GANTRY_OP_SQMUL_ROUND_SAT = 141,
    GANTRY_OP_SNARROW = 142, GANTRY_OP_UNARROW = 143, GANTRY_OP_UUNARROW = 144, GANTRY_OP_SWIDEN_LOW = 145,
    GANTRY_OP_SWIDEN_HIGH = 146, GANTRY_OP_UWIDEN_LOW = 147, GANTRY_OP_UWIDEN_HIGH = 148, GANTRY_OP_IADD_PAIRWISE = 149,
    GANTRY_OP_FVDEMOTE = 150, GANTRY_OP_FVPROMOTE_LOW = 151, GANTRY_OP_X86_PSHUFB = 152, GANTRY_OP_X86_PMULHRSW = 153,
    GANTRY_OP_X86_PMADDUBSW = 154, GANTRY_OP_X86_CVTT2DQ = 155,
};

/* An instruction apart from its arguments and edges. Fields that the opcode does not use are 0, so two instructions of
   a function do the same if their operations and arguments are equal. */
typedef struct GantryOp {
    /* What it does, and what the other fields mean. */
    GantryOpcode opcode;
    /* The type of the first result. When building, it is needed only where the arguments do not decide it. */
    GantryType ty;
    /* A condition, memory flags, a lane, a trap code or a kind of callee. */
    uint8_t code;
    /* A symbol, slot, constant, intrinsic, assembly statement or atomic operation. */
    uint32_t entity;
    /* A number, an offset, or a call's signature. A call built with the signature "none" gets one made from its scalar
       arguments and `ty`, by the target's ABI: `I8` and `I16` pass as unsigned, and the floating-point arguments of a
       variadic callee as unnamed ones. */
    int64_t imm;
} GantryOp;

/* == Facts == */

/* Facts about one instruction. */
typedef uint16_t GantryInstFlags;
enum {
    /* A memory access, or `gantry.memcpy`, that is never removed, repeated, merged or moved past another. */
    GANTRY_INST_VOLATILE = 1,
    /* `iadd`, `isub`, `imul`, `ineg` or `ishl` whose signed result fits its type. */
    GANTRY_INST_NO_SIGNED_WRAP = 2,
    /* The same for the unsigned result. */
    GANTRY_INST_NO_UNSIGNED_WRAP = 4,
    /* A division or right shift that leaves no remainder, or a `clz` or `ctz` whose operand is not zero. */
    GANTRY_INST_EXACT = 8,
    /* A call whose callee may be variadic. System V then sets `%al`, and Win64 copies floating-point register arguments
       to the integer registers. */
    GANTRY_INST_VARIADIC_CALL = 16,
    /* A call whose `f128` results hold x87 values, returned in `st0` and `st1`. */
    GANTRY_INST_X87_RESULT = 32,
    /* A call that ends with `__builtin_va_arg_pack()`: inlining appends the caller's extra arguments. */
    GANTRY_INST_FORWARDS_ARGUMENTS = 64,
    /* A call, followed by a return of its results, that needs nothing in this frame and may become a jump. */
    GANTRY_INST_SIBLING_CALL = 128,
    /* A `br_table` whose index never selects the default. */
    GANTRY_INST_INDEX_IN_RANGE = 256,
    /* A call that may return twice, as `setjmp` does. */
    GANTRY_INST_RETURNS_TWICE = 512,
    /* `iadd` or `isub` that moves a pointer within its object. Without this, a sum may lead to any object whose address
       is known as a number, unless it adds a constant. It holds wherever the instruction is moved. */
    GANTRY_INST_IN_OBJECT = 1024,
    /* Since 1.3. A load or store of 8 bytes or less that C promises to be at a multiple of its size. Only
       `-fsanitize=address` is told so, and nothing else may rely on it. */
    GANTRY_INST_ALIGNED = 4096,
    /* A call through a pointer whose target need not be marked for `-fcf-protection`: `nocf_check`. */
    GANTRY_INST_UNTRACKED = 8192,
    /* A call whose arguments on the stack start at a multiple of 64 bytes, since one of them needs more than 16. */
    GANTRY_INST_ALIGNED_ARGUMENTS = 16384,
    /* A call through a declaration with the `error` or `warning` attribute, which is reported if it stays. */
    GANTRY_INST_UNWANTED = 32768,
};

/* A place in the source, outside any macro. */
typedef struct GantryPosition {
    /* Meaningless if the line is unknown. */
    GantryFile file;
    /* From 1; 0 if unknown. */
    uint32_t line;
    /* From 1. */
    uint32_t column;
    /* The inlined call that brought this code here, or none. */
    GantryInlineSite inlined_at;
} GantryPosition;

/* A call that was inlined. */
typedef struct GantryInlineSiteData {
    /* The function whose body was copied. */
    GantrySymbol callee;
    /* Where it was called; its `inlined_at` continues the chain, always to an earlier site. */
    GantryPosition call;
} GantryInlineSiteData;

/* The C type through which memory is accessed. The numbers mean nothing but their equality, and are the same in every
   module. */
typedef struct GantryAccessType {
    /* The scalar type, without its sign; 0 may alias anything. */
    uint8_t scalar;
    /* A hash of the innermost struct and its member; 0 if the access names no member. */
    uint32_t member;
} GantryAccessType;

/* Two accesses in the same nonzero scope with different pointers do not overlap, within one execution of that scope.
   All iterations of a loop are within one if the scope has a `scope_start`, and the loop has none. */
typedef struct GantryRestrictScope {
    /* 0 claims nothing. */
    uint16_t scope;
    /* Which `restrict` pointer the access is based on; 0 for none of the scope's. */
    uint16_t pointer;
} GantryRestrictScope;

/* What is known about an instruction beyond its CLIF. Apart from the position, zero claims nothing. */
typedef struct GantryFacts {
    /* Where it came from. */
    GantryPosition position;
    /* Its flags. */
    GantryInstFlags flags;
    /* For `brif`, the chance in percent, from 1 to 99, that the first edge is taken. */
    uint8_t probability;
    /* For a memory access, its C type. */
    GantryAccessType access;
    /* For a memory access, its `restrict` pointer. */
    GantryRestrictScope restricted;
} GantryFacts;

/* == Functions == */

/* A calling convention. */
typedef uint8_t GantryCallConv;
enum {
    GANTRY_CONVENTION_SYSTEM_V = 0, GANTRY_CONVENTION_WIN64 = 1,
    /* Cranelift's own, for functions that only this module calls. */
    GANTRY_CONVENTION_FAST = 2,
    /* Cranelift's convention for `return_call`. */
    GANTRY_CONVENTION_TAIL = 3,
    GANTRY_CONVENTION_PRESERVE_ALL = 4, GANTRY_CONVENTION_APPLE_AARCH64 = 5,
};

/* What a parameter is for. */
typedef uint8_t GantryPurpose;
enum {
    GANTRY_PURPOSE_NORMAL = 0,
    /* A pointer to bytes that the call copies to the stack; the callee gets the address of its own copy. */
    GANTRY_PURPOSE_STRUCT_ARGUMENT = 1,
    /* A pointer to where the result goes. */
    GANTRY_PURPOSE_STRUCT_RETURN = 2,
};

/* How a narrow integer fills its register. */
typedef uint8_t GantryExtension;
enum {
    GANTRY_EXTEND_NONE = 0, GANTRY_EXTEND_ZERO = 1, GANTRY_EXTEND_SIGN = 2,
};

/* An instruction. */
typedef struct GantryInstData {
    /* What it does. */
    GantryOp op;
    /* Its arguments in `operands`. Those of its edges are not among them. */
    GantrySpan args;
    /* Its results, which are consecutive values. */
    GantrySpan results;
    /* Its edges, which are consecutive. */
    GantrySpan edges;
    /* The block that holds it; none once it is removed. */
    GantryBlock block;
    /* The one before it in its block, or none. */
    GantryInst previous;
    /* The one after it in its block, or none. */
    GantryInst next;
} GantryInstData;

/* A value. */
typedef struct GantryValueData {
    /* Its type. */
    GantryType ty;
    /* The instruction that defines it; none for a block parameter. */
    GantryInst inst;
    /* The block whose parameter it is; none for a result, and for a parameter that was removed. */
    GantryBlock block;
    /* Which result or parameter it is. */
    uint32_t index;
    /* The head of the list of its uses, or none. */
    GantryUse first_use;
    /* The length of that list. */
    uint32_t use_count;
} GantryValueData;

/* A basic block. */
typedef struct GantryBlockData {
    /* Its parameters in `params`. */
    GantrySpan params;
    /* Its first instruction, or none. */
    GantryInst first;
    /* Its last instruction, or none. */
    GantryInst last;
    /* The block before it in the layout, or none. */
    GantryBlock previous;
    /* The block after it in the layout, or none. */
    GantryBlock next;
    /* The head of the list of edges that lead here, or none. */
    GantryEdge first_incoming;
    /* The length of that list. */
    uint32_t incoming_count;
    /* Whether it rarely runs. */
    bool cold;
    /* Whether it was removed. */
    bool removed;
} GantryBlockData;

/* One destination of a branch. */
typedef struct GantryEdgeData {
    /* The branch; none once the edge is removed. */
    GantryInst branch;
    /* Where it leads. */
    GantryBlock to;
    /* What it passes to that block's parameters, in `operands`. */
    GantrySpan args;
    /* The previous edge into the same block, or none. */
    GantryEdge previous;
    /* The next edge into the same block, or none. */
    GantryEdge next;
} GantryEdgeData;

/* One use of a value. The value is the entry of `operands` with the same index. */
typedef struct GantryUseData {
    /* The instruction that uses the value. */
    GantryInst inst;
    /* The edge that passes it; none for an ordinary argument. */
    GantryEdge edge;
    /* The previous use of the same value, or none. */
    GantryUse previous;
    /* The next use of the same value, or none. */
    GantryUse next;
} GantryUseData;

/* A stack slot. One whose address nothing takes is left out of the frame. */
typedef struct GantrySlotData {
    /* In bytes. */
    uint32_t size;
    /* In bytes, a power of two. */
    uint32_t alignment;
    /* Where its variable is declared. */
    GantryPosition position;
} GantrySlotData;

/* A parameter or a result in a signature. */
typedef struct GantryParameter {
    /* Its type. */
    GantryType ty;
    /* What it is for. */
    GantryPurpose purpose;
    /* How it fills its register. */
    GantryExtension extension;
    /* The bytes that a struct argument copies; otherwise 0. */
    uint32_t size;
} GantryParameter;

/* A signature. Each call has its own, which may differ from the callee's. */
typedef struct GantrySignatureData {
    /* The calling convention. */
    GantryCallConv convention;
    /* The parameters in `parameters`. */
    GantrySpan params;
    /* The results in `parameters`. */
    GantrySpan results;
} GantrySignatureData;

/* A 128-bit constant. */
typedef struct GantryConstantData {
    /* The low half, which holds the first lanes. */
    uint64_t low;
    /* The high half. */
    uint64_t high;
} GantryConstantData;

typedef struct { const GantryInstData *data; size_t count; } GantryInstDataList;

typedef struct { const GantryFacts *data; size_t count; } GantryFactsList;

typedef struct { const GantryValueData *data; size_t count; } GantryValueDataList;

typedef struct { const GantryBlockData *data; size_t count; } GantryBlockDataList;

typedef struct { const GantryEdgeData *data; size_t count; } GantryEdgeDataList;

typedef struct { const GantryValue *data; size_t count; } GantryValueList;

typedef struct { const GantryUseData *data; size_t count; } GantryUseDataList;

typedef struct { const GantrySlotData *data; size_t count; } GantrySlotDataList;

typedef struct { const GantrySignatureData *data; size_t count; } GantrySignatureDataList;

typedef struct { const GantryParameter *data; size_t count; } GantryParameterList;

typedef struct { const GantryConstantData *data; size_t count; } GantryConstantDataList;

typedef struct { const GantryInlineSiteData *data; size_t count; } GantryInlineSiteDataList;

/* A function's body. Each list is indexed by its handle, and includes what was removed. The host keeps uses and
   incoming edges right through every edit. An edit may move the lists, but never this record. */
typedef struct GantryFunction {
    /* The function's symbol. */
    GantrySymbol symbol;
    /* Its own signature. */
    GantrySignature signature;
    /* The first block of the layout, whose parameters are the function's. No edge leads to it. */
    GantryBlock entry;
    /* The last block of the layout. */
    GantryBlock last_block;
    /* How many instructions it holds now. */
    uint32_t size;
    /* Bit `n` is set if parameter `n` is a `restrict` pointer. */
    uint64_t restrict_parameters;
    /* Grows with every edit. */
    uint64_t edits;
    /* The instructions. */
    GantryInstDataList insts;
    /* Each instruction's facts. */
    GantryFactsList facts;
    /* The values. */
    GantryValueDataList values;
    /* The blocks. */
    GantryBlockDataList blocks;
    /* The edges. */
    GantryEdgeDataList edges;
    /* The arguments of instructions and edges, indexed by use. */
    GantryValueList operands;
    /* The uses. */
    GantryUseDataList uses;
    /* The parameters of blocks. */
    GantryValueList params;
    /* The stack slots. */
    GantrySlotDataList slots;
    /* The signatures. */
    GantrySignatureDataList signatures;
    /* The parameters and results of signatures. */
    GantryParameterList parameters;
    /* The 128-bit constants. */
    GantryConstantDataList constants;
    /* The calls that were inlined. */
    GantryInlineSiteDataList inline_sites;
} GantryFunction;

/* Where an instruction goes. */
typedef struct GantryPlace {
    /* The block, if `before` is none. */
    GantryBlock block;
    /* The instruction that will follow it; none for the end of the block. */
    GantryInst before;
} GantryPlace;

/* An edge to be built. */
typedef struct GantryDestination {
    /* Where it leads. */
    GantryBlock block;
    /* What it passes. */
    const GantryValue *args;
    /* How many. */
    size_t arg_count;
} GantryDestination;

/* == Symbols and the target == */

/* What a symbol names. */
typedef uint8_t GantrySymbolKind;
enum {
    GANTRY_KIND_FUNCTION = 0, GANTRY_KIND_DATA = 1,
    /* Another name for `target`. */
    GANTRY_KIND_ALIAS = 2,
    /* A GNU `ifunc`, whose resolver is `target`. */
    GANTRY_KIND_INDIRECT_FUNCTION = 3,
};

/* How the linker treats a symbol. */
typedef uint8_t GantryLinkage;
enum {
    /* Made by the compiler, and left out of the object's symbol table. */
    GANTRY_LINKAGE_PRIVATE = 0,
    /* C's `static`. */
    GANTRY_LINKAGE_INTERNAL = 1,
    GANTRY_LINKAGE_EXTERNAL = 2,
    /* A definition that another may replace, or a declaration whose address may be null. */
    GANTRY_LINKAGE_WEAK = 3,
    /* A tentative definition under `-fcommon`. */
    GANTRY_LINKAGE_COMMON = 4,
    /* One of several equal definitions, of which the linker keeps one. */
    GANTRY_LINKAGE_ONE_OF = 5,
    /* An inline definition: the body may be inlined but is never emitted. */
    GANTRY_LINKAGE_INLINE_ONLY = 6,
};

/* ELF's visibility. */
typedef uint8_t GantryVisibility;
enum {
    GANTRY_VISIBILITY_DEFAULT = 0, GANTRY_VISIBILITY_PROTECTED = 1, GANTRY_VISIBILITY_HIDDEN = 2,
    GANTRY_VISIBILITY_INTERNAL = 3,
};

/* How a thread-local object is found. */
typedef uint8_t GantryTlsModel;
enum {
    /* The object is not thread-local. */
    GANTRY_TLS_NONE = 0,
    GANTRY_TLS_GLOBAL_DYNAMIC = 1, GANTRY_TLS_LOCAL_DYNAMIC = 2, GANTRY_TLS_INITIAL_EXEC = 3, GANTRY_TLS_LOCAL_EXEC = 4,
};

/* Facts about any symbol. */
typedef uint32_t GantrySymbolFlags;
enum {
    /* The linker or loader may choose another definition, so nothing may be learned from this one. */
    GANTRY_SYMBOL_INTERPOSABLE = 1,
    /* Used in ways that the module does not show: keep it, with its name and signature. */
    GANTRY_SYMBOL_USED = 2,
    /* Kept by the linker's garbage collection too. */
    GANTRY_SYMBOL_RETAIN = 4,
    /* `__declspec(dllimport)` */
    GANTRY_SYMBOL_DLL_IMPORT = 8,
    /* `__declspec(dllexport)` */
    GANTRY_SYMBOL_DLL_EXPORT = 16,
    /* Calls of it go straight through the global offset table. */
    GANTRY_SYMBOL_NO_PLT = 32,
    /* Since 1.3. `-fsanitize=address` applies to it. The pass that adds the checks, or the padding, clears this. */
    GANTRY_SYMBOL_NEEDS_ADDRESS_CHECKS = 65536,
    /* Since 1.3. `-fsanitize-recover=address`: the function goes on after a check has failed. */
    GANTRY_SYMBOL_OUTLIVES_REPORTS = 131072,
    /* Since 1.3. Code generation merges none of its calls, so that a return address tells which was made. */
    GANTRY_SYMBOL_DISTINCT_CALLS = 262144,
};

/* Facts about a function. */
typedef uint32_t GantryFunctionFlags;
enum {
    /* Takes more arguments than its signature lists. */
    GANTRY_FUNCTION_VARIADIC = 1,
    /* Its `f128` results hold x87 values, returned in `st0` and `st1`. */
    GANTRY_FUNCTION_X87_RESULT = 2,
    /* Never returns. */
    GANTRY_FUNCTION_NO_RETURN = 4,
    /* Like `setjmp`. */
    GANTRY_FUNCTION_RETURNS_TWICE = 8,
    /* Calls a function that returns twice, and so is never inlined. */
    GANTRY_FUNCTION_CALLS_RETURNS_TWICE = 16,
    /* The host inlines it before any pass runs. */
    GANTRY_FUNCTION_ALWAYS_INLINE = 32,
    /* Is never inlined. */
    GANTRY_FUNCTION_NO_INLINE = 64,
    /* Declared `inline`. */
    GANTRY_FUNCTION_INLINE_HINT = 128,
    /* Wants every call in its body inlined. */
    GANTRY_FUNCTION_FLATTEN = 256,
    /* Nothing learned from its body may be used in its callers, nor the other way round. */
    GANTRY_FUNCTION_NO_IPA = 512,
    /* Always returns, and writes no memory that its caller can see. */
    GANTRY_FUNCTION_PURE = 1024,
    /* Pure, and reads no memory that can change. */
    GANTRY_FUNCTION_CONST = 2048,
    /* Returns null or a pointer to a new object. */
    GANTRY_FUNCTION_MALLOC = 4096,
    /* Rarely runs. */
    GANTRY_FUNCTION_COLD = 8192,
    /* Often runs. */
    GANTRY_FUNCTION_HOT = 16384,
    /* The C library's function of this name, with its standard meaning. */
    GANTRY_FUNCTION_LIBRARY = 32768,
    /* Checks a canary before it returns. */
    GANTRY_FUNCTION_STACK_PROTECTOR = 65536,
    /* Has no prologue or epilogue; its body is assembly. Function passes do not run on it. */
    GANTRY_FUNCTION_NAKED = 131072,
    /* The addresses of its labels are taken, which is why it is never inlined or cloned. */
    GANTRY_FUNCTION_LABELS_ESCAPE = 262144,
    /* `-ffast-math`: its floating-point arithmetic may be rearranged. */
    GANTRY_FUNCTION_FAST_MATH = 524288,
    /* `-fno-trapping-math`: no floating-point operation of its has the effect that it may fault. */
    GANTRY_FUNCTION_NO_TRAPPING_MATH = 1048576,
    /* `-frounding-math`: the rounding mode may change, so an operation that rounds has the effect of reading. */
    GANTRY_FUNCTION_ROUNDING_MATH = 2097152,
    /* `-fsignaling-nans`: an operand may be a signaling NaN, so even `x * 1` is not `x`. */
    GANTRY_FUNCTION_SIGNALING_NANS = 4194304,
    /* Since 1.2. `-ffp-contract=fast`: a product and a sum may become one operation, which rounds once. */
    GANTRY_FUNCTION_FUSED_MATH = 8388608,
    /* Compiled as at `-O0`. The standard passes do not run on it, and any other that optimizes should leave it
       alone. */
    GANTRY_FUNCTION_UNOPTIMIZED = 16777216,
    /* Never checks a canary, even for what is inlined into it. */
    GANTRY_FUNCTION_NO_STACK_PROTECTOR = 33554432,
    /* Keeps a frame pointer. */
    GANTRY_FUNCTION_FRAME_POINTER = 67108864,
    /* Its loops never become calls of the C library. */
    GANTRY_FUNCTION_NO_LOOP_CALLS = 134217728,
    /* Its calls never become jumps. */
    GANTRY_FUNCTION_NO_SIBLING_CALLS = 268435456,
    /* A store to memory stays even if nothing reads it. */
    GANTRY_FUNCTION_KEEPS_STORES = 536870912,
    /* Since 1.3. Gets no counters: `no_profile_instrument_function`. */
    GANTRY_FUNCTION_NO_PROFILE = 1073741824,
};

/* Facts about an object. */
typedef uint32_t GantryDataFlags;
enum {
    /* Never written once the program runs. */
    GANTRY_DATA_READ_ONLY = 1,
    /* Its address means nothing, so it may share storage with equal data. */
    GANTRY_DATA_MERGEABLE = 2,
    /* Its address serves only loads and stores that name it directly, so no other pointer reaches it. A pass that uses
       the address otherwise clears this. */
    GANTRY_DATA_UNADDRESSED = 4,
};

/* Options that change what the module's code means. */
typedef uint32_t GantryModuleFlags;
enum {
    /* Code may be loaded at any address: `-fPIE` or `-fPIC`. */
    GANTRY_MODULE_POSITION_INDEPENDENT = 1,
    /* Code may end up in a shared library: `-fPIC`. */
    GANTRY_MODULE_SHARED = 2,
    /* Functions with the C library's names are not assumed to be the library's: `-fno-builtin`. */
    GANTRY_MODULE_NO_BUILTIN = 4,
    /* Every function has the flag of this name. */
    GANTRY_MODULE_FAST_MATH = 8,
    /* Nothing reads `errno` after a math function: `-fno-math-errno`. */
    GANTRY_MODULE_NO_MATH_ERRNO = 16,
    /* A pointer that was dereferenced may still be null: `-fno-delete-null-pointer-checks`. */
    GANTRY_MODULE_NULL_IS_VALID = 32,
    /* Every function has the flag of this name. */
    GANTRY_MODULE_ROUNDING_MATH = 64,
    /* Passes make no vectors of more than 128 bits: `-mprefer-vector-width=128`. */
    GANTRY_MODULE_PREFERS_128_BITS = 128,
    /* Passes make vectors of 512 bits where the processor has them: `-mprefer-vector-width=512`. */
    GANTRY_MODULE_PREFERS_512_BITS = 256,
};

/* What is known about a symbol. */
typedef struct GantrySymbolInfo {
    /* What it names. It cannot be changed. */
    GantrySymbolKind kind;
    /* How the linker treats it. */
    GantryLinkage linkage;
    /* Who outside the module can see it. */
    GantryVisibility visibility;
    /* For an object, whether each thread has its own. */
    GantryTlsModel tls_model;
    /* Whether the module has its body or contents. Setting it does nothing. */
    bool defined;
    /* Whether it has a section of the source's choosing. Setting it does nothing. */
    bool has_section;
    /* Facts about any symbol. */
    GantrySymbolFlags flags;
    /* Empty unless it is a function. */
    GantryFunctionFlags function_flags;
    /* Empty unless it is an object. */
    GantryDataFlags data_flags;
    /* In bytes, a power of two. */
    uint32_t alignment;
    /* What an alias or an indirect function refers to; otherwise none. */
    GantrySymbol target;
    /* 1 more than the priority with which it runs before `main`; 0 if it does not. The default is 65536. */
    uint32_t constructor;
    /* The same for running at exit. */
    uint32_t destructor;
    /* An object's size in bytes; 0 if its type is incomplete. */
    uint64_t size;
    /* Where it is declared. */
    GantryPosition position;
} GantrySymbolInfo;

/* A pointer within an object's first contents. */
typedef struct GantryRelocation {
    /* Where it is in the object. */
    uint64_t offset;
    /* What it points into. */
    GantrySymbol symbol;
    /* How far. */
    int64_t addend;
} GantryRelocation;

/* Facts about the target and the module. */
typedef struct GantryTargetInfo {
    /* The canonical triple. */
    const char *triple;
    /* The main source file. */
    const char *source_name;
    /* The type of pointers and sizes. */
    GantryType pointer_type;
    /* The convention of C functions. */
    GantryCallConv convention;
    /* Options that change what the code means. */
    GantryModuleFlags flags;
} GantryTargetInfo;

/* == Analyses == */

/* The kind of object that a pointer points into. */
typedef uint8_t GantryObjectKind;
enum {
    /* Any object at all. */
    GANTRY_OBJECT_UNKNOWN = 0,
    /* A stack slot of this function; `object` is the slot. */
    GANTRY_OBJECT_SLOT = 1,
    /* An object with a name; `object` is the symbol. */
    GANTRY_OBJECT_SYMBOL = 2,
    /* The result of `alloca` or of a function like `malloc`; `object` is that value. */
    GANTRY_OBJECT_ALLOCATION = 3,
    /* What a parameter points into; `object` is the parameter. */
    GANTRY_OBJECT_PARAMETER = 4,
    /* What a `restrict` parameter points into; `object` is the parameter. */
    GANTRY_OBJECT_RESTRICT_PARAMETER = 5,
    /* Any object that has escaped: the pointer was loaded, or returned by a call. */
    GANTRY_OBJECT_ESCAPED = 6,
};

/* Whether two accesses touch the same bytes. */
typedef uint8_t GantryOverlap;
enum {
    GANTRY_OVERLAP_NEVER = 0, GANTRY_OVERLAP_MAYBE = 1,
    /* The same address and size. */
    GANTRY_OVERLAP_EXACT = 2,
};

/* A block's place in the dominator tree. */
typedef struct GantryDominatorNode {
    /* Its immediate dominator; none for the entry and for a block that cannot be reached. */
    GantryBlock parent;
    /* The first block that it immediately dominates, or none. */
    GantryBlock first_child;
    /* The next block with the same parent, in reverse postorder, or none. */
    GantryBlock next_sibling;
    /* Its index in `order`; all ones if it cannot be reached. */
    uint32_t rank;
    /* Its number in a preorder walk of the tree; all ones if it cannot be reached. */
    uint32_t enter;
    /* The greatest such number among the blocks that it dominates; 0 if it cannot be reached. */
    uint32_t leave;
} GantryDominatorNode;

typedef struct { const GantryBlock *data; size_t count; } GantryBlockList;

typedef struct { const GantryDominatorNode *data; size_t count; } GantryDominatorNodeList;

/* The dominator tree. */
typedef struct GantryDominatorTree {
    /* The blocks that can be reached, in reverse postorder. */
    GantryBlockList order;
    /* Indexed by block. */
    GantryDominatorNodeList nodes;
} GantryDominatorTree;

/* A natural loop. */
typedef struct GantryLoopData {
    /* The block that every iteration starts in. */
    GantryBlock header;
    /* The loop around it, or none. */
    GantryLoop parent;
    /* 1 for an outermost loop. */
    uint32_t depth;
    /* How many loops are within it, at any depth. They are numbered right after it. */
    uint32_t descendants;
    /* Its blocks in `blocks`, those of inner loops included. The header is first. */
    GantrySpan blocks;
} GantryLoopData;

typedef struct { const GantryLoopData *data; size_t count; } GantryLoopDataList;

typedef struct { const GantryLoop *data; size_t count; } GantryLoopList;

/* The natural loops. A cycle with several entries is not one. */
typedef struct GantryLoopForest {
    /* Indexed by loop; an outer loop comes before those within it. */
    GantryLoopDataList loops;
    /* Indexed by block: the innermost loop that holds it, or none. */
    GantryLoopList innermost;
    /* The loops' blocks: each loop's own in reverse postorder, then those of the loops within it. */
    GantryBlockList blocks;
} GantryLoopForest;

/* Where a value points, taken as an address. */
typedef struct GantryPointer {
    /* The address is `base + offset`. With no base, `offset` counts from the start of the slot or symbol. */
    GantryValue base;
    /* In bytes. */
    int64_t offset;
    /* The kind of object that it points into. */
    GantryObjectKind kind;
    /* Whether the object's address is never stored, passed to a call or otherwise lost from sight. */
    bool is_private;
    /* Which object of that kind. */
    uint32_t object;
} GantryPointer;

/* Bytes that are read or written. */
typedef struct GantryAccess {
    /* The first byte. */
    GantryPointer pointer;
    /* How many bytes; all ones if unknown. */
    uint64_t size;
    /* The C type. */
    GantryAccessType ty;
    /* The `restrict` pointer. */
    GantryRestrictScope restricted;
} GantryAccess;

/* A symbol's place in the call graph. */
typedef struct GantryUsage {
    /* How many direct calls name it. */
    uint32_t calls;
    /* How many instructions, initializers and aliases take its address. */
    uint32_t addresses;
    /* Functions that can call each other directly share this number, and callees have lower ones. */
    uint32_t component;
    /* Whether it can reach itself through direct calls. */
    bool recursive;
} GantryUsage;

/* == Loop nests == */

/* What a factor of a term stands for, as 64 bits. */
typedef uint8_t GantryFactorKind;
enum {
    /* The number 1. */
    GANTRY_FACTOR_ONE = 0,
    /* A value of 64 bits. */
    GANTRY_FACTOR_VALUE = 1,
    /* A narrower value, extended with its sign. */
    GANTRY_FACTOR_SIGNED = 2,
    /* A narrower value, extended with zeros. */
    GANTRY_FACTOR_UNSIGNED = 3,
    /* The address of a stack slot. */
    GANTRY_FACTOR_SLOT = 4,
    /* The address of a symbol. */
    GANTRY_FACTOR_SYMBOL = 5,
};

/* Why two accesses may depend on each other. */
typedef uint8_t GantryCause;
enum {
    /* Their subscripts can meet. */
    GANTRY_CAUSE_SAME_ARRAY = 0,
    /* They may lie in one object, and their addresses cannot be compared. */
    GANTRY_CAUSE_OTHER_POINTER = 1,
    /* They meet only if the inner subscripts range further than the distance between two rows. */
    GANTRY_CAUSE_LONG_ROW = 2,
};

/* A parameter of a loop's header to which each iteration adds a constant. */
typedef struct GantryCounter {
    /* The parameter; none if there is no counter. */
    GantryValue param;
    /* Its value in the first iteration. */
    GantryValue start;
    /* `param + step`, which the back edges pass. */
    GantryValue next;
    /* Never 0. */
    int64_t step;
} GantryCounter;

/* The test at the end of a loop, which goes on while `counter + distance` stands to `bound` as `code` says. */
typedef struct GantryTripCount {
    /* Its parameter is none if the loop has no such test. */
    GantryCounter counter;
    /* What is added to the counter's parameter before it is compared. */
    int64_t distance;
    /* The condition. */
    GantryIntCC code;
    /* A constant, an address or a value from before the loop; none stands for 0. */
    GantryValue bound;
    /* The loop's only back edge. */
    GantryEdge back;
    /* The edge by which the same branch leaves. */
    GantryEdge exit;
    /* Whether the loop has no other exit. If it has, the count is only a limit. */
    bool is_only_exit;
    /* Whether `build_repeats` is right, provided that the loop ends at all. */
    bool is_countable;
    /* The number of iterations if that is a constant, and otherwise 0. */
    uint64_t constant;
} GantryTripCount;

/* Something that does not change while a loop runs. */
typedef struct GantryFactor {
    /* What it is. */
    GantryFactorKind kind;
    /* The value, slot or symbol. */
    uint32_t handle;
} GantryFactor;

/* A product. A list of terms is their sum modulo 2^64. */
typedef struct GantryTerm {
    /* The loop whose iteration number, from 0, is among the factors; or none. */
    GantryLoop iteration;
    /* The greatest factor. */
    GantryFactor first;
    /* The next. */
    GantryFactor second;
    /* The least. */
    GantryFactor third;
    /* The constant factor. */
    int64_t times;
} GantryTerm;

typedef struct { const GantryTerm *data; size_t count; } GantryTermList;

/* A value as an affine function of iteration numbers. */
typedef struct GantryEvolution {
    /* Whether it is one. */
    bool is_affine;
    /* Their sum is the value, modulo the size of its type. */
    GantryTermList terms;
} GantryEvolution;

/* A load or a store within a loop. */
typedef struct GantryAccessData {
    /* The instruction. */
    GantryInst inst;
    /* How many bytes it touches. */
    uint32_t size;
    /* Whether it is a store. */
    bool writes;
    /* Whether `address` is known. */
    bool is_affine;
    /* The address of its first byte, in `terms`. */
    GantrySpan address;
} GantryAccessData;

/* How many iterations of one loop a sink comes after its source. The limits of the type mean no limit. */
typedef struct GantryDistance {
    /* At least this. */
    int64_t least;
    /* At most this. */
    int64_t most;
} GantryDistance;

/* A test to make before a loop. It holds if either sum, as a signed number, is not negative. */
typedef struct GantryCheckData {
    /* In `terms`. */
    GantrySpan first;
    /* In `terms`. */
    GantrySpan second;
} GantryCheckData;

/* Two accesses, one of them a store, that may touch the same byte. */
typedef struct GantryDependenceData {
    /* The one that runs first, in `accesses`. */
    uint32_t source;
    /* The one that runs later, which may be the same instruction. */
    uint32_t sink;
    /* Why. */
    GantryCause cause;
    /* In `distances`: one for each loop around both, starting with the loop that was asked about. */
    GantrySpan distances;
    /* In `checks`. If there are some and all hold, there is no such dependence. */
    GantrySpan checks;
} GantryDependenceData;

typedef struct { const GantryAccessData *data; size_t count; } GantryAccessDataList;

typedef struct { const GantryDependenceData *data; size_t count; } GantryDependenceDataList;

typedef struct { const GantryDistance *data; size_t count; } GantryDistanceList;

typedef struct { const GantryCheckData *data; size_t count; } GantryCheckDataList;

/* The dependences through memory within one execution of a loop. Accesses that none joins are independent. */
typedef struct GantryDependenceGraph {
    /* None, or an instruction that keeps the loop from being analysed; the lists are then empty. */
    GantryInst obstacle;
    /* What the obstacle is, as a clause for a remark. */
    const char *reason;
    /* Every load and store, in the order in which they run. */
    GantryAccessDataList accesses;
    /* A pair of accesses has one for each combination of directions. */
    GantryDependenceDataList dependences;
    /* The dependences' distances. */
    GantryDistanceList distances;
    /* The dependences' checks. */
    GantryCheckDataList checks;
    /* The terms of addresses and checks. */
    GantryTermList terms;
} GantryDependenceGraph;

/* == Counts == */

/* Since 1.3. What a profile says of a whole function. */
typedef struct GantryFunctionCounts {
    /* How often it was called. */
    uint64_t entry;
    /* The least count that is hot in the whole program. 0 if the function has no profile. */
    uint64_t hot;
    /* Names it as the target of indirect calls, in every module; 0 if nothing does. */
    uint64_t id;
} GantryFunctionCounts;

/* Since 1.3. Where an indirect call went. */
typedef struct GantryCallTarget {
    /* The `id` of the function; 0 stands for all that are not listed. */
    uint64_t id;
    /* How often. */
    uint64_t count;
} GantryCallTarget;

typedef struct { const double *data; size_t count; } GantryF64List;

/* Since 1.3. How often each block and each edge runs for one call of the function. */
typedef struct GantryFrequencyTable {
    /* Indexed by block. */
    GantryF64List blocks;
    /* Indexed by edge. */
    GantryF64List edges;
    /* Indexed by edge: the chance, from 0 to 1, that its branch takes it. */
    GantryF64List chances;
} GantryFrequencyTable;

/* == Ranges and trips == */

/* Since 1.3. Whether something holds. */
typedef uint8_t GantryTruth;
enum {
    GANTRY_TRUTH_UNKNOWN = 0, GANTRY_TRUTH_NEVER = 1, GANTRY_TRUTH_ALWAYS = 2,
};

/* Since 1.3. The values that an integer of at most 64 bits may have. Both pairs of bounds hold. */
typedef struct GantryRangeData {
    /* The least as a signed number. */
    int64_t signed_least;
    /* The most as a signed number. */
    int64_t signed_most;
    /* The least as an unsigned number. */
    uint64_t unsigned_least;
    /* The most as an unsigned number. */
    uint64_t unsigned_most;
} GantryRangeData;

/* Since 1.3. A loop's number of iterations, computed ahead of it. */
typedef struct GantryBuiltTrips {
    /* How often the test at its end holds at least, as 64 bits; none if that cannot be computed. */
    GantryValue repeats;
    /* Whether the test then fails, and has not been stepped over. */
    GantryValue is_exact;
    /* The loop's only back edge. */
    GantryEdge back;
    /* Whether the loop has no other exit. If it has, the count is only a limit. */
    bool is_only_exit;
} GantryBuiltTrips;

/* == The source and notes == */

/* Since 1.3. A C type of the module; none is `void`. */
typedef uint32_t GantryCType;

/* Since 1.3. A function or a variable as the source declares it. */
typedef uint32_t GantryDeclaration;

/* Since 1.3. What a plugin can ask to have recorded of the source. None of it changes the code. */
typedef uint32_t GantrySourceFlags;
enum {
    /* The declarations of symbols and stack slots, with their types. */
    GANTRY_SOURCE_DECLARATIONS = 1,
    /* Also which variable each value holds. */
    GANTRY_SOURCE_VARIABLES = 2,
    /* Also the path of each memory access, and of each call through a pointer. */
    GANTRY_SOURCE_ACCESSES = 4,
    /* Each instruction has the position of its expression, and not of its statement. */
    GANTRY_SOURCE_POSITIONS = 8,
    /* Which loop each branch is in, so that a loop's notes never pass to one that it is unrolled or inlined into. */
    GANTRY_SOURCE_LOOPS = 16,
};

/* Since 1.3. What an attribute or a pragma may be written on. */
typedef uint32_t GantryAnnotatable;
enum {
    /* A function's declaration or definition. */
    GANTRY_ON_FUNCTION = 1,
    /* A global or local variable, or a parameter. */
    GANTRY_ON_VARIABLE = 2,
    /* A member of a struct or union. */
    GANTRY_ON_MEMBER = 4,
    /* A struct, union, enumeration or typedef. */
    GANTRY_ON_TYPE = 8,
    /* A `for`, `while` or `do` statement. */
    GANTRY_ON_LOOP = 16,
    /* The whole file, wherever the pragma stands. It goes with no other flag. */
    GANTRY_ON_MODULE = 32,
};

/* Since 1.3. What a type is, behind its typedefs and qualifiers. */
typedef uint8_t GantryCTypeKind;
enum {
    GANTRY_CTYPE_VOID = 0, GANTRY_CTYPE_BOOL = 1, GANTRY_CTYPE_SIGNED = 2, GANTRY_CTYPE_UNSIGNED = 3,
    GANTRY_CTYPE_FLOAT = 4, GANTRY_CTYPE_COMPLEX = 5, GANTRY_CTYPE_ENUM = 6, GANTRY_CTYPE_POINTER = 7,
    GANTRY_CTYPE_ARRAY = 8, GANTRY_CTYPE_VECTOR = 9, GANTRY_CTYPE_STRUCT = 10, GANTRY_CTYPE_UNION = 11,
    GANTRY_CTYPE_FUNCTION = 12,
};

/* Since 1.3. What a declaration declares. */
typedef uint8_t GantryDeclarationKind;
enum {
    GANTRY_DECLARED_FUNCTION = 0,
    /* A variable of static or thread storage. */
    GANTRY_DECLARED_STATIC = 1,
    GANTRY_DECLARED_LOCAL = 2, GANTRY_DECLARED_PARAMETER = 3,
};

/* Since 1.3. How a path goes from one object to the next. */
typedef uint8_t GantryStepKind;
enum {
    /* To a member of a struct or union. */
    GANTRY_STEP_MEMBER = 0,
    /* To an element of an array, a lane of a vector or half of a complex number. */
    GANTRY_STEP_ELEMENT = 1,
    /* From a pointer to what it points to, or to a neighbour of that. */
    GANTRY_STEP_DEREFERENCE = 2,
    /* To the same address, or one near it, as another type. */
    GANTRY_STEP_CAST = 3,
};

/* Since 1.3. What an argument of a note is. */
typedef uint8_t GantryArgumentKind;
enum {
    /* An integer. */
    GANTRY_ARGUMENT_NUMBER = 0,
    /* The contents of a string literal. */
    GANTRY_ARGUMENT_STRING = 1,
    /* Any other token, such as an identifier. */
    GANTRY_ARGUMENT_WORD = 2,
};

/* Since 1.3. What kind of thing a subject is. */
typedef uint8_t GantrySubjectKind;
enum {
    GANTRY_SUBJECT_MODULE = 0, GANTRY_SUBJECT_SYMBOL = 1, GANTRY_SUBJECT_DECLARATION = 2, GANTRY_SUBJECT_TYPE = 3,
    GANTRY_SUBJECT_MEMBER = 4, GANTRY_SUBJECT_INST = 5, GANTRY_SUBJECT_SLOT = 6,
    /* A value has the notes of the variable that it holds, and none of its own. */
    GANTRY_SUBJECT_VALUE = 7,
    /* The handle is the loop's header, or another of its blocks that no inner loop holds. */
    GANTRY_SUBJECT_LOOP = 8,
};

/* Since 1.3. A C type. All but `spelling`, `typedef_name` and `renames` look through typedefs. */
typedef struct GantryCTypeInfo {
    /* What it is. */
    GantryCTypeKind kind;
    /* Whether it is `const`. */
    bool is_const;
    /* Whether it is `volatile`. */
    bool is_volatile;
    /* Whether it is `restrict`. */
    bool is_restrict;
    /* Whether it is `_Atomic`. */
    bool is_atomic;
    /* Whether its size is known. */
    bool has_size;
    /* For a function, whether its parameters are declared. */
    bool has_prototype;
    /* For a function, whether they end in `...`. */
    bool is_variadic;
    /* The same type without typedefs and qualifiers. */
    GantryCType plain;
    /* What it points to, its element, its result, or an enumeration's integer type. */
    GantryCType target;
    /* For a typedef, the type that it names; for any other, itself without qualifiers. */
    GantryCType renames;
    /* In bytes. */
    uint64_t size;
    /* The elements of an array or a vector; 0 if that is not a constant. */
    uint64_t length;
    /* As a cast would have it. A struct without a tag goes by its typedef, or by the member whose type it is. */
    const char *spelling;
    /* That of a struct, union or enumeration; otherwise empty. */
    const char *tag;
    /* Empty unless it is a typedef. */
    const char *typedef_name;
    /* Where a struct, union or enumeration is defined. */
    GantryPosition position;
} GantryCTypeInfo;

/* Since 1.3. A member of a struct or union, a constant of an enumeration, or a parameter of a function's type. */
typedef struct GantryMemberInfo {
    /* Empty for an anonymous member and for a parameter. */
    const char *name;
    /* Its type. */
    GantryCType ty;
    /* For a bit-field, its first bit after `offset`, from the lowest. */
    uint8_t first_bit;
    /* For a bit-field, its width; otherwise 0. */
    uint8_t bits;
    /* A member's place in bytes. */
    uint64_t offset;
    /* A constant's value. */
    int64_t value;
} GantryMemberInfo;

typedef struct { const GantryDeclaration *data; size_t count; } GantryDeclarationList;

/* Since 1.3. A function or a variable as the source declares it. */
typedef struct GantryDeclarationInfo {
    /* What it declares. */
    GantryDeclarationKind kind;
    /* Its type. */
    GantryCType ty;
    /* The identifier; empty for a parameter that has none. */
    const char *name;
    /* Where it is. */
    GantryPosition position;
    /* Those of a function that the module defines. */
    GantryDeclarationList parameters;
} GantryDeclarationInfo;

/* Since 1.3. The variable that a value holds. */
typedef struct GantryHeldVariable {
    /* None if no variable is known to hold the value. */
    GantryDeclaration declaration;
    /* Where the value is within the variable, in bytes. */
    uint64_t offset;
    /* How many bytes it is; 0 for the whole variable. */
    uint64_t size;
} GantryHeldVariable;

/* Since 1.3. One step of a path. */
typedef struct GantryPathStep {
    /* How it goes. */
    GantryStepKind kind;
    /* The type that it starts from: for a member, the struct or union, without typedefs and qualifiers. */
    GantryCType from;
    /* The type that it leads to. */
    GantryCType to;
    /* For a member, its index in `type_members`. */
    uint32_t member;
    /* For a member, its name; otherwise empty. */
    const char *name;
} GantryPathStep;

typedef struct { const GantryPathStep *data; size_t count; } GantryPathStepList;

/* Since 1.3. How the source names the object that an instruction accesses. */
typedef struct GantryAccessPath {
    /* About as it was written, less its casts: `list->items[i].key`. Null if the instruction has no path. */
    const char *text;
    /* The object's type; for a call, the function's. */
    GantryCType ty;
    /* The variable that it starts from; none if it starts from something else, such as a call. */
    GantryDeclaration root;
    /* The way from there, of which the last 16 steps are kept. */
    GantryPathStepList steps;
} GantryAccessPath;

/* Since 1.3. An argument of a note. */
typedef struct GantryNoteArgument {
    /* What it is. */
    GantryArgumentKind kind;
    /* A number's value; otherwise 0. */
    int64_t number;
    /* A string's or a word's text. The host also gives a number's, and ignores a plugin's. */
    const char *text;
} GantryNoteArgument;

typedef struct { const GantryNoteArgument *data; size_t count; } GantryNoteArgumentList;

/* Since 1.3. An attribute or a pragma of the source, or a fact that a plugin has attached. */
typedef struct GantryNote {
    /* As it was registered or set; for the `annotate` attribute, its first argument. */
    const char *name;
    /* Its arguments. */
    GantryNoteArgumentList arguments;
    /* Where it is written; unknown if a plugin set it. */
    GantryPosition position;
} GantryNote;

/* Since 1.3. Something that has notes. */
typedef struct GantrySubject {
    /* What kind of thing it is. */
    GantrySubjectKind kind;
    /* Which one; for a member, the struct or union. */
    uint32_t handle;
    /* For a member, its index in `type_members`. */
    uint32_t member;
    /* The function that holds an instruction, slot, value or loop. */
    const GantryFunction *function;
} GantrySubject;

/* == Passes == */

/* The type of an option. */
typedef uint8_t GantryOptionType;
enum {
    /* `true` or `false`; the name alone means `true`. */
    GANTRY_OPTION_BOOL = 0,
    /* A signed 64-bit number. */
    GANTRY_OPTION_INT = 1,
    GANTRY_OPTION_TEXT = 2,
};

/* What a remark says. */
typedef uint8_t GantryRemarkKind;
enum {
    /* Something was done: `-Rpass`. */
    GANTRY_REMARK_PASSED = 0,
    /* Something was not done: `-Rpass-missed`. */
    GANTRY_REMARK_MISSED = 1,
    /* Something was found out: `-Rpass-analysis`. */
    GANTRY_REMARK_ANALYSIS = 2,
    /* A warning, which is always shown. */
    GANTRY_REMARK_WARNING = 3,
};

/* How a function pass may be run. */
typedef uint32_t GantryPassFlags;
enum {
    /* On several functions at once, each thread with a state of its own. */
    GANTRY_PASS_PARALLEL = 1,
    /* On callees before their callers, as if within `bottom-up(...)`. */
    GANTRY_PASS_BOTTOM_UP = 2,
    /* Since 1.3. It calls `decide`, so that hooks may be put on it. */
    GANTRY_PASS_ASKS_HOOKS = 4,
    /* Since 1.3. It is meant to change what the program does, so `--validate-passes` leaves it alone. */
    GANTRY_PASS_CHANGES_BEHAVIOR = 8,
};

/* What the entry point returns. */
typedef struct GantryPluginInfo {
    /* The major version that the plugin was built for. */
    uint16_t major_version;
    /* The minor version that it was built for. */
    uint16_t minor_version;
    /* The `NAME` of `-fplugin-arg-NAME-KEY=VALUE`. */
    const char *name;
    /* Called once, if the versions fit. */
    GantryInitialize initialize;
} GantryPluginInfo;

/* An option of a pass. */
typedef struct GantryOptionInfo {
    /* The key in `pass(key=value)` and `-fplugin-arg-NAME-KEY=VALUE`. */
    const char *name;
    /* Its type. */
    GantryOptionType ty;
    /* Its default, as a user would write it. */
    const char *default_value;
    /* One line for `gantry plugin list`. */
    const char *description;
} GantryOptionInfo;

/* A pass. It has either `run` or `run_module`; any other pointer but the name may be null. */
typedef struct GantryPassInfo {
    /* Its name in pipelines: letters, digits, `-` and `_`. */
    const char *name;
    /* One line for `gantry plugin list`. */
    const char *description;
    /* How it may be run. With no flag, on one function at a time, in order. */
    GantryPassFlags flags;
    /* Its options. */
    const GantryOptionInfo *options;
    /* How many. */
    size_t option_count;
    /* Given to `create`; without `create`, it is the state. */
    void *data;
    /* Makes a state: one for each place in the pipeline, and for a parallel pass one for each thread. */
    GantryCreate create;
    /* Runs on one function, and may edit only that one. */
    GantryRunOnFunction run;
    /* Runs once, and may edit anything. */
    GantryRunOnModule run_module;
    /* Called with each state once every function has been through this place in the pipeline. It may edit anything, and
       frees the state. */
    GantryRunOnModule finish;
} GantryPassInfo;

/* == Hooks == */

/* Since 1.3. Something that a heuristic took into account. */
typedef struct GantryFeature {
    /* Its name. */
    const char *name;
    /* A number, or 0 or 1 for a truth. */
    int64_t value;
} GantryFeature;

typedef struct { const GantryFeature *data; size_t count; } GantryFeatureList;

/* Since 1.3. A choice between transformations that are all correct. */
typedef struct GantryDecision {
    /* What it is about: the call, or the branch that ends the loop. */
    GantryInst inst;
    /* What the pass knows. */
    GantryFeatureList features;
    /* The answer so far: the pass's own, or that of the hook that was loaded before. */
    int64_t answer;
    /* An answer is from 0, which leaves the code alone, to this. */
    int64_t most;
} GantryDecision;

/* Since 1.3. A hook, which answers the decisions of another pass. It may read and remark, and not edit. */
typedef struct GantryHookInfo {
    /* The pass, which must have the flag `ASKS_HOOKS`. */
    const char *pass;
    /* One line for `gantry plugin list`. */
    const char *description;
    /* `PARALLEL` lets it be asked on several threads at once. Otherwise it is asked in a fixed order. */
    GantryPassFlags flags;
    /* Given to `decide`. */
    void *data;
    /* Gives the answer. */
    GantryDecide decide;
} GantryHookInfo;

typedef struct { const GantryPointer *data; size_t count; } GantryPointerList;

typedef struct { const GantrySymbol *data; size_t count; } GantrySymbolList;

typedef struct { const GantryRelocation *data; size_t count; } GantryRelocationList;

typedef struct { const uint64_t *data; size_t count; } GantryU64List;

typedef struct { const GantryCallTarget *data; size_t count; } GantryCallTargetList;

typedef struct { const GantryMemberInfo *data; size_t count; } GantryMemberInfoList;

typedef struct { const GantryNote *data; size_t count; } GantryNoteList;

/* The host's functions, which the wrappers below call. */
typedef struct GantryHost {
    uint16_t major_version, minor_version;
    void (*add_pass)(const GantryPassInfo *pass);
    void (*add_pipeline)(const char *name, const char *description, const char *steps);
    void (*join)(const char *point, const char *steps);
    int64_t (*option_int)(const char *name);
    const char *(*option_text)(const char *name);
    bool (*wants_remark)(GantryRemarkKind kind);
    void (*remark)(GantryRemarkKind kind, GantryPosition position, const char *message);
    void (*count)(const char *name, int64_t amount);
    void (*fail)(const char *message);
    const char *(*function_text)(const GantryFunction *function);
    const char *(*opcode_name)(GantryOpcode opcode);
    GantryInst (*build)(GantryFunction *function, GantryPlace place, const GantryOp *op, const GantryValue *args,
        size_t arg_count, const GantryDestination *edges, size_t edge_count);
    void (*rewrite)(GantryFunction *function, GantryInst inst, const GantryOp *op, const GantryValue *args,
        size_t arg_count, const GantryDestination *edges, size_t edge_count);
    void (*set_op)(GantryFunction *function, GantryInst inst, const GantryOp *op);
    void (*set_facts)(GantryFunction *function, GantryInst inst, const GantryFacts *facts);
    void (*set_use)(GantryFunction *function, GantryUse at, GantryValue value);
    void (*replace_uses)(GantryFunction *function, GantryValue old, GantryValue replacement);
    void (*remove_inst)(GantryFunction *function, GantryInst inst);
    void (*move_inst)(GantryFunction *function, GantryInst inst, GantryPlace place);
    GantryInst (*clone_inst)(GantryFunction *function, GantryInst inst, GantryPlace place);
    GantryBlock (*add_block)(GantryFunction *function, GantryBlock after);
    void (*remove_block)(GantryFunction *function, GantryBlock block);
    void (*move_block)(GantryFunction *function, GantryBlock block, GantryBlock after);
    void (*set_cold)(GantryFunction *function, GantryBlock block, bool cold);
    GantryBlock (*split_block)(GantryFunction *function, GantryInst at);
    GantryBlock (*split_edge)(GantryFunction *function, GantryEdge edge);
    void (*merge_block)(GantryFunction *function, GantryBlock block);
    uint32_t (*remove_unreachable_blocks)(GantryFunction *function);
    GantryBlock (*clone_blocks)(GantryFunction *function, const GantryBlock *blocks, size_t count);
    GantryValue (*copy_of)(const GantryFunction *function, GantryValue value);
    GantryValue (*add_param)(GantryFunction *function, GantryBlock block, GantryType ty);
    void (*remove_params)(GantryFunction *function, const GantryValue *params, size_t count);
    void (*add_edge_arg)(GantryFunction *function, GantryEdge edge, GantryValue value);
    void (*set_edge)(GantryFunction *function, GantryEdge edge, const GantryDestination *destination);
    GantrySlot (*add_slot)(GantryFunction *function, const GantrySlotData *slot, const char *variable);
    void (*set_slot)(GantryFunction *function, GantrySlot slot, const GantrySlotData *data);
    const char *(*slot_variable)(const GantryFunction *function, GantrySlot slot);
    GantryConstant (*add_constant)(GantryFunction *function, const GantryConstantData *constant);
    GantrySignature (*add_signature)(GantryFunction *function, GantryCallConv convention, const GantryParameter *params,
        size_t param_count, const GantryParameter *results, size_t result_count);
    void (*set_signature)(GantryFunction *function, GantrySignature signature, uint64_t restrict_parameters);
    const char *(*asm_template)(const GantryFunction *function, GantryAsm statement);
    bool (*asm_needs_constant)(const GantryFunction *function, GantryAsm statement, size_t index);
    const char *(*inline_obstacle)(const GantryFunction *function, GantryInst call);
    GantryBlock (*inline_call)(GantryFunction *function, GantryInst call);
    GantryEffects (*effects)(const GantryFunction *function, GantryInst inst);
    bool (*precedes)(const GantryFunction *function, GantryInst first, GantryInst second);
    GantryDominatorTree (*dominators)(const GantryFunction *function);
    GantryLoopForest (*loops)(const GantryFunction *function);
    GantryPointerList (*pointers)(const GantryFunction *function);
    GantryOverlap (*overlap)(const GantryAccess *first, const GantryAccess *second);
    GantryUsage (*usage)(GantrySymbol symbol);
    GantrySymbolList (*bottom_up)(void);
    GantrySymbolList (*references)(GantrySymbol symbol);
    GantryTargetInfo (*target)(void);
    bool (*has_feature)(GantrySymbol function, const char *feature);
    const char *(*file_name)(GantryFile file);
    uint32_t (*symbol_count)(void);
    GantrySymbol (*find_symbol)(const char *name);
    const char *(*symbol_name)(GantrySymbol symbol);
    GantrySymbolInfo (*symbol_info)(GantrySymbol symbol);
    GantryFunction *(*body)(GantrySymbol symbol);
    bool (*read_data)(GantrySymbol symbol, uint64_t offset, uint8_t *into, size_t size);
    GantryRelocationList (*relocations)(GantrySymbol symbol, uint64_t offset, uint64_t size);
    GantrySymbol (*declare_function)(const char *name, GantryFunctionFlags flags);
    GantrySymbol (*declare_data)(const char *name);
    GantrySymbol (*add_data)(const char *name, GantryDataFlags flags, uint32_t alignment, const uint8_t *bytes,
        size_t size);
    void (*set_symbol_info)(GantrySymbol symbol, const GantrySymbolInfo *info);
    void (*set_data)(GantrySymbol symbol, const uint8_t *bytes, size_t size, const GantryRelocation *relocations,
        size_t relocation_count);
    void (*define_function)(GantrySymbol symbol, const GantryParameter *params, size_t param_count,
        const GantryParameter *results, size_t result_count);
    GantrySymbol (*clone_function)(GantrySymbol symbol, const char *name);
    void (*remove_definition)(GantrySymbol symbol);
    GantryValueList (*resolve_variable)(GantryFunction *function, GantryType ty, const GantryBlock *writes,
        const GantryValue *written, size_t write_count, const GantryBlock *reads, size_t read_count);
    GantryConstant (*add_constants)(GantryFunction *function, const GantryConstantData *parts, size_t count);
    uint32_t (*vector_width)(GantrySymbol function, GantryType lane);
    uint32_t (*vector_cost)(GantrySymbol function, const GantryOp *op, GantryType operand);
    GantryCounter (*counter)(const GantryFunction *function, GantryEdge entry, GantryValue param);
    GantryTripCount (*trip_count)(const GantryFunction *function, const GantryLoopForest *forest, GantryLoop id);
    GantryValue (*build_repeats)(GantryFunction *function, GantryInst before, const GantryTripCount *trips);
    GantryEvolution (*evolution)(const GantryFunction *function, const GantryLoopForest *forest, GantryLoop id,
        GantryValue value);
    GantryValue (*build_sum)(GantryFunction *function, GantryInst before, const GantryTerm *terms, size_t count);
    GantryDependenceGraph (*dependences)(const GantryFunction *function, const GantryLoopForest *forest, GantryLoop id,
        const GantryPointer *pointers, size_t pointer_count);
    GantryFrequencyTable (*frequencies)(const GantryFunction *function);
    GantryFunctionCounts (*function_counts)(const GantryFunction *function);
    void (*set_function_counts)(GantryFunction *function, const GantryFunctionCounts *counts);
    GantryU64List (*branch_weights)(const GantryFunction *function, GantryInst branch);
    void (*set_branch_weights)(GantryFunction *function, GantryInst branch, const uint64_t *weights, size_t count);
    GantryCallTargetList (*call_targets)(const GantryFunction *function, GantryInst call);
    void (*set_call_targets)(GantryFunction *function, GantryInst call, const GantryCallTarget *targets, size_t count);
    const char *(*output_stem)(void);
    void (*add_option)(const GantryOptionInfo *option);
    void (*replace)(const char *name, const char *steps);
    void (*add_hook)(const GantryHookInfo *hook);
    bool (*has_hooks)(void);
    int64_t (*decide)(const GantryFunction *function, const GantryDecision *decision);
    GantryDominatorTree (*post_dominators)(const GantryFunction *function);
    GantryLoopForest (*prepare_loops)(GantryFunction *function);
    GantryTripCount (*exit_count)(const GantryFunction *function, const GantryLoopForest *forest, GantryLoop id,
        GantryEdge exit);
    bool (*surely_ends)(const GantryFunction *function, const GantryTripCount *trips);
    GantryBuiltTrips (*build_trips)(GantryFunction *function, const GantryLoopForest *forest, GantryLoop id);
    bool (*can_copy)(const GantryFunction *function, GantryBlock block);
    GantryCopySet (*copy_blocks)(GantryFunction *function, const GantryBlock *blocks, size_t count, size_t times);
    GantryBlock (*copied_block)(const GantryFunction *function, GantryCopySet copies, size_t copy, GantryBlock block);
    GantryEdge (*copied_edge)(const GantryFunction *function, GantryCopySet copies, size_t copy, GantryEdge edge);
    void (*mend_copies)(GantryFunction *function, GantryCopySet copies);
    void (*promote_accesses)(GantryFunction *function, GantryType ty, const GantryInst *accesses, size_t count);
    void (*find_ranges)(const GantryFunction *function);
    GantryRangeData (*range_at)(const GantryFunction *function, GantryValue value, GantryBlock block);
    GantryTruth (*holds_at)(const GantryFunction *function, GantryIntCC code, GantryValue left, GantryValue right,
        GantryBlock block);
    uint64_t (*possible_bits)(const GantryFunction *function, GantryValue value);
    bool (*fold)(const GantryFunction *function, GantryInst inst, const int64_t *args, int64_t *result);
    bool (*is_speculatable)(const GantryFunction *function, GantryInst inst);
    uint32_t (*cost)(const GantryFunction *function, GantryInst inst);
    uint32_t (*time_cost)(const GantryFunction *function, GantryInst inst);
    void (*want_source)(GantrySourceFlags facts);
    void (*add_attribute)(const char *name, GantryAnnotatable places);
    void (*add_pragma)(const char *name, GantryAnnotatable places);
    const char *(*symbol_section)(GantrySymbol symbol);
    uint32_t (*type_count)(void);
    GantryCTypeInfo (*type_info)(GantryCType ty);
    GantryMemberInfoList (*type_members)(GantryCType ty);
    GantryDeclarationInfo (*declaration_info)(GantryDeclaration declaration);
    GantryDeclaration (*symbol_declaration)(GantrySymbol symbol);
    GantryDeclaration (*slot_declaration)(const GantryFunction *function, GantrySlot slot);
    GantryHeldVariable (*value_variable)(const GantryFunction *function, GantryValue value);
    GantryAccessPath (*access_path)(const GantryFunction *function, GantryInst inst);
    GantryAccessPath (*copied_path)(const GantryFunction *function, GantryInst inst);
    GantryNoteList (*notes)(GantrySubject subject);
    void (*set_note)(GantrySubject subject, const char *name, const GantryNoteArgument *arguments, size_t count);
    void (*remove_note)(GantrySubject subject, const char *name);
    void (*copy_notes)(GantryFunction *function, GantryInst from, GantryInst to);
    GantrySymbol (*add_alias)(const char *name, GantrySymbol target);
    const char *(*instruction_name)(GantryIntrinsic intrinsic);
} GantryHost;

/* GANTRY_PLUGIN defines it. */
#ifndef _WIN32
__attribute__((visibility("hidden")))
#endif
extern const GantryHost *gantry_host;

/* == Registering == */

/* Registers a pass. The host copies the description. */
static inline void gantry_add_pass(const GantryPassInfo *pass) {
    gantry_host->add_pass(pass);
}

/* Registers a named pipeline. One named `O0`, `O1`, `O2`, `O3`, `Os` or `Og` replaces that level. */
static inline void gantry_add_pipeline(const char *name, const char *description, const char *steps) {
    gantry_host->add_pipeline(name, description, steps);
}

/* Runs `steps` wherever a pipeline has the extension point `@point`. Every level has `start` and `end`. */
static inline void gantry_join(const char *point, const char *steps) {
    gantry_host->join(point, steps);
}

/* == Options and reports == */

/* The value of one of the running pass's number or truth options. */
static inline int64_t gantry_option_int(const char *name) {
    return gantry_host->option_int(name);
}

/* The value of one of the running pass's options, as text. */
static inline const char *gantry_option_text(const char *name) {
    return gantry_host->option_text(name);
}

/* Whether anyone will see this pass's remarks of this kind. */
static inline bool gantry_wants_remark(GantryRemarkKind kind) {
    return gantry_host->wants_remark(kind);
}

/* Makes a remark at a place in the source. */
static inline void gantry_remark(GantryRemarkKind kind, GantryPosition position, const char *message) {
    gantry_host->remark(kind, position, message);
}

/* Adds to one of the running pass's counters, which `--stats` writes. */
static inline void gantry_count(const char *name, int64_t amount) {
    gantry_host->count(name, amount);
}

/* Stops the compiler with an error that names the plugin, pass and function. It does not return. */
static inline void gantry_fail(const char *message) {
    gantry_host->fail(message);
}

/* The function as CLIF, with values and blocks numbered as their handles are. It is valid until the next call. */
static inline const char *gantry_function_text(const GantryFunction *function) {
    return gantry_host->function_text(function);
}

/* An opcode's name in CLIF. */
static inline const char *gantry_opcode_name(GantryOpcode opcode) {
    return gantry_host->opcode_name(opcode);
}

/* == Editing instructions == */

/* Builds an instruction, with the source position of its neighbour. A call to a function that is declared variadic is
   marked so; there are no other facts. */
static inline GantryInst gantry_build(GantryFunction *function, GantryPlace place, const GantryOp *op,
        const GantryValue *args, size_t arg_count, const GantryDestination *edges, size_t edge_count) {
    return gantry_host->build(function, place, op, args, arg_count, edges, edge_count);
}

/* Turns an instruction into another with the same result types. It keeps its results and its position, and loses its
   other facts. Its edges get new handles. */
static inline void gantry_rewrite(GantryFunction *function, GantryInst inst, const GantryOp *op,
        const GantryValue *args, size_t arg_count, const GantryDestination *edges, size_t edge_count) {
    gantry_host->rewrite(function, inst, op, args, arg_count, edges, edge_count);
}

/* Changes an instruction's operation to one with the same result types, keeping its operands and facts. */
static inline void gantry_set_op(GantryFunction *function, GantryInst inst, const GantryOp *op) {
    gantry_host->set_op(function, inst, op);
}

/* Changes an instruction's facts. */
static inline void gantry_set_facts(GantryFunction *function, GantryInst inst, const GantryFacts *facts) {
    gantry_host->set_facts(function, inst, facts);
}

/* Changes one argument of an instruction or an edge. */
static inline void gantry_set_use(GantryFunction *function, GantryUse at, GantryValue value) {
    gantry_host->set_use(function, at, value);
}

/* Makes every use of a value use another of the same type, in time proportional to their number. */
static inline void gantry_replace_uses(GantryFunction *function, GantryValue old, GantryValue replacement) {
    gantry_host->replace_uses(function, old, replacement);
}

/* Removes an instruction. Any uses of its results must be gone when the pass returns. */
static inline void gantry_remove_inst(GantryFunction *function, GantryInst inst) {
    gantry_host->remove_inst(function, inst);
}

/* Moves an instruction. */
static inline void gantry_move_inst(GantryFunction *function, GantryInst inst, GantryPlace place) {
    gantry_host->move_inst(function, inst, place);
}

/* Copies an instruction with its operands, edges and facts. */
static inline GantryInst gantry_clone_inst(GantryFunction *function, GantryInst inst, GantryPlace place) {
    return gantry_host->clone_inst(function, inst, place);
}

/* == Editing blocks == */

/* Adds an empty block after another in the layout, or at the end if that is none. */
static inline GantryBlock gantry_add_block(GantryFunction *function, GantryBlock after) {
    return gantry_host->add_block(function, after);
}

/* Removes a block and its instructions. Any edges to it must be gone when the pass returns. */
static inline void gantry_remove_block(GantryFunction *function, GantryBlock block) {
    gantry_host->remove_block(function, block);
}

/* Moves a block after another in the layout; after none, it becomes the entry. */
static inline void gantry_move_block(GantryFunction *function, GantryBlock block, GantryBlock after) {
    gantry_host->move_block(function, block, after);
}

/* Says whether a block rarely runs. */
static inline void gantry_set_cold(GantryFunction *function, GantryBlock block, bool cold) {
    gantry_host->set_cold(function, block, cold);
}

/* Moves an instruction and those after it to a new block, which the old one then jumps to. */
static inline GantryBlock gantry_split_block(GantryFunction *function, GantryInst at) {
    return gantry_host->split_block(function, at);
}

/* Puts a new block on an edge. The edge then passes nothing, and the new block's jump passes its arguments. */
static inline GantryBlock gantry_split_edge(GantryFunction *function, GantryEdge edge) {
    return gantry_host->split_edge(function, edge);
}

/* Appends a block to its only predecessor, which must end in a jump to it, and removes the block. */
static inline void gantry_merge_block(GantryFunction *function, GantryBlock block) {
    gantry_host->merge_block(function, block);
}

/* Removes every block that cannot be reached, and says how many there were. */
static inline uint32_t gantry_remove_unreachable_blocks(GantryFunction *function) {
    return gantry_host->remove_unreachable_blocks(function);
}

/* Copies blocks, and gives the first copy; the rest have the handles that follow. Uses and edges within the set lead to
   the copies, and all others stay. The copies' `restrict` scopes are new ones. */
static inline GantryBlock gantry_clone_blocks(GantryFunction *function, const GantryBlock *blocks, size_t count) {
    return gantry_host->clone_blocks(function, blocks, count);
}

/* The copy that the last `clone_blocks` made of a value; the value itself if it made none. */
static inline GantryValue gantry_copy_of(const GantryFunction *function, GantryValue value) {
    return gantry_host->copy_of(function, value);
}

/* Adds a last parameter to a block. Each incoming edge needs an argument for it before the pass returns. */
static inline GantryValue gantry_add_param(GantryFunction *function, GantryBlock block, GantryType ty) {
    return gantry_host->add_param(function, block, ty);
}

/* Removes parameters of one block, and the arguments that its incoming edges pass to them. */
static inline void gantry_remove_params(GantryFunction *function, const GantryValue *params, size_t count) {
    gantry_host->remove_params(function, params, count);
}

/* Adds a last argument to an edge. */
static inline void gantry_add_edge_arg(GantryFunction *function, GantryEdge edge, GantryValue value) {
    gantry_host->add_edge_arg(function, edge, value);
}

/* Makes an edge lead elsewhere, or pass other arguments. */
static inline void gantry_set_edge(GantryFunction *function, GantryEdge edge, const GantryDestination *destination) {
    gantry_host->set_edge(function, edge, destination);
}

/* == Slots, signatures and inlining == */

/* Adds a stack slot for the variable of this name, which is empty for a temporary. */
static inline GantrySlot gantry_add_slot(GantryFunction *function, const GantrySlotData *slot, const char *variable) {
    return gantry_host->add_slot(function, slot, variable);
}

/* Changes a stack slot. */
static inline void gantry_set_slot(GantryFunction *function, GantrySlot slot, const GantrySlotData *data) {
    gantry_host->set_slot(function, slot, data);
}

/* The name of the variable that lives in a slot; empty for a temporary. */
static inline const char *gantry_slot_variable(const GantryFunction *function, GantrySlot slot) {
    return gantry_host->slot_variable(function, slot);
}

/* Finds or adds a 128-bit constant. */
static inline GantryConstant gantry_add_constant(GantryFunction *function, const GantryConstantData *constant) {
    return gantry_host->add_constant(function, constant);
}

/* Finds or adds a signature. */
static inline GantrySignature gantry_add_signature(GantryFunction *function, GantryCallConv convention,
        const GantryParameter *params, size_t param_count, const GantryParameter *results, size_t result_count) {
    return gantry_host->add_signature(function, convention, params, param_count, results, result_count);
}

/* Changes the function's own signature. The entry's parameters, the returns and the callers must follow. */
static inline void gantry_set_signature(GantryFunction *function, GantrySignature signature,
        uint64_t restrict_parameters) {
    gantry_host->set_signature(function, signature, restrict_parameters);
}

/* An assembly statement's template. */
static inline const char *gantry_asm_template(const GantryFunction *function, GantryAsm statement) {
    return gantry_host->asm_template(function, statement);
}

/* Whether an argument of an assembly statement must stay a constant. */
static inline bool gantry_asm_needs_constant(const GantryFunction *function, GantryAsm statement, size_t index) {
    return gantry_host->asm_needs_constant(function, statement, index);
}

/* Why a call cannot be inlined; null if it can. */
static inline const char *gantry_inline_obstacle(const GantryFunction *function, GantryInst call) {
    return gantry_host->inline_obstacle(function, call);
}

/* Inlines a call that has no obstacle, and gives the block that holds what followed it. The new blocks and instructions
   have the highest handles. */
static inline GantryBlock gantry_inline_call(GantryFunction *function, GantryInst call) {
    return gantry_host->inline_call(function, call);
}

/* == Analyses == */

/* What an instruction may do besides computing its results, given its facts and its callee's. */
static inline GantryEffects gantry_effects(const GantryFunction *function, GantryInst inst) {
    return gantry_host->effects(function, inst);
}

/* Whether one instruction comes before another of the same block. */
static inline bool gantry_precedes(const GantryFunction *function, GantryInst first, GantryInst second) {
    return gantry_host->precedes(function, first, second);
}

/* The dominator tree. Its lists are valid until the control flow is edited. */
static inline GantryDominatorTree gantry_dominators(const GantryFunction *function) {
    return gantry_host->dominators(function);
}

/* The loops. Their lists are valid until the control flow is edited. */
static inline GantryLoopForest gantry_loops(const GantryFunction *function) {
    return gantry_host->loops(function);
}

/* Where each value points, indexed by value. The list is valid until the next edit. */
static inline GantryPointerList gantry_pointers(const GantryFunction *function) {
    return gantry_host->pointers(function);
}

/* Whether two accesses, made with the same values in their bases, touch the same bytes. */
static inline GantryOverlap gantry_overlap(const GantryAccess *first, const GantryAccess *second) {
    return gantry_host->overlap(first, second);
}

/* A symbol's place in the call graph: in a module pass as it was when the pass first asked, and within `bottom-up(...)`
   as it was at the start. Other function passes may not ask. */
static inline GantryUsage gantry_usage(GantrySymbol symbol) {
    return gantry_host->usage(symbol);
}

/* The defined functions, callees before callers, from the same call graph. Valid until the pass returns. */
static inline GantrySymbolList gantry_bottom_up(void) {
    return gantry_host->bottom_up();
}

/* The symbols that a definition refers to now, each once. Valid until the next call. Module passes only. */
static inline GantrySymbolList gantry_references(GantrySymbol symbol) {
    return gantry_host->references(symbol);
}

/* == Reading the module == */

/* Facts about the target and the module. */
static inline GantryTargetInfo gantry_target(void) {
    return gantry_host->target();
}

/* Whether a function may use a CPU feature, in GCC's spelling; with no function, whether all may. */
static inline bool gantry_has_feature(GantrySymbol function, const char *feature) {
    return gantry_host->has_feature(function, feature);
}

/* A source file's path. */
static inline const char *gantry_file_name(GantryFile file) {
    return gantry_host->file_name(file);
}

/* Symbols are numbered from 0 up to this. */
static inline uint32_t gantry_symbol_count(void) {
    return gantry_host->symbol_count();
}

/* The symbol of this name, or none. */
static inline GantrySymbol gantry_find_symbol(const char *name) {
    return gantry_host->find_symbol(name);
}

/* A symbol's name. */
static inline const char *gantry_symbol_name(GantrySymbol symbol) {
    return gantry_host->symbol_name(symbol);
}

/* What is known about a symbol. */
static inline GantrySymbolInfo gantry_symbol_info(GantrySymbol symbol) {
    return gantry_host->symbol_info(symbol);
}

/* A function's body. Null if it has none, and in a parallel pass for those that are run alongside this one. Which those
   are never depends on the number of threads. */
static inline GantryFunction *gantry_body(GantrySymbol symbol) {
    return gantry_host->body(symbol);
}

/* Copies part of an object's first contents, in which pointers read as zero. False if there is no such part. */
static inline bool gantry_read_data(GantrySymbol symbol, uint64_t offset, uint8_t *into, size_t size) {
    return gantry_host->read_data(symbol, offset, into, size);
}

/* The pointers that overlap part of an object's first contents, by offset. Valid until the next call. */
static inline GantryRelocationList gantry_relocations(GantrySymbol symbol, uint64_t offset, uint64_t size) {
    return gantry_host->relocations(symbol, offset, size);
}

/* == Editing the module == */

/* The symbol of this name; if there is none, a new external function with these flags. In a parallel pass, the handle
   of a new symbol is valid only until the pass returns. */
static inline GantrySymbol gantry_declare_function(const char *name, GantryFunctionFlags flags) {
    return gantry_host->declare_function(name, flags);
}

/* The symbol of this name; if there is none, a new external object. */
static inline GantrySymbol gantry_declare_data(const char *name) {
    return gantry_host->declare_data(name);
}

/* Adds a private object, with a number after its name if that is taken. Null bytes stand for zeros. */
static inline GantrySymbol gantry_add_data(const char *name, GantryDataFlags flags, uint32_t alignment,
        const uint8_t *bytes, size_t size) {
    return gantry_host->add_data(name, flags, alignment, bytes, size);
}

/* Changes what is known about a symbol. A function pass may change only its own function, which other functions then
   see once they run later, and the symbols that it added. */
static inline void gantry_set_symbol_info(GantrySymbol symbol, const GantrySymbolInfo *info) {
    gantry_host->set_symbol_info(symbol, info);
}

/* Defines an object, or changes its size and first contents. Module passes only. */
static inline void gantry_set_data(GantrySymbol symbol, const uint8_t *bytes, size_t size,
        const GantryRelocation *relocations, size_t relocation_count) {
    gantry_host->set_data(symbol, bytes, size, relocations, relocation_count);
}

/* Gives a function that has no body one empty block with its parameters. Module passes only. */
static inline void gantry_define_function(GantrySymbol symbol, const GantryParameter *params, size_t param_count,
        const GantryParameter *results, size_t result_count) {
    gantry_host->define_function(symbol, params, param_count, results, result_count);
}

/* Adds an internal copy of a function, with a number after its name if that is taken. Module passes only. */
static inline GantrySymbol gantry_clone_function(GantrySymbol symbol, const char *name) {
    return gantry_host->clone_function(symbol, name);
}

/* Deletes a function's body or an object's contents, which leaves a declaration. Module passes only. */
static inline void gantry_remove_definition(GantrySymbol symbol) {
    gantry_host->remove_definition(symbol);
}

/* == Variables == */

/* Since 1.1. Turns a variable into SSA values: given that it holds `written[n]` at the end of `writes[n]`, gives its
   value at the start of each of `reads`. That is zero where it was never set. Blocks where different values meet get a
   parameter, or if they have very many edges and parameters, a load from a new slot. The list is valid until the next
   call. */
static inline GantryValueList gantry_resolve_variable(GantryFunction *function, GantryType ty,
        const GantryBlock *writes, const GantryValue *written, size_t write_count, const GantryBlock *reads,
        size_t read_count) {
    return gantry_host->resolve_variable(function, ty, writes, written, write_count, reads, read_count);
}

/* == Vectors == */

/* Since 1.2. Finds or adds the 1, 2 or 4 consecutive constants of a vector, and gives the first. */
static inline GantryConstant gantry_add_constants(GantryFunction *function, const GantryConstantData *parts,
        size_t count) {
    return gantry_host->add_constants(function, parts, count);
}

/* Since 1.2. The size in bytes of the vectors of this lane type that are best in a function; 0 if it has none. */
static inline uint32_t gantry_vector_width(GantrySymbol function, GantryType lane) {
    return gantry_host->vector_width(function, lane);
}

/* Since 1.2. About how many instructions an operation takes in a function, given the type of its first vector argument.
   The greatest `u32` if it is done one lane at a time. */
static inline uint32_t gantry_vector_cost(GantrySymbol function, const GantryOp *op, GantryType operand) {
    return gantry_host->vector_cost(function, op, operand);
}

/* == Loop nests == */

/* Since 1.2. A parameter of a loop's header as a counter, given the only edge that enters the loop. */
static inline GantryCounter gantry_counter(const GantryFunction *function, GantryEdge entry, GantryValue param) {
    return gantry_host->counter(function, entry, param);
}

/* Since 1.2. The test of a loop that has one way in and one back edge. Here and below, the forest may be a copy from
   before edits that left this loop alone. */
static inline GantryTripCount gantry_trip_count(const GantryFunction *function, const GantryLoopForest *forest,
        GantryLoop id) {
    return gantry_host->trip_count(function, forest, id);
}

/* Since 1.2. Builds how often a countable loop's back edge is taken, as 64 bits. */
static inline GantryValue gantry_build_repeats(GantryFunction *function, GantryInst before,
        const GantryTripCount *trips) {
    return gantry_host->build_repeats(function, before, trips);
}

/* Since 1.2. An integer as a function of the iteration numbers of a loop and of the loops within it. Its factors are
   all defined before the loop. The list is valid until the next call. */
static inline GantryEvolution gantry_evolution(const GantryFunction *function, const GantryLoopForest *forest,
        GantryLoop id, GantryValue value) {
    return gantry_host->evolution(function, forest, id, value);
}

/* Since 1.2. Builds the sum of terms that have no iteration numbers, as 64 bits. */
static inline GantryValue gantry_build_sum(GantryFunction *function, GantryInst before, const GantryTerm *terms,
        size_t count) {
    return gantry_host->build_sum(function, before, terms, count);
}

/* Since 1.2. The dependences of a loop, given what `pointers` gives or gave. The lists are valid until the next
   call. */
static inline GantryDependenceGraph gantry_dependences(const GantryFunction *function, const GantryLoopForest *forest,
        GantryLoop id, const GantryPointer *pointers, size_t pointer_count) {
    return gantry_host->dependences(function, forest, id, pointers, pointer_count);
}

/* == Counts == */

/* Since 1.3. How often each block and edge runs: by the weights of branches, and by estimates where there are none. The
   lists are valid until the next edit. */
static inline GantryFrequencyTable gantry_frequencies(const GantryFunction *function) {
    return gantry_host->frequencies(function);
}

/* Since 1.3. What a profile says of the whole function; all zeros if it has none. */
static inline GantryFunctionCounts gantry_function_counts(const GantryFunction *function) {
    return gantry_host->function_counts(function);
}

/* Since 1.3. Changes what a profile says of the whole function. */
static inline void gantry_set_function_counts(GantryFunction *function, const GantryFunctionCounts *counts) {
    gantry_host->set_function_counts(function, counts);
}

/* Since 1.3. The odds of each of a branch's edges; empty if unknown. They follow the branch into its copies, and the
   destinations into a branch that replaces it. Valid until the next edit. */
static inline GantryU64List gantry_branch_weights(const GantryFunction *function, GantryInst branch) {
    return gantry_host->branch_weights(function, branch);
}

/* Since 1.3. Gives a branch one weight for each edge, or none. */
static inline void gantry_set_branch_weights(GantryFunction *function, GantryInst branch, const uint64_t *weights,
        size_t count) {
    gantry_host->set_branch_weights(function, branch, weights, count);
}

/* Since 1.3. Where an indirect call went, the most frequent first; empty if unknown. Valid until the next edit. */
static inline GantryCallTargetList gantry_call_targets(const GantryFunction *function, GantryInst call) {
    return gantry_host->call_targets(function, call);
}

/* Since 1.3. Changes where an indirect call is known to go. */
static inline void gantry_set_call_targets(GantryFunction *function, GantryInst call, const GantryCallTarget *targets,
        size_t count) {
    gantry_host->set_call_targets(function, call, targets, count);
}

/* Since 1.3. The path, less its extension, of files that go with the output, as a profile does: `build/a` for `-c -o
   build/a.o`. Empty if the module does not come from one input. */
static inline const char *gantry_output_stem(void) {
    return gantry_host->output_stem();
}

/* == Changing one decision == */

/* Since 1.3. Registers an option of the whole plugin. `option_int` and `option_text` read it at once, and in the
   plugin's passes and hooks. */
static inline void gantry_add_option(const GantryOptionInfo *option) {
    gantry_host->add_option(option);
}

/* Since 1.3. Runs `steps` wherever a pipeline has the pass or pipeline of this name. Within them, the name stands for
   what is replaced, with the options that it had at that place. */
static inline void gantry_replace(const char *name, const char *steps) {
    gantry_host->replace(name, steps);
}

/* Since 1.3. Registers a hook. The host copies the description. */
static inline void gantry_add_hook(const GantryHookInfo *hook) {
    gantry_host->add_hook(hook);
}

/* Since 1.3. Whether the running pass has hooks. If not, it need not gather features for `decide`. */
static inline bool gantry_has_hooks(void) {
    return gantry_host->has_hooks();
}

/* Since 1.3. Asks each of the running pass's hooks in turn, and gives the last answer. */
static inline int64_t gantry_decide(const GantryFunction *function, const GantryDecision *decision) {
    return gantry_host->decide(function, decision);
}

/* == More on control flow and loops == */

/* Since 1.3. The dominator tree of the reversed graph: `a` dominates `b` there if every path from `b` to a return or a
   trap goes through `a`. It may have several roots, and a block that has no such path reads as one that cannot be
   reached. Its lists are valid until the control flow is edited. */
static inline GantryDominatorTree gantry_post_dominators(const GantryFunction *function) {
    return gantry_host->post_dominators(function);
}

/* Since 1.3. Gives each loop a block that jumps to it and is its only way in, and then finds the loops. The lists are a
   copy, which edits leave alone, and are valid until the pass returns. */
static inline GantryLoopForest gantry_prepare_loops(GantryFunction *function) {
    return gantry_host->prepare_loops(function);
}

/* Since 1.3. As `trip_count`, for the test at any exit that each iteration reaches before the back edge. The count is
   then how often that test is made, unless another exit is taken first. */
static inline GantryTripCount gantry_exit_count(const GantryFunction *function, const GantryLoopForest *forest,
        GantryLoop id, GantryEdge exit) {
    return gantry_host->exit_count(function, forest, id, exit);
}

/* Since 1.3. Whether a loop's test fails in the end, and cannot be stepped over for ever. */
static inline bool gantry_surely_ends(const GantryFunction *function, const GantryTripCount *trips) {
    return gantry_host->surely_ends(function, trips);
}

/* Since 1.3. Builds, ahead of a loop, its number of iterations and whether that is exact. It takes more loops than
   `build_repeats`: all that end by comparing something with a constant step to a bound. */
static inline GantryBuiltTrips gantry_build_trips(GantryFunction *function, const GantryLoopForest *forest,
        GantryLoop id) {
    return gantry_host->build_trips(function, forest, id);
}

/* == Copying blocks == */

/* Since 1.3. Whether a block may be copied: it has no label, and no call that returns twice. */
static inline bool gantry_can_copy(const GantryFunction *function, GantryBlock block) {
    return gantry_host->can_copy(function, block);
}

/* Since 1.3. Makes `times` copies, numbered from 1, of blocks that are entered through only one of them, such as a
   loop's. Nothing leads to the copies yet, and their exits lead where the originals' do. */
static inline GantryCopySet gantry_copy_blocks(GantryFunction *function, const GantryBlock *blocks, size_t count,
        size_t times) {
    return gantry_host->copy_blocks(function, blocks, count, times);
}

/* Since 1.3. One of the blocks in one of the copies; in copy 0, the block itself. */
static inline GantryBlock gantry_copied_block(const GantryFunction *function, GantryCopySet copies, size_t copy,
        GantryBlock block) {
    return gantry_host->copied_block(function, copies, copy, block);
}

/* Since 1.3. The same for an edge that leaves one of the blocks. Neither branch may have been rewritten. */
static inline GantryEdge gantry_copied_edge(const GantryFunction *function, GantryCopySet copies, size_t copy,
        GantryEdge edge) {
    return gantry_host->copied_edge(function, copies, copy, edge);
}

/* Since 1.3. Once the edges are final, makes each use of the blocks' values elsewhere use whichever copy reaches it,
   and adds the parameters that this takes. */
static inline void gantry_mend_copies(GantryFunction *function, GantryCopySet copies) {
    gantry_host->mend_copies(function, copies);
}

/* Since 1.3. Replaces the loads and stores of one variable with values. The list has them all, those of a block
   together and in order. */
static inline void gantry_promote_accesses(GantryFunction *function, GantryType ty, const GantryInst *accesses,
        size_t count) {
    gantry_host->promote_accesses(function, ty, accesses, count);
}

/* == Ranges, constants and costs == */

/* Since 1.3. Finds what arithmetic, loops and branches say of each integer, for the next two functions. Of what is
   added later they know nothing. */
static inline void gantry_find_ranges(const GantryFunction *function) {
    gantry_host->find_ranges(function);
}

/* Since 1.3. The range of an integer of at most 64 bits, wherever a block uses it. */
static inline GantryRangeData gantry_range_at(const GantryFunction *function, GantryValue value, GantryBlock block) {
    return gantry_host->range_at(function, value, block);
}

/* Since 1.3. Whether a comparison holds in a block, by the ranges or by the branches that lead there. */
static inline GantryTruth gantry_holds_at(const GantryFunction *function, GantryIntCC code, GantryValue left,
        GantryValue right, GantryBlock block) {
    return gantry_host->holds_at(function, code, left, right, block);
}

/* Since 1.3. The bits of an integer of at most 64 bits that may be one. */
static inline uint64_t gantry_possible_bits(const GantryFunction *function, GantryValue value) {
    return gantry_host->possible_bits(function, value);
}

/* Since 1.3. Computes a scalar instruction's result for a constant in place of each argument: an integer sign-extended,
   or the bits of an `f32` or `f64`. With null, the arguments must themselves be constants. False if it is undefined,
   may raise an exception, or is no such operation. */
static inline bool gantry_fold(const GantryFunction *function, GantryInst inst, const int64_t *args, int64_t *result) {
    return gantry_host->fold(function, inst, args, result);
}

/* Since 1.3. Whether an instruction may run where the program would not have run it. */
static inline bool gantry_is_speculatable(const GantryFunction *function, GantryInst inst) {
    return gantry_host->is_speculatable(function, inst);
}

/* Since 1.3. Roughly how many machine instructions an instruction becomes, as inlining and unrolling count. */
static inline uint32_t gantry_cost(const GantryFunction *function, GantryInst inst) {
    return gantry_host->cost(function, inst);
}

/* Since 1.3. About how long an instruction takes, counted in simple ones, as vectorizing counts. The greatest `u32` for
   a vector operation that the target does one lane at a time. */
static inline uint32_t gantry_time_cost(const GantryFunction *function, GantryInst inst) {
    return gantry_host->time_cost(function, inst);
}

/* == The source == */

/* Since 1.3. Has the front end record these facts of the source. Only while the plugin is being loaded. */
static inline void gantry_want_source(GantrySourceFlags facts) {
    gantry_host->want_source(facts);
}

/* Since 1.3. Registers the attribute `name` or `vendor::name`, each use of which becomes a note of that name. */
static inline void gantry_add_attribute(const char *name, GantryAnnotatable places) {
    gantry_host->add_attribute(name, places);
}

/* Since 1.3. Registers a pragma of one or two words, which becomes a note on what follows it. */
static inline void gantry_add_pragma(const char *name, GantryAnnotatable places) {
    gantry_host->add_pragma(name, places);
}

/* Since 1.3. The section that the source chose for a symbol; otherwise empty. */
static inline const char *gantry_symbol_section(GantrySymbol symbol) {
    return gantry_host->symbol_section(symbol);
}

/* Since 1.3. Types are numbered from 0 up to this. */
static inline uint32_t gantry_type_count(void) {
    return gantry_host->type_count();
}

/* Since 1.3. Describes a type. */
static inline GantryCTypeInfo gantry_type_info(GantryCType ty) {
    return gantry_host->type_info(ty);
}

/* Since 1.3. The members of a struct or union, the constants of an enumeration, or the parameters of a function's type.
   Like every list in this group and the next, it lives as long as the process. */
static inline GantryMemberInfoList gantry_type_members(GantryCType ty) {
    return gantry_host->type_members(ty);
}

/* Since 1.3. Describes a declaration. */
static inline GantryDeclarationInfo gantry_declaration_info(GantryDeclaration declaration) {
    return gantry_host->declaration_info(declaration);
}

/* Since 1.3. The declaration of a function or an object, or none. */
static inline GantryDeclaration gantry_symbol_declaration(GantrySymbol symbol) {
    return gantry_host->symbol_declaration(symbol);
}

/* Since 1.3. The declaration of the variable that lives in a slot, or none. */
static inline GantryDeclaration gantry_slot_declaration(const GantryFunction *function, GantrySlot slot) {
    return gantry_host->slot_declaration(function, slot);
}

/* Since 1.3. A variable that holds a value. */
static inline GantryHeldVariable gantry_value_variable(const GantryFunction *function, GantryValue value) {
    return gantry_host->value_variable(function, value);
}

/* Since 1.3. What an instruction loads, stores, fills, copies to or calls through. */
static inline GantryAccessPath gantry_access_path(const GantryFunction *function, GantryInst inst) {
    return gantry_host->access_path(function, inst);
}

/* Since 1.3. What the assignment of a struct copies from. */
static inline GantryAccessPath gantry_copied_path(const GantryFunction *function, GantryInst inst) {
    return gantry_host->copied_path(function, inst);
}

/* == Notes == */

/* Since 1.3. A subject's notes. A slot and a value have those of their variable, and a typedef those of what it
   names. */
static inline GantryNoteList gantry_notes(GantrySubject subject) {
    return gantry_host->notes(subject);
}

/* Since 1.3. Attaches a note, in the place of the subject's own of this name. A function pass may change only its
   function, what is within it, and the symbols that it added. */
static inline void gantry_set_note(GantrySubject subject, const char *name, const GantryNoteArgument *arguments,
        size_t count) {
    gantry_host->set_note(subject, name, arguments, count);
}

/* Since 1.3. Removes the subject's own notes of this name. */
static inline void gantry_remove_note(GantrySubject subject, const char *name) {
    gantry_host->remove_note(subject, name);
}

/* Since 1.3. Gives an instruction the notes and the paths of one that it replaces. */
static inline void gantry_copy_notes(GantryFunction *function, GantryInst from, GantryInst to) {
    gantry_host->copy_notes(function, from, to);
}

/* == Further names == */

/* Since 1.3. Adds a private name for this module's definition of a symbol, which stays that even if the symbol's own
   name comes to mean another. It gets a number after it if it is taken. Module passes only. */
static inline GantrySymbol gantry_add_alias(const char *name, GantrySymbol target) {
    return gantry_host->add_alias(name, target);
}

/* Since 1.3. A machine instruction's mnemonic and modifiers, as in `vpmaskmovd.load`; empty for any other intrinsic. */
static inline const char *gantry_instruction_name(GantryIntrinsic intrinsic) {
    return gantry_host->instruction_name(intrinsic);
}

#ifdef __cplusplus
}
#endif

#endif
