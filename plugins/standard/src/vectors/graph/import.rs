//! Reading instructions into the graph.

use super::{ALWAYS, Graph, Kind, Node, Nodes};
use crate::support::values::{is_word, may_raise};
use crate::vectors::is_element;
use gantry_plugin::*;

impl Graph {
    /// A value that is known before the vectors are computed.
    pub fn outside(&mut self, f: &Function, value: Value) -> Node {
        let ty = f.ty(value);
        match fold::constant(f, value) {
            Some(number) => self.constant(ty, number),
            None if is_word(ty) => self.leaf(Kind::Outside(value), ty, Range::of_value(f, value, 4)),
            None if is_element(ty) => self.node(Kind::Outside(value), ty, &[]),
            None => self.node(Kind::Unknown(value), ty, &[]),
        }
    }

    /// The result of an instruction that runs where `condition` holds, if it has a vector form.
    pub fn import(&mut self, f: &Function, inst: Inst, mut args: Nodes, condition: Node) -> Option<Node> {
        use Opcode as O;
        let op = f.op(inst);
        if f.results(inst).len() != 1 || !is_element(op.ty) || !args.iter().all(|&arg| is_element(self.ty(arg))) {
            return None;
        }
        if condition != ALWAYS {
            let raises = may_raise(f, inst);
            for (index, arg) in args.iter_mut().enumerate() {
                *arg = self.given(*arg, condition);
                if raises {
                    *arg = self.guarded(*arg, condition, op.opcode == O::Fdiv && index == 1);
                }
            }
        }
        Some(match op.opcode {
            O::Icmp
                if op.int_cc() == IntCC::Ne
                    && self.number(args[1]) == Some(0)
                    && self.range(args[0]).unsigned.1 <= 1 =>
            {
                self.resize(args[0], op.ty, false)
            }
            O::Icmp => {
                let holds = self.comparison(op.int_cc(), args[0], args[1]);
                self.as_number(holds, op.ty)
            }
            O::Fcmp => {
                let holds = self.compare_floats(op.float_cc(), args[0], args[1])?;
                self.as_number(holds, op.ty)
            }
            O::Select => {
                let holds = self.truth(args[0]);
                self.select(holds, args[1], args[2])
            }
            O::Band | O::Bor | O::Bxor if args.iter().all(|&arg| self.is_truth(arg)) => {
                let (a, b) = (self.truth(args[0]), self.truth(args[1]));
                let opposite = self.not(b);
                let holds = match op.opcode {
                    O::Band => self.and(a, b),
                    O::Bor => self.or(a, b),
                    _ => self.choose(a, opposite, b),
                };
                self.as_number(holds, op.ty)
            }
            O::Ireduce | O::Uextend | O::Sextend => self.resize(args[0], op.ty, op.opcode == O::Sextend),
            O::Fpromote | O::Fdemote | O::FcvtFromSint | O::FcvtToSint => {
                self.node(Kind::Convert { is_signed: true }, op.ty, &args)
            }
            O::FcvtFromUint | O::FcvtToUint => self.node(Kind::Convert { is_signed: false }, op.ty, &args),
            O::Iabs => self.magnitude(args[0]),
            O::Ishl | O::Ushr | O::Sshr | O::Rotl | O::Rotr => match self.number(args[1]) {
                Some(amount) => self.with_constant(op.opcode, args[0], amount & i64::from(op.ty.bits() - 1)),
                None => {
                    let amount = self.resize(args[1], op.ty, false);
                    self.operation(op.opcode, &[args[0], amount])
                }
            },
            O::Udiv | O::Sdiv | O::Urem | O::Srem if self.number(args[1]).is_some_and(|by| by > 1) => {
                self.operation(op.opcode, &args)
            }
            O::Iadd
            | O::Isub
            | O::Imul
            | O::Ineg
            | O::Band
            | O::Bor
            | O::Bxor
            | O::Bnot
            | O::Bswap
            | O::Popcnt
            | O::Smin
            | O::Smax
            | O::Umin
            | O::Umax
            | O::Umulhi
            | O::Smulhi
            | O::Bitcast => self.node(Kind::Operation(op.opcode), op.ty, &args),
            O::Fadd
            | O::Fsub
            | O::Fmul
            | O::Fdiv
            | O::Fneg
            | O::Fabs
            | O::Fcopysign
            | O::Sqrt
            | O::Fma
            | O::Ceil
            | O::Floor
            | O::Trunc
            | O::Nearest => self.operation(op.opcode, &args),
            _ => return None,
        })
    }

    fn comparison(&mut self, code: IntCC, a: Node, b: Node) -> Node {
        if self.number(b) != Some(0) || !matches!(code, IntCC::Eq | IntCC::Ne) {
            return self.compare(code, a, b);
        }
        let truth = self.truth(a);
        if code == IntCC::Ne { truth } else { self.not(truth) }
    }

    fn as_number(&mut self, condition: Node, ty: Type) -> Node {
        let (one, zero) = (self.constant(ty, 1), self.constant(ty, 0));
        self.select(condition, one, zero)
    }

    /// Whether it is 0 or 1, as a condition decides.
    fn is_truth(&self, node: Node) -> bool {
        matches!(self.kind(node), Kind::Select | Kind::Constant(_)) && self.range(node).unsigned.1 <= 1
    }
}
