use crate::options::spec::{Spec, checked, flag, harmless, path, refused, switch, text};
use crate::options::{HeaderListing, Options, Stage};
use anyhow::{Context, Result};
use gantry_preprocess::{MacroOption, PrintMacros, quote_for_make};
use gantry_source::Charset;

pub const SPECS: &[Spec] = &[
    text("-D <name[=text]>", "Define a macro", |o, text| o.preprocess.macros.push(MacroOption::Define(text))),
    text("-U <name>", "Undefine a macro", |o, name| o.preprocess.macros.push(MacroOption::Undefine(name))),
    flag("-undef", "Predefine only the macros of ISO C", |o| o.preprocess.predefined.only_standard = true),
    path("-I <folder>", "Search this folder for headers", |o, folder| o.preprocess.include_folders.push(folder)),
    path("-iquote <folder>", "Search it for \"headers\" only", |o, folder| o.preprocess.quote_folders.push(folder)),
    flag("-I-", "Make the -I folders so far -iquote ones, and look beside no file for its headers", |o| {
        o.preprocess.quote_folders.append(&mut o.preprocess.include_folders);
        o.preprocess.ignores_own_folder = true;
    }),
    path("-isystem <folder>", "Search it for system headers", |o, folder| o.headers.first.push(folder)),
    path("-idirafter <folder>", "Search it after the system's", |o, folder| o.headers.last.push(folder)),
    flag("-nostdinc", "Search none of the standard folders", |o| o.headers.no_standard = true),
    path("-include <file>, --include=<file>", "Include this file first", |o, file| {
        o.preprocess.forced_includes.push(file)
    }),
    path("-imacros <file>", "Take the macros of this file first", |o, file| o.preprocess.macro_files.push(file)),
    flag("-trigraphs", "Replace trigraphs", |o| o.preprocess.trigraphs = true),
    flag("-fpreprocessed", "Take C inputs as already preprocessed", |o| o.preprocessed = true),
    flag("-P", "With -E, print no line markers", |o| o.print.no_line_markers = true),
    flag("-C", "With -E, keep comments", |o| o.print.keep_comments = true),
    flag("-dM", "With -E, print only the macros", |o| o.print.macros = PrintMacros::Only),
    flag("-dD", "With -E, keep the macro definitions", |o| o.print.macros = PrintMacros::InPlace),
    flag("-dN", "The same, with only the macros' names", |o| o.print.macros = PrintMacros::NamesInPlace),
    flag("-M", "Print a make rule that lists the headers, and stop", |o| only_rule(o, false)),
    flag("-MM", "The same, without system headers", |o| only_rule(o, true)),
    flag("-MD", "Write that rule to a .d file while compiling", |o| o.dependencies.want(false)),
    flag("-MMD", "The same, without system headers", |o| o.dependencies.want(true)),
    path("-MF <file>", "Write the rule here", |o, file| o.dependencies.file = Some(file)),
    text("-MT <target>", "Name the rule's target", |o, target| o.dependencies.rule.targets.push(target)),
    text("-MQ <target>", "The same, quoted for make", |o, name| {
        o.dependencies.rule.targets.push(quote_for_make(&name))
    }),
    flag("-MP", "Add an empty rule for each header", |o| o.dependencies.rule.phony_headers = true),
    flag("-MG", "Take a missing header for a generated one", |o| o.preprocess.missing_headers_are_generated = true),
    flag("-H", "List the headers as they are first included", |o| o.dependencies.listing = Some(HeaderListing::Gcc)),
    flag("--show-includes", "The same, as Microsoft's cl does", |o| {
        o.dependencies.listing = Some(HeaderListing::Microsoft)
    }),
    checked("-Wp,<options>", "Preprocessor options, set apart by commas", |o, list| {
        o.add(&preprocessor_arguments(list.split(',')))
    }),
    text("-Xpreprocessor {option}", "One preprocessor option", |o, word| o.preprocessor_words.push(word)),
    checked("-fmacro-prefix-map=<old=new>", "Rewrite paths in __FILE__", |o, map| {
        prefix_map(map).map(|map| o.preprocess.prefix_maps.push(map))
    }),
    checked("-fdebug-prefix-map=<old=new>", "Rewrite paths in debug information", |o, map| {
        prefix_map(map).map(|map| o.debug_prefix_maps.push(map))
    }),
    checked("-ffile-prefix-map=<old=new>", "Both, and in the notes for gcov", |o, map| {
        o.debug_prefix_maps.push(prefix_map(map)?);
        o.profile.prefix_maps.push(prefix_map(map)?);
        prefix_map(map).map(|map| o.preprocess.prefix_maps.push(map))
    }),
    checked("-fgnuc-version=<version>", "Claim this version of GCC; 0 claims none", |o, version| {
        gnuc_version(version).map(|version| o.preprocess.predefined.gnuc_version = Some(version))
    }),
    checked("-finput-charset=<name>", "The encoding of the sources, such as cp1252 or shift_jis", |o, name| {
        charset(name).map(|charset| o.preprocess.input_charset = charset)
    }),
    checked("-fexec-charset=<name>", "The encoding of narrow strings and characters", |o, name| {
        o.language.execution_charset = charset(name)?;
        o.preprocess.predefined.execution_charset = o.language.execution_charset;
        Ok(())
    }),
    switch("-f[no-]short-wchar", "Make wchar_t unsigned short", |o, on| {
        (o.language.short_wchar, o.preprocess.predefined.short_wchar) = (on, on)
    }),
    harmless(
        "-fdollars-in-identifiers, -fextended-identifiers, -f[no-]working-directory, -f[no-]canonical-system-headers, \
         -nostdinc++",
        "The default",
    ),
    harmless("-fpch-preprocess, -fpch-deps, -Winvalid-pch", "A precompiled header only says which header to read"),
    refused("-traditional, -traditional-cpp", "Gantry has only the ISO C preprocessor"),
    refused("-isysroot <folder>, -iprefix <prefix>, -iwithprefix<folder>", "use --sysroot or -isystem"),
];

fn only_rule(options: &mut Options, skip_system_headers: bool) {
    options.dependencies.want(skip_system_headers);
    options.dependencies.replaces_output = true;
    options.diagnostics.suppress_warnings = true;
    options.stop_at(Stage::Preprocess);
}

/// The driver's spelling of the preprocessor's own options, whose `-MD` takes the file's name.
pub fn preprocessor_arguments<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let arguments = words.flat_map(|word| match word {
        "-MD" | "-MMD" => vec![word, "-MF"],
        _ => vec![word],
    });
    arguments.collect()
}

fn charset(name: &str) -> Result<Charset> {
    Charset::named(name).context("expected UTF-8, an ISO 8859 or Windows code page, or a common East Asian encoding")
}

pub(super) fn prefix_map(map: &str) -> Result<(String, String)> {
    let (old, new) = map.rsplit_once('=').context("expected old=new")?;
    Ok((old.to_owned(), new.to_owned()))
}

fn gnuc_version(text: &str) -> Result<[u32; 3]> {
    let mut version = [0; 3];
    for (number, digits) in version.iter_mut().zip(text.splitn(3, '.')) {
        *number = digits.parse().context("expected a version such as 12.2.0")?;
    }
    Ok(version)
}
