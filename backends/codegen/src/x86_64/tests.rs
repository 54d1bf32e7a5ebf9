//! Damages the machine code on purpose, to show that the checks stop the compilation.

use super::inst::{Area, Fixed, Inst, Op, Operand, Place, Special};
use super::listing::{Block, Exit, Listing};
use super::registers::{Class, RAX, RDI, Reg};
use crate::listing::Code;
use crate::{Allocator, Error, Goal, Options, Printing, Watcher};
use gantry_targets::Target;
use std::cell::Cell;
use std::sync::Mutex;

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

struct Printer(&'static str, Mutex<String>);

impl Watcher for Printer {
    fn begin(&self, step: &str, _: &str, _: bool) -> Option<Printing> {
        Some(Printing { before: false, after: step == self.0 })
    }

    fn log(&self, text: &str) {
        self.1.lock().unwrap().push_str(text);
    }
}

/// Compiles a module's symbols and functions, and gives the listings after one step.
pub fn compile(text: &str, options: &Options, step: &'static str) -> Result<String, Error> {
    const TRIPLE: &str = "x86_64-unknown-linux-gnu";
    let module = gantry_ir::text::read_module(&format!("gantry-clif 1\ntarget {TRIPLE}\n{text}")).unwrap();
    let printer = Printer(step, Mutex::default());
    crate::compile(module, &Target::find(TRIPLE).unwrap(), options, Some(&printer))?;
    Ok(printer.1.into_inner().unwrap())
}

const PROGRAM: &str = "
function @f(i64, i32, f32x4) -> i32x4 system_v {
    fn0 = @g() system_v
block0(v0: i64, v1: i32, v2: f32x4):
    brif v1, block1, block2
block1:
    store notrap v1, v0
    call fn0()
    jump block2
block2:
    v3 = load.i32 notrap v0+32 ;! volatile
    v4 = load.f32x4 notrap v0
    v5 = fcmp lt v2, v4
    return v5
}";

/// The internal error, where the program compiles without the damage.
#[track_caller]
fn refusal(step: &'static str, verify: bool, damage: Damage) -> String {
    let options =
        Options { allocator: Allocator::Greedy, machine_passes: Some(Goal::Speed), verify, ..Options::default() };
    compile(PROGRAM, &options, step).unwrap();
    SABOTAGE.set(Some((step, damage)));
    let outcome = compile(PROGRAM, &options, step);
    SABOTAGE.set(None);
    let error = outcome.expect_err("the damage went unnoticed");
    assert!(error.is_internal);
    error.message
}

#[track_caller]
fn assert_says(message: String, wanted: &str) {
    assert!(message.contains(wanted), "{message}");
}

/// The first block that has such an instruction, and its index there.
fn find(listing: &mut Listing, test: fn(&Inst) -> bool) -> (&mut Block, usize) {
    let search = |&block| Some((block, listing.blocks[block].insts.iter().position(test)?));
    let (block, index) = listing.order.iter().find_map(search).unwrap();
    (&mut listing.blocks[block], index)
}

fn remove(listing: &mut Listing, test: fn(&Inst) -> bool) {
    let (block, index) = find(listing, test);
    block.insts.remove(index);
}

fn drop_calling_block(listing: &mut Listing) {
    let calls = |&block: &_| listing.blocks[block].insts.iter().any(|inst| inst.is(Special::Call));
    let dropped = listing.order.iter().copied().find(calls).unwrap();
    let next = listing.successors(dropped)[0];
    listing.order.retain(|&block| block != dropped);
    listing.order.clone().into_iter().for_each(|block| listing.redirect(block, dropped, next));
}

fn swap_branch(listing: &mut Listing) {
    let entry = listing.entry();
    let Exit::Branch { targets, .. } = &mut listing.blocks[entry].exit else { panic!("the entry branches") };
    targets.reverse();
}

fn fold_unaligned_load(listing: &mut Listing) {
    let (block, load) = find(listing, |inst| inst.size == 16 && inst.address.base.is_some());
    let address = block.insts[load].address;
    let comparison = block.insts.iter_mut().find(|inst| matches!(inst.op, Op::Other(_))).unwrap();
    (comparison.operands[1], comparison.address) = (Operand::Memory, address);
}

#[test]
fn a_dropped_block_is_noticed() {
    assert_says(refusal("machine-lift", false, drop_calling_block), "an edge to block");
    assert_says(refusal("machine-lift", false, |listing| _ = listing.order.remove(0)), "an edge to block0");
    assert_says(refusal("machine-lift", false, |listing| _ = listing.order.remove(1)), "is not listed");
    assert_says(refusal("machine-allocate", true, drop_calling_block), "the edge to block");
}

#[test]
fn a_swapped_branch_is_noticed() {
    assert_says(refusal("machine-lift", false, swap_branch), "an edge to block");
    assert_says(refusal("machine-allocate", true, swap_branch), "the edge to block");
}

#[test]
fn a_lost_call_store_or_volatile_load_is_noticed() {
    let is_pinned_load: Damage = |listing| remove(listing, |inst| inst.is_pinned && inst.address.offset == 32);
    let is_store: Damage = |listing| remove(listing, |inst| inst.operands[0] == Operand::Memory && inst.size == 4);
    assert_says(refusal("machine-lift", false, |listing| remove(listing, |inst| inst.is(Special::Call))), "'call");
    assert_says(refusal("machine-lift", false, is_store), "'store");
    assert_says(refusal("machine-lift", false, is_pinned_load), "= load");
}

#[test]
fn a_clobbered_live_register_is_noticed() {
    let clobber: Damage = |listing| {
        let entry = listing.entry();
        listing.blocks[entry].insts.insert(0, Inst::constant(RDI, 0));
    };
    assert_says(refusal("machine-allocate", true, clobber), "does not hold the value of");
    let read_after_call: Damage = |listing| {
        let (block, call) = find(listing, |inst| inst.is(Special::Call));
        block.insts.insert(call + 1, Inst::copy(RAX, RDI));
    };
    assert_says(refusal("machine-tidy", true, read_after_call), "rdi is clobbered while it is live");
}

#[test]
fn a_missing_spill_is_noticed() {
    let forget: Damage = |listing| {
        remove(listing, |inst| inst.operands[0] == Operand::Memory && inst.address.place == Place::Frame(Area::Spills));
    };
    assert_says(refusal("machine-allocate", true, forget), "does not hold the value of");
    assert_says(refusal("machine-tidy", true, forget), "may be read before it is written");
}

#[test]
fn an_unaligned_operand_is_noticed() {
    assert_says(
        refusal("machine-combine", true, fold_unaligned_load),
        "after 'machine-combine': the operand in memory",
    );
    assert_says(refusal("machine-combine", false, fold_unaligned_load), "may not be aligned");
}

#[test]
fn an_undefined_operand_is_noticed() {
    let read_new: Damage = |listing| {
        let (entry, unset) = (listing.entry(), Reg::new(listing.reg_count, Class::General));
        listing.blocks[entry].append(Inst::copy(RAX, unset));
    };
    assert_says(refusal("machine-combine", true, read_new), "may be read before it is written");
}

#[test]
fn destroyed_flags_are_noticed() {
    let clear: Damage = |listing| {
        let entry = listing.entry();
        listing.blocks[entry].append(Inst::new(Op::Zero, 4, RAX, Operand::None));
    };
    assert_says(refusal("machine-tidy", true, clear), "the flags are destroyed");
}

#[test]
fn an_unbalanced_stack_is_noticed() {
    let set_up_again: Damage = |listing| {
        let (block, call) = find(listing, |inst| inst.is(Special::Call));
        block.insts.insert(call, Inst::special(Special::Prologue, Fixed::default()));
    };
    assert_says(refusal("machine-tidy", true, set_up_again), "the frame is set up twice");
}
