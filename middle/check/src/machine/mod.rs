//! The interpreter: one run of one function, with those of its callees that it enters.

mod accesses;
mod calls;
mod events;
mod intrinsics;
mod library;
mod objects;
mod replay;
pub mod show;
mod steps;

pub use events::{Action, Trace};

use crate::inputs::{Chooser, Hint, Hints, Input, Place};
use crate::memory::{Kind, Object, Region};
use crate::program::Program;
use crate::validate::Changes;
use crate::word::{Parts, Word, ones, part_sizes};
use crate::{Step, Stop};
use gantry_edit::function::Func;
use gantry_plugin_abi::{FunctionFlags, Inst, Purpose, Symbol, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// What both runs of a comparison are given.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub old: Program<'a>,
    pub new: Program<'a>,
    pub root: Symbol,
    pub changes: &'a Changes,
    /// The callees whose bodies run; `None` for all. Any other counts as an unknown function.
    pub entered: Option<&'a FxHashSet<Symbol>>,
    /// Whether the module's static variables have their first values and are hidden from outside, as a module pass may assume.
    pub owns_statics: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Old,
    New,
    /// The old function as if it were the new one, with other choices wherever the IR leaves one. If that makes a
    /// difference, the pass is not at fault.
    OldAgain,
}

/// What the runs of one search share, to save making it again.
#[derive(Default)]
pub struct Workspace {
    /// A frame's values are consecutive. Nothing clears them, since each is set before it is read.
    registers: Vec<Word>,
    wide_registers: FxHashMap<usize, Parts>,
    hints: FxHashMap<Symbol, Hints>,
}

pub struct Machine<'a, 'r> {
    setup: Setup<'a>,
    program: Program<'a>,
    side: Side,
    trace: &'r mut Trace,
    chooser: &'r mut Chooser<'a>,
    space: &'r mut Workspace,
    pub fuel: i64,
    objects: FxHashMap<Region, Object<'a>>,
    frame: Frame<'a>,
    /// How many events there have been, and how many of those could change memory.
    time: usize,
    calls: u32,
    locals: u32,
    scope_executions: u32,
    /// For each local object of the old run, the one that has its place in this.
    partners: FxHashMap<Region, Region>,
    /// The last promise that was broken, and where.
    pub broken: Option<(&'static str, &'a Func, Inst)>,
    /// Whether the pass has added code that reads data of its own, which may hold anything.
    pub reads_added_data: bool,
    /// Whether the pass has added a call to a function that may do anything.
    pub calls_added_function: bool,
    /// Whether it uses the result of such a call, which the run has to make up.
    pub uses_added_result: bool,
}

struct Frame<'a> {
    func: &'a Func,
    inst: Inst,
    depth: u32,
    first_register: usize,
    first_local: u32,
    /// Those of the function, with the licences for floating point of its callers.
    rules: FunctionFlags,
    /// The depths of the innermost frames that have promised to be pure and `const`; 0 for none.
    pure_depth: u32,
    const_depth: u32,
    slots: Vec<Region>,
    allocations: Vec<Region>,
    /// The current execution of each `restrict` scope that has started.
    scopes: SmallVec<[(u16, u32); 2]>,
}

type Values = SmallVec<[(Type, Parts); 4]>;

impl<'a, 'r> Machine<'a, 'r> {
    pub fn new(
        setup: Setup<'a>,
        side: Side,
        trace: &'r mut Trace,
        chooser: &'r mut Chooser<'a>,
        space: &'r mut Workspace,
        fuel: i64,
    ) -> Machine<'a, 'r> {
        let program = if side == Side::New { setup.new } else { setup.old };
        let func = program.body(setup.root).expect("both sides define the function");
        let promises = if side == Side::New { setup.changes.gained_promises } else { FunctionFlags::EMPTY };
        let frame = Frame {
            func,
            inst: Inst::NONE,
            depth: 1,
            first_register: 0,
            first_local: 0,
            rules: program.flags(setup.root),
            pure_depth: promises.intersects(FunctionFlags::PURE | FunctionFlags::CONST).into(),
            const_depth: promises.contains(FunctionFlags::CONST).into(),
            slots: Vec::new(),
            allocations: Vec::new(),
            scopes: SmallVec::new(),
        };
        Machine {
            setup,
            program,
            side,
            trace,
            chooser,
            space,
            fuel,
            objects: FxHashMap::default(),
            frame,
            time: 0,
            calls: 0,
            locals: func.slots.count() as u32,
            scope_executions: 0,
            partners: FxHashMap::default(),
            broken: None,
            reads_added_data: false,
            calls_added_function: false,
            uses_added_result: false,
        }
    }

