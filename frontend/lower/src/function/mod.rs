//! Lowers one function. Functions share nothing that changes, so they are lowered in parallel.

mod aliasing;
mod arithmetic;
mod asm;
mod atomic;
mod bit_field;
mod builtin;
mod call;
mod compare;
mod complex;
mod condition;
mod convert;
mod coverage;
mod cpu;
mod expression;
mod frame;
mod handlers;
mod initializer;
mod intrinsic;
mod legacy_atomic;
mod library;
mod neon;
mod origins;
mod overflow;
mod passing;
mod place;
mod references;
mod sanitize;
mod scope;
mod shuffle;
mod statement;
mod vector;
mod warnings;

pub(crate) use cpu::feature_word;
pub(crate) use origins::{Origin, Origins};
pub(crate) use references::{Entity, Files, References};
pub(crate) use sanitize::{CheckData, CheckField};
pub(crate) use warnings::UnwantedCall;

use crate::Unit;
use crate::abi::{Passing, Plan, Rules};
use crate::builder::{Address, Builder};
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::Block;
use gantry_ir::{FunctionFlags, TRAP_UNREACHABLE};
use gantry_source::{Diagnostic, Location};
use gantry_syntax::TranslationUnit;
use gantry_syntax::tree::{self, BodyFlags, DeclFlags, ExprId, Global};
use gantry_syntax::types::{Type, Types};

pub(crate) struct LoweredFunction<'a> {
    pub body: Box<gantry_ir::Body>,
    /// Those that follow from the body, and not from the declaration.
    pub flags: FunctionFlags,
    pub references: References<'a>,
    pub diagnostics: Vec<Diagnostic>,
    pub unwanted_calls: Vec<UnwantedCall<'a>>,
    pub origins: Origins,
}

struct Lowering<'a> {
    unit: Unit<'a>,
    tree: &'a TranslationUnit,
    types: &'a Types,
    function: &'a Global,
    source: &'a tree::Body,
    builder: Builder,
    references: References<'a>,
    diagnostics: Vec<Diagnostic>,
    unwanted_calls: Vec<UnwantedCall<'a>>,
    /// Of the statement or call being lowered.
    location: Location,
    origins: Origins,
    frame: frame::Frame,
    scopes: scope::Scopes,
    checks: sanitize::Checks,
    marks: coverage::Marks,
    chain: Option<handlers::Chain>,
    /// By the label's index within the function.
    labels: Vec<Option<Block>>,
    computed_goto: Option<statement::ComputedGoto>,
    /// What `Current` and `Operand` stand for.
    update: (Rvalue, Rvalue),
    result: FunctionResult,
    flags: FunctionFlags,
}

struct FunctionResult {
    shape: Shape,
    passing: Passing,
    /// Where the caller wants an indirect result.
    address: Option<Address>,
}

pub(crate) fn lower<'a>(unit: &'a Unit<'a>, function: &'a Global, source: &'a tree::Body) -> LoweredFunction<'a> {
    let types = &unit.tree.types;
    let signature = types.signature(function.ty).expect("a function has a function type");
    let result = Shape::of(types, signature.result);
    let parameters = source.passed_types.iter().map(|&ty| Shape::of(types, ty));
    let rules = Rules { abi: signature.abi, widest_vector: unit.widest_vector(function) };
    let plan = Plan::new(types, rules, result, parameters, usize::MAX);
    let mut builder = Builder::new(plan.signature);
    builder.accesses_environment = source.flags.contains(BodyFlags::ACCESSES_FLOAT_ENVIRONMENT);
    let address = matches!(plan.result, Passing::Indirect).then(|| builder.parameters()[0].into());
    let mut flags = unit.within(function).options.float_rules();
    if source.flags.contains(BodyFlags::FORBIDS_CONTRACTION) {
        flags -= FunctionFlags::FUSED_MATH;
    }
    flags.set(FunctionFlags::X87_RESULT, plan.has_x87_result);
    // A copy of the function needs labels of its own, which static data cannot follow.
    let has_labels = !source.address_taken_labels.is_empty() && !function.flags.contains(DeclFlags::ALWAYS_INLINE);
    flags.set(FunctionFlags::LABELS_ESCAPE, has_labels || source.flags.contains(BodyFlags::LABELS_ESCAPE));
    let mut lowering = Lowering {
        unit: unit.within(function),
        tree: unit.tree,
        types,
        function,
        source,
        builder,
        references: References::default(),
        diagnostics: Vec::new(),
        unwanted_calls: Vec::new(),
        location: Location::NONE,
        origins: Origins::default(),
        frame: frame::Frame::new(source),
        scopes: scope::Scopes::default(),
        checks: sanitize::Checks::new(unit.sanitizers_of(function)),
        marks: coverage::Marks::default(),
        chain: None,
        labels: vec![None; source.labels.len()],
        computed_goto: None,
        update: (Rvalue::Void, Rvalue::Void),
        result: FunctionResult { shape: result, passing: plan.result, address },
        flags,
    };
    if lowering.tracks_variables() {
        lowering.builder.track_variables();
    }
    lowering.locate(function.location);
    if function.flags.contains(DeclFlags::NAKED) {
        lowering.statement(source.block);
        lowering.builder.trap(TRAP_UNREACHABLE);
    } else {
        lowering.mark_line(function.location);
        lowering.receive_parameters(&plan.arguments);
        lowering.open_chain();
        lowering.statement(source.block);
        lowering.mark_end();
        lowering.return_nothing();
    }
    lowering.finish()
}

impl<'a> Lowering<'a> {
    fn finish(mut self) -> LoweredFunction<'a> {
        self.dispatch_computed_gotos();
        self.place_discarded_labels();
        std::mem::take(&mut self.scopes.jumps).remove_wrong_marks(&mut self.builder.body.func.layout);
        self.flags.set(FunctionFlags::STACK_PROTECTOR, self.needs_stack_protector());
        self.finish_origins();
        let body = Box::new(self.builder.finish());
        self.references.note_which_are_used(&body);
        LoweredFunction {
            body,
            flags: self.flags,
            references: self.references,
            diagnostics: self.diagnostics,
            unwanted_calls: self.unwanted_calls,
            origins: self.origins,
        }
    }

    /// Says where the instructions that follow come from.
    fn locate(&mut self, location: Location) {
        if location != self.location {
            self.location = location;
            self.builder.position = self.position(location);
        }
    }

    fn position(&mut self, location: Location) -> gantry_ir::Position {
        self.references.files.position(&self.unit.context.sources, location)
    }

    /// Reports what cannot be lowered, unless control never gets here.
    fn error(&mut self, message: impl Into<String>) {
        if self.builder.is_reachable() {
            self.diagnostics.push(Diagnostic::error(self.location, message));
        }
    }

    fn shape(&self, ty: Type) -> Shape {
        Shape::of(self.types, ty)
    }

    fn shape_of(&self, expr: ExprId) -> Shape {
        self.shape(self.tree[expr].ty)
    }

    fn scalar_of(&self, expr: ExprId) -> Scalar {
        Scalar::of(self.types, self.tree[expr].ty)
    }
}
