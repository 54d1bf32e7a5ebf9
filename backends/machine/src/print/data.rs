//! Bytes, integers and alignment.

use super::names::string;
use super::{Printer, line};
use crate::{Alignment, Expr, Format, Modifier, SectionFlags};

impl Printer<'_> {
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        let flags = self.section.map(|section| self.object.sections[section].flags).unwrap_or_default();
        let text = bytes.strip_suffix(&[0]).unwrap_or(bytes);
        let letters = text.iter().filter(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')).count();
        let is_text = letters * 4 >= text.len() * 3 && (letters > 1 || flags.contains(SectionFlags::STRINGS));
        if is_text && !flags.contains(SectionFlags::EXECUTE) {
            for part in bytes.split_inclusive(|&byte| byte == 0).flat_map(|part| part.chunks(72)) {
                match part.strip_suffix(&[0]) {
                    Some(part) => line!(self, ".asciz\t{}", string(part)),
                    None => line!(self, ".ascii\t{}", string(part)),
                }
            }
            return;
        }
        for row in bytes.chunks(16) {
            line!(self, ".byte\t{}", row.iter().map(u8::to_string).collect::<Vec<_>>().join(", "));
        }
    }

    pub(super) fn value(&mut self, size: u8, expr: Expr) {
        let plain = expr.with(Modifier::None);
        let (directive, expr) = match (self.object.format, expr.modifier, size) {
            (Format::Coff, Modifier::SectionOffset, 4) => (".secrel32", plain),
            (Format::Coff, Modifier::SectionIndex, 2) => (".secidx", plain),
            (Format::Coff, Modifier::ImageOffset, 4) => (".rva", plain),
            (.., 1) => (".byte", expr),
            (.., 2) => (".short", expr),
            (.., 4) => (".long", expr),
            _ => (".quad", expr),
        };
        line!(self, "{directive}\t{}", self.names.expr(expr));
    }

    pub(super) fn align(&mut self, alignment: Alignment) {
        if alignment.bytes <= 1 || alignment.limit == 0 {
            return;
        }
        self.prepare_to_align();
        let fill = alignment.fill.map(|fill| fill.to_string()).unwrap_or_default();
        let limit = if alignment.limit < alignment.bytes - 1 { alignment.limit.to_string() } else { String::new() };
        line!(self, ".p2align\t{}", format!("{},{fill},{limit}", alignment.bytes.ilog2()).trim_end_matches(','));
    }
}
