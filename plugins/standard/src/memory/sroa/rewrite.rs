//! Rewriting a slot's accesses as loads and stores of whole pieces.

use super::pieces::{Piece, within};
use super::{Kind, SlotAccess, Variables};
use crate::support::memory::repeated_byte;
use crate::support::values::*;
use gantry_plugin::*;

pub fn slot(f: &mut Function, slot: Slot, pieces: &[Piece], accesses: &[SlotAccess], variables: &mut Variables) {
    let first_variable = variables.types.len();
    variables.types.extend(pieces.iter().map(|piece| piece.ty));
    let mut rewriter = Rewriter { f, slot, pieces, variables, first_variable };
    for access in accesses {
        rewriter.access(access);
    }
}

struct Rewriter<'a> {
    f: &'a mut Function,
    slot: Slot,
    pieces: &'a [Piece],
    variables: &'a mut Variables,
    first_variable: usize,
}

impl Rewriter<'_> {
    fn access(&mut self, &SlotAccess { inst, start, end, kind }: &SlotAccess) {
        let (covered, args) = (within(self.pieces, start, end), Values::from_slice(self.f.args(inst)));
        if let (Kind::Load(ty) | Kind::Store(ty), [piece]) = (kind, &self.pieces[covered.clone()])
            && piece.ty == ty
        {
            return self.mark(inst, covered.start);
        }
        match kind {
            Kind::Load(ty) => {
                let value = self.compose(inst, ty, start);
                self.f.replace_uses(self.f.result(inst), value);
            }
            Kind::Store(_) => self.decompose(inst, args[0], start),
            Kind::Argument(position) => {
                let copy = self.f.add_slot(SlotData { size: (end - start).max(1), ..self.f.slot(self.slot) }, "");
                let address = self.f.before(inst).stack_addr(copy, 0);
                self.copy_out(inst, covered, start, address);
                return self.f.set_arg(inst, position, address);
            }
            Kind::CopyOut => self.copy_out(inst, covered, start, args[0]),
            Kind::Lifetime if self.f.op(inst).intrinsic() == Some(Intrinsic::LifetimeEnd) => {}
            _ => {
                for index in covered {
                    let (ty, offset) = (self.pieces[index].ty, (self.pieces[index].start - start) as i32);
                    let value = match kind {
                        Kind::CopyIn => self.f.before(inst).load(ty, MemFlags::NO_TRAP, args[1], offset),
                        // Any value will do for a variable that comes to life, and a constant is live nowhere before.
                        _ => {
                            let byte = args.get(1).and_then(|&byte| self.f.int_constant(byte)).unwrap_or(0);
                            self.f.before(inst).constant_bits(ty, repeated_byte(ty, byte))
                        }
                    };
                    self.write(inst, index, value);
                }
            }
        }
        self.f.remove_inst(inst);
    }

    fn copy_out(&mut self, at: Inst, pieces: std::ops::Range<usize>, start: u32, to: Value) {
        for index in pieces {
            let value = self.read(at, index);
            self.f.before(at).store(MemFlags::NO_TRAP, value, to, (self.pieces[index].start - start) as i32);
        }
    }

    fn mark(&mut self, access: Inst, piece: usize) {
        self.variables.of_access[access] = Some((self.first_variable + piece) as u32);
    }

    fn read(&mut self, at: Inst, piece: usize) -> Value {
        let address = self.f.before(at).stack_addr(self.slot, 0);
        let load = self.f.before(at).inst(Op::typed(Opcode::Load, self.pieces[piece].ty), &[address]);
        self.mark(load, piece);
        self.f.result(load)
    }

    fn write(&mut self, at: Inst, piece: usize, value: Value) {
        let address = self.f.before(at).stack_addr(self.slot, 0);
        let store = self.f.before(at).store(MemFlags::NO_TRAP, value, address, self.pieces[piece].start as i32);
        self.mark(store, piece);
    }

    /// Builds the `ty` at `start` from its pieces.
    fn compose(&mut self, at: Inst, ty: Type, start: u32) -> Value {
        let covered = within(self.pieces, start, start + ty.bytes());
        if covered.is_empty() {
            return self.f.before(at).constant_bits(ty, 0);
        }
        if self.pieces[covered.start].ty.bytes() == ty.bytes() {
            let whole = self.read(at, covered.start);
            return reinterpret(self.f, at, whole, ty);
        }
        if let Some(half) = ty.half().filter(|_| ty.is_wide()) {
            let (low, high) = (self.compose(at, half, start), self.compose(at, half, start + half.bytes()));
            return self.f.before(at).concat(low, high);
        }
        if ty.bytes() == 16 {
            let (low, high) = (self.compose(at, half(ty), start), self.compose(at, half(ty), start + 8));
            if ty == Type::I128 {
                return self.f.before(at).value(Opcode::Iconcat, &[low, high]);
            }
            let low = self.f.before(at).splat(pair(ty), low);
            let both = self.f.before(at).insertlane(low, high, 1);
            return reinterpret(self.f, at, both, ty);
        }
        let mut bits = self.f.before(at).iconst(int_like(ty), 0);
        for index in covered {
            let (piece, value) = (self.pieces[index], self.read(at, index));
            let value = reinterpret(self.f, at, value, int_like(piece.ty));
            let mut build = self.f.before(at);
            let wide = build.uextend(int_like(ty), value);
            let placed = build.binary_imm(Opcode::Ishl, wide, i64::from(piece.start - start) * 8);
            bits = build.bor(bits, placed);
        }
        reinterpret(self.f, at, bits, ty)
    }

    /// Writes the pieces of a value that is stored at `start`.
    fn decompose(&mut self, at: Inst, value: Value, start: u32) {
        let ty = self.f.ty(value);
        let covered = within(self.pieces, start, start + ty.bytes());
        if ty.is_wide() && self.pieces[covered.clone()].iter().any(|piece| piece.ty.bytes() < ty.bytes()) {
            let (low, high) = (self.f.before(at).low_half(value), self.f.before(at).high_half(value));
            self.decompose(at, low, start);
            return self.decompose(at, high, start + ty.bytes() / 2);
        }
        if ty.bytes() == 16 && self.pieces[covered.clone()].iter().any(|piece| piece.ty.bytes() < 16) {
            let halves: Values = if ty == Type::I128 {
                let split = self.f.before(at).inst(Opcode::Isplit, &[value]);
                self.f.results(split).collect()
            } else {
                let both = reinterpret(self.f, at, value, pair(ty));
                (0..2).map(|lane| self.f.before(at).extractlane(both, lane)).collect()
            };
            self.decompose(at, halves[0], start);
            return self.decompose(at, halves[1], start + 8);
        }
        for index in covered {
            let part = extract(self.f, at, value, self.pieces[index].start - start, self.pieces[index].ty);
            self.write(at, index, part);
        }
    }
}

/// The type of each half of a 16-byte value.
fn half(ty: Type) -> Type {
    pair(ty).lane()
}

fn pair(ty: Type) -> Type {
    if ty == Type::F64X2 { ty } else { Type::I64X2 }
}
