//! The table's plain operations. A name that is not listed here or among the shuffles is that of a CLIF instruction.

use super::{Lowering, Operands, Use, lane_type, vector_type};
use crate::builder::Access;
use crate::shape::{Rvalue, Scalar, Vector};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value, types};
use gantry_intrinsics::{Kind, Lane};
use gantry_ir::Intrinsic;
use gantry_syntax::types::FloatFormat;

impl Lowering<'_> {
    /// `None` if there is none, or if it needs a constant that is not yet known.
    pub(super) fn plain_operation(&mut self, site: Use) -> Option<Rvalue> {
        let (recipe, lane) = (site.intrinsic.plain.as_ref()?, site.intrinsic.lane);
        let operands = self.recipe_operands(recipe, site);
        let operands: Operands = operands.iter().map(|&value| self.as_lanes(site.intrinsic.source, value)).collect();
        let Some(result) = site.result else {
            self.plain_store(&recipe.name, operands[0], operands[1]);
            return Some(Rvalue::Void);
        };
        if !result.is_vector() {
            let index = self.known_below(operands[1], self.builder.type_of(operands[0]).lane_count())?;
            let extracted = self.builder.ins().extractlane(operands[0], index);
            return Some(Rvalue::Single(self.builder.recast(result, extracted, false)));
        }
        let value = self.plain_vector(&recipe.name, lane, &operands, vector_type(lane, result))?;
        Some(Rvalue::Single(self.builder.bitcast(result, value)))
    }

    fn plain_store(&mut self, name: &str, pointer: Value, vector: Value) {
        let value = if name == "store_lowest" { self.builder.ins().extractlane(vector, 0) } else { vector };
        self.builder.store(value, self.builder.address(pointer), Access::default());
    }

    fn plain_vector(&mut self, name: &str, lane: Lane, operands: &[Value], ty: Type) -> Option<Value> {
        let vector = Vector { lane: scalar(lane), lanes: ty.lane_count() };
        let load = |this: &mut Self, ty| this.builder.load(ty, this.builder.address(operands[0]), Access::default());
        // A list that is shorter than the vector repeats.
        let nth = |index: u32| index as usize % operands.len();
        Some(match (name, operands) {
            ("zero", _) => self.filled_with(ty, 0),
            ("set", _) => self.build_lanes(vector, |_, index| operands[operands.len() - 1 - nth(index)]).single(),
            ("set_reversed" | "splat", _) => self.build_lanes(vector, |_, index| operands[nth(index)]).single(),
            ("set_lowest", &[value]) => self.lowest_alone(ty, value),
            ("load", _) => load(self, ty),
            ("load_lowest", _) => {
                let value = load(self, lane_type(lane));
                self.lowest_alone(ty, value)
            }
            ("load_splat", _) => {
                let value = load(self, lane_type(lane));
                self.builder.ins().splat(ty, value)
            }
            ("insert", &[into, value, index]) => {
                let index = self.known_below(index, ty.lane_count())?;
                let value = self.builder.resize(ty.lane_type(), value, false);
                self.builder.ins().insertlane(into, value, index)
            }
            ("eq", &[a, b]) => self.builder.ins().icmp(IntCC::Equal, a, b),
            ("greater", &[a, b]) => self.builder.ins().icmp(IntCC::SignedGreaterThan, a, b),
            ("widen_signed", _) => self.builder.intrinsic_value(Intrinsic::ConvertSigned, operands, ty),
            ("widen_unsigned", _) => self.builder.intrinsic_value(Intrinsic::ConvertUnsigned, operands, ty),
            _ => match name.parse() {
                Ok(opcode) => self.lane_by_lane(opcode, operands, ty)?,
                Err(_) => self.move_lanes(name, operands, ty)?,
            },
        })
    }

    pub(super) fn lowest_alone(&mut self, ty: Type, value: Value) -> Value {
        if let Some(bits) = self.builder.known_pattern(value) {
            return self.builder.constant(ty, bits);
        }
        if ty.lane_bits() >= 32 {
            return self.builder.ins().scalar_to_vector(ty, value);
        }
        let word = self.builder.resize(types::I32, value, false);
        self.builder.ins().scalar_to_vector(types::I32X4, word)
    }

    pub(in crate::function) fn lane_by_lane(&mut self, opcode: Opcode, operands: &[Value], ty: Type) -> Option<Value> {
        let (inst, dfg) = match (opcode, operands) {
            // CLIF takes a count modulo the lane's bits, and the instructions do not.
            (Opcode::Ishl | Opcode::Ushr | Opcode::Sshr, &[a, count]) => {
                self.known_below(count, ty.lane_bits())?;
                self.builder.ins().Binary(opcode, ty, a, count)
            }
            (_, &[a]) => self.builder.ins().Unary(opcode, ty, a),
            (_, &[a, b]) => self.builder.ins().Binary(opcode, ty, a, b),
            _ => self.builder.ins().Ternary(opcode, ty, operands[0], operands[1], operands[2]),
        };
        Some(dfg.first_result(inst))
    }

    pub(in crate::function) fn known_below(&self, value: Value, limit: u32) -> Option<u8> {
        self.builder.known(value).filter(|&number| number < limit.into()).map(|number| number as u8)
    }
}

fn scalar(lane: Lane) -> Scalar {
    match lane.kind {
        Kind::Single => Scalar::SINGLE,
        Kind::Double => Scalar::Float(FloatFormat::Double),
        Kind::Signed | Kind::Unsigned => Scalar::integer(lane.bits as u8, false),
    }
}
