//! Cuts within functions. Their places are numbered through all the functions of a module.

use super::Cut;
use super::definitions::without_unused_declarations;
use gantry_edit::function::{Func, Operands, Values};
use gantry_ir::{Module, SymbolId};
use gantry_plugin_abi::*;
use std::ops::Range;

/// A kind of cut, from a function that lists its places in a body and one that cuts at a place.
macro_rules! cut {
    ($description:literal, $places:expr, $edit:expr) => {
        Cut {
            description: $description,
            count: |module| functions(module).map(|func| $places(&func).len()).sum(),
            apply: |module, range| apply(module, range, $places, $edit),
        }
    };
}

pub const WHOLE_BODIES: Cut = cut!("emptying functions", |func: &Func| vec![func.view.entry], empty_block);
pub const BLOCKS: Cut = cut!("emptying blocks", |func: &Func| func.layout().collect::<Vec<_>>(), empty_block);
pub const FIRST_EDGES: Cut = cut!("removing branches", branches, |func, branch| keep_edges(func, branch, false));
pub const SECOND_EDGES: Cut = cut!("removing branches", branches, |func, branch| keep_edges(func, branch, true));
pub const INSTRUCTIONS_TO_CONSTANTS: Cut =
    cut!("removing instructions", instructions, |func, inst| replace(func, inst, zero));
pub const INSTRUCTIONS_TO_PARAMETERS: Cut =
    cut!("removing instructions", instructions, |func, inst| replace(func, inst, |func, _, ty| add_parameter(
        func, ty
    )));
pub const INSTRUCTIONS_TO_OPERANDS: Cut =
    cut!("removing instructions", instructions, |func, inst| replace(func, inst, operand));
pub const BLOCK_PARAMETERS: Cut = cut!("removing parameters", block_parameters, remove_block_parameter);
pub const UNUSED_PARAMETERS: Cut = cut!("removing parameters", unused_parameters, remove_parameter);
pub const FACTS: Cut = cut!("removing facts", instructions, |func: &mut Func, inst| {
    func.set_facts(inst, Facts { position: func.facts[inst].position, ..Facts::default() })
});

/// Counts a constant for less than another instruction, and a parameter for less than that.
pub fn weight(module: &Module) -> usize {
    let of_body = |body: &gantry_ir::Body| {
        let dfg = &body.func.dfg;
        let params: usize = body.func.layout.blocks().map(|block| 1 + dfg.num_block_params(block)).sum();
        let of_inst = |inst| {
            let edges = dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables).len();
            2 + 2 * (dfg.inst_args(inst).len() + edges + usize::from(body.referenced_symbol(inst).is_some()))
        };
        params + body.insts().map(of_inst).sum::<usize>()
    };
    module.bodies.iter().map(|(_, body)| of_body(body)).sum()
}

fn functions(module: &Module) -> impl Iterator<Item = Func> {
    module.bodies.iter().filter_map(|(id, body)| Func::import(Symbol(id.as_u32()), body).ok())
}

fn apply<T>(
    module: &Module,
    range: Range<usize>,
    places: fn(&Func) -> Vec<T>,
    edit: fn(&mut Func, T),
) -> Option<Module> {
    let (mut smaller, mut first) = (module.clone(), 0);
    for mut func in functions(module) {
        let all = places(&func);
        let (count, edits) = (all.len(), func.view.edits);
        let chosen = all.into_iter().zip(first..).filter(|(_, number)| range.contains(number));
        chosen.collect::<Vec<_>>().into_iter().rev().for_each(|(place, _)| edit(&mut func, place));
        first += count;
        if func.view.edits != edits {
            tidy(&mut func);
            func.verify().ok()?;
            smaller.bodies.insert(SymbolId::from_u32(func.view.symbol.0), Box::new(func.export()));
        }
    }
    Some(without_unused_declarations(&smaller))
}

/// Removes the blocks that nothing leads to, and joins each to its only predecessor.
fn tidy(func: &mut Func) {
    func.remove_unreachable_blocks();
    for block in func.layout().collect::<Vec<_>>() {
        let BlockData { incoming_count, first_incoming, .. } = func.blocks[block];
        if incoming_count == 1 && func.op(func.edges[first_incoming].branch).opcode == Opcode::Jump {
            func.merge_block(block);
        }
    }
}

fn branches(func: &Func) -> Vec<Inst> {
    func.all_insts().filter(|&inst| func.inst_edges(inst).len() > 1).collect()
}

fn instructions(func: &Func) -> Vec<Inst> {
    func.all_insts().filter(|&inst| !func.op(inst).opcode.is_terminator()).collect()
}

fn block_parameters(func: &Func) -> Vec<Value> {
    func.layout().skip(1).flat_map(|block| func.params(block).iter().copied()).collect()
}

fn unused_parameters(func: &Func) -> Vec<Value> {
    func.params(func.view.entry).iter().copied().filter(|&param| func.values[param].use_count == 0).collect()
}

