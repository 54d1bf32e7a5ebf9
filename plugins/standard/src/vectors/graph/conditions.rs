//! Conditions, as binary decision diagrams with the latest comparison at the top. Two that always agree are one node,
//! so it is plain to see that the arms of a branch cover every iteration between them.

use super::{ALWAYS, Graph, Kind, NEVER, Node};
use crate::support::values::int_like;
use gantry_plugin::*;

const MOST_CHOICES: usize = 2000;

impl Graph {
    /// A comparison of integers, in terms of those that vector instructions do at once.
    pub fn compare(&mut self, code: IntCC, a: Node, b: Node) -> Node {
        if let Some(holds) = self.range(a).compare(code, self.range(b)) {
            return if holds { ALWAYS } else { NEVER };
        }
        if matches!(code, IntCC::Ne | IntCC::Sle | IntCC::Sge | IntCC::Ult | IntCC::Ugt) {
            let opposite = self.compare(code.inverse(), a, b);
            return self.not(opposite);
        }
        let test = self.node(Kind::Compare(code), self.ty(a), &[a, b]);
        self.node(Kind::Branch, Type::I8, &[test, ALWAYS, NEVER])
    }

    pub fn compare_floats(&mut self, code: FloatCC, a: Node, b: Node) -> Option<Node> {
        let (code, arms) = match code {
            FloatCC::One | FloatCC::Ueq => return None,
            FloatCC::Ord | FloatCC::Eq | FloatCC::Lt | FloatCC::Le | FloatCC::Gt | FloatCC::Ge => {
                (code, [ALWAYS, NEVER])
            }
            _ => (code.inverse(), [NEVER, ALWAYS]),
        };
        let test = self.node(Kind::CompareFloats(code), int_like(self.ty(a)), &[a, b]);
        Some(self.node(Kind::Branch, Type::I8, &[test, arms[0], arms[1]]))
    }

    /// The condition that an integer is not zero.
    pub fn truth(&mut self, node: Node) -> Node {
        if self.kind(node) == Kind::Select {
            let args = self.args(node);
            if self.number(args[1]).is_some() || self.number(args[2]).is_some() {
                let (then, otherwise) = (self.truth(args[1]), self.truth(args[2]));
                return self.choose(args[0], then, otherwise);
            }
        }
        if let Some(is_member) = self.membership(node) {
            return is_member;
        }
        let zero = self.constant(self.ty(node), 0);
        self.compare(IntCC::Ne, node, zero)
    }

    /// A switch tests for a few cases with `1 << x & cases`. Bytes compare faster than they shift.
    fn membership(&mut self, node: Node) -> Option<Node> {
        let (bit, cases) = self.operands(node, Opcode::Band)?;
        let ((one, amount), cases) = (self.operands(bit, Opcode::Ishl)?, self.range(cases).single()?);
        let (bits, cases) = (self.ty(node).bits(), self.ty(node).zero_extend(cases));
        if self.number(one) != Some(1) || cases.count_ones() > 8 {
            return None;
        }
        let byte = self.resize(amount, Type::I8, false);
        let (byte, mut is_member) = (self.with_constant(Opcode::Band, byte, (bits - 1).into()), NEVER);
        for case in (0..bits).filter(|case| cases >> case & 1 == 1) {
            let case = self.constant(Type::I8, case.into());
            let is_case = self.compare(IntCC::Eq, byte, case);
            is_member = self.or(is_member, is_case);
        }
        Some(is_member)
    }

    /// The comparison that a condition consists of, and whether the condition is that it holds.
    pub fn single_test(&self, condition: Node) -> Option<(Node, bool)> {
        match self.args(condition)[..] {
            [test, ALWAYS, NEVER] => Some((test, true)),
            [test, NEVER, ALWAYS] => Some((test, false)),
            _ => None,
        }
    }

    /// The same for a comparison of integers, as the code and the operands that make it true.
    pub fn as_comparison(&self, condition: Node) -> Option<(IntCC, Node, Node)> {
        let (test, holds) = self.single_test(condition)?;
        let Kind::Compare(code) = self.kind(test) else { return None };
        Some((if holds { code } else { code.inverse() }, self.arg(test, 0), self.arg(test, 1)))
    }

    pub fn not(&mut self, a: Node) -> Node {
        self.choose(a, NEVER, ALWAYS)
    }

    pub fn and(&mut self, a: Node, b: Node) -> Node {
        self.choose(a, b, NEVER)
    }

    pub fn or(&mut self, a: Node, b: Node) -> Node {
        self.choose(a, ALWAYS, b)
    }

    /// The condition that `a` holds and `b` does not.
    pub fn without(&mut self, a: Node, b: Node) -> Node {
        self.choose(b, NEVER, a)
    }

    pub fn implies(&mut self, a: Node, b: Node) -> bool {
        self.without(a, b) == NEVER
    }

    /// The condition that is `then` where `condition` holds, and `otherwise` elsewhere.
    pub fn choose(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        let all = [condition, then, otherwise];
        match all {
            [ALWAYS, ..] => return then,
            [NEVER, ..] => return otherwise,
            [_, ALWAYS, NEVER] => return condition,
            _ if then == otherwise => return then,
            _ => {}
        }
        if let Some(&known) = self.choices.get(&all) {
            return known;
        }
        if self.choices.len() > MOST_CHOICES {
            self.is_exhausted = true;
            return condition;
        }
        let test_of = |node: Node| (self.kind(node) == Kind::Branch).then(|| self.arg(node, 0));
        let top = all.into_iter().filter_map(test_of).max().expect("the condition is a branch");
        let given = |arm: usize| all.map(|node| if test_of(node) == Some(top) { self.arg(node, arm) } else { node });
        let [holds, fails] = [given(1), given(2)].map(|[a, b, c]| self.choose(a, b, c));
        let result = if holds == fails { holds } else { self.node(Kind::Branch, Type::I8, &[top, holds, fails]) };
        self.choices.insert(all, result);
        result
    }
}
