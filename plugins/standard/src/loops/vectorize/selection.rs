//! Ending a selection. Each lane has found the best of its own iterations, and knows which iteration that was. That
//! settles ties as the scalar loop does, even between the two zeros.

use super::plan::Plan;
use super::recipe::Recipe;
use super::roles::Role;
use crate::support::values::Values;
use crate::vectors::emit::{Code, Emitter};
use crate::vectors::{Outcome, UNSUPPORTED};
use gantry_plugin::*;

/// Each lane adds scalar code.
pub const MOST_LANES: usize = 8;

/// Sets the results of the selected parameters.
pub fn fold(emitter: &mut Emitter, plan: &Plan, recipe: &Recipe, results: &mut [Value]) -> Outcome<()> {
    let Some(selection) = plan.selection else { return Ok(()) };
    let selected = plan.carried().filter(|&index| matches!(plan.roles[index], Role::Selected));
    let indices: Vec<usize> = selected.chain([plan.roles.len()]).collect();
    let key =
        selection.key.and_then(|(key, comparison)| Some((indices.iter().position(|&index| index == key)?, comparison)));
    let mut best = Values::new();
    for lane in 0..emitter.factor {
        let mut candidate = Values::new();
        for &index in &indices {
            let found = emitter.lane(recipe.nexts[index].ok_or(UNSUPPORTED)?, 1, lane)?;
            candidate.push(emitter.code.extract(found));
        }
        if lane > 0 {
            let wins = wins(&mut emitter.code, &candidate, &best, key);
            for (new, &old) in candidate.iter_mut().zip(&best) {
                *new = emitter.code.op(Opcode::Select, &[wins, *new, old]);
            }
        }
        best = candidate;
    }
    indices.iter().zip(best).take(indices.len() - 1).for_each(|(&index, value)| results[index] = value);
    Ok(())
}

/// Whether the scalar loop would be left with one candidate, given both: the later one must replace the earlier.
fn wins(code: &mut Code, new: &[Value], old: &[Value], key: Option<(usize, Op)>) -> Value {
    let is_later = code.compare(IntCC::Ugt, new[new.len() - 1], old[old.len() - 1]);
    let Some((key, comparison)) = key else { return is_later };
    let replaces = code.op(comparison, &[new[key], old[key]]);
    let is_replaced = code.op(comparison, &[old[key], new[key]]);
    let stays = code.with_number(Opcode::Bxor, is_replaced, 1);
    code.op(Opcode::Select, &[is_later, replaces, stays])
}
