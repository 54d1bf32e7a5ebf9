//! Building instructions.

use crate::*;
use gantry_plugin_abi::Destination;

/// Builds instructions at one place, in order. [`Builder::inst`] builds any instruction; the rest are shorthands.
pub struct Builder<'f> {
    pub(crate) function: &'f mut Function,
    pub(crate) place: Place,
    /// Whether the instruction at the place is rewritten, rather than preceded.
    rewrites: bool,
    facts: Option<Facts>,
}

/// Building.
impl Function {
    /// Builds at a place.
    #[inline]
    pub fn at(&mut self, place: Place) -> Builder<'_> {
        Builder { function: self, place, rewrites: false, facts: None }
    }

    /// Builds before an instruction, with its source position.
    #[inline]
    pub fn before(&mut self, inst: Inst) -> Builder<'_> {
        self.at(Place::before(inst))
    }

    /// Builds after an instruction.
    #[inline]
    pub fn after(&mut self, inst: Inst) -> Builder<'_> {
        self.at(Place { block: self.block_of(inst), before: self.next_inst(inst).unwrap_or_default() })
    }

    /// Builds before everything in a block.
    #[inline]
    pub fn at_start(&mut self, block: Block) -> Builder<'_> {
        self.at(Place { block, before: self.first_inst(block).unwrap_or_default() })
    }

    /// Builds after everything in a block, which has no terminator yet.
    #[inline]
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        self.at(Place::end(block))
    }

    /// Turns an instruction into the next one built, which has the same result types. It keeps its results and its
    /// position, and loses its other facts.
    #[inline]
    pub fn rewrite(&mut self, inst: Inst) -> Builder<'_> {
        Builder { rewrites: true, ..self.before(inst) }
    }
}

pub(crate) fn destination(&(block, args): &(Block, &[Value])) -> Destination {
    Destination { block, args: args.as_ptr(), arg_count: args.len() }
}

impl std::ops::Deref for Builder<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

macro_rules! shorthands {
    ($($method:ident $opcode:ident ($($argument:ident),*) $($ty:ident)?;)*) => {$(
        #[doc = concat!("Builds `", stringify!($method), "`.")]
        #[inline]
        pub fn $method(&mut self, $($ty: Type,)? $($argument: Value),*) -> Value {
            self.value(Op { opcode: Opcode::$opcode, $($ty,)? ..Op::default() }, &[$($argument),*])
        }
    )*};
}

