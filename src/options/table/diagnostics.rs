use crate::options::Options;
use crate::options::spec::{Spec, checked, flag, harmless, refused, switch};
use anyhow::{Result, bail};

/// The warnings of GCC 12 to 15. Gantry accepts those that it lacks, as they cannot change a program.
const GCC_WARNINGS: &str = include_str!("warning_names.txt");

pub const SPECS: &[Spec] = &[
    checked(
        "-W<warning>",
        "Turn a warning or group on (all, extra), off (no-…) or into an error (error, error=…)",
        add_warning,
    ),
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
        "-fmessage-length=<count>, -f[no-]diagnostics-show-option, -f[no-]diagnostics-show-caret, -f[no-]show-column, \
         -fdiagnostics-plain-output, -fdiagnostics-urls=<when>, -f[no-]caret-diagnostics, -ftrack-macro-expansion=<level>, \
         -ftabstop=<width>, -fdiagnostics-show-location=<when>, -fdiagnostics-format=text",
        "Diagnostics have one layout",
    ),
    refused("-fanalyzer", "Gantry has no static analyzer"),
];

/// As in GCC, any name may be turned off, and only a known one turned on.
fn add_warning(options: &mut Options, flag: &str) -> Result<()> {
    let flag = if flag.is_empty() { "extra" } else { flag };
    let name = flag.strip_prefix("error=").unwrap_or(flag).split('=').next().unwrap_or_default();
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('-').unwrap_or(name);
    let known = GCC_WARNINGS.split_ascii_whitespace();
    if !name.starts_with("no-") && !known.clone().any(|known| known == name) {
        match known
            .filter(|known| strsim::damerau_levenshtein(known, name) <= name.len() / 4)
            .min_by_key(|known| strsim::damerau_levenshtein(known, name))
        {
            Some(similar) => bail!("there is no such warning; did you mean '-W{similar}'?"),
            None => bail!("there is no such warning"),
        }
    }
    options.diagnostics.warning_flags.push(flag.to_owned());
    Ok(())
}

fn color_choice(when: &str) -> Result<Option<bool>> {
    match when {
        "always" => Ok(Some(true)),
        "never" => Ok(Some(false)),
        "auto" => Ok(None),
        _ => bail!("expected always, never or auto"),
    }
}
