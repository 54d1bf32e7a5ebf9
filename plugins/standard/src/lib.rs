//! The standard passes and the `-O` pipelines, as a plugin that uses only the public SDK.
//!
//! Each pass is right on any valid function and in any order. None leaves work for a later one that correctness
//! depends on, and each takes time close to linear in the function's size or has a budget.

mod calls;
mod control;
mod loops;
mod memory;
mod pipelines;
mod profile;
mod sanitize;
mod scalar;
mod support;
mod vectors;

use gantry_plugin::{Pass, Registry, plugin};

const PASSES: &[fn() -> Pass] = &[
    scalar::simplify::pass,
    scalar::sccp::pass,
    scalar::gvn::pass,
    scalar::redundancy::pass,
    scalar::ranges::pass,
    scalar::reassociate::pass,
    scalar::extremes::pass,
    scalar::remainders::pass,
    scalar::contract::pass,
    scalar::delay_updates::pass,
    scalar::dce::pass,
    scalar::builtins::pass,
    memory::sroa::pass,
    memory::loads::pass,
    memory::dead_stores::pass,
    memory::merge_loads::pass,
    memory::merge_stores::pass,
    vectors::pack_stores::pass,
    vectors::align_arrays::pass,
    memory::widen_loads::pass,
    control::simplify_cfg::pass,
    control::thread_jumps::pass,
    control::if_convert::pass,
    control::switch_tables::pass,
    control::compose_tables::pass,
    control::common_stores::pass,
    control::sink::pass,
    loops::rotate::pass,
    loops::licm::pass,
    loops::sink_stores::pass,
    loops::widen::pass,
    loops::strength::pass,
    loops::unroll::pass,
    loops::partial::pass,
    loops::unswitch::pass,
    loops::nests::separate::pass,
    loops::nests::interchange::pass,
    loops::nests::jam::pass,
    loops::idioms::pass,
    loops::delete::pass,
    loops::vectorize::strides::pass,
    loops::vectorize::indices::pass,
    loops::vectorize::pass,
    calls::inline::pass,
    calls::inline_partly::pass,
    calls::inline_recursion::pass,
    calls::attributes::pass,
    calls::arguments::pass,
    calls::specialize::pass,
    calls::constant_globals::pass,
    calls::dead_symbols::pass,
    calls::library::pass,
    calls::tail_recursion::pass,
    calls::sibling::pass,
    sanitize::pass,
    profile::generate::pass,
    profile::read::pass,
    profile::promote::pass,
    profile::switches::pass,
];

fn register(registry: &mut Registry) {
    PASSES.iter().for_each(|pass| registry.add(pass()));
    pipelines::register(registry);
}

plugin!("standard", register);
