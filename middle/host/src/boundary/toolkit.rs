//! The host functions that run the SDK's analyses, so that a plugin in C gets the code that the standard passes use.
//!
//! The SDK calls the host as any plugin does. So each function here first checks its arguments, and then lets go of the
//! scope before it calls the SDK.

use super::nests::nest;
use super::{array, misuse, read, record, table};
use gantry_edit::function::Func;
use gantry_edit::{Checked, require};
use gantry_plugin::{self as sdk, Condition, Copies, Loops, Operand, Ranges, Trips};
use gantry_plugin_abi::*;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What the host holds for a plugin until its pass returns.
#[derive(Default)]
pub struct Kept {
    ranges: Option<(Symbol, Ranges)>,
    forests: Vec<Loops>,
    /// Indexed by the handle; `None` once they are mended.
    pub copies: Vec<Option<(Symbol, Copies)>>,
}

thread_local!(static KEPT: RefCell<Option<Box<Kept>>> = const { RefCell::new(None) });
thread_local!(static SERVICE: Cell<Option<&'static str>> = const { Cell::new(None) });

/// The host function for which the SDK is running on this thread.
pub fn running_service() -> Option<&'static str> {
    SERVICE.get()
}

/// Runs a plugin's code, which may be a hook within another's pass.
#[inline]
pub fn with_nothing_kept<T>(call: impl FnOnce() -> T) -> T {
    let outer = KEPT.take();
    let result = call();
    KEPT.set(outer);
    result
}

/// Runs some of the SDK on a function, once `check` has passed. An edit gets its own check from the host.
pub fn with_sdk<T>(
    name: &'static str,
    function: *const Function,
    check: impl FnOnce(&Func) -> Checked,
    service: impl FnOnce(&mut sdk::Function, &mut Kept) -> Checked<T>,
) -> T {
    read(name, function, |func, _| check(func));
    // The SDK counts on its calls to the host being opaque, as they are from a library.
    sdk::internal::attach(std::hint::black_box(&table::HOST));
    // SAFETY: `read` has found the function to be one that this thread may use, and the SDK's type is transparent.
    let function = unsafe { &mut *function.cast_mut().cast::<sdk::Function>() };
    let run = || KEPT.with_borrow_mut(|kept| service(function, kept.get_or_insert_default()));
    SERVICE.set(Some(name));
    let result = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err("it needs a valid function".to_owned()));
    SERVICE.set(None);
    result.unwrap_or_else(|reason| misuse(name, &reason))
}

fn check_word(func: &Func, value: Value) -> Checked {
    func.check_value(value)?;
    require!(sdk::values::is_word(func.ty(value)), "{value} is not an integer of at most 64 bits");
    Ok(())
}

pub extern "C" fn post_dominators(function: *const Function) -> DominatorTree {
    read("post_dominators", function, |func, _| Ok(func.post_dominators().view()))
}

pub extern "C" fn prepare_loops(function: *mut Function) -> LoopForest {
    let service = |f: &mut sdk::Function, kept: &mut Kept| {
        let loops = sdk::preheaders::prepare(f);
        let forest = sdk::internal::view_loops(&loops);
        kept.forests.push(loops);
        Ok(forest)
    };
    with_sdk("prepare_loops", function, |_| Ok(()), service)
}

pub extern "C" fn exit_count(function: *const Function, forest: *const LoopForest, id: Loop, exit: Edge) -> TripCount {
    read("exit_count", function, |func, _| {
        func.check_edge(exit)?;
        Ok(nest(func, forest, id)?.exit_count(exit).unwrap_or_default())
    })
}

pub extern "C" fn surely_ends(function: *const Function, trips: *const TripCount) -> bool {
    let check = |func: &Func| {
        let TripCount { counter, bound, .. } = record(trips)?;
        require!(counter.step != 0, "the loop has no such test");
        let mut values = [counter.param, counter.start, counter.next].into_iter().chain(bound.some());
        values.try_for_each(|value| check_word(func, value))
    };
    with_sdk("surely_ends", function, check, |f, _| Ok(sdk::trips::surely_ends(f, &record(trips)?)))
}

