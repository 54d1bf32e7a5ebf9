//! Infers which functions are pure, constant or never return, and uses what is known of callees: nothing follows a
//! call that never returns, and a path that only leads to such a call, or to a cold one, is cold.

use crate::loops::induction::endless_cycles;
use crate::support::branches::{cut_off, is_unlikely};
use crate::support::memory::{Memory, Touch};
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("infer-attributes", "Finds pure, const and noreturn functions, and cold paths", run)
        .parallel()
        .bottom_up()
}

fn run(f: &mut Function, module: &Module) {
    use_callee_flags(f);
    spread_coldness(f);
    let (info, flags) = (module.info(f.symbol()), f.flags());
    // An inline definition need not be the one that a call reaches.
    if !info.is_final() || info.linkage == Linkage::InlineOnly || flags.contains(FunctionFlags::NO_IPA) {
        return;
    }
    let ends = |block: Block| f.opcode(f.terminator(block));
    let (inferred, name) = if f.blocks().all(|block| ends(block).is_branch() || ends(block) == Opcode::Trap) {
        (FunctionFlags::NO_RETURN, "noreturn")
    } else {
        match reads_shared_memory(f) {
            Some(true) => (FunctionFlags::PURE, "pure"),
            Some(false) => (FunctionFlags::PURE | FunctionFlags::CONST, "const"),
            None => return,
        }
    };
    if !flags.contains(inferred) {
        remark(RemarkKind::Passed, info.position, format_args!("'{}' is {name}", f.name()));
        f.set_flags(flags | inferred);
        count(c"inferred", 1);
    }
}

fn use_callee_flags(f: &mut Function) {
    let mut has_cut = false;
    for call in f.all_insts() {
        let flags = if f.opcode(call) == Opcode::Call { callee_flags(f, call) } else { continue };
        let block = f.block_of(call);
        if let Some(next) =
            f.next_inst(call).filter(|&next| flags.contains(FunctionFlags::NO_RETURN) && f.opcode(next) != Opcode::Trap)
        {
            cut_off(f, next);
            has_cut = true;
        }
        if flags.intersects(FunctionFlags::COLD | FunctionFlags::NO_RETURN) && !f.is_cold(block) && block != f.entry() {
            f.set_cold(block, true);
        }
    }
    if has_cut {
        f.remove_unreachable_blocks();
    }
}

fn spread_coldness(f: &mut Function) {
    let is_hint = |block: Block| f.is_cold(block) || f.facts(f.terminator(block)).probability != 0;
    if !f.blocks().any(is_hint) {
        return;
    }
    let dominators = f.dominators();
    let mut is_usual = Map::new(f.block_count(), false);
    let loops = f.loops();
    for &block in dominators.order()[1..].iter().rev() {
        let leads_only_to_cold = f.outgoing(block).len() > 0 && f.successors(block).all(|next| f.is_cold(next));
        if leads_only_to_cold && !f.is_cold(block) && loops.loop_of(block).is_none() {
            f.set_cold(block, true);
        }
    }
    is_usual[f.entry()] = true;
    for &block in &dominators.order()[1..] {
        // However unlikely its exit is in one iteration, a loop is left in the end.
        let ends_loop =
            |from: Block| !f.is_cold(block) && loops.loop_of(from).is_some_and(|inner| !loops.contains(inner, block));
        let is_usual_way =
            |edge: Edge| is_usual[f.edge_from(edge)] && (!is_unlikely(f, edge) || ends_loop(f.edge_from(edge)));
        is_usual[block] = f.incoming(block).any(is_usual_way);
    }
    // A whole loop stays warm, since the way to it may be marked only because it ends in `exit`.
    for &block in dominators.order() {
        if !is_usual[block]
            && !f.is_cold(block)
            && loops.loop_of(block).is_none_or(|inner| is_usual[loops.header(inner)])
        {
            f.set_cold(block, true);
        }
    }
}

/// Whether a function that surely returns, and changes nothing outside its frame, reads anything outside it.
fn reads_shared_memory(f: &Function) -> Option<bool> {
    let insts = || f.blocks().flat_map(|block| f.insts(block));
    let has_effect = |inst: Inst| match f.opcode(inst) {
        Opcode::Jump | Opcode::Brif | Opcode::BrTable | Opcode::Return => false,
        Opcode::Trap => f.op(inst) != Op::trap(Trap::Unreachable),
        Opcode::GetFramePointer | Opcode::GetReturnAddress | Opcode::GetStackPointer => true,
        _ if f.slots().len() == 0 => !f.effects(inst).is_removable(),
        _ => f.effects(inst).contains(Effects::ORDERED),
    };
    if f.flags().contains(FunctionFlags::VARIADIC) || insts().any(has_effect) || !always_ends(f) {
        return None;
    }
    let (mut memory, mut reads) = (Memory::new(f), false);
    for inst in insts() {
        let Some(event) = memory.event(f, inst) else { continue };
        let is_local = |touch: Touch| {
            matches!(touch, Touch::Nothing) || touch.region().is_some_and(|region| region.slot().is_some())
        };
        if !is_local(event.writes) {
            return None;
        }
        reads |= !is_local(event.reads) && !event.reads.region().is_some_and(|region| region.is_constant());
    }
    Some(reads)
}

fn always_ends(f: &Function) -> bool {
    let (dominators, loops) = (f.dominators(), f.loops());
    endless_cycles(f, dominators.order(), &loops, &dominators).next().is_none()
}
