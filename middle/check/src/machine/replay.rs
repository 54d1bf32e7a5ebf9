//! Compares an event of the new run with that of the old.

use super::events::{Event, Seen, halves};
use super::{Action, Machine, Side, show};
use crate::memory::{Contents, Kind, Region, Sight, bits_of};
use crate::word::{Parts, Word};
use crate::{Step, Stop};
use gantry_plugin_abi::{FunctionFlags, Inst, Type};

impl Machine<'_, '_> {
    pub(super) fn replay(&mut self, action: Action, operands: &[(Type, Parts)]) -> Step {
        let events = std::mem::take(&mut self.trace.events);
        let expected = &events[self.time];
        let is_alike = expected.action == action && expected.operands.len() == operands.len();
        let result = is_alike.then(|| self.compare(expected, operands));
        self.trace.events = events;
        result.unwrap_or_else(|| Err(self.difference(action)))
    }

    /// For an action where the old run had another.
    pub(super) fn difference(&self, action: Action) -> Stop {
        let is_final = match action {
            Action::Call(target) => self.flags_at(target).contains(FunctionFlags::NO_RETURN),
            _ => action == Action::Trap,
        };
        let is_added = self.frame.depth > 1 || self.frame.inst.index() >= self.setup.changes.old_inst_count;
        if self.side == Side::New && is_final && is_added {
            return Stop::Doubtful("stops at a check that the pass added");
        }
        let expected = self.trace.events[self.time].action;
        let (now, before) = (show::action(self.program, action), show::action(self.setup.old, expected));
        let text = match action == expected {
            true => format!("its {now} has another number of operands"),
            false => format!("it comes to a {now} instead of a {before}"),
        };
        Stop::Differs { text: text.into(), is_poison: false }
    }

    fn flags_at(&self, target: u64) -> FunctionFlags {
        let symbol = Region::at(target).and_then(|(region, _)| region.symbol());
        symbol.map_or(FunctionFlags::EMPTY, |symbol| self.program.flags(symbol))
    }

    /// Whether the old run's next event is a call that the pass has removed without the right to know its callee.
    pub(super) fn expects_replaced_call(&self) -> bool {
        let (inst, changes) = (self.trace.events[self.time].inst, self.setup.changes);
        inst != Inst::NONE && changes.removed_calls.contains(&inst) && !changes.rewritten_calls.contains(&inst)
    }

    fn compare(&mut self, expected: &Event, operands: &[(Type, Parts)]) -> Step {
        for (index, ((ty, old), (new_type, new))) in expected.operands.iter().zip(operands).enumerate() {
            let mut agrees = ty.bytes() == new_type.bytes();
            for (&old, &new) in old.iter().zip(new) {
                agrees &= self.first_difference(old, new, u16::MAX)?.is_none();
            }
            if !agrees {
                let (now, before) = (show::value(self.program, *new_type, new), show::value(self.setup.old, *ty, old));
                let subject = show::operand(self.program, expected.action, index);
                let is_poison = !new.iter().all(|part| part.is_known());
                return Err(Stop::Differs { text: format!("{subject} {now} instead of {before}").into(), is_poison });
            }
        }
        if !expected.action.reads_memory() {
            return Ok(());
        }
        for seen in &expected.objects {
            let own = self.partners.get(&seen.region).copied().unwrap_or(seen.region);
            self.compare_object(expected.action, seen, own)?;
        }
        let is_visible = |region: Region, sight: Sight| {
            sight == Sight::Shared || (expected.action == Action::Return && region.kind == Kind::Restricted)
        };
        let visible = self.objects.iter().filter(|(region, object)| is_visible(**region, object.sight));
        let mut others: Vec<Region> = visible.map(|(&region, _)| region).collect();
        others.retain(|&region| expected.objects.iter().all(|seen| seen.region != region));
        others.sort_unstable();
        others
            .into_iter()
            .try_for_each(|region| self.compare_object(expected.action, &Seen { region, lines: Vec::new() }, region))
    }

