//! Moves out of each loop the arithmetic and the loads that give the same result every time round.
//!
//! It shows the analyses (loops, dominators, aliasing and effects), and remarks that say why something was not done.

use gantry_plugin::*;

fn run(f: &mut Function, _: &Module) {
    // A block on each way in gives the instructions somewhere to go.
    let loops = f.loops();
    for this in loops.all() {
        if let [entry] = loops.entries(f, this)[..]
            && f.opcode(f.edge_branch(entry)) != Opcode::Jump
        {
            f.split_edge(entry);
        }
    }
    let (loops, dominators, aliasing) = (f.loops(), f.dominators(), f.aliasing());
    for this in loops.all().rev() {
        let [entry] = loops.entries(f, this)[..] else { continue };
        let mut blocks = loops.blocks(this).to_vec();
        blocks.sort_by_key(|&block| dominators.rank(block));
        let body: Vec<Inst> = blocks.iter().flat_map(|&block| f.insts(block)).collect();
        let writers: Vec<Inst> =
            body.iter().copied().filter(|&inst| f.effects(inst).contains(Effects::WRITES)).collect();

        // What may fault can move only if it was sure to run: in the header, before anything that might not return.
        let mut is_sure_to_run = true;
        for inst in body {
            let effects = f.effects(inst);
            is_sure_to_run &= !effects.contains(Effects::ORDERED);
            let is_invariant = f.args(inst).iter().all(|&arg| !loops.contains(this, f.value_block(arg)));
            if !is_invariant || !effects.is_removable() || f.opcode(inst).is_call() {
                continue;
            }
            if effects.contains(Effects::READS) && writers.iter().any(|&writer| may_change(f, &aliasing, writer, inst))
            {
                f.missed(inst, "the loop may write to what this load reads");
            } else if effects.contains(Effects::MAY_FAULT) && !is_sure_to_run {
                f.missed(inst, format_args!("this {} may fault, and the loop may not reach it", f.opcode_name(inst)));
            } else {
                f.move_inst(inst, Place::before(f.edge_branch(entry)));
                f.remark(
                    inst,
                    format_args!("moved {} out of a loop of depth {}", f.opcode_name(inst), loops.depth(this)),
                );
                count(c"moved", 1);
            }
        }
    }
}

fn may_change(f: &Function, aliasing: &Aliasing, writer: Inst, load: Inst) -> bool {
    match (aliasing.access(f, writer), aliasing.access(f, load)) {
        (Some(written), Some(read)) if f.opcode(writer).is_store() => {
            aliasing.overlap(&written, &read) != Overlap::Never
        }
        _ => true,
    }
}

plugin!("loop-invariants", |registry| {
    registry.add(Pass::function("loop-invariants", "Moves what does not change out of loops", run).parallel());
    registry.join("loops", "loop-invariants");
});
