//! `gantry opt` on several modules.

use crate::{Workspace, assert_mentions};
use gantry_test_support::{Run, Scratch};

const MAIN: &str = r#"
int printf(const char *, ...);
static int helper(void) { return 1; }
static int name = 2;
__attribute__((weak)) int replaced(void) { return -1; }
extern int (*const table[])(void);
int triple(int), uses_name(void);
int main(void) { printf("%d %d %d %d %d\n", helper(), triple(name), replaced(), table[0](), uses_name()); }
"#;

const OTHER: &str = r#"
static int helper(void) { return 4; }
int name = 5;
int (*const table[])(void) = {helper};
int replaced(void) { return 3; }
int triple(int x) { return 3 * x; }
int uses_name(void) { return name; }
"#;

fn modules() -> Scratch {
    let scratch = Scratch::new();
    for (name, source) in [("main", MAIN), ("other", OTHER)] {
        scratch.write(format!("{name}.c"), source);
        scratch.compile(&format!("-O2 --passes=none --emit=clif {name}.c -o {name}.clif")).succeeds();
    }
    scratch
}

#[test]
fn names_are_resolved_as_a_linker_would() {
    let scratch = modules();
    for arguments in ["main.clif other.clif", "other.clif main.clif", "-O2 --export=main main.clif other.clif"] {
        scratch.compile(&format!("opt {arguments} -o all.clif")).succeeds();
        scratch.compile("all.clif").succeeds();
        assert_eq!(scratch.run(), "1 6 3 4 5\n", "{arguments}");
    }
    let optimized = scratch.read_text("all.clif");
    assert!(!optimized.contains("function @triple"), "the call was not inlined across files:\n{optimized}");
}

#[test]
fn a_static_function_can_be_exported_if_its_name_is_clear() {
    let scratch = modules();
    scratch.compile("opt -O2 --export=helper other.clif -o one.clif").succeeds();
    scratch
        .write("user.c", "int printf(const char *, ...), helper(void); int main(void) { printf(\"%d\", helper()); }");
    scratch.compile("user.c one.clif").succeeds();
    assert_eq!(scratch.run(), "4");
    let error = scratch.compile("opt --export=helper main.clif other.clif").fails();
    assert_mentions(&error, &["cannot export the static 'helper'"]);
}

#[test]
fn modules_that_do_not_fit_together_are_refused() {
    let scratch = modules();
    scratch.write("again.clif", scratch.read("other.clif"));
    assert_mentions(&scratch.compile("opt other.clif again.clif").fails(), &["other.c", "is defined twice"]);
    scratch.compile("--target=x86_64-pc-windows-gnu --emit=clif other.c -o windows.clif").succeeds();
    assert_mentions(&scratch.compile("opt main.clif windows.clif").fails(), &["is for x86_64-pc-windows-gnu"]);
    assert_mentions(
        &scratch.compile("opt main.clif other.clif -o other.clif").fails(),
        &["is the same as output file"],
    );
    assert_mentions(&scratch.compile("opt main.clif other.clif --export=mian").fails(), &["cannot export 'mian'"]);
    assert!(scratch.compile("opt windows.clif").succeeds().contains("windows_fastcall"));
}
