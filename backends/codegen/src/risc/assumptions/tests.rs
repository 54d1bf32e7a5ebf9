//! A test for each assumption: that it holds, and that other code from Cranelift stops the compilation.

use crate::risc::words::Words;
use crate::{Allocator, Error, Options};
use cranelift_codegen::ir::Opcode;
use gantry_machine::{Item, Part};
use gantry_targets::Target;
use std::cell::Cell;

const AARCH64: &str = "aarch64-unknown-linux-gnu";
const RISCV64: &str = "riscv64gc-unknown-linux-gnu";

type Damage = fn(&mut Words);

thread_local! {
    static SABOTAGE: Cell<Option<Damage>> = const { Cell::new(None) };
}

/// Runs on Cranelift's code, before it is read.
pub(in crate::risc) fn sabotage(words: &mut Words) {
    if let Some(damage) = SABOTAGE.get() {
        damage(words);
    }
}

/// The words of the module's one function, in their long forms.
fn compile(triple: &str, text: &str) -> Result<Vec<u32>, Error> {
    let module = gantry_ir::text::read_module(&format!("gantry-clif 1\ntarget {triple}\n{text}")).unwrap();
    let options = Options { allocator: Allocator::Backtracking, symbolic: true, ..Options::default() };
    let object = crate::compile(module, &Target::find(triple).unwrap(), &options, None)?.object;
    let Some(Part::Symbolic(function)) = object.parts.first() else { panic!("the function comes first") };
    let word = |item: &Item| match item {
        Item::Word(word) if word.size(object.architecture) == 2 => gantry_machine::compressed::expand(word.bits as u16),
        Item::Word(word) => Some(word.bits),
        _ => None,
    };
    Ok(function.items.iter().filter_map(word).collect())
}

#[track_caller]
fn assert_refused(triple: &str, text: &str, damage: Damage, wanted: &str) {
    SABOTAGE.set(Some(damage));
    let outcome = compile(triple, text);
    SABOTAGE.set(None);
    let error = outcome.expect_err("the damage went unnoticed");
    assert!(error.is_internal && error.message.contains(wanted), "{}", error.message);
}

/// The code has `word`, which Cranelift does not write. Given other words, the compiler says `refusal`.
#[track_caller]
fn assert_writes(triple: &str, text: &str, word: u32, refusal: &str) {
    let words = compile(triple, text).unwrap();
    assert!(words.contains(&word), "{words:#010x?}");
    assert_refused(triple, text, |words| words.all.fill(u32::MAX), refusal);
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
    assert_writes(AARCH64, text, 0x9100_0000, "was not expected");
    assert_writes(RISCV64, text, 0x0005_0513, "was not expected");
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
        // mrs x16, tpidr_el0 and add a0, a0, tp
        assert_writes(AARCH64, &text, 0xd53b_d050, "was not expected");
        assert_writes(RISCV64, &text, 0x0045_0533, "was not expected");
    }
}

#[test]
fn reals_heed_the_environment() {
    let text = |result, code| {
        format!("function @f(f64, f64) -> {result} system_v {{\nblock0(v0: f64, v1: f64):\n{code}\nreturn v2\n}}")
    };
    // fcmpe d0, d1 and fadd.d fa0, fa0, fa1, dyn
    assert_writes(AARCH64, &text("i8", "v2 = fcmp lt v0, v1"), 0x1e61_2010, "0 words to patch");
    assert_writes(RISCV64, &text("f64", "v2 = fadd v0, v1"), 0x02b5_7553, "0 words to patch");
}

#[test]
fn a_table_is_a_fixed_sequence() {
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
    for triple in [AARCH64, RISCV64] {
        compile(triple, text).unwrap();
    }
    // Another register in the last word of each sequence.
    let on_aarch64: Damage = |words| words.all.iter_mut().filter(|it| **it >> 10 == 0x35_87c0).for_each(|it| *it ^= 32);
    let on_riscv64: Damage =
        |words| words.all.iter_mut().filter(|it| **it & 0xfff0_7fff == 0x0100_0067).for_each(|it| *it ^= 1 << 15);
    assert_refused(AARCH64, text, on_aarch64, "was not expected");
    assert_refused(RISCV64, text, on_riscv64, "was not expected");
}

const GROWING: &str = "function @f(i64) -> i64 system_v {
        fn0 = @gantry.alloca(i64, i64) -> i64 system_v
    block0(v0: i64):
        v1 = iconst.i64 16
        v2 = call fn0(v0, v1)
        v3 = imul v2, v2
        return v3
    }";

/// Puts `word` in the place of each multiplication.
fn replace_product(words: &mut Words, word: u32) {
    let products: Vec<_> = words.origins().filter(|&(_, inst)| words.opcode(inst) == Opcode::Imul).collect();
    products.into_iter().for_each(|(range, _)| words.at(range.start)[0] = word);
}

#[test]
fn only_the_frame_moves_the_stack_pointer() {
    // sub sp, sp, #16 and addi sp, sp, -16
    assert_refused(AARCH64, GROWING, |words| replace_product(words, 0xd100_43ff), "was not expected");
    assert_refused(RISCV64, GROWING, |words| replace_product(words, 0xff01_0113), "was not expected");
}

#[test]
fn each_register_is_set_before_it_is_read() {
    // mul x0, x27, x27 and mul a0, s11, s11
    assert_refused(AARCH64, GROWING, |words| replace_product(words, 0x9b1b_7f60), "before it sets it");
    assert_refused(RISCV64, GROWING, |words| replace_product(words, 0x03bd_8533), "before it sets it");
}

#[test]
fn fs1_is_saved_where_it_is_written() {
    let keeping = |count: u32| {
        let loads: String = (1..=count).map(|n| format!("v{n} = load.f64 v0+{}\n", 8 * n)).collect();
        let stores: String = (1..=count).map(|n| format!("store v{n}, v0\n")).collect();
        format!("function @f(i64) system_v {{\nblock0(v0: i64):\n{loads}{stores}return\n}}")
    };
    // fsd fs1, n(sp)
    let saves = |count| compile(RISCV64, &keeping(count)).unwrap().iter().any(|word| word & 0x01ff_f07f == 0x0091_3027);
    assert!(!saves(1) && saves(32));
}
