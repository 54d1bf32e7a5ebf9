//! The editions of C that `-std=` chooses among.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edition {
    C89,
    /// C89 with its first amendment, which brought digraphs.
    C94,
    C99,
    C11,
    C17,
    C23,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standard {
    pub edition: Edition,
    /// Whether the extensions that conflict with ISO C are on, as in `gnu17`.
    pub gnu: bool,
}

impl Default for Standard {
    fn default() -> Standard {
        Standard { edition: Edition::C17, gnu: true }
    }
}

impl Standard {
    /// Reads the value of `-std=`.
    pub fn parse(name: &str) -> Option<Standard> {
        let (year, gnu) = match name.strip_prefix("gnu") {
            Some(year) => (year, true),
            None => (name.strip_prefix('c').or_else(|| name.strip_prefix("iso9899:"))?, false),
        };
        let edition = match year {
            "89" | "90" | "1990" => Edition::C89,
            "199409" => Edition::C94,
            "99" | "9x" | "1999" | "199x" => Edition::C99,
            "11" | "1x" | "2011" => Edition::C11,
            "17" | "18" | "2017" | "2018" => Edition::C17,
            "23" | "2x" | "2024" => Edition::C23,
            _ => return None,
        };
        Some(Standard { edition, gnu })
    }

    /// Whether a feature that `edition` brought is there, by that edition or as a GNU extension.
    pub fn allows(self, edition: Edition) -> bool {
        self.gnu || self.edition >= edition
    }

    /// The value of `__STDC_VERSION__`.
    pub(crate) fn version(self) -> Option<&'static str> {
        Some(match self.edition {
            Edition::C89 => return None,
            Edition::C94 => "199409L",
            Edition::C99 => "199901L",
            Edition::C11 => "201112L",
            Edition::C17 => "201710L",
            Edition::C23 => "202311L",
        })
    }
}
