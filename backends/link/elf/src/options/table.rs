//! What each option does.

use super::{BuildId, KeptLocals, Kind, Options, Reaction, Symbolic};
use anyhow::{Context, Result, bail, ensure};
use gantry_link_core::command_line::{Grammar, InputFormat, Inputs, Value, is_among};
use gantry_link_core::script::Sort;
use object::elf;
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

pub(super) const FILTER: i64 = elf::DT_FILTER;
pub(super) const AUXILIARY: i64 = elf::DT_AUXILIARY;

/// Options that ask for what this linker always does, or that change only GNU ld's own speed, memory or advice.
const WITHOUT_EFFECT: &str = "EL g Qy nostdlib no-keep-memory reduce-memory-overheads no-warn-mismatch stats \
    no-warn-search-mismatch warn-alternate-em warn-section-align pic-veneer \
    warn-multiple-gp traditional-format no-print-map-discarded print-map-discarded no-apply-dynamic-relocs relax-gp \
    no-relax-gp strip-discarded color-diagnostics no-color-diagnostics threads no-threads";
const WITHOUT_EFFECT_WITH_VALUE: &str =
    "O G plugin plugin-opt hash-size max-cache-size spare-dynamic-tags thread-count";

impl Grammar for Options {
    const SHORT_OPTIONS: &str = "l L o u e O m z T h y R b f F I P G";

    fn inputs(&mut self) -> &mut Inputs {
        &mut self.inputs
    }

    fn switch(&mut self, name: &str) -> Result<bool> {
        let Options { symbols, exports, loader, layout, contents, reports, .. } = self;
        let (positive, on) = name.strip_prefix("no-").map_or((name, true), |positive| (positive, false));
        match (positive, on) {
            ("shared" | "Bshareable", true) => self.kind = Kind::Shared,
            ("pie" | "pic-executable", true) => self.kind = Kind::Pie,
            ("pie", false) if self.kind == Kind::Pie => self.kind = Kind::Fixed,
            ("pie", false) => {}
            ("r" | "i" | "Ur" | "relocatable", true) => self.kind = Kind::Partial,
            ("copy-dt-needed-entries" | "add-needed", _) => self.inputs.modifiers.copies_needed = on,

            ("allow-multiple-definition", _) => symbols.allows_duplicates = on,
            ("undefined", false) => symbols.objects_may_lack = Some(false),
            ("allow-shlib-undefined", _) => symbols.libraries_may_lack = Some(on),
            ("warn-unresolved-symbols" | "noinhibit-exec", true) => symbols.undefined_only_warns = true,
            ("error-unresolved-symbols", true) => symbols.undefined_only_warns = false,
            ("d" | "dc" | "dp", true) => symbols.allocates_commons = true,
            ("sort-common" | "sort-common=descending", true) => symbols.sorts_commons_descending = Some(true),
            ("sort-common=ascending", true) => symbols.sorts_commons_descending = Some(false),

            ("E" | "export-dynamic", _) => exports.all = on,
            ("dynamic-list-data", true) => exports.lists_data = true,
            ("Bsymbolic", true) => exports.symbolic = Symbolic::All,
            ("Bsymbolic-functions", true) => exports.symbolic = Symbolic::Functions,
            ("Bno-symbolic", true) => exports.symbolic = Symbolic::Nothing,
            ("default-symver", true) => exports.soname_is_version = true,
            ("undefined-version", _) => exports.refuses_undefined_versions = !on,

            ("dynamic-linker", false) => loader.has_no_interpreter = true,
            ("enable-new-dtags" | "disable-new-dtags", true) => loader.uses_old_tags = name == "disable-new-dtags",
            ("warn-textrel" | "warn-shared-textrel", true) => _ = loader.text_relocations.get_or_insert(Reaction::Warn),

            ("gc-sections", _) => layout.gc_sections = on,
            ("gc-keep-exported", true) => layout.gc_keeps_exported = true,
            ("n" | "nmagic", true) => (layout.is_unpaged, self.inputs.modifiers.static_only) = (true, true),
            ("N" | "omagic", _) => {
                (layout.is_unpaged, layout.has_writable_code) = (on, on);
                self.inputs.modifiers.static_only |= on;
            }
            ("unique", true) => layout.unique_orphans = true,
            ("check-sections", _) => layout.allows_overlaps = !on,
            ("relax", _) => layout.no_relaxation = !on,
            ("fix-cortex-a53-843419" | "fix-cortex-a53-843419=full" | "fix-cortex-a53-843419=adrp", _) => {
                layout.fixes_cortex_a53 = on
            }

            ("s" | "strip-all", true) => (contents.strips_symbols, contents.strips_debug) = (true, true),
            ("S" | "strip-debug", true) => contents.strips_debug = true,
            ("x" | "discard-all", true) => contents.kept_locals = KeptLocals::None,
            ("X" | "discard-locals", true) => contents.kept_locals = KeptLocals::Named,
            ("discard-none", true) => contents.kept_locals = KeptLocals::All,
            ("q" | "emit-relocs", true) => contents.emits_relocations = true,
            ("eh-frame-hdr", _) => contents.has_frame_index = on,
            ("ld-generated-unwind-info", _) => contents.omits_plt_frames = !on,
            ("build-id", true) => contents.build_id = build_id("sha1")?,
            ("package-metadata", true) => contents.package_metadata = None,

            ("M" | "print-map", true) => reports.map = Some("-".into()),
            ("cref", true) => reports.cross_references = true,
            ("t" | "trace", true) => reports.files = true,
            ("verbose", true) => (reports.files, reports.default_script) = (true, true),
            ("print-gc-sections", _) => reports.collected_sections = on,
            ("print-memory-usage", true) => reports.memory_usage = true,
            ("warn-common", _) => reports.commons = on,
            ("warn-once", true) => reports.once = true,
            ("warn-execstack" | "warn-execstack-objects", _) => reports.executable_stack = Some(on),
            ("error-execstack", _) => reports.refuses_executable_stack = on,
            ("error-rwx-segments", _) => reports.refuses_writable_code = on,
            ("warn-rwx-segments", _) => reports.overlooks_writable_code = !on,
            ("demangle", _) => reports.keeps_mangled_names = !on,
            _ => return Ok(is_among(WITHOUT_EFFECT, name)),
        }
        Ok(true)
    }

