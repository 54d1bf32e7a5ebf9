//! An order of a round's loads and stores that keeps every dependence, and the tests that rule out the doubtful ones.
//!
//! A load can nearly always come before a store that may overwrite it, so only what may follow a store needs a test.

use super::plan::Plan;
use super::recipe::Recipe;
use crate::vectors::Outcome;
use crate::vectors::graph::Node;
use gantry_plugin::*;

pub struct Schedule {
    /// The index of each store, with the loads that must come before it.
    pub steps: Vec<(usize, Vec<Node>)>,
    pub tests: Tests,
    /// Whether, given the tests, what follows a store can touch its bytes only through the same stream.
    pub stays_in_streams: bool,
    /// For each stream, whether the loop may store to what it loads there.
    pub is_changed: Vec<bool>,
}

#[derive(Default)]
pub struct Tests {
    gaps: Vec<Gap>,
    checks: Vec<Check>,
    /// Pairs that must not meet at all, where the number of iterations is known only when the loop starts.
    walks: Vec<[Walk; 2]>,
}

/// The bytes from `least` to `end` after an address that moves by a constant step.
struct Walk {
    start: Sum,
    step: i64,
    least: i64,
    end: i64,
}

impl Walk {
    fn of(access: &MemoryAccess, id: Loop) -> Option<Walk> {
        let address = access.address.as_ref().filter(|address| address.offset().unsigned_abs() < 1 << 60)?;
        let (step, least) = (address.stride(id).constant()?, address.offset());
        Some(Walk { start: address.start().moved(-least), step, least, end: least + i64::from(access.size) })
    }

    fn is_near(&self, other: &Walk) -> bool {
        self.start == other.start && self.step == other.step && self.least.abs_diff(other.least) < 2048
    }

    /// Builds the lowest address that it touches, and the end of the highest.
    fn build(&self, build: &mut Builder, repeats: Value) -> [Value; 2] {
        let [first, end] = [self.least, self.end].map(|offset| build.sum(&self.start.moved(offset)));
        let travel = build.binary_imm(Opcode::Imul, repeats, self.step);
        if self.step < 0 { [build.iadd(first, travel), end] } else { [first, build.iadd(end, travel)] }
    }
}

/// The distance between two accesses that move alike, which must not lie within these bounds.
struct Gap {
    distance: Sum,
    least: i64,
    most: i64,
}

impl Schedule {
    pub fn of(plan: &Plan, recipe: &Recipe, factor: usize) -> Outcome<Schedule> {
        let group_of = |location: usize| plan.groups.iter().position(|group| group.contains(&location));
        // Locations with the stores that they are read before, and after; stores with those that they come after.
        let (mut read_before, mut read_after, mut stored_after) = (Vec::new(), Vec::new(), Vec::new());
        read_before
            .extend(plan.groups.iter().enumerate().flat_map(|(store, group)| group.iter().map(move |&it| (it, store))));
        let (mut tests, mut stays_in_streams) = (Tests::default(), true);
        let mut is_changed = vec![false; plan.body.streams.len()];
        for dependence in &plan.dependences.dependences {
            let (source, sink) = (plan.body.accesses[dependence.source], plan.body.accesses[dependence.sink]);
            let stream = plan.body.locations[sink.location].stream;
            if !dependence.distances[0].meets(0, factor as i64 - 1) {
                is_changed[stream] = true;
                continue;
            }
            if !plan.dependences.accesses[dependence.source].writes {
                read_before
                    .extend(group_of(sink.location).filter(|_| source.loads).map(|store| (source.location, store)));
                continue;
            }
            let is_forwarded = dependence.distances[0].most == 0 || !sink.loads;
            if (source.location == sink.location && is_forwarded) || tests.rule_out(plan, dependence, factor) {
                continue;
            }
            is_changed[stream] = true;
            stays_in_streams &= plan.body.locations[source.location].stream == stream;
            stays_in_streams &= plan.stride(source.location).is_some();
            let store = group_of(source.location).expect("a written location is in a group");
            read_after.extend(sink.loads.then_some((sink.location, store)));
            stored_after
                .extend(group_of(sink.location).filter(|&own| sink.stores && own != store).map(|own| (own, store)));
        }

        let graph = &recipe.graph;
        let is_listed = |list: &[(usize, usize)], load: Node, store: usize| {
            graph.locations(load).iter().any(|&it| list.contains(&(it, store)))
        };
        let loads_among =
            |nodes: &[Node]| nodes.iter().copied().filter(|&node| graph.is_load(node)).collect::<Vec<_>>();
        let (loads, count) = (loads_among(&recipe.nodes), recipe.stores.len());
        let mut waiting = Vec::new();
        for (index, store) in recipe.stores.iter().enumerate() {
            let earlier: Vec<Node> =
                loads.iter().copied().filter(|&load| is_listed(&read_before, load, index)).collect();
            let roots: Vec<Node> = earlier.iter().copied().chain([store.value]).chain(store.mask).collect();
            let needed = loads_among(&recipe.cone(&roots));
            let is_awaited = |&other: &usize| {
                stored_after.contains(&(index, other)) || needed.iter().any(|&load| is_listed(&read_after, load, other))
            };
            waiting.push((index, earlier, (0..count).filter(is_awaited).collect::<Vec<_>>()));
        }
        let mut steps: Vec<(usize, Vec<Node>)> = Vec::new();
        while !waiting.is_empty() {
            let is_done = |store: &usize| steps.iter().any(|step| step.0 == *store);
            let ready = waiting.iter().position(|(.., awaited)| awaited.iter().all(is_done));
            let (store, earlier, _) =
                waiting.remove(ready.ok_or("an iteration depends on memory that a recent one touches")?);
            steps.push((store, earlier));
        }
        Ok(Schedule { steps, tests, stays_in_streams, is_changed })
    }
}

