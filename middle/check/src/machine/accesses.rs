//! Loads and stores.

use super::{Action, Machine, Side, Values};
use crate::inputs::{Hint, Input, Place};
use crate::memory::{Claim, Contents, Kind, Piece, Region, Sight, bits_of};
use crate::word::{Parts, Word, join, ones, part_sizes, sign_extend};
use crate::{Step, Stop};
use gantry_plugin_abi::{Inst, InstFlags, MemFlags, Opcode, Type, Value};
use smallvec::{SmallVec, smallvec};

const NOWHERE: Stop = Stop::Undefined("accesses memory that is no object's");

/// What a read is for, which decides the input that it finds.
#[derive(Clone, Copy)]
pub enum Reader<'h> {
    Value(Value),
    Hinted(&'h Hint),
}

impl Machine<'_, '_> {
    pub(super) fn load(&mut self, inst: Inst) -> Step {
        use Opcode as O;
        let func = self.frame.func;
        let (op, result) = (func.op(inst), func.result(inst));
        let address = self.accessed_address(inst, op.ty)?;
        let reader = Reader::Value(result);
        let mut parts = Parts::new();
        if let Some(size) = op.opcode.narrow_size() {
            let width = 8 * size / op.ty.lanes();
            let word = self.read(address, Type::int(size).unwrap_or_default(), reader)?;
            let is_signed = matches!(op.opcode, O::Sload8 | O::Sload16 | O::Sload32)
                || matches!(op.opcode, O::Sload8x8 | O::Sload16x4 | O::Sload32x2);
            let extend = |bits: u128| if is_signed { sign_extend(bits, width) as u128 } else { bits };
            parts = join((0..op.ty.lanes()).map(|lane| word.field(lane * width, width).map(extend)), op.ty);
        } else {
            for (_, offset) in part_sizes(op.ty).zip((0..).step_by(16)) {
                parts.push(self.read(address.wrapping_add(offset), op.ty, reader)?);
            }
        }
        if op.mem_flags().contains(MemFlags::READ_ONLY)
            && self.is_old()
            && self.sight_at(address) != Some(Sight::Constant)
        {
            return Err(Stop::Doubtful("says that memory never changes, which cannot be checked"));
        }
        self.set(result, parts);
        self.note_volatile(inst, address, None)
    }

    pub(super) fn store(&mut self, inst: Inst) -> Step {
        let func = self.frame.func;
        let value = func.args(inst)[0];
        let ty = func.op(inst).opcode.narrow_size().and_then(Type::int).unwrap_or(func.ty(value));
        let address = self.accessed_address(inst, ty)?;
        let mut parts = self.get(value);
        for ((part, size), offset) in parts.iter_mut().zip(part_sizes(ty)).zip((0..).step_by(16)) {
            *part = part.field(0, 8 * size);
            self.write(address.wrapping_add(offset), size, *part)?;
        }
        self.note_volatile(inst, address, Some((ty, parts)))
    }

    fn accessed_address(&self, inst: Inst, ty: Type) -> Step<u64> {
        let func = self.frame.func;
        let op = func.op(inst);
        let base = func.args(inst)[op.opcode.address_index().unwrap_or_default()];
        let address = self.number(base)?.wrapping_add_signed(op.imm);
        if op.mem_flags().contains(MemFlags::BIG) {
            return Err(Stop::Doubtful("has a big-endian access"));
        }
        let size = op.opcode.narrow_size().unwrap_or(ty.bytes());
        if op.mem_flags().contains(MemFlags::ALIGNED) && !address.is_multiple_of(size.into()) {
            return Err(Stop::FalsePromise("breaks the promise 'aligned'"));
        }
        Ok(address)
    }

    fn sight_at(&mut self, address: u64) -> Option<Sight> {
        Some(self.object(Region::at(address)?.0)?.sight)
    }

    fn note_volatile(&mut self, inst: Inst, address: u64, stored: Option<(Type, Parts)>) -> Step {
        if !self.frame.func.facts[inst].flags.contains(InstFlags::VOLATILE) || self.is_in_added_data(address) {
            return Ok(());
        }
        let action = if stored.is_some() { Action::VolatileStore } else { Action::VolatileLoad };
        let mut operands: Values = smallvec![(Type::I64, smallvec![Word::known(address)])];
        operands.extend(stored);
        self.event(action, &operands)
    }

    pub(super) fn is_in_added_data(&self, address: u64) -> bool {
        let symbol = Region::at(address).and_then(|(region, _)| region.symbol());
        symbol.is_some_and(|symbol| self.program.symbols.check(symbol).is_ok() && self.is_added(symbol))
    }

