//! The statements and locals of the blocks that are not finished, the innermost last.

use crate::tree::{List, LocalId, StmtId, TranslationUnit};

#[derive(Default)]
pub(crate) struct OpenBlocks {
    statements: Vec<StmtId>,
    locals: Vec<LocalId>,
}

/// Where a block starts.
#[derive(Clone, Copy)]
pub(crate) struct BlockMark {
    statements: usize,
    locals: usize,
}

impl OpenBlocks {
    #[inline]
    pub fn mark(&self) -> BlockMark {
        BlockMark { statements: self.statements.len(), locals: self.locals.len() }
    }

    #[inline]
    pub fn add_statement(&mut self, statement: StmtId) {
        self.statements.push(statement);
    }

    #[inline]
    pub fn add_local(&mut self, local: LocalId) {
        self.locals.push(local);
    }

    pub fn last_statement(&self) -> Option<StmtId> {
        self.statements.last().copied()
    }

    /// Takes the statement that has come since the mark, if there is just one.
    #[inline]
    pub fn take_only_statement(&mut self, mark: BlockMark) -> Option<StmtId> {
        if self.statements.len() == mark.statements + 1 { self.statements.pop() } else { None }
    }

    pub fn finish_statements(&mut self, mark: BlockMark, unit: &mut TranslationUnit) -> List<StmtId> {
        let list = unit.stmt_lists.add(&self.statements[mark.statements..]);
        self.statements.truncate(mark.statements);
        list
    }

    pub fn finish_locals(&mut self, mark: BlockMark, unit: &mut TranslationUnit) -> List<LocalId> {
        let list = unit.local_lists.add(&self.locals[mark.locals..]);
        self.locals.truncate(mark.locals);
        list
    }

    /// Takes the locals that have come since the mark, for a block that is yet to start.
    #[inline]
    pub fn take_locals(&mut self, mark: BlockMark) -> Vec<LocalId> {
        if self.locals.len() > mark.locals { self.locals.split_off(mark.locals) } else { Vec::new() }
    }

    /// At file scope no block is there to own them.
    pub fn forget_locals(&mut self) {
        self.locals.clear();
    }
}
