//! `target("no-sse")`, with which a function keeps values in `xmm` registers from one `asm` statement to the next.

use crate::error::Fault;
use gantry_ir::Body;

/// Refuses a function that would put a value of its own in an `xmm` register.
pub(super) fn require(body: &Body) -> Result<(), Fault> {
    let dfg = &body.func.dfg;
    for inst in body.insts() {
        let values = dfg.inst_values(inst).chain(dfg.inst_results(inst).iter().copied());
        if values.map(|value| dfg.value_type(value)).any(|ty| !ty.is_int()) {
            let message = "a floating-point or vector value needs SSE2, which the function's target turns off";
            return Err(Fault::at(body.facts.insts[inst].position, message));
        }
    }
    Ok(())
}
