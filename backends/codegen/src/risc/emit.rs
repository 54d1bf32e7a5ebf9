//! Cranelift's bytes, relocations, unwind steps and source locations, as a fragment.

use super::frame::move_frame_name;
use super::variadic::ARGUMENT_REGISTERS;
use super::{Processor, riscv64};
use crate::error::Fault;
use crate::unit::{Reach, Unit, object_symbol};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, Inst, Opcode};
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::{CompiledCode, FinalizedRelocTarget, RegClass};
use gantry_ir::{Body, Callee, Linkage, Position, SymbolId, Visibility};
use gantry_machine::{Cfi, Expr, Fragment, Item, LineFlags, LineMark};

const WORD: u32 = 4;
/// Cranelift's constants, which lie among the code, may need this much.
const FUNCTION_ALIGNMENT: u32 = 16;

pub(super) struct Emitter<'a> {
    unit: &'a Unit<'a>,
    processor: &'a Processor,
    body: &'a Body,
    code: &'a CompiledCode,
    /// What a variadic function puts on the stack before Cranelift's prologue.
    saved_bytes: u32,
    words: Vec<u32>,
    /// Each goes before the word at its offset.
    items: Vec<(u32, Item)>,
    out: Fragment,
}

impl<'a> Emitter<'a> {
    pub fn new(
        unit: &'a Unit,
        processor: &'a Processor,
        body: &'a Body,
        code: &'a CompiledCode,
        saved_bytes: u32,
    ) -> Self {
        let mut bytes = code.buffer.data().to_vec();
        bytes.resize(bytes.len().next_multiple_of(WORD as usize), 0);
        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Emitter {
            unit,
            processor,
            body,
            code,
            saved_bytes,
            words,
            items: Vec::new(),
            out: Fragment::new(unit.placements.text),
        }
    }

    pub fn finish(mut self, id: SymbolId) -> Result<Fragment, Fault> {
        let symbol = &self.unit.module.symbols[id];
        self.out.section = self.unit.placements.symbols[id].section.expect("a defined function has a section");
        let alignment = symbol.alignment.max(self.code.buffer.alignment).max(FUNCTION_ALIGNMENT);
        self.out.items.extend([Item::align(alignment), Item::Symbol(object_symbol(id)), Item::Cfi(Cfi::Start)]);
        if self.unit.options.line_marks {
            self.out.items.extend(line_mark(symbol.position).map(Item::Line));
            self.mark_lines(symbol.position);
        }
        if self.processor.names_rounding_mode {
            self.round_dynamically();
        }
        if self.saved_bytes > 0 {
            self.save_argument_registers()?;
        }
        self.describe_frame();
        self.relocate()?;

        self.items.sort_by_key(|(offset, item)| (*offset, matches!(item, Item::Relocation(..))));
        let (bytes, mut copied): (Vec<u8>, usize) =
            (self.words.iter().flat_map(|word| word.to_le_bytes()).collect(), 0);
        for (offset, item) in self.items {
            self.out.bytes(&bytes[copied..offset as usize]);
            self.out.push(item);
            copied = offset as usize;
        }
        self.out.bytes(&bytes[copied..]);
        self.out.items.extend([Item::Cfi(Cfi::End), Item::End(object_symbol(id))]);
        Ok(self.out)
    }

    fn end(&self) -> u32 {
        self.words.len() as u32 * WORD
    }

    fn at(&mut self, offset: u32) -> &mut [u32] {
        &mut self.words[(offset / WORD) as usize..]
    }

