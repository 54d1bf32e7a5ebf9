//! A plan in the operations that the target's vectors have.

use super::plan::Plan;
use super::roles::Role;
use crate::vectors::emit::Store;
use crate::vectors::graph::{ALWAYS, Graph, Kind, Node, Nodes, Packer};
use crate::vectors::narrow::{Narrower, wider};
use crate::vectors::totals::{self, Addend};
use crate::vectors::{Outcome, UNSUPPORTED, is_element, size};
use gantry_plugin::*;

/// The most vectors that one value may take.
const MOST_PARTS: usize = 8;

pub struct Recipe {
    pub graph: Graph,
    /// One for each of the plan's groups.
    pub stores: Vec<Store>,
    /// For each parameter that is a total, what joins it.
    pub addends: Vec<Vec<Addend>>,
    /// Or else what joins all the totals, which are then its members.
    pub joint: Option<Vec<Addend>>,
    /// For each other one that is no counter, its next value. A selection has one more: its iteration, from 1.
    pub nexts: Vec<Option<Node>>,
    /// The mask of the iterations that leave the loop.
    pub leaves: Option<Node>,
    /// Every node in use.
    pub nodes: Vec<Node>,
    /// The bytes of a vector.
    pub width: usize,
}

impl Recipe {
    /// `packs` says whether neighbours that compute alike share vectors, or are interleaved only to be stored.
    pub fn of(f: &Function, plan: &Plan, packs: bool) -> Outcome<Recipe> {
        let mut graph = plan.body.graph.clone();
        let is_readable = plan.body.locations.iter().map(|location| location.is_certain).collect();
        let mut narrower = Narrower::new(f, &mut graph, is_readable);
        let stores =
            plan.groups.iter().map(|group| store(&mut narrower, plan, group, packs)).collect::<Outcome<_>>()?;
        let joint = plan.joint_totals().filter(|_| packs).and_then(|all| totals::joint_addends(&mut narrower, &all));
        let (mut addends, mut nexts) = (Vec::new(), Vec::new());
        for (role, &next) in plan.roles.iter().zip(&plan.body.nexts) {
            addends.push(if let (Role::Total(total), None) = (role, &joint) {
                totals::addends(&mut narrower, total, packs)
            } else {
                Vec::new()
            });
            nexts.push(matches!(role, Role::Previous | Role::Selected).then(|| narrower.whole(next)));
        }
        if let Some(selection) = plan.selection {
            let selected = plan.carried().filter(|&index| matches!(plan.roles[index], Role::Selected));
            let ty =
                selected.fold(Type::I32, |ty, index| wider(ty, narrower.graph.ty(plan.body.nexts[index]).as_int()));
            let kinds = [Kind::Counter(plan.roles.len()), Kind::Carried(plan.roles.len())];
            let [now, earlier] = kinds.map(|kind| narrower.graph.node(kind, ty, &[]));
            let next = narrower.graph.select(selection.condition, now, earlier);
            nexts.push(Some(narrower.whole(next)));
        }
        let leaves = plan.is_search().then(|| narrower.natural_mask(plan.body.leaves));
        let mut recipe = Recipe { graph, stores, addends, joint, nexts, leaves, nodes: Vec::new(), width: 0 };
        recipe.nodes = recipe.cone(&recipe.roots());
        let graph = &recipe.graph;
        if graph.is_exhausted
            || recipe
                .nodes
                .iter()
                .any(|&node| matches!(graph.kind(node), Kind::Unknown(_)) || !is_element(graph.ty(node)))
        {
            return Err(UNSUPPORTED);
        }
        let widths = recipe.nodes.iter().map(|&node| f.vector_width(graph.ty(node)) as usize);
        recipe.width = widths.min().ok_or("it computes nothing")?;
        Ok(recipe)
    }

    fn roots(&self) -> Vec<Node> {
        let stored = self.stores.iter().flat_map(|store| [store.value].into_iter().chain(store.mask));
        let added = self.addends.iter().chain(&self.joint).flatten().flat_map(Addend::nodes);
        stored.chain(added).chain(self.nexts.iter().flatten().copied()).chain(self.leaves).collect()
    }

    /// Some nodes, and all that they need from this iteration and from earlier ones.
    pub fn cone(&self, roots: &[Node]) -> Vec<Node> {
        self.graph
            .cone(roots, |node| if let Kind::Carried(index) = self.graph.kind(node) { self.nexts[index] } else { None })
    }

    /// How many iterations fill a vector with the value that takes least room.
    pub fn natural_factor(&self) -> usize {
        let (mut members, mut least, mut most) = (rustc_hash::FxHashMap::default(), usize::MAX, 1);
        let mut nodes = self.nodes.clone();
        nodes.sort_unstable();
        for node in nodes {
            let (args, is_pack) = (self.graph.args(node), self.graph.kind(node) == Kind::Pack);
            let own = if is_pack {
                args.len()
            } else {
                args.iter().filter_map(|arg| members.get(arg).copied()).max().unwrap_or(1)
            };
            members.insert(node, own);
            if !self.graph.is_uniform(node) {
                let bytes = size(self.graph.ty(node)) << own.trailing_zeros();
                (least, most) = (least.min(bytes), most.max(bytes));
            }
        }
        let stored =
            self.stores.iter().map(|store| size(self.graph.ty(store.value)) << store.locations.len().trailing_zeros());
        let least = stored.fold(least, usize::min);
        (self.width / least).min(MOST_PARTS * self.width / most).max(1)
    }
}

fn store(narrower: &mut Narrower, plan: &Plan, group: &[usize], packs: bool) -> Outcome<Store> {
    let writes = group.iter().filter_map(|&location| plan.body.writes[location]);
    let (values, conditions): (Nodes, Nodes) = writes.unzip();
    let (ty, condition) = (narrower.graph.ty(values[0]), conditions[0]);
    let values: Nodes = values.into_iter().map(|value| narrower.graph.given(value, condition)).collect();
    let value = match values[..] {
        [only] => narrower.whole(only),
        _ if packs => {
            let packed = Packer::new(narrower.graph, None).pack(&values).ok_or(UNSUPPORTED)?;
            narrower.whole(packed)
        }
        _ => {
            let members: Nodes = values.iter().map(|&value| narrower.whole(value)).collect();
            narrower.graph.node(Kind::Pack, ty, &members)
        }
    };
    let mut mask = (condition != ALWAYS).then(|| narrower.mask_for(condition, ty));
    if group.len() > 1 {
        mask = mask.map(|mask| narrower.graph.node(Kind::Pack, ty.as_int(), &vec![mask; group.len()]));
    }
    Ok(Store { locations: group.to_vec(), value, mask })
}
