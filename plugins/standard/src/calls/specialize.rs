//! Copies a function for the calls that pass it the same constants, where those would save a good part of its time.
//! It only redirects the calls: `constant-arguments` then moves the constants into the copy.

use super::arguments::portable;
use crate::support::heat::Heat;
use crate::support::values::*;
use gantry_plugin::*;

/// A constant must save this share of the callee's time.
const LEAST_SAVING: f64 = 0.08;
const MOST_COPIES: usize = 4;
/// The copies may have so many instructions even in a small module.
const ALLOWANCE: usize = 1000;

pub fn pass() -> Pass {
    Pass::module("specialize", "Copies functions for the constants that some of their calls pass", run)
        .int_option("size", 400, "the most instructions that a function may have to be copied")
        .int_option("growth", 3, "how many percent the module may grow by")
}

/// For each parameter, the constant that a copy is for.
type Constants = Vec<Option<Op>>;

/// The calls of one function that pass the same useful constants.
#[derive(Clone)]
struct Group {
    callee: Symbol,
    constants: Constants,
    calls: Vec<(Symbol, Inst)>,
    /// Instructions saved in one run of each caller.
    saving: f64,
}

/// What one run of a function costs, and how much of that each parameter would save as a constant.
#[derive(Clone)]
struct Costs {
    total: f64,
    savings: Vec<f64>,
}

fn run(module: &mut Module) {
    let largest = module.int_option("size").max(0) as usize;
    let size_of = |module: &Module, function| module.body(function).map_or(0, Function::size);
    let whole: usize = module.functions().into_iter().map(|function| size_of(module, function)).sum();
    let mut budget = ALLOWANCE + whole * module.int_option("growth").clamp(0, 1000) as usize / 100;

    let mut groups = find_groups(module, largest);
    let merit = |group: &Group| group.saving / size_of(module, group.callee) as f64;
    groups.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    let mut copies = Map::new(module.all().len(), 0);
    for group in groups {
        let size = size_of(module, group.callee);
        if size <= budget && copies[group.callee] < MOST_COPIES {
            budget -= size;
            copies[group.callee] += 1;
            copy_for(module, &group);
        }
    }
}

fn find_groups(module: &Module, largest: usize) -> Vec<Group> {
    let mut costs: Map<Symbol, Option<Costs>> = Map::default();
    let mut groups: Map<Symbol, Vec<Group>> = Map::new(module.all().len(), Vec::new());
    for caller in module.functions() {
        let Some(f) =
            module.body(caller).filter(|f| !f.flags().intersects(FunctionFlags::UNOPTIMIZED | FunctionFlags::COLD))
        else {
            continue;
        };
        let mut analyses = None;
        for call in f.blocks().filter(|&block| !f.is_cold(block)).flat_map(|block| f.insts(block)) {
            let Some((callee, body)) = callee_to_copy(module, f, call).filter(|(_, body)| body.size() <= largest)
            else {
                continue;
            };
            let Costs { total, savings } = &*costs[callee].get_or_insert_with(|| Costs::of(body));
            let useful =
                |(&arg, &saving): (&Value, &f64)| portable(f, arg).filter(|_| saving >= LEAST_SAVING * total / 2.0);
            let constants: Constants = f.args(call).iter().zip(savings).map(useful).collect();
            let saving: f64 = constants.iter().zip(savings).filter_map(|(known, saving)| known.and(Some(saving))).sum();
            if saving < LEAST_SAVING * total {
                continue;
            }
            let (frequencies, heat) = analyses.get_or_insert_with(|| (f.frequencies(), Heat::of(f)));
            let saving = saving * frequencies.block(f.block_of(call));
            // What is saved in one run of the caller must pay for a part of the copy.
            if !heat.is_idle(f.block_of(call)) && (heat.is_hot(f.block_of(call)) || saving * 8.0 >= body.size() as f64)
            {
                add_call(&mut groups[callee], Group { callee, constants, calls: vec![(caller, call)], saving });
            }
        }
    }
    module.all().flat_map(|callee| std::mem::take(&mut groups[callee])).collect()
}

fn add_call(groups: &mut Vec<Group>, mut new: Group) {
    /// So that a function with a different constant at each of very many calls takes no quadratic time.
    const MOST_GROUPS: usize = 32;
    if let Some(group) = groups.iter_mut().find(|group| group.constants == new.constants) {
        group.calls.append(&mut new.calls);
        group.saving += new.saving;
    } else if groups.len() < MOST_GROUPS {
        groups.push(new);
    }
}

