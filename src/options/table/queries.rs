use crate::options::Query;
use crate::options::spec::{Spec, flag, text};

pub const SPECS: &[Spec] = &[
    flag("--help, -h", "Show this list", |o| o.query = Some(Query::Help)),
    flag("--version", "Show Gantry's version", |o| o.query = Some(Query::Version)),
    flag("-dumpversion", "Show the major version of GCC that Gantry stands in for", |o| {
        o.query = Some(Query::GccMajor)
    }),
    flag("-dumpfullversion", "Show that version in full", |o| o.query = Some(Query::GccVersion)),
    flag("-dumpmachine, -print-multiarch, --print-multiarch", "Show the target as GCC spells it", |o| {
        o.query = Some(Query::Machine);
    }),
    flag("-print-search-dirs, --print-search-dirs", "Show where libraries are looked for", |o| {
        o.query = Some(Query::SearchFolders);
    }),
    flag("-print-sysroot, --print-sysroot", "Show the C library's root", |o| o.query = Some(Query::Sysroot)),
    text("-print-file-name=<name>, --print-file-name=<name>", "Show the path of a library file", |o, name| {
        o.query = Some(Query::File(name));
    }),
    flag("-print-libgcc-file-name, --print-libgcc-file-name", "The same for libgcc.a", |o| {
        o.query = Some(Query::File("libgcc.a".to_owned()));
    }),
    text("-print-prog-name=<name>, --print-prog-name=<name>", "Show the path of a tool, such as ld", |o, name| {
        o.query = Some(Query::Program(name));
    }),
    flag(
        "-print-multi-directory, -print-multi-os-directory, --print-multi-directory, --print-multi-os-directory",
        "Show '.': a target has one set of libraries",
        |o| {
            o.query = Some(Query::LibraryVariant);
        },
    ),
    flag("-print-multi-lib, --print-multi-lib", "Show '.;', for the same reason", |o| {
        o.query = Some(Query::LibraryVariants)
    }),
];
