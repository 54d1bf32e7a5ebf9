//! What accesses say about aliasing, and whether two of them contradict each other.

use gantry_plugin_abi::AccessType;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    Type(AccessType),
    /// `execution` numbers the executions of all scopes.
    Restrict {
        scope: u16,
        execution: u32,
        pointer: u16,
    },
}

impl Claim {
    /// The fact's name in the text of the IR.
    pub fn name(self) -> &'static str {
        match self {
            Claim::Type(_) => "access",
            Claim::Restrict { .. } => "restrict",
        }
    }

    fn excludes(self, other: Claim) -> bool {
        match (self, other) {
            (Claim::Type(a), Claim::Type(b)) => !a.may_alias(b),
            (Claim::Restrict { execution, pointer, .. }, Claim::Restrict { execution: at, pointer: through, .. }) => {
                execution == at && pointer != through
            }
            _ => false,
        }
    }

    fn outdates(self, other: Claim) -> bool {
        match (self, other) {
            (Claim::Restrict { scope, execution, .. }, Claim::Restrict { scope: within, execution: at, .. }) => {
                scope == within && execution != at
            }
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    claim: Claim,
    is_store: bool,
    /// A bit for each byte of the line.
    bytes: u16,
}

/// The claims that have been made about one line of memory.
#[derive(Clone, Default)]
pub struct Claims(SmallVec<[Entry; 2]>);

impl Claims {
    /// Whether an access contradicts an earlier one. Two loads never do.
    pub fn contradict(&self, claim: Claim, is_store: bool, bytes: u16) -> bool {
        let meets = |entry: &&Entry| entry.bytes & bytes != 0 && (is_store || entry.is_store);
        self.0.iter().filter(meets).any(|entry| claim.excludes(entry.claim))
    }

    pub fn add(&mut self, claim: Claim, is_store: bool, bytes: u16) {
        self.0.retain(|entry| !claim.outdates(entry.claim));
        match self.0.iter_mut().find(|entry| entry.claim == claim && entry.is_store == is_store) {
            Some(entry) => entry.bytes |= bytes,
            None => self.0.push(Entry { claim, is_store, bytes }),
        }
    }

    pub fn forget(&mut self, bytes: u16) {
        self.0.iter_mut().for_each(|entry| entry.bytes &= !bytes);
    }
}
