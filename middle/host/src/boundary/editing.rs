//! The host functions that edit a function. Each checks what it is given, and then trusts it.

use super::{array, calls, edit, intern, read, record, serve, text};
use crate::scope::Scope;
use gantry_edit::function::{Func, Operands, Types, Values};
use gantry_edit::required::{inline, obstacle};
use gantry_edit::symbols::check_alignment;
use gantry_edit::{Checked, require};
use gantry_ir as ir;
use gantry_ir::numbers::Code;
use gantry_plugin_abi::*;
use std::cell::RefCell;
use std::ffi::c_char;

fn gather(func: &Func, args: &[Value], edges: &[Destination]) -> Checked<Operands> {
    let mut operands = Operands::args(args);
    for edge in edges {
        operands.edges.push((edge.block, array(edge.args, edge.arg_count)?.into()));
    }
    func.check_operands(&operands)?;
    Ok(operands)
}

fn resolve(func: &mut Func, scope: &Scope, place: Place, mut op: Op, operands: &mut Operands) -> Checked<(Op, Types)> {
    if let Some(symbol) = op.symbol() {
        let symbol = scope.symbols().check(symbol)?;
        if let Some(data) = symbol.data().filter(|_| !op.opcode.is_call()) {
            let needed = if data.thread_local.is_some() { Opcode::TlsValue } else { Opcode::SymbolValue };
            require!(op.opcode == needed, "the address of '{}' is taken with {}", symbol.name(), needed.inner());
        }
    }
    calls::complete(func, scope, place, &mut op, &mut operands.args)?;
    func.resolve(op, &operands.args, operands.edges.len())
}

/// Without the fact, a call to a function such as `printf` would lose its floating-point arguments.
fn mark_variadic(func: &mut Func, scope: &Scope, inst: Inst) {
    if calls::is_variadic(func.op(inst), scope) {
        func.facts[inst].flags |= InstFlags::VARIADIC_CALL;
    }
}

fn check_same_results(func: &Func, inst: Inst, results: &[Type]) -> Checked {
    let old = func.result_types(inst);
    require!(old[..] == *results, "{inst} has results of the types {old:?}, which cannot become {results:?}");
    Ok(())
}

pub extern "C" fn build(
    function: *mut Function,
    place: Place,
    op: *const Op,
    args: *const Value,
    arg_count: usize,
    edges: *const Destination,
    edge_count: usize,
) -> Inst {
    edit("build", function, |func, scope| {
        func.check_place(place)?;
        let mut operands = gather(func, array(args, arg_count)?, array(edges, edge_count)?)?;
        let (op, results) = resolve(func, scope, place, record(op)?, &mut operands)?;
        let inst = func.build(place, op, &results, &operands);
        mark_variadic(func, scope, inst);
        Ok(inst)
    })
}

pub extern "C" fn rewrite(
    function: *mut Function,
    inst: Inst,
    op: *const Op,
    args: *const Value,
    arg_count: usize,
    edges: *const Destination,
    edge_count: usize,
) {
    edit("rewrite", function, |func, scope| {
        func.check_inst(inst)?;
        let mut operands = gather(func, array(args, arg_count)?, array(edges, edge_count)?)?;
        let (op, results) = resolve(func, scope, Place::before(inst), record(op)?, &mut operands)?;
        check_same_results(func, inst, &results)?;
        func.rewrite(inst, op, &operands);
        mark_variadic(func, scope, inst);
        Ok(())
    });
}

pub extern "C" fn set_op(function: *mut Function, inst: Inst, op: *const Op) {
    edit("set_op", function, |func, scope| {
        func.check_inst(inst)?;
        let mut operands = func.mapped_operands(inst, |value| value, |block| block);
        let (op, results) = resolve(func, scope, Place::before(inst), record(op)?, &mut operands)?;
        check_same_results(func, inst, &results)?;
        func.insts[inst].args.handles().zip(operands.args).for_each(|(at, arg)| func.set_use(at, arg));
        if std::mem::replace(&mut func.insts[inst].op, op) != op {
            func.touch();
        }
        Ok(())
    });
}

