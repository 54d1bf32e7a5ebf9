//! The test ahead of an access, and the call that reports it.

use super::accesses::Access;
use super::shadow::{self, GRANULE};
use super::{call_runtime, rarely_before};
use gantry_plugin::*;

/// The runtime checks a longer access.
pub const LONGEST_INLINE: u32 = 128;
/// At least so many poisoned bytes lie between two objects, so a test of every such byte steps over none.
const STRIDE: usize = 16;

pub fn insert(f: &mut Function, access: &Access, recovers: bool) {
    let Access { inst, size, .. } = *access;
    let verb = if access.is_write { "store" } else { "load" };
    let ending = if recovers { "_noabort" } else { "" };
    if size > LONGEST_INLINE {
        let args = [address(f, inst, access, 0), f.before(inst).iconst(Type::I64, size.into())];
        call_runtime(f, inst, &format!("__asan_{verb}N{ending}"), &args, Type::Void);
        return;
    }
    let is_in_one_granule = access.is_aligned && size <= GRANULE;
    let end = if is_in_one_granule { test_granule(f, access) } else { test_range(f, access) };
    let mut args = vec![address(f, end, access, 0)];
    let name = if is_in_one_granule {
        format!("__asan_report_{verb}{size}{ending}")
    } else {
        // The report names the kind of fault by the byte that it is given.
        let size = f.before(end).iconst(Type::I64, size.into());
        args = vec![call_runtime(f, end, "__asan_region_is_poisoned", &[args[0], size], Type::I64), size];
        format!("__asan_report_{verb}_n{ending}")
    };
    let flags = if recovers { FunctionFlags::COLD } else { FunctionFlags::COLD | FunctionFlags::NO_RETURN };
    let report = f.symbols().declare_function(&name, flags);
    f.before(end).call(report, &args, Type::Void);
    if !recovers {
        f.rewrite(end).trap(Trap::Unreachable);
    }
}

/// Each use computes it anew, so that no register holds it for the sake of a report.
fn address(f: &mut Function, at: Inst, access: &Access, byte: u32) -> Value {
    match access.displacement + i64::from(byte) {
        0 => access.pointer,
        offset => f.before(at).binary_imm(Opcode::Iadd, access.pointer, offset),
    }
}

/// Gives the end of the block that is reached if the access is wrong.
fn test_granule(f: &mut Function, access: &Access) -> Inst {
    let first = address(f, access.inst, access, 0);
    let state = shadow::load(f, access.inst, first);
    let end = rarely_before(f, access.inst, state);
    if access.size == GRANULE {
        return end;
    }
    let is_poisoned = is_poisoned(f, end, access, access.size - 1, Some(state));
    rarely_before(f, end, is_poisoned)
}

fn test_range(f: &mut Function, access: &Access) -> Inst {
    let bytes: Vec<u32> = (0..access.size - 1).step_by(STRIDE).chain([access.size - 1]).collect();
    let state_of = |f: &mut Function, at, byte| {
        let address = address(f, at, access, byte);
        shadow::load(f, at, address)
    };
    let any_state = any(f, access.inst, &bytes, state_of);
    let end = rarely_before(f, access.inst, any_state);
    let any_poisoned = any(f, end, &bytes, |f, at, byte| is_poisoned(f, at, access, byte, None));
    rarely_before(f, end, any_poisoned)
}

fn any(f: &mut Function, at: Inst, bytes: &[u32], test: impl Fn(&mut Function, Inst, u32) -> Value) -> Value {
    let first = test(f, at, bytes[0]);
    bytes[1..].iter().fold(first, |earlier, &byte| {
        let next = test(f, at, byte);
        f.before(at).bor(earlier, next)
    })
}

/// `nonzero_state` is the byte's shadow, where that is known not to be zero.
fn is_poisoned(f: &mut Function, at: Inst, access: &Access, byte: u32, nonzero_state: Option<Value>) -> Value {
    let address = address(f, at, access, byte);
    let state = nonzero_state.unwrap_or_else(|| shadow::load(f, at, address));
    let mut build = f.before(at);
    let low = build.ireduce(Type::I8, address);
    let index = build.binary_imm(Opcode::Band, low, (GRANULE - 1).into());
    let is_beyond = build.icmp(IntCC::Sge, index, state);
    if nonzero_state.is_some() {
        return is_beyond;
    }
    let is_partial = build.icmp_imm(IntCC::Ne, state, 0);
    build.band(is_partial, is_beyond)
}
