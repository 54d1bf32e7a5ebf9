//! The rules that give each global symbol its one definition: which of two wins, and which members an archive supplies.

use crate::archive::{Archive, ArchiveId, Member};
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A definition gives way to a stronger one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Undefined,
    /// In a shared library.
    Imported,
    Weak,
    Common,
    Strong,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    KeepOld,
    TakeNew,
    /// The symbol gets the larger size and the larger alignment.
    MergeCommons,
    Duplicate,
}

pub fn contest(old: Strength, new: Strength) -> Outcome {
    match (old, new) {
        (Strength::Strong, Strength::Strong) => Outcome::Duplicate,
        (Strength::Common, Strength::Common) => Outcome::MergeCommons,
        _ if new > old => Outcome::TakeNew,
        _ => Outcome::KeepOld,
    }
}

/// What a wanted symbol still asks of an archive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    Definition,
    /// It is common, and takes only a member that gives it a value.
    Value,
}

/// A link that is reading its inputs.
pub trait Resolver<'a> {
    fn archive(&mut self, archive: ArchiveId) -> &mut Archive<'a>;

    /// An entry of the list of symbols that were wanted, which only grows.
    fn wanted(&self, index: usize) -> Option<(&'a [u8], Need)>;

    fn gives_value(&self, member: &Member<'a>, name: &[u8]) -> bool;

    /// `cause` is the entry of the wanted symbol.
    fn load_member(&mut self, archive: ArchiveId, member: Member<'a>, cause: usize) -> Result<()>;
}

/// Loads the members that define wanted symbols, and returns whether there were any.
///
/// GNU ld goes through the index again and again until a round adds nothing. This takes the same members in the same
/// order, but visits only the entries that are wanted, so that a long chain of members does not take quadratic time.
pub fn search_archive<'a>(link: &mut impl Resolver<'a>, archive: ArchiveId) -> Result<bool> {
    link.archive(archive).check_index()?;
    let mut queue = BinaryHeap::new();
    let (mut round, mut place) = (0, 0);
    let mut seen = link.archive(archive).wants_seen;
    let mut has_loaded = false;
    loop {
        while let Some((name, need)) = link.wanted(seen) {
            if need != Need::Nothing
                && let Some(found) = link.archive(archive).find(name, place)
            {
                let its_round = if found < place { round + 1 } else { round };
                queue.push(Reverse((its_round, found, seen)));
            }
            seen += 1;
        }
        let Some(Reverse((next_round, next_place, cause))) = queue.pop() else { break };
        (round, place) = (next_round, next_place);
        let Some((name, need @ (Need::Definition | Need::Value))) = link.wanted(cause) else { continue };
        let member = link.archive(archive).member_at(place)?;
        let serves = need == Need::Definition || link.gives_value(&member, name);
        if serves && link.archive(archive).take(&member) {
            link.load_member(archive, member, cause)?;
            has_loaded = true;
        }
    }
    link.archive(archive).wants_seen = seen;
    Ok(has_loaded)
}
