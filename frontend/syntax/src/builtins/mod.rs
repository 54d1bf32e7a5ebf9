//! The `__builtin_`, `__atomic_` and `__sync_` functions, which need no declaration.

mod atomic;
mod forms;
mod generic;
mod has_attribute;
mod instruction;
mod intrinsic;
mod library;
mod numeric;
mod padding;
mod signature;
mod table;
mod types;
mod undeclared;

pub(crate) use library::header_of;

use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::tree::{BodyFlags, Builtin, ExprId, ExprKind};
use crate::types::{Type, TypeKind};
use gantry_preprocess::TokenKind;
use gantry_source::{Location, Name};
use gantry_targets::Target;
use table::Kind;

pub(crate) fn is_builtin(target: &Target, name: &str) -> bool {
    table::find(target, name).is_some() || library::find(name.strip_prefix("__builtin_").unwrap_or(name)).is_some()
}

/// A call of a builtin, with its arguments as written.
struct Call<'a> {
    name: Name,
    location: Location,
    arguments: &'a mut [ExprId],
}

impl Parser<'_, '_> {
    /// Reads a use of the undeclared `name`, from after it, if that is a builtin.
    pub(crate) fn builtin_expression(&mut self, name: Name, location: Location) -> Parse<Option<ExprId>> {
        let Some(kind) = table::find(self.target, self.text(name)) else {
            let id = self.declare_intrinsic(name, location).or_else(|| self.library_builtin(name, location));
            return Ok(id.map(|id| {
                self.scopes.bind(name, Entity::Global(id), location);
                self.global_reference(id, location)
            }));
        };
        if !self.at(TokenKind::LeftParen) {
            return Ok(Some(invalid!(self, location, "the builtin {} can only be called", self.quote(name))));
        }
        if let Kind::Form(form) = kind {
            return self.nested(|parser| parser.builtin_form(form, location)).map(Some);
        }
        let mut arguments = self.argument_list()?;
        let result = match arguments.iter().any(|&argument| self.is_invalid(argument)) {
            true => None,
            false => self.builtin_call(kind, &mut Call { name, location, arguments: &mut arguments }),
        };
        Ok(Some(result.unwrap_or_else(|| self.invalid(location))))
    }

    /// Whether a declaration of this name has to be ignored, since no library defines it.
    pub(crate) fn is_reserved_builtin(&self, name: Name) -> bool {
        let text = self.text(name);
        text.starts_with("__builtin_") && is_builtin(self.target, text)
    }

    /// `None` once a fault has been reported, as throughout this module.
    fn builtin_call(&mut self, kind: Kind, call: &mut Call) -> Option<ExprId> {
        match kind {
            Kind::Form(_) => None,
            Kind::Typed(builtin, signature) => {
                let result = self.apply_signature(call, signature)?;
                self.typed_builtin(builtin, call, result)
            }
            Kind::Special(special) => self.special_builtin(special, call),
            Kind::Float(operation) => self.float_builtin(operation, call),
            Kind::Instruction(instruction) => self.instruction(instruction, call),
            Kind::SpeculationSafeValue(barrier) => self.speculation_safe_value(barrier, call),
            Kind::Atomic(operation) => self.atomic_builtin(operation, call),
        }
    }

    /// Converts the arguments, and gives the result's type.
    fn apply_signature(&mut self, call: &mut Call, signature: &str) -> Option<Type> {
        let function = self.decode_signature(signature, Type::DOUBLE);
        let TypeKind::Function(id) = self.types().kind(function) else { return None };
        let fits = self.convert_arguments(id, Some(call.name), call.arguments, call.location);
        let is_valid = fits && !call.arguments.iter().any(|&argument| self.is_invalid(argument));
        is_valid.then(|| self.types().signatures[id].result)
    }

