//! Properties of the instructions that running them cannot show.

use gantry_test_support::{Platform, Run, Scratch};

/// The instructions, with single spaces.
fn instructions(flags: &[&str], source: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    let text = scratch.inside(Platform::Linux.gantry()).args(flags).args(["-S", "a.c", "-o", "-"]).succeeds();
    let lines = text.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn mnemonics(source: &str) -> String {
    let all = instructions(&["-O2"], source);
    all.iter().filter_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ")
}

fn error(source: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    scratch.inside(Platform::Linux.gantry()).args(["-c", "a.c"]).fails()
}

#[test]
fn small_functions_have_nothing_to_spare() {
    assert_eq!(instructions(&["-O2"], "int g; void f(void) { g += 2; }"), ["addl $2, g(%rip)", "ret"]);
    assert_eq!(
        instructions(&["-O2"], "_Thread_local int t; int f(void) { return t; }"),
        ["movl %fs:t@tpoff, %eax", "ret"]
    );
    assert_eq!(mnemonics("int f(double x) { return x; }"), "cvttsd2si ret");
    assert_eq!(mnemonics("int g(int); int f(int x) { return g(x + 1); }"), "addl jmp");
    assert_eq!(mnemonics("int f(int x) { __asm__(\"\" : \"+r\"(x) : : \"memory\"); return x + 1; }"), "leal ret");
    assert!(!mnemonics("int f(int a, int b) { return a / b + b % a; }").contains('j'));
}

#[test]
fn each_handler_jumps_straight_through_its_table_of_labels() {
    let source = "long f(const unsigned char *p, long x) { static void *const t[] = {&&a, &&b, &&c, &&d, &&e};
        goto *t[*p++]; a: x += 3; goto *t[*p++]; b: x *= 7; goto *t[*p++]; c: x ^= 9; goto *t[*p++];
        d: x >>= 1; goto *t[*p++]; e: return x; }";
    let code = instructions(&["-O2"], source);
    let jumps: Vec<&String> = code.iter().filter(|line| line.starts_with('j')).collect();
    assert!(jumps.len() == 5 && jumps[1..].iter().all(|jump| jump.ends_with(",8)")), "{code:#?}");
}

#[test]
fn an_early_return_comes_before_the_prologue() {
    let code = mnemonics("int g(int); int f(int x, int y) { if (x < y) return 0; return g(x) + g(y) + x; }");
    assert!(code.find('j').unwrap() < code.find("push").unwrap(), "{code}");
}

#[test]
fn volatile_accesses_keep_their_number_size_and_order() {
    let source =
        "extern volatile int a, b; int f(void) { a; a = 1; a = 1; int x = a, y = b; return (y & 1) + (char)x; }";
    for pipeline in ["-O0", "-O2", "--passes=sroa,egraph,regalloc(kind=greedy),machine(goal=speed)"] {
        let code = instructions(&[pipeline], source);
        let accesses: Vec<&String> = code.iter().filter(|line| line.contains("(%rip)")).collect();
        assert!(accesses.len() == 5 && accesses[4].contains("b(%rip)"), "{pipeline}: {code:?}");
        assert!(accesses.iter().all(|line| line.starts_with("movl ")), "{pipeline}: {code:?}");
    }
}

#[test]
fn a_function_uses_only_its_own_cpu_features() {
    let count = "int f(unsigned x) { return __builtin_popcount(x); }";
    assert!(!mnemonics(count).contains("popcnt"));
    assert!(mnemonics(&format!("__attribute__((target(\"sse4.2\"))) {count}")).contains("popcnt"));
}

#[test]
fn disjoint_scopes_share_their_stack_space() {
    let code =
        instructions(&["-O2"], "void g(char *); void f(void) { { char a[1000]; g(a); } { char b[1000]; g(b); } }");
    assert_eq!(code[0], "subq $1016, %rsp");
}

#[test]
fn bad_inline_assembly_is_an_error_at_its_line() {
    for (statement, message) in [
        ("__asm__(\"frobnicate\")", "frobnicate"),
        ("__asm__(\"incl %1\" : \"+r\"(x) : : \"r99\")", "r99"),
        ("__asm__(\"incl %5\" : \"+r\"(x))", "out of range"),
        ("__asm__(\"int %0\" : : \"i\"(x))", "impossible constraint"),
    ] {
        let printed = error(&format!("void f(int x) {{\n{statement};\n}}"));
        assert!(printed.contains("a.c:2:") && printed.contains(message), "{printed}");
    }
}