    fn with_value(&mut self, name: &str, value: Value<OsString>) -> Result<bool> {
        let Options { exports, loader, reports, .. } = self;
        match name {
            // The caller names the output.
            "o" | "output" => drop(value()?),
            "sysroot" => self.sysroot = Some(PathBuf::from(value()?)).filter(|root| root.parent().is_some()),
            "T" | "script" => self.inputs.add_file_as(value()?.into(), InputFormat::MainScript),
            "dT" | "default-script" => self.layout.default_script = Some(value()?.into()),
            "R" | "just-symbols" => match PathBuf::from(value()?) {
                file if file.is_file() => self.inputs.add_file_as(file, InputFormat::SymbolsOnly),
                folder => loader.run_paths.push(folder.into()),
            },
            "rpath" => loader.run_paths.push(value()?),
            "rpath-link" => self.dependency_folders.push(value()?),
            "I" | "dynamic-linker" => (loader.interpreter, loader.has_no_interpreter) = (Some(value()?), false),
            "h" | "soname" => loader.soname = Some(value()?),
            "F" | "filter" => loader.named_entries.push((FILTER, value()?)),
            "f" | "auxiliary" => loader.named_entries.push((AUXILIARY, value()?)),
            "audit" => loader.named_entries.push((elf::DT_AUDIT, value()?)),
            "P" | "depaudit" => loader.named_entries.push((elf::DT_DEPAUDIT, value()?)),
            "version-script" => exports.version_scripts.push(value()?.into()),
            "dynamic-list" => exports.dynamic_lists.push(value()?.into()),
            "export-dynamic-symbol-list" => exports.symbol_lists.push(value()?.into()),
            "retain-symbols-file" => self.contents.retained_symbols = Some(value()?.into()),
            "Map" => reports.map = Some(value()?.into()),
            "dependency-file" => reports.dependency_file = Some(value()?.into()),
            _ => return self.with_text(name, &mut || Ok(value()?.to_string_lossy().into_owned())),
        }
        Ok(true)
    }
}

