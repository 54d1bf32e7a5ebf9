//! Partial redundancy elimination: where all but one of the ways into a block have already done an operation of that
//! block, it moves to the one way that has not, and its result becomes a parameter.

use crate::support::branches::{incoming, place_on_edge};
use crate::support::values::*;
use gantry_plugin::*;

const MOST_EDGES: usize = 8;
/// How many of an operand's uses are searched for the same operation.
const MOST_USES: usize = 16;

pub fn pass() -> Pass {
    Pass::function("partial-redundancy", "Moves an operation to the one path that has not done it", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    f.remove_unreachable_blocks();
    let (dominators, mut moved) = (f.dominators(), 0);
    for &block in dominators.order() {
        // Round a loop, a value would hold a register all the way to save one operation.
        let is_header = f.predecessors(block).any(|from| dominators.rank(from) >= dominators.rank(block));
        if is_header || !(2..=MOST_EDGES).contains(&f.incoming_count(block)) || f.is_cold(block) {
            continue;
        }
        // Each edge, and the block in which it started before any was split.
        let mut ways: Vec<_> = incoming(f, block).into_iter().map(|edge| (edge, f.edge_from(edge))).collect();
        let (mut cursor, mut is_sure_to_run) = (f.first_inst(block), true);
        while let Some(inst) = cursor {
            cursor = f.next_inst(inst);
            if is_candidate(f, inst, is_sure_to_run) && eliminate(f, inst, &mut ways, &dominators).is_some() {
                moved += 1;
            } else if is_sure_to_run {
                is_sure_to_run = f.effects(inst).is_removable();
            }
        }
    }
    count(c"moved", moved);
}

/// Comparisons, extensions and sums with a constant cost next to nothing where they are, and more in a register.
fn is_candidate(f: &Function, inst: Inst, is_sure_to_run: bool) -> bool {
    let (opcode, args) = (f.opcode(inst), f.args(inst));
    let is_free = match opcode {
        Opcode::Icmp | Opcode::Fcmp | Opcode::Sextend | Opcode::Uextend | Opcode::Ireduce | Opcode::Bitcast => true,
        Opcode::Iadd => f.op(inst).ty == Type::I64 || literal(f, args[1]).is_some(),
        Opcode::Ishl => f.op(inst).ty == Type::I64 && f.int_constant(args[1]).is_some_and(|amount| amount <= 3),
        _ => args.is_empty() || opcode.is_call() || opcode.address_index().is_some(),
    };
    !is_free
        && f.results(inst).len() == 1
        && (is_speculatable(f, inst) || (is_sure_to_run && f.effects(inst) == Effects::MAY_FAULT))
}

fn eliminate(f: &mut Function, inst: Inst, ways: &mut [(Edge, Block)], dominators: &Dominators) -> Option<()> {
    let block = f.block_of(inst);
    let is_from_above = |&arg: &Value| f.def(arg).is_none() || f.value_block(arg) != block || literal(f, arg).is_some();
    if !f.args(inst).iter().all(is_from_above) {
        return None;
    }
    let (mut twins, mut has_missed) = (Vec::with_capacity(ways.len()), false);
    for &(edge, from) in ways.iter() {
        let twin = find_twin(f, inst, &operands_on(f, inst, edge), from, dominators);
        let can_be_added = !has_missed && f.opcode(f.edge_branch(edge)) != Opcode::BrTable;
        if twin.is_none() && !can_be_added {
            return None;
        }
        has_missed |= twin.is_none();
        twins.push(twin);
    }
    f.remark(inst, "reused a result on the paths that have it");
    let mut passed = Values::new();
    for ((edge, _), twin) in ways.iter_mut().zip(twins) {
        let source = twin.unwrap_or_else(|| copy_onto(f, inst, edge));
        // It now stands for both, and may promise only what both did.
        f.set_inst_flags(source, f.inst_flags(source) & f.inst_flags(inst));
        passed.push(f.result(source));
    }
    let param = f.add_param(block, f.op(inst).ty);
    ways.iter().zip(passed).for_each(|(&(edge, _), value)| f.add_edge_arg(edge, value));
    f.replace_inst(inst, param);
    Some(())
}

/// What an instruction's arguments are called before an edge into its block.
fn operands_on(f: &Function, inst: Inst, edge: Edge) -> Values {
    let before_edge = |&arg: &Value| match f.param_of(arg) {
        Some((block, index)) if block == f.edge_to(edge) => f.edge_args(edge)[index],
        _ => arg,
    };
    f.args(inst).iter().map(before_edge).collect()
}

/// The same operation on these operands, which has run by the end of `from`.
fn find_twin(f: &Function, inst: Inst, operands: &[Value], from: Block, dominators: &Dominators) -> Option<Inst> {
    let variables = operands.iter().copied().filter(|&operand| literal(f, operand).is_none());
    let rarest = variables.min_by_key(|&operand| f.use_count(operand))?;
    f.users(rarest).take(MOST_USES).find(|&other| {
        f.op(other) == f.op(inst)
            && f.args(other).iter().zip(operands).all(|(&a, &b)| same_value(f, a, b))
            && dominators.dominates(f.block_of(other), from)
    })
}

/// The edge is split if it has to be, and then becomes the one that leads to the instruction's block.
fn copy_onto(f: &mut Function, inst: Inst, edge: &mut Edge) -> Inst {
    let at;
    (at, *edge) = place_on_edge(f, *edge);
    let operands = operands_on(f, inst, *edge).into_iter();
    let operands: Values = operands.map(|arg| literal(f, arg).map_or(arg, |op| f.before(at).value(op, &[]))).collect();
    let (op, facts) = (f.op(inst), f.facts(inst));
    f.before(at).with_facts(facts).inst(op, &operands)
}
