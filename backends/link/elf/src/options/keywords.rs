//! The keywords of `-z`.

use super::table::choose;
use super::{Options, Reaction};
use anyhow::{Result, bail, ensure};
use gantry_link_core::command_line::{is_among, number};
use gantry_targets::Architecture;
use object::elf;

/// Keywords that ask for what this linker always does, or that only tune how GNU ld packs its tables.
const WITHOUT_EFFECT: &str = "combreloc nocombreloc nocommon noextern-protected-data noindirect-extern-access \
    nounique nounique-symbol";

/// GNU ld's keywords that change the output in ways that this linker does not.
const UNSUPPORTED: &str = "unique unique-symbol common indirect-extern-access pac-plt lam-u48 lam-u57 bndplt call-nop \
    noreloc-overflow mark-plt nosectionheader memory-seal gcs";

const LOADER_FLAGS: &[(&str, u32)] = &[
    ("now", elf::DF_1_NOW),
    ("global", elf::DF_1_GLOBAL),
    ("globalaudit", elf::DF_1_GLOBAUDIT),
    ("initfirst", elf::DF_1_INITFIRST),
    ("interpose", elf::DF_1_INTERPOSE),
    ("loadfltr", elf::DF_1_LOADFLTR),
    ("nodefaultlib", elf::DF_1_NODEFLIB),
    ("nodelete", elf::DF_1_NODELETE),
    ("nodlopen", elf::DF_1_NOOPEN),
    ("nodump", elf::DF_1_NODUMP),
    ("origin", elf::DF_1_ORIGIN),
];

const VISIBILITIES: &[(&str, u8)] = &[
    ("default", elf::STV_DEFAULT),
    ("internal", elf::STV_INTERNAL),
    ("hidden", elf::STV_HIDDEN),
    ("protected", elf::STV_PROTECTED),
];

const REACTIONS: &[(&str, Reaction)] =
    &[("none", Reaction::Ignore), ("warning", Reaction::Warn), ("error", Reaction::Fail)];

impl Options {
    pub(super) fn keyword(&mut self, word: &str) -> Result<()> {
        let Options { symbols, loader, layout, .. } = self;
        if let Some((_, flag)) = LOADER_FLAGS.iter().find(|(name, _)| *name == word) {
            loader.flags |= flag;
            return Ok(());
        }
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let on = !name.starts_with("no");
        match name {
            "lazy" => loader.flags &= !elf::DF_1_NOW,
            "defs" | "undefs" => symbols.objects_may_lack = Some(name == "undefs"),
            "muldefs" => symbols.allows_duplicates = true,
            "start-stop-visibility" => symbols.start_stop_visibility = Some(choose(value, VISIBILITIES)?),
            "execstack" | "noexecstack" => loader.executable_stack = Some(on),
            "stack-size" => loader.stack_size = number(value)?,
            "nocopyreloc" => loader.refuses_copies = true,
            "text" => loader.text_relocations = Some(Reaction::Fail),
            "notext" | "textoff" => loader.text_relocations = Some(Reaction::Ignore),
            "pack-relative-relocs" | "nopack-relative-relocs" => loader.packs_relocations = on,
            "dynamic-undefined-weak" | "nodynamic-undefined-weak" => loader.resolves_weak_to_zero = !on,
            "relro" | "norelro" => layout.omits_relro = !on,
            "separate-code" | "noseparate-code" => layout.separates_code = Some(on),
            "start-stop-gc" | "nostart-stop-gc" => layout.gc_ignores_start_stop = on,
            "max-page-size" => layout.maximum_page_size = Some(page_size(value)?),
            "common-page-size" => layout.common_page_size = Some(page_size(value)?),
            _ if is_among(WITHOUT_EFFECT, word) => {}
            _ => return self.processor_keyword(name, value),
        }
        Ok(())
    }

    fn processor_keyword(&mut self, name: &str, value: &str) -> Result<()> {
        use Architecture::{Aarch64, X86_64};
        let contents = &mut self.contents;
        match (self.machine.0, name) {
            (X86_64, "ibt") => contents.forced_features |= elf::GNU_PROPERTY_X86_FEATURE_1_IBT,
            (X86_64, "shstk") => contents.forced_features |= elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK,
            (X86_64, "ibtplt") => contents.landing_pads_in_plt = true,
            (X86_64, "cet-report") => contents.missing_features = choose(value, REACTIONS)?,
            (X86_64, "x86-64-baseline") => contents.needed_isa = elf::GNU_PROPERTY_X86_ISA_1_BASELINE,
            (X86_64, "x86-64-v2") => contents.needed_isa = elf::GNU_PROPERTY_X86_ISA_1_V2,
            (X86_64, "x86-64-v3") => contents.needed_isa = elf::GNU_PROPERTY_X86_ISA_1_V3,
            (X86_64, "x86-64-v4") => contents.needed_isa = elf::GNU_PROPERTY_X86_ISA_1_V4,
            (Aarch64, "force-bti") => {
                contents.forced_features |= elf::GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
                contents.missing_features = Reaction::Warn;
            }
            _ if is_among(UNSUPPORTED, name) => bail!("the built-in linker has no keyword '{name}'; -fuse-ld=bfd has"),
            _ => self.warnings.push(format!("-z {name} is ignored, as GNU ld ignores it")),
        }
        Ok(())
    }
}

fn page_size(text: &str) -> Result<u64> {
    let size = number(text)?;
    ensure!(size.is_power_of_two() && size <= 1 << 32, "a page's size is a power of two, up to 4 GiB");
    Ok(size)
}
