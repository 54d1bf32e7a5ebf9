//! The shapes that are vectorized, and the reasons given for those that are not.

use gantry_test_support::{Run, Scratch};

const AVX2: &[&str] = &["--target=x86_64-unknown-linux-gnu", "-O3", "-march=x86-64-v3"];
const NEON: &[&str] = &["--target=aarch64-unknown-linux-gnu", "-O3"];

/// The remarks, and the assembly on x86-64, for a loop over `i`, given the types of the arrays `d`, and `a` and `b`.
fn compile(options: &[&str], [to, from]: [&str; 2], body: &str) -> (String, String) {
    let scratch = Scratch::new();
    let source = format!(
        "typedef unsigned char u8;
         {to} f({to} *d, {from} *a, {from} *b, int n, int k, {to} s) {{ for (int i = 0; i < n; i++) {{ {body}; }} return s; }}"
    );
    scratch.write("loop.c", &source);
    let remarks = ["-Rpass=vectorize", "-Rpass-missed=vectorize"];
    let output: &[&str] = if options == NEON { &["-c"] } else { &["-S", "-o", "-"] };
    let finished = scratch.gantry().args(options).args(remarks).args(output).arg("loop.c").finish();
    assert!(finished.status.success(), "{}", finished.stderr);
    (finished.stderr, finished.stdout)
}

/// Each with an instruction that AVX2 has for it.
const SHAPES: &[([&str; 2], &str, &str)] = &[
    (["u8", "u8"], "int t = a[i] + b[i]; d[i] = t > 255 ? 255 : t", "vpaddusb"),
    (
        ["short", "short"],
        "int t = a[i] - b[i]; if (t > 32767) t = 32767; if (t < -32768) t = -32768; d[i] = t",
        "vpsubsw",
    ),
    (["u8", "int"], "d[i] = a[i] < 0 ? 0 : a[i] > 255 ? 255 : a[i]", "vpackuswb"),
    (["u8", "u8"], "d[i] = (a[i] + b[i] + 1) >> 1", "vpavgb"),
    (["u8", "u8"], "d[i] = a[i] * b[i] / 255", "vpmulhuw"),
    (["int", "u8"], "s += __builtin_abs(a[i] - b[i])", "vpsadbw"),
    (["int", "short"], "s += a[i] * b[i]", "vpmaddwd"),
    (["int", "short"], "if (a[i] > s) s = a[i]", "vpmaxsw"),
    (["u8", "u8"], "d[i] = a[3 * i] + a[3 * i + 1] + a[3 * i + 2]", "vpshufb"),
    (["short", "short"], "d[2 * i] = a[i]; d[2 * i + 1] = b[i]", "vpunpcklwd"),
    (["u8", "u8"], "d[i] = a[n - i]", "vpshufb"),
    (["u8", "u8"], "u8 t = a[i]; d[i] = t - s; s = t", "vpsubb"),
    (["float", "float"], "d[i] = a[i] > 0 ? a[i] * 2.5f : a[i] - 1", "vmulps"),
    (["float", "float"], "d[i] = __builtin_sqrtf(a[i] * a[i] + b[i] * b[i])", "vsqrtps"),
    (["float", "float"], "d[i * k] += a[i]", "vaddps"),
    (["u8", "u8"], "d[i + (unsigned)k] = a[i] + 1", "vpaddb"),
];

#[test]
fn common_shapes_use_the_instructions_made_for_them() {
    for &(types, body, instruction) in SHAPES {
        let (remarks, assembly) = compile(AVX2, types, body);
        assert!(
            assembly.lines().any(|line| line.contains(instruction) && line.contains("ymm")),
            "{body}: {remarks}{assembly}"
        );
        let (remarks, _) = compile(NEON, types, body);
        assert!(remarks.contains("vectorized a loop"), "{body}: {remarks}");
    }
}

#[test]
fn loops_that_take_much_code_wait_for_o3() {
    let shapes = [
        (["int", "int"], "if (a[i] > k) d[i] = a[i]"),
        (["float", "float"], "if (a[i] > s) s = a[i]"),
        (["int", "u8"], "if (a[i] != b[i]) return i"),
    ];
    for (types, body) in shapes {
        assert!(compile(AVX2, types, body).0.contains("vectorized a loop"), "{body}");
        assert!(!compile(&[AVX2, &["-O2"]].concat(), types, body).0.contains("vectorized a loop"), "{body}");
    }
}

#[test]
fn counters_that_could_step_over_their_bound_are_counted() {
    let heads = [
        "int i = 0; i + 2 < (int)n; i += 3",
        "unsigned long i = 0; i + 3 <= n; i += 3",
        "unsigned i = 0; i < (unsigned)n; i += 3",
        "char *i = 0; i != (char *)n; i += 3",
    ];
    for head in heads {
        let scratch = Scratch::new();
        let body = "char *q = p + (unsigned long)i; q[0]++, q[1]--, q[2] ^= 1;";
        scratch.write("loop.c", format!("void f(char *p, unsigned long n) {{ for ({head}) {{ {body} }} }}"));
        let remarks = scratch.gantry().args(AVX2).args(["-Rpass=vectorize", "-c", "loop.c"]).finish().stderr;
        assert!(remarks.contains("vectorized a loop"), "{head}: {remarks}");
    }
}

#[test]
fn the_width_follows_the_target_and_the_option() {
    let widths = [("-march=x86-64", 16), ("-march=x86-64-v4", 32), ("-mprefer-vector-width=128", 16)];
    for (option, bytes) in widths {
        let (remarks, _) = compile(&[AVX2, &["-O2", option]].concat(), ["u8", "u8"], "d[i] += a[i]");
        assert!(remarks.contains(&format!(" {bytes} iterations at a time")), "{option}: {remarks}");
    }
}

#[test]
fn a_loop_that_stays_scalar_says_why() {
    let reasons = [
        (["int", "int"], "d[i + 1] = d[i] * a[i] + d[i + 2]", "depends on memory that a recent one touches"),
        (["int", "int"], "d[i] = s += a[i]", "needs a result of the last"),
        (["int", "int"], "d[i] = b[a[i]]", "does not move by a fixed step"),
        (["int", "int"], "d[i] = a[i] / b[i]", "has no vector form"),
        (["u8", "u8"], "d[i] = a[i] ? b[i] : 1", "a load that it may skip could fault"),
        (["int", "float"], "if (a[i] > 1) return i", "could raise exceptions"),
    ];
    for (types, body, reason) in reasons {
        let (remarks, _) = compile(AVX2, types, body);
        assert!(remarks.contains(reason), "{body}: {remarks}");
    }
}
