//! Cranelift's verifier, for functions that have no back end yet.

use cranelift_codegen::ir::{Function, InstructionData, Opcode};
use cranelift_codegen::settings::{self, Flags};
use cranelift_codegen::verifier::VerifierErrors;
use std::borrow::Cow;
use std::sync::LazyLock;

pub fn verify_function(func: &Function) -> Result<(), VerifierErrors> {
    static FLAGS: LazyLock<Flags> = LazyLock::new(|| Flags::new(settings::builder()));
    let mut checked = Cow::Borrowed(func);
    // The verifier refuses these two unless it is given a back end.
    for inst in func.layout.blocks().flat_map(|block| func.layout.block_insts(block)) {
        if matches!(func.dfg.insts[inst].opcode(), Opcode::GetFramePointer | Opcode::GetReturnAddress) {
            checked.to_mut().dfg.insts[inst] = InstructionData::NullAry { opcode: Opcode::GetStackPointer };
        }
    }
    cranelift_codegen::verify_function(&checked, &*FLAGS)
}
