//! The spec file of `musl-gcc`, which replaces most of GCC's link line only to name another C library.

use crate::options::Options;
use anyhow::{Context, Result, bail, ensure};

pub const LOADER: &str = "/ld-musl-";

/// All that musl's file defines.
const SPECS: [&str; 10] = [
    "cpp_options",
    "cc1",
    "link_libgcc",
    "libgcc",
    "startfile",
    "endfile",
    "link",
    "esp_link",
    "esp_options",
    "esp_cpp_options",
];

impl Options {
    pub(super) fn choose_musl(&mut self, contents: &str) -> Result<()> {
        let mut names = contents.lines().filter_map(|line| line.trim().strip_prefix('*')?.strip_suffix(':'));
        if let Some(other) = names.find(|name| !SPECS.contains(name)) {
            bail!("'*{other}:' is not supported in a file that chooses musl");
        }
        let words: Vec<&str> = contents.split_whitespace().collect();
        let after = |option: &str| {
            let pair = words.windows(2).find(|pair| pair[0] == option);
            pair.map(|pair| pair[1]).with_context(|| format!("it chooses musl, but has no '{option}'"))
        };
        let (headers, loader) = (after("-isystem")?, after("-dynamic-linker")?);
        let libraries =
            words.iter().find_map(|word| word.strip_prefix("-L")).context("it chooses musl, but has no '-L'")?;
        let processor = loader.rsplit_once(LOADER).and_then(|(_, rest)| rest.split('.').next());
        let processor = processor.context("its dynamic linker is not musl's")?;
        // The wrapper runs the system's compiler by a name such as `x86_64-linux-gnu-gcc`.
        if let Some(target) = &self.target {
            let agrees = target.split('-').next() == Some(processor) && target.contains("-linux");
            ensure!(agrees, "it chooses musl for {processor}, and so cannot go with the target '{target}'");
        }
        self.target = Some(format!("{processor}-linux-musl"));
        self.c_library_folders = Some([headers.into(), libraries.into()]);
        self.link.interpreter = Some(loader.to_owned());
        Ok(())
    }
}
