//! Writes the table of instruction forms. iced-x86 takes milliseconds to build its own at run time, which every
//! file with inline assembly would otherwise pay.

use iced_x86::{Code, EncodingKind, Mnemonic, OpCodeInfo, OpCodeOperandKind as Kind, OpCodeTableKind};
use std::collections::BTreeMap;
use std::fmt::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut by_name = BTreeMap::<String, Vec<&OpCodeInfo>>::new();
    for info in Code::values().map(Code::op_code).filter(|info| is_usable(info)) {
        by_name.entry(format!("{:?}", info.mnemonic()).to_ascii_lowercase()).or_default().push(info);
    }
    let (mut names, mut mnemonics, mut forms, mut count) = (String::new(), String::new(), String::new(), 0);
    for (name, infos) in &by_name {
        writeln!(mnemonics, "({}, {}, {count}, {}),", names.len(), name.len(), infos.len())?;
        names += name;
        count += infos.len();
        forms.extend(infos.iter().map(|info| form(info)));
    }
    let table = format!(
        "const NAMES: &[u8] = b\"{names}\";\n\
         static MNEMONICS: [(u16, u8, u16, u8); {}] = [\n{mnemonics}];\n\
         static FORMS: [Form; {count}] = [\n{forms}];\n",
        by_name.len()
    );
    std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("forms.rs"), table)?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

fn is_usable(info: &OpCodeInfo) -> bool {
    let is_short_branch = |kind| matches!(kind, &Kind::br16_1 | &Kind::br16_2 | &Kind::xbegin_2);
    info.is_instruction()
        && info.mode64()
        && info.encoding() != EncodingKind::MVEX
        && info.mnemonic() != Mnemonic::Reservednop
        && !format!("{:?}", info.code()).contains("_KNC_")
        && !info.op_kinds().iter().any(is_short_branch)
}

fn form(info: &OpCodeInfo) -> String {
    let operands: Vec<_> = (0..5).map(|operand| format!("Kind::{:?}", info.op_kind(operand))).collect();
    let flags = [
        info.can_use_op_mask_register(),
        info.require_op_mask_register(),
        info.can_use_zeroing_masking(),
        info.can_use_rounding_control(),
        info.can_suppress_all_exceptions(),
        info.can_use_lock_prefix(),
        info.operand_size() == 16,
        matches!(info.op_code() >> (8 * (info.op_code_len() - 1)), 0xd8..=0xdf)
            && info.table() == OpCodeTableKind::Normal,
    ];
    format!(
        "Form {{ code: Code::{:?}, kinds: [{}], count: {}, size: {}, memory: {}, broadcast: {}, \
         flags: Flags::from_bits_retain({}) }},\n",
        info.code(),
        operands.join(", "),
        info.op_count(),
        operation_size(info),
        info.memory_size().size(),
        if info.can_broadcast() { info.broadcast_memory_size().size() } else { 0 },
        flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag)),
    )
}

/// The size that an AT&T suffix names: that of the first general operand, or else the one that prefixes select.
fn operation_size(info: &OpCodeInfo) -> u32 {
    let size = |kind: &Kind| match format!("{kind:?}").split('_').next() {
        Some("r8" | "al") => Some(1),
        Some("r16" | "ax") => Some(2),
        Some("r32" | "eax") => Some(4),
        Some("r64" | "rax") => Some(8),
        _ => None,
    };
    info.op_kinds().iter().find_map(size).unwrap_or(info.operand_size() / 8)
}
