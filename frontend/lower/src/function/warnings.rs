//! What only lowering knows enough to complain about.

use super::{Entity, Lowering};
use gantry_ir::{InstFlags, Position};
use gantry_source::{Diagnostic, Warning};
use gantry_syntax::tree::{DeclFlags, Global, GlobalId};

const ATTRIBUTE_WARNING: Warning = Warning::on("attribute-warning", &[]);

/// A call that is reported unless optimization removes it.
pub(crate) struct UnwantedCall<'a> {
    pub callee: Entity<'a>,
    pub position: Position,
    pub diagnostic: Diagnostic,
}

impl Lowering<'_> {
    /// Notes a call of a function with the `error` or `warning` attribute, and gives the flag that marks it.
    pub(super) fn note_unwanted_call(&mut self, id: GlobalId) -> InstFlags {
        let callee = &self.tree[id];
        let Some((attributes, name)) = callee.attributes.as_deref().zip(callee.name) else { return InstFlags::empty() };
        let (context, location) = (self.unit.context, self.location);
        let message =
            |kind, text| format!("call to '{}' declared with attribute {kind}: {text}", context.names.text(name));
        let diagnostic = match (&attributes.call_error, &attributes.call_warning) {
            _ if !self.builder.is_reachable() => return InstFlags::empty(),
            (Some(text), _) => Diagnostic::error(location, message("error", text)),
            (_, Some(text)) if context.is_enabled(&ATTRIBUTE_WARNING, location) => {
                Diagnostic::warning(&ATTRIBUTE_WARNING, location, message("warning", text))
            }
            _ => return InstFlags::empty(),
        };
        self.unwanted_calls.push(UnwantedCall {
            callee: Entity::Global(id),
            position: self.builder.position,
            diagnostic,
        });
        InstFlags::UNWANTED
    }

    /// A function that is always inlined runs with its caller's CPU features, so those must include what it asks for.
    pub(super) fn check_features_for(&mut self, callee: &Global) {
        let Some(attributes) = callee.attributes.as_deref().filter(|_| callee.flags.contains(DeclFlags::ALWAYS_INLINE))
        else {
            return;
        };
        if attributes.target.is_empty() {
            return;
        }
        let Ok(available) = self.unit.features_of(self.function) else { return };
        if let Some(feature) = available.first_missing(&attributes.target) {
            let name = self.unit.symbol_name(callee).unwrap_or_default();
            self.report_missing_features(name, &[feature]);
        }
    }

    pub(super) fn report_missing_features(&mut self, callee: &str, features: &[&str]) {
        let (options, list) = self.unit.options.features.spellings(features);
        self.error(format!("'{callee}' needs '{options}', or the attribute 'target(\"{list}\")' on its caller"));
    }
}
