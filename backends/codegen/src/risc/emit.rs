//! Cranelift's bytes, relocations, unwind steps and source locations, as a fragment.

use super::save_area::SaveArea;
use super::words::{Aim, Step, WORD, Words};
use super::{Processor, Routine};
use crate::debugging::Rows;
use crate::error::Fault;
use crate::labels;
use crate::unit::{Reach, Unit, object_symbol};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::{CompiledCode, FinalizedMachReloc, FinalizedRelocTarget, RegClass};
use gantry_ir::{Callee, Linkage, Position, SymbolId, SymbolKind, TlsModel, Visibility};
use gantry_machine::{Cfi, Expr, Fragment, Item};
use rustc_hash::FxHashMap;

/// Cranelift's constants, which lie among the code, may need this much.
const FUNCTION_ALIGNMENT: u32 = 16;

pub(super) struct Emitter<'a> {
    unit: &'a Unit<'a>,
    processor: &'a Processor,
    code: &'a CompiledCode,
    area: SaveArea,
    words: Words<'a>,
    /// Where each routine is, once it has been added.
    routines: [Option<u32>; Routine::ALL.len()],
    /// Each goes before the word at its offset.
    items: Vec<(u32, Item)>,
    out: Fragment,
}

impl<'a> Emitter<'a> {
    pub fn new(
        unit: &'a Unit,
        processor: &'a Processor,
        words: Words<'a>,
        code: &'a CompiledCode,
        area: SaveArea,
    ) -> Self {
        let out = Fragment::new(unit.placements.text);
        Emitter { unit, processor, code, area, words, routines: Default::default(), items: Vec::new(), out }
    }

    /// `places` has the offsets of the labels that need no anchor. It also gives the address of Cranelift's first word.
    pub fn finish(mut self, id: SymbolId, places: &FxHashMap<SymbolId, u32>) -> Result<(Fragment, Expr), Fault> {
        let symbol = &self.unit.module.symbols[id];
        self.out.section = self.unit.placements.symbols[id].section.expect("a defined function has a section");
        let alignment = symbol.alignment.max(self.code.buffer.alignment).max(FUNCTION_ALIGNMENT);
        self.out.items.extend([Item::align(alignment), Item::Symbol(object_symbol(id)), Item::Cfi(Cfi::Start)]);
        self.out.items.extend(self.unit.chains.get(&id).into_iter().flat_map(|chain| chain.marks()));
        if self.unit.options.line_marks {
            self.mark_lines(symbol.position);
        }
        (self.processor.patch_floats)(&mut self.words)?;
        if self.area.bytes() > 0 {
            self.area.surround(&mut self.words, &mut self.out)?;
            self.out.push(Item::align(FUNCTION_ALIGNMENT));
        }
        let start = self.unit.placements.location_lists.map_or(Expr::default(), |_| self.out.here().into());
        self.describe_frame();
        self.relocate()?;
        let own_labels = self.unit.labels.of(id).into_iter().flat_map(|own| &own.all).copied();
        let defined =
            own_labels.clone().filter_map(|label| Some((*places.get(&label)?, Item::Symbol(object_symbol(label)))));
        self.items.extend(defined);

        self.items.sort_by_key(|(offset, item)| (*offset, matches!(item, Item::Relocation(..))));
        let (bytes, mut copied): (Vec<u8>, usize) =
            (self.words.all.iter().flat_map(|word| word.to_le_bytes()).collect(), 0);
        for (offset, item) in self.items {
            self.out.bytes(&bytes[copied..offset as usize]);
            self.out.push(item);
            copied = offset as usize;
        }
        self.out.bytes(&bytes[copied..]);
        labels::anchor(&mut self.out, own_labels.filter(|label| !places.contains_key(label)), 0);
        self.out.items.extend([Item::Cfi(Cfi::End), Item::End(object_symbol(id))]);
        Ok((self.out, start))
    }

    fn mark_lines(&mut self, opening: Position) {
        let mut rows = Rows::default();
        self.out.items.extend(rows.row(opening, true).map(Item::Line));
        rows.end_prologue();
        for (range, inst) in self.words.origins() {
            self.items.extend(rows.for_inst(&self.words.body.facts, inst).map(|row| (range.start, Item::Line(row))));
        }
    }

