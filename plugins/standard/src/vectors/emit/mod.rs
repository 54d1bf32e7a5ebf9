//! Building the vectors of a narrowed graph.
//!
//! One round does `factor` iterations. A node's lanes are its members for the first of them, then for the second, and
//! so on. They fill as many vectors as they need, its *parts*, and each part is built when it is first asked for.

mod code;
mod convert;
mod lanes;
mod loads;
mod stores;

use super::graph::{Graph, Kind, Node};
use super::{CHUNK, Outcome, UNSUPPORTED, size, vector_of};
use crate::support::values::Values;
pub use code::{Code, Spot};
use gantry_plugin::*;
pub use lanes::Lane;
use rustc_hash::{FxHashMap, FxHashSet};
pub use stores::Store;

/// Memory that each iteration reads or writes.
#[derive(Clone, Copy)]
pub struct Location {
    pub stream: usize,
    pub offset: i64,
    pub ty: Type,
    /// Whether it can be read in every iteration, whether or not that touches it.
    pub is_certain: bool,
}

/// The address that some locations are a constant distance from.
#[derive(Clone, Copy)]
pub struct Stream {
    /// That of the round's first iteration.
    pub pointer: Value,
    pub step: Step,
}

#[derive(Clone, Copy)]
pub enum Step {
    Constant(i64),
    Variable(Value),
}

/// How a node's lanes are spread over vectors.
#[derive(Clone, Copy)]
pub struct Layout {
    pub ty: Type,
    /// How many lanes of each part are in use: all, unless they are too few for the smallest vector.
    pub lanes: usize,
    pub parts: usize,
}

pub struct Emitter<'a> {
    pub code: Code<'a>,
    pub graph: &'a Graph,
    pub factor: usize,
    /// The most bytes in a vector.
    width: usize,
    locations: &'a [Location],
    streams: Vec<Stream>,
    /// For a parameter that is a result of the last iteration: that result, and its last part in the last round.
    pub recurrences: FxHashMap<Node, (Node, Value)>,
    parts: FxHashMap<(Node, usize, usize), Value>,
    /// The loads that cannot be made again, since a store has come.
    sealed: FxHashSet<Node>,
    /// The round's stores so far: each element with its size, and its lane unless the store was masked.
    stored: Vec<(Spot, usize, Option<Lane>)>,
    /// Whether a load may take such a lane, since no store through another pointer changes it.
    pub forwards_stores: bool,
    /// The blocks that conditional stores added.
    pub blocks: Vec<Block>,
    /// What those cost in a round, and the loads that wait for a store.
    pub hidden_cost: u32,
}

