//! What has to be evaluated for the variably modified types just read, before whatever uses them.

use crate::tree::ExprId;

#[derive(Default)]
pub(crate) struct PendingSizes(Vec<ExprId>);

#[derive(Clone, Copy)]
pub(crate) struct SizeMark(usize);

impl PendingSizes {
    #[inline]
    pub fn mark(&self) -> SizeMark {
        SizeMark(self.0.len())
    }

    pub fn add(&mut self, size: ExprId) {
        self.0.push(size);
    }

    #[inline]
    pub fn has_any_since(&self, mark: SizeMark) -> bool {
        self.0.len() > mark.0
    }

    #[inline]
    pub fn take_since(&mut self, mark: SizeMark) -> Vec<ExprId> {
        if self.has_any_since(mark) { self.0.split_off(mark.0) } else { Vec::new() }
    }

    #[inline]
    pub fn forget_since(&mut self, mark: SizeMark) {
        self.0.truncate(mark.0);
    }

    pub fn forget_all(&mut self) {
        self.0.clear();
    }
}
