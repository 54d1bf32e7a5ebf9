//! The bounds of a node, given those of its arguments.

use super::{Graph, Kind, Node, limits};
use crate::support::values::is_word;
use gantry_plugin::*;

impl Graph {
    pub(super) fn range_of(&self, kind: Kind, ty: Type, args: &[Node]) -> Range {
        if !is_word(ty) {
            return Range::full(Type::I64);
        }
        let union = |nodes: &[Node]| nodes.iter().map(|&node| self.range(node)).reduce(Range::union);
        let is_mask = |&node: &Node| matches!(self.range(node).signed, (-1..=0, -1..=0));
        let has_integers = args.iter().all(|&arg| is_word(self.ty(arg)));
        let range = match (kind, args) {
            (Kind::Constant(number), _) => Some(Range::constant(ty, number)),
            (Kind::Compare(_) | Kind::CompareFloats(_) | Kind::Branch, _) => Some(Range::wrapping(ty, (-1, 0))),
            (Kind::Select, _) => union(&args[1..]),
            (Kind::Pack, _) => union(args),
            _ if !has_integers => None,
            (Kind::Operation(Opcode::Band | Opcode::Bor | Opcode::Bnot), _) if args.iter().all(is_mask) => {
                Some(Range::wrapping(ty, (-1, 0)))
            }
            (Kind::Convert { is_signed }, &[a]) => Some(Range::wrapping(ty, self.bounds(a, is_signed))),
            (Kind::Saturate { is_signed }, &[a]) => {
                let ((low, high), (least, most)) = (self.bounds(a, true), limits(ty, is_signed));
                Some(Range::wrapping(ty, (low.clamp(least, most), high.clamp(least, most))))
            }
            (Kind::Operation(opcode @ (Opcode::Iabs | Opcode::Ineg)), &[a]) => {
                let (low, high) = self.bounds(a, true);
                Some(Range::wrapping(ty, if opcode == Opcode::Ineg { (-high, -low) } else { (0, high.max(-low)) }))
            }
            (Kind::Operation(Opcode::Umulhi), &[a, b]) => {
                let product = u128::from(self.range(a).unsigned.1) * u128::from(self.range(b).unsigned.1);
                Some(Range::wrapping(ty, (0, (product >> ty.bits()) as i128)))
            }
            (Kind::Operation(opcode), &[a, b]) => {
                Some(Range::of_binary(Op::typed(opcode, ty), InstFlags::EMPTY, self.range(a), self.range(b)))
            }
            _ => None,
        };
        range.unwrap_or(Range::full(ty))
    }
}