    /// Runs the function on the trace's inputs.
    pub fn run(&mut self) -> Stop {
        let args = self.arguments();
        let returned = self.run_frame(args).and_then(|results| {
            if self.side == Side::New && self.setup.changes.gained_promises.contains(FunctionFlags::NO_RETURN) {
                return Err(Stop::FalsePromise("returns, and so breaks the promise 'no_return'"));
            }
            self.event(Action::Return, &results)
        });
        returned.err().unwrap_or(Stop::Finished)
    }

    /// The instruction that the run has reached.
    pub fn position(&self) -> (&'a Func, Inst) {
        (self.frame.func, self.frame.inst)
    }

    /// How many events there have been.
    pub fn time(&self) -> usize {
        self.time
    }

    fn is_old(&self) -> bool {
        self.side == Side::Old
    }

    fn arguments(&mut self) -> Values {
        let func = self.frame.func;
        let (_, params, _) = func.signature(func.view.signature);
        let mut args = Values::new();
        for ((param, &value), index) in params.iter().zip(func.params(func.view.entry)).zip(0u32..) {
            let is_restrict = func.view.restrict_parameters.checked_shr(index).is_some_and(|bits| bits & 1 != 0);
            let kind = match param.purpose {
                Purpose::StructArgument => Some(Kind::Fresh),
                Purpose::StructReturn => Some(Kind::Outside),
                _ => (is_restrict && param.ty == Type::I64).then_some(Kind::Restricted),
            };
            if let Some(kind) = kind.filter(|_| self.is_old()) {
                let address = self.chooser.new_object(kind);
                self.note_input(Place::Argument { index, part: 0 }, param.ty, address.into());
            }
            args.push((param.ty, self.input(value, |part| Place::Argument { index, part })));
        }
        args
    }

    /// A value from outside, which the old run chooses if it has not yet.
    fn input(&mut self, value: Value, place: impl Fn(u32) -> Place) -> Parts {
        let ty = self.frame.func.ty(value);
        let mut parts = Parts::new();
        for (size, part) in part_sizes(ty).zip(0..) {
            if self.is_old() && !self.trace.inputs.has(place(part)) {
                let hint = self.hint(value);
                let bits = self.chooser.choose(ty, &hint);
                self.note_input(place(part), ty, bits);
            }
            parts.push(Word::known(self.trace.inputs.get(place(part)) & ones(8 * size)));
        }
        parts
    }

    fn note_input(&mut self, place: Place, ty: Type, bits: u128) {
        self.trace.inputs.set(place, bits, u16::MAX);
        self.trace.inputs.list.push(Input { place, ty, bits, time: self.time });
    }

    fn hint(&mut self, value: Value) -> Hint {
        let func = self.frame.func;
        let hints = self.space.hints.entry(func.view.symbol).or_insert_with(|| Hints::new(func));
        hints.of(func, value).cloned().unwrap_or_default()
    }

    fn spend(&mut self, fuel: u64) -> Step {
        if fuel > self.fuel.max(0) as u64 {
            return Err(Stop::OutOfFuel);
        }
        self.fuel -= fuel as i64;
        Ok(())
    }

    /// In the new run the result is poison, which does no harm unless it is used.
    fn break_promise(&mut self, promise: &'static str) -> Step {
        self.broken = Some((promise, self.frame.func, self.frame.inst));
        if self.is_old() { Err(Stop::FalsePromise("breaks a promise")) } else { Ok(()) }
    }

    /// Whether the pass has brought a symbol into the function, as instrumentation does.
    fn is_added(&self, symbol: Symbol) -> bool {
        let was_used = self.setup.changes.old_references.contains(&symbol) || self.trace.symbols.contains(&symbol);
        self.side == Side::New && !was_used
    }
}
