use crate::options::spec::{Spec, checked, flag, harmless, refused, switch};
use crate::options::{Level, Options};
use anyhow::{Context, Result, bail};
use gantry_ir::FunctionFlags;
use gantry_lower::StackProtector;

pub const SPECS: &[Spec] = &[
    checked("-O<0|1|2|3|s|g>", "Run this level's pipeline; -O is -O1, -Oz is -Os", set_level),
    switch("-f[no-]wrapv", "Make signed overflow wrap", set_wrapping),
    switch("-f[no-]strict-overflow", "Assume that it never happens", |o, on| set_wrapping(o, !on)),
    switch("-f[no-]trapv", "Make it stop the program", |o, on| {
        o.lowering.trapv = on;
        o.lowering.wrapv &= !on;
    }),
    switch("-f[no-]strict-aliasing", "Assume that different types do not alias", |o, on| {
        o.lowering.strict_aliasing = on
    }),
    switch("-f[no-]delete-null-pointer-checks", "Assume that a dereferenced pointer is not null", |o, on| {
        o.lowering.delete_null_pointer_checks = on;
    }),
    switch("-f[no-]jump-tables", "Use tables for switch", |o, on| o.lowering.jump_tables = on),
    switch("-f[no-]stack-protector", "Guard frames that hold character buffers", |o, on| {
        o.lowering.stack_protector = if on { StackProtector::Buffers } else { StackProtector::None };
    }),
    flag("-fstack-protector-strong", "Guard those with any array or addressed local", |o| {
        o.lowering.stack_protector = StackProtector::Strong;
    }),
    flag("-fstack-protector-all", "Guard all", |o| o.lowering.stack_protector = StackProtector::All),
    flag("-fstack-protector-explicit", "Guard those that ask", |o| {
        o.lowering.stack_protector = StackProtector::Explicit
    }),
    checked(
        "--param=<name=value>, --param {name=value}",
        "Of these, only ssp-buffer-size and some asan-* have an effect",
        set_parameter,
    ),
    checked(
        "-ftrivial-auto-var-init=<uninitialized|zero|pattern>",
        "Fill variables that have no initializer",
        set_filler,
    ),
    switch("-f[no-]omit-frame-pointer", "Leave out frame pointers", |o, on| {
        o.lowering.function_flags.set(FunctionFlags::FRAME_POINTER, !on);
    }),
    switch("-f[no-]inline", "Inline functions; always_inline ones are inlined anyway", |o, on| {
        o.lowering.function_flags.set(FunctionFlags::NO_INLINE, !on);
    }),
    switch("-f[no-]optimize-sibling-calls", "Turn calls at a function's end into jumps", |o, on| {
        o.lowering.function_flags.set(FunctionFlags::NO_SIBLING_CALLS, !on);
    }),
    switch("-f[no-]tree-loop-distribute-patterns", "Turn loops into memset and memcpy", |o, on| {
        o.lowering.function_flags.set(FunctionFlags::NO_LOOP_CALLS, !on);
    }),
    switch("-f[no-]tree-dse, -f[no-]dse", "Remove stores that nothing reads", |o, on| {
        o.lowering.function_flags.set(FunctionFlags::KEEPS_STORES, !on);
    }),
    checked("-falign-functions=<bytes>", "Align every function at least so", align_functions),
    harmless(
        "-f[no-]inline-<what>, -f[no-]tree-<pass>, -f[no-]ipa-<pass>, -f[no-]unroll-<what>, -f[no-]align-<what>, \
         -f[no-]schedule-<what>, -f[no-]reorder-<what>, -f[no-]gcse<part>, -f[no-]vectorize, -f[no-]slp-vectorize, \
         -f[no-]expensive-optimizations, -f[no-]strength-reduce, -f[no-]rename-registers, -f[no-]crossjumping, \
         -f[no-]peel-loops, -f[no-]unswitch-loops, -f[no-]split-loops, -f[no-]tracer, -f[no-]web, -f[no-]caller-saves, \
         -f[no-]defer-pop, -f[no-]partial-inlining, -f[no-]guess-branch-probability, -f[no-]prefetch-loop-arrays, \
         -f[no-]aggressive-loop-optimizations, -f[no-]merge-constants, -f[no-]merge-all-constants, \
         -f[no-]force-addr, -f[no-]graphite<part>, -f[no-]loop-<pass>, -f[no-]devirtualize<part>, -f[no-]modulo-sched<part>, \
         -f[no-]sched-<what>, -f[no-]ira-<what>, -f[no-]shrink-wrap, -f[no-]if-conversion<part>, -f[no-]peephole<part>, \
         -f[no-]dce, -f[no-]lifetime-dse, -f[no-]optimize-strlen, -f[no-]printf-return-value, -fopt-info<what>, \
         -f[no-]keep-static-consts, -f[no-]allow-store-data-races, -f[no-]whole-program, \
         -f[no-]conserve-stack, -f[no-]ivopts, -f[no-]vect-cost-model<model>, -f[no-]allocation-dce, -f[no-]auto-inc-dec, \
         -f[no-]bit-tests, -f[no-]branch-count-reg, -f[no-]branch-target-load-optimize<part>, -f[no-]code-hoisting, \
         -f[no-]combine-stack-adjustments, -f[no-]compare-elim, -f[no-]cprop-registers, -f[no-]cse-<what>, \
         -f[no-]delayed-branch, -f[no-]early-inlining, -f[no-]finite-loops, -f[no-]forward-propagate, -f[no-]function-cse, \
         -f[no-]hoist-adjacent-loads, -f[no-]indirect-inlining, -f[no-]isolate-erroneous-paths-<which>, \
         -f[no-]limit-function-alignment, -f[no-]live-range-shrinkage, -f[no-]lra-remat, -f[no-]move-loop-<what>, \
         -f[no-]optimize-register-move, -f[no-]predictive-commoning, -f[no-]ree, -f[no-]regmove, -f[no-]rerun-<pass>, \
         -f[no-]sched2-<what>, -f[no-]section-anchors, -f[no-]sel-sched-<what>, -f[no-]selective-scheduling<part>, \
         -f[no-]shrink-wrap-separate, -f[no-]split-ivs-in-unroller, -f[no-]split-paths, -f[no-]split-wide-types<part>, \
         -f[no-]ssa-<pass>, -f[no-]stdarg-opt, -f[no-]store-merging, -f[no-]thread-jumps, -f[no-]unsafe-loop-optimizations, \
         -f[no-]variable-expansion-in-unroller, -f[no-]version-loops-for-strides, -f[no-]argument-<aliasing>",
        "These tune GCC's passes; --passes= chooses Gantry's",
    ),
    refused("-finline-stringops<which>", "Gantry may call memcpy, memmove and memset, as GCC 12 does"),
];