    /// Each range of code, and the instruction that it was lowered from.
    fn origins(&self) -> impl Iterator<Item = (std::ops::Range<u32>, Inst)> + use<'a> {
        let ranges = self.code.buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
        ranges.map(|range| (range.start..range.end, Inst::from_u32(range.loc.bits())))
    }

    fn mark_lines(&mut self, opening: Position) {
        let (mut last, mut flags) = (opening, LineFlags::PROLOGUE_END);
        for (range, inst) in self.origins() {
            let position = self.body.facts.insts[inst].position;
            let Some(mut mark) = line_mark(position).filter(|_| position != last) else { continue };
            mark.flags |= std::mem::take(&mut flags);
            self.items.push((range.start, Item::Line(mark)));
            last = position;
        }
    }

    /// RISC-V: the offset of the first machine instruction that passes `test`, in the code of each such operation.
    fn find_words(&self, opcodes: &[Opcode], test: fn(u32) -> bool) -> Vec<u32> {
        let word = |offset: u32| self.words[(offset / WORD) as usize];
        let origins = self.origins().filter(|&(_, inst)| opcodes.contains(&self.body.func.dfg.insts[inst].opcode()));
        // Constants may lie within the range, but a jump leads over them.
        let found = origins.filter_map(|(range, _)| {
            let next = |&offset: &u32| Some(offset + riscv64::next(word(offset))?).filter(|next| range.contains(next));
            std::iter::successors(Some(range.start), next).find(|&offset| test(word(offset)))
        });
        found.collect()
    }

    /// Cranelift always rounds to nearest on RISC-V, where C follows `fesetround`.
    fn round_dynamically(&mut self) {
        use Opcode::*;
        let rounding = [Fadd, Fsub, Fmul, Fdiv, Sqrt, Fma, Fdemote, FcvtFromSint, FcvtFromUint];
        for offset in self.find_words(&rounding, riscv64::rounds_to_nearest) {
            self.at(offset)[0] |= riscv64::DYNAMIC_ROUNDING;
        }
    }

    /// Only RISC-V needs this. Each return becomes a jump to code that frees the registers' area.
    fn save_argument_registers(&mut self) -> Result<(), Fault> {
        let bytes = self.saved_bytes as i32;
        self.out.bytes(&riscv64::add_to_stack_pointer(-bytes).to_le_bytes());
        self.out.push(Item::Cfi(Cfi::DefCfaOffset(bytes)));

        (0..ARGUMENT_REGISTERS).for_each(|index| self.out.bytes(&riscv64::save_argument(index).to_le_bytes()));
        self.out.push(Item::align(FUNCTION_ALIGNMENT));

        let exit = self.end();
        for offset in self.find_words(&[Opcode::Return], |word| word == riscv64::RETURN) {
            let too_long = || Fault::at(Position::default(), "a variadic function may have at most 1 MiB of code");
            self.at(offset)[0] = riscv64::jump(exit - offset).ok_or_else(too_long)?;
        }
        self.words.extend([riscv64::add_to_stack_pointer(bytes), riscv64::RETURN]);
        Ok(())
    }

    /// Cranelift describes the prologue only, so an unwinder is right everywhere but within an epilogue.
    fn describe_frame(&mut self) {
        let Processor { frame_pointer, return_address, first_float_register, .. } = *self.processor;
        let mut saves = 0;
        for (offset, step) in &self.code.buffer.unwind_info {
            let rules = match *step {
                UnwindInst::PushFrameRegs { offset_upward_to_caller_sp } => {
                    let size = (offset_upward_to_caller_sp + self.saved_bytes) as i32;
                    vec![
                        Cfi::DefCfaOffset(size),
                        Cfi::Offset(frame_pointer, -size),
                        Cfi::Offset(return_address, 8 - size),
                    ]
                }
                UnwindInst::DefineNewFrame { offset_upward_to_caller_sp, offset_downward_to_clobbers } => {
                    let size = (offset_upward_to_caller_sp + self.saved_bytes) as i32;
                    saves = -size - offset_downward_to_clobbers as i32;
                    vec![Cfi::DefCfa(frame_pointer, size)]
                }
                UnwindInst::SaveReg { clobber_offset, reg } => {
                    let first = if reg.class() == RegClass::Int { 0 } else { first_float_register };
                    vec![Cfi::Offset(first + u16::from(reg.hw_enc()), saves + clobber_offset as i32)]
                }
                _ => Vec::new(),
            };
            self.items.extend(rules.into_iter().map(|rule| (*offset, Item::Cfi(rule))));
        }
    }

    fn relocate(&mut self) -> Result<(), Fault> {
        let mut move_frame = None;
        // The type of the second half of an address whose first half now skips the GOT.
        let mut second_half = None;
        for relocation in self.code.buffer.relocs() {
            let offset = relocation.offset;
            let unknown = || Fault::internal(format!("Cranelift asked for an unexpected relocation: {relocation:?}"));
            let mut kind = second_half.take().or((self.processor.relocation)(relocation.kind)).ok_or_else(unknown)?;
            let target: Expr = match &relocation.target {
                FinalizedRelocTarget::Func(place) => {
                    let label = self.out.new_label();
                    self.items.push((*place, Item::Label(label)));
                    label.into()
                }
                FinalizedRelocTarget::ExternalName(name) if *name == move_frame_name() => {
                    let routine = *move_frame.get_or_insert_with(|| {
                        let start = self.end();
                        self.words.extend(self.processor.move_frame);
                        start
                    });
                    (self.processor.aim_call)(self.at(offset), routine - offset);
                    continue;
                }
                FinalizedRelocTarget::ExternalName(name) => {
                    let symbol = self.symbol(name).ok_or_else(unknown)?;
                    if matches!(relocation.kind, Reloc::Aarch64AdrGotPage21 | Reloc::RiscvGotHi20)
                        && self.is_near(symbol)
                    {
                        let [first, second] = (self.processor.skip_table)(self.at(offset));
                        (kind, second_half) = (first, Some(second));
                    }
                    object_symbol(symbol).into()
                }
            };
            self.items.push((offset, Item::Relocation(kind, target.plus(relocation.addend))));
        }
        Ok(())
    }

    fn symbol(&self, name: &ExternalName) -> Option<SymbolId> {
        match (name, self.body.resolve(name)) {
            (_, Some(Callee::Symbol(symbol))) => Some(symbol),
            (ExternalName::LibCall(cranelift_codegen::ir::LibCall::ElfTlsGetAddr), _) => {
                self.unit.module.symbols.find("__tls_get_addr")
            }
            _ => None,
        }
    }

    /// Unlike x86-64's, these linkers do not copy a library's variables into a position-independent program.
    fn is_near(&self, id: SymbolId) -> bool {
        let (placement, symbol) = (self.unit.placements.symbols[id], &self.unit.module.symbols[id]);
        let is_here = placement.section.is_some()
            || (symbol.visibility != Visibility::Default && symbol.linkage != Linkage::Weak);
        placement.reach == Reach::Direct && is_here
    }
}

/// The object's first file is the compilation itself.
fn line_mark(position: Position) -> Option<LineMark> {
    let site = position.inlined_at.expand().map_or(0, |site| site.as_u32() + 1);
    position
        .is_known()
        .then(|| LineMark { site, ..LineMark::new(position.file.as_u32() + 1, position.line, position.column) })
}