    /// What the current instruction says about aliasing. The new run holds it only to what passes rely on.
    fn claims(&self, region: Region) -> SmallVec<[Claim; 2]> {
        let mut claims = SmallVec::new();
        let Some(facts) = self.frame.func.facts.get(self.frame.inst) else { return claims };
        if facts.access.scalar != 0 && (self.is_old() || region.kind == Kind::Outside) {
            claims.push(Claim::Type(facts.access));
        }
        let (scope, pointer) = (facts.restricted.scope, facts.restricted.pointer);
        if scope != 0 {
            let started = self.frame.scopes.iter().find(|&&(started, _)| started == scope);
            let execution = started.map(|&(_, execution)| execution);
            let execution = execution.or(self.is_old().then_some(u32::MAX - u32::from(scope)));
            claims.extend(execution.map(|execution| Claim::Restrict { scope, execution, pointer }));
        }
        claims.extend(self.parameter_claim());
        claims
    }

    /// The old run keeps the promise of its own `restrict` parameters by its choice of inputs, but not that of new ones.
    fn parameter_claim(&self) -> Option<Claim> {
        if self.side != Side::New || !self.setup.changes.gains_restrict || self.frame.depth > 1 {
            return None;
        }
        let (func, inst) = self.position();
        let address = func.args(inst)[func.op(inst).opcode.address_index()?];
        let pointer = func.pointers(&self.program.symbols).restrict_basis(func, address)?;
        Some(Claim::Restrict { scope: 0, execution: 0, pointer })
    }

    /// Reads a value of a type, or the first 16 bytes of a wider one.
    pub(super) fn read(&mut self, address: u64, ty: Type, reader: Reader) -> Step<Word> {
        let size = ty.bytes().min(16);
        let (region, offset) = Region::at(address).ok_or(NOWHERE)?;
        let const_depth = self.frame.const_depth;
        let object = self.object(region).ok_or(NOWHERE)?;
        if object.depth < const_depth && object.sight != Sight::Constant && region.kind != Kind::Fresh {
            return Err(Stop::FalsePromise("reads memory, and so breaks the promise 'const'"));
        }
        if object.is_dead || !object.holds(offset, size) {
            self.break_promise("notrap")?;
            return Ok(self.read_beyond(region, offset, size));
        }
        let is_present = |piece: Piece| object.lines.get(&piece.line).is_some_and(|line| line.has(piece));
        if !Piece::all(offset, size).all(is_present) {
            self.fetch(region, offset, ty, reader);
        }
        let (claims, is_old) = (self.claims(region), self.is_old());
        let (mut word, mut broken) = (Word::default(), None);
        let object = self.objects.get_mut(&region).ok_or(NOWHERE)?;
        for piece in Piece::all(offset, size) {
            let line = object.lines.entry(piece.line).or_default();
            word = piece.gather(word, line.word);
            for &claim in &claims {
                broken = broken.or(line.claims.contradict(claim, false, piece.bytes()).then_some(claim.name()));
                if is_old {
                    line.claims.add(claim, false, piece.bytes());
                }
            }
        }
        if let Some(promise) = broken {
            self.break_promise(promise)?;
            word.unknown = ones(8 * size);
        }
        Ok(word)
    }

    /// The bytes of a load that lie outside a living object are poison.
    fn read_beyond(&self, region: Region, offset: i64, size: u32) -> Word {
        let object = &self.objects[&region];
        let gather = |word, piece: Piece| piece.gather(word, self.line(object, piece.line));
        let word = Piece::all(offset, size).fold(Word::default(), gather);
        let is_outside = |&byte: &u32| object.is_dead || !object.holds(offset + i64::from(byte), 1);
        let outside = (0..size).filter(is_outside).fold(0, |bytes, byte| bytes | 1 << byte);
        Word { unknown: word.unknown | bits_of(outside), ..word }
    }

    /// Brings in the first contents of those bytes of a read that the run has not yet touched.
    fn fetch(&mut self, region: Region, offset: i64, ty: Type, reader: Reader) {
        let Some(mut object) = self.objects.remove(&region) else { return };
        let pieces = Piece::all(offset, ty.bytes().min(16));
        let absent = |piece: Piece| piece.bytes() & !object.lines.get(&piece.line).map_or(0, |line| line.present);
        let unseen: SmallVec<[(Piece, u16); 2]> = pieces.map(|piece| (piece, absent(piece))).collect();
        if let (Contents::Given { calls, .. }, true) = (object.contents, self.is_old()) {
            self.choose_contents(Place::Memory { region, offset, calls }, &unseen, ty, reader);
        }
        for (piece, bytes) in unseen {
            let (first, line) =
                (self.first_line(object.contents, piece.line), object.lines.entry(piece.line).or_default());
            line.word = line.word.blend(first, bits_of(bytes));
            line.present |= bytes;
        }
        self.objects.insert(region, object);
    }

