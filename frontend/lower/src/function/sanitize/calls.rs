//! Checks of what functions and builtins are given, and of what functions return.

use super::CheckField;
use super::report::{Report, handler};
use crate::function::Lowering;
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::Value;
use gantry_syntax::tree::{Builtin, DeclFlags, ExprId, ExprKind, Global, GlobalId, Sanitizers};

/// The library's functions that take no null pointer, whatever their declarations say.
const WITHOUT_NULL: &str = "memchr memcmp memcpy memmove mempcpy memset stpcpy stpncpy strcat strchr strcmp strcpy \
                            strcspn strdup strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr \
                            fputc fputs fwrite putc puts";

impl Lowering<'_> {
    pub(in crate::function) fn check_arguments(&mut self, call: ExprId, id: GlobalId, values: &[(Rvalue, Shape)]) {
        let ExprKind::Call { arguments, .. } = self.tree[call].kind else { unreachable!("it is a call") };
        let (callee, location) = (&self.tree[id], self.tree[call].location);
        let is_library = callee.flags.contains(DeclFlags::LIBRARY);
        let library_name = callee.name.filter(|_| is_library).map_or("", |name| self.unit.context.names.text(name));
        let library_name = library_name.trim_start_matches("__builtin_");
        let promised = nonnull_arguments(callee, library_name);
        for ((index, &argument), &(value, _)) in (0..u64::BITS).zip(&self.tree[arguments]).zip(values) {
            let ty = self.tree[argument].ty;
            if matches!(library_name, "abs" | "labs" | "llabs" | "imaxabs") && self.types.is_signed(ty) {
                self.check_negation(value.single(), ty, self.check_location(call));
            }
            if promised >> index & 1 != 0 && self.types.is_pointer(ty) && self.checks_for(Sanitizers::NONNULL_ATTRIBUTE)
            {
                let is_null = self.builder.truth(value.single(), false);
                let data = vec![self.location_field(location), CheckField::Location(None), CheckField::Int(index + 1)];
                let check = Sanitizers::NONNULL_ATTRIBUTE;
                self.report_if(is_null, Report { check, handler: handler!("nonnull_arg"), data, values: &[] });
            }
        }
    }

    pub(in crate::function) fn check_result(&mut self, expr: ExprId, value: Rvalue) {
        let check = Sanitizers::RETURNS_NONNULL_ATTRIBUTE;
        let is_promised = self.function.attributes.as_ref().is_some_and(|attributes| attributes.returns_nonnull);
        if is_promised && self.types.is_pointer(self.tree[expr].ty) && self.checks_for(check) {
            let is_null = self.builder.truth(value.single(), false);
            let location = self.location_field(self.own_location(expr));
            let values = &[(self.address_of_check_data(vec![location]), Scalar::POINTER)];
            let data = vec![CheckField::Location(None)];
            self.report_if(is_null, Report { check, handler: handler!("nonnull_return_v1"), data, values });
        }
    }

    pub(in crate::function) fn check_builtin(&mut self, expr: ExprId, builtin: Builtin, values: &[Value]) {
        let location = self.location_field(self.tree[expr].location);
        match builtin {
            Builtin::Unreachable if self.checks_for(Sanitizers::UNREACHABLE) => {
                let handler = ["__ubsan_handle_builtin_unreachable"; 2];
                self.report(Report { check: Sanitizers::UNREACHABLE, handler, data: vec![location], values: &[] });
            }
            Builtin::CountLeadingZeros | Builtin::CountTrailingZeros if self.checks_for(Sanitizers::BUILTIN) => {
                let is_zero = self.builder.truth(values[0], false);
                let data = vec![location, CheckField::Byte((builtin == Builtin::CountLeadingZeros).into())];
                let check = Sanitizers::BUILTIN;
                self.report_if(is_zero, Report { check, handler: handler!("invalid_builtin"), data, values: &[] });
            }
            _ => {}
        }
    }
}

/// Bit `n` is set if argument `n` must not be a null pointer.
fn nonnull_arguments(callee: &Global, library_name: &str) -> u64 {
    if WITHOUT_NULL.split_whitespace().any(|name| name == library_name) {
        return u64::MAX;
    }
    let Some(attributes) = callee.attributes.as_deref() else { return 0 };
    // The format, and the stream or string before it. `snprintf` may be given no buffer.
    let of_format = match attributes.format {
        Some(format) if library_name.ends_with("snprintf") => 1 << format.string.min(2),
        Some(format) if !library_name.is_empty() => (2 << format.string.min(2)) - 1,
        _ => 0,
    };
    attributes.nonnull_arguments | of_format
}