/// A position that C has left as zeros is the unknown one.
fn position(func: &Func, scope: &Scope, given: Position) -> Checked<Position> {
    if (given.file, given.line) == (File(0), 0) {
        return Ok(Position::default());
    }
    scope.check_position(given).and(func.check_site(given.inlined_at)).map(|()| given)
}

pub extern "C" fn set_facts(function: *mut Function, inst: Inst, facts: *const Facts) {
    edit("set_facts", function, |func, scope| {
        let mut facts = record(facts)?;
        func.check_inst(inst)?;
        facts.position = position(func, scope, facts.position)?;
        require!(facts.probability < 100, "a probability is at most 99, not {}", facts.probability);
        func.set_facts(inst, facts);
        Ok(())
    });
}

pub extern "C" fn set_use(function: *mut Function, at: Use, value: Value) {
    edit("set_use", function, |func, _| {
        func.check_use(at).and(func.check_value(value)).map(|()| func.set_use(at, value))
    });
}

pub extern "C" fn replace_uses(function: *mut Function, old: Value, replacement: Value) {
    edit("replace_uses", function, |func, _| {
        func.check_known_value(old)?;
        func.check_value(replacement)?;
        func.check_type(replacement, func.ty(old)).map(|()| func.replace_uses(old, replacement))
    });
}

pub extern "C" fn remove_inst(function: *mut Function, inst: Inst) {
    edit("remove_inst", function, |func, _| func.check_inst(inst).map(|()| func.remove_inst(inst)));
}

pub extern "C" fn move_inst(function: *mut Function, inst: Inst, place: Place) {
    edit("move_inst", function, |func, _| {
        func.check_inst(inst).and(func.check_place(place)).map(|()| func.move_inst(inst, place))
    });
}

pub extern "C" fn clone_inst(function: *mut Function, inst: Inst, place: Place) -> Inst {
    edit("clone_inst", function, |func, _| {
        func.check_inst(inst).and(func.check_place(place)).map(|()| func.clone_inst(inst, place))
    })
}

fn check_optional_block(func: &Func, block: Block) -> Checked {
    block.some().map_or(Ok(()), |block| func.check_block(block))
}

pub extern "C" fn add_block(function: *mut Function, after: Block) -> Block {
    edit("add_block", function, |func, _| check_optional_block(func, after).map(|()| func.add_block(after)))
}

pub extern "C" fn remove_block(function: *mut Function, block: Block) {
    edit("remove_block", function, |func, _| func.check_block(block).map(|()| func.remove_block(block)));
}

pub extern "C" fn move_block(function: *mut Function, block: Block, after: Block) {
    edit("move_block", function, |func, _| {
        func.check_block(block).and(check_optional_block(func, after)).map(|()| func.move_block(block, after))
    });
}

pub extern "C" fn set_cold(function: *mut Function, block: Block, cold: bool) {
    edit("set_cold", function, |func, _| func.check_block(block).map(|()| func.set_cold(block, cold)));
}

pub extern "C" fn split_block(function: *mut Function, at: Inst) -> Block {
    edit("split_block", function, |func, _| func.check_inst(at).map(|()| func.split_block(at)))
}

pub extern "C" fn split_edge(function: *mut Function, edge: Edge) -> Block {
    edit("split_edge", function, |func, _| func.check_edge(edge).map(|()| func.split_edge(edge)))
}

pub extern "C" fn merge_block(function: *mut Function, block: Block) {
    edit("merge_block", function, |func, _| func.check_merge(block).map(|()| func.merge_block(block)));
}

pub extern "C" fn remove_unreachable_blocks(function: *mut Function) -> u32 {
    edit("remove_unreachable_blocks", function, |func, _| Ok(func.remove_unreachable_blocks() as u32))
}

pub extern "C" fn clone_blocks(function: *mut Function, blocks: *const Block, count: usize) -> Block {
    edit("clone_blocks", function, |func, _| {
        let blocks = array(blocks, count)?.to_vec();
        blocks.iter().try_for_each(|&block| func.check_block(block)).map(|()| func.clone_blocks(&blocks))
    })
}

