//! What each parameter of a loop carries from one iteration to the next.

use super::body::Body;
use crate::vectors::graph::{ALWAYS, Graph, Kind, NEVER, Node};
use crate::vectors::totals::{Total, neutral};
use crate::vectors::{Outcome, is_element};
use gantry_plugin::*;
use std::collections::BTreeMap;

const CARRIES: &str = "each iteration needs a result of the last";

pub enum Role {
    /// It moves by this step.
    Counter(Sum),
    /// It is a result of the last iteration that did not depend on it.
    Previous,
    Total(Total),
    /// It takes a new value in the iterations that the loop's [`Selection`] picks.
    Selected,
}

/// A search for the last iteration that meets a condition, or for the one with the greatest or least key.
#[derive(Clone, Copy)]
pub struct Selection {
    pub condition: Node,
    /// The parameter that holds the best key, and the comparison by which a key replaces it.
    pub key: Option<(usize, Op)>,
}

pub fn find(f: &Function, body: &mut Body, steps: Vec<Option<Sum>>) -> Outcome<(Vec<Role>, Option<Selection>)> {
    let mut roles: Vec<Option<Role>> = steps.into_iter().map(|step| step.map(Role::Counter)).collect();
    let (graph, count) = (&mut body.graph, roles.len());
    if !body.nexts.iter().all(|&next| is_element(graph.ty(next))) {
        return Err(CARRIES);
    }
    let is_ready = |roles: &[Option<Role>], index: usize| {
        (0..count).all(|other| roles[other].is_some() || !graph.depends_on(body.nexts[index], other))
    };
    while let Some(index) = (0..count).find(|&index| roles[index].is_none() && is_ready(&roles, index)) {
        roles[index] = Some(Role::Previous);
    }
    for (index, role) in roles.iter_mut().enumerate().filter(|(_, role)| role.is_none()) {
        *role = total(f, graph, index, body.nexts[index]).map(Role::Total);
    }
    let selection = match roles.iter().position(Option::is_none) {
        Some(first) => Some(selection(graph, &body.nexts, &mut roles, first).ok_or(CARRIES)?),
        None => None,
    };
    let roles: Vec<Role> = roles.into_iter().flatten().collect();
    let written = body.writes.iter().flatten().flat_map(|&(value, condition)| [value, condition]);
    let mut users: Vec<Node> = written.chain([body.leaves]).collect();
    for role in &roles {
        if let Role::Total(total) = role {
            users.extend(total.terms.iter().map(|term| term.0));
        }
    }
    let is_private = |index: usize| !users.iter().any(|&user| graph.depends_on(user, index));
    if (0..count).all(|index| matches!(roles[index], Role::Counter(_) | Role::Previous) || is_private(index)) {
        return Ok((roles, selection));
    }
    Err(CARRIES)
}

fn total(f: &Function, graph: &mut Graph, index: usize, next: Node) -> Option<Total> {
    use Opcode as O;
    let (ty, mut opcode, mut terms) = (graph.ty(next), None, Vec::new());
    // The links of the chain, each with the condition under which the result comes through it.
    let mut links = BTreeMap::from([(next, ALWAYS)]);
    while let Some((link, condition)) = links.pop_last() {
        let args = graph.args(link);
        let mut earlier = Vec::new();
        match graph.kind(link) {
            _ if condition == NEVER => {}
            Kind::Carried(own) if own == index && graph.ty(link) == ty => {}
            Kind::Select => {
                earlier = vec![(args[1], graph.and(condition, args[0])), (args[2], graph.without(condition, args[0]))]
            }
            // A total that is narrower than `int` wraps alike at any width.
            Kind::Convert { .. }
                if ty.is_int() && graph.ty(args[0]).is_int() && graph.ty(args[0]).bits() >= ty.bits() =>
            {
                earlier.push((args[0], condition));
            }
            Kind::Operation(own) if args.len() == 2 => {
                let (plain, subtracts) = match own {
                    O::Isub => (O::Iadd, true),
                    O::Fsub => (O::Fadd, true),
                    O::Smin | O::Smax | O::Umin | O::Umax if graph.ty(link) == ty => (own, false),
                    O::Iadd | O::Imul | O::Band | O::Bor | O::Bxor | O::Fadd | O::Fmul => (own, false),
                    _ => return None,
                };
                let side = usize::from(!subtracts && !graph.depends_on(args[0], index));
                let is_exact = !f.flags().intersects(FunctionFlags::ROUNDING_MATH | FunctionFlags::SIGNALING_NANS);
                if *opcode.get_or_insert(plain) != plain || (ty.is_float() && condition != ALWAYS && !is_exact) {
                    return None;
                }
                let (term, idle) = (graph.resize(args[1 - side], ty, false), graph.constant(ty, neutral(own, ty)));
                terms.push((graph.select(condition, term, idle), subtracts));
                earlier.push((args[side], condition));
            }
            _ => return None,
        }
        for (link, condition) in earlier {
            let known = links.entry(link).or_insert(NEVER);
            *known = graph.or(*known, condition);
        }
    }
    terms.reverse();
    let is_ordered = ty.is_float() && !f.flags().contains(FunctionFlags::FAST_MATH);
    Some(Total { opcode: opcode?, terms, is_ordered })
}

