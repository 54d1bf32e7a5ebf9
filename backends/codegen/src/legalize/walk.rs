//! Going through a function whose instructions are being replaced.

use cranelift_codegen::ir::{Block, Inst};
use gantry_ir::Body;

/// It stays where it is until an instruction is passed, so what a rewrite inserts is visited in its turn.
pub(crate) struct Walk {
    block: Option<Block>,
    passed: Option<Inst>,
}

impl Walk {
    pub fn new(body: &Body) -> Walk {
        Walk { block: body.func.layout.entry_block(), passed: None }
    }

    /// The first instruction that has not been passed.
    #[inline]
    pub fn current(&mut self, body: &Body) -> Option<Inst> {
        let layout = &body.func.layout;
        loop {
            let block = self.block?;
            let next = match self.passed {
                Some(passed) => layout.next_inst(passed),
                None => layout.first_inst(block),
            };
            if next.is_some() {
                return next;
            }
            (self.block, self.passed) = (layout.next_block(block), None);
        }
    }

    pub fn pass(&mut self, inst: Inst) {
        self.passed = Some(inst);
    }
}