pub extern "C" fn build_trips(function: *mut Function, forest: *const LoopForest, id: Loop) -> BuiltTrips {
    let check = |func: &Func| nest(func, forest, id).map(drop);
    with_sdk("build_trips", function, check, |f, _| {
        let loops = sdk::internal::copy_loops(&record(forest)?);
        let (Some(trips), &[entry]) = (Trips::of(f, &loops, id), &loops.entries(f, id)[..]) else {
            return Ok(BuiltTrips::default());
        };
        let (repeats, is_exact) = trips.build(f, f.edge_branch(entry));
        Ok(BuiltTrips { repeats, is_exact, back: trips.back, is_only_exit: trips.is_only_exit })
    })
}

pub extern "C" fn find_ranges(function: *const Function) {
    let service = |f: &mut sdk::Function, kept: &mut Kept| {
        kept.ranges = Some((f.symbol(), f.ranges()));
        Ok(())
    };
    with_sdk("find_ranges", function, |_| Ok(()), service);
}

impl Kept {
    fn ranges(&self, f: &sdk::Function) -> Checked<&Ranges> {
        let found = self.ranges.as_ref().filter(|(symbol, _)| *symbol == f.symbol());
        Ok(&found.ok_or("call 'find_ranges' on the function first")?.1)
    }
}

pub extern "C" fn range_at(function: *const Function, value: Value, block: Block) -> RangeData {
    let check = |func: &Func| check_word(func, value).and(func.check_block(block));
    with_sdk("range_at", function, check, |f, kept| {
        let range = kept.ranges(f)?.at(f, value, block);
        let ((signed_least, signed_most), (unsigned_least, unsigned_most)) = (range.signed, range.unsigned);
        Ok(RangeData { signed_least, signed_most, unsigned_least, unsigned_most })
    })
}

pub extern "C" fn holds_at(function: *const Function, code: IntCC, left: Value, right: Value, block: Block) -> Truth {
    let check = |func: &Func| {
        require!(code.name().is_some(), "{code:?} is not a comparison");
        check_word(func, left).and(check_word(func, right)).and(func.check_block(block))?;
        func.check_type(right, func.ty(left))
    };
    with_sdk("holds_at", function, check, |f, kept| {
        let asked = Condition { code, left, right: Operand::of(f, right) };
        Ok(match kept.ranges(f)?.decide(f, asked, block) {
            Some(true) => Truth::Always,
            Some(false) => Truth::Never,
            None => Truth::Unknown,
        })
    })
}

pub extern "C" fn possible_bits(function: *const Function, value: Value) -> u64 {
    with_sdk("possible_bits", function, |func| check_word(func, value), |f, _| Ok(sdk::bits::possible_bits(f, value)))
}

fn about_inst<T>(
    name: &'static str,
    function: *const Function,
    inst: Inst,
    ask: impl FnOnce(&sdk::Function) -> Checked<T>,
) -> T {
    with_sdk(name, function, |func| func.check_inst(inst), |f, _| ask(f))
}

pub extern "C" fn fold(function: *const Function, inst: Inst, args: *const i64, result: *mut i64) -> bool {
    about_inst("fold", function, inst, |f| {
        let folded = if args.is_null() {
            sdk::fold::evaluate(f, inst, |value| sdk::fold::constant(f, value))
        } else {
            sdk::fold::evaluate_with(f, inst, array(args, f.args(inst).len())?)
        };
        // SAFETY: the interface requires a plugin's pointers to be null or valid.
        let result = unsafe { result.as_mut() }.ok_or("a pointer is null")?;
        Ok(folded.inspect(|&number| *result = number).is_some())
    })
}

pub extern "C" fn is_speculatable(function: *const Function, inst: Inst) -> bool {
    about_inst("is_speculatable", function, inst, |f| Ok(sdk::values::is_speculatable(f, inst)))
}

pub extern "C" fn cost(function: *const Function, inst: Inst) -> u32 {
    about_inst("cost", function, inst, |f| Ok(sdk::costs::cost(f, inst) as u32))
}

pub extern "C" fn time_cost(function: *const Function, inst: Inst) -> u32 {
    about_inst("time_cost", function, inst, |f| Ok(sdk::costs::time_cost(f, inst).unwrap_or(u32::MAX)))
}
