//! Under `-ffp-contract=fast`, fuses a product with the sums that use it.

use crate::support::target::{Processor, processor};
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("contract", "Fuses floating-point products with sums, where that is allowed", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    if !f.flags().contains(FunctionFlags::FUSED_MATH) {
        return;
    }
    let symbols = f.symbols();
    // Of the processors that Gantry knows, only x86-64 has a baseline without the instruction.
    if processor(f) == Processor::X86 && !symbols.has_feature(f.symbol(), "fma") {
        return;
    }
    let is_product =
        |&inst: &Inst| f.opcode(inst) == Opcode::Fmul && matches!(f.op(inst).ty.lane(), Type::F32 | Type::F64);
    let products: Vec<Inst> = f.all_insts().into_iter().filter(is_product).collect();
    count(c"fused", products.into_iter().filter_map(|product| fuse(f, product)).count());
}

/// A sum or a difference, one operand of which is a product or its negation.
struct Fusion {
    sum: Inst,
    addend: Value,
    negates_product: bool,
    negates_addend: bool,
}

impl Fusion {
    fn of(f: &Function, at: Use, is_negated: bool) -> Option<Fusion> {
        let (sum, index) = (f.user(at), f.use_index(at));
        let subtracts = f.opcode(sum) == Opcode::Fsub;
        let addend = (subtracts || f.opcode(sum) == Opcode::Fadd).then(|| f.args(sum)[1 - index])?;
        let negates_product = is_negated != (subtracts && index == 1);
        Some(Fusion { sum, addend, negates_product, negates_addend: subtracts && index == 0 })
    }
}

/// Nothing is gained unless the product goes away, nor by taking it into a block that may run more often.
fn fuse(f: &mut Function, product: Inst) -> Option<()> {
    let mut fusions = Vec::new();
    for at in f.uses(f.result(product)) {
        if f.opcode(f.user(at)) == Opcode::Fneg {
            fusions.extend(f.uses(f.result(f.user(at))).map(|at| Fusion::of(f, at, true)));
        } else {
            fusions.push(Fusion::of(f, at, false));
        }
    }
    let fusions: Vec<Fusion> = fusions.into_iter().collect::<Option<_>>()?;
    let is_own = |value: Value| unary(f, value, Opcode::Fneg).unwrap_or(value) == f.result(product);
    let can_fuse = |fusion: &Fusion| f.block_of(fusion.sum) == f.block_of(product) && !is_own(fusion.addend);
    if fusions.is_empty() || !fusions.iter().all(can_fuse) {
        return None;
    }
    let (a, b) = (f.args(product)[0], f.args(product)[1]);
    for Fusion { sum, addend, negates_product, negates_addend } in fusions {
        f.remark(sum, "fused a product with a sum");
        let mut signed = |value, negates| if negates { f.before(sum).value(Opcode::Fneg, &[value]) } else { value };
        let args = [signed(a, negates_product), b, signed(addend, negates_addend)];
        let replaced = Values::from_slice(f.args(sum));
        f.rewrite(sum).inst(Opcode::Fma, &args);
        remove_unused(f, replaced);
    }
    Some(())
}
