//! `--pass-report`: one page that holds its data as JSON, and draws only the function that is being looked at.

use super::{Assembly, History, Record, callers};
use serde_json::{Value, json};
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

const PAGE: &str = include_str!("../page/page.html");
const STYLE: &str = include_str!("../page/style.css");
const SCRIPTS: [&str; 6] = [
    include_str!("../page/graph.js"),
    include_str!("../page/pane.js"),
    include_str!("../page/remarks.js"),
    include_str!("../page/steps.js"),
    include_str!("../page/dividers.js"),
    include_str!("../page/page.js"),
];

/// A diff that takes longer to find is given in a coarser form.
const DIFF_TIME: Duration = Duration::from_millis(500);
/// The source that is shown around the lines that the IR names.
const CONTEXT_LINES: u32 = 3;
const LONGEST_GAP_SHOWN: u32 = 15;

impl Record {
    /// The assembly may be empty.
    pub fn html(&self, assembly: &Assembly) -> String {
        let kept = self.kept();
        let histories: Vec<&History> = kept.history.values().collect();
        let code = assembly.split(&histories.iter().map(|history| &*history.name).collect(), &kept.files);
        let callers = callers::inlined_into(&histories);
        let mut shown_lines = BTreeMap::<u32, BTreeSet<u32>>::new();
        let functions: Vec<Value> = (histories.iter())
            .map(|history| {
                let ranges = source_ranges(history);
                ranges
                    .iter()
                    .for_each(|&(file, first, last)| shown_lines.entry(file).or_default().extend(first..=last));
                json!({
                    "name": history.name,
                    "source": ranges,
                    "steps": steps(history),
                    "remarks": history.remarks,
                    "callers": callers.get(&*history.name).map_or(&[][..], Vec::as_slice),
                    "assembly": code.get(&*history.name),
                })
            })
            .collect();
        let files: Vec<Value> = (kept.files.iter().zip(0..))
            .map(|(path, file)| json!({ "path": path, "lines": shown_lines.get(&file).map(|lines| source_lines(path, lines)) }))
            .collect();
        // With no '<' in it, nothing in the user's text can end the script element.
        let data = json!({ "title": kept.source_name, "files": files, "functions": functions })
            .to_string()
            .replace('<', "\\u003c");
        PAGE.replacen("/*style*/", STYLE, 1).replacen("/*script*/", &SCRIPTS.concat(), 1).replacen("/*data*/", &data, 1)
    }
}

/// Each snapshot as edits to the one before: at a line of that one, how many lines go and which come.
fn steps(history: &History) -> Vec<Value> {
    let mut earlier = Vec::new();
    let step = |pass: &str, earlier: &[&str], lines: &[&str]| {
        let changes =
            capture_diff_slices_deadline(Algorithm::Patience, earlier, lines, Some(Instant::now() + DIFF_TIME));
        let changes = changes.iter().filter(|change| !matches!(change, DiffOp::Equal { .. }));
        let mut shift = 0;
        let edits = changes.map(|change| {
            let (old, new) = (change.old_range(), change.new_range());
            let at = if old.is_empty() { new.start as isize - shift } else { old.start as isize };
            shift += new.len() as isize - old.len() as isize;
            json!([at, old.len(), lines[new]])
        });
        json!({ "pass": pass, "edits": edits.collect::<Vec<_>>() })
    };
    (history.snapshots.iter())
        .map(|(pass, text)| {
            let lines: Vec<&str> = text.lines().collect();
            let described = step(pass, &earlier, &lines);
            earlier = lines;
            described
        })
        .collect()
}

/// The file, first line and last line of each stretch of source that the function's IR names, its own first.
fn source_ranges(history: &History) -> Vec<(u32, u32, u32)> {
    let position = |after: &str| {
        let mut numbers = after.split(':').map(str::parse::<u32>);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    let named = history.snapshots.iter().flat_map(|(_, text)| text.split(" at=").skip(1).filter_map(position));
    let mut ranges: Vec<(u32, u32, u32)> = Vec::new();
    for (file, line) in named.chain(history.declared).collect::<BTreeSet<_>>() {
        let is_start = history.declared == Some((file, line));
        match ranges.last_mut() {
            Some((same, _, last)) if *same == file && line <= last.saturating_add(LONGEST_GAP_SHOWN) && !is_start => {
                *last = line
            }
            _ => ranges.push((file, line, line)),
        }
    }
    ranges.sort_by_key(|&(file, first, _)| history.declared != Some((file, first)));
    let widen = |(file, first, last): (u32, u32, u32)| {
        let before = if history.declared == Some((file, first)) { 0 } else { CONTEXT_LINES };
        (file, first.saturating_sub(before).max(1), last.saturating_add(CONTEXT_LINES))
    };
    ranges.into_iter().map(widen).collect()
}

/// A source that cannot be read has no lines.
fn source_lines(path: &str, wanted: &BTreeSet<u32>) -> BTreeMap<String, String> {
    let mut bytes = Vec::new();
    if let Some(file) = std::fs::File::open(path).ok().filter(|file| file.metadata().is_ok_and(|found| found.is_file()))
    {
        let mut decoded =
            encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let _ = std::io::Read::read_to_end(&mut decoded, &mut bytes);
    }
    let text = String::from_utf8_lossy(&bytes);
    let lines = (1..).zip(text.lines()).filter(|(number, _)| wanted.contains(number));
    lines.map(|(number, line)| (number.to_string(), line.to_owned())).collect()
}
