//! Turns a `br_table` whose cases only choose constants into a load from a table of them.

use crate::support::branches::edge_args;
use crate::support::values::*;
use gantry_plugin::*;

const MOST_TABLES: usize = 3;

pub fn pass() -> Pass {
    Pass::function("switch-tables", "Looks up in a table what a switch chooses among constants", run).parallel()
}

fn run(f: &mut Function, module: &Module) {
    let branches: Vec<_> =
        f.blocks().map(|block| f.terminator(block)).filter(|&last| f.opcode(last) == Opcode::BrTable).collect();
    let converted = branches.into_iter().filter(|&branch| convert(f, module, branch).is_some()).count();
    if converted > 0 {
        f.remove_unreachable_blocks();
    }
    count(c"converted", converted);
}

/// Where a case goes once it has named its constants, and what it passes there. [`Block::NONE`] stands for returning.
fn outcome(f: &Function, edge: Edge) -> (Block, &[Value]) {
    let block = f.edge_to(edge);
    let last = f.terminator(block);
    let is_idle = f.params(block).is_empty() && f.insts(block).all(|inst| inst == last || is_literal(f.opcode(inst)));
    match f.opcode(last) {
        Opcode::Return if is_idle => (Block::NONE, f.args(last)),
        Opcode::Jump if is_idle => (f.edge_to(f.edge(last, 0)), f.edge_args(f.edge(last, 0))),
        _ => (block, f.edge_args(edge)),
    }
}

enum Column {
    Same(Value),
    Table(Type, Vec<i64>),
}

fn convert(f: &mut Function, module: &Module, branch: Inst) -> Option<()> {
    // A block that every case shares may lend its constants to the blocks after it.
    f.edges(branch).skip(2).find(|&edge| f.edge_to(edge) != f.edge_to(f.edge(branch, 1)))?;
    let cases: Vec<_> = f.edges(branch).skip(1).map(|edge| outcome(f, edge)).collect();
    let &(join, first) =
        cases.first().filter(|&&(join, _)| cases.len() > 3 && cases.iter().all(|case| case.0 == join))?;
    let column = |index: usize| match first[index] {
        value if literal(f, value).is_none() => {
            cases.iter().all(|case| case.1[index] == value).then_some(Column::Same(value))
        }
        value => Some(Column::Table(
            f.ty(value),
            cases.iter().map(|case| fold::constant(f, case.1[index])).collect::<Option<_>>()?,
        )),
    };
    let columns: Vec<Column> = (0..first.len()).map(column).collect::<Option<_>>()?;
    if !(1..=MOST_TABLES).contains(&columns.iter().filter(|column| matches!(column, Column::Table(..))).count()) {
        return None;
    }
    let (index, length, default) = (f.args(branch)[0], cases.len(), f.edge(branch, 0));
    let lookup = f.add_block_after(f.block_of(branch));
    let end = f.at_end(lookup).trap(Trap::Unreachable);
    f.set_facts(end, Facts { position: f.facts(branch).position, ..Facts::default() });
    let values: Values = (columns.into_iter())
        .map(|column| match column {
            Column::Same(value) => value,
            Column::Table(ty, constants) => look_up(f, module, end, index, ty, &constants),
        })
        .collect();
    if join == Block::NONE {
        f.rewrite(end).ret(&values)
    } else {
        f.rewrite(end).jump(join, &values)
    };
    f.remark(branch, "a switch became a table of constants");
    if f.inst_flags(branch).contains(InstFlags::INDEX_IN_RANGE) {
        f.rewrite(branch).jump(lookup, &[]);
    } else {
        let (otherwise, args) = (f.edge_to(default), edge_args(f, default));
        let is_inside = f.before(branch).icmp_imm(IntCC::Ult, index, length as i64);
        f.rewrite(branch).brif(is_inside, (lookup, &[]), (otherwise, &args));
    }
    Some(())
}

fn look_up(f: &mut Function, module: &Module, at: Inst, index: Value, ty: Type, constants: &[i64]) -> Value {
    let holds_all =
        |narrow: &Type| ty.is_int() && constants.iter().all(|&constant| narrow.sign_extend(constant) == constant);
    let entry = [Type::I8, Type::I16, Type::I32].into_iter().find(holds_all).unwrap_or(ty);
    let bytes: Vec<u8> =
        constants.iter().flat_map(|constant| constant.to_le_bytes().into_iter().take(entry.bytes() as usize)).collect();
    let table = module.add_data(".switch", DataFlags::READ_ONLY | DataFlags::MERGEABLE, entry.bytes(), &bytes);
    let mut build = f.before(at);
    let (table, index) = (build.symbol_addr(table, 0), build.uextend(Type::I64, index));
    let offset = build.binary_imm(Opcode::Ishl, index, entry.bytes().ilog2().into());
    let address = build.iadd(table, offset);
    let value = build.load(entry, MemFlags::NO_TRAP, address, 0);
    inherit_object(f, address, InstFlags::IN_OBJECT);
    resize(f, at, value, ty, Opcode::Sextend)
}
