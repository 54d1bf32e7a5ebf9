//! Removes instructions and block parameters that nothing with an effect depends on, cycles of them included.

use crate::support::values::Values;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("dce", "Removes unused instructions and block parameters", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    f.remove_unreachable_blocks();
    let mut is_live = Map::new(f.value_count(), false);
    let (mut pending, mut removable) = (Vec::new(), Vec::new());
    for inst in f.blocks().flat_map(|block| f.insts(block)) {
        if f.opcode(inst).is_terminator() || !f.effects(inst).is_removable() {
            pending.extend_from_slice(f.args(inst));
        } else {
            removable.push(inst);
        }
    }
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_live[value], true) {
            continue;
        }
        match f.param_of(value) {
            Some((block, index)) => pending.extend(f.incoming(block).map(|edge| f.edge_args(edge)[index])),
            None => pending.extend_from_slice(f.definition(value).1),
        }
    }
    removable.retain(|&inst| !f.results(inst).any(|result| is_live[result]));
    for &inst in &removable {
        f.remove_inst(inst);
    }
    let mut params = 0;
    for block in f.blocks().skip(1).collect::<Vec<_>>() {
        let dead: Values = f.params(block).iter().copied().filter(|&param| !is_live[param]).collect();
        if !dead.is_empty() {
            params += dead.len();
            f.remove_params(&dead);
        }
    }
    if let Some(&first) = removable.first() {
        f.remark(first, format_args!("removed unused instructions: {}", removable.len()));
    }
    count(c"instructions", removable.len());
    count(c"parameters", params);
}
