//! From a mnemonic as it is written to the forms that it may mean.

use super::forms::{Form, forms};
use crate::Syntax;
use iced_x86::{ConditionCode, EncodingKind};
use smallvec::SmallVec;

/// One way to read a mnemonic.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub forms: &'static [Form],
    /// The size of the operation, from a suffix.
    pub size: Option<u8>,
    /// The size of the operand that may be in memory, from a suffix.
    pub memory: Option<u16>,
    /// A last operand that the name implies, as in `cmpltps`.
    pub immediate: Option<u8>,
    /// `movabs`.
    pub is_wide: bool,
    /// `lcall` and `ljmp`.
    pub is_far: bool,
}

pub type Readings = SmallVec<[Reading; 4]>;

/// iced-x86's name first, in the processor's order.
const CONDITIONS: [&[&str]; 16] = [
    &["o"],
    &["no"],
    &["b", "c", "nae"],
    &["ae", "nb", "nc"],
    &["e", "z"],
    &["ne", "nz"],
    &["be", "na"],
    &["a", "nbe"],
    &["s"],
    &["ns"],
    &["p", "pe"],
    &["np", "po"],
    &["l", "nge"],
    &["ge", "nl"],
    &["le", "ng"],
    &["g", "nle"],
];

/// The predicates of `vcmpps`, by number. `cmpps` has the first eight.
const PREDICATES: [&[&str]; 32] = [
    &["eq", "eq_oq"],
    &["lt", "lt_os"],
    &["le", "le_os"],
    &["unord", "unord_q"],
    &["neq", "neq_uq"],
    &["nlt", "nlt_us"],
    &["nle", "nle_us"],
    &["ord", "ord_q"],
    &["eq_uq"],
    &["nge", "nge_us"],
    &["ngt", "ngt_us"],
    &["false", "false_oq"],
    &["neq_oq"],
    &["ge", "ge_os"],
    &["gt", "gt_os"],
    &["true", "true_uq"],
    &["eq_os"],
    &["lt_oq"],
    &["le_oq"],
    &["unord_s"],
    &["neq_us"],
    &["nlt_uq"],
    &["nle_uq"],
    &["ord_s"],
    &["eq_us"],
    &["nge_uq"],
    &["ngt_uq"],
    &["false_os"],
    &["neq_os"],
    &["ge_oq"],
    &["gt_oq"],
    &["true_us"],
];
const INTEGER_PREDICATES: [&[&str]; 8] =
    [&["eq"], &["lt"], &["le"], &["false"], &["neq"], &["nlt"], &["nle"], &["true"]];
const XOP_PREDICATES: [&[&str]; 8] = [&["lt"], &["le"], &["gt"], &["ge"], &["eq"], &["neq"], &["false"], &["true"]];

fn position(table: &[&[&str]], word: &str) -> Option<usize> {
    table.iter().position(|spellings| spellings.contains(&word))
}

/// The condition of a jump that layout can shorten.
pub fn jump_condition(name: &str) -> Option<ConditionCode> {
    match name.strip_prefix('j')? {
        "mp" | "mpq" => Some(ConditionCode::None),
        condition => ConditionCode::try_from(position(&CONDITIONS, condition)? + 1).ok(),
    }
}

/// In order of preference.
pub fn readings(name: &str, syntax: Syntax) -> Readings {
    let mut readings = Readings::new();
    add_plain(name, &mut readings);
    let exact = readings.len();
    if let Some((stem, suffix)) = name.split_at_checked(name.len().saturating_sub(1)) {
        match syntax {
            Syntax::Att => add_suffixed(stem, suffix, &mut readings),
            // Intel syntax has suffixes only where no operand gives the size.
            Syntax::Intel if exact == 0 && is_stack_operation(stem) => add_suffixed(stem, suffix, &mut readings),
            Syntax::Intel => {}
        }
    }
    readings.retain(|reading| !reading.forms.is_empty());
    readings
}

