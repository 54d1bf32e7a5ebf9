//! The real programs of `tests/corpus`, whose sources come from pinned crates.

use crate::{Platform, Run, Scratch, repository};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

const X86_LEVEL: &str = "-march=x86-64-v3";

pub struct Workload {
    pub name: String,
    /// The driver comes first.
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
    /// The folder that the library's sources are in.
    pub root: PathBuf,
    /// Whether it is written for x86-64-v3, which its flags then ask for.
    pub uses_intrinsics: bool,
    /// What takes the place of such a program's sources on AArch64, if it runs there.
    aarch64_sources: Option<Vec<PathBuf>>,
    expected_outputs: [OnceLock<String>; Platform::ALL.len() + Platform::PORTS.len()],
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Entry {
    #[serde(rename = "crate")]
    package: Option<String>,
    root: String,
    sources: Vec<String>,
    exclude: Vec<String>,
    flags: Vec<String>,
    uses_intrinsics: bool,
    aarch64: Option<Vec<String>>,
}

pub fn workloads() -> &'static [Workload] {
    static WORKLOADS: OnceLock<Vec<Workload>> = OnceLock::new();
    WORKLOADS.get_or_init(|| {
        let folder = repository().join("tests/corpus");
        let entries: BTreeMap<String, Entry> =
            toml::from_str(&fs::read_to_string(folder.join("workloads.toml")).unwrap()).unwrap();
        let crates = fetch_crates(&folder);
        entries.into_iter().map(|(name, entry)| Workload::new(name, entry, &folder, &crates)).collect()
    })
}

#[track_caller]
pub fn workload(name: &str) -> &'static Workload {
    workloads().iter().find(|workload| workload.name == name).unwrap_or_else(|| panic!("no workload is named {name}"))
}

/// The folder of each crate, by name.
fn fetch_crates(corpus: &Path) -> BTreeMap<String, PathBuf> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        name: String,
        manifest_path: PathBuf,
    }
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    let listing =
        cargo.args(["metadata", "--locked", "--format-version=1"]).current_dir(corpus.join("sources")).succeeds();
    let packages = serde_json::from_str::<Metadata>(&listing).unwrap().packages;
    packages.into_iter().map(|package| (package.name, package.manifest_path.with_file_name(""))).collect()
}

impl Workload {
    fn new(name: String, entry: Entry, corpus: &Path, crates: &BTreeMap<String, PathBuf>) -> Workload {
        let drivers = corpus.join("drivers");
        let root = entry.package.map_or_else(|| drivers.clone(), |name| crates[&name].join(&entry.root));
        let find = |patterns: &[String]| -> Vec<PathBuf> {
            let root = glob::Pattern::escape(root.to_str().unwrap());
            let found = patterns.iter().flat_map(|pattern| glob::glob(&format!("{root}/{pattern}")).unwrap());
            found.map(Result::unwrap).collect()
        };
        let excluded = find(&entry.exclude);
        let with_driver = |patterns: &[String]| -> Vec<PathBuf> {
            let library = find(patterns).into_iter().filter(|source| !excluded.contains(source));
            [drivers.join(format!("{name}.c"))].into_iter().chain(library).collect()
        };
        let (sources, aarch64_sources) = (with_driver(&entry.sources), entry.aarch64.as_deref().map(with_driver));
        let (mut flags, uses_intrinsics) = (entry.flags, entry.uses_intrinsics);
        flags.push(format!("-I{}", root.display()));
        if uses_intrinsics {
            flags.extend([X86_LEVEL, "-ffp-contract=off"].map(String::from));
        }
        Workload { name, sources, flags, root, uses_intrinsics, aarch64_sources, expected_outputs: Default::default() }
    }

    pub fn runs_on(&self, platform: Platform) -> bool {
        match platform {
            Platform::Aarch64 => !self.uses_intrinsics || self.aarch64_sources.is_some(),
            Platform::Riscv64 => !self.uses_intrinsics,
            _ => true,
        }
    }

    /// Builds the program with one run of `compiler`, and gives what it prints.
    pub fn build_and_run(&self, platform: Platform, compiler: &mut Command) -> String {
        let scratch = Scratch::new();
        let program = scratch.path("program.exe");
        let for_aarch64 = self.aarch64_sources.as_ref().filter(|_| platform == Platform::Aarch64);
        let flags = self.flags.iter().filter(|&flag| for_aarch64.is_none() || flag != X86_LEVEL);
        let sources = for_aarch64.unwrap_or(&self.sources);
        compiler.arg("-w").args(flags).args(sources).args(["-lm", "-o"]).arg(&program).succeeds();
        platform.program(program).succeeds()
    }

    /// What GCC's build prints.
    pub fn expected_output(&self, platform: Platform) -> &str {
        self.expected_outputs[platform as usize].get_or_init(|| self.build_and_run(platform, &mut platform.gcc()))
    }
}
