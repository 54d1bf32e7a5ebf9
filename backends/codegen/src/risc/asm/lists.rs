//! Operands in consecutive registers. The allocator knows nothing of neighbours, so each list and each pair gets fixed ones.

use super::constraints::{Given, Home, fixed_register};
use crate::risc::registers::{Reg, RegSet};
use cranelift_codegen::ir::Value;
use rustc_hash::FxHashMap;

/// Where pairs of general registers start, in turn, and then lists of vector registers.
const STARTS: [[u32; 6]; 2] = [[2, 4, 6, 10, 12, 14], [16, 20, 24, 28, 0, 4]];

/// Those of one function.
#[derive(Default)]
pub struct Lists {
    count: usize,
    /// The register that an earlier list gave each value, and that it probably still has.
    seats: FxHashMap<Value, Reg>,
}

impl Lists {
    pub(super) fn place(&mut self, homes: &mut [Home], mut given: &[Given], usable: RegSet) -> Result<(), String> {
        let mut free = homes.iter().filter_map(fixed_register).fold(usable, |free, reg| free - reg);
        for list in homes.chunk_by_mut(|_, next| matches!(next, Home::Register(request) if request.follows)) {
            let inputs = given.split_off(..list.len()).expect("each operand has a home");
            let Home::Register(first) = list[0] else { continue };
            let length = if first.is_pair { 2 } else { list.len() as u32 };
            if length == 1 {
                continue;
            }
            let members = |start: u32| (start..start + length).map(|number| Reg::new(number, first.is_float));
            let starts = STARTS[usize::from(first.is_float)];
            let earlier = starts.into_iter().find(|&start| self.mostly_holds(members(start), inputs));
            let in_turn = starts.into_iter().cycle().skip(self.count % starts.len()).take(starts.len());
            let mut candidates = earlier.into_iter().chain(in_turn).chain(0..32);
            let fitting = || candidates.find(|&start| members(start).all(|reg| free.contains(reg)));
            let start = first.fixed.map(Reg::number).or_else(fitting).filter(|start| start + length <= 32);
            let start = start.ok_or("the asm operands need more registers than there are")?;
            self.count += usize::from(earlier != Some(start));
            free = members(start).fold(free, |free, reg| free - reg);
            for (home, reg) in list.iter_mut().zip(members(start)) {
                if let Home::Register(request) = home {
                    request.fixed = Some(reg);
                }
            }
        }
        Ok(())
    }

    fn mostly_holds(&self, registers: impl Iterator<Item = Reg>, inputs: &[Given]) -> bool {
        let is_there = |(reg, input): &(Reg, &Given)| input.value.and_then(|value| self.seats.get(&value)) == Some(reg);
        2 * registers.zip(inputs).filter(is_there).count() > inputs.len()
    }

    /// Notes that the statement leaves a value in an operand's home.
    pub(super) fn note(&mut self, value: Value, home: &Home) {
        self.seats.extend(fixed_register(home).map(|reg| (value, reg)));
    }
}
