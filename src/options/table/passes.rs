use crate::options::spec::{Spec, checked, flag, harmless, path, switch, text};
use crate::options::{Options, Query};
use anyhow::ensure;
use std::num::NonZeroU32;
use std::path::PathBuf;

pub const SPECS: &[Spec] = &[
    text("--passes=<pipeline>", "Run this pipeline instead: a,b(key=value),O2, or none", |o, text| {
        o.passes.pipeline = text
    }),
    path("-fplugin=<file>", "Load a plugin: a shared library, or a .c file", |o, file| o.plugins.push(file)),
    text("-fplugin-arg-<name-key=value>", "Set a plugin's option", |o, setting| {
        o.passes.plugin_arguments.push(setting)
    }),
    flag("--print-pipeline", "Show the pipeline and stop", |o| o.query = Some(Query::Pipeline)),
    flag("--print-plugin-include-dir", "Show the folder of the plugin header", |o| {
        o.query = Some(Query::PluginHeaderFolder)
    }),
    text("--print-before=<passes|all>", "Print the IR before these passes", |o, list| {
        o.passes.print_before.extend(names(&list))
    }),
    text("--print-after=<passes|all>", "Print the IR after these passes", |o, list| {
        o.passes.print_after.extend(names(&list))
    }),
    flag("--print-changed", "Print what each pass changes, as a diff", |o| o.passes.print_changed = true),
    text("--filter-functions=<names>", "Print and report only these functions", |o, list| {
        o.passes.filter_functions.extend(names(&list));
    }),
    flag("--verify-each", "Verify the IR after every pass", |o| {
        (o.passes.verify_each, o.codegen.verify) = (true, true)
    }),
    flag("--validate-passes", "Run each changed function before and after each pass, and compare", |o| {
        o.passes.validation_effort = Some(NonZeroU32::MIN)
    }),
    checked("--validate-passes=<effort>", "Try this many times as many inputs", |o, effort| {
        o.passes.validation_effort = Some(effort.parse()?);
        Ok(())
    }),
    text("--no-validate=<passes>", "Let these passes change what the program does", |o, list| {
        o.passes.unvalidated.extend(names(&list))
    }),
    text("-Rpass=<regex>", "Show what these passes did", |o, pattern| o.passes.remarks = Some(pattern)),
    text("-Rpass-missed=<regex>", "Show what they could not do", |o, pattern| o.passes.missed_remarks = Some(pattern)),
    text("-Rpass-analysis=<regex>", "Show what they found", |o, pattern| o.passes.analysis_remarks = Some(pattern)),
    checked("--opt-bisect-limit=<number>", "Number the runs of passes, and skip those above this", |o, limit| {
        o.passes.bisect_limit = Some(limit.parse()?);
        Ok(())
    }),
    checked("--opt-bisect-print=<number>", "Print the IR before and after this run", |o, run| {
        o.passes.bisect_print = Some(run.parse()?);
        Ok(())
    }),
    flag("--opt-bisect-user-passes", "Number and skip only the passes of the plugins that you load", |o| {
        o.passes.bisects_users_passes = true
    }),
    flag("-fsource-facts", "Record all that a plugin could ask of the source", |o| {
        o.lowering.source_facts = gantry_host::SourceFlags(u32::MAX)
    }),
    flag("-ftime-report", "Show the time of each stage and pass", |o| {
        (o.reports.time, o.passes.keeps.statistics) = (true, true)
    }),
    flag("-ftime-trace", "Write a Chrome trace beside the output", |o| o.passes.keeps.trace = true),
    path("-ftime-trace=<file>", "Write it here", |o, file| {
        (o.reports.trace_file, o.passes.keeps.trace) = (Some(file), true)
    }),
    path("--stats=<file.json>", "Write each pass's counters, time and size", want_statistics),
    path("--pass-report=<file.html>", "Write a page that shows each pass's work", want_page),
    switch("-f[no-]lto", "Optimize the whole program when it is linked", set_lto),
    checked("-flto=<auto|jobserver|thin|full|jobs>", "The same; Gantry chooses the number of threads", |o, how| {
        let is_known = matches!(how, "auto" | "jobserver" | "thin" | "full") || how.parse::<u32>().is_ok();
        ensure!(is_known, "expected auto, jobserver, thin, full or a number");
        set_lto(o, true);
        Ok(())
    }),
    switch("-f[no-]fat-lto-objects", "With -flto, write machine code too, for other linkers (the default)", |o, on| {
        o.lto.is_fat = Some(on)
    }),
    harmless(
        "-flto-partition=<kind>, -f[no-]use-linker-plugin, -flto-compression-level=<level>, -flto-jobs=<jobs>",
        "These tune other compilers' -flto",
    ),
    harmless("-flinker-output=nolto-rel", "The default: -r gives machine code"),
];

fn set_lto(options: &mut Options, on: bool) {
    (options.lto.is_on, options.lto.is_refused) = (on, !on);
}

fn names(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(str::to_owned)
}

fn want_statistics(options: &mut Options, file: PathBuf) {
    options.reports.statistics_file = Some(file);
    options.passes.keeps.statistics = true;
}

fn want_page(options: &mut Options, file: PathBuf) {
    options.reports.html_file = Some(file);
    options.passes.keeps.history = true;
}
