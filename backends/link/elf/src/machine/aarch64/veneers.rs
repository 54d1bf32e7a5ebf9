//! Code that is added to the end of a section once addresses are known: thunks for branches beyond 128 MiB, and
//! detours around the Cortex-A53's erratum 843419.

use super::{ADD_X16, ADRP_X16, NOP};
use crate::bytes::{set_u32, u32_at};
use crate::machine::{Code, Misfit};
use crate::model::{ALLOCATED, EXECUTABLE, LINKER, Link, Relocation, SectionId, SymbolId};
use object::elf;
use rustc_hash::FxHashMap;

const BRANCH: u32 = 0x1400_0000;
const BRANCH_TO_X16: u32 = 0xd61f_0200;
const PAGE_SIZE: usize = 0x1000;

pub(in crate::machine) fn add_veneers(link: &mut Link) -> bool {
    let is_code = |id: &SectionId| {
        let section = &link.sections[*id];
        section.has(EXECUTABLE) && section.has(ALLOCATED) && section.object != LINKER && !section.data.is_empty()
    };
    let sections: Vec<SectionId> = link.live_sections().into_iter().filter(is_code).collect();
    let mut has_grown = false;
    for &section in &sections {
        has_grown |= add_thunks(link, section);
    }
    if has_grown || !link.options.layout.fixes_cortex_a53 {
        return has_grown;
    }
    for section in sections {
        let mut victims = erratum_victims(link, section);
        victims.retain(|offset| !is_data(link, section, *offset));
        if !victims.is_empty() {
            add_detours(link, section, &victims);
            has_grown = true;
        }
    }
    has_grown
}

/// Appends what `add` makes, behind a branch for any code that runs off the section's end, as the pieces of `.init` do.
fn append(link: &mut Link, section: SectionId, add: impl FnOnce(&mut Code, SymbolId)) {
    let start = link.section_symbol(section);
    let mut code = Code::take_from(&mut link.sections[section]);
    let end = code.data.len().next_multiple_of(4);
    code.data.to_mut().resize(end + 4, 0);
    add(&mut code, start);
    let instructions = (code.data.len() - end) as u32 / 4;
    set_u32(code.data.to_mut(), end, BRANCH | instructions);
    code.relocations.sort_by_key(|relocation| relocation.offset);
    code.put_in(&mut link.sections[section]);
}

fn add_thunks(link: &mut Link, id: SectionId) -> bool {
    let section = &link.sections[id];
    let mut far = Vec::new();
    for (index, relocation) in section.relocations.iter().enumerate() {
        if !matches!(relocation.kind, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26) {
            continue;
        }
        let field = link.options.machine.howto_of(relocation).field;
        let is_far =
            link.value_of(section, relocation).is_some_and(|value| matches!(field.check(value), Err(Misfit::Range)));
        // If even the section's end is too far, the branch is reported when it is written.
        if is_far
            && field.check((section.size - relocation.offset).next_multiple_of(4)).is_ok()
            && !is_own(link, id, relocation)
        {
            far.push(index);
        }
    }
    if far.is_empty() {
        return false;
    }
    let targets: Vec<_> = far.iter().map(|index| link.sections[id].relocations[*index]).collect();
    let targets: Vec<_> = targets.iter().map(|branch| link.callee_as_symbol(branch.symbol, branch.addend)).collect();
    append(link, id, |code, start| {
        let mut thunks = FxHashMap::default();
        for (index, (symbol, addend)) in far.into_iter().zip(targets) {
            let thunk = *thunks.entry((symbol, addend)).or_insert_with(|| {
                let thunk = code.data.len() as i64;
                code.add_relocated(ADRP_X16, elf::R_AARCH64_ADR_PREL_PG_HI21, symbol, addend);
                code.add_relocated(ADD_X16, elf::R_AARCH64_ADD_ABS_LO12_NC, symbol, addend);
                code.add_words(&[BRANCH_TO_X16]);
                thunk
            });
            (code.relocations[index].symbol, code.relocations[index].addend) = (start, thunk);
        }
    });
    true
}

/// Whether the branch already goes to a veneer, which no other could be nearer than.
fn is_own(link: &Link, section: SectionId, relocation: &Relocation) -> bool {
    let symbol = &link.symbols[relocation.symbol];
    symbol.object == LINKER && symbol.section() == Some(section)
}

/// The offsets of the loads and stores that may use a wrong address. The erratum needs an `adrp` in one of a page's
/// last two words, then a load or store, perhaps one more instruction, and an access through the `adrp`'s register.
/// This takes a few harmless sequences for it too.
fn erratum_victims(link: &Link, id: SectionId) -> Vec<usize> {
    let section = &link.sections[id];
    let in_page = section.address as usize % PAGE_SIZE;
    let page_ends = (PAGE_SIZE..in_page + section.data.len() + 8).step_by(PAGE_SIZE);
    let candidates = page_ends.flat_map(|end| [end - 8, end - 4]).filter_map(|place| place.checked_sub(in_page));
    let word = |offset| u32_at(&section.data, offset);
    let victim = |start: usize| {
        let adrp = word(start).filter(|adrp| adrp & 0x9f00_0000 == 0x9000_0000)?;
        word(start + 4).filter(|access| access & 0x0a00_0000 == 0x0800_0000)?;
        let uses_page = |access: u32| access & 0x3b00_0000 == 0x3900_0000 && access >> 5 & 31 == adrp & 31;
        let is_jump = word(start + 8)? & 0xfc00_0000 == BRANCH;
        [start + 8, start + 12].into_iter().find(|offset| !is_jump && word(*offset).is_some_and(uses_page))
    };
    candidates.filter_map(victim).collect()
}

/// Whether the assembler's last mark before the offset is `$d` rather than `$x`.
fn is_data(link: &Link, section: SectionId, offset: usize) -> bool {
    let locals = link.objects[link.sections[section].object].locals.clone();
    let marks = link.symbols.as_values_slice()[locals].iter().filter(|symbol| {
        let is_mark = matches!(symbol.name, [b'$', b'd' | b'x'] | [b'$', b'd' | b'x', b'.', ..]);
        is_mark && symbol.section() == Some(section) && symbol.value <= offset as u64
    });
    marks.max_by_key(|mark| mark.value).is_some_and(|mark| mark.name[1] == b'd')
}

/// Moves each instruction to the section's end. The section grows by whole pages, or the code after it would move into
/// new cases of the erratum.
fn add_detours(link: &mut Link, section: SectionId, victims: &[usize]) {
    let old_size = link.sections[section].data.len().next_multiple_of(4);
    append(link, section, |code, start| {
        for &victim in victims {
            let detour = code.data.len();
            let instruction = u32_at(&code.data, victim).unwrap_or(NOP);
            let moved = code.relocations.iter_mut().filter(|relocation| relocation.offset == victim as u64);
            moved.for_each(|relocation| relocation.offset = detour as u64);
            code.add_words(&[instruction]);
            code.add_relocated(BRANCH, elf::R_AARCH64_JUMP26, start, victim as i64 + 4);
            set_u32(code.data.to_mut(), victim, BRANCH);
            let kind = elf::R_AARCH64_JUMP26;
            code.relocations.push(Relocation { offset: victim as u64, addend: detour as i64, symbol: start, kind });
        }
        let growth = (code.data.len() - old_size).next_multiple_of(PAGE_SIZE);
        code.data.to_mut().resize(old_size + growth, 0);
    });
}
