//! Keeps the time and the memory of register allocation in proportion to a huge function.
//!
//! Cranelift's backtracking allocator, renaming and coalescing all work on each value in each block where it is live.
//! Once those pairs pass a budget, a value that lives on through many blocks waits in the frame instead.

use crate::legalize::{Editor, STACK_ALIGNMENT, UNALIGNED};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{
    Block, Function, Inst, InstBuilder, StackSlot, StackSlotData, StackSlotKind, Value, ValueDef, types,
};
use std::cmp::Reverse;

/// The budget counts the edges along which each value is live.
const LEAST_BUDGET: usize = 500_000;
const BUDGET_PER_INST: usize = 20;
/// Once it is spent, a value may still be live along this many.
const FEW_EDGES: usize = 64;

/// A value, and the instructions that use it outside its own block.
struct Life {
    value: Value,
    users: Vec<Inst>,
}

/// True if it moved any value.
pub(super) fn move_to_frame(editor: &mut Editor) -> bool {
    let mut lives = too_long(&editor.body.func);
    if lives.is_empty() {
        return false;
    }
    // The widest go first, so that each is aligned.
    lives.sort_by_key(|life| Reverse(editor.type_of(life.value).bytes()));
    let no_room = StackSlotData::new(StackSlotKind::ExplicitSlot, 0, STACK_ALIGNMENT.ilog2() as u8);
    let (slot, mut size) = (editor.body.func.create_sized_stack_slot(no_room), 0);
    for life in lives {
        keep_at(editor, &life, slot, size as i32);
        size += editor.type_of(life.value).bytes();
    }
    editor.body.func.sized_stack_slots[slot].size = size;
    true
}

fn too_long(func: &Function) -> Vec<Life> {
    if func.dfg.num_values() * func.dfg.num_blocks() < LEAST_BUDGET {
        return Vec::new();
    }
    let mut lives = lives(func);
    // Those with the most users have the first claim.
    lives.sort_by_key(|life| Reverse(life.users.len()));
    let budget = LEAST_BUDGET + BUDGET_PER_INST * func.dfg.num_insts();
    let mut tracer = Tracer { func, graph: ControlFlowGraph::with_function(func), live: SecondaryMap::new(), budget };
    lives.retain(|life| !tracer.can_afford(life));
    lives
}

fn home(func: &Function, value: Value) -> Option<Block> {
    match func.dfg.value_def(value) {
        ValueDef::Param(block, _) => Some(block),
        definition => func.layout.inst_block(definition.inst()?),
    }
}

fn lives(func: &Function) -> Vec<Life> {
    let mut uses = Vec::new();
    for block in func.layout.blocks() {
        for inst in func.layout.block_insts(block) {
            let values = func.dfg.inst_values(inst).map(|value| func.dfg.resolve_aliases(value));
            let distant = values.filter(|&value| home(func, value).is_some_and(|home| home != block));
            uses.extend(distant.map(|value| (value, inst)));
        }
    }
    uses.sort_unstable();
    uses.dedup();
    let life = |uses: &[(Value, Inst)]| Life { value: uses[0].0, users: uses.iter().map(|&(_, user)| user).collect() };
    uses.chunk_by(|one, next| one.0 == next.0).map(life).collect()
}

struct Tracer<'a> {
    func: &'a Function,
    graph: ControlFlowGraph,
    /// The last value that was found to be live where each block starts.
    live: SecondaryMap<Block, Option<Value>>,
    budget: usize,
}

impl Tracer<'_> {
    /// Walks back from the users to the definition.
    fn can_afford(&mut self, life: &Life) -> bool {
        let (home, mut edges) = (home(self.func, life.value), 0);
        let mut pending: Vec<Block> = life.users.iter().filter_map(|&user| self.func.layout.inst_block(user)).collect();
        while let Some(block) = pending.pop() {
            if Some(block) == home || self.live[block].replace(life.value) == Some(life.value) {
                continue;
            }
            for source in self.graph.pred_iter(block) {
                (edges, self.budget) = (edges + 1, self.budget.saturating_sub(1));
                if self.budget == 0 && edges > FEW_EDGES {
                    return false;
                }
                pending.push(source.block);
            }
        }
        true
    }
}

/// Stores the value where it is made, and loads it for each user.
fn keep_at(editor: &mut Editor, life: &Life, slot: StackSlot, offset: i32) {
    let func = &editor.body.func;
    let following = match func.dfg.value_def(life.value) {
        ValueDef::Param(block, _) => func.layout.first_inst(block),
        definition => func.layout.next_inst(definition.unwrap_inst()),
    };
    editor.inst = following.expect("the end of a block defines no value");
    let address = editor.ins().stack_addr(types::I64, slot, offset);
    editor.ins().store(UNALIGNED, life.value, address, 0);

    let ty = editor.type_of(life.value);
    for &user in &life.users {
        editor.inst = user;
        let address = editor.ins().stack_addr(types::I64, slot, offset);
        let loaded = editor.ins().load(ty, UNALIGNED, address, 0);
        let dfg = &mut editor.body.func.dfg;
        let is_kept = |&value: &Value| dfg.resolve_aliases(value) == life.value;
        let names: Vec<Value> = dfg.inst_values(user).filter(is_kept).collect();
        dfg.map_inst_values(user, |value| if names.contains(&value) { loaded } else { value });
    }
}
