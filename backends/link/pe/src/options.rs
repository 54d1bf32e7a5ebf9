//! GNU ld's command line, as far as it bears on PE files.

use anyhow::{Context, Result, ensure};
use gantry_link_core::command_line::{self, Grammar, InputFormat, Inputs, Value, is_among, number};
use object::pe;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Options {
    pub inputs: Inputs,
    /// The file name under which the output is loaded.
    pub module_name: String,
    pub is_dll: bool,
    /// `-r`.
    pub is_partial: bool,
    pub entry: Option<String>,
    /// How many inputs come before `--infer-entry`.
    pub infers_entry_at: Option<usize>,
    pub undefined: Vec<String>,
    pub required: Vec<String>,
    pub wrapped: Vec<String>,
    pub aliases: Vec<(String, String)>,
    pub allow_duplicates: bool,
    pub no_auto_import: bool,
    pub gc_sections: bool,
    pub strip_symbols: bool,
    pub strip_debug: bool,
    pub export_all: Option<bool>,
    pub excluded_symbols: Vec<String>,
    pub excluded_libraries: Vec<String>,
    pub version_scripts: Vec<PathBuf>,
    pub delayed_dlls: Vec<String>,
    /// `--Xlink`.
    pub directives: Vec<String>,
    pub import_library: Option<PathBuf>,
    pub definition_file: Option<PathBuf>,
    pub header: Header,
}

/// What goes straight into the image's headers. Sizes are reserved and committed bytes; versions are major and minor.
pub(crate) struct Header {
    pub image_base: Option<u64>,
    pub subsystem: Option<u16>,
    pub dll_characteristics: u16,
    pub stack: [u64; 2],
    pub heap: [u64; 2],
    pub system_version: [u16; 2],
    pub image_version: [u16; 2],
    pub subsystem_version: [u16; 2],
    pub timestamp: u32,
}

impl Default for Header {
    fn default() -> Header {
        Header {
            image_base: None,
            subsystem: None,
            dll_characteristics: pe::IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE
                | pe::IMAGE_DLLCHARACTERISTICS_HIGH_ENTROPY_VA
                | pe::IMAGE_DLLCHARACTERISTICS_NX_COMPAT,
            stack: [0x20_0000, 0x1000],
            heap: [0x10_0000, 0x1000],
            system_version: [4, 0],
            image_version: [0, 0],
            subsystem_version: [5, 2],
            timestamp: 0,
        }
    }
}

/// Options that ask for what this linker always does, or that GNU ld accepts and ignores for x86-64 PE.
const WITHOUT_EFFECT: &str = "no-undefined allow-shlib-undefined \
    no-allow-shlib-undefined enable-auto-image-base disable-auto-image-base enable-runtime-pseudo-reloc \
    enable-runtime-pseudo-reloc-v2 enable-stdcall-fixup disable-stdcall-fixup kill-at add-stdcall-alias \
    large-address-aware enable-reloc-section pic-executable pie no-pie sort-common warn-common build-id \
    no-fatal-warnings demangle no-demangle x X discard-all discard-locals Bsymbolic Bsymbolic-functions E \
    export-dynamic nostdlib no-undefined-version undefined-version enable-long-section-names relax no-relax";
const WITHOUT_EFFECT_WITH_VALUE: &str = "O build-id rpath rpath-link soname h sysroot plugin plugin-opt";

const DLL_CHARACTERISTICS: &[(&str, u16)] = &[
    ("dynamicbase", pe::IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE),
    ("high-entropy-va", pe::IMAGE_DLLCHARACTERISTICS_HIGH_ENTROPY_VA),
    ("nxcompat", pe::IMAGE_DLLCHARACTERISTICS_NX_COMPAT),
    ("forceinteg", pe::IMAGE_DLLCHARACTERISTICS_FORCE_INTEGRITY),
    ("no-isolation", pe::IMAGE_DLLCHARACTERISTICS_NO_ISOLATION),
    ("no-seh", pe::IMAGE_DLLCHARACTERISTICS_NO_SEH),
    ("no-bind", pe::IMAGE_DLLCHARACTERISTICS_NO_BIND),
    ("tsaware", pe::IMAGE_DLLCHARACTERISTICS_TERMINAL_SERVER_AWARE),
];

impl Options {
    pub fn parse(arguments: &[OsString], output: &Path) -> Result<Options> {
        let module_name = output.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut options = Options { module_name, ..Options::default() };
        command_line::parse(&mut options, arguments)?;
        Ok(options)
    }
}

impl Grammar for Options {
    const SHORT_OPTIONS: &str = "l L o u e O m T";

    fn inputs(&mut self) -> &mut Inputs {
        &mut self.inputs
    }

