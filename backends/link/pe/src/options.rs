//! GNU ld's command line, as far as it bears on PE files.

use anyhow::{Context, Result, bail, ensure};
use object::pe;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Options {
    pub inputs: Vec<Input>,
    pub library_folders: Vec<PathBuf>,
    pub output: PathBuf,
    /// The file name under which the output is loaded.
    pub module_name: String,
    pub is_dll: bool,
    /// `-r`.
    pub is_partial: bool,
    pub entry: Option<String>,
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
    pub import_library: Option<PathBuf>,
    pub definition_file: Option<PathBuf>,
    pub header: Header,
}

pub(crate) struct Input {
    pub name: InputName,
    pub modifiers: Modifiers,
}

pub(crate) enum InputName {
    File(PathBuf),
    Library(String),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Modifiers {
    pub whole_archive: bool,
    pub static_only: bool,
}

/// What goes straight into the image's headers. Sizes are reserved and committed bytes; versions are major and minor.
pub(crate) struct Header {
    pub image_base: Option<u64>,
    pub subsystem: u16,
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
            subsystem: pe::IMAGE_SUBSYSTEM_WINDOWS_CUI,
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
const WITHOUT_EFFECT: &str = "start-group end-group ( ) as-needed no-as-needed no-undefined allow-shlib-undefined \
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

#[derive(Default)]
struct Parser {
    options: Options,
    modifiers: Modifiers,
    saved_modifiers: Vec<Modifiers>,
}

impl Options {
    pub fn parse(arguments: &[OsString], final_output: &Path) -> Result<Options> {
        let mut parser = Parser::default();
        parser.options.output = "a.exe".into();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            if !argument.as_encoded_bytes().starts_with(b"-") {
                parser.add_input(InputName::File(argument.into()));
                continue;
            }
            let text = argument.to_str().with_context(|| format!("the linker option {argument:?} is not UTF-8"))?;
            parser
                .option(text, &mut || arguments.next().cloned())
                .with_context(|| format!("linker option '{text}'"))?;
        }
        let mut options = parser.options;
        let name = final_output.file_name().unwrap_or_default();
        options.module_name = name.to_string_lossy().into_owned();
        Ok(options)
    }
}

impl Parser {
    /// A long option has one dash or two, and its value after `=` or in the next argument. A short one's may be joined.
    fn option(&mut self, text: &str, next: &mut dyn FnMut() -> Option<OsString>) -> Result<()> {
        let body = text.strip_prefix("--").unwrap_or(&text[1..]);
        if self.switch(body)? {
            return Ok(());
        }
        let (name, joined) = body.split_once('=').map_or((body, None), |(name, value)| (name, Some(value)));
        let mut value = || joined.map(OsString::from).or_else(&mut *next).context("it needs a value");
        if self.with_value(name, &mut value)? {
            return Ok(());
        }
        let short = body.split_at_checked(1).filter(|_| !text.starts_with("--"));
        match short {
            Some((letter @ ("l" | "L" | "o" | "u" | "e" | "O" | "m"), rest)) => {
                self.with_value(letter, &mut || Ok(rest.into())).map(drop)
            }
            _ => bail!("the built-in linker for Windows does not have it; -fuse-ld=bfd or -fuse-ld=lld may"),
        }
    }

