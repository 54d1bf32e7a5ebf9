//! Every form of the tables, against GNU as.

use gantry_encodings::{InstructionSet, Text, compressed};
use gantry_test_support::{Run, Scratch, tool};
use object::{Object, ObjectSection};

const SAMPLES_OF_EACH: usize = 4;

fn assemble(set: InstructionSet, prelude: &str, lines: &[String]) -> Vec<u8> {
    let (program, package, flags) = match set {
        InstructionSet::Aarch64 => (
            "aarch64-linux-gnu-as",
            "gcc-aarch64-linux-gnu",
            ["-march=armv8.6-a+crypto+sm4+sha3+fp16+rng+memtag+tme", "-W"],
        ),
        InstructionSet::Riscv64 => (
            "riscv64-linux-gnu-as",
            "gcc-riscv64-linux-gnu",
            ["-march=rv64gc_zba_zbb_zbc_zbs_zicbom_zicbop_zicboz_zihintpause", "-mno-relax"],
        ),
    };
    let scratch = Scratch::new();
    let source = scratch.write("all.s", format!("{prelude}\n{}\n", lines.join("\n")));
    tool(program, package).args(flags).arg(source).arg("-o").arg(scratch.path("all.o")).succeeds();
    let bytes = scratch.read("all.o");
    object::File::parse(&*bytes).unwrap().section_by_name(".text").unwrap().data().unwrap().to_vec()
}

fn line(text: &Text) -> String {
    format!("{} {}", text.mnemonic, text.operands)
}

fn check_all_forms(set: InstructionSet, prelude: &str) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut samples: Vec<(Text, u32)> = (0..SAMPLES_OF_EACH).flat_map(|_| set.samples(|| random.u32(..))).collect();
    // Only the linker knows a page's distance.
    samples.retain(|(text, _)| text.mnemonic != "adrp");
    let printed =
        |&(_, bits): &(Text, u32)| (set.decode(bits, None).unwrap_or_else(|| panic!("{bits:08x} has no text")), bits);
    samples.extend(samples.iter().map(printed).collect::<Vec<_>>());
    let lines: Vec<String> = samples.iter().map(|(text, _)| line(text)).collect();
    let bytes = assemble(set, prelude, &lines);
    let theirs = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
    let wrong = samples.iter().zip(theirs).filter(|((_, ours), theirs)| ours != theirs);
    let wrong: Vec<String> =
        wrong.map(|((text, ours), theirs)| format!("{}: {ours:08x}, not {theirs:08x}", line(text))).collect();
    assert!(wrong.is_empty() && bytes.len() == 4 * samples.len(), "{}", wrong.join("\n"));
}

#[test]
fn aarch64_forms_have_gnu_as_bits() {
    check_all_forms(InstructionSet::Aarch64, "");
}

#[test]
fn riscv_forms_have_gnu_as_bits() {
    check_all_forms(InstructionSet::Riscv64, ".option norvc");
}

#[test]
fn every_compressed_instruction_is_the_one_that_gnu_as_chooses() {
    let set = InstructionSet::Riscv64;
    let long: Vec<u32> = (0..=u16::MAX).filter_map(compressed::expand).collect();
    let lines: Vec<String> = long.iter().map(|&bits| line(&set.decode(bits, None).unwrap())).collect();
    assert!(lines.len() > 45_000);
    let bytes = assemble(set, "", &lines);
    for ((&bits, line), theirs) in long.iter().zip(&lines).zip(bytes.as_chunks().0) {
        assert_eq!(compressed::compress(bits), Some(u16::from_le_bytes(*theirs)), "{line}");
    }
}
