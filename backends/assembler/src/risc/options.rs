//! RISC-V's `.option` and `.attribute`, which decide what pseudo-instructions become.

use crate::cursor::{Cursor, Result, text};
use crate::parser::Parser;
use gantry_targets::CpuFeatures;

const ARCHITECTURE_TAGS: [&str; 3] = ["arch", "Tag_RISCV_arch", "5"];

#[derive(Clone, Copy)]
pub struct RiscvOptions {
    pub compresses: bool,
    pub is_position_independent: bool,
    pub has_zba: bool,
    pub has_zbb: bool,
}

impl RiscvOptions {
    /// Takes `+name`, `-name`, or a whole set such as `rv64gc_zba` or `rv64i2p1_c2p0_zicsr`.
    fn change_extensions(&mut self, change: &str) -> Result {
        if let Some(set) = change.strip_prefix("rv64") {
            // These letters start the names that are longer than one.
            let (letters, names) = set.split_at(set.find(['z', 's', 'x']).unwrap_or(set.len()));
            let has = |wanted: &str| names.split('_').any(|name| without_version(name) == wanted);
            self.compresses = letters.contains('c');
            (self.has_zba, self.has_zbb) = (has("zba"), has("zbb"));
        } else if let Some(name) = change.strip_prefix(['+', '-']) {
            let is_on = change.starts_with('+');
            match without_version(name) {
                "c" => self.compresses = is_on,
                "zba" => self.has_zba = is_on,
                "zbb" => self.has_zbb = is_on,
                _ => {}
            }
        } else {
            return Err(format!("'{change}' is not '+EXTENSION', '-EXTENSION' or a set that starts with 'rv64'"));
        }
        Ok(())
    }
}

fn without_version(name: &str) -> &str {
    name.split(|character: char| character.is_ascii_digit()).next().unwrap_or_default()
}

impl Parser<'_> {
    pub(super) fn option(&mut self, cursor: &mut Cursor) -> Result {
        let settings = &mut self.state.risc;
        match cursor.word() {
            name @ (b"rvc" | b"norvc") => settings.riscv.compresses = name == b"rvc",
            name @ (b"pic" | b"nopic") => settings.riscv.is_position_independent = name == b"pic",
            b"push" => settings.saved_options.push(settings.riscv),
            b"pop" => settings.riscv = settings.saved_options.pop().ok_or("'.option pop' has no '.option push'")?,
            b"arch" => {
                let changes = text(cursor.take_rest());
                for change in changes.split(',').map(str::trim).filter(|change| !change.is_empty()) {
                    settings.riscv.change_extensions(change)?;
                }
            }
            // Nothing is marked for a linker to relax.
            b"relax" | b"norelax" | b"csr-check" | b"no-csr-check" => {}
            name => return Err(format!("unknown option '{}'", text(name))),
        }
        if settings.riscv.compresses {
            self.object.features.switch("c").map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    pub(super) fn attribute(&mut self, cursor: &mut Cursor) -> Result {
        let attribute = text(cursor.take_rest());
        let (tag, value) = attribute.split_once(',').ok_or("'.attribute' needs a tag and a value")?;
        if !ARCHITECTURE_TAGS.contains(&tag.trim()) {
            return Ok(());
        }
        let value = value.trim().trim_matches('"');
        self.state.risc.riscv.change_extensions(value)?;
        self.object.features =
            CpuFeatures::of_processor(self.object.architecture, value).unwrap_or(self.object.features);
        Ok(())
    }
}
