//! Where each stack slot goes among a function's locals. Slots that are never alive together share their bytes.

use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::{Block, Inst, InstructionData, Opcode, StackSlot, StackSlotData, Value};
use gantry_ir::{Body, Callee, Intrinsic};
use std::cmp::Reverse;

/// The locals start at a multiple of this. A slot that needs more gets room to round its address up.
pub(crate) const STACK_ALIGNMENT: u64 = 16;

/// Only the largest slots are candidates for sharing, which bounds the work.
type SlotSet = u128;

/// The function's own slots lie from offset 0 up, smallest first, so that an overflowing array meets the canary
/// before it meets a scalar. Those that the back end adds lie below 0.
#[derive(Default)]
pub(crate) struct SlotLayout {
    offsets: SecondaryMap<StackSlot, Option<i64>>,
    /// The bytes from offset 0 up.
    pub above: u64,
    /// The bytes below offset 0, a multiple of [`STACK_ALIGNMENT`].
    pub below: u64,
}

/// Slots that have the same offset.
struct Group {
    members: Vec<StackSlot>,
    conflicts: SlotSet,
    size: u64,
    alignment: u64,
}

impl SlotLayout {
    pub fn new(body: &Body, may_share: bool) -> SlotLayout {
        let mut layout = SlotLayout::default();
        if body.func.sized_stack_slots.is_empty() {
            return layout;
        }
        let mut slots: Vec<StackSlot> = match may_share {
            true => body.insts().filter_map(|inst| body.func.dfg.insts[inst].stack_slot()).collect(),
            false => body.func.sized_stack_slots.keys().collect(),
        };
        slots.sort_unstable_by_key(|&slot| (Reverse(body.func.sized_stack_slots[slot].size), slot));
        slots.dedup();
        let conflicts = if may_share && slots.len() > 1 { Lifetimes::find_conflicts(body, &slots) } else { Vec::new() };

        let mut groups: Vec<Group> = Vec::new();
        for (index, &slot) in slots.iter().enumerate() {
            let (size, alignment) = footprint(&body.func.sized_stack_slots[slot]);
            let own = conflicts.get(index).copied().unwrap_or(SlotSet::MAX);
            let is_compatible = |group: &&mut Group| group.conflicts & (1 << index) == 0 && group.size >= size;
            match (own != SlotSet::MAX).then(|| groups.iter_mut().find(is_compatible)).flatten() {
                Some(group) => {
                    group.members.push(slot);
                    group.conflicts |= own;
                    group.alignment = group.alignment.max(alignment);
                }
                None => groups.push(Group { members: vec![slot], conflicts: own, size, alignment }),
            }
        }
        for group in groups.iter().rev() {
            let offset = layout.append(group.size, group.alignment);
            group.members.iter().for_each(|&slot| layout.offsets[slot] = Some(offset));
        }
        layout
    }

    /// Adds room above all the slots.
    pub fn append(&mut self, size: u64, alignment: u64) -> i64 {
        let offset = self.above.next_multiple_of(alignment);
        self.above = offset + size;
        offset as i64
    }

    /// Moves a slot above all the others.
    pub fn raise(&mut self, slot: StackSlot, size: u32) -> i64 {
        let offset = self.append(size.into(), STACK_ALIGNMENT);
        *self.offsets[slot].insert(offset)
    }

    /// Adds room below all the slots.
    pub fn prepend(&mut self, size: u64) -> i64 {
        self.below = (self.below + size).next_multiple_of(STACK_ALIGNMENT);
        -(self.below as i64)
    }

    /// Whether the slot has its place already.
    pub fn has(&self, slot: StackSlot) -> bool {
        self.offsets[slot].is_some()
    }

    pub fn offset(&mut self, slot: StackSlot, data: &StackSlotData) -> i64 {
        let offset = self.offsets[slot].unwrap_or_else(|| self.prepend(footprint(data).0));
        *self.offsets[slot].insert(offset)
    }
}

/// The size and the alignment that a slot takes in the frame.
fn footprint(data: &StackSlotData) -> (u64, u64) {
    let alignment = 1u64 << data.align_shift;
    (u64::from(data.size).max(1) + alignment.saturating_sub(STACK_ALIGNMENT), alignment.min(STACK_ALIGNMENT))
}

