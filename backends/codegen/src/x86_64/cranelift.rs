//! Running Cranelift's instruction selector and register allocator.

use crate::error::Fault;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_codegen::{CodegenError, CompiledCode, Context};
use gantry_targets::CpuFeatures;
use std::cell::Cell;

/// GCC's names for the CPU features that Cranelift can use, and its own.
const FEATURES: [(&str, &str); 11] = [
    ("sse3", "has_sse3"),
    ("ssse3", "has_ssse3"),
    ("sse4.1", "has_sse41"),
    ("sse4.2", "has_sse42"),
    ("avx", "has_avx"),
    ("avx2", "has_avx2"),
    ("fma", "has_fma"),
    ("popcnt", "has_popcnt"),
    ("bmi", "has_bmi1"),
    ("bmi2", "has_bmi2"),
    ("lzcnt", "has_lzcnt"),
];

#[derive(Clone, Copy, PartialEq)]
pub struct Settings {
    pub features: CpuFeatures,
    pub backtracks: bool,
    pub verifies: bool,
}

/// What a thread keeps from one function to the next.
struct Workspace {
    context: Context,
    settings: Settings,
    isa: OwnedTargetIsa,
}

thread_local! {
    /// Empty while in use, so that a panic leaves nothing half changed.
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

pub fn compile(func: &mut Function, settings: Settings) -> Result<CompiledCode, Fault> {
    let mut workspace = WORKSPACE
        .take()
        .unwrap_or_else(|| Box::new(Workspace { context: Context::new(), settings, isa: make_isa(settings) }));
    if workspace.settings != settings {
        (workspace.settings, workspace.isa) = (settings, make_isa(settings));
    }
    let context = &mut workspace.context;
    std::mem::swap(&mut context.func, func);
    if settings.verifies {
        context.flowgraph();
    }
    if let Err(error) = context.compile(&*workspace.isa, &mut ControlPlane::default()) {
        let reason = match &error.inner {
            CodegenError::Verifier(errors) if let Some(first) = errors.0.first() => first.to_string(),
            other => other.to_string(),
        };
        return Err(Fault::internal(format!("Cranelift failed: {reason}")));
    }
    std::mem::swap(&mut context.func, func);
    let code = context.take_compiled_code().expect("the function was compiled");
    WORKSPACE.set(Some(workspace));
    Ok(code)
}

fn make_isa(settings: Settings) -> OwnedTargetIsa {
    let mut shared = settings::builder();
    for (name, value) in [
        ("regalloc_algorithm", if settings.backtracks { "backtracking" } else { "single_pass" }),
        ("enable_verifier", if settings.verifies { "true" } else { "false" }),
        ("enable_llvm_abi_extensions", "true"),
        ("unwind_info", "false"),
        // With a byte after each block Cranelift leaves every branch as it was lowered, and says where blocks start.
        ("bb_padding_log2_minus_one", "1"),
        ("machine_code_cfg_info", "true"),
    ] {
        shared.set(name, value).expect("Cranelift has this setting");
    }
    // Nothing that Cranelift makes of the operating system survives lifting.
    let mut builder = isa::lookup_by_name("x86_64-unknown-none").expect("Cranelift is built with x86-64");
    let present = FEATURES.iter().filter(|(name, _)| settings.features.has(name)).map(|&(_, flag)| flag);
    for flag in present.chain(["has_cmpxchg16b"]) {
        builder.enable(flag).expect("Cranelift has this feature");
    }
    builder.finish(Flags::new(shared)).expect("the settings agree")
}
