//! The stubs through which a program calls what it imports.

use iced_x86::{Decoder, DecoderOptions, Mnemonic};
use object::{Architecture, File, Object, ObjectSection, SectionKind};

const BTI_C: u32 = 0xd503_245f;

/// Each address whose code only jumps through a slot, with that slot.
pub(crate) fn stubs(file: &File) -> Vec<(u64, u64)> {
    match file.architecture() {
        Architecture::X86_64 => called_stubs_of_x86(file),
        Architecture::Aarch64 => entries_of_plt(file, slot_on_aarch64),
        Architecture::Riscv64 => entries_of_plt(file, slot_on_riscv),
        _ => Vec::new(),
    }
}

fn called_stubs_of_x86(file: &File) -> Vec<(u64, u64)> {
    let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
    let code: Vec<(u64, &[u8])> = code.map(|section| (section.address(), section.data().unwrap_or_default())).collect();
    let decode = |address, bytes| Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).into_iter();
    let slot_of = |address: u64| {
        let bytes = code.iter().find_map(|(start, bytes)| {
            bytes.get(address.checked_sub(*start)? as usize..).filter(|rest| !rest.is_empty())
        })?;
        let jump = decode(address, bytes).find(|instruction| instruction.mnemonic() != Mnemonic::Endbr64)?;
        (jump.is_jmp_near_indirect() && jump.is_ip_rel_memory_operand())
            .then(|| (address, jump.ip_rel_memory_address()))
    };
    let branches = code.iter().flat_map(|(address, bytes)| decode(*address, bytes));
    let mut targets: Vec<u64> = branches
        .filter(|branch| branch.is_call_near() || branch.is_jmp_near())
        .map(|branch| branch.near_branch64())
        .collect();
    targets.sort_unstable();
    targets.dedup();
    targets.into_iter().filter_map(slot_of).collect()
}

/// `slot_of` gets an address and the two instructions there.
fn entries_of_plt(file: &File, slot_of: fn(u64, u32, u32) -> Option<u64>) -> Vec<(u64, u64)> {
    let mut entries = Vec::new();
    for section in file.sections().filter(|section| matches!(section.name(), Ok(".plt" | ".iplt"))) {
        let (chunks, _) = section.data().unwrap_or_default().as_chunks();
        let words: Vec<u32> = chunks.iter().copied().map(u32::from_le_bytes).collect();
        let address_of = |index: usize| section.address().wrapping_add(4 * index as u64);
        for (index, pair) in words.windows(2).enumerate() {
            let Some(slot) = slot_of(address_of(index), pair[0], pair[1]) else { continue };
            let follows_landing = words[..index].last() == Some(&BTI_C);
            entries.push((address_of(index - usize::from(follows_landing)), slot));
        }
    }
    entries
}

/// `adrp x16, PAGE` and `ldr x17, [x16, OFFSET]`.
fn slot_on_aarch64(address: u64, adrp: u32, load: u32) -> Option<u64> {
    if adrp & 0x9f00_001f != 0x9000_0010 || load & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let (high, low) = ((adrp << 8) as i32 >> 13, (adrp >> 29) & 3);
    let pages = (i64::from(high) << 2) | i64::from(low);
    let offset = 8 * i64::from((load >> 10) & 0xfff);
    Some((address & !0xfff).wrapping_add_signed((pages << 12) + offset))
}

/// `auipc t3, UPPER` and `ld t3, LOWER(t3)`.
fn slot_on_riscv(address: u64, auipc: u32, load: u32) -> Option<u64> {
    if auipc & 0xfff != 0xe17 || load & 0xf_ffff != 0xe_3e03 {
        return None;
    }
    let (upper, lower) = ((auipc & !0xfff) as i32, load as i32 >> 20);
    Some(address.wrapping_add_signed(i64::from(upper) + i64::from(lower)))
}
