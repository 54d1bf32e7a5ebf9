//! Plugins under `-flto`.

use crate::{Workspace, assert_mentions, messages, plugin};
use gantry_test_support::{Run, Scratch, repository};

const MAIN: &str = "int printf(const char *, ...), odd(int), checksum(int, int);
int even(int n) { return n == 0 || odd(n - 1); }
int main(int count, char **words) { printf(\"%d %d\\n\", even(count + 3), checksum(count, 3)); }";
const OTHER: &str = "int even(int);
int odd(int n) { return n != 0 && even(n - 1); }
__attribute__((noipa)) int checksum(int a, int b) { return a ^ b; }";

fn program() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("main.c", MAIN);
    scratch.write("other.c", OTHER);
    let page = std::fs::read_to_string(repository().join("docs/whole-program.md")).unwrap();
    scratch.write("recursion.c", page.split("```c\n").nth(1).unwrap().split("```").next().unwrap());
    scratch
}

/// Only the whole program shows that these two call each other.
const FOUND: [&str; 4] = ["main.c:2", "even", "other.c:2", "odd"];

#[test]
fn the_link_runs_the_plugins_that_the_objects_were_compiled_with() {
    let scratch = program();
    for level in ["-O0", "-O2"] {
        let compile = format!("{level} -flto -fplugin=recursion.c -Rpass-analysis=recursion -c main.c other.c");
        assert_eq!(messages(&mut scratch.compile(&compile)), "");
        scratch.write("elsewhere/empty", "");
        let log = messages(scratch.compile("../main.o ../other.o -o ../a.out").current_dir(scratch.path("elsewhere")));
        assert_mentions(&log, &FOUND);
        assert_eq!(log.matches("[-Rpass-analysis=recursion]").count(), 2, "{log}");
        assert_eq!(scratch.run(), "1 2\n");
    }
    assert_mentions(&messages(&mut scratch.compile("-O2 -fplugin=recursion.c -c main.c")), &["needs -flto"]);
}

#[test]
fn an_object_cannot_have_a_stranger_s_plugin_loaded() {
    let scratch = program();
    let compile = "-O2 -flto -fplugin=recursion.c -Rpass-analysis=recursion -c main.c other.c";
    scratch.compile(compile).env("GANTRY_CACHE_DIR", scratch.path("other-user")).succeeds();
    let log = messages(&mut scratch.compile("main.o other.o"));
    assert_mentions(&log, &["'main.o' was compiled with the plugin", "-fplugin="]);
    assert!(!log.contains("remark"), "{log}");
    assert_eq!(scratch.run(), "1 2\n");
    assert_mentions(&messages(&mut scratch.compile("main.o other.o -fplugin=recursion.c")), &FOUND);
}

#[test]
fn the_link_takes_a_pipeline_and_writes_reports() {
    let scratch = program();
    scratch.compile("-O2 -flto -c main.c other.c").succeeds();
    let log = messages(&mut scratch.compile("main.o other.o -Rpass=inline --stats=stats.json --pass-report=page.html"));
    assert_mentions(&log, &["inlined 'odd'"]);
    assert_mentions(&scratch.read_text("stats.json"), &["\"specialize\"", "\"licm\""]);
    assert_mentions(&scratch.read_text("page.html"), &["checksum"]);
    scratch.compile("main.o other.o --passes=dead-symbols --stats=stats.json").succeeds();
    let statistics = scratch.read_text("stats.json");
    assert!(statistics.contains("\"licm\"") && !statistics.contains("\"inline\""), "{statistics}");
    assert_eq!(scratch.run(), "1 2\n");
}

#[test]
fn blame_finds_a_pass_at_the_link() {
    let scratch = program();
    scratch.write("expected", "1 2\n");
    let mut blame = scratch.compile("blame --test");
    blame.args(["./a.out | cmp - expected", "--", "-O2", "-flto", "main.c", "other.c", &plugin("faulty.c")]);
    blame.args(["-fplugin-arg-faulty-fault=wrong-code", "--passes=sroa,simplify,at-link(lto,saboteur),dce"]);
    assert_mentions(&blame.succeeds(), &["The pass 'saboteur' breaks the function 'checksum'"]);
}

#[test]
fn a_late_pass_can_call_a_function_that_the_program_does_not() {
    let scratch = Scratch::new();
    scratch.write(
        "hook.c",
        r#"#include <gantry.h>
        static void run(GantryFunction *f, void *state) {
            if (f->symbol != gantry_find_symbol("main")) return;
            GantryPlace here = gantry_before(gantry_first_inst(f, f->entry));
            GantryValue argument = gantry_iconst(f, here, GANTRY_I32, 7);
            gantry_call(f, here, gantry_declare_function("hook", 0), GANTRY_VOID, &argument, 1);
        }
        GANTRY_PLUGIN("hook") {
            gantry_add_pass(&(GantryPassInfo){ .name = "hook", .description = "Calls the hook", .run = run });
            gantry_join("end", "hook");
        }"#,
    );
    scratch.write("main.c", "int printf(const char *, ...); void hook(int n) { printf(\"%d\", n); } int main(void) {}");
    scratch.compile("-O2 -flto -fno-fat-lto-objects -fplugin=hook.c main.c").succeeds();
    assert_eq!(scratch.run(), "7");
}
