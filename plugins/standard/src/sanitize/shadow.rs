//! Shadow memory, which has a byte for each granule of eight. That byte is 0 if all eight may be accessed, 1 to 7 if only
//! so many may, and negative if none may.

use super::call_runtime;
use gantry_plugin::*;

pub const GRANULE: u32 = 8;
/// Where libasan keeps it on x86-64 Linux.
const START: i64 = 0x7fff_8000;

/// Why a granule is poisoned.
pub const BEFORE_FRAME: u8 = 0xf1;
pub const BETWEEN_VARIABLES: u8 = 0xf2;
pub const AFTER_FRAME: u8 = 0xf3;
pub const OUT_OF_SCOPE: u8 = 0xf8;

/// A longer run of one value is left to the runtime.
const LONGEST_STORED_RUN: u32 = 64;
/// No object of the program has this type, so its stores do not keep a check in a loop.
const TYPE: AccessType = AccessType { scalar: u8::MAX, member: 0 };

/// Some granules in a row that have one value.
#[derive(Clone, Copy)]
pub struct Run {
    pub value: u8,
    pub count: u32,
}

/// The granules of an object that may be accessed.
pub fn of_object(size: u32) -> [Run; 2] {
    let rest = size % GRANULE;
    [Run { value: 0, count: size / GRANULE }, Run { value: rest as u8, count: (rest != 0).into() }]
}

fn facts(f: &Function, at: Inst) -> Facts {
    Facts { position: f.facts(at).position, access: TYPE, ..Facts::default() }
}

/// The shadow of an address, less [`START`].
fn granule_of(f: &mut Function, at: Inst, address: Value) -> Value {
    f.before(at).binary_imm(Opcode::Ushr, address, GRANULE.ilog2().into())
}

pub fn load(f: &mut Function, at: Inst, address: Value) -> Value {
    let (granule, facts) = (granule_of(f, at, address), facts(f, at));
    f.before(at).with_facts(facts).load(Type::I8, MemFlags::NO_TRAP, granule, START as i32)
}

/// Sets the shadow of the memory from `base + offset` on. `is_clear` says that it is all zeros before.
pub fn write(f: &mut Function, at: Inst, (base, offset): (Value, u32), runs: &[Run], is_clear: bool) {
    let granule = granule_of(f, at, base);
    let (mut next, mut waiting) = (START + i64::from(offset / GRANULE), Vec::new());
    for &Run { value, count } in runs {
        let is_skipped = is_clear && value == 0 && count >= GRANULE;
        if !is_skipped && count <= LONGEST_STORED_RUN {
            waiting.extend(std::iter::repeat_n(value, count as usize));
            continue;
        }
        next = store(f, at, granule, next, &std::mem::take(&mut waiting));
        if !is_skipped {
            let start = f.before(at).binary_imm(Opcode::Iadd, granule, next);
            let size = f.before(at).iconst(Type::I64, count.into());
            call_runtime(f, at, &format!("__asan_set_shadow_{value:02x}"), &[start, size], Type::Void);
        }
        next += i64::from(count);
    }
    store(f, at, granule, next, &waiting);
}

/// Gives the offset after the bytes.
fn store(f: &mut Function, at: Inst, granule: Value, mut offset: i64, mut bytes: &[u8]) -> i64 {
    while !bytes.is_empty() {
        let (piece, rest) = bytes.split_at(1 << bytes.len().min(8).ilog2());
        let ty = Type::int(piece.len() as u32).expect("it has 1, 2, 4 or 8 bytes");
        let bits = piece.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
        let (value, facts) = (f.before(at).iconst(ty, bits), facts(f, at));
        let (address, displacement) = match i32::try_from(offset) {
            Ok(displacement) => (granule, displacement),
            Err(_) => (f.before(at).binary_imm(Opcode::Iadd, granule, offset), 0),
        };
        f.before(at).with_facts(facts).store(MemFlags::NO_TRAP, value, address, displacement);
        (offset, bytes) = (offset + piece.len() as i64, rest);
    }
    offset
}
