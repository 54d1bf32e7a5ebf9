//! The SSA builder on seeded random graphs, most of which have cycles with several entries.

use gantry_ir::ssa::{Builder, Code};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Value {
    Zero,
    AssignedIn(usize),
    ParameterOf(usize),
}

struct Graph {
    predecessors: Vec<Vec<usize>>,
    /// For a block with a parameter, what each predecessor passes.
    arguments: Vec<Option<Vec<Value>>>,
}

impl Code for Graph {
    type Value = Value;

    fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.predecessors[block].iter().copied()
    }

    fn predecessor_count(&self, block: usize) -> usize {
        self.predecessors[block].len()
    }

    fn parameter_count(&self, _: usize) -> usize {
        0
    }

    fn add_parameter(&mut self, block: usize) -> Value {
        Value::ParameterOf(block)
    }

    fn pass(&mut self, block: usize, arguments: &[Value]) {
        self.arguments[block] = Some(arguments.to_vec());
    }

    fn zero(&mut self) -> Value {
        Value::Zero
    }

    fn load_at_start(&mut self, _: usize) -> Value {
        unreachable!("no block is crowded")
    }

    fn store_at_end(&mut self, _: usize, _: Value) {
        unreachable!("no block is crowded")
    }
}

impl Graph {
    /// Block 0 is the entry, and leads to every other.
    fn random(random: &mut fastrand::Rng, count: usize) -> Graph {
        let mut predecessors = vec![Vec::new(); count];
        for (block, sources) in predecessors.iter_mut().enumerate().skip(1) {
            sources.push(random.usize(block.saturating_sub(3)..block));
            sources.extend((0..random.usize(0..3)).map(|_| random.usize(0..count)));
        }
        Graph { predecessors, arguments: vec![None; count] }
    }

    /// The blocks at whose end the variable was last set, on the ways to the start of a block that avoid `cut`.
    fn origins(&self, block: usize, assigning: &[usize], cut: Option<usize>) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), self.predecessors[block].clone());
        let is_origin = |block: &usize| *block == 0 || assigning.contains(block);
        while let Some(next) = pending.pop() {
            if Some(next) != cut && next != block && seen.insert(next) && !is_origin(&next) {
                pending.extend(&self.predecessors[next]);
            }
        }
        let assigns_itself = assigning.contains(&block)
            && seen
                .iter()
                .chain([&block])
                .any(|&on_way| (on_way == block || !is_origin(&on_way)) && self.predecessors[on_way].contains(&block));
        seen.into_iter().filter(is_origin).chain(assigns_itself.then_some(block)).collect()
    }
}

#[test]
fn each_read_gets_the_last_assignment_and_no_parameter_is_needless() {
    let mut builder = Builder::default();
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(2..24);
        let mut graph = Graph::random(&mut random, count);
        let assigning: Vec<usize> = (0..count).filter(|_| random.usize(0..6) == 0).collect();
        let writes: Vec<_> = assigning.iter().map(|&block| (block, Value::AssignedIn(block))).collect();
        let reads: Vec<usize> = (0..count).collect();
        let at_start = builder.resolve(&mut graph, &writes, &reads).to_vec();

        let at_end = |block: usize| if assigning.contains(&block) { Value::AssignedIn(block) } else { at_start[block] };
        assert_eq!(at_start[0], Value::Zero);
        for (block, &found) in at_start.iter().enumerate().skip(1) {
            let arriving: Vec<Value> = graph.predecessors(block).map(at_end).collect();
            let Some(arguments) = &graph.arguments[block] else {
                assert!(arriving.iter().all(|&value| value == found), "seed {seed}, block {block}");
                continue;
            };
            assert_eq!((found, arguments), (Value::ParameterOf(block), &arriving), "seed {seed}");
            // By Menger's theorem, two ways that share no block lead here unless one block lies on them all.
            let is_cut_off = |cut: usize| graph.origins(block, &assigning, Some(cut)).is_empty();
            assert!(!(0..count).filter(|&cut| cut != block).any(is_cut_off), "seed {seed}, block {block}");
        }
    }
}