    /// Cranelift describes the prologue only, so an unwinder is right everywhere but within an epilogue.
    fn describe_frame(&mut self) {
        let Processor { frame_pointer, return_address, first_float_register, .. } = *self.processor;
        let mut saves = 0;
        for (offset, step) in &self.code.buffer.unwind_info {
            let rules = match *step {
                UnwindInst::PushFrameRegs { offset_upward_to_caller_sp } => {
                    let size = (offset_upward_to_caller_sp + self.area.bytes()) as i32;
                    vec![
                        Cfi::DefCfaOffset(size),
                        Cfi::Offset(frame_pointer, -size),
                        Cfi::Offset(return_address, 8 - size),
                    ]
                }
                UnwindInst::DefineNewFrame { offset_upward_to_caller_sp, offset_downward_to_clobbers } => {
                    let size = (offset_upward_to_caller_sp + self.area.bytes()) as i32;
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
        let mut rewritten_up_to = 0;
        for relocation in self.code.buffer.relocs() {
            let offset = relocation.offset;
            if offset < rewritten_up_to {
                continue;
            }
            let target = match &relocation.target {
                FinalizedRelocTarget::Func(place) => self.label_at(*place),
                FinalizedRelocTarget::ExternalName(name) if let Some(routine) = Routine::named(name) => {
                    self.call_routine(offset, routine)?;
                    continue;
                }
                FinalizedRelocTarget::ExternalName(name) => {
                    let symbol = self.symbol(name).ok_or_else(|| unexpected(relocation))?;
                    let target = Expr::from(object_symbol(symbol));
                    if let Some(steps) = self.shortcut(relocation.kind, symbol) {
                        self.rewrite(offset, steps, target.plus(relocation.addend))?;
                        rewritten_up_to = offset + steps.len() as u32 * WORD;
                        continue;
                    }
                    target
                }
            };
            let kind = (self.processor.relocation)(relocation.kind).ok_or_else(|| unexpected(relocation))?;
            self.items.push((offset, Item::Relocation(kind, target.plus(relocation.addend))));
        }
        Ok(())
    }

    fn label_at(&mut self, offset: u32) -> Expr {
        let label = self.out.new_label();
        self.items.push((offset, Item::Label(label)));
        label.into()
    }

    fn call_routine(&mut self, offset: u32, routine: Routine) -> Result<(), Fault> {
        let start = *self.routines[routine as usize].get_or_insert_with(|| {
            let start = self.words.end();
            self.words.all.extend((self.processor.routine)(routine));
            start
        });
        self.words.rewrite(offset, self.processor.call)?;
        (self.processor.aim_call)(self.words.at(offset), start - offset);
        Ok(())
    }

    /// A more direct way to the symbol than the sequence that starts with this relocation.
    fn shortcut(&self, kind: Reloc, symbol: SymbolId) -> Option<&'static [Step]> {
        match kind {
            Reloc::Aarch64AdrGotPage21 | Reloc::RiscvGotHi20 if self.is_near(symbol) => {
                Some(self.processor.near_address)
            }
            Reloc::Aarch64TlsDescAdrPage21 | Reloc::RiscvTlsGdHi20 => {
                match self.unit.placements.symbols[symbol].reach {
                    Reach::Thread(TlsModel::InitialExec) => Some(self.processor.initial_exec),
                    Reach::Thread(TlsModel::LocalExec) => Some(self.processor.local_exec),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn rewrite(&mut self, start: u32, steps: &[Step], symbol: Expr) -> Result<(), Fault> {
        self.words.rewrite(start, steps)?;
        for (offset, step) in (start..).step_by(WORD as usize).zip(steps) {
            let Some((kind, aim)) = step.relocation else { continue };
            let target = match aim {
                Aim::Symbol => symbol,
                Aim::Start => self.label_at(start),
            };
            self.items.push((offset, Item::Relocation(kind, target)));
        }
        Ok(())
    }

    fn symbol(&self, name: &ExternalName) -> Option<SymbolId> {
        match (name, self.words.body.resolve(name)) {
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
            || matches!(symbol.kind, SymbolKind::Label { .. })
            || (symbol.visibility != Visibility::Default && symbol.linkage != Linkage::Weak);
        placement.reach == Reach::Direct && is_here
    }
}

fn unexpected(relocation: &FinalizedMachReloc) -> Fault {
    Fault::internal(format!("Cranelift asked for an unexpected relocation: {relocation:?}"))
}