    fn switch(&mut self, name: &str) -> Result<bool> {
        let options = &mut self.options;
        match name {
            "shared" | "dll" | "Bshareable" => options.is_dll = true,
            "r" | "relocatable" => options.is_partial = true,
            "Bstatic" | "static" | "dn" | "non_shared" => self.modifiers.static_only = true,
            "Bdynamic" | "dy" | "call_shared" => self.modifiers.static_only = false,
            "whole-archive" | "no-whole-archive" => self.modifiers.whole_archive = name == "whole-archive",
            "push-state" => self.saved_modifiers.push(self.modifiers),
            "pop-state" => self.modifiers = self.saved_modifiers.pop().context("no --push-state comes before it")?,
            "gc-sections" | "no-gc-sections" => options.gc_sections = name == "gc-sections",
            "s" | "strip-all" => (options.strip_symbols, options.strip_debug) = (true, true),
            "S" | "strip-debug" => options.strip_debug = true,
            "allow-multiple-definition" => options.allow_duplicates = true,
            "enable-auto-import" => options.no_auto_import = false,
            "disable-auto-import" | "disable-runtime-pseudo-reloc" => options.no_auto_import = true,
            "export-all-symbols" => options.export_all = Some(true),
            "exclude-all-symbols" => options.export_all = Some(false),
            "insert-timestamp" => options.header.timestamp = timestamp()?,
            "no-insert-timestamp" => options.header.timestamp = 0,
            _ => {
                let (base, on) = name.strip_prefix("disable-").map_or((name, true), |base| (base, false));
                let Some((_, bit)) = DLL_CHARACTERISTICS.iter().find(|(known, _)| *known == base) else {
                    return Ok(WITHOUT_EFFECT.split_whitespace().any(|known| known == name));
                };
                let flags = &mut options.header.dll_characteristics;
                *flags = if on { *flags | bit } else { *flags & !bit };
            }
        }
        Ok(true)
    }

    fn with_value(&mut self, name: &str, value: &mut dyn FnMut() -> Result<OsString>) -> Result<bool> {
        let options = &mut self.options;
        match name {
            "o" | "output" => options.output = value()?.into(),
            "L" | "library-path" => options.library_folders.push(value()?.into()),
            "out-implib" => options.import_library = Some(value()?.into()),
            "output-def" => options.definition_file = Some(value()?.into()),
            _ => return self.with_text(name, &mut || Ok(value()?.to_string_lossy().into_owned())),
        }
        Ok(true)
    }

    fn with_text(&mut self, name: &str, value: &mut dyn FnMut() -> Result<String>) -> Result<bool> {
        let options = &mut self.options;
        let header = &mut options.header;
        let list = |text: String| text.split([',', ':']).map(str::to_owned).collect::<Vec<_>>();
        match name {
            "l" | "library" => self.add_input(InputName::Library(value()?)),
            "m" => ensure!(value()? == "i386pep", "the only emulation is i386pep"),
            "e" | "entry" => options.entry = Some(value()?),
            "u" | "undefined" => options.undefined.push(value()?),
            "require-defined" => options.required.push(value()?),
            "wrap" => options.wrapped.push(value()?),
            "defsym" => {
                let text = value()?;
                let (name, target) = text.split_once('=').context("it takes NAME=SYMBOL or NAME=NUMBER")?;
                options.aliases.push((name.trim().to_owned(), target.trim().to_owned()));
            }
            "exclude-symbols" => options.excluded_symbols.extend(list(value()?)),
            "exclude-libs" => options.excluded_libraries.extend(list(value()?)),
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
            _ if WITHOUT_EFFECT_WITH_VALUE.split(' ').any(|known| known == name) => drop(value()?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_input(&mut self, name: InputName) {
        self.options.inputs.push(Input { name, modifiers: self.modifiers });
    }
}

impl Header {
    /// `NAME` or `NAME:MAJOR.MINOR`.
    fn set_subsystem(&mut self, text: &str) -> Result<()> {
        let (name, version) = text.split_once(':').map_or((text, None), |(name, version)| (name, Some(version)));
        self.subsystem = match name.to_ascii_lowercase().as_str() {
            "console" => pe::IMAGE_SUBSYSTEM_WINDOWS_CUI,
            "windows" => pe::IMAGE_SUBSYSTEM_WINDOWS_GUI,
            "native" => pe::IMAGE_SUBSYSTEM_NATIVE,
            other => other.parse().ok().context("the subsystem is console, windows, native or a number")?,
        };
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

pub(crate) fn number(text: &str) -> Result<u64> {
    let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let parsed = hexadecimal.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    parsed.ok().with_context(|| format!("'{text}' is not a number"))
}

fn timestamp() -> Result<u32> {
    match std::env::var("SOURCE_DATE_EPOCH") {
        Ok(seconds) => Ok(number(&seconds).context("SOURCE_DATE_EPOCH")? as u32),
        Err(_) => Ok(std::time::UNIX_EPOCH.elapsed()?.as_secs() as u32),
    }
}
