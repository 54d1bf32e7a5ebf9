//! Rewriting a graph into the operations that vectors have, each in the narrowest lanes that do.
//!
//! A node is asked only for the low bits that its user needs, which undoes C's promotions to `int`. In the result,
//! conditions have become masks, and a conversion to a narrower integer halves the width.

mod division;
mod idioms;
mod masks;

use super::graph::{Graph, Kind, Node, Nodes};
use super::{CHUNK, vector_of};
use gantry_plugin::*;
use rustc_hash::FxHashMap;

pub struct Narrower<'a> {
    f: &'a Function,
    pub graph: &'a mut Graph,
    /// For each location, whether it may be read whatever the condition.
    is_readable: Vec<bool>,
    /// The bytes of the target's vectors of integers.
    width: usize,
    values: FxHashMap<(Node, Type), Node>,
    masks: FxHashMap<Node, masks::Mask>,
}

pub fn wider(a: Type, b: Type) -> Type {
    if a.bits() >= b.bits() { a } else { b }
}

fn narrower(a: Type, b: Type) -> Type {
    if a.bits() <= b.bits() { a } else { b }
}

/// The narrowest integer with so many bits, or the widest there is.
fn holding(bits: u32) -> Type {
    [Type::I8, Type::I16, Type::I32].into_iter().find(|ty| ty.bits() >= bits).unwrap_or(Type::I64)
}

