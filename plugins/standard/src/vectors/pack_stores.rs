//! Straight-line vectorization: neighbouring stores whose values are computed alike become vector stores, and the like
//! terms of a sum are computed together.

use super::pack_block::Attempt;
use super::{CHUNK, Outcome, is_element, size};
use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;

/// A block with more accesses is left alone.
const MOST_EVENTS: usize = 400;
const MOST_ATTEMPTS: usize = 40;
const MOST_MEMBERS: usize = 64;
const FEWEST_TERMS: usize = 4;

pub fn pass() -> Pass {
    Pass::with_state("pack-stores", "Computes and stores neighbouring values in vectors", |options| {
        let is_thorough = options.bool_option("thorough");
        move |f: &mut Function, _: &Module| run(f, is_thorough)
    })
    .bool_option("thorough", false, "also pack sums, copies, and stores that fill half a vector")
    .parallel()
}

fn run(f: &mut Function, is_thorough: bool) {
    let (mut memory, fewest_bytes) = (None, if is_thorough { CHUNK / 2 } else { CHUNK });
    for block in f.blocks().filter(|&block| !f.is_cold(block)).collect::<Vec<_>>() {
        let seeds: Vec<Inst> = f.insts(block).filter(|&inst| is_seed(f, inst, is_thorough)).collect();
        let bytes: usize = seeds.iter().map(|&store| size(accessed_type(f, store))).sum();
        let has_stores = seeds.len() > 1 && bytes >= fewest_bytes;
        let has_sums = is_thorough && f.insts(block).any(|inst| terms_of(f, inst).is_some());
        if !(has_stores || has_sums) || f.vector_width(Type::I32) == 0 {
            continue;
        }
        let memory = memory.get_or_insert_with(|| Memory::new(f));
        let events = memory.events(f, block);
        if events.len() > MOST_EVENTS {
            f.missed(f.terminator(block), "no stores are packed in a block whose accesses exceed the budget");
            continue;
        }
        let mut packer = Packer { memory, block, events, attempts: 0, packed: 0 };
        for run in packer.neighbours(f, &seeds) {
            packer.pack_run(f, &run, fewest_bytes);
        }
        if has_sums {
            f.insts(block).collect::<Vec<_>>().into_iter().for_each(|inst| packer.pack_sum(f, inst));
        }
        count(c"packed", packer.packed);
    }
}

fn is_seed(f: &Function, inst: Inst, is_thorough: bool) -> bool {
    if f.opcode(inst) != Opcode::Store || !is_plain_access(f, inst) || !is_element(accessed_type(f, inst)) {
        return false;
    }
    let Some(def) = f.def(f.args(inst)[0]).filter(|&def| f.block_of(def) == f.block_of(inst)) else { return false };
    let opcode = f.opcode(def);
    // Pointers and sizes seldom gain, and are most of what programs store.
    let is_plain = opcode == Opcode::Load || f.op(def).ty == Type::I64;
    !is_literal(opcode) && !opcode.is_call() && (is_thorough || !is_plain)
}

/// The terms of a long sum of integers that an instruction ends.
fn terms_of(f: &Function, inst: Inst) -> Option<Values> {
    let is_link = |inst: Inst, block: Block| {
        f.opcode(inst) == Opcode::Iadd && f.block_of(inst) == block && is_word(f.op(inst).ty)
    };
    let (block, sum) = (f.block_of(inst), f.result(inst));
    if !is_link(inst, block) || (f.use_count(sum) == 1 && f.users(sum).all(|user| is_link(user, block))) {
        return None;
    }
    let (mut open, mut terms) = (Values::from_slice(f.args(inst)), Values::new());
    while let Some(value) = open.pop() {
        match f.def(value).filter(|&def| is_link(def, block) && f.use_count(value) == 1) {
            Some(def) => open.extend_from_slice(f.args(def)),
            None => terms.push(value),
        }
    }
    terms.reverse();
    (FEWEST_TERMS..=2 * MOST_MEMBERS).contains(&terms.len()).then_some(terms)
}

