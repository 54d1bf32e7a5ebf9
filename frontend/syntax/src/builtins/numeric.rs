//! The floating-point builtins, and folding of those that count bits.

use super::Call;
use super::table::Float;
use crate::check::Purpose;
use crate::constant::float;
use crate::parser::Parser;
use crate::tree::{BinaryOp, Builtin, CompareOp, ExprId, ExprKind};
use crate::types::{FloatFormat, FloatKind, Type, TypeKind};
use gantry_preprocess::literal;
use gantry_source::Location;

impl Parser<'_, '_> {
    pub(super) fn fold_builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[ExprId],
        result: Type,
        at: Location,
    ) -> Option<ExprId> {
        let (value, ty) = (self.unit.constant(*arguments.first()?)?, self.type_of(arguments[0]));
        let sign = self.types().float_format(ty).map_or(0, float::sign_mask);
        let bits = self.types().size(ty) as u32 * 8;
        let at_top = value << (128 - bits);
        let folded = match builtin {
            Builtin::CountLeadingZeros => at_top.leading_zeros().min(bits).into(),
            Builtin::CountTrailingZeros => value.trailing_zeros().min(bits).into(),
            Builtin::PopulationCount => at_top.count_ones().into(),
            Builtin::Parity => (at_top.count_ones() & 1).into(),
            Builtin::FindFirstSet => {
                if value == 0 {
                    0
                } else {
                    (value.trailing_zeros() + 1).into()
                }
            }
            Builtin::CountRedundantSignBits => (at_top.leading_zeros().max(at_top.leading_ones()).min(bits) - 1).into(),
            Builtin::ByteSwap => at_top.swap_bytes(),
            Builtin::FloatAbs => value & !sign,
            Builtin::CopySign => value & !sign | self.unit.constant(arguments[1])? & sign,
            Builtin::SignBit => (value & sign != 0).into(),
            _ => return None,
        };
        Some(self.constant(folded, result, at))
    }

    /// `FloatAbs`, `CopySign` or `SignBit`, of operands of one real type.
    pub(super) fn float_operation(&mut self, builtin: Builtin, operands: &[ExprId], location: Location) -> ExprId {
        let ty = if builtin == Builtin::SignBit { Type::INT } else { self.type_of(operands[0]) };
        self.fold_builtin(builtin, operands, ty, location)
            .unwrap_or_else(|| self.builtin(builtin, operands, ty, location))
    }

    pub(super) fn float_builtin(&mut self, operation: Float, call: &mut Call) -> Option<ExprId> {
        let at = call.location;
        Some(match operation {
            Float::Infinity(kind) => {
                let [] = self.exactly(call)?;
                self.constant(float::infinity(self.types().format_of(kind)), Type::of_float(kind), at)
            }
            Float::Nan { kind, is_quiet } => self.nan(call, kind, is_quiet)?,
            Float::Abs(kind) => {
                let operands = self.floats_of::<1>(call, kind)?;
                self.float_operation(Builtin::FloatAbs, &operands, at)
            }
            Float::CopySign(kind) => {
                let operands = self.floats_of::<2>(call, kind)?;
                self.float_operation(Builtin::CopySign, &operands, at)
            }
            Float::Compare(_) | Float::IsLessOrGreater | Float::IsUnordered => {
                self.quiet_comparison(operation, call)?
            }
            Float::Classify => {
                let [nan, infinite, normal, subnormal, zero, value] = self.values(call)?;
                self.classification(call, value, |parser, value, format| {
                    parser.classify(value, format, [nan, infinite, normal, subnormal, zero], at)
                })?
            }
            Float::Complex => {
                let [real, imaginary] = self.values(call)?;
                let part = self.types().plain(self.type_of(real));
                if !self.types().is_float(part) || self.types().plain(self.type_of(imaginary)) != part {
                    return self.bad_argument(call, imaginary, "two values of one real floating type");
                }
                let ty = self.unit.types.intern(TypeKind::Complex(part));
                self.node(ExprKind::MakeComplex { real, imaginary }, ty, at)
            }
            Float::TypeGeneric => self.type_generic_call(call)?,
            _ => {
                let [value] = self.values(call)?;
                self.classification(call, value, |parser, value, format| {
                    parser.float_test(operation, value, format, at)
                })?
            }
        })
    }

    fn floats_of<const N: usize>(&mut self, call: &Call, kind: FloatKind) -> Option<[ExprId; N]> {
        let mut operands = self.values::<N>(call)?;
        for (index, operand) in operands.iter_mut().enumerate() {
            *operand =
                self.convert_for(Purpose::Argument { index, callee: Some(call.name) }, *operand, Type::of_float(kind));
        }
        Some(operands)
    }

    fn nan(&mut self, call: &mut Call, kind: FloatKind, is_quiet: bool) -> Option<ExprId> {
        self.apply_signature(call, "vS")?;
        let payload =
            match self.unit.literal_text(call.arguments[0]).map(|text| (text.is_empty(), literal::integer(text))) {
                Some((true, _)) => None,
                Some((false, Ok(number))) => Some(number.value),
                _ => return self.bad_argument(call, call.arguments[0], "a string literal that is empty or a number"),
            };
        Some(self.constant(
            float::nan(self.types().format_of(kind), is_quiet, payload),
            Type::of_float(kind),
            call.location,
        ))
    }

    /// Evaluates a real value once, and then the test that `build` makes of it.
    fn classification(
        &mut self,
        call: &Call,
        value: ExprId,
        build: impl FnOnce(&mut Self, ExprId, FloatFormat) -> ExprId,
    ) -> Option<ExprId> {
        let Some(format) = self.types().float_format(self.type_of(value)) else {
            return self.bad_argument(call, value, "a real floating value");
        };
        let value = self.reusable(value);
        let test = build(self, value.again, format);
        Some(self.sequence(value.first, test))
    }

    fn compare_magnitude(&mut self, op: CompareOp, value: ExprId, bound: u128, at: Location) -> ExprId {
        let (magnitude, bound) =
            (self.float_operation(Builtin::FloatAbs, &[value], at), self.constant(bound, self.type_of(value), at));
        self.compare_quietly(op, magnitude, bound, at)
    }

    fn compare_quietly(&mut self, op: CompareOp, left: ExprId, right: ExprId, at: Location) -> ExprId {
        let comparison = self.comparison(op, left, right, at);
        match self.unit[comparison].kind {
            ExprKind::Compare { left, right, .. } if !op.is_equality() && self.types().is_float(self.type_of(left)) => {
                self.builtin(Builtin::CompareQuietly(op), &[left, right], Type::INT, at)
            }
            _ => comparison,
        }
    }

    fn float_test(&mut self, test: Float, value: ExprId, format: FloatFormat, at: Location) -> ExprId {
        let infinity = float::infinity(format);
        match test {
            Float::SignBit => self.float_operation(Builtin::SignBit, &[value], at),
            Float::IsNan => self.comparison(CompareOp::NotEqual, value, value, at),
            Float::IsInfinite => self.compare_magnitude(CompareOp::Equal, value, infinity, at),
            Float::IsFinite => self.compare_magnitude(CompareOp::Less, value, infinity, at),
            Float::InfinitySign => {
                let [positive, negative] = [infinity, infinity | float::sign_mask(format)].map(|bits| {
                    let bound = self.constant(bits, self.type_of(value), at);
                    self.comparison(CompareOp::Equal, value, bound, at)
                });
                self.arithmetic(BinaryOp::Subtract, positive, negative, at)
            }
            _ => {
                let is_finite = self.float_test(Float::IsFinite, value, format, at);
                let is_large =
                    self.compare_magnitude(CompareOp::GreaterOrEqual, value, float::smallest_normal(format), at);
                self.arithmetic(BinaryOp::And, is_finite, is_large, at)
            }
        }
    }

    fn classify(&mut self, value: ExprId, format: FloatFormat, classes: [ExprId; 5], at: Location) -> ExprId {
        let [nan, infinite, normal, subnormal, zero] = classes;
        let is_zero = self.compare_magnitude(CompareOp::Equal, value, 0, at);
        let small = self.conditional(is_zero, zero, subnormal, at);
        [(Float::IsNormal, normal), (Float::IsInfinite, infinite), (Float::IsNan, nan)].into_iter().fold(
            small,
            |rest, (test, class)| {
                let holds = self.float_test(test, value, format, at);
                self.conditional(holds, class, rest, at)
            },
        )
    }

    fn quiet_comparison(&mut self, operation: Float, call: &Call) -> Option<ExprId> {
        let ([left, right], at) = (self.values(call)?, call.location);
        if let Some(other) = [left, right].into_iter().find(|&operand| !self.types().is_real(self.type_of(operand))) {
            return self.bad_argument(call, other, "a real value");
        }
        if let Float::Compare(op) = operation {
            return Some(self.compare_quietly(op, left, right, at));
        }
        let (left, right) = (self.reusable(left), self.reusable(right));
        let (a, b) = (left.again, right.again);
        let tests = match operation {
            Float::IsUnordered => [(CompareOp::NotEqual, a, a), (CompareOp::NotEqual, b, b)],
            _ => [(CompareOp::Less, a, b), (CompareOp::Greater, a, b)],
        };
        let [first, second] = tests.map(|(op, a, b)| self.compare_quietly(op, a, b, at));
        let either = self.arithmetic(BinaryOp::Or, first, second, at);
        let either = self.sequence(right.first, either);
        Some(self.sequence(left.first, either))
    }

    /// `__builtin_tgmath(functions..., arguments...)` calls the function for the arguments' common type.
    fn type_generic_call(&mut self, call: &mut Call) -> Option<ExprId> {
        let types = self.types();
        let Some(first) = call.arguments.first().and_then(|&function| types.signature(self.type_of(function))) else {
            error!(self, call.location, "'__builtin_tgmath' needs functions, and then their arguments");
            return None;
        };
        let split = call.arguments.len().saturating_sub(first.parameters.len());
        let (functions, arguments) = call.arguments.split_at_mut(split);
        let parameter = |function, index: usize| {
            Some(types.plain(*types.signature(self.type_of(function))?.parameters.get(index)?))
        };
        let varies = |&index: &usize| {
            functions.iter().any(|&function| parameter(function, index) != parameter(functions[0], index))
        };
        let generic: Vec<usize> = (0..arguments.len()).filter(varies).collect();
        let real_of = |ty| Some(types.plain(types.element(ty).unwrap_or(ty))).filter(|&real| types.is_float(real));
        let given = || generic.iter().map(|&index| self.type_of(arguments[index]));
        let real = given().map(|ty| real_of(ty).unwrap_or(Type::DOUBLE)).reduce(|a, b| types.common_real(a, b));
        let is_complex = given().any(|ty| types.is_complex(ty));
        let candidates =
            functions.iter().filter_map(|&function| Some((function, parameter(function, *generic.first()?)?)));
        // An exact match comes first; functions that round to a narrower result take any type that is wide enough.
        let chosen = candidates
            .filter(|&(_, ty)| {
                (types.is_complex(ty) || !is_complex)
                    && real_of(ty).and_then(|it| types.float_format(it)) >= real.and_then(|it| types.float_format(it))
            })
            .min_by_key(|&(_, ty)| (real_of(ty) != real, types.is_complex(ty), types.size(ty)));
        match chosen.map(|(function, _)| function).or(functions.first().copied().filter(|_| generic.is_empty())) {
            Some(function) => Some(self.call(function, arguments)),
            None => {
                error!(self, call.location, "no function of the type-generic macro takes these arguments");
                None
            }
        }
    }
}
