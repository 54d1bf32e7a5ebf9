//! A test for each assumption: that it holds, and that other code from Cranelift stops the compilation.

use crate::risc::riscv64::{RESTORE_FS1, SAVE_FS1};
use crate::risc::words::Words;
use crate::{Allocator, Error, Options};
use gantry_machine::Part;
use gantry_targets::Target;
use std::cell::Cell;

const AARCH64: &str = "aarch64-unknown-linux-gnu";
const RISCV64: &str = "riscv64gc-unknown-linux-gnu";

type Damage = fn(&mut Words);

thread_local! {
    static SABOTAGE: Cell<Option<Damage>> = const { Cell::new(None) };
}

/// Runs on Cranelift's code, before any patch.
pub(in crate::risc) fn sabotage(words: &mut Words) {
    if let Some(damage) = SABOTAGE.get() {
        damage(words);
    }
}

/// The words of the module's one function.
fn compile(triple: &str, text: &str) -> Result<Vec<u32>, Error> {
    let module = gantry_ir::text::read_module(&format!("gantry-clif 1\ntarget {triple}\n{text}")).unwrap();
    let options = Options { allocator: Allocator::Backtracking, symbolic: true, ..Options::default() };
    let object = crate::compile(module, &Target::find(triple).unwrap(), &options, None)?.object;
    let Some(Part::Symbolic(function)) = object.parts.first() else { panic!("the function comes first") };
    Ok(function.pool.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

#[track_caller]
fn assert_refused(triple: &str, text: &str, damage: Damage, wanted: &str) {
    SABOTAGE.set(Some(damage));
    let outcome = compile(triple, text);
    SABOTAGE.set(None);
    let error = outcome.expect_err("the damage went unnoticed");
    assert!(error.is_internal && error.message.contains(wanted), "{}", error.message);
}

/// The patch writes `word`, which Cranelift does not. Given other words, it says `refusal`.
#[track_caller]
fn assert_patches(triple: &str, text: &str, word: u32, refusal: &str) {
    let words = compile(triple, text).unwrap();
    assert!(words.contains(&word), "{words:#010x?}");
    assert_refused(triple, text, |words| words.all.fill(0), refusal);
}

#[test]
fn each_effect_has_code() {
    let text =
        |code| format!("function @f(i64) system_v {{\nfn0 = @g() system_v\nblock0(v0: i64):\n{code}\nreturn\n}}");
    for triple in [AARCH64, RISCV64] {
        for (code, opcode) in [("store notrap v0, v0", "'store'"), ("call fn0()", "'call'"), ("", "'return'")] {
            compile(triple, &text(code)).unwrap();
            assert_refused(triple, &text(code), |words| words.locations = &[], opcode);
        }
    }
}

#[test]
fn a_near_address_is_computed() {
    let text = "symbol @x internal data size=8 defined
        function @f() -> i64 system_v {
            gv0 = symbol @x
        block0:
            v0 = symbol_value.i64 gv0
            return v0
        }";
    // add x0, x0, 0 and addi a0, a0, 0
    assert_patches(AARCH64, text, 0x9100_0000, "was expected");
    assert_patches(RISCV64, text, 0x0005_0513, "was expected");
}

#[test]
fn a_thread_local_address_makes_no_call() {
    for symbol in ["internal data size=8 defined thread_local=local_exec", "external data thread_local=initial_exec"] {
        let text = format!(
            "symbol @t {symbol}
            function @f() -> i64 system_v {{
                gv0 = symbol tls @t
            block0:
                v0 = tls_value.i64 gv0
                return v0
            }}"
        );
        // nop and add a0, a0, tp
        assert_patches(AARCH64, &text, 0xd503_201f, "was expected");
        assert_patches(RISCV64, &text, 0x0045_0533, "was expected");
    }
}

#[test]
fn a_routine_is_called() {
    let text = "function @f(i64) -> i64 system_v {
            fn0 = @gantry.alloca(i64, i64) -> i64 system_v
        block0(v0: i64):
            v1 = iconst.i64 16
            v2 = call fn0(v0, v1)
            return v2
        }";
    // The routine starts by reading the stack pointer.
    assert_patches(AARCH64, text, 0x9100_03e2, "was expected");
    assert_patches(RISCV64, text, 0x0001_0613, "was expected");
}

#[test]
fn reals_heed_the_environment() {
    let text = |result, code| {
        format!("function @f(f64, f64) -> {result} system_v {{\nblock0(v0: f64, v1: f64):\n{code}\nreturn v2\n}}")
    };
    // fcmpe d0, d1 and fadd.d fa0, fa0, fa1, dyn
    assert_patches(AARCH64, &text("i8", "v2 = fcmp lt v0, v1"), 0x1e61_2010, "0 words to patch");
    assert_patches(RISCV64, &text("f64", "v2 = fadd v0, v1"), 0x02b5_7553, "0 words to patch");
}

#[test]
fn a_label_takes_the_place_of_a_breakpoint() {
    let text = "symbol @here private label @here 0
        function @f() system_v {
            gv0 = symbol @here
            fn0 = @gantry.label(i64) system_v
        block0:
            v0 = symbol_value.i64 gv0
            call fn0(v0)
            return
        }";
    // nop
    assert_patches(AARCH64, text, 0xd503_201f, "a breakpoint");
    assert_patches(RISCV64, text, 0x0000_0013, "a breakpoint");
}

#[test]
fn a_computed_jump_passes_the_table() {
    let text = "symbol @one private label @one 0
        symbol @two private label @one 1
        function @f(i64) system_v {
            gv0 = symbol @one
            fn0 = @gantry.label_index(i64, i64) -> i32 system_v
        block0(v0: i64):
            v1 = symbol_value.i64 gv0
            v2 = call fn0(v0, v1)
            br_table v2, block1, [block1, block2] ;! index_in_range
        block1:
            return
        block2:
            trap user2
        }";
    // jr t6
    assert_patches(RISCV64, text, 0x000f_8067, "a table");
    compile(AARCH64, text).unwrap();
    assert_refused(AARCH64, text, |words| words.all.fill(0), "a table");
}

#[test]
fn fs1_is_saved_where_it_is_written() {
    let keeping = |count: u32| {
        let loads: String = (1..=count).map(|n| format!("v{n} = load.f64 v0+{}\n", 8 * n)).collect();
        let stores: String = (1..=count).map(|n| format!("store v{n}, v0\n")).collect();
        format!("function @f(i64) system_v {{\nblock0(v0: i64):\n{loads}{stores}return\n}}")
    };
    assert!(!compile(RISCV64, &keeping(1)).unwrap().contains(&SAVE_FS1));
    let words = compile(RISCV64, &keeping(32)).unwrap();
    assert!(words.contains(&SAVE_FS1) && words.contains(&RESTORE_FS1), "{words:#010x?}");
    assert_refused(RISCV64, &keeping(32), |words| words.all.fill(RESTORE_FS1), "'return' has 0 words");
}
