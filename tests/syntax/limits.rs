//! Input far beyond what people write: it compiles, or gets a clear error, and never overflows a stack.

use gantry_test_support::{Platform, Run, Scratch, gantry};

const FAR_TOO_DEEP: usize = 500_000;

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

/// Each way to nest, at this depth.
fn nestings(depth: usize) -> Vec<String> {
    let in_body =
        |code: String| format!("struct s {{ struct s *n; }} *p; int a[1], x; int f(int y) {{ {code}; return 0; }}");
    let chain = |step: fn(usize) -> String| format!("typedef int t0; {}", (1..depth).map(step).collect::<String>());
    vec![
        in_body(nest("(", "x", ")", depth)),
        in_body(nest("{", "", "}", depth)),
        in_body(nest("!", "x", "", depth)),
        in_body(nest("(long)(char)", "x", "", depth / 2)),
        in_body(nest("sizeof ", "x", "", depth)),
        in_body(nest("x = ", "y", "", depth)),
        in_body(nest("x ? y : ", "y", "", depth)),
        in_body(nest("a[", "0", "]", depth)),
        in_body(nest("f(", "0", ")", depth)),
        in_body(nest("({", "x", ";})", depth / 2)),
        in_body(nest("if (x) ", "y++", "", depth)),
        in_body(nest("while (x) ", "y++", "", depth)),
        in_body(nest("__extension__ ", "x", "", depth)),
        in_body(nest("void g(void) {", "", "}", depth)),
        in_body(nest("", "p", "->n", depth)),
        in_body(nest("", "x", " < (long)y", depth)),
        format!("int {};", nest("(", "x", ")", depth)),
        format!("int {};", nest("*", "x", "", depth)),
        format!("int {};", nest("", "x", "[1]", depth)),
        format!("int f({});", nest("int (", "int", ")", depth / 2)),
        format!("int x = {};", nest("{", "1", "}", depth)),
        format!("{} x;", nest("typeof(", "int", ")", depth)),
        nest("struct { ", "int x;", "} x;", depth),
        chain(|index| format!("typedef t{} *t{index};", index - 1)),
        chain(|index| format!("typedef struct {{ t{} m; }} t{index};", index - 1)),
    ]
}

#[test]
fn nesting_past_the_limit_is_one_clear_error() {
    let scratch = Scratch::new();
    for source in nestings(FAR_TOO_DEEP) {
        let said = gantry().args(["-fsyntax-only", "-w"]).arg(scratch.write("deep.c", &source)).fails();
        let errors: Vec<&str> = said.lines().filter(|line| line.contains("error: ")).collect();
        assert!(matches!(errors[..], [only] if only.contains("nested too deeply")), "{}...: {errors:?}", &source[..90]);
    }
}

#[test]
fn nesting_below_the_limit_compiles() {
    let scratch = Scratch::new();
    for source in nestings(4000) {
        gantry().args(["-c", "-w", "-o"]).arg(scratch.path("deep.o")).arg(scratch.write("deep.c", &source)).succeeds();
    }
}

#[test]
fn long_chains_are_not_nesting() {
    let terms = |term: &str| term.repeat(100_000);
    let branches: String = (0..10_000).map(|value| format!("if (x == {value}) y = {value}; else ")).collect();
    let cases: String = (0..10_000).map(|value| format!("case {value}: ")).collect();
    let source = format!(
        "static int folded = 0{};
         int main(int x, char **arguments) {{
             int y = 0, sum = 0{};
             {branches} y = -1;
             switch (x) {{ {cases} y++; }}
             {} y++;
             return !(folded == 100000 && sum == 100000 && y == 3 && (x{}));
         }}",
        terms(" + 1"),
        terms(" + x"),
        "x += 0, ".repeat(10_000),
        " && x".repeat(10_000),
    );
    let scratch = Scratch::new();
    let program = scratch.path("long.exe");
    gantry().arg("-Wall").arg(scratch.write("long.c", source)).arg("-o").arg(&program).succeeds();
    Platform::Linux.program(&program).succeeds();
}

#[test]
fn huge_objects_take_no_room_for_their_zeros() {
    let scratch = Scratch::new();
    let source = "char zeros[1 << 30], also[1 << 30] = {0}, ranged[1 << 30] = {[0 ... (1 << 30) - 1] = 0};";
    gantry().arg("-c").arg(scratch.write("huge.c", source)).arg("-o").arg(scratch.path("huge.o")).succeeds();
    assert!(scratch.read("huge.o").len() < 10_000);
}

#[test]
fn a_range_that_would_fill_all_memory_is_refused() {
    let scratch = Scratch::new();
    for source in
        ["char a[1LL << 40] = {[0 ... 1LL << 39] = 1};", "struct { int a, b; } a[] = {[0 ... 1 << 30].b = 1};"]
    {
        let said = gantry().arg("-fsyntax-only").arg(scratch.write("range.c", source)).fails();
        assert!(said.contains("at most"), "{said}");
    }
}

#[test]
fn types_that_double_with_each_typedef_are_compared_and_shown_quickly() {
    let step = |index| {
        let before = index - 1;
        format!("typedef void (*a{index})(a{before}, a{before}); typedef void (*b{index})(b{before}, b{before});\n")
    };
    let typedefs: String = (1..60).map(step).collect();
    let source = format!("typedef int a0, b0; {typedefs} void f(a59); void f(b59); a59 x; float y = x;");
    let scratch = Scratch::new();
    let said = gantry().arg("-fsyntax-only").arg(scratch.write("types.c", source)).fails();
    assert!(said.contains("incompatible types") && !said.contains("conflicting"), "{said}");
}

#[test]
fn records_that_share_their_members_are_passed_without_walking_every_path() {
    for (keyword, first) in [("union", "float a;"), ("struct", "")] {
        let level = |index| format!("typedef {keyword} {{ t{} a, b; }} t{index};", index - 1);
        let levels: String = (1..=60).map(level).collect();
        let scratch = Scratch::new();
        scratch.write(
            "a.c",
            format!(
                "typedef {keyword} {{ {first} }} t0; {levels} t60 g; void h(t60); void f(void) {{ t60 l = g; h(l); }}"
            ),
        );
        for platform in [Platform::Linux, Platform::Aarch64, Platform::Riscv64] {
            scratch.inside(platform.gantry()).args(["-O2", "-g", "-c", "a.c"]).succeeds();
        }
    }
}
