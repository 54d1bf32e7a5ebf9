//! The notation of the table.
//!
//! A heading such as `[simd f16:fp16]` lists the CPU features of the rows below it. A feature after a lane and a colon is
//! only for the intrinsics whose signature has such lanes.
//!
//! A row has a name, forms, lanes, a signature, a meaning or `-`, and perhaps a plain operation. A row with choices, as
//! in `<add|sub>`, stands for one row with the first of each, one with the second, and so on.
//!
//! The forms are `d` and `q` for vectors of 64 and 128 bits, `s` for scalars, and `h` for an instruction that narrows
//! into the high half, and so takes the low half first. Lanes are kinds and a range of bits, as in `su8-32,p8`. With
//! `>`, each lane on its left goes with each *other* lane on its right.
//!
//! | placeholder | stands for |
//! |---|---|
//! | `{t}` | the lane, as in `u8`; the letters that change a type's lane may follow the `t` |
//! | `{q}`, `{b}` | `q` for 128 bits and a scalar's letter; the letter alone |
//! | `{h}`, `{2}` | `_high` and `2` for 128 bits |
//! | `{l}`, `{k}` | in turn `_lane` and `_laneq`; in turn 2, 3 and 4 |
//! | `{s}`, `{f}` | `s`, `u` or `f` by the lane; `f` or nothing |
//! | `{B}`, `{g}`, `{y}` | `8b` or `16b`; the general register for a lane, `w` or `x`; a lane's bytes |
//!
//! | type | is |
//! |---|---|
//! | `V`, `W` | the form's vector or scalar; the same, but any vector has 128 bits |
//! | `D`, `Q`, `L`, `E` | a vector of 64 bits, of 128, or of those that `{l}` says; one lane |
//! | `*E`, `&E` | a pointer for reading, and one for writing |
//! | `I`, `I2`, `I4` | the index of a lane of the parameter before it, or of a group of so many |
//! | `N`, `M`, `R` | a count from 0 to below the lane's bits; from 0 to its bits; from 1 to its bits |
//!
//! Letters after a type change its lane: `w` and `n` double and halve it, `o` takes the other lane, and `s`, `u`, `f` and
//! `b` give it that kind. A last digit makes a list of so many vectors.
//!
//! A meaning is [an instruction](super::instruction) or [made of other intrinsics](super::meaning).

use super::Lane;
use super::variant::{Form, Variant};

pub(super) struct Row {
    pub features: &'static str,
    pub name: String,
    /// That of the name before its first placeholder.
    stem_length: usize,
    forms: String,
    lanes: String,
    pub signature: String,
    pub meaning: Option<String>,
    pub plain: Option<String>,
}

pub(super) fn read(table: &'static str) -> Vec<Row> {
    let (mut rows, mut features) = (Vec::new(), "");
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            features = line.trim_matches(['[', ']']);
            continue;
        }
        let choices = line.split(['<', '>']).nth(1).filter(|_| line.contains('<'));
        let count = choices.map_or(1, |choices| choices.split('|').count());
        rows.extend((0..count).map(|index| Row::read(features, &choose(line, index))));
    }
    rows
}

fn choose(mut line: &str, index: usize) -> String {
    let mut chosen = String::new();
    while let Some((before, rest)) = line.split_once('<') {
        let (choices, after) = rest.split_once('>').expect("choices end in '>'");
        chosen += before;
        chosen += choices.split('|').nth(index).expect("a row's lists of choices are equally long");
        line = after;
    }
    chosen + line
}

impl Row {
    fn read(features: &'static str, line: &str) -> Row {
        let mut words = line.split_whitespace().map(str::to_owned);
        let [name, forms, lanes, signature, meaning] = [(); 5].map(|()| words.next().expect("a row has five columns"));
        let stem_length = name.find('{').unwrap_or(name.len());
        let meaning = (meaning != "-").then_some(meaning);
        Row { features, name, stem_length, forms, lanes, signature, meaning, plain: words.next() }
    }

    /// A quick test that passes over most rows.
    pub fn may_define(&self, name: &str) -> bool {
        name.starts_with(&self.name[..self.stem_length])
    }

    pub fn variants(&'static self) -> Vec<Variant> {
        let source_widths: &[u32] = if self.name.contains("{l}") { &[64, 128] } else { &[64] };
        let counts = if self.name.contains("{k}") { 2..=4 } else { 1..=1 };
        let mut variants = Vec::new();
        for (lane, other) in self.lane_pairs() {
            // No vector has a lane of 128 bits.
            let forms = self.forms.chars().map(Form::named);
            for form in forms.filter(|&form| form != Form::Double || lane.bits.max(other.bits) <= 64) {
                for &source_bits in source_widths {
                    let variant = |count| Variant { row: self, form, lane, other, source_bits, count };
                    variants.extend(counts.clone().map(variant));
                }
            }
        }
        variants
    }

    fn lane_pairs(&self) -> Vec<(Lane, Lane)> {
        let lanes = |list| str::split(list, ',').flat_map(Lane::set);
        let Some((left, right)) = self.lanes.split_once('>') else {
            return lanes(&self.lanes).map(|lane| (lane, lane)).collect();
        };
        let pairs = lanes(left).flat_map(|lane| lanes(right).map(move |other| (lane, other)));
        pairs.filter(|(lane, other)| lane != other).collect()
    }
}