    fn compare_object(&mut self, action: Action, seen: &Seen, own: Region) -> Step {
        if self.object(own).is_none_or(|object| object.is_dead) {
            return Err(Stop::Undefined("gives out the address of an object that is dead"));
        }
        for &(offset, old, written) in &seen.lines {
            let new = self.line(&self.objects[&own], offset);
            if let Some(bytes) = self.first_difference(old, new, written)? {
                return Err(self.memory_difference(action, seen.region.address(offset), [old, new], bytes));
            }
        }
        // What only this run stored must be what was there.
        let object = &self.objects[&own];
        if matches!(object.contents, Contents::Uninitialized) {
            return Ok(());
        }
        let differences = object.lines.iter().filter_map(|(&offset, line)| {
            let stored = seen.lines.binary_search_by_key(&offset, |&(offset, ..)| offset);
            let bytes = line.written & !stored.map_or(0, |index| seen.lines[index].2);
            let old = (bytes != 0).then(|| self.first_line(object.contents, offset))?;
            (!old.blend(line.word, bits_of(bytes)).refines(old)).then_some((offset, [old, line.word], bytes))
        });
        match differences.min_by_key(|&(offset, ..)| offset) {
            Some((offset, words, bytes)) => {
                Err(self.memory_difference(action, seen.region.address(offset), words, bytes))
            }
            None => Ok(()),
        }
    }

    /// Those of the bytes that lie in the first half of the words in which they differ.
    fn first_difference(&mut self, old: Word, new: Word, bytes: u16) -> Step<Option<u16>> {
        for (((old, bytes), (new, _)), shift) in halves(old, bytes).zip(halves(new, bytes)).zip([0, 8]) {
            let are_partners = bytes == u8::MAX && self.pair_up(old, new)?;
            if !are_partners && !old.blend(new, bits_of(bytes.into())).refines(old) {
                return Ok(Some(u16::from(bytes) << shift));
            }
        }
        Ok(None)
    }

    /// Whether both are addresses at the same place in a local object. From here on the two objects stand for each other.
    fn pair_up(&mut self, old: Word, new: Word) -> Step<bool> {
        let local =
            |word: Word| Region::at(word.bits as u64).filter(|(at, _)| at.kind == Kind::Local && word.is_known());
        let Some(((old, old_offset), (new, new_offset))) = local(old).zip(local(new)) else { return Ok(false) };
        if old_offset != new_offset && self.setup.changes.reshapes_slots {
            return Err(Stop::Doubtful("has variables that the pass moved within their slots"));
        }
        self.partners.insert(old, new);
        Ok(old_offset == new_offset)
    }

    fn memory_difference(&self, action: Action, line: u64, [old, new]: [Word; 2], bytes: u16) -> Stop {
        let differs = |byte: &u32| bytes >> byte & 1 != 0 && !new.field(8 * byte, 8).refines(old.field(8 * byte, 8));
        let first = (0..16).find(differs).unwrap_or_default();
        // The widest aligned number around that byte which is wholly among the stored ones.
        let is_stored = |size: &u32| (0..*size).all(|byte| bytes >> (first / size * size + byte) & 1 != 0);
        let size = [8, 4, 2].into_iter().find(is_stored).unwrap_or(1);
        let (start, ty) = (first / size * size, Type::int(size).unwrap_or_default());
        let before = show::value(self.setup.old, ty, &[old.field(8 * start, 8 * size)]);
        let now = show::value(self.program, ty, &[new.field(8 * start, 8 * size)]);
        let place = show::memory(self.setup.old, ty, line + u64::from(start));
        let event = show::action(self.program, action);
        let text = format!("at the {event}, {place} is {now} instead of {before}").into();
        Stop::Differs { text, is_poison: !new.field(8 * start, 8 * size).is_known() }
    }
}
