//! The tables of `size`.

use crate::usage::Usage;
use crate::{Radix, for_each_file, parse};
use anyhow::Result;
use object::coff::ImportFile;
use object::{Object, ObjectSymbol};
use std::fmt::Write;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SizeFormat {
    Berkeley,
    /// Constants count as data, and not as text.
    Gnu,
    SystemV,
}

/// Text, data and zeros. The sum of 64-bit sizes that a damaged file states may not fit in 64 bits.
type Sums = [u128; 3];

pub struct SizeTable {
    format: SizeFormat,
    radix: Radix,
    counts_common: bool,
    totals: Sums,
    out: String,
}

impl SizeTable {
    pub fn new(format: SizeFormat, radix: Radix, counts_common: bool) -> SizeTable {
        SizeTable { format, radix, counts_common, totals: [0; 3], out: String::new() }
    }

    /// Adds a file, or each member of an archive.
    pub fn add(&mut self, path: &Path, data: &[u8]) -> Result<()> {
        for_each_file(path, data, |member, data| {
            let (mut sections, mut common) = (Vec::new(), 0);
            if ImportFile::parse(data).is_err() {
                let file = parse(data)?;
                sections.extend(file.sections().map(|section| Usage::of(&file, &section)));
                let counted = file.symbols().filter(|symbol| self.counts_common && symbol.is_common());
                common = counted.map(|symbol| u128::from(symbol.size())).sum();
            }
            let name = member.map_or_else(|| path.display().to_string(), str::to_owned);
            let archive = member.map(|_| format!(" (ex {})", path.display())).unwrap_or_default();
            if self.format == SizeFormat::SystemV {
                writeln!(self.out, "{name}  {archive}:")?;
                return self.write_sections(&sections, common);
            }
            let sums = self.sums(&sections, common);
            self.totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            self.write_row(sums, &format!("{name}{archive}"))
        })
    }

    pub fn finish(mut self, with_totals: bool) -> Result<String> {
        if with_totals && self.format != SizeFormat::SystemV {
            self.write_row(self.totals, "(TOTALS)")?;
        }
        Ok(self.out)
    }

    fn sums(&self, sections: &[Usage], common: u128) -> Sums {
        let mut sums = [0, 0, common];
        for section in sections.iter().filter(|section| section.is_loaded) {
            let is_text = section.is_code || (self.format == SizeFormat::Berkeley && !section.is_writable);
            let column = match (is_text, section.has_contents) {
                (true, _) => 0,
                (false, true) => 1,
                (false, false) => 2,
            };
            sums[column] += u128::from(section.size);
        }
        sums
    }

    fn write_row(&mut self, sums: Sums, name: &str) -> Result<()> {
        let [text, data, zeros] = sums.map(|sum| self.number(sum));
        let total: u128 = sums.iter().sum();
        if self.format == SizeFormat::Gnu {
            if self.out.is_empty() {
                self.out.push_str("      text       data        bss      total filename\n");
            }
            let total = self.number(total);
            return Ok(writeln!(self.out, "{text:>10} {data:>10} {zeros:>10} {total:>10} {name}")?);
        }
        let (title, radix) = if self.radix == Radix::Octal { ("oct", Radix::Octal) } else { ("dec", Radix::Decimal) };
        if self.out.is_empty() {
            writeln!(self.out, "   text\t   data\t    bss\t    {title}\t    hex\tfilename")?;
        }
        Ok(writeln!(self.out, "{text:>7}\t{data:>7}\t{zeros:>7}\t{:>7}\t{total:7x}\t{name}", radix.digits(total))?)
    }

    fn write_sections(&mut self, sections: &[Usage], common: u128) -> Result<()> {
        let listed = sections.iter().filter(|section| !section.is_table);
        let mut rows: Vec<(&str, u128, u128)> =
            listed.map(|section| (section.name.as_str(), section.size.into(), section.address.into())).collect();
        rows.extend(self.counts_common.then_some(("*COM*", common, 0)));
        let total = self.number(rows.iter().map(|(_, size, _)| size).sum());
        let highest = self.number(rows.iter().map(|(.., address)| *address).max().unwrap_or(0));
        let names = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or(0).min(u16::MAX.into());
        let (sizes, addresses) = (total.len().max("size".len()), highest.len().max("addr".len()));
        writeln!(self.out, "{:names$}   {:>sizes$}   {:>addresses$}", "section", "size", "addr")?;
        for (name, size, address) in rows {
            let (size, address) = (self.number(size), self.number(address));
            writeln!(self.out, "{name:names$}   {size:>sizes$}   {address:>addresses$}")?;
        }
        Ok(writeln!(self.out, "{:names$}   {total:>sizes$}\n\n", "Total")?)
    }

    fn number(&self, value: u128) -> String {
        let prefix = match self.radix {
            Radix::Octal => "0",
            Radix::Decimal => "",
            Radix::Hexadecimal => "0x",
        };
        format!("{prefix}{}", self.radix.digits(value))
    }
}
