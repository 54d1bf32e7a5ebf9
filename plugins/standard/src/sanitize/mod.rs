//! `-fsanitize=address`: surrounds objects with poisoned bytes, and checks each access against libasan's shadow memory.
//!
//! The checks are ordinary instructions. So the passes that run later cannot lose one, and what they add, such as a
//! vector that reads ahead, is not checked. Those that run earlier must not invent an access outside a live object.

mod accesses;
mod allocas;
mod checks;
mod copies;
mod frame;
mod globals;
mod lanes;
mod repeats;
mod scopes;
mod shadow;

pub use scopes::used_after_scope;

use accesses::{Access, Root};
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::with_state("sanitize-address", "Adds the checks of -fsanitize=address", Settings::read)
        .parallel()
        .changes_behavior()
        .bool_option("stack", true, "Guards variables on the stack")
        .bool_option("allocas", true, "Guards variable-length arrays, and what alloca gives")
        .bool_option("globals", true, "Guards static objects")
        .bool_option("scopes", true, "Finds uses of a variable after its block")
        .bool_option("returns", true, "Can find uses of a variable after its function")
        .bool_option("reads", true, "Checks reads")
        .bool_option("writes", true, "Checks writes")
}

#[derive(Clone, Copy)]
struct Settings {
    guards_stack: bool,
    guards_allocas: bool,
    guards_globals: bool,
    follows_scopes: bool,
    follows_returns: bool,
    checks_reads: bool,
    checks_writes: bool,
    /// Whether the program may poison its own variables, so that no access to one is sure to be right.
    poisons_by_hand: bool,
}

impl Settings {
    fn read(symbols: &Symbols) -> Settings {
        Settings {
            guards_stack: symbols.bool_option("stack"),
            guards_allocas: symbols.bool_option("stack") && symbols.bool_option("allocas"),
            guards_globals: symbols.bool_option("globals"),
            follows_scopes: symbols.bool_option("scopes"),
            follows_returns: symbols.bool_option("returns"),
            checks_reads: symbols.bool_option("reads"),
            checks_writes: symbols.bool_option("writes"),
            poisons_by_hand: symbols.find("__asan_poison_memory_region").is_some(),
        }
    }
}

impl FunctionPass for Settings {
    fn run(&mut self, f: &mut Function, _: &Module) {
        instrument(f, *self);
    }

    fn finish(&mut self, module: &mut Module) {
        // The host keeps the standard passes away from a function that is not to be optimized.
        for function in module.functions() {
            if needs_checks(module, function) {
                module.edit(function, |f, _| instrument(f, *self));
            }
        }
        globals::guard(module, self.guards_globals);
    }
}

/// Whether the source asked for checks of a function or around an object, and they are still to come.
pub fn needs_checks(symbols: &Symbols, symbol: Symbol) -> bool {
    symbols.info(symbol).flags.contains(SymbolFlags::NEEDS_ADDRESS_CHECKS)
}

fn instrument(f: &mut Function, settings: Settings) {
    let symbols = f.symbols();
    if !needs_checks(&symbols, f.symbol()) {
        return;
    }
    let info = symbols.info(f.symbol());
    let flags = (info.flags - SymbolFlags::NEEDS_ADDRESS_CHECKS) | SymbolFlags::DISTINCT_CALLS;
    symbols.set_info(f.symbol(), SymbolInfo { flags, ..info });
    f.remove_unreachable_blocks();

    let original = f.all_insts();
    original.iter().for_each(|&inst| copies::leave_to_runtime(f, inst));
    let of_lanes: Vec<Access> = original.iter().flat_map(|&inst| lanes::accesses(f, inst)).collect();
    let outlives_scope = if settings.follows_scopes { used_after_scope(f) } else { Map::default() };
    let is_guarded = frame::slots_to_guard(f, &outlives_scope);
    let may_fail = |access: &Access| {
        let may_be_poisoned = match access.root {
            Root::Slot(slot) => outlives_scope[slot] || (settings.poisons_by_hand && is_guarded[slot]),
            _ => false,
        };
        let is_wanted = if access.is_write { settings.checks_writes } else { settings.checks_reads };
        is_wanted && (may_be_poisoned || !access.is_within_object(f))
    };
    let mut needed = repeats::first_accesses(f, may_fail);
    needed.extend(of_lanes.into_iter().filter(may_fail));

    count(c"checks", needed.len());
    // From the last, since splitting a block takes time for each instruction after the split.
    for of_inst in needed.chunk_by(|a, b| a.inst == b.inst).rev() {
        of_inst.iter().for_each(|access| checks::insert(f, access, flags.contains(SymbolFlags::OUTLIVES_REPORTS)));
    }
    for &inst in original.iter().rev() {
        copies::check_overlap(f, inst, &is_guarded);
        prepare_for_no_return(f, inst);
    }
    if settings.guards_allocas {
        allocas::guard(f, &original);
    }
    if settings.guards_stack {
        frame::guard(f, &is_guarded, settings);
    }
}

/// Frames that are left without a return keep their poison, unless the runtime clears it first.
fn prepare_for_no_return(f: &mut Function, call: Inst) {
    let op = f.op(call);
    let never_returns = match op.callee() {
        Some(Callee::Symbol(callee)) if f.symbols().name(callee) == "__builtin_longjmp" => true,
        Some(Callee::Symbol(callee)) => f.symbols().info(callee).function_flags.contains(FunctionFlags::NO_RETURN),
        None if op.opcode.is_call() => f.next_inst(call).is_some_and(|next| f.op(next) == Op::trap(Trap::Unreachable)),
        _ => false,
    };
    if never_returns {
        call_runtime(f, call, "__asan_handle_no_return", &[], Type::Void);
    }
}

fn call_runtime(f: &mut Function, before: Inst, name: &str, args: &[Value], result: Type) -> Value {
    let callee = f.symbols().declare_function(name, FunctionFlags::EMPTY);
    let call = f.before(before).call(callee, args, result);
    f.result(call)
}

/// Makes a block that runs ahead of an instruction if a condition holds, which it rarely does. Gives its jump back.
fn rarely_before(f: &mut Function, inst: Inst, condition: Value) -> Inst {
    let (head, position) = (f.block_of(inst), f.facts(inst).position);
    let (rest, rare) = (f.split_block(inst), f.add_block_after(head));
    f.set_cold(rare, true);
    let facts = Facts { position, ..Facts::default() };
    let branch = f.terminator(head);
    f.rewrite(branch).with_facts(Facts { probability: 1, ..facts }).brif(condition, (rare, &[]), (rest, &[]));
    f.at_end(rare).with_facts(facts).jump(rest, &[])
}

/// The instructions that leave the function normally.
fn exits(f: &Function) -> Vec<Inst> {
    let is_exit = |&last: &Inst| f.opcode(last) == Opcode::Return || f.opcode(last).is_call();
    f.blocks().map(|block| f.terminator(block)).filter(is_exit).collect()
}
