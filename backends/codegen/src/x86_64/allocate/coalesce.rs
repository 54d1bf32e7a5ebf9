//! Joins the two sides of a copy wherever they are never live together, the busiest copies first.

use super::Values;
use crate::allocate::ranges::{Point, Points, Segment, Segments, ValueId, covers, extend, find_uses};
use crate::x86_64::inst::{Address, Alu, Inst, Op, Operand, Place, Role};
use crate::x86_64::listing::{Listing, negate};
use crate::x86_64::liveness::{Liveness, flags_before};
use crate::x86_64::registers::{Class, REAL_COUNT, Reg, RegSet};
use cranelift_codegen::entity::{EntityRef, PrimaryMap};

/// For each value, another that it has been joined to, or itself.
pub type Leaders = PrimaryMap<ValueId, ValueId>;

pub fn coalesce(listing: &mut Listing, points: &Points, values: &mut Values) -> Leaders {
    let mut copies: Vec<(Point, Reg, Reg)> = Vec::new();
    for &block in &listing.order {
        let pairs =
            points.insts(listing, block).filter_map(|(at, inst)| inst.as_copy().map(|(to, from)| (at, to, from)));
        copies.extend(pairs.filter(|(_, to, from)| !to.is_real() && !from.is_real()));
    }
    copies.sort_by(|left, right| points.frequency(right.0).total_cmp(&points.frequency(left.0)));

    let mut leaders: Leaders = values.keys().collect();
    for (_, to, from) in copies {
        let [mut large, mut small] = [to, from].map(|reg| find(&mut leaders, reg.into()));
        if values[large].segments.len() < values[small].segments.len() {
            (large, small) = (small, large);
        }
        if large != small && !overlap(&values[large].segments, &values[small].segments) {
            let joined = std::mem::take(&mut values[small]);
            merge(&mut values[large].segments, &joined.segments);
            leaders[small] = large;
        }
    }
    apply(listing, &mut leaders);
    values.values_mut().for_each(|value| value.uses.clear());
    find_uses(listing, points, values);
    describe(listing, points, values);
    leaders
}

/// The value that one has been joined to in the end.
pub fn leader(leaders: &Leaders, mut value: ValueId) -> ValueId {
    while leaders[value] != value {
        value = leaders[value];
    }
    value
}

fn find(leaders: &mut Leaders, mut value: ValueId) -> ValueId {
    while leaders[value] != value {
        leaders[value] = leaders[leaders[value]];
        value = leaders[value];
    }
    value
}

fn overlap(large: &[Segment], small: &[Segment]) -> bool {
    let next = |start| large.get(large.partition_point(|segment| segment.end <= start));
    small.iter().any(|segment| next(segment.start).is_some_and(|other| other.start < segment.end))
}

/// A few segments that are scattered among many go in one by one, so that those between them are only moved.
fn merge(large: &mut Segments, small: &[Segment]) {
    const SPARSE: usize = 64;
    let at_once = if small.len() * SPARSE < large.len() { 1 } else { small.len().max(1) };
    small.chunks(at_once).for_each(|stretch| merge_stretch(large, stretch));
}

fn merge_stretch(large: &mut Segments, small: &[Segment]) {
    let (Some(first), Some(last)) = (small.first(), small.last()) else { return };
    // Only the stretch among which the small list falls is rebuilt.
    let from = large.partition_point(|segment| segment.end < first.start);
    let to = large.partition_point(|segment| segment.start <= last.end);
    let (mut merged, mut rest) = (Segments::new(), small.iter().copied().peekable());
    for &segment in &large[from..to] {
        while let Some(earlier) = rest.next_if(|other| other.start < segment.start) {
            extend(&mut merged, earlier);
        }
        extend(&mut merged, segment);
    }
    rest.for_each(|segment| extend(&mut merged, segment));
    let kept = merged.len().min(to - from);
    large[from..from + kept].copy_from_slice(&merged[..kept]);
    large.drain(from + kept..to);
    large.insert_from_slice(from + kept, &merged[kept..]);
}

/// Lets an operation overwrite whichever operand dies there; if both do, the one that is a loop's variable.
pub fn commute(listing: &mut Listing, points: &Points, values: &mut Values) {
    for &block in &listing.order {
        let (start, insts) = (points.extents[block].start, &mut listing.blocks[block].insts);
        for index in 1..insts.len() {
            let (inst, at) = (&insts[index], start + 2 * index as u32);
            let (Some((result, left)), Operand::Reg(right)) = (insts[index - 1].as_copy(), inst.operands[1]) else {
                continue;
            };
            let can_swap = inst.is_commutative() || matches!(inst.op, Op::Cmov(_));
            if !can_swap
                || inst.operands[0] != result.into()
                || inst.role(0) != Role::Both
                || right == result
                || left.is_real()
            {
                continue;
            }
            let dies = |reg: Reg| !covers(&values[reg.into()].segments, at + 1);
            let is_variable =
                |reg: Reg| values[reg.into()].uses.iter().take(8).filter(|used| !used.role.reads()).count() > 1;
            if !dies(right) || (dies(left) && (is_variable(left) || !is_variable(right))) {
                continue;
            }
            // One now dies at the copy, and the other lives until the operation.
            for (reg, old_end, new_end) in [(right, at + 1, at - 1), (left, at - 1, at + 1)] {
                let segments = &mut values[reg.into()].segments;
                let position = segments.partition_point(|segment| segment.end < old_end);
                segments
                    .get_mut(position)
                    .filter(|segment| segment.end == old_end)
                    .into_iter()
                    .for_each(|it| it.end = new_end);
            }
            (insts[index - 1].operands[1], insts[index].operands[1]) = (right.into(), left.into());
            if let Op::Cmov(condition) = &mut insts[index].op {
                *condition = negate(*condition);
            }
        }
    }
}

