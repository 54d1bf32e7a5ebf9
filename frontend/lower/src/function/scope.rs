//! The work of entering and leaving blocks: cleanups, variable-length arrays and the lifetimes of slots.

use super::Lowering;
use super::frame::{LARGEST_SPLIT_SLOT, Storage};
use super::sanitize::Jumps;
use crate::builder::{Address, POINTER, Variable};
use cranelift_codegen::ir::{Block, Inst};
use gantry_ir::Intrinsic;
use gantry_syntax::tree::{BodyFlags, DeclFlags, Handler, LabelId, LabelKind, LocalId};

#[derive(Default)]
pub(super) struct Scopes {
    blocks: Vec<BlockScope>,
    guards: Vec<Guard>,
    pub break_target: Option<Exit>,
    pub continue_target: Option<Exit>,
    /// How many blocks surround the innermost `switch`.
    pub switch_depth: usize,
    /// How many blocks have been entered.
    count: usize,
    pub jumps: Jumps,
}

/// Where a `break` or `continue` goes, and how much is in scope there.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub target: Block,
    blocks: usize,
    guards: usize,
}

struct BlockScope {
    number: usize,
    outer_guards: usize,
    /// The slots whose lifetimes are marked, and the marks.
    slots: Vec<Address>,
    marks: Vec<Inst>,
    /// A jump may enter it past the start of those lifetimes.
    has_side_entrance: bool,
}

/// A local whose scope takes work to leave.
#[derive(Clone, Copy)]
struct Guard {
    local: LocalId,
    /// What to give `StackRestore`.
    stack_mark: Option<Variable>,
    /// Its link in the chain of handlers.
    record: Option<Address>,
}

impl Scopes {
    pub fn exit_to(&self, target: Block) -> Exit {
        Exit { target, blocks: self.blocks.len(), guards: self.guards.len() }
    }

    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    pub fn has_guards(&self) -> bool {
        !self.guards.is_empty()
    }

    pub fn guard_locals(&self) -> impl Iterator<Item = LocalId> {
        self.guards.iter().map(|guard| guard.local)
    }

    /// With its record, if it has one.
    pub fn guard(&self, index: usize) -> (LocalId, Option<Address>) {
        (self.guards[index].local, self.guards[index].record)
    }

    /// The first of the guards whose declarations a jump to a `case` here passes by.
    pub fn first_guard_in_switch(&self) -> Option<usize> {
        self.blocks.get(self.switch_depth).map(|block| block.outer_guards).filter(|&first| first < self.guards.len())
    }

    /// Notes a label that can be reached from outside all but the outermost `depth` blocks.
    pub fn note_entrance(&mut self, depth: usize) {
        self.blocks[depth..].iter_mut().for_each(|block| block.has_side_entrance = true);
    }

    /// What `alloca` gives lasts until the function returns, so the arrays beneath it have to stay too.
    pub fn keep_stack(&mut self) {
        self.guards.iter_mut().for_each(|guard| guard.stack_mark = None);
    }
}