fn is_stack_operation(name: &str) -> bool {
    matches!(name, "push" | "pop" | "ret" | "retf" | "leave" | "enter" | "pushf" | "popf" | "iret")
}

fn plain(name: &str) -> Reading {
    Reading { forms: forms(name.as_bytes()), ..Reading::default() }
}

fn add_plain(name: &str, readings: &mut Readings) {
    let sized = |stem: &str| ["b", "w", "d", "q"].map(|size| plain(&format!("{stem}{size}")));
    match name {
        "movs" | "cmps" | "stos" | "lods" | "scas" | "ins" | "outs" => readings.extend(sized(name)),
        "movd" | "vmovd" => readings.extend([plain(name), plain(&name.replace('d', "q"))]),
        "movsx" => readings.extend([plain(name), plain("movsxd")]),
        "movabs" => readings.push(Reading { is_wide: true, ..plain("mov") }),
        "lcall" | "ljmp" => readings.push(Reading { is_far: true, ..plain(&name[1..]) }),
        _ => match plain(alias(name)) {
            Reading { forms: [], .. } => readings.extend(conditional(name).or_else(|| comparison(name))),
            // `vpcmpeqb` is an instruction of its own, but `vcmpeqps` is not.
            reading => readings.push(reading),
        },
    }
}

fn alias(name: &str) -> &str {
    match name {
        "sal" => "shl",
        "cbtw" => "cbw",
        "cwtl" => "cwde",
        "cltq" => "cdqe",
        "cwtd" => "cwd",
        "cltd" => "cdq",
        "cqto" => "cqo",
        "pushf" => "pushfq",
        "pushfw" => "pushf",
        "popf" => "popfq",
        "popfw" => "popf",
        "iret" | "iretl" => "iretd",
        "iretw" => "iret",
        "sysretd" => "sysret",
        "sysexitd" => "sysexit",
        "lret" => "retf",
        "retn" => "ret",
        "fwait" => "wait",
        "xlat" => "xlatb",
        "ud2a" => "ud2",
        "ud2b" => "ud1",
        "icebp" => "int1",
        "loopz" => "loope",
        "loopnz" => "loopne",
        "fcompi" => "fcomip",
        "fucompi" => "fucomip",
        "fcmovnae" => "fcmovb",
        "fcmovae" => "fcmovnb",
        "fcmovna" => "fcmovbe",
        "fcmova" => "fcmovnbe",
        "fxsaveq" => "fxsave64",
        "fxrstorq" => "fxrstor64",
        "xsaveq" => "xsave64",
        "xrstorq" => "xrstor64",
        "pcmpestriq" => "pcmpestri64",
        "pcmpestrmq" => "pcmpestrm64",
        "vpcmpestriq" => "vpcmpestri64",
        "vpcmpestrmq" => "vpcmpestrm64",
        "xstorerng" => "xstore",
        name => name,
    }
}

/// The other spellings of a condition, as in `setnz`.
fn conditional(name: &str) -> Option<Reading> {
    [("set", ""), ("cmov", ""), ("j", ""), ("cmp", "xadd")].iter().find_map(|(prefix, suffix)| {
        let condition = position(&CONDITIONS, name.strip_prefix(prefix)?.strip_suffix(suffix)?)?;
        let readings = CONDITIONS[condition].iter().map(|spelling| plain(&format!("{prefix}{spelling}{suffix}")));
        readings.into_iter().find(|reading| !reading.forms.is_empty())
    })
}

