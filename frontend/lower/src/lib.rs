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

pub use gantry_syntax::tree::{TlsModel, Visibility};
pub use options::{Options, StackProtector};

use gantry_ir::Module;
use gantry_source::Context;
use gantry_syntax::TranslationUnit;
use gantry_syntax::tree::Global;
use gantry_targets::{CpuFeatures, Relocation, Target, UnknownCpu};

/// Gives `None` after reporting errors to `context`.
pub fn lower(tree: &TranslationUnit, context: &mut Context, target: &Target, options: &Options) -> Option<Module> {
    let mut options = options.clone();
    options.wrapv |= tree.wants_wrapping;
    options.strict_aliasing &= !tree.wants_loose_aliasing;
    let options = &options;
    let (module, diagnostics) = module::lower(&Unit { tree, context, target, options });
    diagnostics.into_iter().for_each(|diagnostic| context.report(diagnostic));
    (!context.diagnostics.has_errors()).then_some(module)
}

/// All that lowering reads.
struct Unit<'a> {
    tree: &'a TranslationUnit,
    context: &'a Context,
    target: &'a Target,
    options: &'a Options,
}

impl<'a> Unit<'a> {
    /// `None` for a compound literal.
    fn symbol_name(&self, global: &'a Global) -> Option<&'a str> {
        global.asm_label().or_else(|| Some(self.context.names.text(global.name?)))
    }

    /// The module's CPU features, as a function's `target` attribute changes them.
    fn features_of(&self, function: &Global) -> Result<CpuFeatures, UnknownCpu> {
        let mut features = self.options.features;
        let mut switches = function.attributes.iter().flat_map(|attributes| &attributes.target);
        switches.try_for_each(|switch| features.apply(switch))?;
        Ok(features)
    }

    fn relocation(&self) -> Relocation {
        self.options.relocation.unwrap_or(self.target.default_relocation)
    }
}
