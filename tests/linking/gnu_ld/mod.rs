//! The ELF linker against GNU ld, which `-fuse-ld=bfd` runs on the same line.

mod damage;
mod dynamic;
mod languages;
mod options;
mod processors;
mod resolution;
mod scale;
mod scripts;

use crate::support::{Project, assert_has};
use gantry_test_support::{Platform, Run, tool};
use object::read::elf::{ElfFile64, Sym};
use object::{Endianness, Object, ObjectSymbol};
use std::collections::BTreeMap;
use std::fmt::Debug;

const PROCESSORS: [Platform; 3] = [Platform::Linux, Platform::Aarch64, Platform::Riscv64];
const HERE: &str = "-L. -Wl,-rpath,$ORIGIN";

impl Project {
    /// Writes each source, and compiles it with GCC.
    fn objects(&self, options: &str, sources: &[(&str, &str)]) -> &Project {
        sources.iter().for_each(|(name, text)| _ = self.write(name, text));
        self.gcc(&format!("-c {options}")).args(sources.iter().map(|(name, _)| name)).succeeds();
        self
    }

    /// Makes `libNAME.so` with Gantry's linker.
    fn library(&self, name: &str, source: &str, options: &str) {
        self.objects("-fPIC", &[(&format!("{name}.c"), source)]);
        self.gantry(&format!("-shared {name}.o -o lib{name}.so {options}")).succeeds();
    }

    /// Links `out` with each linker, and returns what `observe` finds in both. Gantry's is the one that is left.
    #[track_caller]
    fn agreed<T: PartialEq + Debug>(&self, line: &str, observe: impl Fn(&Project) -> T) -> T {
        self.gantry(&format!("{line} -o out -fuse-ld=bfd")).succeeds();
        let theirs = observe(self);
        self.gantry(&format!("{line} -o out")).succeeds();
        assert_eq!(observe(self), theirs, "{:?}: {line}", self.platform);
        theirs
    }

    #[track_caller]
    fn refused(&self, line: &str, parts: &[&str]) {
        self.gantry(&format!("{line} -o refused -fuse-ld=bfd")).fails();
        assert_has(&self.gantry(&format!("{line} -o refused")).fails(), parts);
        assert!(!self.folder.path("refused").exists());
    }

    fn printed(&self) -> String {
        self.program("out").succeeds()
    }

    /// The lines of the dynamic section that hold names or flags.
    fn loader_entries(&self) -> Vec<String> {
        let listing = self.binutil("readelf", "-dW out").succeeds();
        let telling = listing.lines().filter(|line| line.contains('[') || line.contains("FLAGS"));
        telling.map(|line| line.split_whitespace().skip(1).collect::<Vec<_>>().join(" ")).collect()
    }

    /// Each dynamic symbol's name and version, type, binding, visibility, and whether it is defined.
    fn interface(&self) -> Vec<String> {
        let listing = self.binutil("readelf", "--dyn-syms -W out").succeeds();
        let describe = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, _, _, kind, binding @ ("GLOBAL" | "WEAK"), visibility, home, name, ..] => {
                let home = if home.parse::<u32>().is_ok() { "defined" } else { home };
                Some(format!("{name} {kind} {binding} {visibility} {home}"))
            }
            _ => None,
        };
        let mut symbols: Vec<_> = listing.lines().filter_map(describe).collect();
        symbols.sort();
        symbols
    }

    fn addresses(&self) -> BTreeMap<String, u64> {
        let bytes = self.folder.read("out");
        let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
        let named =
            file.symbols().filter(|symbol| symbol.is_global() && !symbol.elf_symbol().is_undefined(file.endian()));
        named.map(|symbol| (symbol.name().unwrap().to_owned(), symbol.address())).collect()
    }

    #[track_caller]
    fn lint(&self, name: &str) {
        self.command(tool("eu-elflint", "elfutils"), &format!("--gnu-ld {name}")).succeeds();
    }
}