fn apply(listing: &mut Listing, leaders: &mut Leaders) {
    let liveness = Liveness::of_flags(listing);
    for index in 0..listing.order.len() {
        let block = listing.order[index];
        let mut flags_are_live = liveness.at_exit(listing, block).flags;
        for inst in listing.blocks[block].insts.iter_mut().rev() {
            inst.visit_mut(|reg, _| *reg = Reg::new(find(leaders, (*reg).into()).index(), reg.class));
            if inst.as_copy().is_some_and(|(to, from)| to == from) {
                *inst = Inst::deleted();
            } else if !flags_are_live && let Some(addition) = as_addition(inst) {
                *inst = addition;
            }
            flags_are_live = flags_before(inst, flags_are_live);
        }
    }
}

/// A `lea` that adds one thing to its own destination, as an `add`, which can work in memory and sets the flags.
pub fn as_addition(inst: &Inst) -> Option<Inst> {
    let (Op::Lea, Some(to)) = (inst.op, inst.result()) else { return None };
    let Address { place: Place::Zero, offset, base: Some(base), index, scale: 1 } = inst.address else { return None };
    let add = Op::Alu(Alu::Add);
    let addition = match index {
        None if base == to => Inst::with_immediate(add, inst.size, to, offset.into()),
        Some(index) if offset == 0 && base == to => Inst::new(add, inst.size, to, index),
        Some(index) if offset == 0 && index == to => Inst::new(add, inst.size, to, base),
        _ => return None,
    };
    Some(addition.like(inst))
}

pub fn describe(listing: &Listing, points: &Points, values: &mut Values) {
    let mut copies = Vec::new();
    let has_upper_vectors = !(listing.needs.registers & RegSet::UPPER_VECTORS).is_empty();
    // How many bytes the later instructions read of each real register. None is live from one block to the next.
    let mut wanted = [0u8; REAL_COUNT];
    for inst in listing.order.iter().flat_map(|&block| listing.blocks[block].insts.iter().rev()) {
        let copied = inst.as_copy().filter(|(to, _)| to.is_real() && to.class == Class::General);
        let narrow_source = copied.filter(|(to, _)| wanted[to.index()] == 4).map(|(_, from)| from);
        follow_real_reads(inst, &mut wanted);
        if has_upper_vectors && matches!(inst.op, Op::Other(form) if !form.is_extensible) {
            inst.visit(|reg, _| values[reg.into()].unsuitable = RegSet::UPPER_VECTORS);
        }
        let mut demand = |reg: Reg, size: u8| values[reg.into()].width = values[reg.into()].width.max(size);
        inst.address.regs().for_each(|reg| demand(reg, inst.address_size(reg)));
        match inst.as_copy() {
            Some((to, from)) if !to.is_real() => copies.push((ValueId::from(to), ValueId::from(from))),
            _ if let Some(source) = narrow_source => demand(source, 4),
            _ => (0..inst.operands.len()).filter(|&operand| inst.role(operand).reads()).for_each(|operand| {
                inst.operands[operand].reg().into_iter().for_each(|reg| demand(reg, inst.operand_size(operand)))
            }),
        }
    }
    // The source of a copy is as wide as its destination.
    copies.sort_unstable_by_key(|&(to, _)| to);
    let mut pending: Vec<ValueId> = copies.iter().map(|&(to, _)| to).filter(|&to| values[to].width >= 8).collect();
    pending.dedup();
    while let Some(next) = pending.pop() {
        let (first, width) = (copies.partition_point(|&(to, _)| to < next), values[next].width);
        for &(_, from) in copies[first..].iter().take_while(|&&(to, _)| to == next) {
            if values[from].width < width {
                values[from].width = width;
                pending.push(from);
            }
        }
    }
    for value in values.values_mut() {
        let Some(reg) = value.reg else { continue };
        value.width = value.width.max(if reg.class == Class::General { 4 } else { reg.width() });
        value.note_constant(listing, points);
    }
}

/// From what is read of the real registers after an instruction to what is read from it on.
fn follow_real_reads(inst: &Inst, wanted: &mut [u8; REAL_COUNT]) {
    let fixed = inst.fixed();
    let changed = (fixed.writes | fixed.clobbers) & RegSet::of_class(Class::General);
    changed.iter().for_each(|reg| wanted[reg.index()] = 0);
    if let Some(reg) = inst.result().filter(|reg| reg.is_real()) {
        wanted[reg.index()] = 0;
    }
    inst.visit(|reg, role| {
        if reg.is_real() && role.reads() {
            wanted[reg.index()] = 8;
        }
    });
    fixed.reads.iter().for_each(|reg| wanted[reg.index()] = wanted[reg.index()].max(inst.fixed_size(reg)));
}
