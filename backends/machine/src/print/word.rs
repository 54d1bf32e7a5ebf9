//! The instructions of AArch64 and RISC-V.

use super::{Printer, line};
use crate::{Branch, Expr, InstructionSet, Modifier, Word, instruction_set};
use gantry_encodings::{Bank, Reference, Register, compressed};

/// Enough for GNU as to take every instruction that Gantry knows.
const AARCH64_EXTENSIONS: &str = "armv8.6-a+crypto+sha3+sm4+fp16+rng+memtag+tme";
const TLS_DESCRIPTOR_CALL: u32 = 569;
const RISCV_CALL: u32 = 19;

#[derive(Default)]
pub struct WordState {
    /// Whether `.option rvc` or `.option norvc` came last.
    compresses: Option<bool>,
    /// The target of an `auipc` that is printed together with the `jalr` to come.
    callee: Option<String>,
}

impl Printer<'_> {
    pub(super) fn word_header(&mut self) {
        match instruction_set(self.object.architecture) {
            Some(InstructionSet::Aarch64) => line!(self, ".arch\t{AARCH64_EXTENSIONS}"),
            // The code holds distances, which a linker that shortened it would not know of.
            Some(InstructionSet::Riscv64) => {
                line!(self, ".option\tnorelax");
                line!(self, ".attribute\tarch, \"{}\"", self.object.features.riscv_name());
            }
            None => {}
        }
    }

    pub(super) fn relocation(&mut self, kind: u32, target: Expr) {
        match (instruction_set(self.object.architecture), kind) {
            (Some(InstructionSet::Aarch64), TLS_DESCRIPTOR_CALL) => {
                line!(self, ".tlsdesccall\t{}", self.names.expr(target))
            }
            _ => line!(self, ".reloc\t., {kind}, {}", self.names.expr(target)),
        }
    }

    pub(super) fn word(&mut self, word: Word) {
        let set = instruction_set(self.object.architecture).expect("x86-64 has no words");
        let reference =
            word.reference.map(|(relocation, target)| (relocation, self.names.expr(target.with(Modifier::None))));
        match (set, reference, self.words.callee.take()) {
            (InstructionSet::Riscv64, Some((RISCV_CALL, callee)), _) => self.words.callee = Some(callee),
            (_, _, Some(callee)) => self.call(word.bits, &callee),
            (InstructionSet::Riscv64, None, _) => self.riscv_word(word.bits),
            (_, reference, _) => self.instruction_text(set, word.bits, reference),
        }
    }

    pub(super) fn branch(&mut self, branch: Branch) {
        self.set_compression(branch.may_compress);
        let target = self.names.expr(branch.target.with(Modifier::None));
        self.instruction_text(InstructionSet::Riscv64, branch.bits, Some((branch.reach().relocation(), target)));
    }

    /// GNU as pads to a multiple of four bytes only while it compresses.
    pub(super) fn prepare_to_align(&mut self) {
        if self.words.compresses == Some(false) && self.object.features.has("c") {
            self.set_compression(true);
        }
    }

    fn riscv_word(&mut self, bits: u32) {
        let is_short = compressed::size_of(bits) == 2;
        let long = if is_short { compressed::expand(bits as u16) } else { Some(bits) };
        let short = long.and_then(compressed::compress);
        match long.filter(|_| !is_short || short == Some(bits as u16)) {
            Some(long) => {
                if short.is_some() {
                    self.set_compression(is_short);
                }
                self.instruction_text(InstructionSet::Riscv64, long, None);
            }
            None => line!(self, ".2byte\t{bits:#06x}"),
        }
    }

    fn set_compression(&mut self, compresses: bool) {
        if self.words.compresses.replace(compresses) != Some(compresses) {
            line!(self, ".option\t{}", if compresses { "rvc" } else { "norvc" });
        }
    }

    fn instruction_text(&mut self, set: InstructionSet, bits: u32, reference: Option<(u32, String)>) {
        let reference =
            reference.as_ref().map(|(relocation, expression)| Reference { relocation: *relocation, expression });
        let text = set.decode(bits, reference);
        // An extension that stayed on would be recorded as one that the whole object needs.
        let extension = text.as_ref().and_then(|text| text.extension);
        if let Some(extension) = extension {
            line!(self, ".option\tpush");
            line!(self, ".option\tarch, +{extension}");
        }
        match (text, reference) {
            (Some(text), _) if text.operands.is_empty() => line!(self, "{}", text.mnemonic),
            // The distance to a page depends on where the linker puts the code.
            (Some(text), _) if text.mnemonic != "adrp" || reference.is_some() => {
                line!(self, "{}\t{}", text.mnemonic, text.operands)
            }
            (_, None) if set == InstructionSet::Aarch64 => line!(self, ".inst\t{bits:#010x}"),
            (_, None) => line!(self, ".4byte\t{bits:#010x}"),
            (_, Some(Reference { relocation, .. })) => self.cannot_spell(bits, relocation),
        }
        if extension.is_some() {
            line!(self, ".option\tpop");
        }
    }

    fn call(&mut self, jalr: u32, callee: &str) {
        let [link, scratch] = [7, 15].map(|position| {
            let number = (jalr >> position & 31) as u8;
            InstructionSet::Riscv64.register_name(Register { bank: Bank::General, letter: 'x', number })
        });
        match (link.as_str(), scratch.as_str()) {
            ("ra", "ra") => line!(self, "call\t{callee}"),
            ("zero", "t1") => line!(self, "tail\t{callee}"),
            ("zero", _) => line!(self, "jump\t{callee}, {scratch}"),
            (_, "t1") => line!(self, "call\t{link}, {callee}"),
            _ => self.cannot_spell(jalr, RISCV_CALL),
        }
    }

    fn cannot_spell(&self, bits: u32, relocation: u32) {
        let problem =
            format!("assembly cannot spell the instruction {bits:#010x} with a relocation of type {relocation}");
        self.names.problem.replace(Some(problem));
    }
}
