use crate::options::spec::{Spec, flag, harmless, path, text};
use crate::options::{Input, Options};
use gantry_toolchain::{self as toolchain, Linker, OutputKind};
use std::ffi::OsString;

pub const SPECS: &[Spec] = &[
    path("-l <library>", "Link with this library", |o, name| {
        o.inputs.push(Input::Linker(toolchain::Input::Library(name.into())))
    }),
    path("-L <folder>", "Search this folder for libraries", |o, folder| o.link.library_folders.push(folder)),
    flag("-shared, --shared, -mdll", "Make a shared library or DLL", |o| o.link.kind = OutputKind::Shared),
    flag("-r", "Make one object of several", |o| o.link.kind = OutputKind::Relocatable),
    flag("-static, --static", "Use no shared library", |o| o.link.is_static = true),
    flag("-static-pie", "The same, loadable at any address", |o| (o.link.is_static, o.link.pie) = (true, Some(true))),
    flag("-pie", "Make a program that loads at any address (the default)", |o| o.link.pie = Some(true)),
    flag("-no-pie", "Make one with a fixed address", |o| o.link.pie = Some(false)),
    flag("-pthread, -mthreads", "Use POSIX threads", |o| o.link.threads = true),
    flag("-s", "Leave out symbols and debug information", |o| o.link.strip = true),
    flag("-rdynamic, -export-dynamic", "Export a program's symbols to its libraries", |o| o.link.export_dynamic = true),
    flag("-nostartfiles", "Leave out the start-up code", |o| o.link.no_start_files = true),
    flag("-nodefaultlibs", "Leave out the C library and the runtime", |o| o.link.no_default_libraries = true),
    flag("-nostdlib", "Leave out both", |o| (o.link.no_start_files, o.link.no_default_libraries) = (true, true)),
    flag("-mwindows", "Make a Windows program with no console", |o| o.link.gui = true),
    flag("-mconsole", "Make one with a console (the default)", |o| o.link.gui = false),
    flag("-municode", "Start at wmain or wWinMain, and define UNICODE", |o| o.link.unicode = true),
    path("-fuse-ld=<lld|bfd|path>", "Run this linker", |o, name| o.link.linker = Linker::External(name.into())),
    text("-Wl,<arguments>", "Linker arguments, set apart by commas", |o, list| pass(o, list.split(','))),
    path("-Xlinker {argument}", "One linker argument", |o, argument| pass(o, [argument])),
    text("-u <symbol>", "Link this symbol in", |o, symbol| pass(o, ["-u", &symbol])),
    text("-e {symbol}, --entry=<symbol>", "Start at this symbol", |o, symbol| pass(o, ["-e", &symbol])),
    text("-z <keyword>", "Pass -z to the linker", |o, keyword| pass(o, ["-z", &keyword])),
    text("-R/<folder>", "Have the program look in this folder for libraries", |o, folder| {
        pass(o, ["-rpath", &format!("/{folder}")])
    }),
    flag("-t", "List the files that the linker reads", |o| pass(o, ["-t"])),
    path("-T <script>", "Use this linker script", |o, script| pass(o, ["-T".into(), script])),
    harmless("-static-libgcc, -shared-libgcc, -static-libstdc++", "Gantry's runtime helpers are always linked in"),
    path("-B <prefix>", "Look here first for a linker, start files, libraries and include/", |o, prefix| {
        o.prefixes.push(prefix)
    }),
    text("-Ttext=<address>", "Put .text at this address", |o, start| pass(o, ["-Ttext", &start])),
    text("-Tdata=<address>", "Put .data there", |o, start| pass(o, ["-Tdata", &start])),
    text("-Tbss=<address>", "Put .bss there", |o, start| pass(o, ["-Tbss", &start])),
];

fn pass(options: &mut Options, arguments: impl IntoIterator<Item = impl Into<OsString>>) {
    options
        .inputs
        .extend(arguments.into_iter().map(|argument| Input::Linker(toolchain::Input::Argument(argument.into()))));
}
