//! Where each function was inlined, as the `site` lines of the others' texts tell.

use super::History;
use rustc_hash::{FxHashMap, FxHashSet};

/// A caller's name, the first of its steps that has the copy, and the call's `FILE:LINE`.
pub(crate) type Caller<'a> = (&'a str, usize, &'a str);

/// By the name of the inlined function.
pub(crate) fn inlined_into<'a>(histories: &[&'a History]) -> FxHashMap<&'a str, Vec<Caller<'a>>> {
    let names: FxHashMap<&str, &str> =
        histories.iter().filter_map(|history| Some((spelled_name(history)?, &*history.name))).collect();
    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for history in histories {
        let mut seen = FxHashSet::default();
        for (step, (_, text)) in history.snapshots.iter().enumerate() {
            let sites = text.lines().take_while(|line| !line.starts_with("block")).filter_map(site);
            for (callee, line) in sites.filter(|&(callee, _)| seen.insert(callee)) {
                if let Some(&callee) = names.get(callee) {
                    callers.entry(callee).or_default().push((&*history.name, step, line));
                }
            }
        }
    }
    callers
}

/// As CLIF writes it, which may be in quotes and with escapes.
fn spelled_name(history: &History) -> Option<&str> {
    let header = history.snapshots.first()?.1.lines().find_map(|line| line.strip_prefix("function "))?;
    let end = if header.starts_with("@\"") { header.find("\"(")? + 1 } else { header.find('(')? };
    Some(&header[..end])
}

/// The callee and the `FILE:LINE` of `;! site N @callee FILE:LINE:COLUMN`.
fn site(line: &str) -> Option<(&str, &str)> {
    let (_, rest) = line.trim_start().strip_prefix(";! site ")?.split_once(' ')?;
    let (callee, position) = rest.rsplit_once(' ')?;
    let (end, _) = position.match_indices(':').nth(1)?;
    Some((callee, &position[..end]))
}