    fn switch(&mut self, name: &str) -> Result<bool> {
        match name {
            "shared" | "dll" | "Bshareable" => self.is_dll = true,
            "r" | "relocatable" => self.is_partial = true,
            "infer-entry" => self.infers_entry_at = Some(self.inputs.list.len()),
            "gc-sections" | "no-gc-sections" => self.gc_sections = name == "gc-sections",
            "s" | "strip-all" => (self.strip_symbols, self.strip_debug) = (true, true),
            "S" | "strip-debug" => self.strip_debug = true,
            "allow-multiple-definition" => self.allow_duplicates = true,
            "enable-auto-import" => self.no_auto_import = false,
            "disable-auto-import" | "disable-runtime-pseudo-reloc" => self.no_auto_import = true,
            "export-all-symbols" => self.export_all = Some(true),
            "exclude-all-symbols" => self.export_all = Some(false),
            "insert-timestamp" => self.header.timestamp = timestamp()?,
            "no-insert-timestamp" => self.header.timestamp = 0,
            _ => {
                let (base, on) = name.strip_prefix("disable-").map_or((name, true), |base| (base, false));
                let Some((_, bit)) = DLL_CHARACTERISTICS.iter().find(|(known, _)| *known == base) else {
                    return Ok(is_among(WITHOUT_EFFECT, name));
                };
                let flags = &mut self.header.dll_characteristics;
                *flags = if on { *flags | bit } else { *flags & !bit };
            }
        }
        Ok(true)
    }

    fn with_value(&mut self, name: &str, value: Value<OsString>) -> Result<bool> {
        match name {
            // The caller names the output.
            "o" | "output" => drop(value()?),
            "out-implib" => self.import_library = Some(value()?.into()),
            "T" | "script" => self.inputs.add_file_as(value()?.into(), InputFormat::MainScript),
            "version-script" => self.version_scripts.push(value()?.into()),
            "output-def" => self.definition_file = Some(value()?.into()),
            _ => return self.with_text(name, &mut || Ok(value()?.to_string_lossy().into_owned())),
        }
        Ok(true)
    }
}

impl Options {
    fn with_text(&mut self, name: &str, value: Value<String>) -> Result<bool> {
        let header = &mut self.header;
        let list = |text: String| text.split([',', ':']).map(str::to_owned).collect::<Vec<_>>();
        match name {
            "m" => ensure!(value()? == "i386pep", "the only emulation is i386pep"),
            "e" | "entry" => self.entry = Some(value()?),
            "u" | "undefined" => self.undefined.push(value()?),
            "require-defined" => self.required.push(value()?),
            "delayload" => {
                let dll = value()?;
                ensure!(!dll.eq_ignore_ascii_case("kernel32.dll"), "kernel32.dll is needed to load the others");
                if !self.delayed_dlls.iter().any(|known| known.eq_ignore_ascii_case(&dll)) {
                    self.delayed_dlls.push(dll);
                }
            }
            "Xlink" => self.directives.push(value()?),
            "wrap" => self.wrapped.push(value()?),
            "defsym" => {
                let text = value()?;
                let (name, target) = text.split_once('=').context("it takes NAME=SYMBOL or NAME=NUMBER")?;
                self.aliases.push((name.trim().to_owned(), target.trim().to_owned()));
            }
            "exclude-symbols" => self.excluded_symbols.extend(list(value()?)),
            "exclude-libs" => self.excluded_libraries.extend(list(value()?)),
            "image-base" => header.image_base = Some(number(&value()?)?),
            "enable-auto-image-base" => drop(value()?),
            "stack" => set_sizes(&mut header.stack, &value()?)?,
            "heap" => set_sizes(&mut header.heap, &value()?)?,
            "subsystem" => header.set_subsystem(&value()?)?,
            "major-os-version" => header.system_version[0] = value()?.parse()?,
            "minor-os-version" => header.system_version[1] = value()?.parse()?,
            "major-image-version" => header.image_version[0] = value()?.parse()?,
            "minor-image-version" => header.image_version[1] = value()?.parse()?,
            "major-subsystem-version" => header.subsystem_version[0] = value()?.parse()?,
            "minor-subsystem-version" => header.subsystem_version[1] = value()?.parse()?,
            _ if is_among(WITHOUT_EFFECT_WITH_VALUE, name) => drop(value()?),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Header {
    /// `NAME` or `NAME:MAJOR.MINOR`.
    pub fn set_subsystem(&mut self, text: &str) -> Result<()> {
        let (name, version) = text.split_once(':').map_or((text, None), |(name, version)| (name, Some(version)));
        let subsystem = match name.to_ascii_lowercase().as_str() {
            "console" => pe::IMAGE_SUBSYSTEM_WINDOWS_CUI,
            "windows" => pe::IMAGE_SUBSYSTEM_WINDOWS_GUI,
            "native" => pe::IMAGE_SUBSYSTEM_NATIVE,
            other => other.parse().ok().context("the subsystem is console, windows, native or a number")?,
        };
        self.subsystem = Some(subsystem);
        if let Some(text) = version {
            self.subsystem_version = parse_version(text)?;
        }
        Ok(())
    }
}

pub(crate) fn parse_version(text: &str) -> Result<[u16; 2]> {
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    Ok([major.parse()?, minor.parse()?])
}

/// `RESERVE` or `RESERVE,COMMIT`.
pub(crate) fn set_sizes(sizes: &mut [u64; 2], text: &str) -> Result<()> {
    for (size, part) in sizes.iter_mut().zip(text.splitn(2, ',')) {
        *size = number(part.trim())?;
    }
    Ok(())
}

fn timestamp() -> Result<u32> {
    match std::env::var("SOURCE_DATE_EPOCH") {
        Ok(seconds) => Ok(number(&seconds).context("SOURCE_DATE_EPOCH")? as u32),
        Err(_) => Ok(std::time::UNIX_EPOCH.elapsed()?.as_secs() as u32),
    }
}
