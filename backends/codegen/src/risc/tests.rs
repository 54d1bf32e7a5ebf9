//! Damages the machine code on purpose, to show that the checks stop the compilation.

use super::inst::{Area, Base, Inst, Op};
use super::listing::Listing;
use super::registers::Reg;
use crate::{Allocator, Goal, Options};
use gantry_targets::Target;
use std::cell::Cell;

type Damage = fn(&mut Listing);

thread_local! {
    static SABOTAGE: Cell<Option<(&'static str, Damage)>> = const { Cell::new(None) };
}

/// Runs at the end of each step.
pub fn sabotage(step: &str, listing: &mut Listing) {
    if let Some((_, damage)) = SABOTAGE.get().filter(|&(wanted, _)| wanted == step) {
        damage(listing);
    }
}

/// It keeps more values across a call than there are registers for.
fn program(triple: &str) -> String {
    let loads: String = (1..=20).map(|n| format!("v{n} = load.i64 notrap v0+{}\n", 8 * n)).collect();
    let stores: String = (1..=20).map(|n| format!("store notrap v{n}, v0\n")).collect();
    let function = format!("fn0 = @g() system_v\nblock0(v0: i64):\n{loads}call fn0()\n{stores}return");
    format!("gantry-clif 1\ntarget {triple}\nfunction @f(i64) system_v {{\n{function}\n}}")
}

#[track_caller]
fn assert_refused(step: &'static str, damage: Damage, wanted: &str) {
    let options = Options {
        allocator: Allocator::Greedy,
        machine_passes: Some(Goal::Debugging),
        verify: true,
        ..Options::default()
    };
    for triple in ["aarch64-unknown-linux-gnu", "riscv64gc-unknown-linux-gnu"] {
        let compile = || {
            let module = gantry_ir::text::read_module(&program(triple)).unwrap();
            crate::compile(module, &Target::find(triple).unwrap(), &options, None).map(drop)
        };
        compile().unwrap();
        SABOTAGE.set(Some((step, damage)));
        let outcome = compile();
        SABOTAGE.set(None);
        let error = outcome.expect_err("the damage went unnoticed");
        assert!(error.is_internal && error.message.contains(wanted), "{}", error.message);
    }
}

fn first_with(listing: &mut Listing, op: Op) -> &mut Inst {
    listing.insts_mut().find(|inst| inst.op == op).unwrap()
}

#[test]
fn a_missing_spill_or_a_wrong_slot_is_noticed() {
    const STORE: Op = Op::Store(Base::Frame(Area::Spills));
    assert_refused("machine-allocate", |listing| first_with(listing, STORE).delete(), "does not hold the value of");
    assert_refused(
        "machine-allocate",
        |listing| first_with(listing, STORE).immediate ^= 8,
        "does not hold the value of",
    );
}

#[test]
fn a_value_that_a_call_destroys_is_noticed() {
    let use_volatile: Damage = |listing| {
        let base = first_with(listing, Op::Store(Base::Register)).last();
        let operands = listing.insts_mut().flat_map(|inst| &mut inst.operands);
        operands.filter(|operand| operand.reg == base).for_each(|operand| operand.reg = Reg::general(17));
    };
    assert_refused("machine-allocate", use_volatile, "does not hold the value of");
}

#[test]
fn joining_two_live_values_is_noticed() {
    let join: Damage = |listing| {
        let loaded: Vec<Reg> =
            listing.insts().filter(|it| it.op == Op::Load(Base::Register)).map(Inst::first).collect();
        let operands = listing.insts_mut().flat_map(|inst| &mut inst.operands);
        operands.filter(|operand| operand.reg == loaded[0]).for_each(|operand| operand.reg = loaded[1]);
    };
    assert_refused("machine-rename", join, "does not hold the value of");
    assert_refused("machine-dead-code", join, "does not hold the value of");
}

#[test]
fn a_lost_instruction_is_noticed() {
    let lose_store: Damage = |listing| {
        first_with(listing, Op::Store(Base::Register)).delete();
        listing.sweep();
    };
    assert_refused("machine-allocate", lose_store, "is lost");
    assert_refused(
        "machine-combine",
        |listing| first_with(listing, Op::Load(Base::Register)).delete(),
        "may be read before it is written",
    );
}
