//! Lowers a checked translation unit to a module of Cranelift IR, with the target's ABI applied.
//!
//! `module` decides what is emitted and under which symbols, `function` walks one body, `abi` says how values
//! are passed, and `builder` keeps the CLIF small.

mod abi;
mod builder;
mod debug;
mod function;
mod module;
mod options;
mod shape;
mod unwanted;
mod variants;

pub use gantry_syntax::tree::{TlsModel, Visibility};
pub use options::{Options, Sanitizing, StackProtector};
pub use unwanted::UnwantedCalls;
pub use variants::Variants;

use gantry_ir::Module;
use gantry_source::Context;
use gantry_syntax::TranslationUnit;
use gantry_syntax::tree::{Global, Sanitizers};
use gantry_targets::{CpuError, CpuFeatures, Relocation, Target};

pub struct Lowered {
    pub module: Module,
    pub unwanted_calls: UnwantedCalls,
}

/// Gives `None` after reporting errors to `context`.
pub fn lower(
    tree: &TranslationUnit,
    context: &mut Context,
    target: &Target,
    mut options: Options,
    mut variants: Variants,
) -> Option<Lowered> {
    debug::settle_source_facts(tree, &mut options);
    variants.values_mut().for_each(|own| own.source_facts = options.source_facts);
    variants::settle(&mut options, &mut variants);
    let (lowered, diagnostics) = module::lower(&Unit { tree, context, target, options: &options, variants: &variants });
    diagnostics.into_iter().for_each(|diagnostic| context.report(diagnostic));
    (!context.diagnostics.has_errors()).then_some(lowered)
}

/// All that lowering reads.
#[derive(Clone, Copy)]
struct Unit<'a> {
    tree: &'a TranslationUnit,
    context: &'a Context,
    target: &'a Target,
    /// Those of the file, or within a function, those of the function.
    options: &'a Options,
    variants: &'a Variants,
}

impl<'a> Unit<'a> {
    fn within(&self, function: &Global) -> Unit<'a> {
        Unit { options: self.variants.get(function.optimize_options()).unwrap_or(self.options), ..*self }
    }

    /// `None` for a compound literal.
    fn symbol_name(&self, global: &'a Global) -> Option<&'a str> {
        global.asm_label().or_else(|| Some(self.context.names.text(global.name?)))
    }

    /// The module's CPU features, as a function's `target` attribute changes them.
    fn features_of(&self, function: &Global) -> Result<CpuFeatures, CpuError> {
        let items = function.attributes.as_deref().map_or(&[][..], |attributes| &attributes.target);
        self.options.features.with_target(items)
    }

    /// In bytes, of the function's vector registers.
    fn widest_vector(&self, function: &Global) -> u64 {
        match self.features_of(function) {
            Ok(features) if features.has("avx512f") => 64,
            Ok(features) if features.has("avx") => 32,
            _ => 16,
        }
    }

    /// Those that no attribute exempts it from.
    fn sanitizers_of(&self, global: &Global) -> Sanitizers {
        self.options.sanitizing.enabled - global.attributes.as_ref().map_or(Sanitizers::empty(), |it| it.unsanitized)
    }

    fn relocation(&self) -> Relocation {
        self.options.relocation.unwrap_or(self.target.default_relocation)
    }
}
