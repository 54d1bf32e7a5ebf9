//! Sums, products, extremes and bitwise totals: each lane keeps its own, and they are folded after the last round.

use crate::vectors::emit::{Code, Emitter, Lane};
use crate::vectors::graph::{Kind, Node, Nodes, Packer, limits};
use crate::vectors::narrow::{Narrower, with_sign};
use crate::vectors::{CHUNK, Outcome, UNSUPPORTED, size, vector_of};
use gantry_plugin::fold::from_float;
use gantry_plugin::*;

/// Each iteration combines a total with some terms by one operation.
pub struct Total {
    pub opcode: Opcode,
    /// In the order in which they join it, and whether each is subtracted.
    pub terms: Vec<(Node, bool)>,
    /// Whether that order matters.
    pub is_ordered: bool,
}

/// The operand that an operation leaves the other one alone for.
pub fn neutral(opcode: Opcode, ty: Type) -> i64 {
    match opcode {
        Opcode::Imul => 1,
        Opcode::Band | Opcode::Umin => -1,
        Opcode::Smin => limits(ty, true).1 as i64,
        Opcode::Smax => limits(ty, true).0 as i64,
        Opcode::Fadd => from_float(ty, -0.0),
        Opcode::Fmul => from_float(ty, 1.0),
        _ => 0,
    }
}

/// What one term, or a pack of terms, adds to a total.
#[derive(Clone, Copy)]
pub struct Addend {
    node: Node,
    members: usize,
    form: Form,
    join: Join,
}

#[derive(Clone, Copy)]
enum Form {
    Lanes,
    /// The products with another node, summed in pairs, and whether those sums must be widened.
    Products(Node, bool),
    /// The distances from another node, summed by eights.
    Distances(Node),
}

/// How lanes are combined with each other, and in the end with the total.
#[derive(Clone, Copy, PartialEq)]
struct Join {
    lanes: Opcode,
    total: Opcode,
    is_signed: bool,
}

impl Addend {
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        let other = if let Form::Products(other, _) | Form::Distances(other) = self.form { Some(other) } else { None };
        [self.node].into_iter().chain(other)
    }
}

pub fn addends(narrower: &mut Narrower, total: &Total, packs: bool) -> Vec<Addend> {
    let mut terms = total.terms.clone();
    let mut members = 1;
    if packs && terms.len() > 1 && terms.iter().all(|term| term.1 == terms[0].1) {
        let nodes: Nodes = terms.iter().map(|term| term.0).collect();
        if let Some(packed) = Packer::new(narrower.graph, None).pack(&nodes) {
            (members, terms) = (nodes.len(), vec![(packed, terms[0].1)]);
        }
    }
    terms.into_iter().map(|(term, subtracts)| addend(narrower, total.opcode, (term, members), subtracts)).collect()
}

/// The terms of several totals, side by side.
pub fn joint_addends(narrower: &mut Narrower, totals: &[&Total]) -> Option<Vec<Addend>> {
    let mut addends = Vec::new();
    for (index, &(_, subtracts)) in totals[0].terms.iter().enumerate() {
        let members: Nodes = totals.iter().map(|total| total.terms[index].0).collect();
        let packed = Packer::new(narrower.graph, None).pack(&members)?;
        addends.push(addend(narrower, totals[0].opcode, (packed, totals.len()), subtracts));
    }
    Some(addends)
}

/// One part of several totals, after the terms of a round of one iteration have joined them.
pub fn jointly(emitter: &mut Emitter, addends: &[Addend], index: usize, mut totals: Value) -> Outcome<Value> {
    for addend in addends {
        let terms = emitter.part(addend.node, addend.members, index)?;
        totals = emitter.code.op(addend.join.total, &[totals, terms]);
    }
    Ok(totals)
}

