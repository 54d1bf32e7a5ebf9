//! `__builtin_unwind_init`, with which a conservative collector gets its callers' registers onto the stack.

use gantry_test_support::{Platform, Run, Scratch};

#[test]
fn every_preserved_register_is_saved() {
    let scratch = Scratch::new();
    scratch.write("a.c", "void scan(void); void f(void) { __builtin_unwind_init(); scan(); scan(); }");
    let assembly = scratch.inside(Platform::Linux.gantry()).args(["-O2", "-S", "a.c", "-o", "-"]).succeeds();
    for register in ["rbx", "rbp", "r12", "r13", "r14", "r15"] {
        assert!(assembly.contains(&format!("pushq\t%{register}")), "{assembly}");
    }
}

#[test]
fn every_preserved_register_of_the_ports_is_saved() {
    let scratch = Scratch::new();
    scratch.write("a.c", "void scan(void); void f(void) { __builtin_unwind_init(); scan(); scan(); }");
    for (platform, letter, numbers) in [(Platform::Aarch64, 'x', 19..30), (Platform::Riscv64, 's', 0..12)] {
        let assembly = scratch.inside(platform.gantry()).args(["-O2", "-S", "a.c", "-o", "-"]).succeeds();
        let (prologue, _) = assembly.split_once("scan").unwrap();
        numbers.for_each(|number| assert!(prologue.contains(&format!("{letter}{number},")), "{assembly}"));
    }
}
