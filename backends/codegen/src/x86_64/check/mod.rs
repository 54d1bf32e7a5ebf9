//! Checks of a listing. `verify` knows what every listing must satisfy, and `meaning` what its instructions mean to the
//! proof of an allocation. `--verify-each` runs both; the alignment is always checked.

mod meaning;
mod verify;

pub use verify::check_alignment;

use super::inst::Inst;
use super::listing::Listing;
use crate::listing::Watched;
use crate::proof::Flaw;
use crate::unit::Unit;

impl Watched for Listing {
    fn print(&self, unit: &Unit) -> String {
        self.text(unit.object)
    }

    fn print_inst(&self, inst: &Inst, unit: &Unit) -> String {
        inst.text(unit.object)
    }

    fn verify(&self) -> Result<(), Flaw> {
        verify::verify(self)
    }

    #[cfg(test)]
    fn sabotage(&mut self, step: &str) {
        super::tests::sabotage(step, self);
    }
}