pub fn addend(narrower: &mut Narrower, opcode: Opcode, (term, members): (Node, usize), subtracts: bool) -> Addend {
    let total = match opcode {
        Opcode::Iadd if subtracts => Opcode::Isub,
        Opcode::Fadd if subtracts => Opcode::Fsub,
        _ => opcode,
    };
    let (mut join, mut form) = (Join { lanes: opcode, total, is_signed: true }, Form::Lanes);
    let node = match opcode {
        Opcode::Smin | Opcode::Smax | Opcode::Umin | Opcode::Umax => {
            let is_signed = matches!(opcode, Opcode::Smin | Opcode::Smax);
            let (lane, is_signed) =
                narrower.ordered_lanes(&[term], is_signed, |reading| with_sign(opcode, reading).into());
            (join.lanes, join.is_signed) = (with_sign(opcode, is_signed), is_signed);
            narrower.exactly(term, lane)
        }
        Opcode::Band | Opcode::Bor | Opcode::Bxor => {
            let lane = narrower.home(&[term], narrower.graph.exact_type(&[term], false));
            join.is_signed = false;
            narrower.exactly(term, lane)
        }
        Opcode::Iadd => {
            let node;
            (node, form) = summed(narrower, term);
            join.is_signed = !narrower.graph.range(term).is_non_negative();
            node
        }
        _ => narrower.whole(term),
    };
    Addend { node, members, form, join }
}

/// A term of a sum, in a form that adds neighbouring lanes while they are narrow, if there is one.
fn summed(narrower: &mut Narrower, term: Node) -> (Node, Form) {
    let ty = narrower.graph.ty(term);
    let is_cheap = |narrower: &Narrower, intrinsic, to, from| narrower.intrinsic_cost(intrinsic, to, from).is_some();
    if ty != Type::I8
        && narrower.are_within(&[term], Type::I8, false)
        && is_cheap(narrower, Intrinsic::SumDifferences, Type::I64, Type::I8)
    {
        let (bytes, graph) = (narrower.exactly(term, Type::I8), &mut *narrower.graph);
        return match graph.kind(bytes) {
            Kind::Distance { is_signed: false } => (graph.arg(bytes, 0), Form::Distances(graph.arg(bytes, 1))),
            _ => (bytes, Form::Distances(graph.constant(Type::I8, 0))),
        };
    }
    let (low, high) = narrower.graph.bounds(term, true);
    let pairs_fit =
        if low >= 0 { 2 * high <= u32::MAX.into() } else { 2 * low >= i32::MIN.into() && 2 * high <= i32::MAX.into() };
    if ty == Type::I32 || (ty == Type::I64 && pairs_fit) {
        let graph = &mut *narrower.graph;
        let is_extended = matches!(graph.kind(term), Kind::Convert { .. }) && graph.ty(graph.arg(term, 0)) == Type::I32;
        let product = if is_extended { graph.arg(term, 0) } else { term };
        let one = graph.constant(ty, 1);
        let (a, b) = graph.operands(product, Opcode::Imul).unwrap_or((term, one));
        if narrower.are_within(&[a, b], Type::I16, true)
            && is_cheap(narrower, Intrinsic::DotProduct, Type::I32, Type::I16)
        {
            return (narrower.exactly(a, Type::I16), Form::Products(narrower.exactly(b, Type::I16), ty == Type::I64));
        }
    }
    (narrower.whole(term), Form::Lanes)
}

/// Some lanes of a total.
pub struct Partial {
    join: Join,
    /// How many lanes are in use.
    lanes: usize,
    pub vector: Value,
}

/// What one round adds to a total, in as few vectors as its addends allow.
pub fn of_round(emitter: &mut Emitter, addends: &[Addend]) -> Outcome<Vec<Partial>> {
    let mut partials: Vec<Partial> = Vec::new();
    for addend in addends {
        for index in 0..emitter.layout(emitter.graph.ty(addend.node), addend.members).parts {
            let (vectors, lanes) = vectors(emitter, addend, index)?;
            for vector in vectors {
                let (join, code) = (addend.join, &mut emitter.code);
                let is_alike = |known: &&mut Partial| {
                    (known.join, known.lanes, code.ty(known.vector)) == (join, lanes, code.ty(vector))
                };
                match partials.iter_mut().find(is_alike) {
                    Some(known) => known.vector = code.op(join.lanes, &[known.vector, vector]),
                    None => partials.push(Partial { join, lanes, vector }),
                }
            }
        }
    }
    Ok(partials)
}

