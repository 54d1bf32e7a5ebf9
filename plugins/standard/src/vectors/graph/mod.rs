//! Scalar computations without control flow. Equal nodes are one, and a node comes after its arguments.
//!
//! Ranges ignore what instructions promise about overflow, so they also hold where a branch would have skipped a node.

mod choices;
mod clamps;
mod conditions;
mod import;
mod pack;
mod ranges;

use gantry_plugin::*;
pub use pack::Packer;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

pub type Nodes = SmallVec<[Node; 4]>;

/// The conditions that always and never hold.
pub const ALWAYS: Node = Node(0);
pub const NEVER: Node = Node(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An integer, sign-extended, or the bits of a floating-point number.
    Constant(i64),
    /// The low bits of a value that scalar code computes ahead of the vectors.
    Outside(Value),
    /// The low bits of the loop's parameter of this index, which moves by a fixed step.
    Counter(usize),
    /// Any other parameter of the loop.
    Carried(usize),
    /// What a location holds at first. An argument is the condition under which it is read.
    Load(usize),
    /// Works as the instruction does.
    Operation(Opcode),
    /// A multiplication of the low halves of two numbers.
    Product(Intrinsic),
    /// C's conversion. The sign is that of the integer argument, or else of the result.
    Convert {
        is_signed: bool,
    },
    /// The nearest integer of half the width to a signed one.
    Saturate {
        is_signed: bool,
    },
    /// The greater of two integers less the other.
    Distance {
        is_signed: bool,
    },
    /// All ones if the comparison holds.
    Compare(IntCC),
    CompareFloats(FloatCC),
    /// A condition: a comparison, the condition if that holds, and the one if it does not.
    Branch,
    /// A condition or a mask, and two values.
    Select,
    /// Its arguments side by side. A node that is computed from this one has as many members.
    Pack,
    /// What has no vector form.
    Unknown(Value),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    kind: Kind,
    ty: Type,
    args: Nodes,
}

#[derive(Clone)]
struct Entry {
    key: Key,
    range: Range,
    is_uniform: bool,
    /// A bit for each [`Kind::Carried`] that it is computed from.
    carried: u64,
}

#[derive(Clone)]
pub struct Graph {
    entries: Vec<Entry>,
    known: FxHashMap<Key, Node>,
    choices: FxHashMap<[Node; 3], Node>,
    /// How many choices were moved into operands.
    moves: usize,
    /// Whether conditions exceeded their budget, after which they are wrong.
    pub is_exhausted: bool,
}

impl Default for Graph {
    fn default() -> Graph {
        let (known, choices) = (FxHashMap::default(), FxHashMap::default());
        let mut graph = Graph { entries: Vec::new(), known, choices, moves: 0, is_exhausted: false };
        graph.constant(Type::I8, -1);
        graph.constant(Type::I8, 0);
        graph
    }
}

impl Graph {
    fn entry(&self, node: Node) -> &Entry {
        &self.entries[node.0 as usize]
    }

    pub fn kind(&self, node: Node) -> Kind {
        self.entry(node).key.kind
    }

    pub fn ty(&self, node: Node) -> Type {
        self.entry(node).key.ty
    }

    pub fn args(&self, node: Node) -> Nodes {
        self.entry(node).key.args.clone()
    }

    pub fn arg(&self, node: Node, index: usize) -> Node {
        self.entry(node).key.args[index]
    }

    pub fn range(&self, node: Node) -> Range {
        self.entry(node).range
    }

    /// Whether it is the same in every iteration.
    pub fn is_uniform(&self, node: Node) -> bool {
        self.entry(node).is_uniform
    }

    pub fn depends_on(&self, node: Node, carried: usize) -> bool {
        self.entry(node).carried >> carried & 1 == 1
    }

    pub fn number(&self, node: Node) -> Option<i64> {
        if let Kind::Constant(number) = self.kind(node) { Some(number) } else { None }
    }

    /// The arguments of a node that this operation computes.
    pub fn operands(&self, node: Node, opcode: Opcode) -> Option<(Node, Node)> {
        (self.kind(node) == Kind::Operation(opcode)).then(|| (self.arg(node, 0), self.arg(node, 1)))
    }

    /// The least and the most that an integer may be, read as signed or not.
    pub fn bounds(&self, node: Node, is_signed: bool) -> (i128, i128) {
        bounds(self.range(node), is_signed)
    }

    /// Whether an integer, read as signed or not, is always one that a narrower type holds.
    pub fn fits(&self, node: Node, ty: Type, is_signed: bool) -> bool {
        let ((low, high), (least, most)) = (self.bounds(node, is_signed), limits(ty, is_signed));
        least <= low && high <= most
    }

    /// The narrowest type that holds these integers.
    pub fn exact_type(&self, nodes: &[Node], is_signed: bool) -> Type {
        let holds = |ty: &Type| nodes.iter().all(|&node| self.fits(node, *ty, is_signed));
        [Type::I8, Type::I16, Type::I32].into_iter().find(holds).unwrap_or(Type::I64)
    }