impl<'a> Narrower<'a> {
    pub fn new(f: &'a Function, graph: &'a mut Graph, is_readable: Vec<bool>) -> Narrower<'a> {
        let width = (f.vector_width(Type::I32) as usize).max(CHUNK);
        Narrower { f, graph, is_readable, width, values: FxHashMap::default(), masks: FxHashMap::default() }
    }

    /// All of a node.
    pub fn whole(&mut self, node: Node) -> Node {
        self.exactly(node, self.graph.ty(node))
    }

    /// The low bits of a node, in lanes of just their size.
    pub fn exactly(&mut self, node: Node, ty: Type) -> Node {
        let low = self.low_bits(node, ty);
        self.resize(low, ty, false)
    }

    /// A node, of `ty` or wider if its operands are, whose low bits agree with another's.
    fn low_bits(&mut self, node: Node, ty: Type) -> Node {
        if let Some(&known) = self.values.get(&(node, ty)) {
            return known;
        }
        let result = self.rewrite(node, ty);
        self.values.insert((node, ty), result);
        result
    }

    /// The lanes, of `least` or wider, in which some nodes are at hand without narrowing all of them.
    pub fn home(&mut self, nodes: &[Node], least: Type) -> Type {
        let own = self.graph.ty(nodes[0]);
        let mut home = None;
        for &node in nodes {
            if !self.graph.is_uniform(node) {
                let low = self.low_bits(node, narrower(least, own));
                home = Some(narrower(home.unwrap_or(own), self.graph.ty(low)));
            }
        }
        narrower(home.unwrap_or(least), own)
    }

    /// The low bits of some nodes, in lanes of one size.
    fn together(&mut self, nodes: &[Node], ty: Type) -> Nodes {
        let home = self.home(nodes, ty);
        let mut all = Nodes::new();
        for &node in nodes {
            let low = self.low_bits(node, if self.graph.is_uniform(node) { home } else { ty });
            all.push(self.resize(low, home, false));
        }
        all
    }

    fn each_exactly(&mut self, nodes: &[Node], ty: Type) -> Nodes {
        nodes.iter().map(|&node| self.exactly(node, ty)).collect()
    }

    fn rewrite(&mut self, node: Node, ty: Type) -> Node {
        let (kind, own, args) = (self.graph.kind(node), self.graph.ty(node), self.graph.args(node));
        match kind {
            Kind::Constant(_) | Kind::Outside(_) | Kind::Counter(_) => self.graph.resize(node, ty, false),
            Kind::Carried(_) | Kind::Unknown(_) => node,
            Kind::Load(location) if args.is_empty() || self.is_readable[location] => self.graph.node(kind, own, &[]),
            Kind::Load(_) => {
                let mask = self.mask_for(args[0], own);
                self.graph.node(kind, own, &[mask])
            }
            Kind::Pack => {
                let members = self.together(&args, ty);
                self.graph.node(kind, self.graph.ty(members[0]), &members)
            }
            Kind::Select => self.select(&args, ty),
            Kind::Convert { is_signed } => self.convert(args[0], own, ty, is_signed),
            Kind::Operation(opcode) if own.is_int() => self.integer(node, opcode, ty),
            _ => self.unchanged(node),
        }
    }

    fn unchanged(&mut self, node: Node) -> Node {
        let args: Nodes = self.graph.args(node).into_iter().map(|arg| self.whole(arg)).collect();
        self.graph.node(self.graph.kind(node), self.graph.ty(node), &args)
    }

    fn integer(&mut self, node: Node, opcode: Opcode, ty: Type) -> Node {
        use Opcode as O;
        let args = self.graph.args(node);
        match opcode {
            O::Iadd | O::Isub | O::Ineg | O::Band | O::Bor | O::Bxor | O::Bnot => {
                let args = self.together(&args, ty);
                self.graph.operation(opcode, &args)
            }
            O::Imul => self.multiply(node, ty),
            O::Ishl => self.shift_left(args[0], args[1], ty),
            O::Ushr | O::Sshr => self.shift_right(opcode, args[0], args[1], ty),
            O::Smin | O::Smax | O::Umin | O::Umax => {
                self.saturated(node, ty).unwrap_or_else(|| self.extreme(opcode, &args, ty))
            }
            O::Iabs => {
                let home = self.home(&args, self.graph.exact_type(&args, true));
                let number = self.exactly(args[0], home);
                let magnitude = self.graph.operation(opcode, &[number]);
                self.at_least(magnitude, ty, false)
            }
            O::Udiv | O::Sdiv | O::Urem | O::Srem => self.divide(node, opcode, ty),
            _ => self.unchanged(node),
        }
    }

    /// The narrowest lanes that keep the order of some integers, and whether to read those as signed.
    pub fn ordered_lanes(&mut self, nodes: &[Node], is_signed: bool, opcode: impl Fn(bool) -> Op) -> (Type, bool) {
        let is_natural = nodes.iter().all(|&node| self.graph.range(node).is_non_negative());
        let mut choices = Vec::new();
        for reading in [true, false].into_iter().filter(|&reading| reading == is_signed || is_natural) {
            let home = self.home(nodes, self.graph.exact_type(nodes, reading));
            let cost = self.cost(opcode(reading), home).unwrap_or(99) * home.bytes();
            choices.push((home.bytes(), cost, home, reading));
        }
        let best = choices.into_iter().min_by_key(|&(bytes, cost, ..)| (bytes, cost)).expect("one reading is given");
        (best.2, best.3)
    }

    fn extreme(&mut self, opcode: Opcode, args: &[Node], ty: Type) -> Node {
        let is_signed = matches!(opcode, Opcode::Smin | Opcode::Smax);
        let (home, is_signed) = self.ordered_lanes(args, is_signed, |reading| with_sign(opcode, reading).into());
        let args = self.each_exactly(args, home);
        let extreme = self.graph.operation(with_sign(opcode, is_signed), &args);
        self.at_least(extreme, ty, is_signed)
    }

    fn shift_left(&mut self, number: Node, amount: Node, ty: Type) -> Node {
        let own = self.graph.ty(number);
        let most = self.graph.range(amount).unsigned.1.min(63) as u32;
        let least = narrower(wider(ty, holding(most + 1)), own);
        let shifted = self.together(&[number], least)[0];
        self.shift(Opcode::Ishl, shifted, amount)
    }

    fn shift_right(&mut self, opcode: Opcode, number: Node, amount: Node, ty: Type) -> Node {
        if let Some(idiom) = self.graph.number(amount).and_then(|by| self.shifted_idiom(opcode, number, by, ty)) {
            return idiom;
        }
        let own = self.graph.ty(number);
        let is_signed = opcode == Opcode::Sshr && !self.graph.range(number).is_non_negative();
        let most = self.graph.range(amount).unsigned.1.min(63) as u32;
        let exact = wider(self.graph.exact_type(&[number], is_signed), holding(most + 1));
        let needed = narrower(exact, holding(ty.bits() + most));
        let is_variable = self.graph.number(amount).is_none() && !matches!(self.graph.kind(amount), Kind::Outside(_));
        let least = if is_variable { wider(needed, Type::I32) } else { needed };
        let home = self.home(&[number], narrower(least, own));
        let number = self.exactly(number, home);
        let shifted = self.shift(if is_signed { Opcode::Sshr } else { Opcode::Ushr }, number, amount);
        self.at_least(shifted, ty, is_signed)
    }

    fn shift(&mut self, opcode: Opcode, number: Node, amount: Node) -> Node {
        let lane = self.graph.ty(number);
        let amount = self.exactly(amount, lane);
        self.graph.operation(opcode, &[number, amount])
    }

    fn convert(&mut self, number: Node, own: Type, ty: Type, is_signed: bool) -> Node {
        let (from, signed) = (self.graph.ty(number), Kind::Convert { is_signed: true });
        if from.is_int() && own.is_int() {
            if from.bits() >= ty.bits() {
                return self.low_bits(number, ty);
            }
            let whole = self.whole(number);
            return self.resize(whole, ty, is_signed);
        }
        if from.is_int()
            && self.graph.bounds(number, is_signed).1 <= i32::MAX.into()
            && self.graph.fits(number, Type::I32, is_signed)
        {
            let word = self.graph.resize(number, Type::I32, is_signed);
            let word = self.whole(word);
            return self.graph.node(signed, own, &[word]);
        }
        let number = self.whole(number);
        if own.is_int() && own.bits() < 32 {
            return self.graph.node(signed, Type::I32, &[number]);
        }
        self.graph.node(Kind::Convert { is_signed }, own, &[number])
    }

    fn at_least(&mut self, node: Node, ty: Type, is_signed: bool) -> Node {
        self.resize(node, wider(self.graph.ty(node), ty), is_signed)
    }

    /// A node of the result as an integer of another width.
    pub fn resize(&mut self, node: Node, ty: Type, is_signed: bool) -> Node {
        let from = self.graph.ty(node);
        let is_leaf = matches!(self.graph.kind(node), Kind::Constant(_) | Kind::Outside(_) | Kind::Counter(_));
        if from == ty || is_leaf || (self.graph.kind(node) == Kind::Pack && self.graph.is_uniform(node)) {
            return self.graph.resize(node, ty, is_signed);
        }
        if from.bits() < ty.bits() {
            // The smallest vectors are widened best by halves.
            let step = if self.width == CHUNK { holding(2 * from.bits()) } else { ty };
            let extended = self.graph.node(Kind::Convert { is_signed }, step, &[node]);
            return self.resize(extended, ty, is_signed);
        }
        let half = holding(from.bits() / 2);
        let kind = match from {
            Type::I64 => Kind::Convert { is_signed: false },
            _ if self.graph.fits(node, half, true) => Kind::Saturate { is_signed: true },
            _ if self.graph.fits(node, half, false) && self.can_saturate_unsigned(from) => {
                Kind::Saturate { is_signed: false }
            }
            _ if half != ty && self.f.symbols().has_feature(self.f.symbol(), "sse2") => {
                let low = self.graph.with_constant(Opcode::Band, node, 0xff);
                return self.resize(low, ty, false);
            }
            _ => Kind::Convert { is_signed: false },
        };
        let halved = self.graph.node(kind, half, &[node]);
        self.resize(halved, ty, false)
    }

    fn can_saturate_unsigned(&self, from: Type) -> bool {
        let half = holding(from.bits() / 2);
        let cost = |intrinsic| self.intrinsic_cost(intrinsic, half, from);
        cost(Intrinsic::NarrowUnsigned).is_some() && cost(Intrinsic::NarrowUnsigned) <= cost(Intrinsic::NarrowWrapping)
    }

    pub fn cost(&self, op: Op, lane: Type) -> Option<u32> {
        let ty = vector_of(lane, self.width);
        self.f.vector_cost(Op { ty, ..op }, ty)
    }

    pub fn intrinsic_cost(&self, intrinsic: Intrinsic, result: Type, operand: Type) -> Option<u32> {
        let op = Op::call(Callee::Intrinsic(intrinsic), Signature::NONE, vector_of(result, self.width));
        self.f.vector_cost(op, vector_of(operand, self.width))
    }
}

/// The signed or unsigned form of a minimum or maximum.
pub fn with_sign(opcode: Opcode, is_signed: bool) -> Opcode {
    match (matches!(opcode, Opcode::Smin | Opcode::Umin), is_signed) {
        (true, true) => Opcode::Smin,
        (true, false) => Opcode::Umin,
        (false, true) => Opcode::Smax,
        (false, false) => Opcode::Umax,
    }
}
