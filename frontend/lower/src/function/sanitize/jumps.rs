//! Keeps the lifetimes of variables exact across `goto`, for `-fsanitize=address`.
//!
//! Which blocks a `goto` leaves and enters is known only once its label has been seen. So it ends the lifetimes of
//! every block around it, and the marks that turn out wrong are removed at the end of the function.

use cranelift_codegen::ir::{Inst, Layout};
use gantry_syntax::tree::LabelId;
use rustc_hash::FxHashMap;

/// Blocks are numbered in the order of their starts. A path lists those around a point, from the outermost.
#[derive(Default)]
pub(in crate::function) struct Jumps {
    labels: FxHashMap<LabelId, Vec<usize>>,
    gotos: Vec<Goto>,
    /// By block: all that starts or ends its lifetimes.
    marks: FxHashMap<usize, Vec<Inst>>,
}

struct Goto {
    label: LabelId,
    /// Each block of its path, with the marks that it made for that.
    path: Vec<(usize, Vec<Inst>)>,
}

impl Jumps {
    pub fn add_label(&mut self, label: LabelId, path: Vec<usize>) {
        self.labels.insert(label, path);
    }

    pub fn add_goto(&mut self, label: LabelId, path: Vec<(usize, Vec<Inst>)>) {
        self.gotos.push(Goto { label, path });
    }

    pub fn add_block(&mut self, block: usize, marks: Vec<Inst>) {
        self.marks.insert(block, marks);
    }

    pub fn remove_wrong_marks(mut self, layout: &mut Layout) {
        for Goto { label, path } in self.gotos {
            let target = self.labels.get(&label).map_or(&[][..], Vec::as_slice);
            let shared = path.iter().zip(target).take_while(|((from, _), to)| from == *to).count();
            let of_kept_blocks = path.into_iter().take(shared).flat_map(|(_, marks)| marks);
            // The variables of a block that is entered from the side live as long as the function.
            let of_entered_blocks = target[shared..].iter().filter_map(|block| self.marks.remove(block)).flatten();
            for mark in of_kept_blocks.chain(of_entered_blocks) {
                if layout.inst_block(mark).is_some() {
                    layout.remove_inst(mark);
                }
            }
        }
    }
}
