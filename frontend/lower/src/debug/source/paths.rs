//! The path of an access: the variable that it starts from, its steps, and its text.

use super::Recorder;
use crate::function::Origin;
use gantry_ir::source::{Path, Step, StepKind};
use gantry_source::Name;
use gantry_syntax::tree::{ExprId, ExprKind, FieldId, LocalId};
use gantry_syntax::types::Type;
use gantry_syntax::{EntityRef, TranslationUnit};

/// Each step of a chain such as `p->next->next` is an access too, so whole paths would take quadratic room.
const MOST_STEPS: usize = 16;

/// A step, in the tree's terms.
struct Link {
    way: Way,
    from: Type,
    to: Type,
}

enum Way {
    Member(FieldId),
    Element(Index),
    Dereference(Option<Index>),
    Cast,
}

#[derive(Clone, Copy)]
enum Index {
    Number(i128),
    Value(ExprId),
    /// Nothing that is worth spelling out.
    Other,
}

/// What a path starts from.
#[derive(Clone, Copy)]
enum Root {
    Local(LocalId),
    Expr(ExprId),
}

impl Recorder<'_> {
    /// `None` if the source has no name for any of it.
    pub(super) fn path(&mut self, origin: Origin) -> Option<u32> {
        let tree = self.tree;
        let (root, links) = match origin {
            Origin::Place(place) => follow(tree, place, Vec::new()),
            Origin::Pointee(pointer) => {
                let mut links = Vec::new();
                let place = dereference(tree, pointer, tree.types.pointee(tree[pointer].ty)?, &mut links);
                follow(tree, place, links)
            }
            Origin::Within { local, offset, size } => (Root::Local(local), descend(tree, tree[local].ty, offset, size)),
        };
        let (declaration, root_type) = match root {
            Root::Local(id) => (tree[id].name.map(|_| self.local(id)), tree[id].ty),
            Root::Expr(expr) if let ExprKind::Global(id) = tree[expr].kind => (self.global(id), tree[expr].ty),
            Root::Expr(expr) => (None, tree[expr].ty),
        };
        if declaration.is_none() && links.is_empty() {
            return None;
        }
        let path = Path {
            text: self.text(root, &links, true),
            ty: self.describer.type_ref(links.last().map_or(root_type, |link| link.to)),
            root: declaration,
            steps: links.iter().map(|link| self.step(link)).collect(),
        };
        let known = &mut self.facts.paths;
        Some(*self.paths.entry(path).or_insert_with_key(|path| {
            known.push(path.clone());
            known.len() as u32 - 1
        }))
    }

    fn step(&mut self, link: &Link) -> Step {
        let kind = match link.way {
            Way::Member(field) => self.member_index(field).map_or(StepKind::Cast, StepKind::Member),
            Way::Element(_) => StepKind::Element,
            Way::Dereference(_) => StepKind::Dereference,
            Way::Cast => StepKind::Cast,
        };
        let from = match kind {
            StepKind::Member(_) => self.describer.plain_type_ref(link.from),
            _ => self.describer.type_ref(link.from),
        };
        Step { kind, from, to: self.describer.type_ref(link.to) }
    }

    fn text(&self, root: Root, links: &[Link], spells_indices: bool) -> String {
        let mut text = self.root_text(root);
        // The stars that go before the text, unless an arrow takes the place of one.
        let mut stars = 0;
        for link in links {
            let (suffix, is_member) = match link.way {
                Way::Member(field) if let Some(name) = self.describer.name(self.tree[field].name) => (name, true),
                Way::Member(_) | Way::Cast => continue,
                Way::Dereference(None) => {
                    stars += 1;
                    continue;
                }
                Way::Element(index) | Way::Dereference(Some(index)) => {
                    (format!("[{}]", self.index_text(index, spells_indices)), false)
                }
            };
            let has_arrow = is_member && stars > 0;
            let outer_stars = std::mem::take(&mut stars) - usize::from(has_arrow);
            if outer_stars > 0 {
                text = format!("({}{text})", "*".repeat(outer_stars));
            }
            if is_member {
                text += if has_arrow { "->" } else { "." };
            }
            text += &suffix;
        }
        "*".repeat(stars) + &text
    }

    fn root_text(&self, root: Root) -> String {
        let tree = self.tree;
        let (name, suffix): (Option<Name>, _) = match root {
            Root::Local(id) => (tree[id].name, ""),
            Root::Expr(expr) => match tree[expr].kind {
                ExprKind::Global(id) => (tree[id].name, ""),
                ExprKind::Call { callee, .. } => (tree.direct_callee(callee).and_then(|id| tree[id].name), "()"),
                _ => (None, ""),
            },
        };
        self.describer.name(name).map_or("(...)".to_owned(), |name| name + suffix)
    }

    fn index_text(&self, index: Index, spells_places: bool) -> String {
        let value = match index {
            Index::Number(number) => return number.to_string(),
            Index::Value(value) => without_wrappers(self.tree, value),
            Index::Other => return "...".to_owned(),
        };
        match self.tree[value].kind {
            ExprKind::Load(place) | ExprKind::Update { place, .. } if spells_places => {
                let (root, links) = follow(self.tree, place, Vec::new());
                self.text(root, &links, false)
            }
            _ => "...".to_owned(),
        }
    }
}

