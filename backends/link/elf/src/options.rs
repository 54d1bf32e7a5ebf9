//! GNU ld's command line, as libwild takes it.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::Path;

/// GNU ld's options that change only its own messages, speed or packing, and that libwild does not know or warns of.
/// One that ends in `=` may have any value.
const WITHOUT_EFFECT: &str = "--warn-common --warn-once --no-warn-execstack --warn-execstack --no-warn-rwx-segments \
    --warn-shared-textrel --no-warn-mismatch --no-warn-search-mismatch --no-keep-memory --reduce-memory-overheads \
    --sort-common= --hash-size= --orphan-handling=place --verbose --cref --print-gc-sections --print-memory-usage -x \
    --discard-all";

/// Keywords of `-z` that ask for what libwild always does, or that only tune GNU ld's layout.
const KEYWORDS_WITHOUT_EFFECT: &str = "text separate-code noseparate-code combreloc nocombreloc common-page-size=";

const OTHER_SPELLINGS: [(&[&str], &str); 3] = [
    (&["-dn", "-non_shared"], "-Bstatic"),
    (&["-dy", "-call_shared"], "-Bdynamic"),
    // libwild expects a value, and would take the next input for it.
    (&["-t", "--trace"], "--trace=all"),
];

pub(crate) fn translate(arguments: &[OsString]) -> Result<Vec<&str>> {
    // GNU ld keeps unused sections unless it is asked. A mapped output would turn a full disk into a signal.
    let mut line = vec!["ld", "-flavor", "gnu", "--no-gc-sections", "--no-mmap-output-file"];
    for argument in arguments {
        // A temporary file's absolute path may be other than UTF-8 only through the working folder's name.
        let relative = || Path::new(argument).strip_prefix(std::env::current_dir().ok()?).ok()?.to_str();
        let text = argument
            .to_str()
            .or_else(relative)
            .with_context(|| format!("the ELF linker needs UTF-8, which {argument:?} is not"))?;
        if line.last() == Some(&"-z") && is_among(KEYWORDS_WITHOUT_EFFECT, text) {
            line.pop();
        } else if !is_among(WITHOUT_EFFECT, text) {
            line.push(OTHER_SPELLINGS.iter().find(|(names, _)| names.contains(&text)).map_or(text, |(_, own)| own));
        }
    }
    // A program's own references are all resolved by the link, so only a library can tell the difference.
    ensure!(
        !(line.contains(&"-shared") && asks_for_lazy_binding(&line)),
        "the built-in linker has no '-z lazy': it binds every symbol when the file is loaded; use -fuse-ld=bfd"
    );
    Ok(line)
}

fn is_among(list: &str, text: &str) -> bool {
    list.split_whitespace().any(|known| text == known || (known.ends_with('=') && text.starts_with(known)))
}

fn asks_for_lazy_binding(line: &[&str]) -> bool {
    let keywords =
        line.windows(2).filter_map(|pair| if pair[0] == "-z" { Some(pair[1]) } else { pair[1].strip_prefix("-z") });
    keywords.rev().find(|keyword| matches!(*keyword, "lazy" | "now")) == Some("lazy")
}