/// The callee of a direct call that passes a constant, if a copy of it can take the call.
fn callee_to_copy<'m>(module: &'m Module, f: &Function, call: Inst) -> Option<(Symbol, &'m Function)> {
    const FIXED: FunctionFlags = FunctionFlags::VARIADIC
        .union(FunctionFlags::NO_IPA)
        .union(FunctionFlags::NAKED)
        .union(FunctionFlags::CALLS_RETURNS_TWICE)
        .union(FunctionFlags::LABELS_ESCAPE)
        .union(FunctionFlags::UNOPTIMIZED);
    let callee = f.op(call).symbol().filter(|&callee| f.opcode(call) == Opcode::Call && callee != f.symbol())?;
    if f.args(call).iter().all(|&arg| portable(f, arg).is_none()) {
        return None;
    }
    let (info, body) = (module.info(callee), module.body(callee)?);
    let signature = body.signature(body.own_signature());
    let is_plain = signature.params.iter().all(|param| param.purpose == Purpose::Normal);
    let matches = f.signature(f.op(call).signature()?) == signature;
    // `noinline` often guards something that a copy would break too, and a named section may be measured.
    let may_copy = !info.function_flags.intersects(FIXED | FunctionFlags::NO_INLINE) && !info.has_section;
    (info.is_final() && info.linkage != Linkage::InlineOnly && may_copy && is_plain && matches)
        .then_some((callee, body))
}

impl Costs {
    fn of(f: &Function) -> Costs {
        let frequencies = f.frequencies();
        let total = f.blocks().map(|block| frequencies.block(block) * f.insts(block).count() as f64).sum();
        // An `asm` may define a label, which must not be there twice.
        let has_assembly =
            f.blocks().flat_map(|block| f.insts(block)).any(|inst| matches!(f.op(inst).callee(), Some(Callee::Asm(_))));
        let saving = |&param: &Value| if has_assembly { 0.0 } else { saving_if_constant(f, &frequencies, param, 3) };
        Costs { total, savings: f.params(f.entry()).iter().map(saving).collect() }
    }
}

/// In instructions. It follows the value through `depth` more instructions that would fold.
fn saving_if_constant(f: &Function, frequencies: &Frequencies, value: Value, depth: u32) -> f64 {
    const MOST_USERS: usize = 32;
    let saved_at = |user: Inst| {
        let args = f.args(user);
        let folds = f.results(user).len() == 1 && args.iter().all(|&arg| arg == value || literal(f, arg).is_some());
        let own = match f.opcode(user) {
            Opcode::Brif | Opcode::BrTable | Opcode::Select if args[0] == value => 3.0,
            Opcode::CallIndirect if args[0] == value => 15.0,
            Opcode::Udiv | Opcode::Sdiv | Opcode::Urem | Opcode::Srem if args[1] == value => 10.0,
            Opcode::Call if f.op(user).intrinsic().is_some() && args.get(2) == Some(&value) => 15.0,
            opcode if opcode.is_call() || opcode.is_load() || !folds || depth == 0 => 0.0,
            _ => {
                return frequencies.block(f.block_of(user))
                    + saving_if_constant(f, frequencies, f.result(user), depth - 1);
            }
        };
        own * frequencies.block(f.block_of(user))
    };
    f.users(value).take(MOST_USERS).map(saved_at).sum()
}

fn copy_for(module: &mut Module, Group { callee, constants, calls, .. }: &Group) {
    let name = module.name(*callee);
    let copy = module.clone_function(*callee, &format!("{name}.specialized"));
    let redirect = |f: &mut Function, call: Inst| {
        let (op, facts, args) = (f.op(call), f.facts(call), Values::from_slice(f.args(call)));
        if let Some(signature) = op.signature() {
            f.rewrite(call).with_facts(facts).inst(Op::call(Callee::Symbol(copy), signature, op.ty), &args);
        }
    };
    for &(caller, call) in calls {
        module.edit(caller, |f, _| {
            f.remark(call, format_args!("calls a copy of '{name}' for its constants"));
            redirect(f, call);
        });
    }
    // A recursion that hands the constants on stays within the copy.
    module.edit(copy, |f, _| {
        for call in f.all_insts() {
            let is_recursive = f.opcode(call) == Opcode::Call && f.op(call).symbol() == Some(*callee);
            let mut passed = f.args(call).iter().zip(f.params(f.entry())).zip(constants);
            if is_recursive && passed.all(|((arg, param), constant)| constant.is_none() || arg == param) {
                redirect(f, call);
            }
        }
    });
    count(c"copies", 1);
}
