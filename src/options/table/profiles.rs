use super::preprocessor::prefix_map;
use crate::options::Options;
use crate::options::spec::{Spec, checked, flag, harmless, refused, switch, text};
use anyhow::bail;

pub const SPECS: &[Spec] = &[
    switch("-f[no-]profile-generate", "Make the program write a profile when it runs", generate),
    text("-fprofile-generate=<folder>", "The same, in this folder", |o, folder| {
        o.profile.folder = folder;
        generate(o, true);
    }),
    switch("-f[no-]profile-use, -f[no-]branch-probabilities", "Optimize by that profile", |o, on| o.profile.uses = on),
    text("-fprofile-use=<path>", "The same, from this folder or .gcda file", |o, path| {
        o.profile.uses = true;
        let place = if path.ends_with(".gcda") { &mut o.profile.file } else { &mut o.profile.folder };
        *place = path;
    }),
    text("-fprofile-dir=<folder>", "Keep the counts here", |o, folder| o.profile.folder = folder),
    text("-fprofile-prefix-path=<folder>", "Leave this out of their names", |o, folder| o.profile.strip = folder),
    checked("-fprofile-update=<method>", "Count with single, atomic or prefer-atomic additions", |o, method| {
        o.profile.atomic = Some(match method {
            "single" => false,
            "atomic" | "prefer-atomic" => true,
            _ => bail!("the methods are single, atomic and prefer-atomic"),
        });
        Ok(())
    }),
    switch("-f[no-]profile-correction", "Expect counts that threads have raced for", |o, on| o.profile.corrects = on),
    switch("-f[no-]profile-partial-training", "Do not take code that never ran to be cold", |o, on| {
        o.profile.is_partial = on
    }),
    flag("--coverage, -coverage", "Count the lines that run, for gcov", |o| {
        (o.profile.arcs, o.profile.notes) = (true, true)
    }),
    switch("-f[no-]profile-arcs", "Only count the branches", |o, on| o.profile.arcs = on),
    switch("-f[no-]profile-values", "Count the targets of indirect calls too", |o, on| o.profile.calls = on),
    switch("-f[no-]test-coverage", "Only write the notes for gcov", |o, on| o.profile.notes = on),
    switch("-f[no-]profile-abs-path", "Name sources in them by absolute paths", |o, on| o.profile.absolute = on),
    checked("-fprofile-prefix-map=<old=new>", "Rewrite the sources' paths in them", |o, map| {
        prefix_map(map).map(|map| o.profile.prefix_maps.push(map))
    }),
    harmless(
        "-fprofile-reorder-functions, -fprofile-reproducible=<kind>, -f[no-]vpt",
        "They only tune GCC's use of a profile",
    ),
    harmless("-fno-profile-<what>, -fno-instrument-functions", "The default"),
    refused(
        "-fprofile-<what>, -fauto-profile<file>, -pg, -p, -finstrument-functions",
        "Gantry's profiles are those of -fprofile-generate and --coverage; a plugin can add other instruments",
    ),
];

fn generate(options: &mut Options, on: bool) {
    (options.profile.arcs, options.profile.calls) = (on, on);
}
