//! The examples that see the source: a bounds checker, a count by field, and a loop pragma.

use crate::{Workspace, assert_mentions, example, example_plugin, messages};
use gantry_test_support::{Run, Scratch, corpus, gantry_path, tool};
use std::process::Command;

#[test]
fn each_is_under_a_hundred_lines() {
    for name in ["bounds.c", "peel.c", "rust/field_counts.rs", "inline_policy.c", "inline_policy.py"] {
        assert!(std::fs::read_to_string(example(name)).unwrap().lines().count() < 100, "{name}");
    }
}

const LUA_PROGRAM: &str = r#"
#include <lauxlib.h>
#include <lualib.h>
int main(void) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    int failed = luaL_dostring(L, "local t = {} for i = 1, 1000 do t[i] = tostring(i) end table.sort(t) collectgarbage()"
                                  "print(#t, t[#t], select(2, table.concat(t):gsub('%d', 'x')))");
    lua_close(L);
    return failed;
}"#;

#[test]
fn the_bounds_checker_names_nine_in_ten_of_luas_accesses() {
    let (scratch, lua) = (Scratch::new(), corpus::workload("lua"));
    let mut compile = scratch.compile("-O2 --passes=bounds -Rpass=bounds -w -lm");
    let library = lua.sources.iter().filter(|source| source.starts_with(&lua.root));
    compile.arg(example_plugin("bounds.c")).args(&lua.flags).args(library).arg(example("bounds_runtime.c"));
    compile.arg(scratch.write("main.c", LUA_PROGRAM));
    let remarks = messages(&mut compile);
    let checked: Vec<&str> = remarks.lines().filter_map(|line| line.split('\'').nth(1)).collect();
    let named = checked.iter().filter(|path| path.contains(char::is_alphabetic)).count();
    assert!(checked.len() > 5000 && named * 10 >= checked.len() * 9, "{named} of {}", checked.len());
    assert_mentions(&remarks, &["load of 'L->top.p'", "store to 'ci->u.l.savedpc'"]);
    assert_eq!(scratch.run(), "1000\t999\t2893\n");
}

const OVERFLOWS: &str = "#include <stdlib.h>
struct row { int id, cells[3]; } table[2];
int main(int count, char **words) {
    int n = atoi(words[2]), local[4] = {0};
    struct row *rows = realloc(calloc(1, sizeof *rows), 3 * sizeof *rows);
    if (*words[1] == 'h') rows[n].id = 1;
    if (*words[1] == 'g') table[1].cells[n] = 1;
    if (*words[1] == 'f') free(rows), rows->id = 1;
    return *words[1] == 's' ? local[n] : 0;
}";

#[test]
fn the_bounds_checker_stops_at_an_overflow() {
    let scratch = Scratch::new();
    scratch.write("a.c", OVERFLOWS);
    scratch.compile("-O2 -w a.c").arg(example_plugin("bounds.c")).arg(example("bounds_runtime.c")).succeeds();
    let run = |arguments: [&str; 2]| scratch.inside(Command::new(scratch.path("a.out"))).args(arguments).finish();
    for arguments in [["heap", "2"], ["global", "2"], ["stack", "3"]] {
        assert!(run(arguments).status.success());
    }
    for (arguments, report) in [
        (["heap", "3"], "a.c:6:38: store to 'rows[n].id' is at offset 48 of an object of 48 bytes\n"),
        (["global", "3"], "a.c:7:45: store to 'table[1].cells[n]' is at offset 32 of an object of 32 bytes\n"),
        (["freed", "0"], "a.c:8:48: store to 'rows->id' is at offset 0 of an object of 0 bytes\n"),
        (["stack", "-1"], "a.c:9:36: load of 'local[n]' is at offset -4 of an object of 16 bytes\n"),
    ] {
        let finished = run(arguments);
        assert_eq!((finished.status.success(), &*finished.stderr), (false, report));
    }
}

