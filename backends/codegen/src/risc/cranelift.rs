//! Running Cranelift.

use super::Processor;
use crate::error::Fault;
use crate::unit::Unit;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{AbiParam, Function, SourceLoc, types};
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_codegen::{CompiledCode, Context, isa};
use gantry_ir::Body;

/// Each with Cranelift's name for it.
const OPTIONAL_FEATURES: [(&str, &str); 3] = [("zba", "has_zba"), ("zbb", "has_zbb"), ("zbs", "has_zbs")];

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
    for (_, flag) in OPTIONAL_FEATURES.iter().filter(|(name, _)| unit.features.has(name)) {
        builder.enable(flag).expect("Cranelift has this feature");
    }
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
    clear_unused_signatures(body);
    if processor.extends_words {
        extend_words(&mut body.func);
    }
    let mut context = Context::new();
    std::mem::swap(&mut context.func, &mut body.func);
    context.flowgraph();
    let compiled = context.compile(&*isa, &mut ControlPlane::default()).map(drop);
    compiled.map_err(|error| Fault::internal(format!("Cranelift failed: {:?}", error.inner)))?;
    std::mem::swap(&mut context.func, &mut body.func);
    Ok(context.take_compiled_code().expect("the function was compiled"))
}

/// Cranelift examines those too, and that of inline assembly may have more results than it allows.
fn clear_unused_signatures(body: &mut Body) {
    let mut is_called = EntitySet::new();
    is_called.extend(body.insts().filter_map(|inst| body.func.dfg.call_signature(inst)));
    for (_, signature) in body.func.dfg.signatures.iter_mut().filter(|&(id, _)| !is_called.contains(id)) {
        signature.clear(CallConv::SystemV);
    }
}

/// C code relies on the extension of what it is given, whether or not a pass or a `.clif` file has asked for that.
fn extend_words(func: &mut Function) {
    let func = &mut func.stencil;
    let passed = func.dfg.signatures.values_mut().flat_map(|signature| &mut signature.params);
    for param in passed.chain(&mut func.signature.returns).filter(|param| **param == AbiParam::new(types::I32)) {
        *param = param.sext();
    }
}
