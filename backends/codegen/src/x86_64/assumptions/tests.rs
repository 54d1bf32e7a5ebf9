//! A test for each assumption. After an upgrade of Cranelift, these say which no longer holds.

use super::sequences::{self, TableJump};
use super::{CraneliftFrame, address_number, displacement};
use crate::x86_64::decode::decode;
use crate::x86_64::tests::compile;
use crate::{Allocator, Options};
use iced_x86::{Decoder, DecoderOptions};

/// The lines of a function after lifting, which has checked all that it can.
#[track_caller]
fn lifted_with(allocator: Allocator, text: &str) -> Vec<String> {
    let listing = compile(text, &Options { allocator, verify: true, ..Options::default() }, "machine-lift").unwrap();
    listing.lines().map(|line| line.trim().to_owned()).collect()
}

/// The first word of each instruction and exit that is not a move.
#[track_caller]
fn operations(text: &str) -> String {
    let [quick, thorough] = [Allocator::SinglePass, Allocator::Backtracking].map(|allocator| {
        let lines = lifted_with(allocator, text);
        let names =
            lines[2..].iter().filter(|line| !line.ends_with(':')).filter_map(|line| line.split([' ', '.']).next());
        names.filter(|name| !["mov", "goto", ""].contains(name)).collect::<Vec<_>>().join(" ")
    });
    assert_eq!(quick, thorough);
    quick
}

/// A function of `v0` and `v1` that returns `v2`.
fn computing(operands: &str, result: &str, code: &str) -> String {
    let signature = format!("function @f({operands}, {operands}) -> {result} system_v");
    format!("{signature} {{\nblock0(v0: {operands}, v1: {operands}):\n{code}\nreturn v2\n}}")
}

fn decoder(bytes: &[u8]) -> Decoder<'_> {
    Decoder::new(64, bytes, DecoderOptions::NONE)
}

#[test]
fn the_entry_comes_first_though_it_calls_a_cold_function() {
    let text = "symbol @rare external function cold
        function @f(i32) system_v {
            fn0 = @rare() system_v
        block0(v0: i32):
            call fn0()
            brif v0, block1, block2
        block1:
            return
        block2:
            trap user2
        }";
    assert_eq!(operations(text), "call test if return trap");
}

#[test]
fn only_equality_of_reals_takes_two_jumps() {
    for condition in "eq ne lt le gt ge ord uno one ueq ult ule ugt uge".split(' ') {
        let code = format!("v2 = fcmp {condition} v0, v1\nbrif v2, block1, block2\nblock1:\ntrap user2\nblock2:");
        let jumps = operations(&computing("f64", "i8", &code)).matches("if").count();
        assert_eq!(jumps, if ["eq", "ne"].contains(&condition) { 2 } else { 1 }, "{condition}");
    }
}

#[test]
fn the_frame_is_read_exactly() {
    // push rbp; mov rbp, rsp; sub rsp, 32; mov [rsp+16], rbx
    const PROLOGUE: [u8; 13] = [0x55, 0x48, 0x89, 0xe5, 0x48, 0x83, 0xec, 32, 0x48, 0x89, 0x5c, 0x24, 16];
    // mov rbx, [rsp+16]; add rsp, 32; mov rsp, rbp; pop rbp; ret
    const EPILOGUE: [u8; 14] = [0x48, 0x8b, 0x5c, 0x24, 16, 0x48, 0x83, 0xc4, 32, 0x48, 0x89, 0xec, 0x5d, 0xc3];
    let frame = CraneliftFrame::read(&mut decoder(&PROLOGUE), 13, 0).unwrap();
    assert_eq!(frame.spills, 0..16);
    assert!(CraneliftFrame::read(&mut decoder(&PROLOGUE[1..]), 12, 0).is_err());
    let fits = |bytes: &[u8]| {
        let mut decoder = decoder(bytes);
        frame.skip_epilogue(&decoder.decode(), &mut decoder).is_ok()
    };
    assert!(fits(&EPILOGUE));
    for index in 0..EPILOGUE.len() {
        let mut other = EPILOGUE;
        other[index] ^= 0x08;
        assert!(!fits(&other), "byte {index}");
    }
}

#[test]
fn nothing_stays_in_a_register_across_an_operation() {
    let text = "function @f(i64) -> i64 system_v {
            fn0 = @gantry.stack_save() -> i64 system_v
        block0(v0: i64):
            v1 = call fn0()
            v2 = isub v1, v0
            return v2
        }";
    let lines = lifted_with(Allocator::Backtracking, text);
    let operation = lines.iter().position(|line| line.starts_with("savestack")).unwrap();
    assert!(lines[..operation].contains(&"mov.8 [spills], rdi".to_owned()), "{lines:#?}");
}

