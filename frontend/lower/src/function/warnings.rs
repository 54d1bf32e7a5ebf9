//! What only lowering knows enough to complain about.

use super::Lowering;
use crate::abi;
use crate::shape::Shape;
use gantry_source::{Diagnostic, Warning};
use gantry_syntax::tree::{DeclFlags, Global, Linkage};

const ATTRIBUTE_WARNING: Warning = Warning::on("attribute-warning", &[]);
const PSABI: Warning = Warning::on("psabi", &[]);

impl Lowering<'_> {
    /// The `error` and `warning` attributes are about calls that are not optimized away. That is only certain
    /// without optimization, and outside a function whose arguments decide what is left of it.
    pub(super) fn check_callee(&mut self, callee: &Global) {
        let Some((attributes, name)) = callee.attributes.as_deref().zip(callee.name) else { return };
        if self.unit.options.optimize
            || self.function.flags.contains(DeclFlags::ALWAYS_INLINE)
            || !self.builder.is_reachable()
        {
            return;
        }
        let name = self.unit.context.names.text(name);
        if let Some(text) = &attributes.call_error {
            self.error(format!("call to '{name}' declared with attribute error: {text}"));
        }
        if let Some(text) = &attributes.call_warning {
            let message = format!("call to '{name}' declared with attribute warning: {text}");
            self.diagnostics.push(Diagnostic::warning(&ATTRIBUTE_WARNING, self.location, message));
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