pub extern "C" fn copy_of(function: *const Function, value: Value) -> Value {
    read("copy_of", function, |func, _| Ok(func.copy_of(value)))
}

pub extern "C" fn add_param(function: *mut Function, block: Block, ty: Type) -> Value {
    edit("add_param", function, |func, _| func.check_block(block).and(ty.checked()).map(|_| func.add_param(block, ty)))
}

pub extern "C" fn remove_params(function: *mut Function, params: *const Value, count: usize) {
    edit("remove_params", function, |func, _| {
        let params = Values::from(array(params, count)?);
        params.iter().try_for_each(|&param| func.check_value(param))?;
        let Some(block) = params.first().map(|&first| func.values[first].block) else { return Ok(()) };
        let are_params = block != Block::NONE && params.iter().all(|&param| func.values[param].block == block);
        require!(are_params, "{params:?} are not all parameters of one block");
        func.remove_params(block, &params);
        Ok(())
    });
}

pub extern "C" fn add_edge_arg(function: *mut Function, edge: Edge, value: Value) {
    edit("add_edge_arg", function, |func, _| {
        func.check_edge(edge).and(func.check_value(value)).map(|()| func.add_edge_arg(edge, value))
    });
}

pub extern "C" fn set_edge(function: *mut Function, edge: Edge, destination: *const Destination) {
    edit("set_edge", function, |func, _| {
        let Destination { block, args, arg_count } = record(destination)?;
        let args = Values::from(array(args, arg_count)?);
        func.check_edge(edge).and(func.check_destination(block, &args)).map(|()| func.set_edge(edge, block, &args))
    });
}

pub extern "C" fn resolve_variable(
    function: *mut Function,
    ty: Type,
    writes: *const Block,
    written: *const Value,
    write_count: usize,
    reads: *const Block,
    read_count: usize,
) -> List<Value> {
    thread_local!(static LAST: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) });
    edit("resolve_variable", function, |func, _| {
        ty.checked()?;
        let blocks = array(writes, write_count)?.iter().copied();
        let writes: Vec<_> = blocks.zip(array(written, write_count)?.iter().copied()).collect();
        for &(block, value) in &writes {
            func.check_block(block)?;
            func.check_value(value)?;
            func.check_type(value, ty)?;
        }
        let reads = array(reads, read_count)?.to_vec();
        reads.iter().try_for_each(|&block| func.check_block(block))?;
        LAST.set(func.resolve_variable(ty, &writes, &reads));
        Ok(LAST.with_borrow(|list| list[..].into()))
    })
}

fn slot_data(func: &Func, scope: &Scope, data: *const SlotData) -> Checked<SlotData> {
    let data = record(data)?;
    check_alignment(data.alignment)?;
    Ok(SlotData { position: position(func, scope, data.position)?, ..data })
}

pub extern "C" fn add_slot(function: *mut Function, slot: *const SlotData, variable: *const c_char) -> Slot {
    edit("add_slot", function, |func, scope| {
        slot_data(func, scope, slot).map(|data| func.add_slot(data, text(variable).into_owned()))
    })
}

pub extern "C" fn set_slot(function: *mut Function, slot: Slot, data: *const SlotData) {
    edit("set_slot", function, |func, scope| {
        let data = func.check_slot(slot).and(slot_data(func, scope, data))?;
        if std::mem::replace(&mut func.slots[slot], data) != data {
            func.touch();
        }
        Ok(())
    });
}

pub extern "C" fn slot_variable(function: *const Function, slot: Slot) -> *const c_char {
    read("slot_variable", function, |func, _| {
        func.check_slot(slot).map(|()| intern(&func.slot_variables[slot]).as_ptr())
    })
}

pub extern "C" fn add_constant(function: *mut Function, constant: *const ConstantData) -> Constant {
    edit("add_constant", function, |func, _| Ok(func.add_constant(record(constant)?)))
}

