//! What only lowering knows enough to complain about.

use super::{Entity, Lowering};
use crate::abi;
use crate::shape::Shape;
use gantry_ir::{InstFlags, Position};
use gantry_source::{Diagnostic, Warning};
use gantry_syntax::tree::{DeclFlags, Global, GlobalId, Linkage};
use gantry_targets::CPU_FEATURES;

const ATTRIBUTE_WARNING: Warning = Warning::on("attribute-warning", &[]);
const PSABI: Warning = Warning::on("psabi", &[]);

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
        // The intrinsics are made of one another, and each says what its users need.
        let is_intrinsic = self.function.flags.contains(DeclFlags::ALWAYS_INLINE)
            && self.unit.context.sources.is_in_system_header(self.function.location);
        if attributes.target.is_empty() || is_intrinsic {
            return;
        }
        let Ok(available) = self.unit.features_of(self.function) else { return };
        let is_missing =
            |feature: &&String| CPU_FEATURES.iter().any(|known| known.name == *feature) && !available.has(feature);
        if let Some(feature) = attributes.target.iter().find(is_missing) {
            let name = self.unit.symbol_name(callee).unwrap_or_default();
            self.error(format!("'{name}' needs '-m{feature}', or the attribute 'target(\"{feature}\")' on its caller"));
        }
    }

    /// With AVX on, other compilers pass a wide vector in one register, and CLIF has no such register.
    pub(super) fn check_vector_passing(&mut self, function: &Global, mut shapes: impl Iterator<Item = Shape>) {
        let crosses_files = function.linkage == Linkage::External && !function.flags.contains(DeclFlags::ALWAYS_INLINE);
        if crosses_files
            && shapes.any(|shape| matches!(shape, Shape::Vector(vector) if vector.size() > 16))
            && abi::convention(self.unit.target.abi).has_wide_vector_registers()
            && self.unit.features_of(self.function).is_ok_and(|features| features.has("avx"))
        {
            let message = "a vector wider than 128 bits is passed in memory, so both the function and its callers \
                           must be compiled by Gantry";
            self.diagnostics.push(Diagnostic::warning(&PSABI, self.location, message));
        }
    }
}
