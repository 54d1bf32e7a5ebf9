//! The slots that a function names where their lifetimes may have ended.

use super::accesses::{Root, lifetime_mark, root_of};
use gantry_plugin::*;

#[derive(Clone, Copy)]
enum Event {
    Start,
    End,
    Use,
}

/// Such a slot must stay in memory, and each access to it needs a check.
pub fn used_after_scope(f: &Function) -> Map<Slot, bool> {
    let mut events: Map<Block, Vec<(Slot, Event)>> = Map::default();
    let mut ended = Vec::new();
    for block in f.blocks() {
        for inst in f.insts(block) {
            match lifetime_mark(f, inst) {
                Some((slot, true)) => events[block].push((slot, Event::Start)),
                Some((slot, false)) => {
                    events[block].push((slot, Event::End));
                    ended.push(slot);
                }
                None => events[block].extend(accessed_slots(f, inst).map(|slot| (slot, Event::Use))),
            }
        }
    }
    ended.sort_unstable();
    ended.dedup();
    let mut found = Map::default();
    for slots in ended.chunks(u128::BITS as usize) {
        follow(f, &events, slots, &mut found);
    }
    found
}

fn accessed_slots(f: &Function, inst: Inst) -> impl Iterator<Item = Slot> {
    let (opcode, args) = (f.opcode(inst), f.args(inst));
    let pointers = match opcode.address_index() {
        Some(index) => &args[index..=index],
        None if opcode.is_call() => args,
        None => &[],
    };
    pointers
        .iter()
        .filter_map(|&pointer| if let (Root::Slot(slot), _) = root_of(f, pointer) { Some(slot) } else { None })
}

/// Carries along the edges which of these sorted slots may be dead, each as a bit.
fn follow(f: &Function, events: &Map<Block, Vec<(Slot, Event)>>, slots: &[Slot], found: &mut Map<Slot, bool>) {
    let mut dead_at_start: Map<Block, Option<u128>> = Map::default();
    let mut waiting = std::collections::VecDeque::from([f.entry()]);
    while let Some(block) = waiting.pop_front() {
        let mut dead = dead_at_start[block].unwrap_or(0);
        for &(slot, event) in &events[block] {
            let Ok(bit) = slots.binary_search(&slot) else { continue };
            match event {
                Event::Start => dead &= !(1 << bit),
                Event::End => dead |= 1 << bit,
                Event::Use => found[slot] |= dead >> bit & 1 != 0,
            }
        }
        for next in f.successors(block) {
            let known = dead_at_start[next];
            if known.is_none_or(|known| dead & !known != 0) {
                dead_at_start[next] = Some(known.unwrap_or(0) | dead);
                waiting.push_back(next);
            }
        }
    }
}