    /// Some nodes and all that they are computed from. `more` names further arguments of a node.
    pub fn cone(&self, roots: &[Node], more: impl Fn(Node) -> Option<Node>) -> Vec<Node> {
        let mut is_seen = vec![false; self.entries.len()];
        let (mut open, mut found) = (roots.to_vec(), Vec::new());
        while let Some(node) = open.pop() {
            if std::mem::replace(&mut is_seen[node.0 as usize], true) {
                continue;
            }
            found.push(node);
            if !self.is_load(node) || self.kind(node) != Kind::Pack {
                open.extend(self.args(node));
            }
            open.extend(more(node));
        }
        found
    }

    /// Whether it is a load, or a pack of loads that always run.
    pub fn is_load(&self, node: Node) -> bool {
        let Key { kind, args, .. } = &self.entry(node).key;
        let is_plain = |&arg: &Node| matches!(self.kind(arg), Kind::Load(_)) && self.entry(arg).key.args.is_empty();
        matches!(kind, Kind::Load(_)) || (*kind == Kind::Pack && args.iter().all(is_plain))
    }

    /// The location of each member of a node that [`Self::is_load`].
    pub fn locations(&self, node: Node) -> Vec<usize> {
        match self.kind(node) {
            Kind::Load(location) => vec![location],
            _ => self.args(node).iter().flat_map(|&member| self.locations(member)).collect(),
        }
    }

    pub fn constant(&mut self, ty: Type, number: i64) -> Node {
        let number = if ty.is_int() { ty.sign_extend(number) } else { number };
        self.node(Kind::Constant(number), ty, &[])
    }

    pub fn operation(&mut self, opcode: Opcode, args: &[Node]) -> Node {
        self.node(Kind::Operation(opcode), self.ty(args[0]), args)
    }

    pub fn with_constant(&mut self, opcode: Opcode, a: Node, number: i64) -> Node {
        let b = self.constant(self.ty(a), number);
        self.operation(opcode, &[a, b])
    }

    /// An integer as one of another width.
    pub fn resize(&mut self, node: Node, ty: Type, is_signed: bool) -> Node {
        let (from, args) = (self.ty(node), self.args(node));
        let is_cut = ty.bits() < from.bits();
        match self.kind(node) {
            _ if from == ty => node,
            Kind::Constant(number) if is_signed => self.constant(ty, number),
            Kind::Constant(number) => self.constant(ty, from.zero_extend(number) as i64),
            kind @ (Kind::Outside(_) | Kind::Counter(_)) if is_cut => {
                let range = Range::wrapping(ty, self.bounds(node, true));
                self.leaf(kind, ty, range)
            }
            Kind::Convert { is_signed } if is_cut && self.ty(args[0]).is_int() => self.resize(args[0], ty, is_signed),
            Kind::Select if self.number(args[1]).is_some() && self.number(args[2]).is_some() => {
                let [then, otherwise] = [args[1], args[2]].map(|arm| self.resize(arm, ty, is_signed));
                self.node(Kind::Select, ty, &[args[0], then, otherwise])
            }
            Kind::Pack if self.is_uniform(node) => {
                let members: Nodes = args.iter().map(|&member| self.resize(member, ty, is_signed)).collect();
                self.node(Kind::Pack, ty, &members)
            }
            _ => self.node(Kind::Convert { is_signed: is_signed && !is_cut }, ty, &[node]),
        }
    }

    pub fn node(&mut self, kind: Kind, ty: Type, args: &[Node]) -> Node {
        let range = self.range_of(kind, ty, args);
        self.add(Key { kind, ty, args: Nodes::from_slice(args) }, range)
    }

    /// A node without arguments, of which something is known.
    pub fn leaf(&mut self, kind: Kind, ty: Type, range: Range) -> Node {
        self.add(Key { kind, ty, args: Nodes::new() }, range)
    }

    fn add(&mut self, key: Key, range: Range) -> Node {
        if let Some(&node) = self.known.get(&key) {
            return node;
        }
        let varies = matches!(key.kind, Kind::Counter(_) | Kind::Carried(_) | Kind::Load(_) | Kind::Unknown(_));
        let is_uniform = !varies && key.args.iter().all(|&arg| self.is_uniform(arg));
        let own = if let Kind::Carried(index) = key.kind { 1 << index } else { 0 };
        let carried = key.args.iter().fold(own, |all, &arg| all | self.entry(arg).carried);
        let node = Node(self.entries.len() as u32);
        self.known.insert(key.clone(), node);
        self.entries.push(Entry { key, range, is_uniform, carried });
        node
    }
}

fn bounds(range: Range, is_signed: bool) -> (i128, i128) {
    if is_signed { range.as_signed() } else { range.as_unsigned() }
}

/// The least and the most that a type holds.
pub fn limits(ty: Type, is_signed: bool) -> (i128, i128) {
    bounds(Range::full(ty), is_signed)
}
