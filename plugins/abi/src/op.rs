//! An instruction apart from its operands.

use crate::{Asm, CalleeKind, Constant, FloatCC, IntCC, MemFlags, Opcode, Signature, Slot, Symbol, Trap, Type};

/// Hands the list of intrinsics to a macro. The compiler makes a closed enumeration of it.
#[doc(hidden)]
#[macro_export]
macro_rules! with_intrinsics {
    ($declare:ident) => {
        $declare! {
            /// An operation that CLIF lacks, written as a call to `gantry.NAME`. Pointers and sizes are `I64`.
            Intrinsic: u32, "INTRINSIC_" {
                /// `(to, from, size)`. The two ranges are the same or do not overlap.
                Memcpy = 0,
                /// `(to, from, size)`
                Memmove = 1,
                /// `(to, byte: i32, size)`
                Memset = 2,
                /// `(list)`: fills in a `va_list` of the function's own calling convention.
                VaStart = 3,
                /// `(size, alignment) -> pointer`, with a constant alignment.
                Alloca = 4,
                /// `() -> mark`
                StackSave = 5,
                /// `(mark)`: frees what `alloca` has given since the mark was taken.
                StackRestore = 6,
                /// `(slot address)`: the slot comes to life here, with indeterminate contents.
                LifetimeStart = 7,
                /// `(slot address)`: the slot is dead until it next comes to life.
                LifetimeEnd = 8,
                /// `(value) -> i32`: 1 if the value is a constant. A pass may answer; the host answers what is left.
                ConstantP = 9,
                /// `(pointer, kind: i32) -> size`, answered in the same way.
                ObjectSize = 10,
                /// `() -> i32`: the number of extra arguments of the call that is inlined.
                VaArgPackLen = 11,
                /// `(address, for_write: i32, locality: i32)`, the last two constant.
                Prefetch = 12,
                /// `(a, b) -> a + b`. Only the x87 operations compute with an `F128` that holds a `long double`.
                X87Add = 13,
                X87Sub = 14, X87Mul = 15, X87Div = 16, X87Neg = 17, X87Abs = 18, X87Sqrt = 19,
                /// `(a, b) -> i32`: 0 if equal, 1 if less, 2 if greater, 3 if unordered. A quiet NaN raises nothing.
                X87Compare = 20,
                X87FromF32 = 21, X87FromF64 = 22, X87FromI64 = 23, X87FromU64 = 24,
                X87ToF32 = 25, X87ToF64 = 26,
                /// Rounds toward zero.
                X87ToI64 = 27,
                /// Rounds toward zero.
                X87ToU64 = 28,
                /// Rounds toward zero.
                X87ToI32 = 29,
                /// As `x87_compare`, but any NaN raises the invalid exception.
                X87CompareSignaling = 30,
                /// `(label)`: the label's address is this place.
                Label = 31,
                /// `(address, first label) -> i32`: the index of the label at the address, among those of one function.
                LabelIndex = 32,
                /// `()`: an execution of the `restrict` scope among its facts starts here. It does nothing.
                ScopeStart = 33,
                /// `(a, b, picks)`: lane `n` is lane `picks[n]`, modulo their number, of those in `a` and then `b`. `picks`
                /// has integers in the same shape, and is best a constant. The operations from here to `gather` came
                /// with 1.2, and work on vectors of 128, 256 and 512 bits on every target.
                Permute = 34,
                /// `(vector)`: its first lanes, as a vector of half the size.
                LowHalf = 35,
                /// `(vector)`: its last lanes.
                HighHalf = 36,
                /// `(low, high)`: a vector of twice the size.
                Concat = 37,
                /// `(vector)`: converts as C does, to any vector type, the first lanes that both types have. Any further
                /// lanes are zero. A real that does not fit its integer gives some number.
                ConvertSigned = 38,
                /// The same for unsigned integers.
                ConvertUnsigned = 39,
                /// `(a, b)`: the low half of each lane of `a` and then `b`.
                NarrowWrapping = 40,
                /// `(a, b)`: the same, but each signed lane becomes the nearest signed number that fits.
                NarrowSigned = 41,
                /// `(a, b)`: each signed lane becomes the nearest unsigned number that fits.
                NarrowUnsigned = 42,
                /// `(a, counts)`: shifts each lane by its own unsigned count, which may shift every bit out.
                ShiftLanesLeft = 43,
                ShiftLanesRight = 44, ShiftLanesRightSigned = 45,
                /// `(a, b)`: for each `i64` lane, the product of the low 32 bits.
                MultiplyHalvesSigned = 46,
                MultiplyHalvesUnsigned = 47,
                /// `(a, b)`: multiplies signed `i16` lanes, and adds each two neighbours into an `i32` lane.
                DotProduct = 48,
                /// `(a, b)`: adds the absolute differences of each eight unsigned `i8` lanes into an `i64` lane.
                SumDifferences = 49,
                /// `(address, mask)`: reads only the lanes whose integer in the mask is negative. The others are zero.
                MaskedLoad = 50,
                /// `(address, vector, mask)`: writes only those lanes.
                MaskedStore = 51,
                /// `(base, indices, scale: i32)`: lane `n` is read at `base + indices[n] * scale`. The indices are signed,
                /// and have 32 or 64 bits.
                Gather = 52,
            }
        }
    };
}

with_intrinsics!(codes);

impl Intrinsic {
    /// The bits that mark the number of a machine instruction, and those of its last arguments that must be constants.
    #[doc(hidden)]
    pub const INSTRUCTION: u32 = 1 << 30;
    #[doc(hidden)]
    pub const HAS_IMMEDIATE: u32 = 1 << 29;
    #[doc(hidden)]
    pub const HAS_ROUNDING: u32 = 1 << 28;

