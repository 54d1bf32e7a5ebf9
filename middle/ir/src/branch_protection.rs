//! What `-mbranch-protection=` and its attribute ask of AArch64 code.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BranchProtection {
    /// `bti`: whether an indirect branch may land only where an instruction allows it.
    pub marks_targets: bool,
    /// `pac-ret`: whether a function signs a return address that it saves.
    pub signs_returns: bool,
    /// `leaf`: whether it also signs one that stays in its register.
    pub signs_in_leaves: bool,
    /// `b-key`
    pub uses_b_key: bool,
}

impl BranchProtection {
    /// As `__ARM_FEATURE_PAC_DEFAULT` has them.
    pub fn signing_bits(self) -> u8 {
        let key = if self.uses_b_key { 2 } else { 1 };
        if self.signs_returns { key | u8::from(self.signs_in_leaves) << 2 } else { 0 }
    }
}

impl FromStr for BranchProtection {
    type Err = String;

    fn from_str(text: &str) -> Result<BranchProtection, String> {
        let mut found = BranchProtection::default();
        let mut follows_signing = false;
        for word in text.split('+') {
            match word {
                "none" if word == text => {}
                "standard" if word == text => (found.marks_targets, found.signs_returns) = (true, true),
                "bti" => found.marks_targets = true,
                "pac-ret" => found.signs_returns = true,
                "leaf" if follows_signing => found.signs_in_leaves = true,
                "b-key" if follows_signing => found.uses_b_key = true,
                _ => {
                    let choices = "none, standard, or bti and pac-ret[+leaf][+b-key] joined by +";
                    return Err(format!("'{text}' is no branch protection; expected {choices}"));
                }
            }
            follows_signing = word != "bti";
        }
        Ok(found)
    }
}

impl fmt::Display for BranchProtection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            ("bti", self.marks_targets),
            ("pac-ret", self.signs_returns),
            ("leaf", self.signs_returns && self.signs_in_leaves),
            ("b-key", self.signs_returns && self.uses_b_key),
        ];
        let words: Vec<&str> = parts.into_iter().filter_map(|(word, holds)| holds.then_some(word)).collect();
        if words.is_empty() { out.write_str("none") } else { out.write_str(&words.join("+")) }
    }
}
