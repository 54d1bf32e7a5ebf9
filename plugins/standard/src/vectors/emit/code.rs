//! Building instructions, each once, and ahead of the loop where its operands allow.

use crate::support::values::{Values, is_dead, is_literal};
use gantry_plugin::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A pointer and an offset from it.
pub type Spot = (Value, i64);

pub struct Code<'f> {
    pub f: &'f mut Function,
    /// Where invariant instructions go, and where the others do.
    pub setup: Inst,
    pub at: Inst,
    /// Where the loads through a pointer go instead.
    pub load_places: FxHashMap<Value, Inst>,
    /// The pointers to memory that the loop does not change.
    pub fixed_pointers: FxHashSet<Value>,
    pub added: Vec<Inst>,
    varying: FxHashSet<Value>,
    known: FxHashMap<(Op, Values), Value>,
    constants: FxHashMap<(Type, Vec<i64>), Value>,
    /// Those since the last store.
    loads: FxHashMap<(Type, Spot), Value>,
}

impl<'f> Code<'f> {
    pub fn new(f: &'f mut Function, setup: Inst, at: Inst) -> Code<'f> {
        Code {
            f,
            setup,
            at,
            load_places: FxHashMap::default(),
            fixed_pointers: FxHashSet::default(),
            added: Vec::new(),
            varying: FxHashSet::default(),
            known: FxHashMap::default(),
            constants: FxHashMap::default(),
            loads: FxHashMap::default(),
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.f.ty(value)
    }

    /// A value that is not the same in every round.
    pub fn varying(&mut self, value: Value) -> Value {
        self.varying.insert(value);
        value
    }

    fn build(&mut self, at: Inst, op: Op, args: &[Value]) -> Value {
        let facts = Facts { position: self.f.facts(at).position, ..Facts::default() };
        let inst = self.f.before(at).with_facts(facts).inst(op, args);
        self.added.push(inst);
        self.f.result(inst)
    }

    /// An operation whose result depends only on its arguments.
    pub fn op(&mut self, op: impl Into<Op>, args: &[Value]) -> Value {
        let key = (op.into(), Values::from_slice(args));
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let varies = args.iter().any(|arg| self.varying.contains(arg));
        let value = self.build(if varies { self.at } else { self.setup }, key.0, args);
        self.known.insert(key, value);
        if varies { self.varying(value) } else { value }
    }

    pub fn call(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Value {
        self.op(calling(intrinsic, ty), args)
    }

    pub fn iconst(&mut self, ty: Type, number: i64) -> Value {
        self.op(Op::iconst(ty, number), &[])
    }

    pub fn with_number(&mut self, opcode: Opcode, a: Value, number: i64) -> Value {
        let is_shift = matches!(opcode, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr);
        let b = match self.ty(a) {
            _ if is_shift => self.iconst(Type::I32, number),
            ty if ty.is_vector() => self.constant(ty, |_| number),
            ty => self.iconst(ty, number),
        };
        self.op(opcode, &[a, b])
    }

    pub fn compare(&mut self, code: IntCC, a: Value, b: Value) -> Value {
        self.op(Op { code: code.0, ..Opcode::Icmp.into() }, &[a, b])
    }

    /// A vector, given the bits of each lane.
    pub fn constant(&mut self, ty: Type, lane: impl Fn(usize) -> i64) -> Value {
        let key = (ty, (0..ty.lanes() as usize).map(lane).collect::<Vec<_>>());
        if let Some(&known) = self.constants.get(&key) {
            return known;
        }
        let value = self.f.before(self.setup).lane_constants(ty, &key.1);
        self.added.extend(self.f.def(value));
        self.constants.insert(key, value);
        value
    }

    /// A value of the scalar code. A literal may stand in the scalar loop, and is made again.
    pub fn scalar(&mut self, value: Value, ty: Type) -> Value {
        let op = self.f.definition(value).0;
        let value = if is_literal(op.opcode) { self.op(op, &[]) } else { value };
        self.resize(value, ty, false)
    }

    /// A scalar as one of another width.
    pub fn resize(&mut self, value: Value, ty: Type, is_signed: bool) -> Value {
        let opcode = match self.ty(value).bits() {
            bits if bits == ty.bits() => return value,
            bits if bits > ty.bits() => Opcode::Ireduce,
            _ if is_signed => Opcode::Sextend,
            _ => Opcode::Uextend,
        };
        self.op(Op::typed(opcode, ty), &[value])
    }

    pub fn splat(&mut self, ty: Type, value: Value) -> Value {
        match fold::constant(self.f, value) {
            Some(bits) => self.constant(ty, |_| bits),
            None => self.op(Op::typed(Opcode::Splat, ty), &[value]),
        }
    }

    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        let (op, args) = self.f.definition(value);
        match self.ty(value) {
            from if from == ty => value,
            _ if op.opcode == Opcode::Bitcast && op.ty.is_vector() && self.ty(args[0]) == ty => args[0],
            from => {
                let flags = if from.lanes() == ty.lanes() { MemFlags::EMPTY } else { MemFlags::LITTLE };
                self.op(Op { code: flags.0, ..Op::typed(Opcode::Bitcast, ty) }, &[value])
            }
        }
    }

    /// The same address with an offset that an instruction can hold.
    fn reachable(&mut self, spot: Spot) -> Spot {
        if spot.1.unsigned_abs() < 1 << 30 { spot } else { (self.address(spot), 0) }
    }

    pub fn address(&mut self, (pointer, offset): Spot) -> Value {
        if offset == 0 { pointer } else { self.with_number(Opcode::Iadd, pointer, offset) }
    }

    pub fn load(&mut self, ty: Type, spot: Spot) -> Value {
        if let Some(&known) = self.loads.get(&(ty, spot)) {
            return known;
        }
        let (pointer, offset) = self.reachable(spot);
        let load = Op { code: MemFlags::NO_TRAP.0, imm: offset, ..Op::typed(Opcode::Load, ty) };
        if self.fixed_pointers.contains(&pointer) {
            return self.op(load, &[pointer]);
        }
        let at = self.load_places.get(&pointer).copied().unwrap_or(self.at);
        let value = self.build(at, load, &[pointer]);
        self.loads.insert((ty, spot), value);
        self.varying(value)
    }

    /// Where a value was loaded from, if no store has come since.
    pub fn loaded_from(&self, value: Value) -> Option<Spot> {
        let (op, args) = self.f.definition(value);
        let spot = (*args.first()?, op.imm);
        (self.loads.get(&(op.ty, spot)) == Some(&value)).then_some(spot)
    }

    pub fn masked_load(&mut self, ty: Type, spot: Spot, mask: Value) -> Value {
        let address = self.address(spot);
        let value = self.build(self.at, calling(Intrinsic::MaskedLoad, ty), &[address, mask]);
        self.varying(value)
    }

    pub fn store(&mut self, value: Value, spot: Spot) {
        let (pointer, offset) = self.reachable(spot);
        self.build(self.at, Op { code: MemFlags::NO_TRAP.0, imm: offset, ..Opcode::Store.into() }, &[value, pointer]);
        self.forget_loads();
    }

    pub fn forget_loads(&mut self) {
        self.loads.clear();
    }

    /// Removes what was built and not used. Nothing may be built afterwards.
    pub fn finish(self) -> Vec<Inst> {
        for &inst in self.added.iter().rev() {
            if is_dead(self.f, inst) {
                self.f.remove_inst(inst);
            }
        }
        self.added.into_iter().filter(|&inst| self.f.has_inst(inst)).collect()
    }
}

pub fn calling(intrinsic: Intrinsic, ty: Type) -> Op {
    Op::call(Callee::Intrinsic(intrinsic), Signature::NONE, ty)
}
