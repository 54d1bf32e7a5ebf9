//! Switches: dense and sparse, with ranges and fall-through, or choosing only constants.

use super::Writer;
use super::integer::I64;
use super::value::Value;
use std::collections::BTreeSet;

impl Writer {
    pub(super) fn switch(&mut self, depth: u32) {
        let subject = if self.chance(50) { self.index(15) } else { self.expression(1) };
        let ty = if subject.ty.bits > 64 || subject.ty.is_bit_precise { I64 } else { subject.ty.promoted() };
        let subject = subject.cast(ty);
        let chosen =
            if self.chance(50) { Vec::new() } else { (0..self.pick(&[1, 1, 2])).map(|_| self.place()).collect() };
        let labels = self.labels(&subject, if chosen.is_empty() { 5 } else { 13 });
        let has_gaps = self.chance(50);
        self.block(format!("switch ({subject})"), |writer| {
            for label in labels {
                if has_gaps && writer.chance(20) {
                    writer.line(format!("{label};"));
                    continue;
                }
                writer.block(label, |writer| {
                    for place in &chosen {
                        let value = writer.constant(place.value.ty);
                        writer.line(format!("{} = {value};", place.text));
                    }
                    if chosen.is_empty() {
                        writer.statements(2, depth.saturating_sub(1));
                    }
                    if !chosen.is_empty() || writer.chance(75) {
                        writer.line("break;");
                    }
                });
            }
        });
    }

    fn labels(&mut self, subject: &Value, most: u32) -> Vec<String> {
        let mut next = if self.chance(50) { 0 } else { self.threshold(subject).bounds.low - 2 };
        let gaps = self.pick(&[&[1][..], &[1, 1, 1, 2, 3], &[1, 8, 100, 1 << 20]]);
        let mut numbers = BTreeSet::new();
        for _ in 0..self.random.u32(2..=most) {
            numbers.insert(subject.ty.wrap(next));
            next += self.pick(gaps);
        }
        let mut labels = Vec::new();
        while let Some(first) = numbers.pop_first() {
            let first = self.notable(first, subject.ty);
            let last = if self.chance(10) { numbers.pop_first() } else { None };
            labels.push(match last {
                Some(last) => format!("case {first} ... {}:", self.notable(last, subject.ty)),
                None => format!("case {first}:"),
            });
        }
        labels.extend(self.chance(70).then(|| "default:".to_owned()));
        if self.chance(30) {
            self.random.shuffle(&mut labels);
        }
        labels
    }
}
