//! Finding that some choices, however they are nested, keep a number between two bounds.

use super::{Graph, Kind, Node, limits};
use gantry_plugin::*;

const DEPTH: u32 = 6;

/// What a node is while the number lies from `low` to `high`: a constant, or else that number.
#[derive(Clone, Copy)]
struct Piece {
    low: i128,
    high: i128,
    constant: Option<i64>,
}

impl Graph {
    pub(super) fn as_clamp(&mut self, choice: Node) -> Option<Node> {
        let (code, number, _) = self.as_comparison(self.arg(choice, 0))?;
        let (ty, is_signed) = (self.ty(choice), code.is_signed());
        let pieces = self.pieces(choice, number, self.bounds(number, is_signed), DEPTH)?;
        let first = pieces.iter().position(|piece| piece.constant.is_none())?;
        let count = pieces[first..].iter().take_while(|piece| piece.constant.is_none()).count();
        let (below, above) = (&pieces[..first], &pieces[first + count..]);
        let (low, high) = (pieces[first].low, pieces[first + count - 1].high);
        let bound = |side: &[Piece], candidates: [i128; 2]| {
            let is_bound =
                |bound: &i128| side.iter().all(|piece| piece.constant == Some(ty.sign_extend(*bound as i64)));
            candidates.into_iter().find(is_bound)
        };
        let (least, most) = (bound(below, [low, low - 1])?, bound(above, [high, high + 1])?);
        let mut clamped = number;
        if !below.is_empty() {
            clamped = self.with_constant(if is_signed { Opcode::Smax } else { Opcode::Umax }, clamped, least as i64);
        }
        if !above.is_empty() {
            clamped = self.with_constant(if is_signed { Opcode::Smin } else { Opcode::Umin }, clamped, most as i64);
        }
        Some(self.resize(clamped, ty, is_signed))
    }

    /// Divides an interval of `number`, in order, by what a node is there.
    fn pieces(&self, node: Node, number: Node, (low, high): (i128, i128), depth: u32) -> Option<Vec<Piece>> {
        if low > high {
            return Some(Vec::new());
        }
        if node == number || self.number(node).is_some() {
            return Some(vec![Piece { low, high, constant: self.number(node) }]);
        }
        let (ty, args, depth) = (self.ty(node), self.args(node), depth.checked_sub(1)?);
        match self.kind(node) {
            _ if !ty.is_int() => None,
            Kind::Select => {
                let (code, tested, bound) = self.as_comparison(args[0])?;
                let is_order = !matches!(code, IntCC::Eq | IntCC::Ne);
                if tested != number || !is_order || !holds(self.ty(number), code.is_signed(), low, high) {
                    return None;
                }
                let bound = read(self.ty(number), code.is_signed(), self.number(bound)?);
                let (lower, upper) = if code.holds(0, 1) { (args[1], args[2]) } else { (args[2], args[1]) };
                let last_lower = if code.holds(0, 0) == code.holds(0, 1) { bound } else { bound - 1 };
                let mut pieces = self.pieces(lower, number, (low, high.min(last_lower)), depth)?;
                pieces.extend(self.pieces(upper, number, (low.max(last_lower + 1), high), depth)?);
                Some(pieces)
            }
            Kind::Convert { is_signed } if self.ty(args[0]).is_int() => {
                let from = self.ty(args[0]);
                let convert = |piece: Piece| {
                    let constant = piece.constant.map(|bits| ty.sign_extend(read(from, is_signed, bits) as i64));
                    let is_kept = ty.bits() < from.bits() || holds(from, is_signed, piece.low, piece.high);
                    (constant.is_some() || is_kept).then_some(Piece { constant, ..piece })
                };
                self.pieces(args[0], number, (low, high), depth)?.into_iter().map(convert).collect()
            }
            Kind::Operation(opcode @ (Opcode::Smin | Opcode::Smax | Opcode::Umin | Opcode::Umax)) => {
                let mut pieces = Vec::new();
                for piece in self.pieces(args[0], number, (low, high), depth)? {
                    pieces.extend(bounded(piece, opcode, ty, self.number(args[1])?)?);
                }
                pieces.retain(|piece| piece.low <= piece.high);
                Some(pieces)
            }
            _ => None,
        }
    }
}

/// The minimum or maximum of a piece and a constant.
fn bounded(piece: Piece, opcode: Opcode, ty: Type, bits: i64) -> Option<Vec<Piece>> {
    let is_signed = matches!(opcode, Opcode::Smin | Opcode::Smax);
    let is_minimum = matches!(opcode, Opcode::Smin | Opcode::Umin);
    let (Piece { low, high, .. }, bound) = (piece, read(ty, is_signed, bits));
    match piece.constant {
        Some(own) if (read(ty, is_signed, own) < bound) == is_minimum => Some(vec![piece]),
        Some(_) => Some(vec![Piece { constant: Some(bits), ..piece }]),
        None if !holds(ty, is_signed, low, high) => None,
        None if is_minimum => Some(vec![
            Piece { high: high.min(bound), ..piece },
            Piece { low: low.max(bound + 1), high, constant: Some(bits) },
        ]),
        None => Some(vec![
            Piece { low, high: high.min(bound - 1), constant: Some(bits) },
            Piece { low: low.max(bound), ..piece },
        ]),
    }
}

fn read(ty: Type, is_signed: bool, bits: i64) -> i128 {
    if is_signed { ty.sign_extend(bits).into() } else { ty.zero_extend(bits).into() }
}

/// Whether a type holds all of an interval.
fn holds(ty: Type, is_signed: bool, low: i128, high: i128) -> bool {
    let (least, most) = limits(ty, is_signed);
    least <= low && high <= most
}