#[test]
fn a_displacement_names_one_address() {
    assert_eq!(address_number(displacement(5) + 8), Some((5, 8)));
    assert!([1, 2, 4, 16, 32, 64].iter().all(|offset| address_number(displacement(5) + offset).is_none()));
    let text = "function @f(i64) -> i128 system_v {
            ss0 = explicit_slot 64, align = 16
        block0(v0: i64):
            v1 = stack_addr.i64 ss0
            v2 = iconst.i64 16
            v3 = iadd v1, v2
            store notrap v0, v3+4
            v4 = load.i128 notrap v1+32
            return v4
        }";
    let listing = lifted_with(Allocator::SinglePass, text).join("\n");
    assert!(["[locals+20]", "[locals+32]", "[locals+40]"].iter().all(|address| listing.contains(address)), "{listing}");
}

#[test]
fn divisions_and_conversions_lose_their_guards() {
    assert_eq!(operations(&computing("i64", "i64", "v2 = sdiv v0, v1")), "cqo idiv return");
    assert_eq!(operations(&computing("i32", "i32", "v2 = srem v0, v1")), "cdq idiv return");
    assert_eq!(operations(&computing("f64", "i32", "v2 = fcvt_to_sint.i32 v0")), "cvttsd2si return");
    assert_eq!(operations(&computing("f32", "i64", "v2 = fcvt_to_sint.i64 v0")), "cvttss2si return");
}

#[test]
fn a_scan_of_what_is_not_zero_loses_its_guard() {
    assert_eq!(operations(&computing("i32", "i32", "v2 = ctz v0 ;! exact")), "tzcnt return");
    assert_eq!(operations(&computing("i32", "i32", "v2 = ctz v0")), "bsf cmove return");
}

#[test]
fn a_table_is_checked_by_a_branch_or_not_at_all() {
    let code =
        |fact| format!("v2 = iadd v0, v1\nbr_table v0, block2, [block1, block2] {fact}\nblock1:\ntrap user2\nblock2:");
    assert!(operations(&computing("i32", "i32", &code(""))).contains("cmp if lea movsx4 add jump"));
    assert!(!operations(&computing("i32", "i32", &code(";! index_in_range"))).contains("cmp"));
}

#[test]
fn other_code_is_not_taken_for_a_guard() {
    // cmp ecx, edx; je +0; ud2
    let code = [0x39, 0xd1, 0x74, 0, 0x0f, 0x0b];
    let mut instructions = decoder(&code);
    let (test, jump) = (decode(&instructions.decode()), instructions.decode());
    assert_eq!(sequences::zero_divisor(&[test], &jump, &code), None);
    assert_eq!(sequences::remainder_by_minus_one(&[test], &jump, &mut decoder(&code)), None);
    assert_eq!(sequences::conversion_overflow(&[test, test], &jump, &mut decoder(&code), &code), None);
    assert_eq!(sequences::scan_of_zero(&[test], &test), None);
    assert_eq!(sequences::table_clamp(&[test], &test), None);
    assert!(TableJump::read(&decoder(&code).decode(), &mut decoder(&code)).is_none());
}

#[test]
fn a_comparison_of_reals_is_found_wherever_it_is_tested() {
    assert_eq!(operations(&computing("f64", "i8", "v2 = fcmp ge v0, v1")), "comisd setae return");
    assert_eq!(operations(&computing("f32", "i8", "v2 = fcmp uno v0, v1")), "ucomiss setp return");
    let choice = "v3 = fcmp le v0, v1\nv4 = uextend.i32 v3\nv2 = select v4, v1, v0";
    assert_eq!(operations(&computing("f32", "f32", choice)), "comiss if return");
}

#[test]
fn a_vector_load_stays_apart() {
    let text = "function @f(i64, f64x2) -> i64x2 system_v {
        block0(v0: i64, v1: f64x2):
            v2 = load.f64x2 notrap v0
            v3 = fcmp eq v1, v2
            return v3
        }";
    let lines = lifted_with(Allocator::SinglePass, text);
    assert!(lines.iter().any(|line| line.starts_with("cmppd") && !line.contains('[')), "{lines:#?}");
}

#[test]
fn the_single_pass_allocator_stores_each_value_at_once_in_its_own_slot() {
    let text = "function @f() system_v {
            fn0 = @make() -> f64 system_v
            fn1 = @other() system_v
            fn2 = @use(f64) system_v
        block0:
            v0 = call fn0()
            call fn1()
            call fn2(v0)
            v1 = call fn0()
            call fn1()
            call fn2(v1)
            return
        }";
    let lines = lifted_with(Allocator::SinglePass, text);
    let after_each = lines.windows(2).filter(|pair| pair[0].starts_with("call make"));
    let stores: Vec<&String> = after_each.map(|pair| &pair[1]).collect();
    assert!(stores.iter().all(|store| store.starts_with("mov.16 [spills")) && stores[0] != stores[1], "{lines:#?}");
}