    /// Whether it is one machine instruction, such as `gantry.x86.pshufb`. Those have no names in this interface.
    #[inline]
    pub const fn is_instruction(self) -> bool {
        self.0 >> 30 == 1
    }

    /// How many of a machine instruction's last arguments must be constants once the passes have run.
    #[inline]
    pub const fn immediate_count(self) -> usize {
        let marks = self.0 & (Intrinsic::HAS_IMMEDIATE | Intrinsic::HAS_ROUNDING);
        if self.is_instruction() { marks.count_ones() as usize } else { 0 }
    }

    /// Whether it is one of the operations on vectors, which become a few instructions and no call.
    #[inline]
    pub const fn is_vector(self) -> bool {
        Intrinsic::Permute.0 <= self.0 && self.0 <= Intrinsic::Gather.0
    }
}

records! {
    /// An instruction apart from its arguments and edges. Fields that the opcode does not use are 0, so two
    /// instructions of a function do the same if their operations and arguments are equal.
    Op: Default, PartialEq, Eq, Hash {
        /// What it does, and what the other fields mean.
        opcode: Opcode,
        /// The type of the first result. When building, it is needed only where the arguments do not decide it.
        ty: Type,
        /// A condition, memory flags, a lane, a trap code or a kind of callee.
        code: u8,
        /// A symbol, slot, constant, intrinsic, assembly statement or atomic operation.
        entity: u32,
        /// A number, an offset, or a call's signature. A call built with the signature "none" gets one made from its
        /// scalar arguments and `ty`, by the target's ABI: `I8` and `I16` pass as unsigned, and the floating-point
        /// arguments of a variadic callee as unnamed ones.
        imm: i64,
    }
}

/// What a direct call names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A function.
    Symbol(Symbol),
    /// An operation that CLIF lacks.
    Intrinsic(Intrinsic),
    /// An inline assembly statement.
    Asm(Asm),
}

impl From<Opcode> for Op {
    #[inline]
    fn from(opcode: Opcode) -> Op {
        Op { opcode, ..Op::default() }
    }
}

impl Op {
    /// An operation that needs only its result type, such as a conversion.
    #[inline]
    pub fn typed(opcode: Opcode, ty: Type) -> Op {
        Op { ty, ..opcode.into() }
    }

    /// An integer constant.
    #[inline]
    pub fn iconst(ty: Type, number: i64) -> Op {
        Op { imm: ty.sign_extend(number), ..Op::typed(Opcode::Iconst, ty) }
    }

    /// A direct call. With [`Signature::NONE`] the host makes a signature from the arguments and `ty`.
    #[inline]
    pub fn call(callee: Callee, signature: Signature, ty: Type) -> Op {
        let (kind, entity) = match callee {
            Callee::Symbol(symbol) => (CalleeKind::Symbol, symbol.0),
            Callee::Intrinsic(intrinsic) => (CalleeKind::Intrinsic, intrinsic.0),
            Callee::Asm(asm) => (CalleeKind::Asm, asm.0),
        };
        Op { opcode: Opcode::Call, ty, code: kind.0, entity, imm: signature.0.into() }
    }

    /// A trap.
    #[inline]
    pub fn trap(code: Trap) -> Op {
        Op { code: code.0, ..Opcode::Trap.into() }
    }

    /// `None` unless it is a direct call.
    #[inline]
    pub fn callee(&self) -> Option<Callee> {
        matches!(self.opcode, Opcode::Call | Opcode::ReturnCall).then(|| match CalleeKind(self.code) {
            CalleeKind::Symbol => Callee::Symbol(Symbol(self.entity)),
            CalleeKind::Intrinsic => Callee::Intrinsic(Intrinsic(self.entity)),
            _ => Callee::Asm(Asm(self.entity)),
        })
    }

    /// `None` unless it calls an intrinsic.
    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        if let Some(Callee::Intrinsic(intrinsic)) = self.callee() { Some(intrinsic) } else { None }
    }

    /// The symbol that it calls or takes the address of.
    #[inline]
    pub fn symbol(&self) -> Option<Symbol> {
        let takes_address = matches!(self.opcode, Opcode::SymbolValue | Opcode::TlsValue);
        (takes_address || matches!(self.callee(), Some(Callee::Symbol(_)))).then_some(Symbol(self.entity))
    }

    /// `None` unless it is `stack_addr`.
    #[inline]
    pub fn slot(&self) -> Option<Slot> {
        (self.opcode == Opcode::StackAddr).then_some(Slot(self.entity))
    }

    /// `None` unless it is a call.
    #[inline]
    pub fn signature(&self) -> Option<Signature> {
        self.opcode.is_call().then_some(Signature(self.imm as u32))
    }

    /// How many constants, from [`Self::constant`] on, it holds.
    #[inline]
    pub fn constant_count(&self) -> u32 {
        if self.opcode == Opcode::Vconst { self.ty.bytes().div_ceil(16).max(1) } else { 1 }
    }

    /// `None` unless it holds a 128-bit constant. For a wide vector, this is the first part.
    #[inline]
    pub fn constant(&self) -> Option<Constant> {
        matches!(self.opcode, Opcode::F128const | Opcode::Vconst | Opcode::Shuffle).then_some(Constant(self.entity))
    }

    /// The condition of `icmp`.
    #[inline]
    pub fn int_cc(&self) -> IntCC {
        IntCC(self.code)
    }

    /// The condition of `fcmp`.
    #[inline]
    pub fn float_cc(&self) -> FloatCC {
        FloatCC(self.code)
    }

    /// The flags of a memory access.
    #[inline]
    pub fn mem_flags(&self) -> MemFlags {
        MemFlags(self.code)
    }
}
