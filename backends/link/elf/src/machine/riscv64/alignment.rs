//! `R_RISCV_ALIGN`: the assembler leaves the most padding that an alignment could need, and the linker must take out
//! the rest. With the section itself that well aligned, the amount does not depend on its address.

use super::NOP;
use crate::model::{Link, Section};
use crate::moves::{Move, Moves, Piece};
use anyhow::{Context, Result};
use gantry_link_core::messages::damaged;
use object::elf;

const SHORT_NOP: [u8; 2] = [0x01, 0x00];

pub(in crate::machine) fn trim_alignment_padding(link: &mut Link) -> Result<()> {
    let mut moves = Moves::default();
    for (id, section) in link.sections.iter_mut().filter(|(_, section)| section.is_live()) {
        if section.relocations.iter().any(|relocation| relocation.kind == elf::R_RISCV_ALIGN) {
            let pieces = trim(section).with_context(|| damaged(link.objects[section.object].origin))?;
            moves.insert(id, Move { host: id, pieces, keeps_order: true });
        }
    }
    link.follow_moves(&moves);
    Ok(())
}

fn trim(section: &mut Section) -> Option<Vec<Piece>> {
    let mut pieces = vec![Piece { from: 0, to: 0 }];
    let mut data = Vec::with_capacity(section.data.len());
    let mut copied = 0;
    // `R_RISCV_RELAX` only permits what this linker does not do.
    section.relocations.retain(|relocation| !matches!(relocation.kind, elf::R_RISCV_RELAX | elf::R_RISCV_NONE));
    let mut field_end = 0;
    for relocation in &mut section.relocations {
        let offset = relocation.offset as usize;
        relocation.offset = (data.len() + offset.checked_sub(copied)?) as u64;
        if relocation.kind != elf::R_RISCV_ALIGN {
            field_end = field_end.max(offset + super::howto(relocation.kind)?.field.size());
            continue;
        }
        let padding =
            usize::try_from(relocation.addend).ok().filter(|padding| *padding <= section.data.len() - offset)?;
        let alignment = (padding + 1).next_power_of_two();
        data.extend_from_slice(&section.data[copied..offset]);
        let needed = data.len().next_multiple_of(alignment) - data.len();
        if needed > padding || needed % 2 != 0 || field_end > offset {
            return None;
        }
        data.extend(NOP.to_le_bytes().repeat(needed / 4));
        data.extend(SHORT_NOP.repeat(needed % 4 / 2));
        copied = offset + padding;
        pieces.push(Piece { from: copied as u64, to: data.len() as u64 });
        section.alignment = section.alignment.max(alignment as u64);
    }
    section.relocations.retain(|relocation| relocation.kind != elf::R_RISCV_ALIGN);
    data.extend_from_slice(&section.data[copied..]);
    section.set_data(data);
    Some(pieces)
}
