//! Multiway branches: cases are grouped into jump tables and bit tests, and a search tree finds the group.

use super::Builder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, Opcode, Value};
use smallvec::SmallVec;

const FEWEST_CASES_IN_TABLE: usize = 5;
/// How far past its allowance a table may grow while denser cases are looked for.
const TABLE_LOOKAHEAD: u128 = 256;
const LONGEST_CHAIN: usize = 3;

/// An inclusive range of values. Only the bits that the switch's operand has count.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub low: u128,
    pub high: u128,
    pub target: Block,
}

impl Case {
    fn comparisons(&self) -> u128 {
        if self.low == self.high { 1 } else { 2 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Switch {
    pub value: Value,
    pub is_signed: bool,
    pub default: Block,
    /// How many entries a jump table may have for each comparison that it saves.
    pub table_growth: u128,
}

#[derive(Clone, Copy)]
enum Group<'a> {
    Single(&'a Case),
    BitTests(&'a [Case]),
    Table(&'a [Case]),
}

impl Builder {
    /// The cases must not overlap.
    pub fn switch(&mut self, mut switch: Switch, mut cases: Vec<Case>) {
        let bits = self.type_of(switch.value).bits();
        // Flipping the sign bit makes signed order the unsigned order, and keeps differences.
        let flip = u128::from(switch.is_signed) << (bits - 1);
        let mask = u128::MAX >> (128 - bits);
        switch.default = self.destination(switch.default);
        for case in &mut cases {
            let target = self.destination(case.target);
            *case = Case { low: (case.low ^ flip) & mask, high: (case.high ^ flip) & mask, target };
        }
        cases.retain(|case| case.target != switch.default && case.low <= case.high);
        cases.sort_unstable_by_key(|case| case.low);
        cases.dedup_by(|next, kept| {
            let continues = next.target == kept.target && next.low - 1 == kept.high;
            if continues {
                kept.high = next.high;
            }
            continues
        });
        Dispatch { builder: self, switch, flip }.search(&groups(&cases, switch.table_growth));
    }
}

fn groups(mut cases: &[Case], table_growth: u128) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    while let Some(first) = cases.first() {
        let (table, tests) = (table_length(cases, table_growth), bit_test_length(cases));
        let (group, length) = if table >= FEWEST_CASES_IN_TABLE && table > tests {
            (Group::Table(&cases[..table]), table)
        } else if tests > 1 {
            (Group::BitTests(&cases[..tests]), tests)
        } else {
            (Group::Single(first), 1)
        };
        groups.push(group);
        cases = &cases[length..];
    }
    groups
}

/// How many of the first cases are dense enough for a table.
fn table_length(cases: &[Case], growth: u128) -> usize {
    let (mut allowance, mut length) = (0, 0);
    for (index, case) in cases.iter().enumerate() {
        allowance += case.comparisons() * growth;
        let span = case.high - cases[0].low;
        if span < allowance {
            length = index + 1;
        } else if span > allowance + TABLE_LOOKAHEAD {
            break;
        }
    }
    length
}

/// How many of the first cases are better told apart by testing bits of a word.
fn bit_test_length(cases: &[Case]) -> usize {
    let mut targets = SmallVec::<[Block; 4]>::new();
    let (mut comparisons, mut length) = (0, 0);
    for (index, case) in cases.iter().enumerate().take_while(|(_, case)| case.high - cases[0].low < 64) {
        if !targets.contains(&case.target) {
            targets.push(case.target);
        }
        comparisons += case.comparisons();
        match (targets.len(), comparisons) {
            (1, 3..) | (2, 5..) | (3, 6..) => length = index + 1,
            (4.., _) => break,
            _ => {}
        }
    }
    length
}

struct Dispatch<'a> {
    builder: &'a mut Builder,
    switch: Switch,
    flip: u128,
}

impl Dispatch<'_> {
    fn search(&mut self, groups: &[Group]) {
        match groups {
            [Group::Table(cases)] => self.table(cases),
            [Group::BitTests(cases)] => self.bit_tests(cases),
            _ if groups.len() <= LONGEST_CHAIN && groups.iter().all(|group| matches!(group, Group::Single(_))) => {
                groups.iter().for_each(|group| self.test(group.first()));
                self.builder.jump(self.switch.default);
            }
            _ => {
                let (lower, upper) = groups.split_at(groups.len() / 2);
                let at_least = IntCC::SignedGreaterThanOrEqual;
                let at_least = if self.switch.is_signed { at_least } else { at_least.unsigned() };
                let is_upper = self.compare(at_least, upper[0].first().low);
                let upper_block = self.builder.new_block();
                self.builder.branch_away_if(is_upper, upper_block);
                self.search(lower);
                self.builder.join(upper_block);
                self.search(upper);
            }
        }
    }

    fn compare(&mut self, condition: IntCC, key: u128) -> Value {
        self.builder.compare_with(condition, self.switch.value, (key ^ self.flip) as i128)
    }

    fn distance_from(&mut self, key: u128) -> Value {
        self.builder.binary_with(Opcode::Isub, self.switch.value, (key ^ self.flip) as i128)
    }

    fn test(&mut self, case: &Case) {
        let matches = if case.low == case.high {
            self.compare(IntCC::Equal, case.low)
        } else {
            let distance = self.distance_from(case.low);
            self.builder.compare_with(IntCC::UnsignedLessThanOrEqual, distance, (case.high - case.low) as i128)
        };
        self.builder.branch_away_if(matches, case.target);
    }

    /// The key to count from: that of zero, which needs no subtraction, if `cases` start within `slack` of it.
    fn origin(&self, cases: &[Case], slack: u128) -> u128 {
        if (self.flip..=self.flip + slack).contains(&cases[0].low) { self.flip } else { cases[0].low }
    }

    fn leave_if_above(&mut self, index: Value, last: u128) {
        let outside = self.builder.compare_with(IntCC::UnsignedGreaterThan, index, last as i128);
        self.builder.branch_away_if(outside, self.switch.default);
    }

    fn table(&mut self, cases: &[Case]) {
        let origin = self.origin(cases, 2);
        let last = cases[cases.len() - 1].high - origin;
        let mut targets = vec![self.switch.default; last as usize + 1];
        for case in cases {
            targets[(case.low - origin) as usize..=(case.high - origin) as usize].fill(case.target);
        }
        let index = self.distance_from(origin);
        let is_wide = self.builder.type_of(index).bits() > 32;
        if is_wide {
            self.leave_if_above(index, last);
        }
        let index = self.builder.resize(I32, index, false);
        self.builder.branch_table(index, &targets, (!is_wide).then_some(self.switch.default));
    }

    fn bit_tests(&mut self, cases: &[Case]) {
        let highest = cases[cases.len() - 1].high;
        let origin = self.origin(cases, 63 - (highest - cases[0].low));
        let index = self.distance_from(origin);
        self.leave_if_above(index, highest - origin);
        let mut masks = SmallVec::<[(Block, u128); 3]>::new();
        for case in cases {
            let bits = (2 << (case.high - origin)) - (1 << (case.low - origin));
            match masks.iter_mut().find(|(target, _)| *target == case.target) {
                Some((_, mask)) => *mask |= bits,
                None => masks.push((case.target, bits)),
            }
        }
        let (one, index) = (self.builder.integer(I64, 1), self.builder.resize(I32, index, false));
        let bit = self.builder.binary(Opcode::Ishl, one, index);
        for (target, mask) in masks {
            let hit = self.builder.binary_with(Opcode::Band, bit, mask as i128);
            self.builder.branch_away_if(hit, target);
        }
        self.builder.jump(self.switch.default);
    }
}

impl Group<'_> {
    fn first(&self) -> &Case {
        match self {
            Group::Single(case) => case,
            Group::BitTests(cases) | Group::Table(cases) => &cases[0],
        }
    }
}
