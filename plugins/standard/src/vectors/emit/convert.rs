//! Conversions, which change how many lanes a vector holds.

use super::{Code, Emitter, Lane};
use crate::vectors::graph::{Kind, Node};
use crate::vectors::{CHUNK, Outcome, size, vector_of};
use gantry_plugin::*;

fn conversion(is_signed: bool) -> Intrinsic {
    if is_signed { Intrinsic::ConvertSigned } else { Intrinsic::ConvertUnsigned }
}

impl Emitter<'_> {
    pub(super) fn convert(&mut self, node: Node, members: usize, index: usize) -> Outcome<Value> {
        let (kind, source) = (self.graph.kind(node), self.graph.arg(node, 0));
        let (lane, source_lane) = (self.graph.ty(node), self.graph.ty(source));
        let (to, from) = (self.layout(lane, members), self.layout(source_lane, members));
        let is_signed = matches!(kind, Kind::Convert { is_signed: true } | Kind::Saturate { is_signed: true });
        if size(lane) >= size(source_lane) {
            if let Some(loaded) = self.load_widened(source, to, index, is_signed) {
                return Ok(loaded);
            }
            if source_lane.is_float() && size(lane) == size(source_lane) && from.lanes * size(lane) < CHUNK {
                return Err("it has too few floating-point numbers for a vector");
            }
            let first = self.lane(source, members, index * to.lanes)?;
            return Ok(self.code.widen(first, to.lanes, to.ty, is_signed));
        }
        let count = to.lanes / from.lanes;
        let parts = (index * count..(index + 1) * count).map(|part| self.part(source, members, part));
        let parts = parts.collect::<Outcome<Vec<_>>>()?;
        if lane.is_float() || source_lane.is_float() {
            let half = vector_of(lane, CHUNK.max(from.lanes * size(lane)));
            let mut lanes = Vec::new();
            for part in parts {
                let converted = self.code.call(conversion(is_signed), &[part], half);
                lanes.extend((0..from.lanes).map(|lane| (converted, lane)));
            }
            return Ok(self.code.pick(to.ty, &lanes));
        }
        let pair = match parts[..] {
            [only] if from.ty.is_wide() => {
                let half = vector_of(source_lane, size(from.ty) / 2);
                [Intrinsic::LowHalf, Intrinsic::HighHalf].map(|which| self.code.call(which, &[only], half))
            }
            _ => [parts[0], parts[parts.len() - 1]],
        };
        let intrinsic = match kind {
            Kind::Saturate { is_signed: true } => Intrinsic::NarrowSigned,
            Kind::Saturate { is_signed: false } => Intrinsic::NarrowUnsigned,
            _ => Intrinsic::NarrowWrapping,
        };
        Ok(self.code.call(intrinsic, &pair, to.ty))
    }
}

impl Code<'_> {
    /// Converts `count` lanes, from `first` on, to lanes that are no narrower.
    pub fn widen(&mut self, (vector, first): Lane, count: usize, to: Type, is_signed: bool) -> Value {
        let from = self.ty(vector);
        let doubles = from.lane().is_int() && to.lane().is_int() && size(to.lane()) == 2 * size(from.lane());
        if doubles && !from.is_wide() && !to.is_wide() && (first == 0 || first == to.lanes() as usize) {
            let opcode = match (is_signed, first) {
                (true, 0) => Opcode::SwidenLow,
                (true, _) => Opcode::SwidenHigh,
                (false, 0) => Opcode::UwidenLow,
                (false, _) => Opcode::UwidenHigh,
            };
            return self.op(opcode, &[vector]);
        }
        let lanes: Vec<Lane> = (first..first + count).map(|lane| (vector, lane)).collect();
        let source = self.pick(vector_of(from.lane(), CHUNK.max(count * size(from.lane()))), &lanes);
        self.call(conversion(is_signed), &[source], to)
    }
}