/// The condition under which a parameter gets a new value, and that value.
fn replacement(graph: &mut Graph, index: usize, next: Node) -> Option<(Node, Node)> {
    let (Kind::Select, &[condition, then, otherwise]) = (graph.kind(next), &graph.args(next)[..]) else { return None };
    if graph.kind(then) == Kind::Carried(index) {
        return Some((graph.not(condition), otherwise));
    }
    (graph.kind(otherwise) == Kind::Carried(index)).then_some((condition, then))
}

/// Gives all the parameters that have no role yet to one selection.
fn selection(graph: &mut Graph, nexts: &[Node], roles: &mut [Option<Role>], first: usize) -> Option<Selection> {
    let (condition, _) = replacement(graph, first, nexts[first])?;
    let is_open = |role: &Option<Role>| !matches!(role, Some(Role::Counter(_) | Role::Previous));
    let open: Vec<usize> = (0..roles.len()).filter(|&index| is_open(&roles[index])).collect();
    let is_fresh = |graph: &Graph, node: Node| !open.iter().any(|&index| graph.depends_on(node, index));
    let mut key = None;
    if !is_fresh(graph, condition) {
        let (index, candidate, comparison) = key_of(graph, condition, &open)?;
        let best = graph.node(Kind::Carried(index), graph.ty(candidate), &[]);
        let is_kept = match &roles[index] {
            Some(Role::Total(total)) => {
                total.terms == [(candidate, false)] && Some(total.opcode) == extreme(comparison)
            }
            _ => replacement(graph, index, nexts[index]) == Some((condition, candidate)),
        };
        if !is_kept || !is_fresh(graph, candidate) || graph.ty(best) != graph.ty(nexts[index]) {
            return None;
        }
        (roles[index], key) = (Some(Role::Selected), Some((index, comparison)));
    }
    for (index, role) in roles.iter_mut().enumerate().filter(|(_, role)| role.is_none()) {
        replacement(graph, index, nexts[index]).filter(|&(own, value)| own == condition && is_fresh(graph, value))?;
        *role = Some(Role::Selected);
    }
    Some(Selection { condition, key })
}

/// The parameter that a condition compares a candidate with, that candidate, and the comparison with it on the left.
fn key_of(graph: &Graph, condition: Node, open: &[usize]) -> Option<(usize, Node, Op)> {
    let (test, holds) = graph.single_test(condition)?;
    let is_key =
        |side: usize| matches!(graph.kind(graph.arg(test, side)), Kind::Carried(index) if open.contains(&index));
    let side = usize::from(is_key(1));
    let Kind::Carried(index) = graph.kind(graph.arg(test, side)) else { return None };
    let (opcode, code) = match graph.kind(test) {
        Kind::Compare(code) if code != IntCC::Eq => {
            let code = if holds { code } else { code.inverse() };
            (Opcode::Icmp, if side == 1 { code.0 } else { code.swapped().0 })
        }
        Kind::CompareFloats(code @ (FloatCC::Lt | FloatCC::Le | FloatCC::Gt | FloatCC::Ge)) if holds => {
            (Opcode::Fcmp, if side == 1 { code.0 } else { code.swapped().0 })
        }
        _ => return None,
    };
    open.contains(&index).then(|| (index, graph.arg(test, 1 - side), Op { code, ..opcode.into() }))
}

/// The operation that keeps the operand which a comparison of integers favours.
fn extreme(comparison: Op) -> Option<Opcode> {
    let code = Some(comparison.int_cc()).filter(|_| comparison.opcode == Opcode::Icmp)?;
    let unsigned = if code.holds(1, 0) { Opcode::Umax } else { Opcode::Umin };
    Some(crate::vectors::narrow::with_sign(unsigned, code.is_signed()))
}
