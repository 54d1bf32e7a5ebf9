//! A vector that is both loaded and stored whole stays whole, and an access to one of its lanes picks that lane.

use super::pieces::{Piece, within};
use super::{Kind, SlotAccess};
use gantry_plugin::fold::is_foldable;
use gantry_plugin::*;

/// A scalar access, and the access to the whole vector that will stand for it.
pub struct Lane {
    pub scalar: SlotAccess,
    vector: SlotAccess,
}

/// Takes the accesses to lanes out of the list.
pub fn take(accesses: &mut Vec<SlotAccess>) -> Vec<Lane> {
    let is_vector = |access: &SlotAccess| access.ty().is_some_and(|ty| ty.is_vector() && ty.bytes() >= 16);
    let mut vectors: Vec<SlotAccess> = accesses.iter().copied().filter(is_vector).collect();
    let is_load = |access: &SlotAccess| matches!(access.kind, Kind::Load(_));
    vectors.sort_by_key(|access| access.start);
    let whole: Vec<SlotAccess> = (vectors.chunk_by(|a, b| a.start == b.start))
        .filter(|group| group.iter().any(is_load) && !group.iter().all(is_load))
        .map(|group| group[0])
        .collect();
    let mut lanes = Vec::new();
    accesses.retain(|&scalar| {
        let vector = whole.get(whole.partition_point(|vector| vector.end < scalar.end)).filter(|vector| {
            let offset = scalar.start.checked_sub(vector.start);
            offset.zip(scalar.ty()).is_some_and(|(offset, ty)| is_foldable(ty) && offset.is_multiple_of(ty.bytes()))
        });
        lanes.extend(vector.map(|&vector| Lane { scalar, vector }));
        vector.is_none()
    });
    lanes
}

impl Lane {
    pub fn is_in_one_of(&self, pieces: &[Piece]) -> bool {
        matches!(pieces[within(pieces, self.vector.start, self.vector.end)], [piece] if piece.ty.is_vector())
    }

    /// Replaces the scalar access, and adds the new ones to the list.
    pub fn widen(&self, f: &mut Function, slot: Slot, accesses: &mut Vec<SlotAccess>) {
        let (SlotAccess { inst, start, end, kind }, vector) = (self.scalar, self.vector);
        let ty = self
            .scalar
            .ty()
            .and_then(|lane| lane.by((vector.end - vector.start) / lane.bytes()))
            .expect("a lane is part of a vector");
        let index = ((start - vector.start) / (end - start)) as u8;
        let address = f.before(inst).stack_addr(slot, vector.start as i32);
        let load = f.before(inst).inst(Op::typed(Opcode::Load, ty), &[address]);
        let old = f.result(load);
        accesses.push(SlotAccess { inst: load, kind: Kind::Load(ty), ..vector });
        if let Kind::Load(_) = kind {
            let value = f.before(inst).extractlane(old, index);
            f.replace_uses(f.result(inst), value);
        } else {
            let value = f.args(inst)[0];
            let new = f.before(inst).insertlane(old, value, index);
            let store = f.before(inst).store(MemFlags::NO_TRAP, new, address, 0);
            accesses.push(SlotAccess { inst: store, kind: Kind::Store(ty), ..vector });
        }
        f.remove_inst(inst);
    }
}
