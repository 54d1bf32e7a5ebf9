//! Options in Microsoft's spelling, which objects carry in `.drectve` and `--Xlink` gives on the line.

use crate::exports::Export;
use crate::model::{Linker, ObjectId};
use crate::options::set_sizes;
use anyhow::{Context, Result, bail, ensure};
use object::pe;

const ACCESS: u32 = pe::IMAGE_SCN_MEM_READ | pe::IMAGE_SCN_MEM_WRITE | pe::IMAGE_SCN_MEM_EXECUTE;

/// What `/section` does to an output section's characteristics.
pub(crate) struct SectionChange {
    pub name: String,
    pub removed: u32,
    pub added: u32,
}

impl Linker<'_> {
    pub fn follow_directives(&mut self, object: ObjectId, directives: &str) -> Result<()> {
        let mut quoted = false;
        let words = directives.trim_start_matches('\u{feff}').split(|character: char| {
            quoted ^= character == '"';
            !quoted && (character == '\0' || character.is_ascii_whitespace())
        });
        for word in words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")) {
            if !self.follow_directive(object, &word)? {
                self.report.warnings.push(format!("{}: the directive '{word}' is ignored", self[object].origin));
            }
        }
        Ok(())
    }

    /// Says whether the directive is known.
    pub fn follow_directive(&mut self, object: ObjectId, directive: &str) -> Result<bool> {
        let (name, value) = directive.trim_start_matches(['-', '/']).split_once(':').unwrap_or(("", ""));
        self.obey(object, &name.to_ascii_lowercase(), value).with_context(|| format!("the directive '{directive}'"))
    }

    fn obey(&mut self, object: ObjectId, name: &str, value: &str) -> Result<bool> {
        match name {
            "export" => self.add_export(Export::from_directive(value)?),
            "exclude-symbols" => self.options.excluded_symbols.extend(value.split(',').map(str::to_owned)),
            "defaultlib" if self.options.is_partial => {}
            "defaultlib" => self.default_libraries.push((value.to_owned(), object)),
            "include" => drop(self.require(value, "an /include directive")),
            "stack" => set_sizes(&mut self.options.header.stack, value)?,
            "heap" => set_sizes(&mut self.options.header.heap, value)?,
            "subsystem" if self.options.header.subsystem.is_some() => {}
            "subsystem" => self.options.header.set_subsystem(&value.replace(',', ":"))?,
            "entry" => drop(self.options.entry.get_or_insert_with(|| value.to_owned())),
            "section" => self.section_changes.push(SectionChange::parse(value)?),
            // The C library of this link takes the place of Microsoft's, which old objects ask for.
            "manifestdependency" if value.contains("name='Microsoft.VC") => {}
            "manifestdependency" => self.manifest_dependencies.push(value.to_owned()),
            "alternatename" => {
                let (name, fallback) = value.split_once('=').context("it takes NAME=FALLBACK")?;
                self.alternate_names.push((name.to_owned(), fallback.to_owned(), object));
            }
            "aligncomm" => {
                const FORM: &str = "it takes NAME,POWER";
                let (name, power) = value.rsplit_once(',').context(FORM)?;
                let alignment = power.parse().ok().and_then(|power| 1u32.checked_shl(power)).context(FORM)?;
                let known = self.common_alignments.entry(name.as_bytes().to_vec()).or_default();
                *known = alignment.max(*known);
            }
            "failifmismatch" | "nodefaultlib" | "editandcontinue" | "guardsym" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl SectionChange {
    /// `NAME,LETTERS`, in which `!` turns the next letter off. Any of `E`, `R` and `W` replaces all three.
    fn parse(text: &str) -> Result<SectionChange> {
        let (name, letters) = text.split_once(',').context("it takes NAME,PROPERTIES")?;
        ensure!(!letters.contains([',', '=']), "a section's alignment cannot be set");
        let mut change = SectionChange { name: name.to_owned(), removed: 0, added: 0 };
        let mut is_negated = false;
        for letter in letters.to_ascii_uppercase().chars() {
            let flag = match letter {
                '!' => {
                    is_negated = true;
                    continue;
                }
                'D' => pe::IMAGE_SCN_MEM_DISCARDABLE,
                'E' => pe::IMAGE_SCN_MEM_EXECUTE,
                'R' => pe::IMAGE_SCN_MEM_READ,
                'S' => pe::IMAGE_SCN_MEM_SHARED,
                'W' => pe::IMAGE_SCN_MEM_WRITE,
                _ => bail!("the properties are D, E, R, S and W, not '{letter}'"),
            };
            if std::mem::take(&mut is_negated) {
                change.removed |= flag;
            } else {
                change.added |= flag;
            }
        }
        if change.added & ACCESS != 0 {
            change.removed |= ACCESS;
        }
        Ok(change)
    }
}
