//! Finds the object at an address, and what it holds before the run writes to it.

use super::{Machine, Side};
use crate::inputs::{Place, noise};
use crate::memory::{Contents, Kind, LINE, Object, Piece, Region, Sight, bits_of};
use crate::word::{Word, ones};
use crate::{Step, Stop, mix};
use gantry_ir as ir;
use gantry_plugin_abi::{DataFlags, Slot, Symbol};

/// An address that is made by chance is unlikely to have so low an index.
const MOST_GIVEN_OBJECTS: u32 = 1 << 12;

impl<'a> Machine<'a, '_> {
    pub(super) fn address_of(&self, symbol: Symbol, offset: i64) -> u64 {
        let symbol = self.program.resolve(symbol);
        match self.program.symbols.get(symbol).kind {
            ir::SymbolKind::Label { first, index } => {
                Region::of_symbol(Symbol(first.as_u32())).address(offset + i64::from(index))
            }
            _ => Region::of_symbol(symbol).address(offset),
        }
    }

    fn local_region(&self, number: u32) -> Region {
        Region { kind: Kind::Local, index: if self.side == Side::OldAgain { Region::MOST - number } else { number } }
    }

    fn add_local(&mut self, region: Region, size: u64) {
        let object = Object::new(Some(size), Contents::Uninitialized, Sight::Private);
        self.objects.insert(region, Object { depth: self.frame.depth, ..object });
    }

    pub(super) fn slot(&mut self, slot: Slot) -> Region {
        let region = self.local_region(self.frame.first_local + slot.0);
        if !self.objects.contains_key(&region) {
            self.add_local(region, self.frame.func.slots[slot].size.into());
            self.frame.slots.push(region);
        }
        region
    }

    /// Gives the first of so many new numbers for local objects.
    pub(super) fn reserve_locals(&mut self, count: u32) -> Step<u32> {
        self.locals += count;
        if self.locals < Region::MOST { Ok(self.locals - count) } else { Err(Stop::OutOfFuel) }
    }

    /// An object that lasts until the frame ends, or the stack is restored.
    pub(super) fn allocate(&mut self, size: u64) -> Step<u64> {
        let number = self.reserve_locals(1)?;
        let region = self.local_region(number);
        self.add_local(region, size);
        self.frame.allocations.push(region);
        Ok(region.address(0))
    }

    /// `None` if the region holds nothing.
    pub(super) fn object(&mut self, region: Region) -> Option<&mut Object<'a>> {
        if !self.objects.contains_key(&region) {
            let given = |calls: u32| Contents::Given { region, calls };
            let object = match region.kind {
                Kind::Symbol => self.variable(Symbol(region.index))?,
                _ if region.index > MOST_GIVEN_OBJECTS => return None,
                Kind::Outside => Object::new(None, given(self.calls), Sight::Shared),
                Kind::Restricted | Kind::Fresh => Object::new(None, given(0), Sight::Private),
                Kind::Local => return None,
            };
            self.objects.insert(region, object);
        }
        self.objects.get_mut(&region)
    }

    fn variable(&mut self, symbol: Symbol) -> Option<Object<'a>> {
        let data = self.program.symbols.check(symbol).ok()?.data()?;
        let given = |calls: u32| Contents::Given { region: Region::of_symbol(symbol), calls };
        let first_contents = data.initializer.as_ref().filter(|_| self.program.is_final(symbol));
        let first_contents = first_contents.map_or(given(0), Contents::Initializer);
        let size = (data.size > 0).then_some(data.size);
        if self.is_old() {
            self.trace.symbols.insert(symbol);
        }
        // Where the pass says that a variable never changes, the old run has to show otherwise by writing to it.
        let is_said_constant = self.setup.new.symbols.get(symbol).data().is_some_and(is_read_only);
        let is_own = self.setup.owns_statics && self.setup.new.is_hidden(symbol);
        Some(if is_read_only(data) {
            Object::new(size, first_contents, Sight::Constant)
        } else if self.is_added(symbol) {
            self.reads_added_data = true;
            Object::new(size, first_contents, Sight::Private)
        } else if is_said_constant || is_own {
            Object::new(size, first_contents, Sight::Private)
        } else {
            Object::new(size, given(self.calls), Sight::Shared)
        })
    }

    /// One line of an object as the run has left it.
    pub(super) fn line(&self, object: &Object, offset: i64) -> Word {
        match object.lines.get(&offset) {
            Some(line) if line.present == u16::MAX => line.word,
            Some(line) => self.first_line(object.contents, offset).blend(line.word, bits_of(line.present)),
            None => self.first_line(object.contents, offset),
        }
    }

    pub(super) fn first_line(&self, contents: Contents, offset: i64) -> Word {
        match contents {
            Contents::Uninitialized if self.is_old() => Word::anything(128),
            Contents::Uninitialized => Word::known(noise(mix(offset as u64, self.side as u64))),
            Contents::Given { region, calls } => {
                Word::known(self.trace.inputs.get(Place::Memory { region, offset, calls }))
            }
            Contents::Initializer(initializer) => self.initial_line(initializer, offset),
        }
    }

    fn initial_line(&self, initializer: &ir::Initializer, offset: i64) -> Word {
        let Ok(start) = u64::try_from(offset) else { return Word::default() };
        let mut bytes = [0; LINE as usize];
        initializer.read(start, &mut bytes);
        let mut line = Word::known(u128::from_le_bytes(bytes));
        let mut put = |at: u64, size: u32, number: u64| {
            for piece in Piece::all(at as i64, size).filter(|piece| piece.line == offset) {
                line.bits |= piece.in_line(Word::known(u128::from(number) & ones(8 * size))).bits;
            }
        };
        let address = |symbol: ir::SymbolId, addend: i64| self.address_of(Symbol(symbol.as_u32()), addend);
        let end = start + LINE as u64;
        let first = initializer.relocations.partition_point(|pointer| pointer.offset + 8 <= start);
        for pointer in initializer.relocations[first..].iter().take_while(|pointer| pointer.offset < end) {
            put(pointer.offset, 8, address(pointer.symbol, pointer.addend));
        }
        for distance in initializer.distances.iter().take_while(|distance| distance.offset < end) {
            let number = address(distance.to, distance.addend).wrapping_sub(address(distance.from, 0));
            put(distance.offset, distance.size.into(), number);
        }
        line
    }
}

fn is_read_only(data: &ir::Data) -> bool {
    data.flags.contains(DataFlags::READ_ONLY)
}