struct Packer<'m> {
    memory: &'m mut Memory,
    block: Block,
    events: Vec<Event>,
    attempts: usize,
    packed: usize,
}

impl Packer<'_> {
    /// The stores in runs of neighbours of one type.
    fn neighbours(&self, f: &Function, stores: &[Inst]) -> Vec<Vec<Inst>> {
        let events = self.events.iter().filter(|event| stores.contains(&event.inst));
        let mut stores: Vec<_> = events.filter_map(|event| Some((event.writes.region()?, event.inst))).collect();
        stores.sort_by_key(|(region, _)| (region.base, region.offset));
        let follows = |(a, first): &(Region, Inst), (b, second): &(Region, Inst)| {
            let ty = accessed_type(f, *first);
            a.base == b.base && b.offset.wrapping_sub(a.offset) == ty.bytes().into() && accessed_type(f, *second) == ty
        };
        stores.chunk_by(follows).map(|run| run.iter().map(|&(_, store)| store).collect()).collect()
    }

    fn pack_run(&mut self, f: &mut Function, mut stores: &[Inst], fewest_bytes: usize) {
        let fewest = (fewest_bytes / size(accessed_type(f, stores[0]))).max(2);
        while stores.len() >= fewest {
            let mut members = MOST_MEMBERS.min(1 << stores.len().ilog2());
            let mut outcome = self.pack_stores(f, &stores[..members]);
            while outcome.is_err() && members > fewest {
                members /= 2;
                outcome = self.pack_stores(f, &stores[..members]);
            }
            match outcome {
                Ok(()) => f.remark(stores[members - 1], format_args!("packed {members} stores into vectors")),
                Err(why) => f.missed(stores[0], format_args!("the stores are not packed: {why}")),
            }
            stores = &stores[if outcome.is_ok() { members } else { 1 }..];
        }
    }

    fn pack_stores(&mut self, f: &mut Function, stores: &[Inst]) -> Outcome<()> {
        let places: Vec<usize> =
            (0..self.events.len()).filter(|&index| stores.contains(&self.events[index].inst)).collect();
        let last = places[places.len() - 1];
        for &place in &places {
            let region = self.events[place].writes.region().ok_or("they are not plain")?.untyped();
            let is_in_the_way = |event: &Event| {
                let overwrites = !stores.contains(&event.inst) && self.memory.touches(&event.writes, &region);
                event.is_ordered || overwrites || self.memory.touches(&event.reads, &region)
            };
            if self.events[place + 1..=last].iter().any(is_in_the_way) {
                return Err("something between them may use their memory");
            }
        }
        self.spend()?;
        Attempt::new(self.memory, &self.events[..=last], self.events[last].inst, stores).stores(f)?;
        self.changed(f);
        Ok(())
    }

    fn pack_sum(&mut self, f: &mut Function, inst: Inst) {
        let Some(terms) = terms_of(f, inst) else { return };
        let count = self.events.partition_point(|event| f.precedes(event.inst, inst));
        match self.spend().and_then(|()| Attempt::new(self.memory, &self.events[..count], inst, &[]).sum(f, &terms)) {
            Ok(members) => {
                f.remark(inst, format_args!("packed {members} terms of a sum into vectors"));
                self.changed(f);
            }
            Err(why) => f.missed(inst, format_args!("the terms of a sum are not packed: {why}")),
        }
    }

    fn spend(&mut self) -> Outcome<()> {
        self.attempts += 1;
        if self.attempts > MOST_ATTEMPTS + 2 * self.packed {
            Err("the attempts in their block exceed the budget")
        } else {
            Ok(())
        }
    }

    fn changed(&mut self, f: &Function) {
        self.packed += 1;
        self.events = self.memory.events(f, self.block);
    }
}