pub extern "C" fn add_constants(function: *mut Function, parts: *const ConstantData, count: usize) -> Constant {
    edit("add_constants", function, |func, _| {
        require!(matches!(count, 1 | 2 | 4), "a vector has 1, 2 or 4 constants, not {count}");
        Ok(func.add_constants(array(parts, count)?))
    })
}

pub fn parameters(list: *const Parameter, count: usize) -> Checked<Vec<Parameter>> {
    let canonical = |param: &Parameter| param.checked().map(|inner| Parameter::from_inner(inner).unwrap_or(*param));
    array(list, count)?.iter().map(canonical).collect()
}

pub extern "C" fn add_signature(
    function: *mut Function,
    convention: CallConv,
    params: *const Parameter,
    param_count: usize,
    results: *const Parameter,
    result_count: usize,
) -> Signature {
    edit("add_signature", function, |func, _| {
        convention.checked()?;
        Ok(func.add_signature(convention, &parameters(params, param_count)?, &parameters(results, result_count)?))
    })
}

pub extern "C" fn set_signature(function: *mut Function, signature: Signature, restrict_parameters: u64) {
    edit("set_signature", function, |func, _| {
        func.check_signature(signature)?;
        (func.view.signature, func.view.restrict_parameters) = (signature, restrict_parameters);
        func.touch();
        Ok(())
    });
}

pub extern "C" fn asm_template(function: *const Function, statement: Asm) -> *const c_char {
    read("asm_template", function, |func, _| Ok(intern(&func.check_asm(statement)?.template).as_ptr()))
}

pub extern "C" fn asm_needs_constant(function: *const Function, statement: Asm, index: usize) -> bool {
    read("asm_needs_constant", function, |func, _| {
        let mut arguments =
            func.check_asm(statement)?.operands.iter().filter(|operand| operand.role != ir::AsmRole::Output);
        let operand = arguments.nth(index).ok_or_else(|| format!("{statement} has no argument {index}"))?;
        Ok(operand.immediate_range().is_some()
            || operand.constraint.chars().all(|letter| "inseEFGCZIJKLMNO,%".contains(letter)))
    })
}

/// The body that a call would be replaced with, or why there is none.
fn inlinable<'a>(func: &'a Func, scope: &'a Scope, call: Inst) -> Result<&'a Func, &'static std::ffi::CStr> {
    let Some(Callee::Symbol(symbol)) = func.op(call).callee() else {
        return Err(c"it is not a direct call to a function");
    };
    let body = if symbol == func.view.symbol { Some(func) } else { scope.body(symbol) };
    let missing = if scope.is_defined(symbol) {
        c"its body is not available at this point"
    } else {
        c"its body is in another file"
    };
    let callee = body.ok_or(missing)?;
    obstacle(func, call, callee, &scope.symbols()).map_or(Ok(callee), Err)
}

pub extern "C" fn inline_obstacle(function: *const Function, call: Inst) -> *const c_char {
    read("inline_obstacle", function, |func, scope| {
        func.check_inst(call)
            .map(|()| inlinable(func, scope, call).err().map_or(std::ptr::null(), |reason| reason.as_ptr()))
    })
}

pub extern "C" fn inline_call(function: *mut Function, call: Inst) -> Block {
    let (rest, caller, flags) = edit("inline_call", function, |func, scope| {
        func.check_inst(call)?;
        let callee = inlinable(func, scope, call).map_err(|reason| reason.to_string_lossy().into_owned())?;
        if !scope.step.pass.is_standard() {
            callee.check_structure()?;
            scope.check_readable(callee)?;
        }
        let itself = std::ptr::eq(callee, func).then(|| func.clone());
        let symbol = callee.view.symbol;
        let callee = itself.as_ref().or_else(|| scope.body(symbol)).ok_or("the callee has no body")?;
        let (rest, flags) = inline(func, call, callee, &scope.symbols());
        Ok((rest, func.view.symbol, flags))
    });
    serve("inline_call", |scope| {
        if scope.symbols().get(caller).function_flags() != flags
            && let Some(info) = scope.symbol_mut(caller)?.function_mut()
        {
            info.flags = flags;
        }
        Ok(())
    });
    rest
}