/// What an instruction does to the slot with this bit.
#[derive(Clone, Copy)]
enum Event {
    /// A use counts too, because a jump into a scope passes the declarations by.
    Start(u8),
    End(u8),
}

struct Lifetimes<'a> {
    body: &'a Body,
    bits: SecondaryMap<StackSlot, Option<u8>>,
    events: SecondaryMap<Block, Vec<Event>>,
    /// The slots whose start is marked. The others are always alive.
    marked: SlotSet,
}

impl Lifetimes<'_> {
    /// For each of the first slots, those that may be alive when it is.
    fn find_conflicts(body: &Body, slots: &[StackSlot]) -> Vec<SlotSet> {
        let slots = &slots[..slots.len().min(SlotSet::BITS as usize)];
        let mut lifetimes = Lifetimes { body, bits: SecondaryMap::new(), events: SecondaryMap::new(), marked: 0 };
        slots.iter().enumerate().for_each(|(bit, &slot)| lifetimes.bits[slot] = Some(bit as u8));
        if !body.insts().all(|inst| lifetimes.record(inst)) || lifetimes.marked.count_ones() < 2 {
            return Vec::new();
        }
        let mut conflicts = lifetimes.propagate(slots.len());
        for bit in 0..slots.len() {
            let others = (0..slots.len()).filter(|&other| conflicts[other] & (1 << bit) != 0);
            conflicts[bit] |= others.fold(!lifetimes.marked, |set, other| set | 1 << other);
        }
        let unmarked = (0..slots.len()).filter(|bit| lifetimes.marked & (1 << bit) == 0);
        unmarked.for_each(|bit| conflicts[bit] = SlotSet::MAX);
        conflicts
    }

    /// False if the instruction starts the life of a slot that cannot be identified.
    fn record(&mut self, inst: Inst) -> bool {
        let dfg = &self.body.func.dfg;
        let opcode = dfg.insts[inst].opcode();
        if !(opcode.can_load() || opcode.can_store() || opcode.is_call()) {
            return true;
        }
        let block = self.body.func.layout.inst_block(inst).expect("the instruction is in the layout");
        let callee = self.body.callee(inst);
        let starts = callee == Some(Callee::Intrinsic(Intrinsic::LifetimeStart));
        let ends = callee == Some(Callee::Intrinsic(Intrinsic::LifetimeEnd));
        for &argument in dfg.inst_args(inst) {
            match self.slot_of(argument).map(|slot| self.bits[slot]) {
                Some(Some(bit)) => {
                    self.marked |= SlotSet::from(starts) << bit;
                    self.events[block].push(if ends { Event::End(bit) } else { Event::Start(bit) });
                }
                None if starts => return false,
                _ => {}
            }
        }
        true
    }

    fn slot_of(&self, address: Value) -> Option<StackSlot> {
        let dfg = &self.body.func.dfg;
        let definition = |value| Some(dfg.insts[dfg.value_def(value).inst()?]);
        match definition(address)? {
            InstructionData::Binary { opcode: Opcode::Iadd, args } => {
                args.iter().find_map(|&part| definition(part)?.stack_slot())
            }
            other => other.stack_slot(),
        }
    }

    /// For each slot, those that may be alive where it starts.
    fn propagate(&self, count: usize) -> Vec<SlotSet> {
        let func = &self.body.func;
        let mut conflicts = vec![0; count];
        let mut alive_at_entry: Vec<Option<SlotSet>> = vec![None; func.dfg.num_blocks()];
        let mut pending = std::collections::VecDeque::from_iter(func.layout.entry_block());
        while let Some(block) = pending.pop_front() {
            let mut alive = alive_at_entry[block.index()].unwrap_or(0);
            for &event in &self.events[block] {
                match event {
                    Event::Start(bit) => {
                        conflicts[usize::from(bit)] |= alive;
                        alive |= 1 << bit;
                    }
                    Event::End(bit) => alive &= !(1 << bit),
                }
            }
            for successor in func.block_successors(block) {
                let known = &mut alive_at_entry[successor.index()];
                if known.is_none_or(|known| alive & !known != 0) {
                    *known = Some(known.unwrap_or(0) | alive);
                    pending.push_back(successor);
                }
            }
        }
        conflicts
    }
}
