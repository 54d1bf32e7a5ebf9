//! Lanes that change their type.

use super::machine::{Input, letter};
use crate::x86_64::disguise::Disguiser;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use gantry_ir::Intrinsic;

/// How the names of conversions spell a type of lane.
fn spelling(ty: Type, is_signed: bool) -> Option<&'static str> {
    let names = match ty.lane_type() {
        types::F32 => ["ps", "ps"],
        types::F64 => ["pd", "pd"],
        types::I32 => ["udq", "dq"],
        types::I64 => ["uqq", "qq"],
        _ => return None,
    };
    Some(names[usize::from(is_signed)])
}

impl Disguiser<'_> {
    /// Neither the operand nor the result has a half that plays no part.
    pub(super) fn convert_lanes(&mut self, is_signed: bool) -> Option<Value> {
        let (source, to) = (self.editor.argument(0), self.editor.result_type());
        let from = self.editor.type_of(source);
        let name = match (from.lane_type().is_int(), to.lane_type().is_int()) {
            _ if from == to => return Some(source),
            (true, true) if from.lane_bits() > to.lane_bits() => format!("pmov{}?", letter(from)),
            (true, true) => format!("pmov{}x{}?", if is_signed { 's' } else { 'z' }, letter(from)),
            (_, truncates) => {
                let verb = if truncates { "cvtt" } else { "cvt" };
                format!("{verb}{}2{}", spelling(from, is_signed)?, spelling(to, is_signed)?)
            }
        };
        let converted = self.compute(&name, to, &[source.into()]);
        let is_from_unsigned = !is_signed && from.lane_type() == types::I32 && to.lane_type().is_float();
        converted.or_else(|| is_from_unsigned.then(|| self.convert_from_unsigned(source, to)))
    }

    /// Each 16 bits convert exactly, so only their sum is rounded.
    fn convert_from_unsigned(&mut self, source: Value, to: Type) -> Value {
        let editor = &mut self.editor;
        let low_bits = editor.repeated(editor.type_of(source), 0xffff);
        let parts = [editor.ins().band(source, low_bits), editor.ins().ushr_imm_u(source, 16)];
        let [low, high] = parts.map(|part| editor.operate(Intrinsic::ConvertSigned, &[part], to));
        let weight = if to.lane_bits() == 32 { 65536f32.to_bits().into() } else { 65536f64.to_bits() as i64 };
        let weight = editor.repeated(to, weight);
        let high = editor.ins().fmul(high, weight);
        editor.ins().fadd(high, low)
    }

    pub(super) fn narrow_lanes(&mut self, kind: Intrinsic) -> Option<Value> {
        let (ty, sources) = (self.editor.result_type(), [0, 1].map(|index| self.editor.argument(index)));
        let packed = match (kind, ty.lane_bits()) {
            (Intrinsic::NarrowWrapping, _) => self.pack_low_parts(ty, sources)?,
            (Intrinsic::NarrowSigned, 8) => self.plain("packsswb")?,
            (Intrinsic::NarrowSigned, 16) => self.plain("packssdw")?,
            (_, 8) => self.plain("packuswb")?,
            (_, 16) => self.plain("packusdw")?,
            _ => return None,
        };
        self.order_packed(packed)
    }

    /// Within each 128 bits, gives the low halves of the lanes of one source and then of the other. `ty` is the result's.
    pub(super) fn pack_low_parts(&mut self, ty: Type, sources: [Value; 2]) -> Option<Value> {
        const EVEN_LANES: u8 = 0b10_00_10_00;
        let whole = ty.as_int().merge_lanes()?;
        if ty.lane_bits() == 32 {
            return self.with_immediate("shufps", ty, &sources, EVEN_LANES);
        }
        if ty.lane_bits() == 16 && !self.subject.features.has("sse4.1") {
            let [a, b] = sources.map(|source| {
                let raised = self.with_immediate("pslld", whole, &[source], 16)?;
                self.with_immediate("psrad", whole, &[raised], 16)
            });
            return self.binary("packssdw", ty, a?, b?);
        }
        let low_parts = self.editor.repeated(whole, (1 << ty.lane_bits()) - 1);
        let [a, b] = sources.map(|source| self.binary("pand pandd", whole, source, low_parts));
        self.binary(if ty.lane_bits() == 8 { "packuswb" } else { "packusdw" }, ty, a?, b?)
    }

    /// Packing takes 64 bits from each source in turn.
    pub(super) fn order_packed(&mut self, packed: Value) -> Option<Value> {
        let ty = self.editor.type_of(packed);
        match ty.bytes() {
            16 => Some(packed),
            32 => self.with_immediate("permq", ty, &[packed], 0b11_01_10_00),
            _ => {
                let order = self.editor.lane_constants(types::I64X8, |lane| i64::from(lane % 4 * 2 + lane / 4));
                self.compute("permq", ty, &[Input::Value(order), packed.into()])
            }
        }
    }
}