/// Leaves only a return. What the block defined was used only in blocks that it alone led to.
fn empty_block(func: &mut Func, block: Block) {
    if func.blocks[block].removed {
        return;
    }
    let last = func.blocks[block].last;
    let doomed: Vec<Inst> = func.block_insts(block).filter(|&inst| inst != last).collect();
    let types: Vec<Type> = func.signature(func.view.signature).2.iter().map(|result| result.ty).collect();
    let results: Values = types.into_iter().map(|ty| zero(func, last, ty)).collect();
    func.rewrite(last, Opcode::Return.into(), &Operands::args(&results));
    func.remove_unreachable_blocks();
    doomed.into_iter().rev().for_each(|inst| func.remove_inst(inst));
}

/// Keeps one half of a branch's edges. In a table, the others then lead where the first of those does.
fn keep_edges(func: &mut Func, branch: Inst, keeps_first: bool) {
    let mut operands = func.mapped_operands(branch, |value| value, |block| block);
    let mut distinct = Vec::new();
    for edge in &operands.edges {
        if !distinct.contains(edge) {
            distinct.push(edge.clone());
        }
    }
    let (first, second) = distinct.split_at(distinct.len() / 2);
    let kept = if keeps_first && !first.is_empty() { first } else { second };
    if let [(to, args)] = kept {
        func.rewrite(branch, Opcode::Jump.into(), &Operands::jump(*to, args));
        return remove_unused(func, operands.args);
    }
    operands.edges.iter_mut().filter(|edge| !kept.contains(edge)).for_each(|edge| *edge = kept[0].clone());
    func.rewrite(branch, func.op(branch), &operands);
}

/// Removes an instruction. `substitute` gives a value of some type for each result that is used.
fn replace(func: &mut Func, inst: Inst, substitute: fn(&mut Func, Inst, Type) -> Value) {
    if func.insts[inst].block == Block::NONE {
        return;
    }
    for result in func.results(inst) {
        if func.values[result].use_count > 0 {
            let value = substitute(func, inst, func.ty(result));
            func.replace_uses(result, value);
        }
    }
    let args = func.args(inst).into();
    func.remove_inst(inst);
    remove_unused(func, args);
}

/// Removes what only computed these values, if nothing else uses them.
fn remove_unused(func: &mut Func, mut values: Values) {
    while let Some(value) = values.pop() {
        let Some(inst) = func.values[value].inst.some().filter(|&inst| func.insts[inst].block != Block::NONE) else {
            continue;
        };
        let opcode = func.op(inst).opcode;
        if !opcode.is_call()
            && !opcode.is_atomic()
            && func.results(inst).all(|result| func.values[result].use_count == 0)
        {
            values.extend_from_slice(func.args(inst));
            func.remove_inst(inst);
        }
    }
}

fn zero(func: &mut Func, before: Inst, ty: Type) -> Value {
    let mut args = Values::new();
    let op = match ty {
        Type::I128 => {
            args.push(zero(func, before, Type::I64));
            Op::typed(Opcode::Uextend, ty)
        }
        _ if ty.is_int() => Op::iconst(ty, 0),
        Type::F16 => Op::typed(Opcode::F16const, ty),
        Type::F32 => Op::typed(Opcode::F32const, ty),
        Type::F64 => Op::typed(Opcode::F64const, ty),
        _ => {
            let parts = vec![ConstantData::from(0); ty.bytes().div_ceil(16) as usize];
            let opcode = if ty.is_vector() { Opcode::Vconst } else { Opcode::F128const };
            Op { entity: func.add_constants(&parts).0, ..Op::typed(opcode, ty) }
        }
    };
    let inst = func.build(Place::before(before), op, &[ty], &Operands::args(&args));
    func.result(inst)
}

/// The first operand of that type, or else one of the function's parameters.
fn operand(func: &mut Func, inst: Inst, ty: Type) -> Value {
    let found = func.args(inst).iter().chain(func.params(func.view.entry)).copied().find(|&value| func.ty(value) == ty);
    found.unwrap_or_else(|| zero(func, inst, ty))
}

fn change_parameters(func: &mut Func, change: impl FnOnce(&mut Vec<Parameter>)) {
    let (convention, params, results) = func.signature(func.view.signature);
    let (mut params, results) = (params.to_vec(), results.to_vec());
    change(&mut params);
    func.view.signature = func.add_signature(convention, &params, &results);
}

fn add_parameter(func: &mut Func, ty: Type) -> Value {
    change_parameters(func, |params| params.push(ty.into()));
    func.add_param(func.view.entry, ty)
}

fn remove_parameter(func: &mut Func, param: Value) {
    let index = func.values[param].index;
    change_parameters(func, |params| _ = params.remove(index as usize));
    let (restrict, below) = (func.view.restrict_parameters, 1u64.checked_shl(index).map_or(u64::MAX, |bit| bit - 1));
    func.view.restrict_parameters = restrict & below | restrict >> 1 & !below;
    func.remove_params(func.view.entry, &[param]);
}

/// One that is used becomes a parameter of the function.
fn remove_block_parameter(func: &mut Func, param: Value) {
    let ValueData { block, index, ty, use_count, .. } = func.values[param];
    if use_count > 0 {
        let own = add_parameter(func, ty);
        func.replace_uses(param, own);
    }
    let passed = func.incoming(block).map(|edge| func.edge_args(edge)[index as usize]).collect();
    func.remove_params(block, &[param]);
    remove_unused(func, passed);
}
