//! A place ahead of each loop.

use crate::*;

/// Gives each loop a preheader, a block that jumps to it and is its only way in, and then finds the loops.
pub fn prepare(f: &mut Function) -> Loops {
    let loops = f.loops();
    if loops.all().len() == 0 {
        return loops;
    }
    let edits = f.edits();
    let loops = if f.remove_unreachable_blocks() > 0 { f.loops() } else { loops };
    for (id, entries) in loops.all().map(|id| (id, loops.entries(f, id))).collect::<Vec<_>>() {
        match entries[..] {
            [entry] if f.opcode(f.edge_branch(entry)) == Opcode::Jump => {}
            [entry] => drop(f.split_edge(entry)),
            _ => {
                let header = loops.header(id);
                let preheader = f.add_block_after(f.previous_block(header).unwrap_or_default());
                let types: Vec<Type> = f.params(header).iter().map(|&param| f.ty(param)).collect();
                let params: Vec<Value> = types.into_iter().map(|ty| f.add_param(preheader, ty)).collect();
                entries.into_iter().for_each(|entry| copies::redirect(f, entry, preheader));
                f.at_end(preheader).jump(header, &params);
            }
        }
    }
    if f.edits() == edits { loops } else { f.loops() }
}
