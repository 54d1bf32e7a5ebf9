//! Calls of the x86 intrinsics. Each is an operation that passes know, or else its machine instruction.

mod plain;
mod shuffles;

use super::Lowering;
use crate::shape::{Rvalue, Shape};
use cranelift_codegen::ir::types::{F32, F64, I16, I32, I32X4};
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value};
use gantry_intrinsics::{self as table, Argument, Intrinsic, Kind, Lane, Recipe};
use gantry_ir::{Callee, Instruction};
use smallvec::SmallVec;

type Operands = SmallVec<[Value; 6]>;

/// One use of an intrinsic.
#[derive(Clone, Copy)]
struct Use<'a> {
    intrinsic: &'a Intrinsic,
    arguments: &'a [Value],
    result: Option<Type>,
}

impl Lowering<'_> {
    pub(super) fn intrinsic_call(
        &mut self,
        intrinsic: &Intrinsic,
        arguments: &[(Rvalue, Shape)],
        result: Shape,
    ) -> Rvalue {
        self.check_intrinsic_features(&intrinsic.name, &intrinsic.features);
        let arguments: Vec<Value> = arguments.iter().map(|argument| argument.0.single()).collect();
        let site = Use { intrinsic, arguments: &arguments, result: result.single_type() };
        let is_masked_move = intrinsic.instruction.iter().any(|recipe| recipe.arguments.contains(&Argument::Plain));
        let plain = if is_masked_move { None } else { self.plain_operation(site) };
        plain.unwrap_or_else(|| {
            let recipe =
                intrinsic.instruction.as_ref().expect("a plain operation that may not apply has an instruction");
            self.machine_instruction(recipe, site)
        })
    }

    /// The caller must have all the features of one of the lists.
    pub(super) fn check_intrinsic_features(&mut self, name: &str, lists: &[Vec<&'static str>]) {
        let Ok(available) = self.unit.features_of(self.function) else { return };
        let missing = |list: &Vec<&'static str>| list.iter().copied().filter(|name| !available.has(name)).collect();
        let fewest: Vec<&str> = lists.iter().map(missing).min_by_key(Vec::len).unwrap_or_default();
        if !fewest.is_empty() {
            self.report_missing_features(name, &fewest);
        }
    }

    fn machine_instruction(&mut self, recipe: &Recipe, site: Use) -> Rvalue {
        let instruction = Instruction::named(&recipe.name).expect("the table names only instructions");
        let mut operands = self.recipe_operands(recipe, site);
        // A broadcast takes a byte or a word from a register of 32 bits.
        if let (Some(table::Type::Scalar(lane)), Some(last)) = (site.intrinsic.parameters.last(), operands.last_mut())
            && lane.bits < 32
            && site.result.is_some_and(Type::is_vector)
        {
            *last = self.builder.resize(I32, *last, false);
        }
        let signature = self.builder.plain_signature(&operands, site.result.as_slice());
        let callee = Callee::Instruction(instruction).import(&mut self.builder.body.func, signature);
        let call = self.builder.ins().call(callee, &operands);
        self.builder.results(call).first().copied().map_or(Rvalue::Void, Rvalue::Single)
    }

    fn recipe_operands(&mut self, recipe: &Recipe, site: Use) -> Operands {
        recipe.arguments.iter().map(|&argument| self.recipe_operand(argument, site)).collect()
    }

    fn recipe_operand(&mut self, argument: Argument, site: Use) -> Value {
        let result = || site.result.expect("a row names the result's type only if it has one");
        match argument {
            Argument::Parameter(index) => site.arguments[index],
            Argument::Negated(index) => self.builder.ins().fneg(site.arguments[index]),
            Argument::Inverted(index) => {
                let lanes = self.as_lanes(site.intrinsic.lane, site.arguments[index]);
                self.builder.ins().bnot(lanes)
            }
            Argument::Lowest(index) => self.lowest_alone(I32X4, site.arguments[index]),
            Argument::Fields(low, high) => {
                let high = self.builder.binary_with(Opcode::Ishl, site.arguments[high], 2);
                self.builder.binary(Opcode::Bor, site.arguments[low], high)
            }
            Argument::Number(number) => self.builder.integer(I32, number.into()),
            Argument::Zeros => self.filled_with(result(), 0),
            Argument::Ones => self.filled_with(result(), u128::MAX),
            Argument::AllLanes => self.builder.integer(I16, -1),
            Argument::Plain => self.plain_operation(site).expect("it has no constant to wait for").single(),
        }
    }

    /// A vector in which each lane has the low bits of `bits`.
    fn filled_with(&mut self, ty: Type, bits: u128) -> Value {
        self.builder.lane_constants(ty, std::iter::repeat_n(bits, ty.lane_count() as usize))
    }

    /// A vector's bits as these lanes. Any other value stays as it is.
    fn as_lanes(&mut self, lane: Lane, value: Value) -> Value {
        let ty = self.builder.type_of(value);
        if ty.is_vector() { self.builder.bitcast(vector_type(lane, ty), value) } else { value }
    }
}

fn lane_type(lane: Lane) -> Type {
    match lane.kind {
        Kind::Single => F32,
        Kind::Double => F64,
        Kind::Signed | Kind::Unsigned => Type::int(lane.bits as u16).expect("a lane has 8 to 64 bits"),
    }
}

/// The vector of these lanes that is as large as `like`.
fn vector_type(lane: Lane, like: Type) -> Type {
    lane_type(lane).by(like.bits() / lane.bits).expect("a vector has 128 to 512 bits")
}
