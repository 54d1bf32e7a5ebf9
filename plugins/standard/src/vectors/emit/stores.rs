//! Storing lanes. No byte is written that the program would not write.

use super::code::calling;
use super::{Emitter, Spot, Step, carrier, run_length};
use crate::vectors::graph::Node;
use crate::vectors::{CHUNK, Outcome, size, vector_of};
use gantry_plugin::*;

/// A store to neighbouring locations, in the order of their addresses.
#[derive(Clone)]
pub struct Store {
    pub locations: Vec<usize>,
    /// These have a member for each location.
    pub value: Node,
    pub mask: Option<Node>,
}

impl Emitter<'_> {
    /// Makes a store. `loads` must come before it.
    pub fn store(&mut self, store: &Store, loads: &[Node]) -> Outcome<()> {
        let (members, first) = (store.locations.len(), self.locations[store.locations[0]]);
        let layout = self.layout(first.ty, members);
        let span = (members * size(first.ty)) as i64;
        let mut lanes: Vec<usize> = (0..members * self.factor).collect();
        if matches!(self.streams[first.stream].step, Step::Constant(step) if step == -span) {
            lanes = lanes.chunks(members).rev().flatten().copied().collect();
        }
        let mut parts = Vec::new();
        for lanes in lanes.chunks(layout.lanes) {
            let mut arranged = |node: Node| -> Outcome<Value> {
                let picked = lanes.iter().map(|&lane| self.lane(node, members, lane)).collect::<Outcome<Vec<_>>>()?;
                Ok(self.code.pick(self.code.ty(picked[0].0), &picked))
            };
            parts.push((lanes, arranged(store.value)?, store.mask.map(arranged).transpose()?));
        }
        loads.iter().try_for_each(|&load| self.seal(load))?;
        for (lanes, vector, mask) in parts {
            let spot = |&lane: &usize| self.spot(store.locations[lane % members], lane / members);
            let spots: Vec<Spot> = lanes.iter().map(spot).collect();
            let run = run_length(&spots, first.ty);
            let lane = |index: usize| mask.is_none().then_some((vector, index));
            self.stored.extend(spots.iter().enumerate().map(|(index, &spot)| (spot, size(first.ty), lane(index))));
            match mask {
                None => self.store_runs(vector, &spots, run),
                Some(mask) if run == layout.ty.lanes() as usize => self.store_some(vector, spots[0], mask),
                Some(_) => return Err("a store that it may skip does not fill a vector"),
            }
        }
        Ok(())
    }

    fn store_runs(&mut self, vector: Value, spots: &[Spot], run: usize) {
        let ty = self.code.ty(vector);
        let bytes = run * size(ty.lane());
        for (index, &spot) in spots.iter().step_by(run).enumerate() {
            let piece = if bytes >= CHUNK {
                let lanes: Vec<_> = (index * run..(index + 1) * run).map(|lane| (vector, lane)).collect();
                self.code.pick(vector_of(ty.lane(), bytes), &lanes)
            } else {
                let pieces = self.code.bitcast(vector_of(carrier(ty.lane(), bytes), size(ty)), vector);
                self.code.extract((pieces, index))
            };
            self.code.store(piece, spot);
        }
    }

    /// Stores the lanes of a mask. A masked store is slow on many processors, and others have none, so the usual cases
    /// of all lanes and of none go round it.
    fn store_some(&mut self, vector: Value, spot: Spot, mask: Value) {
        let (ty, address) = (self.code.ty(vector), self.code.address(spot));
        let bits = self.code.op(Op::typed(Opcode::VhighBits, Type::I64), &[mask]);
        let f = &mut *self.code.f;
        let before = f.block_of(self.code.at);
        let after = f.split_block(self.code.at);
        let facts = Facts { position: f.facts(self.code.at).position, ..Facts::default() };
        let [some, not_all, all] = [(); 3].map(|()| f.add_block_after(before));
        let [some_end, not_all_end, all_end] =
            [some, not_all, all].map(|block| f.at_end(block).with_facts(facts).jump(after, &[]));
        let branch = f.terminator(before);
        let is_all = f.before(branch).icmp_imm(IntCC::Eq, bits, (u64::MAX >> (64 - ty.lanes())) as i64);
        f.rewrite(branch).brif(is_all, (all, &[]), (not_all, &[]));
        f.before(all_end).store(MemFlags::NO_TRAP, vector, address, 0);
        f.rewrite(not_all_end).brif(bits, (some, &[]), (after, &[]));
        self.blocks.extend([some, not_all, all, after]);
        if f.vector_cost(calling(Intrinsic::MaskedStore, Type::Void), ty).is_some() {
            f.before(some_end).intrinsic(Intrinsic::MaskedStore, &[address, vector, mask], Type::Void);
            self.hidden_cost += 8;
        } else {
            self.blocks.push(store_each(f, some_end, vector, address, bits));
            self.hidden_cost += 4 + 2 * ty.lanes();
        }
        self.code.forget_loads();
    }
}

/// Adds a loop on a jump's edge, which stores the lane of each bit that is set.
fn store_each(f: &mut Function, jump: Inst, vector: Value, address: Value, bits: Value) -> Block {
    let (ty, after) = (f.ty(vector), f.edge_to(f.edge(jump, 0)));
    let slot = f.add_slot(SlotData { size: ty.bytes(), alignment: 16, ..SlotData::default() }, "");
    let copy = f.before(jump).stack_addr(slot, 0);
    f.before(jump).store(MemFlags::NO_TRAP, vector, copy, 0);
    let each = f.split_edge(f.edge(jump, 0));
    let (left, end) = (f.add_param(each, Type::I64), f.terminator(each));
    f.rewrite(jump).jump(each, &[bits]);
    let mut build = f.before(end);
    let exact = Facts { flags: InstFlags::EXACT, position: build.facts(jump).position, ..Facts::default() };
    let lane = build.with_facts(exact).value(Opcode::Ctz, &[left]);
    let offset = build.binary_imm(Opcode::Ishl, lane, ty.lane().bytes().ilog2().into());
    let (from, to) = (build.iadd(copy, offset), build.iadd(address, offset));
    let element = build.load(ty.lane(), MemFlags::NO_TRAP, from, 0);
    build.store(MemFlags::NO_TRAP, element, to, 0);
    let lower = build.binary_imm(Opcode::Iadd, left, -1);
    let rest = build.band(left, lower);
    f.rewrite(end).brif(rest, (each, &[rest]), (after, &[]));
    each
}