impl Options {
    fn with_text(&mut self, name: &str, value: Value<String>) -> Result<bool> {
        let Options { machine, symbols, exports, loader, layout, contents, .. } = self;
        match name {
            "m" => ensure!(machine.has_emulation(&value()?), "this link is for {}", machine.format_name()),
            "z" => self.keyword(&value()?)?,
            "b" | "format" => {
                let is_raw = machine.is_raw_format(&value()?)?;
                self.inputs.modifiers.format = if is_raw { InputFormat::Binary } else { InputFormat::Detected };
            }
            "oformat" => contents.is_raw = machine.is_raw_format(&value()?)?,
            "e" | "entry" => symbols.entry = Some(value()?),
            "u" | "undefined" => symbols.undefined.push(value()?),
            "require-defined" => symbols.required.push(value()?),
            "wrap" => symbols.wrapped.push(value()?),
            "defsym" => symbols.assignments.push((self.inputs.list.len(), value()?)),
            "ignore-unresolved-symbol" => symbols.ignored_undefined.push(value()?),
            "unresolved-symbols" => {
                let (objects, libraries) = choose(&value()?, UNRESOLVED)?;
                (symbols.objects_may_lack, symbols.libraries_may_lack) = (Some(objects), Some(libraries));
            }
            "export-dynamic-symbol" => exports.symbols.push(value()?),
            "exclude-libs" => exports.excluded_libraries.extend(value()?.split([',', ':']).map(str::to_owned)),
            "init" => loader.init = Some(value()?),
            "fini" => loader.fini = Some(value()?),
            "hash-style" => (loader.omits_sysv_hash, loader.omits_gnu_hash) = choose(&value()?, HASH_STYLES)?,
            "Ttext" | "Tdata" | "Tbss" => layout.section_starts.push((format!(".{}", &name[1..]), address(&value()?)?)),
            "Ttext-segment" | "Trodata-segment" | "Tldata-segment" => {
                layout.segment_starts.push((name[1..].to_owned(), address(&value()?)?))
            }
            "image-base" => layout.segment_starts.push(("text-segment".to_owned(), address(&value()?)?)),
            "section-start" => {
                let text = value()?;
                let (section, start) = text.rsplit_once('=').context("it takes SECTION=ADDRESS")?;
                layout.section_starts.push((section.to_owned(), address(start)?));
            }
            "sort-section" => {
                layout.sort = Some(choose(&value()?, &[("name", Sort::Name), ("alignment", Sort::Alignment)])?)
            }
            "orphan-handling" => (layout.orphans, layout.discards_orphans) = choose(&value()?, ORPHANS)?,
            "unique" => layout.unique_sections.push(value()?),
            "compress-debug-sections" => contents.debug_compression = choose(&value()?, COMPRESSIONS)?,
            "build-id" => contents.build_id = build_id(&value()?)?,
            "package-metadata" => {
                contents.package_metadata = Some(unescaped(&value()?)).filter(|text| !text.is_empty())
            }
            "y" | "trace-symbol" => self.reports.traced_symbols.push(value()?),
            _ if is_among(WITHOUT_EFFECT_WITH_VALUE, name) => drop(value()?),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Whether objects, and shared libraries, may leave symbols undefined.
const UNRESOLVED: &[(&str, (bool, bool))] = &[
    ("ignore-all", (true, true)),
    ("report-all", (false, false)),
    ("ignore-in-object-files", (true, false)),
    ("ignore-in-shared-libs", (false, true)),
];

/// Whether each of the two tables is left out.
const HASH_STYLES: &[(&str, (bool, bool))] =
    &[("sysv", (false, true)), ("gnu", (true, false)), ("both", (false, false))];

const ORPHANS: &[(&str, (Reaction, bool))] = &[
    ("place", (Reaction::Ignore, false)),
    ("warn", (Reaction::Warn, false)),
    ("error", (Reaction::Fail, false)),
    ("discard", (Reaction::Ignore, true)),
];

const COMPRESSIONS: &[(&str, Option<u32>)] = &[
    ("none", None),
    ("zlib", Some(elf::ELFCOMPRESS_ZLIB)),
    ("zlib-gabi", Some(elf::ELFCOMPRESS_ZLIB)),
    ("zstd", Some(elf::ELFCOMPRESS_ZSTD)),
];

pub(super) fn choose<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T> {
    match choices.iter().find(|(name, _)| *name == word) {
        Some(&(_, choice)) => Ok(choice),
        None => bail!("'{word}' is none of {}", choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")),
    }
}

/// An address is hexadecimal, with or without `0x`.
fn address(text: &str) -> Result<u64> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    u64::from_str_radix(digits, 16).ok().with_context(|| format!("'{text}' is not a hexadecimal number"))
}

fn build_id(style: &str) -> Result<Option<BuildId>> {
    Ok(Some(match style {
        "none" => return Ok(None),
        "sha1" => BuildId::Hash(20),
        "md5" => BuildId::Hash(16),
        "uuid" => BuildId::Given((0..2).flat_map(|half| RandomState::new().hash_one(half).to_le_bytes()).collect()),
        _ => {
            let bytes = style.strip_prefix("0x").and_then(|digits| hexadecimal_bytes(&digits.replace(['-', ':'], "")));
            BuildId::Given(bytes.context("the style is sha1, md5, uuid, none, or 0x and pairs of hexadecimal digits")?)
        }
    }))
}

fn hexadecimal_bytes(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len().max(1)).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

/// With `%2C` or `%[comma]`, package metadata pass through a shell and `-Wl,`.
fn unescaped(text: &str) -> Vec<u8> {
    const NAMED: [(&str, u8); 5] =
        [("[comma]", b','), ("[lbrace]", b'{'), ("[quot]", b'"'), ("[rbrace]", b'}'), ("[space]", b' ')];
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let named = NAMED.iter().find_map(|&(name, byte)| Some((byte, piece.strip_prefix(name)?)));
        let digits = piece.split_at_checked(2).filter(|(pair, _)| pair.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let numbered = digits.and_then(|(pair, rest)| Some((u8::from_str_radix(pair, 16).ok()?, rest)));
        let (byte, rest) = named.or(numbered).unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    bytes
}
