//! Every form of every instruction is printed, assembled by Gantry and by GNU as, and decoded again.

mod samples;

use gantry_machine::{Format, Image, InstructionPrinter, Object, Role, Syntax};
use gantry_test_support::{Platform, Run, Scratch};
use iced_x86::{Code, CpuidFeature, Instruction, Mnemonic, OpKind, RoundingControl};
use object::{Object as _, ObjectSection};
use samples::{decode, encode, samples};
use std::collections::BTreeSet;

/// Each instruction is padded to this many bytes.
const SLOT: usize = 16;

#[test]
fn att() {
    check(Syntax::Att);
}

#[test]
fn intel() {
    check(Syntax::Intel);
}

fn check(syntax: Syntax) {
    let samples = samples();
    assert!(samples.len() > 10_000);
    let mut printer = InstructionPrinter::default();
    let lines: Vec<String> = samples.iter().map(|sample| printer.format(sample, syntax, None, None)).collect();
    let by_gnu = assemble_with_gnu(&lines, syntax);
    let mut faults = Vec::new();
    for ((sample, line), by_gnu) in samples.iter().zip(&lines).zip(by_gnu) {
        let expected = meaning(&encode(sample).unwrap());
        match assemble(line, syntax) {
            Ok(bytes) if meaning(&bytes) == expected => {}
            Ok(bytes) => faults.push(format!("{line}: Gantry gives {} for {:?}", meaning(&bytes), sample.code())),
            Err(message) => faults.push(format!("{line}: Gantry says {}", message.trim_end())),
        }
        match by_gnu {
            Some(bytes) if meaning(&bytes) == expected => {}
            Some(bytes) => faults.push(format!("{line}: GNU as gives {} for {:?}", meaning(&bytes), sample.code())),
            None if is_unknown_to_gnu(sample) => {}
            None => faults.push(format!("{line}: GNU as refuses {:?}", sample.code())),
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

/// Extensions that came after GNU as 2.40, and forms that it refuses as pointless or not portable.
fn is_unknown_to_gnu(sample: &Instruction) -> bool {
    use CpuidFeature::*;
    const FEATURES: [CpuidFeature; 10] =
        [PADLOCK_UNDOC, AMX_COMPLEX, AVX_VNNI_INT16, FRED, LKGS, PADLOCK_GMI, SHA512, SM3, SM4, TSE];
    let has_idle_rounding =
        sample.op_code().ignores_rounding_control() && sample.rounding_control() != RoundingControl::None;
    sample.cpuid_features().iter().any(|feature| FEATURES.contains(feature))
        || has_idle_rounding
        || matches!(sample.code(), Code::Movsxd_r16_rm16 | Code::Bswap_r16 | Code::Getsecq)
        || matches!(sample.mnemonic(), Mnemonic::Xsha512 | Mnemonic::Xsha512_alt | Mnemonic::Xstore_alt)
        || matches!(sample.code(), Code::Lss_r64_m1664 | Code::Lfs_r64_m1664 | Code::Lgs_r64_m1664)
}

/// Whether the width of the general register, which some encodings give, changes nothing.
fn ignores_width(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    const MNEMONICS: [Mnemonic; 25] = [
        Sldt, Str, Lldt, Ltr, Verr, Verw, Lmsw, Lkgs, Tpause, Umwait, Movmskps, Movmskpd, Vmovmskps, Vmovmskpd,
        Pmovmskb, Vpmovmskb, Pinsrw, Vpinsrw, Pextrw, Vpextrw, Extractps, Vextractps, Vmovw, Lar, Lsl,
    ];
    let name = format!("{:?}", instruction.code());
    MNEMONICS.contains(&instruction.mnemonic()) || ["Sreg", "r32m8", "r64m8"].iter().any(|part| name.contains(part))
}

/// What the first instruction does, whichever of its equivalent encodings it has.
fn meaning(bytes: &[u8]) -> String {
    if let [0x9b, rest @ ..] = bytes
        && matches!(rest.first(), Some(0x40..=0x4f | 0x66 | 0xd8..=0xdf))
    {
        return format!("wait {}", meaning(rest));
    }
    let instruction = decode(bytes);
    let operand = |index| match instruction.op_kind(index) {
        OpKind::Register if ignores_width(&instruction) => {
            format!("{:?}", instruction.op_register(index).full_register())
        }
        OpKind::Register => format!("{:?}", instruction.op_register(index)),
        OpKind::Memory => format!(
            "{}[{:?}+{:?}*{}+{:#x}]",
            instruction.memory_size().size(),
            instruction.memory_base(),
            instruction.memory_index(),
            instruction.memory_index_scale(),
            instruction.memory_displacement64()
        ),
        OpKind::Immediate8to16 => format!("{:#x}", instruction.immediate(index) as u16),
        OpKind::Immediate8to32 => format!("{:#x}", instruction.immediate(index) as u32),
        kind => instruction.try_immediate(index).map_or(format!("{kind:?}"), |value| format!("{value:#x}")),
    };
    let mut operands: Vec<String> = (0..instruction.op_count()).map(operand).collect();
    if matches!(instruction.mnemonic(), Mnemonic::Xchg | Mnemonic::Test) {
        operands.sort();
    }
    let mnemonic = match instruction.mnemonic() {
        Mnemonic::Sal => Mnemonic::Shl,
        Mnemonic::Fstpnce => Mnemonic::Fstp,
        mnemonic => mnemonic,
    };
    let switches =
        [instruction.has_lock_prefix(), instruction.zeroing_masking(), instruction.suppress_all_exceptions()];
    let (mask, rounding, stack) =
        (instruction.op_mask(), instruction.rounding_control(), instruction.stack_pointer_increment());
    format!("{mnemonic:?} {} {mask:?} {rounding:?} {stack} {:?}", operands.join(","), switches.map(u8::from))
}

fn assemble(line: &str, syntax: Syntax) -> Result<Vec<u8>, String> {
    let mut object = Object::new(Format::Elf, "");
    let text = object.standard_section(Role::Text);
    let mut assembler = gantry_assembler::Assembler::new(&gantry_assembler::Options { syntax, ..Default::default() });
    let fragment = assembler.fragment(&mut object, text, line).map_err(|errors| errors.to_string())?;
    object.push(fragment);
    Ok(Image::new(object).map_err(|error| error.to_string())?.contents[text].take().unwrap().bytes)
}

/// `None` for each line that GNU as refuses.
fn assemble_with_gnu(lines: &[String], syntax: Syntax) -> Vec<Option<Vec<u8>>> {
    let scratch = Scratch::new();
    let run = |refused: &BTreeSet<usize>| {
        let line = |(index, line)| {
            format!("{}; .org {}\n", if refused.contains(&index) { "" } else { line }, (index + 1) * SLOT)
        };
        let header = if syntax == Syntax::Intel { ".intel_syntax noprefix; " } else { "" };
        scratch.write(
            "all.s",
            header.to_owned() + &lines.iter().map(String::as_str).enumerate().map(line).collect::<String>(),
        );
        scratch.inside(Platform::Linux.binutil("as")).args(["all.s", "-o", "all.o"]).finish().stderr
    };
    let refused_line =
        |line: &str| Some(line.strip_prefix("all.s:")?.split_once(": Error")?.0.parse::<usize>().ok()? - 1);
    let refused: BTreeSet<usize> = run(&BTreeSet::new()).lines().filter_map(refused_line).collect();
    run(&refused);
    let file = scratch.read("all.o");
    let file = object::File::parse(&*file).unwrap();
    let slots = file.section_by_name(".text").unwrap().data().unwrap().chunks(SLOT).enumerate();
    slots.map(|(index, slot)| (!refused.contains(&index)).then(|| slot.to_vec())).collect()
}
