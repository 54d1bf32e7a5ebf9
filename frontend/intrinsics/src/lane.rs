//! The kinds of lanes, and the pieces of names that stand for them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    pub kind: Kind,
    pub bits: u32,
    /// How the table writes it.
    word: &'static str,
}

impl Lane {
    pub(crate) fn named(word: &'static str) -> Lane {
        let (kind, bits) = match word {
            "ps" | "ss" => (Kind::Single, 32),
            "pd" | "sd" => (Kind::Double, 64),
            "ph" => (Kind::Unsigned, 16),
            _ => {
                let kind = if word.starts_with('u') { Kind::Unsigned } else { Kind::Signed };
                (kind, word[1..].parse().expect("an integer lane's name ends in its bits"))
            }
        };
        Lane { kind, bits, word }
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Single | Kind::Double)
    }

    /// Whether only the lowest lane of a vector takes part.
    pub(crate) fn is_scalar(self) -> bool {
        matches!(self.word, "ss" | "sd")
    }

    /// Whether AVX-512 has it only with its byte and word instructions.
    pub(crate) fn is_narrow(self) -> bool {
        self.bits < 32 && self.is_integer()
    }

    fn is_integer(self) -> bool {
        self.word.starts_with(['i', 'u'])
    }

    /// As in the name of an intrinsic.
    pub(crate) fn suffix(self) -> String {
        if self.is_integer() { format!("ep{}", self.word) } else { self.word.to_owned() }
    }

    /// As in the name of an instruction.
    pub(crate) fn letters(self) -> &'static str {
        if self.is_integer() { ["b", "w", "d", "q"][self.size_index()] } else { self.word }
    }

    pub(crate) fn c_name(self) -> &'static str {
        match self.kind {
            Kind::Signed => ["char", "short", "int", "long long"][self.size_index()],
            Kind::Unsigned => ["unsigned char", "unsigned short", "unsigned", "unsigned long long"][self.size_index()],
            Kind::Single => "float",
            Kind::Double => "double",
        }
    }

    /// The logarithm of its bytes.
    pub fn size_index(self) -> usize {
        (self.bits / 8).ilog2() as usize
    }
}
