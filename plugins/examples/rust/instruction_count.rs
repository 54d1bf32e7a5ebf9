//! Counts the instructions that are left after optimization, and prints the commonest opcodes.
//!
//! It shows a pass with state, an option, a counter for `--stats`, and a finish hook.

use gantry_plugin::*;
use std::cmp::Reverse;

#[derive(Default)]
struct Counter {
    /// Indexed by opcode.
    counts: Vec<usize>,
    functions: usize,
}

impl FunctionPass for Counter {
    fn run(&mut self, f: &mut Function, _: &Module) {
        self.functions += 1;
        for inst in f.blocks().flat_map(|block| f.insts(block)) {
            let index = usize::from(f.opcode(inst).0);
            if index >= self.counts.len() {
                self.counts.resize(index + 1, 0);
            }
            self.counts[index] += 1;
        }
        count(c"instructions", f.size());
    }

    fn finish(&mut self, module: &mut Module) {
        let total: usize = self.counts.iter().sum();
        eprintln!("{}: {total} instructions in {} functions", module.source_name(), self.functions);
        let mut rows: Vec<_> = self.counts.iter().copied().zip(0..).filter(|&(times, _)| times > 0).collect();
        rows.sort_by_key(|&(times, _)| Reverse(times));
        for (times, opcode) in rows.into_iter().take(module.int_option("top") as usize) {
            eprintln!("{times:8} {}", opcode_name(Opcode(opcode)));
        }
    }
}

plugin!("instruction-count", |registry| {
    let pass = Pass::with_state("instruction-count", "Prints the commonest opcodes", |_| Counter::default());
    registry.add(pass.int_option("top", 10, "How many opcodes to print"));
    registry.join("end", "instruction-count");
});
