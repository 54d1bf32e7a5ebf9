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
            }
        }
    };
}

with_intrinsics!(codes);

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

    /// `None` unless it holds a 128-bit constant.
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
