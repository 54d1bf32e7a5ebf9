//! An instruction apart from its operands.

use crate::{
    Asm, CalleeKind, Constant, FloatCC, IntCC, Intrinsic, MemFlags, Opcode, Signature, Slot, Symbol, Trap, Type,
};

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
