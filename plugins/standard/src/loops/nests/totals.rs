//! An integer total that passes through all the loops of a nest ties each outer iteration to the one before. Each can
//! add up its own share instead, which joins the total in the outer loop's last block.

use crate::loops::simple_loop::SimpleLoop;
use crate::support::values::*;
use gantry_plugin::*;

const MOST_PARTS: usize = 16;

pub struct Total {
    /// The header's parameter, and then each value that is that plus something else.
    parts: Vec<Value>,
    back: Edge,
}

impl Total {
    pub fn of(f: &Function, nest: &SimpleLoop, param: Value) -> Option<Total> {
        let (back, _) = nest.latch(f).filter(|_| is_word(f.ty(param)) && nest.counter(f, param).is_none())?;
        let (last, latch) = (f.edge_args(back)[f.value_index(param)], f.edge_from(back));
        let (mut parts, mut done) = (vec![param], 0);
        while let Some(&part) = parts.get(done).filter(|_| parts.len() <= MOST_PARTS) {
            for at in f.uses(part) {
                let next = match f.use_edge(at) {
                    _ if is_final_use(f, nest, back, at) => (part == last).then_some(param)?,
                    Some(edge) => f.params(f.edge_to(edge))[f.use_index(at)],
                    None => f.result(f.user(at)).some()?,
                };
                parts.extend((!parts.contains(&next)).then_some(next));
            }
            done += 1;
        }
        let is_part = |value: &Value| parts.contains(value);
        let holds_total_once = |&part: &Value| match (f.param_of(part), f.definition(part)) {
            (Some((block, index)), _) => f.incoming(block).all(|edge| is_part(&f.edge_args(edge)[index])),
            (_, (op, [a, b])) if op.opcode == Opcode::Iadd => is_part(a) != is_part(b),
            (_, (op, [a, b])) if op.opcode == Opcode::Isub => is_part(a) && !is_part(b),
            (_, (op, [tested, a, b])) if op.opcode == Opcode::Select => !is_part(tested) && is_part(a) && is_part(b),
            _ => false,
        };
        let is_whole = done == parts.len() && is_part(&last) && parts[1..].iter().all(holds_total_once);
        let has_one_exit = nest.loops.exits(f, nest.id).len() == 1;
        let is_threaded = f.users(param).any(|user| f.block_of(user) != latch);
        (is_whole && has_one_exit && is_threaded && last != param).then_some(Total { parts, back })
    }

    pub fn split(&self, f: &mut Function, nest: &SimpleLoop) {
        let (param, at) = (self.parts[0], f.edge_branch(self.back));
        self.parts[1..].iter().rev().for_each(|&part| renew(f, part));
        let (share, ty) = (f.edge_args(self.back)[f.value_index(param)], f.ty(param));
        let zero = f.at_start(nest.header).iconst(ty, 0);
        move_uses(f, param, zero);
        let final_uses: Vec<Use> = f.uses(share).filter(|&at| is_final_use(f, nest, self.back, at)).collect();
        let total = f.before(at).iadd(param, share);
        final_uses.into_iter().for_each(|at| f.set_use(at, total));
    }
}

/// A part is about to hold a share in place of the total. A debugger must not take the one for the other, so it becomes
/// another value.
fn renew(f: &mut Function, part: Value) {
    if let Some(def) = f.def(part) {
        let copy = f.clone_inst(def, Place::before(def));
        // A share may overflow where the total did not.
        f.set_inst_flags(copy, InstFlags::EMPTY);
        move_uses(f, part, f.result(copy));
        f.remove_inst(def);
    } else if let Some((block, index)) = f.param_of(part) {
        let copy = f.add_param(block, f.ty(part));
        for edge in f.incoming(block).collect::<Vec<_>>() {
            f.add_edge_arg(edge, f.edge_args(edge)[index]);
        }
        move_uses(f, part, copy);
        f.remove_params(&[part]);
    }
}

/// Unlike `replace_uses`, it does not say that the two are equal.
fn move_uses(f: &mut Function, from: Value, to: Value) {
    f.uses(from).collect::<Vec<_>>().into_iter().for_each(|at| f.set_use(at, to));
}

/// Whether a use is for the next outer iteration, or for what follows the nest.
fn is_final_use(f: &Function, nest: &SimpleLoop, back: Edge, at: Use) -> bool {
    !nest.contains(f.block_of(f.user(at))) || (f.user(at) == f.edge_branch(back) && f.use_edge(at).is_some())
}