/// The operand whose value an expression has, but for its type.
fn wrapped(kind: ExprKind) -> Option<ExprId> {
    match kind {
        ExprKind::Convert(inner) | ExprKind::Comma(_, inner) => Some(inner),
        ExprKind::Statements { value, .. } => value,
        _ => None,
    }
}

fn without_wrappers(tree: &TranslationUnit, mut value: ExprId) -> ExprId {
    while let Some(inner) = wrapped(tree[value].kind) {
        value = inner;
    }
    value
}

/// Walks from a place to its root, given the links that follow the place, the last one first.
fn follow(tree: &TranslationUnit, mut place: ExprId, mut links: Vec<Link>) -> (Root, Vec<Link>) {
    loop {
        let to = tree[place].ty;
        let (way, base) = match tree[place].kind {
            ExprKind::Local(id) => {
                links.reverse();
                return (Root::Local(id), links);
            }
            _ if links.len() >= MOST_STEPS => break,
            ExprKind::Member { base, field } => (Way::Member(field), base),
            ExprKind::Lane { base, index } => (Way::Element(index_of(tree, index, 1)), base),
            ExprKind::ComplexPart { base, imaginary } => (Way::Element(Index::Number(imaginary.into())), base),
            ExprKind::Deref(pointer) => {
                place = dereference(tree, pointer, to, &mut links);
                continue;
            }
            // A value that was read from a place, or has just been put there.
            ExprKind::Load(inner) | ExprKind::Assign { place: inner, .. } | ExprKind::Update { place: inner, .. } => {
                place = inner;
                continue;
            }
            _ => break,
        };
        links.push(Link { way, from: tree[base].ty, to });
        place = base;
    }
    links.reverse();
    (Root::Expr(place), links)
}

/// Adds the link that leads through a pointer to an object of type `to`, and gives where the link starts.
fn dereference(tree: &TranslationUnit, mut pointer: ExprId, mut to: Type, links: &mut Vec<Link>) -> ExprId {
    let (types, mut index) = (&tree.types, None);
    let is_array_of = |array, element| {
        types.is_array(array) && types.element(array).is_some_and(|own| types.plain(own) == types.plain(element))
    };
    loop {
        // A row of an array decays as a conversion of the pointer to it.
        if let Some(row) = types.pointee(tree[pointer].ty).filter(|&row| is_array_of(row, to)) {
            links.push(Link { way: Way::Element(index.take().unwrap_or(Index::Number(0))), from: row, to });
            to = row;
        }
        pointer = match tree[pointer].kind {
            ExprKind::PointerAdd { pointer, index: added, scale } => {
                let counts_objects = index.is_none() && u64::from(scale.unsigned_abs()) == types.size(to);
                index = Some(if counts_objects { index_of(tree, added, scale.signum()) } else { Index::Other });
                pointer
            }
            kind if let Some(inner) = wrapped(kind) => inner,
            _ => break,
        };
    }
    let ExprKind::AddressOf(place) = tree[pointer].kind else {
        links.push(Link { way: Way::Dereference(index), from: tree[pointer].ty, to });
        return pointer;
    };
    let from = tree[place].ty;
    if is_array_of(from, to) {
        links.push(Link { way: Way::Element(index.unwrap_or(Index::Number(0))), from, to });
    } else if index.is_some() || types.plain(from) != types.plain(to) {
        links.push(Link { way: Way::Cast, from, to });
    }
    place
}

fn index_of(tree: &TranslationUnit, index: ExprId, sign: i32) -> Index {
    match tree.constant(index) {
        Some(number) => Index::Number(number as i128 * i128::from(sign)),
        None if sign > 0 => Index::Value(index),
        None => Index::Other,
    }
}

/// The way to the smallest part of an object that holds these bytes. The members of a union all do, so it ends there.
fn descend(tree: &TranslationUnit, mut from: Type, mut offset: u64, size: u64) -> Vec<Link> {
    let (types, mut links) = (&tree.types, Vec::new());
    while links.len() < MOST_STEPS {
        let (way, to, start) = match (types.record(from), types.element(from)) {
            (Some(record), _) if !record.is_union => {
                let first = record.field_ids().next().map_or(0, FieldId::index);
                let fields = &types.fields.values().as_slice()[first..][..record.fields.len()];
                let Some(index) = fields.partition_point(|field| field.offset <= offset).checked_sub(1) else { break };
                if fields[index].bit_field.is_some() {
                    break;
                }
                (Way::Member(FieldId::new(first + index)), fields[index].ty, fields[index].offset)
            }
            (_, Some(element)) if let Some(index) = offset.checked_div(types.size(element)) => {
                (Way::Element(Index::Number(index.into())), element, index * types.size(element))
            }
            _ => break,
        };
        if offset - start + size > types.size(to) {
            break;
        }
        links.push(Link { way, from, to });
        (from, offset) = (to, offset - start);
    }
    links
}
