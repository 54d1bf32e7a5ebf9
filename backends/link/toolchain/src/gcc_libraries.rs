//! Libraries that a system keeps in GCC's own folder, and that C programs link with all the same.

use crate::CLibrary;
use gantry_targets::Target;
use std::path::{Path, PathBuf};

/// The libraries of other languages, extensions and sanitizers. Those of the compiler itself are Gantry's runtime.
const NAMES: [&str; 11] =
    ["asan", "lsan", "stdc++", "stdc++fs", "supc++", "gfortran", "objc", "gomp", "quadmath", "itm", "backtrace"];

/// Where a root keeps a folder for each of GCC's targets, which holds one for each version.
const PLACES: [&str; 2] = ["usr/lib/gcc", "usr/lib64/gcc"];
/// The same within the prefix of a cross compiler, whose C library is in `PREFIX/TRIPLE` or a little below.
const CROSS_PLACES: [&str; 2] = ["lib/gcc", "lib/gcc-cross"];
/// The deepest is Fedora's `PREFIX/TRIPLE/sys-root/mingw`.
const CROSS_DEPTH: usize = 3;

/// Whether `-lNAME` asks for one of them.
pub(crate) fn comes_with_gcc(name: &str) -> bool {
    NAMES.contains(&name)
}

impl CLibrary {
    /// A file such as `libstdc++.so`, from the newest GCC for this target that has it.
    pub fn find_file_of_gcc(&self, target: &Target, file: &str) -> Option<PathBuf> {
        let (name, _) = file.strip_prefix("lib")?.split_once('.')?;
        if !comes_with_gcc(name) || !self.root.is_absolute() {
            return None;
        }
        let triples = PLACES.iter().flat_map(|place| entries(&self.root.join(place)));
        let triples = triples.chain(self.folders_of_cross_compiler());
        let versions = triples.filter(|folder| is_for(target, folder)).flat_map(|folder| entries(&folder));
        let complete = versions.filter(|folder| folder.join(file).is_file());
        let newest = complete.max_by_key(|folder| (version_of(folder), folder.clone()))?;
        Some(newest.join(file))
    }

    /// Where the GCC that was built for this very library would be. Another's libraries may need a newer one.
    fn folders_of_cross_compiler(&self) -> impl Iterator<Item = PathBuf> {
        let around = self.root.ancestors().take(CROSS_DEPTH);
        let candidates = around.filter_map(|folder| folder.parent().zip(folder.file_name()));
        candidates.flat_map(|(prefix, triple)| CROSS_PLACES.map(|place| prefix.join(place).join(triple)))
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Distributions put their own name in the triple, as in `x86_64-redhat-linux`.
fn is_for(target: &Target, folder: &Path) -> bool {
    let traits_of = |triple: &str| {
        let architecture = triple.split('-').next().map(str::to_owned);
        (architecture, triple.contains("-linux"), triple.ends_with("-musl"))
    };
    traits_of(&folder.file_name().unwrap_or_default().to_string_lossy()) == traits_of(&target.gnu_triple)
}

fn version_of(folder: &Path) -> Vec<u32> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.split(['.', '-']).map_while(|number| number.parse().ok()).collect()
}
