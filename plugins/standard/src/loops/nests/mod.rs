//! Passes over loops that hold other loops. They rest on the host's dependence analysis.

pub mod interchange;
pub mod jam;
mod lockstep;
pub mod separate;
mod strips;
mod totals;

use super::simple_loop::prepare;
use crate::support::heat::Heat;
use crate::support::values::calls_setjmp;
use gantry_plugin::*;

/// A larger nest is not copied.
const MOST_COST: usize = 400;

type Outcome<T> = Result<T, &'static str>;

/// A function's analyses, from before any nest was changed.
struct Context {
    loops: Loops,
    dominators: Dominators,
    aliasing: Aliasing,
}

impl Context {
    /// `None` if there is no nest.
    fn new(f: &mut Function) -> Option<Context> {
        let loops = f.loops();
        if calls_setjmp(f) || loops.all().all(|id| loops.is_innermost(id)) {
            return None;
        }
        Some(Context { loops: prepare(f), dominators: f.dominators(), aliasing: f.aliasing() })
    }

    /// The loops that hold others and are not cold, each before those within it.
    fn nests(&self, f: &Function) -> Vec<Loop> {
        let heat = Heat::of(f);
        let is_busy = |&block: &Block| !heat.is_idle(block);
        let is_nest = |&id: &Loop| {
            !self.loops.is_innermost(id)
                && !f.is_cold(self.loops.header(id))
                && self.loops.blocks(id).iter().any(is_busy)
        };
        self.loops.all().filter(is_nest).collect()
    }

    /// Whether one of two loops holds the other.
    fn overlap(&self, a: Loop, b: Loop) -> bool {
        self.loops.contains(a, self.loops.header(b)) || self.loops.contains(b, self.loops.header(a))
    }
}
