use crate::options::Options;
use crate::options::spec::{Spec, checked, flag, harmless, switch};
use anyhow::ensure;

pub const SPECS: &[Spec] = &[
    switch("-f[no-]fast-math", "Let floating-point results change, and assume that nothing traps", |o, on| {
        (o.fast_math, o.trapping_math) = (Some(on), None);
    }),
    flag(
        "-fno-associative-math, -fno-reciprocal-math, -fno-finite-math-only, -fsigned-zeros, -fno-cx-limited-range",
        "Turn all of -ffast-math off",
        |o| o.fast_math = Some(false),
    ),
    switch("-f[no-]trapping-math", "Raise no exception that the source does not (the default)", set_trapping),
    switch("-f[no-]unsafe-math-optimizations", "The opposite of -ftrapping-math", |o, on| set_trapping(o, !on)),
    switch("-f[no-]signaling-nans", "Keep each operation that makes a signaling NaN quiet", |o, on| {
        o.lowering.signaling_nans = on;
    }),
    switch("-f[no-]rounding-math", "Fold and move nothing that depends on the rounding mode", |o, on| {
        o.language.rounding_math = on;
    }),
    switch("-f[no-]math-errno", "Let math functions set errno", |o, on| o.math_errno = Some(on)),
    checked(
        "-ffp-contract=<off|on|fast>",
        "With fast, which -ffast-math implies, fuse products with sums",
        |o, when| {
            ensure!(matches!(when, "off" | "on" | "fast" | "fast-honor-pragmas"), "expected off, on or fast");
            o.lowering.contracts = Some(when.starts_with("fast"));
            Ok(())
        },
    ),
    harmless(
        "-fexcess-precision=<style>, -fno-signed-zeros, -ffinite-math-only, -fassociative-math, \
         -freciprocal-math, -f[no-]float-store, -fcx-limited-range, -f[no-]cx-fortran-rules",
        "Without -ffast-math, each operation is rounded once, in its own type",
    ),
];

/// Rearranged arithmetic raises other exceptions, so a program that asks for its own gives up `-ffast-math`.
fn set_trapping(options: &mut Options, traps: bool) {
    options.trapping_math = Some(traps);
    if traps {
        options.fast_math = Some(false);
    }
}