impl Builder<'_> {
    /// Gives the next instruction these facts.
    #[inline]
    pub fn with_facts(&mut self, facts: Facts) -> &mut Self {
        self.facts = Some(facts);
        self
    }

    #[inline]
    fn build(&mut self, op: Op, args: &[Value], edges: &[Destination]) -> Inst {
        let (raw, mut inst) = (self.function.raw_mut(), self.place.before);
        if std::mem::take(&mut self.rewrites) {
            host!(rewrite(raw, inst, &op, args.as_ptr(), args.len(), edges.as_ptr(), edges.len()));
        } else {
            inst = host!(build(raw, self.place, &op, args.as_ptr(), args.len(), edges.as_ptr(), edges.len()));
        }
        if let Some(facts) = self.facts.take() {
            self.function.set_facts(inst, facts);
        }
        inst
    }

    /// Builds any instruction but a branch, from an [`Op`] or just an [`Opcode`].
    #[inline]
    pub fn inst(&mut self, op: impl Into<Op>, args: &[Value]) -> Inst {
        self.build(op.into(), args, &[])
    }

    /// As [`Self::inst`], and gives the first result.
    #[inline]
    pub fn value(&mut self, op: impl Into<Op>, args: &[Value]) -> Value {
        let inst = self.inst(op, args);
        self.function.result(inst)
    }

    /// Builds `iconst`.
    #[inline]
    pub fn iconst(&mut self, ty: Type, number: i64) -> Value {
        self.value(Op::iconst(ty, number), &[])
    }

    /// Builds `f32const`.
    pub fn f32const(&mut self, number: f32) -> Value {
        self.value(Op { imm: number.to_bits().into(), ..Opcode::F32const.into() }, &[])
    }

    /// Builds `f64const`.
    pub fn f64const(&mut self, number: f64) -> Value {
        self.value(Op { imm: number.to_bits() as i64, ..Opcode::F64const.into() }, &[])
    }

    /// Builds a constant of any type from its bits, which a wide vector repeats.
    pub fn constant_bits(&mut self, ty: Type, bits: u128) -> Value {
        let opcode = match ty {
            Type::I128 => {
                let mut earlier = self.function.at(self.place);
                let (low, high) =
                    (earlier.iconst(Type::I64, bits as i64), earlier.iconst(Type::I64, (bits >> 64) as i64));
                return self.value(Opcode::Iconcat, &[low, high]);
            }
            _ if ty.is_wide() => return self.vector_constant(ty, &bits.to_le_bytes().repeat(ty.bytes() as usize / 16)),
            Type::F16 => Opcode::F16const,
            Type::F32 => Opcode::F32const,
            Type::F64 => Opcode::F64const,
            Type::F128 => Opcode::F128const,
            _ if ty.is_vector() => Opcode::Vconst,
            _ => Opcode::Iconst,
        };
        let op = Op::typed(opcode, ty);
        let op = match op.constant() {
            Some(_) => Op { entity: self.function.add_constant(bits).0, ..op },
            None => Op { imm: bits as i64, ..op },
        };
        self.value(op, &[])
    }

    /// Builds a constant of the type of `a`, and then an operation on the two.
    #[inline]
    pub fn binary_imm(&mut self, op: impl Into<Op>, a: Value, number: i64) -> Value {
        let ty = self.function.ty(a);
        let b = self.function.at(self.place).constant_bits(ty, i128::from(number) as u128);
        self.value(op, &[a, b])
    }

    /// Builds `icmp`.
    #[inline]
    pub fn icmp(&mut self, condition: IntCC, a: Value, b: Value) -> Value {
        self.value(Op { code: condition.0, ..Opcode::Icmp.into() }, &[a, b])
    }

    /// Builds `icmp` with a constant.
    #[inline]
    pub fn icmp_imm(&mut self, condition: IntCC, a: Value, number: i64) -> Value {
        self.binary_imm(Op { code: condition.0, ..Opcode::Icmp.into() }, a, number)
    }

    /// Builds `fcmp`.
    pub fn fcmp(&mut self, condition: FloatCC, a: Value, b: Value) -> Value {
        self.value(Op { code: condition.0, ..Opcode::Fcmp.into() }, &[a, b])
    }

    shorthands! {
        iadd Iadd(a, b); isub Isub(a, b); imul Imul(a, b); ineg Ineg(a);
        udiv Udiv(a, b); sdiv Sdiv(a, b); urem Urem(a, b); srem Srem(a, b);
        band Band(a, b); bor Bor(a, b); bxor Bxor(a, b); bnot Bnot(a);
        ishl Ishl(a, amount); ushr Ushr(a, amount); sshr Sshr(a, amount);
        fadd Fadd(a, b); fsub Fsub(a, b); fmul Fmul(a, b); fdiv Fdiv(a, b); fneg Fneg(a);
        select Select(condition, then, otherwise);
        uextend Uextend(a) ty; sextend Sextend(a) ty; ireduce Ireduce(a) ty; splat Splat(a) ty;
    }

    /// Builds `bitcast`, little-endian where that matters.
    pub fn bitcast(&mut self, ty: Type, a: Value) -> Value {
        let flags = if ty.lanes() == self.function.ty(a).lanes() { MemFlags::EMPTY } else { MemFlags::LITTLE };
        self.value(Op { code: flags.0, ..Op::typed(Opcode::Bitcast, ty) }, &[a])
    }

    /// Builds `extractlane`.
    pub fn extractlane(&mut self, vector: Value, lane: u8) -> Value {
        self.value(Op { code: lane, ..Opcode::Extractlane.into() }, &[vector])
    }

    /// Builds `insertlane`.
    pub fn insertlane(&mut self, vector: Value, value: Value, lane: u8) -> Value {
        self.value(Op { code: lane, ..Opcode::Insertlane.into() }, &[vector, value])
    }

    /// Builds `shuffle`: each byte of the result is the one of the 32 in `a` and `b` that `picks` names.
    pub fn shuffle(&mut self, a: Value, b: Value, picks: [u8; 16]) -> Value {
        let entity = self.function.add_constant(u128::from_le_bytes(picks)).0;
        self.value(Op { entity, ..Opcode::Shuffle.into() }, &[a, b])
    }

    /// Builds `load`.
    #[inline]
    pub fn load(&mut self, ty: Type, flags: MemFlags, address: Value, offset: i32) -> Value {
        self.value(Op { code: flags.0, imm: offset.into(), ..Op::typed(Opcode::Load, ty) }, &[address])
    }

    /// Builds `store`.
    #[inline]
    pub fn store(&mut self, flags: MemFlags, value: Value, address: Value, offset: i32) -> Inst {
        self.inst(Op { code: flags.0, imm: offset.into(), ..Opcode::Store.into() }, &[value, address])
    }

    /// Builds `stack_addr`.
    #[inline]
    pub fn stack_addr(&mut self, slot: Slot, offset: i32) -> Value {
        self.value(Op { entity: slot.0, imm: offset.into(), ..Opcode::StackAddr.into() }, &[])
    }

    /// Builds the address of a function or an object, thread-local or not.
    pub fn symbol_addr(&mut self, symbol: Symbol, offset: i64) -> Value {
        let is_shared = self.function.symbols().info(symbol).tls_model == TlsModel::None;
        let opcode = if is_shared { Opcode::SymbolValue } else { Opcode::TlsValue };
        self.value(Op { entity: symbol.0, imm: offset, ..opcode.into() }, &[])
    }

    /// Builds a call in the target's convention, with one result or [`Type::Void`].
    pub fn call(&mut self, callee: Symbol, args: &[Value], result: Type) -> Inst {
        self.inst(Op::call(Callee::Symbol(callee), Signature::NONE, result), args)
    }

    /// Builds a call to an intrinsic, with one result or [`Type::Void`].
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], result: Type) -> Inst {
        self.inst(Op::call(Callee::Intrinsic(intrinsic), Signature::NONE, result), args)
    }

    /// Builds `jump`.
    #[inline]
    pub fn jump(&mut self, to: Block, args: &[Value]) -> Inst {
        self.build(Opcode::Jump.into(), &[], &[destination(&(to, args))])
    }

    /// Builds `brif`, which takes the first edge if the integer is not zero.
    #[inline]
    pub fn brif(&mut self, condition: Value, then: (Block, &[Value]), otherwise: (Block, &[Value])) -> Inst {
        self.build(Opcode::Brif.into(), &[condition], &[destination(&then), destination(&otherwise)])
    }

    /// Builds `br_table`.
    pub fn br_table(&mut self, index: Value, default: (Block, &[Value]), table: &[(Block, &[Value])]) -> Inst {
        let edges: Vec<_> = [&default].into_iter().chain(table).map(destination).collect();
        self.build(Opcode::BrTable.into(), &[index], &edges)
    }

    /// Builds `return`.
    pub fn ret(&mut self, results: &[Value]) -> Inst {
        self.inst(Opcode::Return, results)
    }

    /// Builds `trap`.
    pub fn trap(&mut self, code: Trap) -> Inst {
        self.inst(Op::trap(code), &[])
    }
}
