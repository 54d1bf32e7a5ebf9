use crate::options::Options;
use crate::options::spec::{Spec, checked, flag, harmless, refused};
use anyhow::{Context, Result};
use gantry_rewrite::Compression;

pub const SPECS: &[Spec] = &[
    flag("-g, -ggdb, -gdwarf", "Write DWARF", |o| o.debug = true),
    flag("-g1, -g2, -ggdb1, -ggdb2, -gline-tables-only", "The same, and undo -g3", |o| set_level(o, 2)),
    flag("-g3, -ggdb3", "The same, with the macros", |o| set_level(o, 3)),
    flag("-g0, -ggdb0", "Write none", |o| set_level(o, 0)),
    flag("-gdwarf-5", "Write version 5 (the default)", |o| set_version(o, 5)),
    flag("-gdwarf-4, -gdwarf-3, -gdwarf-2", "Write version 4", |o| set_version(o, 4)),
    flag("-gz", "Compress it, in ELF files", |o| o.debug_compression = Some(Compression::Zlib)),
    checked("-gz=<none|zlib|zstd>", "The same, by this method", set_compression),
    harmless(
        "-f[no-]var-tracking<part>, -g[no-]record-gcc-switches, -f[no-]record-gcc-switches, -g[no-]strict-dwarf, \
         -g[no-]column-info, -gdwarf32, -gno-split-dwarf, -g[no-]pubnames, -ggnu-pubnames, \
         -g[no-]inline-points, -g[no-]variable-location-views, -f[no-]eliminate-unused-debug-<what>, \
         -f[no-]debug-types-section, -f[no-]merge-debug-strings, -f[no-]eliminate-dwarf2-dups, -femit-struct-debug-<which>, \
         -g[no-]statement-frontiers",
        "Debug information has one form",
    ),
    refused("-gcodeview, -gstabs<kind>, -gsplit-dwarf", "Gantry writes DWARF into the object: use -g"),
];

fn set_level(options: &mut Options, level: u8) {
    (options.debug, options.preprocess.records_macros) = (level > 0, level == 3);
}

fn set_version(options: &mut Options, version: u16) {
    (options.debug, options.codegen.dwarf_version) = (true, version);
}

/// GCC's `zlib-gnu` is an older wrapping of the same, which nothing needs any more.
fn set_compression(options: &mut Options, method: &str) -> Result<()> {
    let method = if method == "zlib-gnu" { "zlib" } else { method };
    let compression = method.parse().ok().context("the methods are none, zlib and zstd")?;
    options.debug_compression = Some(compression).filter(|&compression| compression != Compression::None);
    Ok(())
}
