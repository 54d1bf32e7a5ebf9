use crate::options::Options;
use crate::options::spec::{Spec, checked, flag, harmless, refused, switch};
use anyhow::{Result, bail};

pub const SPECS: &[Spec] = &[
    checked(
        "-W<warning>",
        "Turn a warning or group on (all, extra), off (no-…) or into an error (error, error=…)",
        Options::add_warning,
    ),
    flag("--all-warnings", "The same as -Wall", |o| o.diagnostics.warning_flags.push("all".into())),
    flag("--extra-warnings", "The same as -Wextra", |o| o.diagnostics.warning_flags.push("extra".into())),
    flag("-w, --no-warnings", "Show no warnings", |o| o.diagnostics.suppress_warnings = true),
    flag("-pedantic, --pedantic", "Warn where ISO C requires it", |o| {
        o.diagnostics.warning_flags.push("pedantic".into())
    }),
    flag("-pedantic-errors, --pedantic-errors", "Make those warnings errors", |o| {
        o.diagnostics.warning_flags.push("error=pedantic".into());
    }),
    switch("-f[no-]permissive", "Under -fgnuc-version=14, keep as warnings what that GCC made errors", |o, on| {
        o.permissive = on
    }),
    checked("-fmax-errors=<count>, -ferror-limit=<count>", "Stop after this many errors; 0 is no limit", |o, count| {
        o.diagnostics.error_limit = count.parse()?;
        Ok(())
    }),
    flag("-Werror-implicit-function-declaration", "An old spelling of -Werror=implicit-function-declaration", |o| {
        o.diagnostics.warning_flags.push("error=implicit-function-declaration".into());
    }),
    flag("-Wfatal-errors", "Stop at the first error", |o| o.diagnostics.error_limit = 1),
    switch("-f[no-]diagnostics-color, -f[no-]color-diagnostics", "Colour diagnostics", |o, on| o.color = Some(on)),
    checked("-fdiagnostics-color=<always|never|auto>", "When to colour them", |o, when| {
        color_choice(when).map(|choice| o.color = choice)
    }),
    harmless(
        "-fmessage-length=<count>, -f[no-]show-column, \
         -fdiagnostics-plain-output, -fdiagnostics-urls=<when>, -f[no-]caret-diagnostics, -ftrack-macro-expansion=<level>, \
         -ftabstop=<width>, -fdiagnostics-format=text, \
         -f[no-]diagnostics-show-<part>, -flarge-source-files",
        "Diagnostics have one layout",
    ),
    refused("-fanalyzer", "Gantry has no static analyzer"),
];

fn color_choice(when: &str) -> Result<Option<bool>> {
    match when {
        "always" => Ok(Some(true)),
        "never" => Ok(Some(false)),
        "auto" => Ok(None),
        _ => bail!("expected always, never or auto"),
    }
}
