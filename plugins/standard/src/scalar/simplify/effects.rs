//! Branches, calls and memory accesses. These rules edit in place, and give `Some` if they did.

use super::Site;
use super::compare::{known_truth, simpler_test};
use crate::support::address::{Address, Root};
use crate::support::branches::{edge_taken, keep_only, swap_edges};
use crate::support::memory::{constant_bytes, is_constant_data, is_plain_access, repeated_byte};
use crate::support::values::*;
use gantry_plugin::*;

pub fn rewrite(site: &mut Site) -> Option<()> {
    match site.op.opcode {
        Opcode::Brif => brif(site),
        Opcode::BrTable => {
            let index = site.f.int_constant(site.f.args(site.inst)[0])?;
            keep_only(site.f, edge_taken(site.f, site.inst, index));
            Some(())
        }
        Opcode::CallIndirect => direct_call(site),
        Opcode::Call => intrinsic(site),
        Opcode::Load => offset(site).or_else(|| constant_load(site)),
        Opcode::Store => offset(site),
        _ => None,
    }
}

fn set_arg(site: &mut Site, index: usize, value: Value) {
    let old = site.f.args(site.inst)[index];
    site.f.set_arg(site.inst, index, value);
    remove_unused(site.f, [old].into_iter().collect());
}

fn brif(site: &mut Site) -> Option<()> {
    let tested = site.f.args(site.inst)[0];
    if let Some(truth) = known_truth(site.f, tested) {
        keep_only(site.f, edge_taken(site.f, site.inst, truth.into()));
        return Some(());
    }
    let (simpler, is_opposite) = simpler_test(site.f, tested)?;
    set_arg(site, 0, simpler);
    if is_opposite {
        swap_edges(site.f, site.inst);
    }
    Some(())
}

fn direct_call(site: &mut Site) -> Option<()> {
    let (f, inst) = (&mut *site.f, site.inst);
    let args = Values::from_slice(f.args(inst));
    let callee = literal(f, args[0]).filter(|address| address.imm == 0)?.symbol()?;
    let info = f.symbols().info(callee);
    if info.kind != SymbolKind::Function || info.function_flags.contains(FunctionFlags::RETURNS_TWICE) {
        return None;
    }
    let facts = f.facts(inst);
    f.rewrite(inst).with_facts(facts).inst(Op::call(Callee::Symbol(callee), site.op.signature()?, site.ty), &args[1..]);
    Some(())
}

fn intrinsic(site: &mut Site) -> Option<()> {
    match (site.op.intrinsic()?, site.f.args(site.inst)) {
        (Intrinsic::ConstantP, &[value]) => {
            literal(site.f, value).filter(|op| op.opcode.is_constant())?;
            let yes = site.constant(1);
            replace(site.f, site.inst, yes);
        }
        (kind @ (Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset), &[to, from, size]) => {
            if is_volatile(site.f, site.inst) {
                return None;
            }
            let size = site.f.int_constant(size);
            if size != Some(0) && !same_value(site.f, to, from) {
                let ty = Type::int(size?.try_into().ok()?).filter(|&ty| is_word(ty))?;
                let value = match kind {
                    Intrinsic::Memset => {
                        let bits = repeated_byte(ty, site.f.int_constant(from)?);
                        site.build().constant_bits(ty, bits)
                    }
                    _ => site.build().load(ty, MemFlags::NO_TRAP, from, 0),
                };
                site.build().store(MemFlags::NO_TRAP, value, to, 0);
            }
            erase(site.f, site.inst);
        }
        _ => return None,
    }
    Some(())
}

fn offset(site: &mut Site) -> Option<()> {
    let index = site.op.opcode.address_index()?;
    let (base, constant) = with_constant(site.f, site.f.args(site.inst)[index], Opcode::Iadd)?;
    let imm = site.op.imm.checked_add(constant).filter(|offset| offset.unsigned_abs() < 1 << 30)?;
    site.f.set_op(site.inst, Op { imm, ..site.op });
    set_arg(site, index, base);
    Some(())
}

fn constant_load(site: &mut Site) -> Option<()> {
    literal(site.f, site.f.args(site.inst)[0])
        .filter(|op| op.opcode == Opcode::SymbolValue && is_plain_access(site.f, site.inst))?;
    let address = Address::accessed_by(site.f, site.inst)?;
    let Root::Symbol(symbol) = address.fixed_root()? else { return None };
    let (symbols, ty, offset) = (site.f.symbols(), site.ty, u64::try_from(address.offset).ok()?);
    if !is_constant_data(symbols.info(symbol)) || (ty.is_vector() && ty.bytes() < 16) {
        return None;
    }
    let value = match symbols.relocations(symbol, offset, ty.bytes().into())[..] {
        [pointer] if pointer.offset == offset && ty == Type::I64 => {
            let target = site.build().symbol_addr(pointer.symbol, 0);
            site.with(Opcode::Iadd, target, pointer.addend)
        }
        _ if ty.is_wide() => {
            let bytes = constant_bytes(site.f, symbol, offset, ty.bytes().into())?;
            site.build().vector_constant(ty, &bytes)
        }
        _ => {
            let bytes = constant_bytes(site.f, symbol, offset, ty.bytes().into())?;
            site.build().constant_bits(ty, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
        }
    };
    replace(site.f, site.inst, value);
    Some(())
}
