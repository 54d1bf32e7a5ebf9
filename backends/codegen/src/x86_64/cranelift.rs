//! Running Cranelift's instruction selector and register allocator.

use crate::error::Fault;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Function, Value};
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_codegen::{CodegenResult, CompiledCode, verify_function};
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

/// Compiles a function for an ISA. It owns the allocator's memory, whose type has no name outside Cranelift.
type Backend = Box<dyn FnMut(&dyn TargetIsa, &Function, &DominatorTree) -> CodegenResult<CompiledCode>>;

/// What a thread keeps from one function to the next.
struct Workspace {
    settings: Settings,
    isa: OwnedTargetIsa,
    graph: ControlFlowGraph,
    dominators: DominatorTree,
    backend: Backend,
}

thread_local! {
    /// Empty while in use, so that a panic leaves nothing half changed.
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

impl Workspace {
    fn new(settings: Settings) -> Box<Workspace> {
        let mut memory = Default::default();
        let backend: Backend = Box::new(move |isa, func, dominators| {
            let stencil = isa.compile_function(func, dominators, &mut memory, false, &mut ControlPlane::default())?;
            Ok(stencil.apply_params(&func.params))
        });
        let (graph, dominators) = (ControlFlowGraph::new(), DominatorTree::new());
        Box::new(Workspace { settings, isa: make_isa(settings), graph, dominators, backend })
    }
}

/// Does only what `Context::compile` must: its other passes find nothing to do here.
pub fn compile(func: &mut Function, settings: Settings) -> Result<CompiledCode, Fault> {
    let mut workspace = WORKSPACE.take().unwrap_or_else(|| Workspace::new(settings));
    if workspace.settings != settings {
        (workspace.settings, workspace.isa) = (settings, make_isa(settings));
    }
    if (0..func.dfg.num_values()).any(|index| func.dfg.value_is_alias(Value::new(index))) {
        func.dfg.resolve_all_aliases();
    }
    if settings.verifies {
        let outcome = verify_function(func, &*workspace.isa);
        outcome.map_err(|errors| Fault::internal(format!("the legalized function is invalid: {}", errors.0[0])))?;
    }
    let Workspace { isa, graph, dominators, backend, .. } = &mut *workspace;
    graph.compute(func);
    dominators.compute(func, graph);
    let code =
        backend(&**isa, func, dominators).map_err(|error| Fault::internal(format!("Cranelift failed: {error}")))?;
    WORKSPACE.set(Some(workspace));
    Ok(code)
}

fn make_isa(settings: Settings) -> OwnedTargetIsa {
    let mut shared = settings::builder();
    for (name, value) in [
        ("regalloc_algorithm", if settings.backtracks { "backtracking" } else { "single_pass" }),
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
