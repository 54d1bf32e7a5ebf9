//! Deciding whether a loop has a form that can be vectorized.

use super::dependence::{self, Check};
use super::{Outcome, lazily};
use crate::loops::induction::{Counter, Test, counted, stride};
use crate::loops::simple_loop::SimpleLoop;
use crate::support::address::Address;
use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;

const LARGEST_LOOP: usize = 80;

pub struct Plan {
    pub test: Test,
    pub back: Edge,
    pub exit: Edge,
    /// How many iterations are done at once: as many as a vector holds of the smallest element.
    pub factor: u32,
    /// One for each parameter of the header.
    pub roles: Vec<Role>,
    /// The loads and stores, in order.
    pub streams: Vec<Stream>,
    pub checks: Vec<Check>,
}

pub enum Role {
    Counter(Counter),
    /// Each iteration combines the parameter with a value by this operation, in an order that does not matter.
    Reduction(Opcode),
}

pub struct Stream {
    pub inst: Inst,
    pub region: Region,
    pub address: Address,
    /// The size of the element, or 0 for a load that is the same in every iteration.
    pub stride: i64,
}

impl Plan {
    pub fn of(f: &Function, this_loop: &SimpleLoop, memory: &mut Option<Memory>, most_checks: usize) -> Outcome<Plan> {
        if this_loop.blocks().len() > 1 {
            return Err("it has branches");
        }
        if !has_vectors(f) {
            return Err("the target has no vectors");
        }
        if f.is_cold(this_loop.header) || !costs_at_most(f, this_loop.header, LARGEST_LOOP) {
            return Err("it is large or rarely runs");
        }
        let (test, (back, exit)) =
            counted(f, this_loop).zip(this_loop.latch(f)).ok_or("its iterations cannot be counted")?;
        let role = |&param: &Value| {
            Counter::of(f, this_loop, param).map(Role::Counter).or_else(|| reduction(f, this_loop, back, param))
        };
        let roles = f
            .params(this_loop.header)
            .iter()
            .map(role)
            .collect::<Option<_>>()
            .ok_or("each iteration needs a result of the last")?;
        let memory = lazily(memory, f);
        memory.enter_loop(f, this_loop.blocks());
        let events = memory.events(f, this_loop.header);
        let streams: Vec<Stream> =
            events.iter().map(|event| stream(f, this_loop, memory, event)).collect::<Outcome<_>>()?;
        let smallest =
            streams.iter().map(|stream| stream.stride).filter(|&size| size > 0).min().ok_or("it walks no array")?;
        let factor = 16 / smallest as u32;
        if test.constant_count(f, this_loop, factor as usize - 1).is_some() {
            return Err("it has too few iterations");
        }
        let checks = dependence::checks(f, memory, &streams, factor)?;
        if checks.len() > most_checks {
            return Err("too many of its arrays may overlap");
        }
        Ok(Plan { test, back, exit, factor, roles, streams, checks })
    }

    /// For a value of the last iteration: the parameter that would give it in one more, and what to add to that.
    pub fn last_value(&self, f: &Function, this_loop: &SimpleLoop, value: Value) -> Option<(usize, i64)> {
        match Counter::behind(f, this_loop, value) {
            Some((counter, distance)) => Some((f.value_index(counter.param), distance.wrapping_sub(counter.step))),
            None => Some((f.edge_args(self.back).iter().position(|&next| next == value)?, 0)),
        }
    }
}

pub fn is_element(ty: Type) -> bool {
    is_word(ty) || matches!(ty, Type::F32 | Type::F64)
}

fn stream(f: &Function, this_loop: &SimpleLoop, memory: &Memory, event: &Event) -> Outcome<Stream> {
    let is_plain = is_plain_access(f, event.inst) && is_element(accessed_type(f, event.inst));
    let region = event
        .reads
        .region()
        .or(event.writes.region())
        .filter(|_| is_plain)
        .ok_or("it has calls or special accesses")?;
    let (address, size) = (memory.address(&region), accessed_type(f, event.inst).bytes());
    let is_dense = |&stride: &i64| stride == size.into() || (stride == 0 && f.opcode(event.inst) == Opcode::Load);
    let stride =
        stride(f, this_loop, &address).filter(is_dense).ok_or("an access does not step one element at a time")?;
    Ok(Stream { inst: event.inst, region, address, stride })
}

fn reduction(f: &Function, this_loop: &SimpleLoop, back: Edge, param: Value) -> Option<Role> {
    let next = f.edge_args(back)[f.value_index(param)];
    let opcode = f.definition(next).0.opcode;
    let may_reorder = match opcode {
        Opcode::Iadd
        | Opcode::Band
        | Opcode::Bor
        | Opcode::Bxor
        | Opcode::Smin
        | Opcode::Smax
        | Opcode::Umin
        | Opcode::Umax => true,
        Opcode::Fadd => f.flags().contains(FunctionFlags::FAST_MATH),
        _ => false,
    };
    if !may_reorder {
        return None;
    }
    // The partial results must serve nothing but the next one.
    let mut link = param;
    for _ in 0..8 {
        let user = f.users(link).next().filter(|&user| f.use_count(link) == 1 && f.opcode(user) == opcode)?;
        link = f.result(user);
        if link == next {
            let is_private =
                f.users(next).all(|user| f.block_of(user) != this_loop.header || user == f.edge_branch(back));
            let is_passed_once = f.edge_args(back).iter().filter(|&&arg| arg == next).count() == 1;
            return (is_private && is_passed_once && is_element(f.ty(param))).then_some(Role::Reduction(opcode));
        }
    }
    None
}