impl<'a> Emitter<'a> {
    pub fn new(
        code: Code<'a>,
        graph: &'a Graph,
        (factor, width): (usize, usize),
        locations: &'a [Location],
        streams: Vec<Stream>,
    ) -> Emitter<'a> {
        let (recurrences, parts, sealed, stored, forwards_stores, blocks, hidden_cost) = Default::default();
        Emitter {
            code,
            graph,
            factor,
            width,
            locations,
            streams,
            recurrences,
            parts,
            sealed,
            stored,
            forwards_stores,
            blocks,
            hidden_cost,
        }
    }

    pub fn layout(&self, lane: Type, members: usize) -> Layout {
        let count = self.factor * members;
        let lanes = (self.width / size(lane)).min(1 << count.trailing_zeros());
        Layout { ty: vector_of(lane, CHUNK.max(lanes * size(lane))), lanes, parts: count / lanes }
    }

    /// Says what the parts of a node with one member are.
    pub fn define(&mut self, node: Node, parts: &[Value]) {
        self.parts.extend(parts.iter().enumerate().map(|(index, &part)| ((node, 1, index), part)));
    }

    pub fn parts(&mut self, node: Node, members: usize) -> Outcome<Values> {
        (0..self.layout(self.graph.ty(node), members).parts).map(|index| self.part(node, members, index)).collect()
    }

    pub fn lane(&mut self, node: Node, members: usize, lane: usize) -> Outcome<Lane> {
        let per_part = self.layout(self.graph.ty(node), members).lanes;
        Ok((self.part(node, members, lane / per_part)?, lane % per_part))
    }

    pub fn part(&mut self, node: Node, members: usize, index: usize) -> Outcome<Value> {
        if let Some(&known) = self.parts.get(&(node, members, index)) {
            return Ok(known);
        }
        let part = self.build(node, members, index)?;
        self.parts.insert((node, members, index), part);
        Ok(part)
    }

    fn build(&mut self, node: Node, members: usize, index: usize) -> Outcome<Value> {
        let (kind, lane, args) = (self.graph.kind(node), self.graph.ty(node), self.graph.args(node));
        let layout = self.layout(lane, members);
        let lanes = index * layout.lanes..(index + 1) * layout.lanes;
        let computes = matches!(kind, Kind::Operation(_) | Kind::CompareFloats(_) | Kind::Convert { .. });
        let is_filled =
            |node: Node| self.layout(self.graph.ty(node), members).lanes * size(self.graph.ty(node)) >= CHUNK;
        let has_floats = lane.is_float() || matches!(kind, Kind::CompareFloats(_));
        // The lanes that are not in use could raise exceptions.
        if computes && has_floats && !is_filled(node) {
            return Err("it has too few floating-point numbers for a vector");
        }
        match kind {
            Kind::Constant(bits) => Ok(self.code.constant(layout.ty, |_| bits)),
            Kind::Outside(value) => {
                let scalar = self.code.scalar(value, lane);
                Ok(self.code.splat(layout.ty, scalar))
            }
            Kind::Carried(_) => self.previous(node, layout, index),
            Kind::Load(_) => self.load(node, layout, index),
            Kind::Pack if self.is_one_load(node) => self.load(node, layout, index),
            Kind::Pack => self.side_by_side(&args, layout.ty, lanes),
            Kind::Convert { .. } | Kind::Saturate { .. } => self.convert(node, members, index),
            Kind::Operation(opcode @ (Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Rotl | Opcode::Rotr)) => {
                self.shift(opcode, &args, members, index)
            }
            Kind::Operation(opcode) if opcode != Opcode::Bswap && !self.has_form(opcode, layout.ty) => Err(UNSUPPORTED),
            Kind::Counter(_) | Kind::Branch | Kind::Unknown(_) => Err(UNSUPPORTED),
            _ => {
                let args = args.iter().map(|&arg| self.part(arg, members, index)).collect::<Outcome<Values>>()?;
                Ok(self.operation(kind, layout.ty, &args))
            }
        }
    }

    fn has_form(&self, opcode: Opcode, ty: Type) -> bool {
        self.code.f.vector_cost(Op::typed(opcode, ty), ty).is_some()
    }

    fn operation(&mut self, kind: Kind, ty: Type, args: &[Value]) -> Value {
        let code = &mut self.code;
        match kind {
            Kind::Operation(Opcode::Bitcast) => code.bitcast(ty, args[0]),
            Kind::Operation(Opcode::Bswap) => {
                let (bytes, last) = (vector_of(Type::I8, size(ty)), size(ty.lane()) - 1);
                let source = code.bitcast(bytes, args[0]);
                let swapped = code.pick(bytes, &(0..size(ty)).map(|byte| (source, byte ^ last)).collect::<Vec<_>>());
                code.bitcast(ty, swapped)
            }
            Kind::Operation(opcode) => code.op(opcode, args),
            Kind::Product(intrinsic) => {
                let halves = if intrinsic == Intrinsic::DotProduct { vector_of(Type::I16, size(ty)) } else { ty };
                let factors = [args[0], args[1]].map(|arg| code.bitcast(halves, arg));
                code.call(intrinsic, &factors, ty)
            }
            Kind::Distance { is_signed } => {
                let extremes = if is_signed { [Opcode::Smax, Opcode::Smin] } else { [Opcode::Umax, Opcode::Umin] };
                let extremes = extremes.map(|opcode| code.op(opcode, args));
                code.op(Opcode::Isub, &extremes)
            }
            Kind::Compare(condition) => code.compare(condition, args[0], args[1]),
            Kind::CompareFloats(condition) => code.op(Op { code: condition.0, ..Opcode::Fcmp.into() }, args),
            _ => {
                let mask = code.bitcast(ty, args[0]);
                code.op(Opcode::Bitselect, &[mask, args[1], args[2]])
            }
        }
    }

    fn shift(&mut self, opcode: Opcode, args: &[Node], members: usize, index: usize) -> Outcome<Value> {
        let (number, graph) = (self.part(args[0], members, index)?, self.graph);
        let is_extended =
            matches!(graph.kind(args[1]), Kind::Convert { .. }) && graph.ty(graph.arg(args[1], 0)).is_int();
        let amount = match graph.kind(if is_extended { graph.arg(args[1], 0) } else { args[1] }) {
            Kind::Constant(amount) => Some(self.code.iconst(Type::I32, amount)),
            Kind::Outside(amount) => Some(self.code.scalar(amount, Type::I32)),
            _ => None,
        };
        if let Some(amount) = amount {
            return Ok(self.code.op(opcode, &[number, amount]));
        }
        let intrinsic = match opcode {
            Opcode::Ishl => Intrinsic::ShiftLanesLeft,
            Opcode::Ushr => Intrinsic::ShiftLanesRight,
            Opcode::Sshr => Intrinsic::ShiftLanesRightSigned,
            _ => return Err(UNSUPPORTED),
        };
        let (mut amounts, most) = (self.part(args[1], members, index)?, graph.ty(args[0]).bits() - 1);
        if graph.range(args[1]).unsigned.1 > most.into() {
            amounts = self.code.with_number(Opcode::Band, amounts, most.into());
        }
        Ok(self.code.call(intrinsic, &[number, amounts], self.code.ty(number)))
    }

    /// The lanes of a result, each moved to the next iteration.
    fn previous(&mut self, node: Node, layout: Layout, index: usize) -> Outcome<Value> {
        let &(next, earlier) = self.recurrences.get(&node).ok_or("it uses a result of the last iteration")?;
        let before = if index == 0 { earlier } else { self.part(next, 1, index - 1)? };
        let now = self.part(next, 1, index)?;
        let lanes: Vec<Lane> =
            [(before, layout.lanes - 1)].into_iter().chain((0..layout.lanes - 1).map(|lane| (now, lane))).collect();
        Ok(self.code.pick(layout.ty, &lanes))
    }

    fn side_by_side(&mut self, members: &[Node], ty: Type, lanes: std::ops::Range<usize>) -> Outcome<Value> {
        let (graph, lane, count) = (self.graph, ty.lane(), members.len());
        let wanted: Vec<Node> = lanes.clone().map(|index| members[index % count]).collect();
        if wanted.iter().all(|&member| graph.number(member).is_some()) {
            return Ok(self.code.constant(ty, |index| graph.number(wanted[index % wanted.len()]).unwrap_or(0)));
        }
        let scalar = |&member: &Node| match graph.kind(member) {
            Kind::Constant(bits) if lane.is_int() => Some(self.code.iconst(lane, bits)),
            Kind::Constant(imm) if lane == Type::F32 => Some(self.code.op(Op { imm, ..Opcode::F32const.into() }, &[])),
            Kind::Constant(imm) => Some(self.code.op(Op { imm, ..Opcode::F64const.into() }, &[])),
            Kind::Outside(value) => Some(self.code.scalar(value, lane)),
            _ => None,
        };
        if let Some(scalars) = wanted.iter().map(scalar).collect::<Option<Values>>() {
            return Ok(self.code.gather(ty, &scalars));
        }
        let per_part = self.layout(lane, 1).lanes;
        let mut picked = Vec::new();
        for part in lanes.start / count / per_part..=(lanes.end - 1) / count / per_part {
            let sources = members.iter().map(|&member| self.part(member, 1, part)).collect::<Outcome<Values>>()?;
            let numbered = (part * per_part * count..).zip(self.code.interleave(&sources, per_part));
            picked.extend(numbered.filter(|(index, _)| lanes.contains(index)).map(|(_, lane)| lane));
        }
        Ok(self.code.pick(ty, &picked))
    }

    /// Where a location is in one of the round's iterations.
    fn spot(&mut self, location: usize, iteration: usize) -> Spot {
        let Location { stream, offset, .. } = self.locations[location];
        match self.streams[stream] {
            Stream { pointer, step: Step::Constant(step) } => {
                (pointer, offset.wrapping_add(step.wrapping_mul(iteration as i64)))
            }
            Stream { pointer, step: Step::Variable(step) } => {
                ((0..iteration).fold(pointer, |pointer, _| self.code.op(Opcode::Iadd, &[pointer, step])), offset)
            }
        }
    }

    fn spots(&mut self, locations: &[usize], lanes: std::ops::Range<usize>) -> Vec<Spot> {
        lanes.map(|lane| self.spot(locations[lane % locations.len()], lane / locations.len())).collect()
    }
}

/// How many lanes at a time, a power of two, lie one after the other in memory.
fn run_length(spots: &[Spot], lane: Type) -> usize {
    let follows = |pair: &[Spot]| pair[1] == (pair[0].0, pair[0].1.wrapping_add(size(lane) as i64));
    let mut run = spots.len();
    while !spots.chunks(run).all(|group| group.windows(2).all(follows)) {
        run /= 2;
    }
    run
}

/// The scalar that holds so many bytes of lanes.
fn carrier(lane: Type, bytes: usize) -> Type {
    match bytes {
        _ if bytes == size(lane) => lane,
        8 if lane.is_float() => Type::F64,
        _ => Type::int(bytes as u32).expect("a run is a power of two"),
    }
}
