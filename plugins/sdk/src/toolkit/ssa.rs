//! Keeping in SSA values what was in memory.

use crate::*;
use std::collections::BTreeMap;

/// Replaces the loads and stores of one variable with values. `accesses` has them all, those of a block together
/// and in order.
pub fn promote(f: &mut Function, ty: Type, accesses: &[Inst]) {
    let (mut stores, mut open_loads) = (Vec::new(), Vec::new());
    for in_block in accesses.chunk_by(|&a, &b| f.block_of(a) == f.block_of(b)).collect::<Vec<_>>() {
        let mut last_store = None;
        for &inst in in_block {
            match last_store {
                _ if f.opcode(inst) == Opcode::Store => last_store = Some(inst),
                Some(store) => f.replace_inst(inst, f.args(store)[0]),
                None => open_loads.push(inst),
            }
        }
        stores.extend(last_store);
    }
    if !open_loads.is_empty() {
        let writes: Vec<_> = stores.iter().map(|&store| (f.block_of(store), f.args(store)[0])).collect();
        let reads: Vec<_> = open_loads.iter().map(|&load| f.block_of(load)).collect();
        // What was stored may itself be one of these loads.
        let mut stored: Vec<Value> = writes.iter().map(|&(_, value)| value).collect();
        stored.sort_unstable();
        let mut replaced = BTreeMap::new();
        for (load, mut value) in open_loads.into_iter().zip(f.resolve_variable(ty, &writes, &reads)) {
            while let Some(&further) = replaced.get(&value) {
                value = further;
            }
            if stored.binary_search(&f.result(load)).is_ok() {
                replaced.insert(f.result(load), value);
            }
            f.replace_inst(load, value);
        }
    }
    for &inst in accesses {
        if f.has_inst(inst) {
            f.remove_inst(inst);
        }
    }
}
