//! What the passes weigh differently on each processor.

use gantry_plugin::Function;

#[derive(Clone, Copy, PartialEq)]
pub enum Processor {
    X86,
    Aarch64,
    Riscv64,
}

pub fn processor(f: &Function) -> Processor {
    match f.symbols().triple() {
        triple if triple.starts_with("aarch64") => Processor::Aarch64,
        triple if triple.starts_with("riscv64") => Processor::Riscv64,
        _ => Processor::X86,
    }
}

/// A limit on how much inlining may add. AArch64 and RISC-V need instructions for the constants and the addresses that
/// a cost leaves out.
pub fn scale_growth(f: &Function, limit: usize) -> usize {
    if processor(f) == Processor::X86 { limit } else { limit - limit * 3 / 8 }
}
