//! The table's plain operations. A name that is not listed here is that of a CLIF instruction.

use super::{Lowering, Use, Values, full_vector, lane_type, pieces, register_type};
use crate::builder::Access;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::F64X2;
use cranelift_codegen::ir::{self, InstBuilder, Value};
use gantry_intrinsics::neon::Type;

impl Lowering<'_> {
    /// `None` if there is none, if the IR lacks its types, or if it needs a constant that is not yet known.
    pub(super) fn plain_neon_operation(&mut self, site: Use) -> Option<Values> {
        let name = site.intrinsic.plain.as_deref()?;
        let value = match name {
            "load" => return Some(self.load_members(site)),
            "store" => {
                self.store_members(site);
                return Some(Values::new());
            }
            "same" => site.argument(0),
            "low" | "high" => self.half_of(site.argument(0), name == "high"),
            "combine" => {
                let low = self.builder.ins().splat(F64X2, site.argument(0));
                self.builder.ins().insertlane(low, site.argument(1), 1)
            }
            "splat" => self.duplicate(site),
            "extract" => self.extract_lane(site)?,
            "insert" => self.insert_lane(site)?,
            _ => self.computation(name, site)?,
        };
        Some(Values::from_elem(value, 1))
    }

    fn load_members(&mut self, site: Use) -> Values {
        let start = self.builder.address(site.argument(0));
        let members = pieces(&site.intrinsic.result).into_iter();
        members.map(|piece| self.builder.load(piece.ty, start.plus(piece.offset.into()), Access::default())).collect()
    }

    fn store_members(&mut self, site: Use) {
        let start = self.builder.address(site.argument(0));
        for (piece, &value) in pieces(&site.intrinsic.parameters[1]).iter().zip(&site.arguments[1]) {
            self.builder.store(value, start.plus(piece.offset.into()), Access::default());
        }
    }

    pub(in crate::function) fn half_of(&mut self, whole: Value, is_high: bool) -> Value {
        let halves = self.builder.bitcast(F64X2, whole);
        self.builder.ins().extractlane(halves, u8::from(is_high))
    }

    fn duplicate(&mut self, site: Use) -> Value {
        let (lane, result) = (site.intrinsic.lane, &site.intrinsic.result);
        let scalar = self.builder.bitcast(lane_type(lane), site.argument(0));
        if result.lane_count() == 1 {
            return scalar;
        }
        if let Some(bits) = self.builder.known_pattern(scalar) {
            let repeated = (0..result.lane_count()).fold(0, |all, index| all | bits << (index * lane.bits));
            return self.builder.constant(register_type(result), repeated);
        }
        let whole = self.builder.ins().splat(full_vector(lane), scalar);
        if register_type(result).is_vector() { whole } else { self.half_of(whole, false) }
    }

    fn extract_lane(&mut self, site: Use) -> Option<Value> {
        let (vector, count) = (site.argument(0), site.intrinsic.parameters[0].lane_count());
        let index = self.known_below(site.argument(1), count)?;
        if count == 1 {
            return Some(vector);
        }
        self.builder.type_of(vector).is_vector().then(|| self.builder.ins().extractlane(vector, index))
    }

    fn insert_lane(&mut self, site: Use) -> Option<Value> {
        let (vector, count) = (site.argument(1), site.intrinsic.result.lane_count());
        let index = self.known_below(site.argument(2), count)?;
        if count == 1 {
            return Some(site.argument(0));
        }
        let ty = Some(self.builder.type_of(vector)).filter(|ty| ty.is_vector())?;
        let scalar = self.builder.bitcast(ty.lane_type(), site.argument(0));
        Some(self.builder.ins().insertlane(vector, scalar, index))
    }

    fn computation(&mut self, name: &str, site: Use) -> Option<Value> {
        let ty = computed_type(name, site)?;
        let recast = |values: &Values| match self.builder.type_of(values[0]).bits() == ty.bits() {
            true => self.builder.bitcast(ty, values[0]),
            false => values[0],
        };
        let operands: Values = site.arguments.iter().map(recast).collect();
        let count = ty.lane_count();
        let second = u32::from(name.ends_with('2'));
        Some(match (name, &operands[..]) {
            ("and_not" | "or_not", &[a, b]) => {
                let inverted = self.builder.ins().bnot(b);
                let opcode = if name == "and_not" { ir::Opcode::Band } else { ir::Opcode::Bor };
                self.builder.binary(opcode, a, inverted)
            }
            ("fma", &[sum, a, b]) => self.builder.ins().fma(a, b, sum),
            ("eq" | "ge" | "gt", &[a, b]) if ty.lane_type().is_float() => {
                self.builder.ins().fcmp(name.parse::<FloatCC>().ok()?, a, b)
            }
            (_, &[a, b]) if let Ok(condition) = name.parse::<IntCC>() => self.builder.ins().icmp(condition, a, b),
            ("trn1" | "trn2", &[a, b]) => self.picked(a, b, |lane| lane / 2 * 2 + second + lane % 2 * count),
            ("uzp1" | "uzp2", &[a, b]) => self.picked(a, b, |lane| lane * 2 + second),
            ("zip1" | "zip2", &[a, b]) => self.picked(a, b, |lane| (lane + second * count) / 2 + lane % 2 * count),
            ("ext", &[a, b, start]) => {
                let start = self.known_below(start, count)?;
                self.picked(a, b, |lane| lane + u32::from(start))
            }
            (_, &[a]) if let Some(bits) = name.strip_prefix("rev") => {
                let group = bits.parse::<u32>().ok()? / ty.lane_bits();
                self.picked(a, a, |lane| lane ^ (group - 1))
            }
            _ => self.lane_by_lane(name.parse().expect("the table names only plain operations"), &operands, ty)?,
        })
    }
}

/// The type in which the IR can do the operation, if it has one.
fn computed_type(name: &str, site: Use) -> Option<ir::Type> {
    let (lane, result) = (site.intrinsic.lane, &site.intrinsic.result);
    // These give a scalar of another size than the instruction does, or take many instructions for one.
    let needs_vector = name.ends_with("_sat") || matches!(name, "eq" | "ge" | "gt" | "bitselect" | "ext");
    let moves_bits = name == "bitselect" || ["trn", "uzp", "zip", "rev", "ext"].iter().any(|it| name.starts_with(it));
    match *result {
        _ if lane.is_float() && lane.bits == 16 && !moves_bits => None,
        Type::Vector { bits: 128, .. } if name == "bitselect" => Some(full_vector(lane).as_int()),
        Type::Vector { bits: 128, .. } => Some(full_vector(lane)),
        _ if needs_vector => None,
        Type::Scalar(_) => Some(lane_type(lane)),
        _ => (lane.is_float() && lane.bits == 64).then(|| lane_type(lane)),
    }
}