/// A name that spells out its immediate, as in `cmpltps` and `pclmulhqlqdq`.
fn comparison(name: &str) -> Option<Reading> {
    const FLOATS: &[&str] = &["ps", "pd", "ss", "sd", "ph", "sh"];
    const INTEGERS: &[&str] = &["ub", "uw", "ud", "uq", "b", "w", "d", "q"];
    let with = |name: &str, immediate: usize| Reading { immediate: Some(immediate as u8), ..plain(name) };
    if let Some((prefix, halves)) = name.strip_suffix("dq").and_then(|name| name.split_once("pclmul")) {
        let immediate = [0x00, 0x01, 0x10, 0x11][position(&[&["lqlq"], &["hqlq"], &["lqhq"], &["hqhq"]], halves)?];
        return Some(with(&format!("{prefix}pclmulqdq"), immediate));
    }
    let families = [
        ("cmp", &PREDICATES[..8], FLOATS),
        ("vcmp", &PREDICATES[..], FLOATS),
        ("vpcmp", &INTEGER_PREDICATES[..], INTEGERS),
        ("vpcom", &XOP_PREDICATES[..], INTEGERS),
    ];
    families.iter().find_map(|(stem, predicates, types)| {
        let rest = name.strip_prefix(stem)?;
        let find = |kind: &&str| Some(with(&format!("{stem}{kind}"), position(predicates, rest.strip_suffix(kind)?)?));
        types.iter().find_map(find)
    })
}

fn suffix_size(suffix: &str) -> Option<u8> {
    ["b", "w", "l", "q"].iter().position(|known| *known == suffix).map(|index| 1 << index)
}

fn add_suffixed(stem: &str, suffix: &str, readings: &mut Readings) {
    let with_memory = |name: &str, memory| Reading { memory: Some(memory), ..plain(name) };
    if stem.starts_with('f') && readings.is_empty() {
        readings.extend(x87_size(stem, suffix).map(|(stem, size)| with_memory(stem, size)));
    }
    if let Some(index) = ["x", "y", "z"].iter().position(|known| *known == suffix) {
        let reading = with_memory(stem, 16 << index);
        let is_vector = reading.forms.first().is_some_and(|form| form.code.encoding() != EncodingKind::Legacy);
        readings.extend(is_vector.then_some(reading));
    }
    let Some(size) = suffix_size(suffix) else { return };
    // `movsbl` gives the sizes of both operands, and `movsb` with a register only that of the source.
    let extension = |stem: &str| match stem {
        "movs" | "movsx" if size == 4 => Some("movsxd"),
        "movs" | "movsx" => Some("movsx"),
        "movz" | "movzx" => Some("movzx"),
        _ => None,
    };
    match stem {
        "movsb" | "movsw" | "movsl" | "movzb" | "movzw" => {
            let source = suffix_size(&stem[4..]).map_or(0, u16::from);
            let name = if source == 4 { "movsxd" } else { &format!("{}x", &stem[..4]) };
            readings.push(Reading { size: Some(size), ..with_memory(name, source) });
        }
        "movs" | "cmps" | "stos" | "lods" | "scas" | "ins" | "outs" if size == 4 => {
            readings.push(plain(&format!("{stem}d")))
        }
        "movs" | "cmps" | "stos" | "lods" | "scas" | "ins" | "outs" | "movz" | "movzx" | "movsx" => {}
        "crc32" => readings.push(with_memory(stem, size.into())),
        _ => {
            let first = readings.len();
            add_plain(stem, readings);
            readings[first..].iter_mut().for_each(|reading| reading.size = Some(size));
        }
    }
    readings.extend(extension(stem).map(|name| with_memory(name, size.into())));
}

fn x87_size<'a>(stem: &'a str, suffix: &str) -> Option<(&'a str, u16)> {
    let state = [("fldenv", 14), ("fstenv", 14), ("fnstenv", 14), ("frstor", 94), ("fsave", 94), ("fnsave", 94)];
    if let Some(&(_, size)) = state.iter().find(|(name, _)| *name == stem) {
        return ["s", "l"].iter().position(|known| *known == suffix).map(|wide| (stem, size + 14 * wide as u16));
    }
    Some(match (stem.starts_with("fi"), suffix) {
        (true, "l") if matches!(stem, "fildl" | "fistpl" | "fisttpl") => (&stem[..stem.len() - 1], 8),
        (true, "s") | (_, "w") => (stem, 2),
        (true, "l") | (false, "s") => (stem, 4),
        (true, "q") | (false, "l") => (stem, 8),
        (false, "t") => (stem, 10),
        _ => return None,
    })
}
