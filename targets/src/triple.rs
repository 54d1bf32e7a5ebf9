//! The spellings of a triple.

use crate::FILES;
use target_lexicon::Triple;

#[derive(Debug, thiserror::Error)]
#[error("unknown target '{0}'; the known targets are {known}", known = known_triples())]
pub struct UnknownTarget(String);

fn known_triples() -> String {
    FILES.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

/// The index of the target's file, and the C library version that follows the triple, if any.
pub(crate) fn resolve(spelling: &str) -> Result<(usize, Option<String>), UnknownTarget> {
    let unknown = || UnknownTarget(spelling.to_owned());
    let (triple, version) = match spelling.split_once('.') {
        Some((_, version)) if version.split('.').any(|part| part.parse::<u16>().is_err()) => return Err(unknown()),
        Some((triple, version)) => (triple, Some(version.to_owned())),
        None => (spelling, None),
    };
    let wanted = parse(triple).ok_or_else(unknown)?;
    let index = FILES.iter().position(|(name, _)| parse(name).is_some_and(|known| same_platform(&known, &wanted)));
    Ok((index.ok_or_else(unknown)?, version))
}

fn parse(triple: &str) -> Option<Triple> {
    let mut parts: Vec<&str> = triple.split('-').collect();
    match parts[..] {
        [.., "mingw32" | "mingw64" | "windows"] => {
            parts.pop();
            parts.extend(["windows", "gnu"]);
        }
        [.., "linux"] => parts.push("gnu"),
        _ => {}
    }
    // The vendor never changes the code, and target-lexicon refuses some that GCC builds use.
    let (&[architecture, system, environment] | &[architecture, _, system, environment]) = &parts[..] else {
        return None;
    };
    let architecture = match architecture {
        "amd64" => "x86_64",
        "arm64" => "aarch64",
        "riscv64" => "riscv64gc",
        other => other,
    };
    format!("{architecture}-unknown-{system}-{environment}").parse().ok()
}

fn same_platform(a: &Triple, b: &Triple) -> bool {
    (a.architecture, a.operating_system, a.environment) == (b.architecture, b.operating_system, b.environment)
}

#[cfg(test)]
mod tests {
    use crate::Target;

    #[test]
    fn rust_gnu_and_zig_spellings_agree() {
        for spelling in ["x86_64-linux-gnu", "x86_64-pc-linux-gnu", "x86_64-linux", "x86_64-redhat-linux"] {
            assert_eq!(Target::find(spelling).unwrap().triple, "x86_64-unknown-linux-gnu");
        }
        for spelling in ["x86_64-w64-mingw32", "x86_64-windows-gnu", "x86_64-windows", "x86_64-w64-windows-gnu"] {
            assert_eq!(Target::find(spelling).unwrap().triple, "x86_64-pc-windows-gnu");
        }
        assert_eq!(Target::find("x86_64-linux-gnu.2.17").unwrap().libc_version.as_deref(), Some("2.17"));
    }

    #[test]
    fn an_unknown_triple_gets_the_list() {
        for spelling in ["", "z80", "x86_64-unknown-linux-gnux32", "i686-w64-mingw32", "x86_64-linux-gnu./.."] {
            assert!(Target::find(spelling).unwrap_err().to_string().contains("x86_64-pc-windows-gnu"));
        }
    }
}
