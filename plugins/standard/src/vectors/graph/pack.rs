//! Joining nodes that compute alike into one node with several members.

use super::{Graph, Kind, Node, Nodes};
use gantry_plugin::*;
use rustc_hash::FxHashMap;

const MOST_PACKS: usize = 400;

pub struct Packer<'a> {
    graph: &'a mut Graph,
    /// In straight-line code, the [`Kind::Outside`] that is equal to a node: members that differ stay scalar there.
    scalars: Option<&'a FxHashMap<Node, Node>>,
    packed: FxHashMap<Nodes, Option<Node>>,
}

impl<'a> Packer<'a> {
    pub fn new(graph: &'a mut Graph, scalars: Option<&'a FxHashMap<Node, Node>>) -> Packer<'a> {
        Packer { graph, scalars, packed: FxHashMap::default() }
    }

    /// A node whose members are these, which have one type.
    pub fn pack(&mut self, members: &[Node]) -> Option<Node> {
        if let Some(&known) = self.packed.get(members) {
            return known;
        }
        let is_one = members.iter().all(|&member| member == members[0]);
        let packed = match self.scalars {
            _ if is_one && self.graph.is_uniform(members[0]) => Some(members[0]),
            Some(scalars) if is_one && scalars.contains_key(&members[0]) => Some(scalars[&members[0]]),
            _ => self.as_one_operation(members).or_else(|| self.side_by_side(members)),
        };
        self.packed.insert(Nodes::from_slice(members), packed);
        packed
    }

    fn side_by_side(&mut self, members: &[Node]) -> Option<Node> {
        let graph = &mut *self.graph;
        let is_condition =
            |&node: &Node| matches!(graph.kind(node), Kind::Branch | Kind::Compare(_) | Kind::CompareFloats(_));
        if members.iter().any(is_condition) {
            return None;
        }
        let ty = graph.ty(members[0]);
        let pack = graph.node(Kind::Pack, ty, members);
        let Some(scalars) = self.scalars.filter(|_| !graph.is_load(pack)) else { return Some(pack) };
        let scalar = |&member: &Node| graph.number(member).map(|_| member).or(scalars.get(&member).copied());
        let members: Nodes = members.iter().map(scalar).collect::<Option<_>>()?;
        Some(graph.node(Kind::Pack, ty, &members))
    }

    fn as_one_operation(&mut self, members: &[Node]) -> Option<Node> {
        let (kind, ty, first) = (self.graph.kind(members[0]), self.graph.ty(members[0]), self.graph.args(members[0]));
        if first.is_empty() || matches!(kind, Kind::Load(_) | Kind::Unknown(_)) || self.packed.len() > MOST_PACKS {
            return None;
        }
        let is_alike = members.iter().all(|&member| self.graph.kind(member) == kind);
        let sum = if ty.is_int() { [Opcode::Iadd, Opcode::Isub] } else { [Opcode::Fadd, Opcode::Fsub] };
        let is_sum = |&member: &Node| sum.iter().any(|&opcode| self.graph.kind(member) == Kind::Operation(opcode));
        if !is_alike && !members.iter().all(is_sum) {
            return None;
        }
        let rows: Vec<Nodes> = members.iter().map(|&member| self.ordered_like(member, &first)).collect();
        let mut args = Nodes::new();
        for index in 0..first.len() {
            let column: Nodes = rows.iter().map(|row| row[index]).collect();
            let is_typed_alike = column.iter().all(|&arg| self.graph.ty(arg) == self.graph.ty(column[0]));
            let is_outcome =
                kind == Kind::Branch && index > 0 && column.iter().any(|&arg| self.graph.number(arg).is_some());
            if !is_typed_alike || (is_outcome && column.iter().any(|&arg| arg != column[0])) {
                return None;
            }
            args.push(self.pack(&column)?);
        }
        let is_division = matches!(kind, Kind::Operation(opcode) if opcode.is_division());
        if (is_division && self.graph.number(args[1]).is_none()) || self.gathers_more(members, &args) {
            return None;
        }
        if is_alike {
            return Some(self.graph.node(kind, ty, &args));
        }
        let term = self.negated_where(args[1], members, sum[1]);
        Some(self.graph.operation(sum[0], &[args[0], term]))
    }

    /// Whether it is less work to put scalar results together than to put their scalar operands together.
    fn gathers_more(&self, members: &[Node], args: &[Node]) -> bool {
        let graph = &*self.graph;
        let is_gathered = |&arg: &Node| {
            graph.kind(arg) == Kind::Pack
                && graph.args(arg).iter().any(|&member| matches!(graph.kind(member), Kind::Outside(_)))
        };
        let has_scalars = self.scalars.is_some_and(|scalars| members.iter().all(|member| scalars.contains_key(member)));
        let divides = graph.kind(members[0]) == Kind::Operation(Opcode::Fdiv);
        has_scalars && !divides && args.len() > 1 && args.iter().all(is_gathered)
    }

    /// A member's arguments, exchanged if that is allowed and makes them more like those of the first member.
    fn ordered_like(&self, member: Node, model: &[Node]) -> Nodes {
        let mut args = self.graph.args(member);
        if matches!(self.graph.kind(member), Kind::Operation(opcode) if opcode.is_commutative()) {
            let straight = self.likeness(args[0], model[0], 2) + self.likeness(args[1], model[1], 2);
            let crossed = self.likeness(args[1], model[0], 2) + self.likeness(args[0], model[1], 2);
            if crossed > straight {
                args.swap(0, 1);
            }
        }
        args
    }

    fn likeness(&self, a: Node, b: Node, depth: u32) -> u32 {
        match (self.graph.kind(a), self.graph.kind(b)) {
            _ if a == b => 8,
            (Kind::Load(_), Kind::Load(_)) => 2,
            _ if self.graph.is_uniform(a) && self.graph.is_uniform(b) => 2,
            (one, other) if one != other => 0,
            _ if depth == 0 => 1,
            _ => {
                let pairs = self.graph.args(a).into_iter().zip(self.graph.args(b));
                1 + pairs.map(|(x, y)| self.likeness(x, y, depth - 1)).sum::<u32>() / 2
            }
        }
    }

    /// Changes the sign of the members that are subtracted.
    fn negated_where(&mut self, term: Node, members: &[Node], subtract: Opcode) -> Node {
        let graph = &mut *self.graph;
        let ty = graph.ty(term);
        let flip = if ty.is_int() { -1 } else { 1 << (ty.bits() - 1) };
        let bits =
            |&member: &Node| graph.constant(ty, if graph.kind(member) == Kind::Operation(subtract) { flip } else { 0 });
        let flips: Nodes = members.iter().map(bits).collect();
        let flips = graph.node(Kind::Pack, ty, &flips);
        let flipped = graph.operation(Opcode::Bxor, &[term, flips]);
        if ty.is_int() { graph.operation(Opcode::Isub, &[flipped, flips]) } else { flipped }
    }
}