    /// The arguments as values, if there are exactly `N`.
    fn values<const N: usize>(&mut self, call: &Call) -> Option<[ExprId; N]> {
        let values = self.exactly(call)?.map(|argument| self.value(argument));
        (!values.iter().any(|&value| self.is_invalid(value))).then_some(values)
    }

    fn exactly<const N: usize>(&mut self, call: &Call) -> Option<[ExprId; N]> {
        let arguments = <[ExprId; N]>::try_from(&*call.arguments).ok();
        if arguments.is_none() {
            let (amount, count) = (if call.arguments.len() < N { "few" } else { "many" }, call.arguments.len());
            error!(
                self,
                call.location,
                "too {amount} arguments to {}: expected {N}, have {count}",
                self.quote(call.name)
            );
        }
        arguments
    }

    fn bad_argument<T>(&mut self, call: &Call, argument: ExprId, wanted: &str) -> Option<T> {
        let (name, given) = (self.quote(call.name), self.show(self.type_of(argument)));
        error!(self, self.location_of(argument), "{name} needs {wanted} here, not {given}");
        None
    }

    /// An argument that has to be an integer constant of at most `limit`, as its value and a node.
    fn constant_argument(&mut self, call: &Call, argument: ExprId, limit: u128) -> Option<(u128, ExprId)> {
        let (value, ty) =
            self.require_integer_constant(argument, &format!("this argument of {}", self.quote(call.name)))?;
        if value > limit {
            error!(
                self,
                self.location_of(argument),
                "this argument of {} must be from 0 to {limit}",
                self.quote(call.name)
            );
            return None;
        }
        Some((value, self.constant(value, ty, call.location)))
    }

    pub(crate) fn builtin(&mut self, builtin: Builtin, arguments: &[ExprId], ty: Type, location: Location) -> ExprId {
        match builtin {
            Builtin::Alloca => self.function.flags |= BodyFlags::CALLS_ALLOCA,
            Builtin::VaArgPack | Builtin::VaArgPackLen => self.function.flags |= BodyFlags::FORWARDS_ARGUMENTS,
            Builtin::Setjmp => self.function.flags |= BodyFlags::CALLS_RETURNS_TWICE,
            _ => {}
        }
        let arguments = self.unit.expr_lists.add(arguments);
        self.node(ExprKind::Builtin { builtin, arguments }, ty, location)
    }

    /// A builtin whose arguments its signature has converted.
    fn typed_builtin(&mut self, builtin: Builtin, call: &mut Call, result: Type) -> Option<ExprId> {
        match (builtin, &*call.arguments) {
            (Builtin::Expect, &[value, expected, ..]) => {
                let is_known = self.unit.constant(value).is_some() && self.unit.constant(expected).is_some();
                return Some(if is_known {
                    value
                } else {
                    self.builtin(builtin, &[value, expected], result, call.location)
                });
            }
            (Builtin::FrameAddress | Builtin::ReturnAddress, &[level]) => {
                call.arguments[0] = self.constant_argument(call, level, u16::MAX.into())?.1;
            }
            (Builtin::CpuSupports | Builtin::CpuIs, &[name]) => {
                if self.unit.literal_text(name).is_none() {
                    return self.bad_argument(call, name, "a string literal");
                }
                call.arguments[0] = self.unit.without_conversions(name);
            }
            (Builtin::ObjectSize, &[pointer, kind]) => return self.object_size(call, pointer, kind),
            (Builtin::VaArgPack | Builtin::VaArgPackLen, _)
                if !self
                    .function
                    .id
                    .and_then(|id| self.types().signature(self.unit[id].ty))
                    .is_some_and(|it| it.is_variadic) =>
            {
                error!(self, call.location, "{} is used outside a variadic function", self.quote(call.name));
            }
            _ => {}
        }
        let folded = self.fold_builtin(builtin, call.arguments, result, call.location);
        Some(folded.unwrap_or_else(|| self.builtin(builtin, call.arguments, result, call.location)))
    }
}
