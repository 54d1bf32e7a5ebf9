//! The loads and stores of a nest, and the objects that they may lie in.

use super::Nest;
use super::domain::is_moderate;
use super::evolution::{Evolutions, Reading};
use crate::analysis::{effects, overlap};
use crate::symbols::Symbols;
use gantry_plugin_abi::*;
use rustc_hash::FxHashMap;
use std::ffi::CStr;

const MOST_ACCESSES: usize = 256;
const DEEPEST: usize = 5;

/// What keeps a nest from being analysed.
pub struct Obstacle {
    pub inst: Inst,
    pub reason: &'static CStr,
}

pub struct LoopAccess {
    pub inst: Inst,
    pub size: u32,
    pub writes: bool,
    pub address: Option<Sum>,
    /// The loops around it, from the nest's own inward.
    pub(super) loops: Vec<Loop>,
    object: Access,
    /// Whether it lies in an object that no pointer leads to.
    is_unaddressed: bool,
}

impl LoopAccess {
    /// Whether this access may touch what a later one does, by their objects and types. A store may change the type of
    /// allocated memory, so types show only that a load does not see an earlier store.
    pub(super) fn may_reach(&self, later: &LoopAccess) -> bool {
        let is_out_of_reach = |a: &LoopAccess, b: &LoopAccess| {
            a.is_unaddressed && matches!(b.object.pointer.kind, ObjectKind::Parameter | ObjectKind::Escaped)
        };
        let detached = |access: &LoopAccess, base: Value| Access {
            pointer: Pointer { base, offset: 0, ..access.object.pointer },
            ty: if later.writes { AccessType::default() } else { access.object.ty },
            ..access.object
        };
        !is_out_of_reach(self, later)
            && !is_out_of_reach(later, self)
            && overlap(&detached(self, Value(0)), &detached(later, Value(1))) != Overlap::Never
    }
}

impl Nest<'_> {
    /// In the order in which they run.
    pub(super) fn accesses(
        &self,
        evolutions: &mut Evolutions,
        symbols: &Symbols,
        pointers: &[Pointer],
    ) -> Result<Vec<LoopAccess>, Obstacle> {
        let (func, mut accesses) = (self.func, Vec::new());
        let mut restarts_scope = false;
        for inst in self.blocks_in_order()?.into_iter().flat_map(|block| func.block_insts(block)) {
            let (op, obstacle) = (func.op(inst), |reason| Err(Obstacle { inst, reason }));
            let touches =
                || effects(func, inst, symbols).intersects(Effects::READS | Effects::WRITES | Effects::ORDERED);
            if func.facts[inst].flags.contains(InstFlags::VOLATILE) {
                return obstacle(c"it has a volatile access");
            } else if op.opcode.is_load() || op.opcode.is_store() {
                accesses.push(self.access(inst, evolutions, symbols, pointers));
            } else if op.intrinsic() == Some(Intrinsic::ScopeStart) {
                restarts_scope = true;
            } else if op.opcode.is_call() && op.intrinsic() != Some(Intrinsic::Prefetch) && touches() {
                return obstacle(c"it calls something that may touch memory or not return");
            } else if !op.opcode.is_call() && !op.opcode.is_branch() && !effects(func, inst, symbols).is_removable() {
                return obstacle(c"it has an atomic or other ordered operation");
            }
            if accesses.len() > MOST_ACCESSES || accesses.last().is_some_and(|last| last.loops.len() > DEEPEST) {
                return obstacle(c"its accesses exceed the budget");
            }
        }
        self.forget_doubtful_scopes(&mut accesses, restarts_scope);
        Ok(accesses)
    }

    fn access(&self, inst: Inst, evolutions: &mut Evolutions, symbols: &Symbols, pointers: &[Pointer]) -> LoopAccess {
        let (op, args, facts) = (self.func.op(inst), self.func.args(inst), self.func.facts[inst]);
        let (writes, block) = (op.opcode.is_store(), self.func.insts[inst].block);
        let (base, ty) = if writes { (args[1], self.func.ty(args[0])) } else { (args[0], op.ty) };
        let size = op.opcode.narrow_size().unwrap_or(ty.bytes());
        let address = evolutions.at(base, Reading::Wrapping, block).map(|sum| sum.moved(op.imm)).filter(is_moderate);

        let mut pointer = pointers.get(base.index()).copied().unwrap_or(Pointer::unknown(base));
        let named = Some(Symbol(pointer.object)).filter(|_| pointer.kind == ObjectKind::Symbol);
        let data = named.and_then(|symbol| symbols.check(symbol).ok()?.data());
        let is_unaddressed = data.is_some_and(|data| data.flags.contains(DataFlags::UNADDRESSED));
        // An object with no room to be indexed, such as a linker's symbol, is a base from which others are found.
        if data.is_some_and(|data| data.size <= size.into()) && pointer.base != Value::NONE && !is_unaddressed {
            pointer = Pointer { kind: ObjectKind::Escaped, object: 0, ..pointer };
        }
        let object = Access { pointer, size: Access::UNKNOWN_SIZE, ty: facts.access, restricted: facts.restricted };
        LoopAccess { inst, size, writes, address, loops: self.loops_around(block), object, is_unaddressed }
    }

    /// All iterations lie within one execution of a `restrict` scope only if that has a start, and the nest has none.
    fn forget_doubtful_scopes(&self, accesses: &mut [LoopAccess], restarts_scope: bool) {
        let func = self.func;
        let mut started = Vec::new();
        if !restarts_scope && accesses.iter().any(|access| access.object.restricted.scope != 0) {
            let starts = func.all_insts().filter(|&inst| func.op(inst).intrinsic() == Some(Intrinsic::ScopeStart));
            started.extend(starts.map(|start| func.facts[start].restricted.scope));
        }
        for access in accesses.iter_mut().filter(|access| !started.contains(&access.object.restricted.scope)) {
            access.object.restricted = RestrictScope::default();
        }
    }

    /// A reverse postorder in which an inner loop comes before all that follows it.
    fn blocks_in_order(&self) -> Result<Vec<Block>, Obstacle> {
        let func = self.func;
        let onward = |block: Block| {
            let headed = self.loop_of(block).filter(|inner| inner.header() == block && inner.id != self.id);
            let mut edges: Vec<Edge> = func.outgoing(block).collect();
            edges.extend(headed.iter().flat_map(Nest::exits));
            edges.retain(|&edge| self.contains(func.edges[edge].to) && !self.is_back_edge(edge));
            edges
        };
        let (mut order, mut is_finished) = (Vec::new(), FxHashMap::default());
        let mut path = vec![(self.header(), onward(self.header()))];
        while let Some((block, edges)) = path.last_mut() {
            let Some(edge) = edges.pop() else {
                is_finished.insert(*block, true);
                order.push(*block);
                path.pop();
                continue;
            };
            let next = func.edges[edge].to;
            match is_finished.get(&next) {
                Some(true) => {}
                Some(false) => {
                    return Err(Obstacle {
                        inst: func.edges[edge].branch,
                        reason: c"it has a cycle with several entries",
                    });
                }
                None => {
                    is_finished.insert(next, false);
                    path.push((next, onward(next)));
                }
            }
        }
        order.reverse();
        Ok(order)
    }

    fn is_back_edge(&self, edge: Edge) -> bool {
        let to = self.func.edges[edge].to;
        self.loop_of(to).is_some_and(|inner| inner.header() == to && inner.contains(self.func.edge_from(edge)))
    }
}
