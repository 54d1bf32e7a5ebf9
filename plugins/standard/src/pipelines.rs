//! The optimization levels, and the pipelines that they share.

use gantry_plugin::Registry;

/// Each pipeline's name, description and steps.
const PIPELINES: &[[&str; 3]] = &[
    ["O0", "Compiles as fast as possible, for debugging", "@start, at-link(@lto), @sanitize, @end, regalloc(kind=single-pass)"],
    [
        "O1",
        "The optimizations that cost least",
        "@start, dead-symbols,
         bottom-up(inline(size=2, hinted=24), library-calls, simplify, sroa, if-changed(simplify), simplify-cfg, infer-attributes),
         dead-symbols, resolve-builtins, if-changed(library-calls, simplify, sroa, cleanup), at-link(lto(inline.size=2, inline.hinted=24, specialize.size=0)), @scalar,
         compose-tables, thread-jumps(size=0), rotate, if-changed(simplify-cfg), gvn, loads(partial=false), licm, widen-counters, @sanitize, @loops,
         if-convert, cleanup, contract, sink, delay-updates, widen-loads,
         dead-symbols, @end, regalloc(kind=greedy), machine(goal=speed)",
    ],
    [
        "O2",
        "Fast code",
        "@start, promote-calls, module-passes,
         bottom-up(inline, scalar-passes, inline(once=false), if-changed(scalar-passes), tail-recursion, infer-attributes),
         module-passes, resolve-builtins, if-changed(scalar-passes), at-link(lto(inline.looped=96)),
         inline-recursion, if-changed(scalar-passes), inline-partly, @scalar,
         control-passes, rotate, cleanup, unroll, if-changed(scalar-passes, unroll(size=0), if-changed(cleanup)),
         loop-passes, @sanitize, @loops, interchange, if-changed(cleanup, licm, sink-stores), unroll-and-jam(size=64), if-changed(cleanup, licm, gvn),
         loop-idioms, delete-loops, vectorize, if-changed(simplify), strength-reduce,
         final-passes, dead-symbols, align-arrays, @end, regalloc(kind=greedy), machine(goal=speed)",
    ],
    [
        "O3",
        "Fast code, with more inlining and more copies of loops",
        "@start, promote-calls, module-passes,
         bottom-up(
             inline(size=40, hinted=200), scalar-passes, inline(size=40, hinted=200, once=false), if-changed(scalar-passes),
             tail-recursion, infer-attributes),
         module-passes, resolve-builtins, if-changed(scalar-passes), at-link(lto(inline.size=40, inline.hinted=200, inline.looped=160, specialize.size=2000, specialize.growth=10)),
         inline-recursion, if-changed(scalar-passes), inline-partly, @scalar,
         control-passes, rotate, cleanup, repeat(2, unroll(size=160), if-changed(scalar-passes)),
         licm, unswitch, if-changed(scalar-passes), unit-strides, if-changed(cleanup),
         loop-passes, @sanitize, @loops, nest-passes, wide-indices, if-changed(cleanup, gvn), loop-idioms, delete-loops, vectorize(checks=12, size=400, thorough),
         if-changed(cleanup), pack-stores(thorough), strength-reduce, unroll-partly, if-changed(simplify),
         final-passes, dead-symbols, align-arrays, @end, regalloc(kind=greedy), machine(goal=speed)",
    ],
    [
        "Os",
        "Small code",
        "@start, module-passes,
         bottom-up(
             inline(size=0, hinted=2), library-calls, simplify, sroa, if-changed(simplify), simplify-cfg,
             gvn, loads(partial=false), thread-jumps(size=0), cleanup, tail-recursion, infer-attributes),
         module-passes, resolve-builtins, if-changed(library-calls, simplify, sroa, cleanup),
         at-link(lto(inline.size=0, inline.hinted=2, specialize.size=0, thread-jumps.size=0, loads.partial=false)), @scalar,
         switch-tables, compose-tables, merge-loads, sccp, ranges(extensions), thread-jumps(size=0), rotate(size=2), cleanup, licm, @sanitize, @loops,
         loop-idioms, delete-loops, common-stores, if-convert(size=2), simplify, gvn, loads(partial=false), dead-stores, merge-stores, cleanup,
         remainders, contract, sink, delay-updates, widen-loads, sibling-calls, dead-symbols, @end, regalloc(kind=greedy), machine(goal=size)",
    ],
    [
        "lto",
        "With -flto, optimizes the whole program at the link",
        "@lto, dead-symbols, promote-calls, constant-globals, constant-arguments, specialize, constant-arguments,
         bottom-up(simplify, if-changed(scalar-passes), inline, if-changed(scalar-passes), infer-attributes),
         module-passes",
    ],
    [
        "Og",
        "The optimizations that hide no variable and move no statement",
        "@start, dead-symbols, resolve-builtins, simplify, loads(partial=false), if-changed(simplify), simplify-cfg, at-link(@lto),
         @sanitize, dce, dead-symbols, @end, regalloc(kind=greedy), machine(goal=debugging)",
    ],
    ["cleanup", "Tidies up after another pass", "simplify, simplify-cfg, dce"],
    ["module-passes", "Uses what the whole module shows", "dead-symbols, constant-globals, constant-arguments"],
    [
        "scalar-passes",
        "Simplifies a function after inlining or copying",
        "library-calls, simplify, sroa, if-changed(simplify), simplify-cfg, gvn, loads, if-convert(size=0), thread-jumps, cleanup",
    ],
    [
        "control-passes",
        "Removes the branches that values and tables decide",
        "switch-tables, compose-tables, merge-loads, sccp, ranges, thread-jumps",
    ],
    [
        "loop-passes",
        "Empties rotated loops of what is invariant, and of short branches",
        "licm, if-changed(gvn, loads), sink-stores, common-stores, if-convert, if-changed(simplify, simplify-cfg),
         widen-counters, if-changed(simplify, gvn, licm)",
    ],
    [
        "nest-passes",
        "Reorders nests of loops for the cache, the registers and the vectorizer",
        "separate-arrays, if-changed(licm, sink-stores, cleanup),
         interchange, if-changed(cleanup, licm, sink-stores), unroll-and-jam, if-changed(cleanup, licm, gvn, simplify)",
    ],
    [
        "final-passes",
        "Prepares a function for code generation",
        "gvn, partial-redundancy, loads(carried), ranges(extensions), dead-stores, merge-stores, pack-stores, cleanup,
         order-switches, remainders, contract, reassociate, regroup-extremes, if-changed(dce), sink, delay-updates, widen-loads, sibling-calls",
    ],
];

pub fn register(registry: &mut Registry) {
    PIPELINES.iter().for_each(|[name, description, steps]| registry.pipeline(name, description, steps));
}
