//! Removes stores, fills and copies that nothing reads: every path from them overwrites the memory or ends its life
//! first. Also removes stores of the value that was just loaded from the same place.

use crate::support::memory::*;
use gantry_plugin::*;

/// How many events and blocks each store may look at.
const BUDGET: usize = 120;

pub fn pass() -> Pass {
    Pass::function("dead-stores", "Removes stores that nothing reads", run).parallel()
}

struct Search {
    memory: Memory,
    dominators: Dominators,
    events: Map<Block, Vec<Event>>,
    /// The store whose search last entered a block.
    visited: Map<Block, Inst>,
}

fn run(f: &mut Function, _: &Module) {
    if f.flags().contains(FunctionFlags::KEEPS_STORES) {
        return;
    }
    let (mut memory, mut events) = (Memory::new(f), Map::new(f.block_count(), Vec::new()));
    let (mut is_read, mut writers) = (Map::new(f.slots().len(), false), Map::<Base, u32>::default());
    for block in f.blocks() {
        events[block] = memory.events(f, block);
        for event in &events[block] {
            if let Touch::Region(region) = &event.reads
                && let Some(slot) = region.slot()
            {
                is_read[slot] = true;
            }
            if let Touch::Region(region) = &event.writes {
                writers[region.base] += 1;
            }
        }
    }
    let mut search =
        Search { memory, dominators: f.dominators(), events, visited: Map::new(f.block_count(), Inst::NONE) };
    let mut removed = 0;
    for block in f.blocks().collect::<Vec<_>>() {
        for index in 0..search.events[block].len() {
            let Event { inst, writes: Touch::Region(region), is_ordered: false, .. } = search.events[block][index]
            else {
                continue;
            };
            if matches!(f.op(inst).intrinsic(), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) {
                continue;
            }
            let is_never_read = region.is_local() && region.slot().is_some_and(|slot| !is_read[slot]);
            let may_be_dead = writers[region.base] > 1 || region.slot().is_some();
            if is_never_read
                || search.changes_nothing(f, block, index, &region)
                || (may_be_dead && search.is_dead(f, block, index, &region))
            {
                f.remark(inst, "removed a dead store");
                f.remove_inst(inst);
                search.events[block][index] =
                    Event { inst, reads: Touch::Nothing, writes: Touch::Nothing, is_ordered: false };
                removed += 1;
            }
        }
    }
    count(c"removed", removed);
}

impl Search {
    fn changes_nothing(&self, f: &Function, block: Block, index: usize, region: &Region) -> bool {
        let store = self.events[block][index].inst;
        let Some(load) =
            f.def(f.args(store)[0]).filter(|&load| f.block_of(load) == block && f.opcode(load) == Opcode::Load)
        else {
            return false;
        };
        let earlier = self.events[block][..index].iter().rev().take(BUDGET);
        let mut undisturbed = earlier.take_while(|event| !self.memory.touches(&event.writes, &region.untyped()));
        is_plain_access(f, store)
            && is_plain_access(f, load)
            && f.facts(store).access == f.facts(load).access
            && undisturbed
                .any(|event| event.inst == load && matches!(&event.reads, Touch::Region(read) if read.is_same(region)))
    }

    fn is_dead(&mut self, f: &Function, block: Block, index: usize, region: &Region) -> bool {
        let (store, address) = (self.events[block][index].inst, self.memory.address(region));
        let (mut pending, mut budget) = (vec![(block, index + 1)], BUDGET);
        let mut spend = || {
            budget -= 1;
            if budget == 0 {
                f.missed(store, "the search for what reads the store ran out of budget");
            }
            budget > 0
        };
        'paths: while let Some((block, first)) = pending.pop() {
            for event in &self.events[block][first..] {
                // Whatever may not return, such as `exit` or `longjmp`, lets others see the memory as it is.
                if self.memory.touches(&event.reads, region) || (event.is_ordered && !region.is_local()) || !spend() {
                    return false;
                }
                if matches!(&event.writes, Touch::Region(later) if later.position_of(region).is_some()) {
                    continue 'paths;
                }
            }
            if f.outgoing(block).len() == 0
                && !(region.slot().is_some() && (region.is_local() || f.opcode(f.terminator(block)) == Opcode::Return))
            {
                return false;
            }
            for next in f.successors(block) {
                // A loop may be endless, and a signal handler or a debugger may look at the memory meanwhile.
                let loops = self.dominators.rank(next) <= self.dominators.rank(block);
                let is_new = std::mem::replace(&mut self.visited[next], store) != store;
                if address.depends_on(f, next) || (loops && !region.is_local()) || !spend() {
                    return false;
                }
                if is_new {
                    pending.push((next, 0));
                }
            }
        }
        true
    }
}