/// The vectors for one part of an addend, and how many lanes of each are in use.
fn vectors(emitter: &mut Emitter, addend: &Addend, index: usize) -> Outcome<(Vec<Value>, usize)> {
    let Addend { node, members, form, join } = *addend;
    let (layout, part) = (emitter.layout(emitter.graph.ty(node), members), emitter.part(node, members, index)?);
    let (other, intrinsic, lane) = match form {
        Form::Lanes if layout.ty.lane().is_float() && layout.lanes < layout.ty.lanes() as usize => {
            return Err(UNSUPPORTED);
        }
        Form::Lanes => return Ok((vec![part], layout.lanes)),
        Form::Products(other, _) => (other, Intrinsic::DotProduct, Type::I32),
        Form::Distances(other) => (other, Intrinsic::SumDifferences, Type::I64),
    };
    let (other, lanes) = (emitter.part(other, members, index)?, layout.lanes * size(layout.ty.lane()) / size(lane));
    if lanes == 0 {
        return Err("it has too few iterations");
    }
    let sums = emitter.code.call(intrinsic, &[part, other], vector_of(lane, size(layout.ty)));
    if !matches!(form, Form::Products(_, true)) {
        return Ok((vec![sums], lanes));
    }
    let wide = vector_of(Type::I64, size(layout.ty));
    let each = lanes.min(wide.lanes() as usize);
    let widen = |first: usize| emitter.code.widen((sums, first), each, wide, join.is_signed);
    Ok(((0..lanes).step_by(each).map(widen).collect(), each))
}

impl Partial {
    /// Makes it take in what the earlier rounds gave, and gives what it is before the first of them.
    pub fn accumulate(&mut self, code: &mut Code, earlier: Value) -> Value {
        let ty = code.ty(self.vector);
        self.vector = code.op(self.join.lanes, &[earlier, self.vector]);
        code.constant(ty, |_| neutral(self.join.lanes, ty.lane()))
    }

    /// Combines its lanes, and then that with a total.
    pub fn fold(&self, code: &mut Code, total: Value) -> Value {
        let folded = self.folded(code);
        let folded = code.resize(folded, code.ty(total), self.join.is_signed);
        code.op(self.join.total, &[total, folded])
    }

    fn folded(&self, code: &mut Code) -> Value {
        let (lane, mut vector, mut lanes) = (code.ty(self.vector).lane(), self.vector, self.lanes);
        while lanes > 1 {
            lanes /= 2;
            let (ty, bytes) = (vector_of(lane, CHUNK.max(lanes * size(lane))), lanes * size(lane));
            let [low, high] = [0, lanes].map(|first| match Type::int(2 * bytes as u32).filter(|_| bytes < 4) {
                // A shift needs no permutation of small lanes, which some targets lack.
                Some(pair) if first > 0 => {
                    let pairs = code.bitcast(vector_of(pair, CHUNK), vector);
                    let shifted = code.with_number(Opcode::Ushr, pairs, 8 * bytes as i64);
                    code.bitcast(ty, shifted)
                }
                _ => code.pick(ty, &(first..first + lanes).map(|index| (vector, index)).collect::<Vec<Lane>>()),
            });
            vector = code.op(self.join.lanes, &[low, high]);
        }
        code.extract((vector, 0))
    }
}

/// A total after the terms of a round have joined it one at a time.
pub fn in_order(emitter: &mut Emitter, addends: &[Addend], mut total: Value) -> Outcome<Value> {
    for iteration in 0..emitter.factor {
        for addend in addends {
            for member in 0..addend.members {
                let lane = emitter.lane(addend.node, addend.members, iteration * addend.members + member)?;
                let term = emitter.code.extract(lane);
                total = emitter.code.op(addend.join.total, &[total, term]);
            }
        }
    }
    Ok(total)
}
