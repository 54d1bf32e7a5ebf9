//! Answers a recursive function's base case at its own calls. In a tree, half of all calls would end there.

use crate::support::copies::Renaming;
use crate::support::values::*;
use gantry_plugin::*;

const MOST_COST: usize = 8;
const MOST_BLOCKS: usize = 4;

/// A short way from a function's entry, through one branch, to a return. It has no effect.
pub struct BaseCase {
    /// The blocks up to the branch, and those after it. Each but the last ends in a jump to the next.
    test: Vec<Block>,
    answer: Vec<Block>,
    /// The edge between the two.
    taken: Edge,
}

impl BaseCase {
    pub fn of(f: &Function) -> Option<BaseCase> {
        let is_plain = |param: &Parameter| param.purpose == Purpose::Normal;
        let test =
            way(f, f.entry(), Opcode::Brif).filter(|_| f.signature(f.own_signature()).params.iter().all(is_plain))?;
        let (taken, answer) =
            f.outgoing(*test.last()?).find_map(|edge| Some((edge, way(f, f.edge_to(edge), Opcode::Return)?)))?;
        let total: usize = test.iter().chain(&answer).map(|&block| block_cost(f, block)).sum();
        (total <= MOST_COST).then_some(BaseCase { test, answer, taken })
    }

    pub fn guard(&self, f: &mut Function, call: Inst) -> Option<()> {
        if f.op(call).signature() != Some(f.own_signature()) || f.is_cold(f.block_of(call)) {
            return None;
        }
        f.remark(call, "made the test for the base case ahead of a recursive call");
        let (ahead, args) = (f.block_of(call), Values::from_slice(f.args(call)));
        let after = f.split_block(f.next_inst(call)?);
        let calling = f.split_block(call);
        for result in f.results(call) {
            let merged = f.add_param(after, f.ty(result));
            f.replace_uses(result, merged);
            f.add_edge_arg(f.edge(f.terminator(calling), 0), result);
        }
        let answering = f.add_block_after(ahead);
        let position = f.facts(call).position;
        let end = f.at_end(answering).with_facts(Facts { position, ..Facts::default() }).trap(Trap::Unreachable);
        let (branch, mut values) = (f.terminator(ahead), Renaming::default());
        let tested = follow(f, &self.test, args, branch, &mut values);
        let passed = f.edge_args(self.taken).iter().map(|&arg| values.get(arg)).collect();
        let results = follow(f, &self.answer, passed, end, &mut values);
        f.rewrite(end).jump(after, &results);
        let (then, otherwise) = if f.edge_index(self.taken) == 0 { (answering, calling) } else { (calling, answering) };
        f.rewrite(branch).brif(tested[0], (then, &[]), (otherwise, &[]));
        Some(())
    }
}

/// The blocks that jumps lead through to a terminator, if they only compute and read.
fn way(f: &Function, first: Block, terminator: Opcode) -> Option<Vec<Block>> {
    let onward = |&block: &Block| f.successors(block).next().filter(|_| f.opcode(f.terminator(block)) == Opcode::Jump);
    let blocks: Vec<Block> = std::iter::successors(Some(first), onward).take(MOST_BLOCKS).collect();
    let is_idle = |inst: Inst| {
        let opcode = f.opcode(inst);
        let asks_about_frame = matches!(opcode, Opcode::GetFramePointer | Opcode::GetReturnAddress);
        !opcode.is_call() && !asks_about_frame && (opcode.is_terminator() || f.effects(inst).is_removable())
    };
    let ends_well = f.opcode(f.terminator(*blocks.last()?)) == terminator;
    (ends_well && blocks.iter().flat_map(|&block| f.insts(block)).all(is_idle)).then_some(blocks)
}

/// Copies a way to before `at`, given its first block's arguments, and gives those of its last terminator.
fn follow(f: &mut Function, blocks: &[Block], mut args: Values, at: Inst, values: &mut Renaming) -> Values {
    for &block in blocks {
        values.0.extend(f.params(block).iter().copied().zip(args));
        let last = f.terminator(block);
        for inst in f.insts(block).filter(|&inst| inst != last).collect::<Vec<_>>() {
            values.copy(f, inst, at);
        }
        let operands = if f.opcode(last) == Opcode::Jump { f.edge_args(f.edge(last, 0)) } else { f.args(last) };
        args = operands.iter().map(|&operand| values.get(operand)).collect();
    }
    args
}
