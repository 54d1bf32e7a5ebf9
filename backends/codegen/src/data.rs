//! Everything in the object but code: variables, aliases, the lists of constructors, and pointers to imports.

use crate::labels;
use crate::unit::{Placements, Reach, object_symbol};
use gantry_ir::{Chunk, Initializer, Module, SymbolId, SymbolKind};
use gantry_machine::{Binding, Expr, Fragment, Item, Object, Operator, Role, Section, SectionId};

const POINTER_BYTES: u8 = 8;

/// `pointers` are the symbols that code reaches through a [`Reach::Pointer`], and `labels` are those that no
/// function defines.
pub(crate) fn define_all(
    module: &Module,
    object: &mut Object,
    placements: &Placements,
    mut pointers: Vec<SymbolId>,
    labels: &[SymbolId],
) {
    let mut writer = Writer { fragment: Fragment::new(placements.text), section: placements.text };
    labels::anchor(&mut writer.fragment, labels.iter().copied(), 0);
    for (id, symbol) in module.symbols.iter() {
        let name = object_symbol(id);
        match (&symbol.kind, placements.symbols[id].section) {
            (SymbolKind::Data(data), Some(section)) => {
                writer.enter(section, symbol.alignment);
                writer.fragment.push(Item::Symbol(name));
                writer.contents(data.initializer.as_ref().unwrap_or(&Initializer::default()), data.size);
                writer.fragment.push(Item::End(name));
            }
            (SymbolKind::Function(function), Some(_)) => {
                let lists = [function.constructor.map(Role::Constructors), function.destructor.map(Role::Destructors)];
                for role in lists.into_iter().flatten() {
                    writer.enter(object.standard_section(role), POINTER_BYTES.into());
                    writer.fragment.push(Item::Value(POINTER_BYTES, name.into()));
                }
            }
            (SymbolKind::Alias(target) | SymbolKind::IndirectFunction(target), _) => {
                writer.fragment.push(Item::Assign(name, object_symbol(module.resolve_alias(*target)).into()));
            }
            _ => {}
        }
    }
    pointers.sort_unstable();
    pointers.dedup();
    for id in pointers {
        let Reach::Pointer(pointer) = placements.symbols[id].reach else { continue };
        object.symbols[pointer].binding = Binding::Global;
        let section = Section::separate(object.format, Role::ReadOnly, &object.symbols[pointer].name).one_of(pointer);
        writer.enter(object.section(section), POINTER_BYTES.into());
        writer.fragment.push(Item::Symbol(pointer));
        writer.fragment.push(Item::Value(POINTER_BYTES, object_symbol(id).into()));
    }
    object.push(writer.fragment);
}

struct Writer {
    fragment: Fragment,
    section: SectionId,
}

impl Writer {
    fn enter(&mut self, section: SectionId, alignment: u32) {
        if std::mem::replace(&mut self.section, section) != section {
            self.fragment.push(Item::Section(section));
        }
        if alignment > 1 {
            self.fragment.push(Item::align(alignment));
        }
    }

    fn contents(&mut self, contents: &Initializer, size: u64) {
        if contents.is_zero() {
            return self.zeros(size);
        }
        let mut fields: Vec<(u64, u8, Expr)> = Vec::with_capacity(contents.relocations.len());
        for pointer in &contents.relocations {
            fields.push((
                pointer.offset,
                POINTER_BYTES,
                Expr::from(object_symbol(pointer.symbol)).plus(pointer.addend),
            ));
        }
        for distance in &contents.distances {
            let value =
                self.fragment.term(Operator::Subtract, object_symbol(distance.to), object_symbol(distance.from));
            fields.push((distance.offset, distance.size, value.plus(distance.addend)));
        }
        fields.sort_by_key(|&(start, ..)| start);
        let mut offset = 0;
        for (start, size, value) in fields {
            self.bytes(&contents.chunks, offset, start);
            self.fragment.push(Item::Value(size, value));
            offset = start + u64::from(size);
        }
        self.bytes(&contents.chunks, offset, size);
    }

    fn bytes(&mut self, chunks: &[Chunk], mut offset: u64, end: u64) {
        let first = chunks.partition_point(|chunk| chunk.end() <= offset);
        for chunk in chunks[first..].iter().take_while(|chunk| chunk.offset < end) {
            let (from, to) = (chunk.offset.max(offset), chunk.end().min(end));
            self.zeros(from - offset);
            self.fragment.bytes(&chunk.bytes[(from - chunk.offset) as usize..(to - chunk.offset) as usize]);
            offset = to;
        }
        self.zeros(end.saturating_sub(offset));
    }

    fn zeros(&mut self, count: u64) {
        if count > 0 {
            self.fragment.push(Item::Zeros(count));
        }
    }
}
