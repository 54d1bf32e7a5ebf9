//! The optimization levels.

use gantry_plugin::Registry;

const CLEANUP: &str = "simplify, simplify-cfg, dce";

const O0: &str = "@start, @end, regalloc(kind=single-pass)";

const O1: &str = "
    @start, dead-symbols,
    bottom-up(
        inline(size=4, hinted=40), library-calls, simplify, sroa, if-changed(simplify), simplify-cfg, gvn, loads,
        thread-jumps(size=2), cleanup, infer-attributes
    ),
    dead-symbols, resolve-builtins, @scalar,
    rotate, licm, widen-counters, @loops,
    dead-stores, if-convert, cleanup, gvn, sink, widen-loads,
    dead-symbols, @end, regalloc(kind=greedy), machine(goal=speed)";

const O2: &str = "
    @start, dead-symbols, constant-globals, constant-arguments,
    bottom-up(inline, scalar-passes, tail-recursion, infer-attributes),
    dead-symbols, constant-arguments, resolve-builtins, @scalar,
    switch-tables, merge-loads, rotate, cleanup, unroll, if-changed(scalar-passes),
    licm, gvn, loads, sink-stores, ranges, if-convert, widen-counters, cleanup, licm, @loops,
    loop-idioms, delete-loops, vectorize, strength-reduce,
    final-passes, dead-symbols, @end, regalloc(kind=greedy), machine(goal=speed)";

const O3: &str = "
    @start, dead-symbols, constant-globals, constant-arguments,
    bottom-up(inline(size=40, hinted=200), scalar-passes, tail-recursion, infer-attributes),
    dead-symbols, constant-arguments, resolve-builtins, @scalar,
    switch-tables, merge-loads, rotate, cleanup, repeat(2, unroll(size=160), if-changed(scalar-passes)),
    licm, unswitch, if-changed(cleanup), gvn, loads, sink-stores, ranges, if-convert, widen-counters, cleanup, licm, @loops,
    loop-idioms, delete-loops, vectorize(checks=6), strength-reduce,
    final-passes, dead-symbols, @end, regalloc(kind=greedy), machine(goal=speed)";

const OS: &str = "
    @start, dead-symbols, constant-globals, constant-arguments,
    bottom-up(inline(size=0, hinted=2), library-calls, simplify, sroa, cleanup, gvn, loads(partial=false), ranges, thread-jumps(size=0), cleanup,
        dead-stores, tail-recursion, infer-attributes),
    dead-symbols, constant-arguments, resolve-builtins, @scalar,
    switch-tables, merge-loads, rotate(size=2), cleanup, licm, @loops, loop-idioms, delete-loops, if-convert,
    cleanup, gvn, merge-stores, sink, widen-loads, sibling-calls, dead-symbols, @end, regalloc(kind=greedy), machine(goal=size)";

const SCALAR_PASSES: &str = "
    library-calls, simplify, sroa, if-changed(simplify), sccp, simplify-cfg, gvn, loads, if-changed(simplify, gvn), ranges,
    thread-jumps, cleanup, dead-stores";

const FINAL_PASSES: &str = "
    simplify, gvn, ranges(extensions), thread-jumps, dead-stores, merge-stores, cleanup, sink, widen-loads, sibling-calls";

pub fn register(registry: &mut Registry) {
    registry.pipeline("O0", "Compiles as fast as possible, for debugging", O0);
    registry.pipeline("O1", "The optimizations that cost least", O1);
    registry.pipeline("O2", "Fast code", O2);
    registry.pipeline("O3", "Fast code, with more inlining and more copies of loops", O3);
    registry.pipeline("Os", "Small code", OS);
    registry.pipeline("cleanup", "Tidies up after another pass", CLEANUP);
    registry.pipeline("scalar-passes", "Simplifies a function after inlining or unrolling", SCALAR_PASSES);
    registry.pipeline("final-passes", "Prepares a function for code generation", FINAL_PASSES);
}