impl Lowering<'_> {
    pub(super) fn enter_block(&mut self, locals: &[LocalId]) {
        let marks_lifetimes = (self.unit.options.optimize || self.follows_scopes())
            && !self.scopes.blocks.is_empty()
            && !self.source.flags.contains(BodyFlags::CALLS_RETURNS_TWICE);
        let mut slots = Vec::new();
        for &local in locals.iter().filter(|_| marks_lifetimes) {
            let is_followed = self.follows_scopes() && self.tree[local].flags.contains(DeclFlags::ADDRESS_TAKEN);
            if (is_followed || self.types.size(self.tree[local].ty) > LARGEST_SPLIT_SLOT)
                && let Storage::Memory(address) = self.storage(local)
            {
                slots.push(address);
            }
        }
        let outer_guards = self.scopes.guards.len();
        self.scopes.count += 1;
        let number = self.scopes.count;
        self.scopes.blocks.push(BlockScope {
            number,
            outer_guards,
            slots,
            marks: Vec::new(),
            has_side_entrance: false,
        });
        self.mark_lifetimes(self.scopes.blocks.len() - 1, Intrinsic::LifetimeStart);
    }

    pub(super) fn leave_block(&mut self) {
        let depth = self.scopes.blocks.len() - 1;
        let outer_guards = self.scopes.blocks[depth].outer_guards;
        self.release_guards(outer_guards, true);
        self.scopes.guards.truncate(outer_guards);
        self.mark_lifetimes(depth, Intrinsic::LifetimeEnd);
        let block = self.scopes.blocks.pop().expect("the block was entered");
        if block.has_side_entrance {
            block.marks.into_iter().for_each(|mark| self.builder.body.func.layout.remove_inst(mark));
        } else if self.follows_scopes() {
            self.scopes.jumps.add_block(block.number, block.marks);
        }
    }

    pub(super) fn note_named_label(&mut self, label: LabelId) {
        if self.follows_scopes() && self.tree[label].address_index.is_none() {
            self.scopes.jumps.add_label(label, self.scopes.blocks.iter().map(|block| block.number).collect());
        } else {
            self.scopes.note_entrance(0);
        }
    }

    fn end_lifetimes_at_goto(&mut self, label: LabelId) {
        let mut path = Vec::new();
        for depth in 0..self.scopes.blocks.len() {
            let earlier = self.scopes.blocks[depth].marks.len();
            self.mark_lifetimes(depth, Intrinsic::LifetimeEnd);
            let block = &self.scopes.blocks[depth];
            path.push((block.number, block.marks[earlier..].to_vec()));
        }
        self.scopes.jumps.add_goto(label, path);
    }

    fn mark_lifetimes(&mut self, depth: usize, intrinsic: Intrinsic) {
        let block = &mut self.scopes.blocks[depth];
        for &slot in &block.slots {
            if self.builder.is_reachable() {
                let pointer = self.builder.pointer(slot);
                block.marks.push(self.builder.intrinsic(intrinsic, &[pointer], None));
            }
        }
    }

    pub(super) fn declare(&mut self, id: LocalId) {
        let local = &self.tree[id];
        let mut stack_mark = None;
        if let (Some(size), Storage::Allocated(array)) = (local.variable_size, self.storage(id)) {
            let mark = self.builder.intrinsic_value(Intrinsic::StackSave, &[], POINTER);
            let variable = *stack_mark.insert(self.builder.new_variable(POINTER));
            self.builder.assign(variable, mark);
            let arguments = [self.single(size), self.builder.integer(POINTER, local.alignment.into())];
            let pointer = self.builder.intrinsic_value(Intrinsic::Alloca, &arguments, POINTER);
            self.builder.assign(array, pointer);
            self.expose_array(id, pointer);
        }
        self.initialize(id);
        self.mark_declaration(id);
        if local.is_guard() {
            let record = self.new_record(id);
            self.scopes.guards.push(Guard { local: id, stack_mark, record });
            if record.is_some() {
                self.link_handlers(self.scopes.guards.len() - 1);
            }
        }
    }

    /// Does the work of leaving the scopes of all but the outermost `kept` guards.
    fn release_guards(&mut self, kept: usize, restores_stack: bool) {
        for index in (kept..self.scopes.guards.len()).rev() {
            let guard = self.scopes.guards[index];
            if guard.record.is_some() {
                self.cut_chain(index);
            }
            let local = &self.tree[guard.local];
            if let Some(cleanup) = local.cleanup.filter(|_| local.handler != Some(Handler::Filter)) {
                self.value(cleanup);
            }
            if let Some(mark) = guard.stack_mark.filter(|_| restores_stack) {
                let mark = self.builder.read(mark);
                self.builder.intrinsic(Intrinsic::StackRestore, &[mark], None);
            }
        }
    }

    pub(super) fn leave_function(&mut self) {
        self.release_guards(0, false);
    }

    pub(super) fn take_exit(&mut self, exit: Exit) {
        self.release_guards(exit.guards, true);
        (exit.blocks..self.scopes.blocks.len()).for_each(|depth| self.mark_lifetimes(depth, Intrinsic::LifetimeEnd));
        self.builder.jump(exit.target);
    }

    pub(super) fn go_to(&mut self, label: LabelId) {
        let innermost_kept = self.scopes.guards.iter().rposition(|guard| self.tree.is_guarded_by(label, guard.local));
        self.release_guards(innermost_kept.map_or(0, |index| index + 1), true);
        if self.follows_scopes() && self.tree[label].kind == LabelKind::Named {
            self.end_lifetimes_at_goto(label);
        }
        let target = self.label_block(label);
        self.builder.jump(target);
    }
}