    /// Decides what the outside has left in some bytes of each piece.
    fn choose_contents(&mut self, place: Place, unseen: &[(Piece, u16)], ty: Type, reader: Reader) {
        let Place::Memory { region, calls, .. } = place else { return };
        let chosen = match reader {
            Reader::Hinted(hint) => self.chooser.choose(ty, hint),
            Reader::Value(value) => {
                let hint = self.hint(value);
                self.chooser.choose(ty, &hint)
            }
        };
        for &(piece, bytes) in unseen {
            let line = Place::Memory { region, offset: piece.line, calls };
            self.trace.inputs.set(line, piece.in_line(Word::known(chosen)).bits, bytes);
        }
        let earlier = |word: Word, &(piece, _): &(Piece, u16)| {
            piece.gather(word, Word::known(self.trace.inputs.get(Place::Memory { region, offset: piece.line, calls })))
        };
        let is_whole = unseen.iter().all(|&(piece, bytes)| bytes == piece.bytes());
        let bits = if is_whole { chosen } else { unseen.iter().fold(Word::default(), earlier).bits };
        self.trace.inputs.list.push(Input { place, ty, bits, time: self.time });
    }

    pub(super) fn write(&mut self, address: u64, size: u32, word: Word) -> Step {
        let (region, offset) = Region::at(address).ok_or(NOWHERE)?;
        let (claims, is_old, pure_depth) = (self.claims(region), self.is_old(), self.frame.pure_depth);
        let is_added = self.is_in_added_data(address);
        let object = self.object(region).ok_or(NOWHERE)?;
        if object.is_dead || !object.holds(offset, size) {
            return Err(Stop::Undefined("stores outside any living object"));
        }
        if object.sight == Sight::Constant {
            return Err(Stop::FalsePromise("stores to a variable that is marked 'read_only'"));
        }
        if object.depth < pure_depth && !is_added {
            return Err(Stop::FalsePromise("stores to memory, and so breaks the promise 'pure'"));
        }
        for piece in Piece::all(offset, size) {
            let line = object.lines.entry(piece.line).or_default();
            if !is_old {
                line.claims.forget(piece.bytes());
            }
            for &claim in &claims {
                if line.claims.contradict(claim, true, piece.bytes()) {
                    return Err(Stop::FalsePromise("breaks a promise about aliasing"));
                }
                line.claims.add(claim, true, piece.bytes());
            }
            line.word = line.word.blend(piece.in_line(word), bits_of(piece.bytes()));
            line.present |= piece.bytes();
            line.written |= piece.bytes();
        }
        Ok(())
    }

    /// Reads some bytes, eight at a time as far as that goes.
    pub(super) fn read_bytes(&mut self, address: u64, size: u64) -> Step<Vec<(Type, Word)>> {
        self.spend(size / 4)?;
        let mut words = Vec::new();
        let mut offset = 0;
        while offset < size {
            let ty = if size - offset >= 8 { Type::I64 } else { Type::I8 };
            words.push((ty, self.read(address.wrapping_add(offset), ty, Reader::Hinted(&Hint::default()))?));
            offset += u64::from(ty.bytes());
        }
        Ok(words)
    }

    pub(super) fn write_bytes(&mut self, mut address: u64, words: impl IntoIterator<Item = (Type, Word)>) -> Step {
        for (ty, word) in words {
            self.write(address, ty.bytes(), word)?;
            address = address.wrapping_add(ty.bytes().into());
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, to: u64, from: u64, size: u64, may_overlap: bool) -> Step {
        if !may_overlap && to != from && to.abs_diff(from) < size {
            return Err(Stop::Undefined("copies between ranges that overlap"));
        }
        let words = self.read_bytes(from, size)?;
        self.write_bytes(to, words)
    }

    pub(super) fn fill(&mut self, to: u64, byte: Word, size: u64) -> Step {
        self.spend(size / 8)?;
        let word = byte.map(|bits| u128::from_le_bytes([bits as u8; 16]));
        let whole = std::iter::repeat_n((Type::I128, word), (size / 16) as usize);
        self.write_bytes(to, whole.chain(std::iter::repeat_n((Type::I8, word), (size % 16) as usize)))
    }
}
