//! Calls of mathematical functions in static initializers give the bits that GCC gives.

use gantry_test_support::{Platform, Run, Scratch};

/// Each function with the range that its arguments are taken from.
const OF_ONE: [(&str, f64, f64); 5] = [
    ("cbrt sin cos tan atan tanh asinh", -1e6, 1e6),
    ("exp exp2 expm1 sinh cosh", -80.0, 80.0),
    ("sqrt log log2 log10", 0.0, 1e9),
    ("asin acos atanh log1p", -0.99, 0.99),
    ("acosh", 1.0, 1e3),
];

/// Exact results, ties, signed zeros, and arguments that lose most of their bits on the way.
const EDGES: &str = "cbrt(-27) log10(1000) log2(0.125) log(1) pow(4,0.5) pow(-2,-3) pow(4097,2) pow(134217727,2) \
    pow(-0.0,3) pow(0,0) exp2(-140) sqrt(-0.0) sin(-0.0) sin(1e22) tan(1.5707963267948966) expm1(1e-30) log1p(-1e-30) \
    acos(1) atan2(0,-0.0) atan2(-0.0,2) atan2(-1,0) atan2(1,-3) hypot(3,4) hypot(-0.0,0) tanh(1e30)";

#[test]
fn results_are_correctly_rounded() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
    let mut calls: Vec<String> = EDGES.split_whitespace().map(str::to_owned).collect();
    for _ in 0..3 {
        for (names, low, high) in OF_ONE {
            calls.extend(names.split(' ').map(|name| format!("{name}({:e})", between(low, high))));
        }
        for name in ["pow", "atan2", "hypot"] {
            calls.push(format!("{name}({:e},{:e})", between(0.0, 100.0), between(-15.0, 15.0)));
        }
    }
    let spellings = calls.iter().flat_map(|call| ["f(", "(", "l("].map(|suffix| call.replace('(', suffix)));
    let rows: String = spellings.map(|call| format!("{{\"{call}\", {call}}},\n")).collect();
    let scratch = Scratch::new();
    let program = format!(
        "#include <math.h>\n#include <stdio.h>\nstatic const struct {{ const char *call; long double value; }} rows[] = {{\n\
         {rows}{{0}}}};\nint main(void) {{ for (int i = 0; rows[i].call; i++) printf(\"%s %La\\n\", rows[i].call, rows[i].value); }}"
    );
    scratch.write("a.c", program);
    let [ours, theirs] = [Platform::Linux.gantry(), Platform::Linux.gcc()].map(|compiler| {
        scratch.inside(compiler).args(["a.c", "-o", "a"]).succeeds();
        Platform::Linux.program(scratch.path("a")).succeeds()
    });
    assert_eq!(ours.lines().count(), calls.len() * 3);
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}
