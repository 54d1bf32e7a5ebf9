//! The `error` and `warning` attributes, which are about the calls that optimization leaves.

use gantry_ir::{Body, InstFlags, Module, Position, SymbolId};
use gantry_source::{Diagnostic, Location};
use rustc_hash::FxHashMap;

/// What to say of each such call, by its callee, line and column.
#[derive(Default)]
pub struct UnwantedCalls(FxHashMap<(SymbolId, u32, u32), Diagnostic>);

impl UnwantedCalls {
    pub(crate) fn add(&mut self, callee: SymbolId, position: Position, diagnostic: Diagnostic) {
        self.0.insert((callee, position.line, position.column), diagnostic);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The diagnostics of those that are still in the module, each once.
    pub fn remaining(mut self, module: &Module) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for (_, body) in module.bodies.iter() {
            for call in body.insts().filter(|&inst| body.facts.insts[inst].flags.contains(InstFlags::UNWANTED)) {
                let position = body.facts.insts[call].position;
                let key = body.referenced_symbol(call).map(|callee| (callee, position.line, position.column));
                if let Some(diagnostic) = key.and_then(|key| self.0.remove(&key)) {
                    diagnostics.push(with_inlining(diagnostic, position, body, module));
                }
            }
        }
        diagnostics
    }
}

fn with_inlining(mut diagnostic: Diagnostic, mut position: Position, body: &Body, module: &Module) -> Diagnostic {
    while let Some(site) = position.inlined_at.some() {
        position = body.facts.inline_sites[site.index()].call;
        if let Some(path) = module.path_of(position) {
            let note = format!("inlined at {path}:{}:{}", position.line, position.column);
            diagnostic = diagnostic.with_note(Location::NONE, note);
        }
    }
    diagnostic
}