fn set_level(options: &mut Options, level: &str) -> Result<()> {
    options.level = match (level, level.parse::<u32>()) {
        (_, Ok(0)) => Level::O0,
        ("", _) | (_, Ok(1)) => Level::O1,
        ("g", _) => Level::Og,
        (_, Ok(2)) => Level::O2,
        (_, Ok(3..)) => Level::O3,
        ("fast", _) => Level::Ofast,
        ("s" | "z", _) => Level::Os,
        _ => bail!("the levels are -O0, -O1, -O2, -O3, -Os, -Og, -Oz and -Ofast"),
    };
    Ok(())
}

/// As in GCC, the later of `-fwrapv` and `-ftrapv` holds.
fn set_wrapping(options: &mut Options, on: bool) {
    options.lowering.wrapv = on;
    options.lowering.trapv &= !on;
}

fn set_filler(options: &mut Options, name: &str) -> Result<()> {
    options.lowering.automatic_filler = match name {
        "uninitialized" => None,
        "zero" => Some(0),
        "pattern" => Some(0xfe),
        _ => bail!("expected uninitialized, zero or pattern"),
    };
    Ok(())
}

fn set_parameter(options: &mut Options, setting: &str) -> Result<()> {
    super::sanitizers::set_parameter(options, setting);
    if let Some(bytes) = setting.strip_prefix("ssp-buffer-size=") {
        options.lowering.smallest_guarded_buffer = bytes.parse().context("expected a number of bytes")?;
    }
    Ok(())
}

/// GCC's further fields, after colons, only let it skip some of the padding.
fn align_functions(options: &mut Options, fields: &str) -> Result<()> {
    let bytes: u16 = fields.split(':').next().unwrap_or_default().parse().context("expected a number below 65536")?;
    options.lowering.function_alignment = u32::from(bytes).next_power_of_two();
    Ok(())
}
