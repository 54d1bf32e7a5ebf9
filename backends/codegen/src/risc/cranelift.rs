//! Running Cranelift.

use super::Processor;
use crate::error::Fault;
use crate::unit::Unit;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::SourceLoc;
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_codegen::{CompiledCode, Context, isa};
use gantry_ir::Body;

pub fn run(body: &mut Body, unit: &Unit, processor: &Processor, backtracks: bool) -> Result<CompiledCode, Fault> {
    let mut shared = settings::builder();
    for (name, value) in [
        ("regalloc_algorithm", if backtracks { "backtracking" } else { "single_pass" }),
        ("enable_verifier", &unit.options.verify.to_string()),
        ("preserve_frame_pointers", "true"),
        ("enable_llvm_abi_extensions", "true"),
        ("is_pic", "true"),
        ("tls_model", "elf_gd"),
    ] {
        shared.set(name, value).expect("Cranelift has this setting");
    }
    let mut builder = isa::lookup_by_name(processor.cranelift_triple).expect("Cranelift is built with this processor");
    processor
        .cranelift_features
        .iter()
        .for_each(|feature| builder.enable(feature).expect("Cranelift has this feature"));
    let isa = builder.finish(Flags::new(shared)).expect("the settings agree");

    // Each instruction's location is its own number. They are stored relative to the first, which must be the least.
    body.func.params.ensure_base_srcloc(SourceLoc::new(0));
    for inst in body.insts().collect::<Vec<_>>() {
        body.func.set_srcloc(inst, SourceLoc::new(inst.as_u32()));
    }
    for callee in body.func.dfg.ext_funcs.keys() {
        let named = body.resolve(&body.func.dfg.ext_funcs[callee].name);
        let uses_table = matches!(named, Some(gantry_ir::Callee::Symbol(symbol)) if unit.calls_through_table(symbol));
        body.func.dfg.ext_funcs[callee].colocated = !uses_table;
    }
    let mut context = Context::new();
    std::mem::swap(&mut context.func, &mut body.func);
    context.flowgraph();
    let compiled = context.compile(&*isa, &mut ControlPlane::default()).map(drop);
    compiled.map_err(|error| Fault::internal(format!("Cranelift failed: {:?}", error.inner)))?;
    std::mem::swap(&mut context.func, &mut body.func);
    Ok(context.take_compiled_code().expect("the function was compiled"))
}
