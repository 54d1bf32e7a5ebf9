//! Code as instructions, with a name for whatever each one calls or addresses.

use crate::names::Names;
use crate::tables::{describe, symbol_name, target_symbol, with_offset};
use crate::{Options, text, words};
use anyhow::{Result, bail};
use gantry_encodings::InstructionSet;
use iced_x86::{Decoder, DecoderOptions, Formatter, GasFormatter, Instruction, IntelFormatter, OpKind};
use object::{Architecture, File, Object, ObjectSection, ObjectSymbol, Relocation, Section, SectionKind, SymbolKind};
use std::collections::BTreeMap;
use std::fmt::Write;

struct Listing<'a> {
    file: &'a File<'a>,
    section: &'a Section<'a, 'a>,
    names: &'a Names,
    relocations: BTreeMap<u64, Relocation>,
    options: Options,
}

pub(crate) fn write(out: &mut String, file: &File, options: Options) -> Result<()> {
    let set = match file.architecture() {
        Architecture::X86_64 => None,
        Architecture::Aarch64 => Some(InstructionSet::Aarch64),
        Architecture::Riscv64 => Some(InstructionSet::Riscv64),
        _ => bail!("only x86-64, AArch64 and 64-bit RISC-V code can be disassembled"),
    };
    let names = &Names::new(file);
    let mut formatter = formatter(options.intel_syntax);
    for section in file.sections().filter(|section| section.kind() == SectionKind::Text && section.size() > 0) {
        writeln!(out, "\nDisassembly of section {}:", text(section.name_bytes()?))?;
        let (start, data) = (section.address(), section.data()?);
        // Of several at one offset the first stays, since the others are only RISC-V's marks for relaxing.
        let relocations = section.relocations().collect::<Vec<_>>().into_iter().rev().collect();
        let listing = Listing { file, section: &section, names, relocations, options };
        // Decoding starts afresh at each name, so that padding or data cannot hide a function.
        let mut labels = names.within(section.index(), start, data.len() as u64).peekable();
        while let Some((address, name)) = labels.next() {
            writeln!(out, "\n{address:016x} <{name}>:")?;
            let end = labels.peek().map_or(data.len(), |(next, _)| (next - start) as usize);
            let code = &data[(address - start) as usize..end];
            match set {
                Some(set) => listing.write_words(out, set, address, code)?,
                None => listing.write_instructions(out, &mut *formatter, address, code)?,
            }
        }
    }
    Ok(())
}

fn formatter(intel: bool) -> Box<dyn Formatter> {
    let mut formatter: Box<dyn Formatter> =
        if intel { Box::new(IntelFormatter::new()) } else { Box::new(GasFormatter::new()) };
    let options = formatter.options_mut();
    options.set_uppercase_hex(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_rip_relative_addresses(true);
    options.set_first_operand_char_index(7);
    formatter
}

impl Listing<'_> {
    fn write_instructions(
        &self,
        out: &mut String,
        formatter: &mut dyn Formatter,
        start: u64,
        code: &[u8],
    ) -> Result<()> {
        for instruction in Decoder::with_ip(64, code, start, DecoderOptions::NONE) {
            let bytes = &code[instruction.ip().wrapping_sub(start) as usize..][..instruction.len()];
            write!(out, "{:8x}:\t", instruction.ip())?;
            bytes.iter().try_for_each(|byte| write!(out, "{byte:02x} "))?;
            write!(out, "{:1$}\t", "", 3 * 7usize.saturating_sub(bytes.len()))?;
            formatter.format(&instruction, out);
            let mut relocations = self.relocations.range(instruction.ip()..instruction.next_ip().max(instruction.ip()));
            let target = match relocations.clone().next() {
                Some((offset, relocation)) => self.relocated_target(&instruction, bytes, *offset, relocation),
                None => {
                    direct_target(&instruction).and_then(|address| self.names.describe(self.section.index(), address))
                }
            };
            match target {
                Some(name) if instruction.op0_kind() == OpKind::NearBranch64 => writeln!(out, " <{name}>")?,
                Some(name) => writeln!(out, "    # <{name}>")?,
                None => writeln!(out)?,
            }
            if self.options.relocations {
                relocations.try_for_each(|(offset, entry)| {
                    writeln!(out, "\t\t\t{offset:x}: {}", describe(self.file, entry, false))
                })?;
            }
        }
        Ok(())
    }

    fn write_words(&self, out: &mut String, set: InstructionSet, mut address: u64, mut code: &[u8]) -> Result<()> {
        while !code.is_empty() {
            let line = words::decode(set, address, code);
            let bits = format!("{:01$x}", line.bits, 2 * line.size);
            write!(out, "{address:8x}:\t{bits:8}\t{}", line.text)?;
            let relocation = self.relocations.get(&address);
            let relocated = relocation.and_then(|relocation| self.describe_target(relocation, relocation.addend()));
            match relocated.or_else(|| self.names.describe(self.section.index(), line.target?)) {
                Some(name) => writeln!(out, " <{name}>")?,
                None => writeln!(out)?,
            }
            if let Some(entry) = relocation.filter(|_| self.options.relocations) {
                writeln!(out, "\t\t\t{address:x}: {}", describe(self.file, entry, false))?;
            }
            (address, code) = (address.wrapping_add(line.size as u64), &code[line.size..]);
        }
        Ok(())
    }

    fn relocated_target(
        &self,
        instruction: &Instruction,
        bytes: &[u8],
        offset: u64,
        relocation: &Relocation,
    ) -> Option<String> {
        let field = &bytes[(offset - instruction.ip()) as usize..];
        let stored = field
            .first_chunk()
            .filter(|_| relocation.has_implicit_addend())
            .map_or(0, |word| i32::from_le_bytes(*word));
        // The processor counts from the instruction's end, and the relocation from its own field.
        let rest = if direct_target(instruction).is_some() { field.len() as i64 } else { 0 };
        self.describe_target(relocation, relocation.addend().wrapping_add(i64::from(stored) + rest))
    }

    fn describe_target(&self, relocation: &Relocation, distance: i64) -> Option<String> {
        let symbol = target_symbol(self.file, relocation, false)?;
        match symbol.section_index().filter(|_| symbol.kind() == SymbolKind::Section) {
            Some(section) => self.names.describe(section, symbol.address().wrapping_add_signed(distance)),
            None => Some(with_offset(&symbol_name(self.file, &symbol), distance)),
        }
    }
}

fn direct_target(instruction: &Instruction) -> Option<u64> {
    if instruction.op0_kind() == OpKind::NearBranch64 {
        return Some(instruction.near_branch64());
    }
    instruction.is_ip_rel_memory_operand().then(|| instruction.ip_rel_memory_address())
}