#[test]
fn peeling_takes_the_first_iterations_test_out_of_the_loop() {
    let scratch = Scratch::new();
    let source = |pragma| {
        format!(
            "void first(void), each(int); void f(int n) {{\n{pragma}\nfor (int i = 0; i < n; i++) {{ if (i == 0) first(); each(i); }} }}"
        )
    };
    let compile = || messages(scratch.compile("-O2 -Wall --emit=clif a.c").arg(example_plugin("peel.c")));
    scratch.write("a.c", source("#pragma peel 3"));
    assert_eq!(compile(), "");
    let ir = scratch.read_text("a.clif");
    assert_eq!((ir.matches("; @each").count(), ir.matches("; @first").count()), (4, 1), "{ir}");
    assert_mentions(&ir, &["loop_note=\"peeled\"(3)"]);

    scratch.write("a.c", source("#pragma peel many"));
    assert_mentions(&compile(), &["a.c:2:", "warning: '#pragma peel' takes one number"]);
}

const PROJECT: [(&str, &str); 4] = [
    (
        "Makefile",
        "CFLAGS = -O2\nprogram: main.o liblist.a\n\t$(CC) $(CFLAGS) -o $@ $^\nliblist.a: list.o\n\t$(AR) rcs $@ $^\n",
    ),
    (
        "list.h",
        "typedef struct { int x, y; } Point; struct node { struct node *next; Point at; char name[8]; }; int sum(struct node *);",
    ),
    (
        "list.c",
        "#include \"list.h\"\nint sum(struct node *n) { int total = 0; for (; n; n = n->next) total += n->at.x + n->name[1]; return total; }",
    ),
    (
        "main.c",
        "#include \"list.h\"
        struct node nodes[10];
        int main(void) {
            for (int i = 0; i < 9; i++) nodes[i].next = &nodes[i + 1], nodes[i].at.x = i;
            nodes[9].at = nodes[8].at;
            return sum(nodes) + sum(nodes[4].next) != 44 + 34;
        }",
    ),
];

/// `plugin` is the option that loads the built example.
pub fn count_fields_through_make(plugin: &str) {
    let scratch = Scratch::new();
    PROJECT.iter().for_each(|(name, text)| drop(scratch.write(name, text)));
    scratch.inside(tool("make", "make")).arg(format!("CC={} {plugin}", gantry_path().display())).arg("-j2").succeeds();
    let report = messages(&mut Command::new(scratch.path("program")));
    let mut lines: Vec<&str> = report.lines().map(str::trim).collect();
    lines.sort_unstable();
    let expected = [
        "1 reads of struct node.at",
        "1 writes of struct node.at",
        "15 reads of Point.x",
        "15 reads of struct node.name",
        "16 reads of struct node.next",
        "9 writes of Point.x",
        "9 writes of struct node.next",
    ];
    assert_eq!(lines, expected);
}

const SECRETS: &str = "struct account { int id; [[secrets::secret]] int pin; };
void grant(void), deny(void);
static int pin_of(struct account *a) { return a->pin; }
void enter(struct account *a, int guess) {
    if (a->id < 0) deny();
    if ((pin_of(a) ^ guess) == 0) grant();
}
void power([[secrets::secret]] unsigned exponent, unsigned rounds) {
    if (rounds) deny();
    if (exponent & 1) grant();
}";

pub fn find_branches_on_secrets(plugin: &str) {
    let scratch = Scratch::new();
    scratch.write("a.c", SECRETS);
    let warnings = messages(scratch.compile("-O2 -c a.c").arg(plugin));
    let lines: Vec<&str> = warnings.lines().collect();
    assert_eq!(lines.len(), 2, "{warnings}");
    assert_mentions(lines[0], &["a.c:6:", "warning: this branch depends on 'a->pin'"]);
    assert_mentions(lines[1], &["a.c:10:", "warning: this branch depends on 'exponent'"]);
}
