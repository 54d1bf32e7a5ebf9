//! Keeping the notes of a loop, which are on its branches.

use super::Func;
use gantry_ir::notes::{Notes, SourceLoop};
use gantry_plugin_abi::*;

impl Func {
    /// Those of the outermost source loop that one of the loop's own branches comes from.
    pub fn source_loop(&self, id: Loop) -> Option<&SourceLoop> {
        self.leading_branch(id).and_then(|branch| self.notes.source_loop(branch))
    }

    pub fn set_loop_notes(&mut self, id: Loop, notes: Notes) {
        // Should this loop be unrolled, what is left of its branches must not speak for the loops around it.
        let mut outer = id;
        while outer != Loop::NONE {
            let data = self.loops().loops[outer];
            if self.source_loop(outer).is_none() {
                let blank = SourceLoop { depth: data.depth, notes: Notes::default() };
                self.mark_branches(self.own_branches(outer).collect(), &blank);
            }
            outer = data.parent;
        }
        let Some(leader) = self.leading_branch(id) else { return };
        let rank = self.rank(leader);
        let peers = self.own_branches(id).filter(|&branch| self.rank(branch) == rank).collect();
        let depth = rank.map_or(0, |(_, depth)| depth);
        self.mark_branches(peers, &SourceLoop { depth, notes });
    }

    fn mark_branches(&mut self, branches: Vec<Inst>, within: &SourceLoop) {
        for branch in branches {
            self.notes.insts.entry(branch).or_default().within = Some(within.clone());
        }
    }

    fn own_branches(&self, id: Loop) -> impl Iterator<Item = Inst> {
        let loops = self.loops();
        let blocks = loops.blocks[loops.loops[id].blocks.range()].iter();
        blocks.take_while(move |&&block| loops.innermost[block] == id).map(|&block| self.blocks[block].last)
    }

    fn leading_branch(&self, id: Loop) -> Option<Inst> {
        self.own_branches(id).filter_map(|branch| Some((self.rank(branch)?, branch))).min().map(|(_, branch)| branch)
    }

    /// Through how many inlined calls a branch came, and the depth of its loop there.
    fn rank(&self, branch: Inst) -> Option<(usize, u32)> {
        let depth = self.notes.source_loop(branch)?.depth;
        let first = self.facts[branch].position.inlined_at.some();
        let sites = std::iter::successors(first, |&site| self.inline_sites[site].call.inlined_at.some());
        Some((sites.count(), depth))
    }

    /// A branch that is about to go leaves its loop for the next that is built in its block.
    #[inline]
    pub(super) fn drop_notes(&mut self, inst: Inst) {
        if !self.notes.insts.is_empty()
            && let Some(within) = self.notes.insts.remove(&inst).and_then(|notes| notes.within)
        {
            self.vacated_loops.insert(self.insts[inst].block, (within, self.facts[inst].position.inlined_at));
        }
    }

    /// Gives a new branch the loop of the one that it replaces.
    #[inline]
    pub(super) fn inherit_loop(&mut self, inst: Inst) {
        if self.insts[inst].edges.count == 0 || self.notes.insts.is_empty() && self.vacated_loops.is_empty() {
            return;
        }
        let InstData { block, previous, next, .. } = self.insts[inst];
        let mut neighbours = [previous, next].into_iter();
        let beside = neighbours
            .find_map(|old| Some((self.notes.source_loop(old)?.clone(), self.facts[old].position.inlined_at)));
        // A depth means something only within the function that it was counted in.
        if let Some((within, site)) = beside.or_else(|| self.vacated_loops.remove(&block))
            && site == self.facts[inst].position.inlined_at
        {
            self.notes.insts.entry(inst).or_default().within = Some(within);
        }
    }
}
