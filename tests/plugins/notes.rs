//! Annotations, the attributes and pragmas that plugins register, and their own notes.

use crate::source::shown;
use crate::{Workspace, assert_mentions, messages, plugin};
use gantry_test_support::{Run, Scratch};
use std::collections::BTreeSet;

#[test]
fn annotate_needs_no_plugin_and_shows_in_the_module() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "#if !__has_attribute(annotate) || !__has_c_attribute(clang::annotate)\n#error\n#endif
        struct s { __attribute__((annotate(\"member\"))) int m; };
        __attribute__((annotate(\"function\", -3))) int f(struct s *p) {
            __attribute__((annotate(\"local\"))) int sum = 0;
            __attribute__((annotate(\"loop\"))) while (p++->m) sum++;
            return sum;
        }",
    );
    assert_eq!(messages(&mut scratch.compile("-O2 -Wall --emit=clif a.c")), "");
    let notes = [
        "notes member ",
        " note=\"member\"@0:4:",
        " note=\"function\"(-3)@0:5:",
        " note=\"local\"",
        " loop_note=\"loop\"",
    ];
    assert_mentions(&scratch.read_text("a.clif"), &notes);

    for (arguments, complaint) in [("", "must be a string"), ("(1)", "must be a string"), ("(\"a\", f())", "constant")]
    {
        scratch.write("a.c", format!("int f(void); int x __attribute__((annotate{arguments}));"));
        assert_mentions(&scratch.compile("-c a.c").fails(), &["a.c:1:", complaint]);
    }
}

const QUERIES: &str = "
#define N 4
__has_attribute(traced) __has_attribute(__tag__) __has_attribute(lab::tag) __has_c_attribute(lab::tag) __has_c_attribute(gnu::traced)
__has_attribute(other::tag) __has_c_attribute(traced) __has_attribute(tile) __has_builtin(traced)
#pragma tile N
";

#[test]
fn the_preprocessor_knows_what_is_registered() {
    let scratch = Scratch::new();
    scratch.write("a.c", QUERIES);
    assert_mentions(&shown(&scratch, "-E -P a.c"), &["1 1 1 1 1\n0 0 0 0\n#pragma tile 4\n"]);
    assert_mentions(&scratch.compile("-E -P a.c").succeeds(), &["0 0 0 0 0\n0 0 0 0\n#pragma tile N\n"]);
    assert_mentions(
        &scratch.compile("plugin list").arg(crate::data("source.c")).succeeds(),
        &["attribute lab::tag", "pragma tile"],
    );
}

#[test]
fn only_what_is_misplaced_is_warned_of() {
    let scratch = Scratch::new();
    scratch.write("a.c", std::fs::read(crate::data("annotations.c")).unwrap());
    let check =
        || messages(scratch.compile("-Wall -Wno-unused -Wno-uninitialized -fsyntax-only a.c").arg(plugin("source.c")));
    assert_eq!(check(), "");
    let unaided = messages(&mut scratch.compile("-Wall -fsyntax-only a.c"));
    assert_mentions(&unaided, &["unknown attribute 'traced'", "ignoring '#pragma tile sizes'"]);

    scratch.write(
        "a.c",
        "int x __attribute__((traced));\n#pragma tile\nvoid f(void) {\n#pragma tile\nx++; }\n#pragma lab tag\n",
    );
    let warnings = check();
    assert_mentions(&warnings, &["a.c:1:22: warning: ignoring the attribute 'traced', which must be on a function"]);
    assert_eq!(warnings.matches("ignoring '#pragma tile', which must come before a loop").count(), 2);
    assert_mentions(&warnings, &["'#pragma lab tag', which must come before a function or a variable"]);
}

#[test]
fn a_plugin_cannot_take_a_name_that_means_something() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "void f(int *p) {\n#pragma GCC unroll 4\nwhile (*p) p++;\n[[lab::packed]] int x __attribute__((packed)); }",
    );
    for (option, complaint) in [
        ("attribute=packed", "cannot register the attribute 'packed'"),
        ("attribute=a::b::c", "cannot be the name of an attribute"),
        ("pragma=pack", "cannot register '#pragma pack'"),
        ("pragma=GCC optimize", "cannot register '#pragma GCC optimize'"),
        ("pragma=", "cannot be the name of a pragma"),
    ] {
        let arguments = [plugin("source.c"), format!("-fplugin-arg-source-{option}")];
        assert_mentions(&scratch.compile("-c a.c").args(arguments).fails(), &["source.c", complaint]);
    }
    let mut compile = scratch.compile("-w -c a.c --passes=show -fplugin-arg-source-attribute=lab::packed");
    let seen = compile.args([&plugin("source.c"), "-fplugin-arg-source-pragma=GCC unroll"]).succeeds();
    assert_mentions(&seen, &["loop 1 in f [GCC unroll #4 @2]\n", "slot x: int [lab::packed @4]\n"]);
}

/// The pragmas that should be left name the function that they should be left in.
const RESHAPED: &str = "
int work(int);
void rotated(int n) {
#pragma tile rotated
    for (int i = 0; i < n; i++) work(i);
}
void endless(void) {
#pragma tile endless
    for (;;) { if (work(1)) return; work(2); }
}
void around(int *p, int n) {
#pragma tile around
    for (int i = 0; i < n; i++)
#pragma tile unrolled
        for (int j = 0; j < 2; j++) if (p[i + j]) return;
    work(0);
}
static int any(int *p) {
#pragma tile unrolled
    for (int j = 0; j < 2; j++) if (p[j]) return 1;
    return 0;
}
void caller(int *p) {
#pragma tile caller
    while (!any(p)) work(0);
}
static void count_down(int n) {
#pragma tile inlined
    do work(n); while (--n);
}
void inlined(int n) { if (work(0)) count_down(n); }
void unswitched(int *p, int n, int flag) {
#pragma tile unswitched
    for (int i = 0; i < n; i++) if (flag) work(i); else work(p[i]);
}
void plain(int *p) { again: if (!any(p) && work(0)) goto again; }
";

#[test]
fn a_loop_keeps_its_notes_and_takes_no_others() {
    let scratch = Scratch::new();
    scratch.write("a.c", RESHAPED);
    for level in ["O2", "O3"] {
        let seen = shown(&scratch, &format!("-{level} --passes={level},show -c a.c"));
        let mut annotated = BTreeSet::new();
        for line in seen.lines().filter(|line| line.starts_with("loop ") && line.contains('[')) {
            let function = line.split(' ').nth(3).unwrap();
            assert!(line.contains(&format!(" in {function} [tile {function} @")), "{level}: {line}");
            annotated.insert(function);
        }
        assert_eq!(Vec::from_iter(annotated), ["around", "caller", "endless", "inlined", "rotated", "unswitched"]);
        assert_mentions(&seen, &["loop 1 in plain\n"]);
    }
}

const CALLEE: &str = "
struct state { int n; };
void use(void *);
int callee(struct state *s, int by) {
    char buffer[100];
    while (s->n) use(buffer);
    return s->n / by;
}";

const CALLER: &str = "
struct state { int n; };
int callee(struct state *, int);
int main(int count, char **words) { return callee((struct state *)*words, count); }";

const MARKS: [&str; 6] = [
    "module [mark #0]\n",
    "member n: int at 0 [mark #0]\n",
    "symbol main: int (int, char **) [mark \"main\" a;\"b]\n",
    "slot buffer: char[100] [mark \"callee\"]\n",
    "sdiv in main [mark \"callee\"]\n",
    "loop 1 in main [mark #1]\n",
];

#[test]
fn a_plugins_notes_outlast_text_merging_and_inlining() {
    let scratch = Scratch::new();
    scratch.write("a.c", CALLER);
    scratch.write("b.c", CALLEE);
    shown(&scratch, "-O2 --passes=mark,mark-types --emit=clif a.c b.c");
    assert_mentions(&shown(&scratch, "opt --passes=O2,show --export=main a.clif b.clif -o all.clif"), &MARKS);
    assert_mentions(&shown(&scratch, "--passes=show -c all.clif"), &MARKS);
}

#[test]
fn a_plugins_notes_reach_the_link() {
    let scratch = Scratch::new();
    scratch.write("a.c", CALLER);
    scratch.write("b.c", CALLEE);
    scratch.write("c.c", "void use(void *p) {}");
    scratch.compile("-c c.c").succeeds();
    shown(&scratch, "-O2 -flto --passes=mark,mark-types,O2 -c a.c b.c");
    let seen = shown(&scratch, "-O2 -flto --passes=lto,show a.o b.o c.o");
    assert_mentions(&seen, &MARKS);
    assert_mentions(&seen, &["load s->n: int at 6:15"]);
}