impl Tests {
    pub fn count(&self) -> usize {
        self.gaps.len() + self.checks.len() + self.walks.len()
    }

    /// Adds the tests that show a dependence not to exist within a round, if there are any.
    fn rule_out(&mut self, plan: &Plan, dependence: &Dependence, factor: usize) -> bool {
        let [source, sink] = [dependence.source, dependence.sink].map(|index| &plan.dependences.accesses[index]);
        let (Some(from), Some(to)) = (&source.address, &sink.address) else { return false };
        let (gap, stride) = (to.minus(from), from.stride(plan.id).constant().filter(|by| by.unsigned_abs() < 1 << 32));
        let moves_alike = gap.stride(plan.id).constant() == Some(0) && gap.offset().unsigned_abs() < 1 << 60;
        let Some(stride) = stride.filter(|_| moves_alike && gap.constant().is_none()) else {
            dependence.checks.iter().for_each(|check| check.clone().add_to(&mut self.checks));
            return !dependence.checks.is_empty() || self.keep_apart([source, sink], plan.id).is_some();
        };
        let iterations = dependence.distances[0];
        let travels = [iterations.least.max(0), iterations.most.min(factor as i64 - 1)].map(|count| count * stride);
        let least = 1 - i64::from(sink.size) - travels[0].max(travels[1]) - gap.offset();
        let most = i64::from(source.size) - 1 - travels[0].min(travels[1]) - gap.offset();
        let distance = gap.moved(-gap.offset());
        for (distance, least, most) in [(distance.clone(), least, most), (distance.scaled(-1), -most, -least)] {
            let is_near = |known: &&mut Gap| known.distance == distance && known.least.abs_diff(least) < 2048;
            if let Some(known) = self.gaps.iter_mut().find(is_near) {
                (known.least, known.most) = (known.least.min(least), known.most.max(most));
                return true;
            }
        }
        self.gaps.push(Gap { distance, least, most });
        true
    }

    fn keep_apart(&mut self, [source, sink]: [&MemoryAccess; 2], id: Loop) -> Option<()> {
        let (a, b) = (Walk::of(source, id)?, Walk::of(sink, id)?);
        if a.start == b.start {
            return None;
        }
        for pair in [[&a, &b], [&b, &a]] {
            if let Some(known) =
                self.walks.iter_mut().find(|known| known[0].is_near(pair[0]) && known[1].is_near(pair[1]))
            {
                for (known, walk) in known.iter_mut().zip(pair) {
                    (known.least, known.end) = (known.least.min(walk.least), known.end.max(walk.end));
                }
                return Some(());
            }
        }
        self.walks.push([a, b]);
        Some(())
    }

    /// Builds, before `at`, whether they all pass and `condition` holds.
    pub fn build(&self, f: &mut Function, at: Inst, repeats: Value, mut condition: Value) -> Value {
        let mut build = f.before(at);
        for gap in &self.gaps {
            let excess = build.sum(&gap.distance.moved(-gap.least));
            let is_apart = build.icmp_imm(IntCC::Ugt, excess, gap.most - gap.least);
            condition = build.band(condition, is_apart);
        }
        for check in &self.checks {
            let holds = build.check(check);
            condition = build.band(condition, holds);
        }
        for pair in &self.walks {
            let [a, b] = pair.each_ref().map(|walk| walk.build(&mut build, repeats));
            let (is_below, is_above) = (build.icmp(IntCC::Ule, a[1], b[0]), build.icmp(IntCC::Ule, b[1], a[0]));
            let is_apart = build.bor(is_below, is_above);
            condition = build.band(condition, is_apart);
        }
        condition
    }
}
