//! The notation of the table.
//!
//! A heading such as `[sse2 avx2 + | avx512f | plain mask maskz]` holds for the rows below it. Its parts are:
//!
//! 1. The features of the unmasked forms of 128, 256 and 512 bits. `-` says that the width does not exist, `+` that
//!    it needs what the masked forms do, `,` joins features and `/` parts alternatives.
//! 2. The features of the masked forms, if there are any. `avx512f` becomes `avx512bw` for lanes of 8 and 16 bits,
//!    and below 512 bits `avx512vl` is added, except for scalars. A mask of over 16 bits adds `avx512bw`.
//! 3. The forms, by default `plain mask maskz`. `mask` takes the lanes to keep and a mask first, `maskz` only a mask,
//!    and `mask@N` puts a mask before parameter `N`, for an instruction whose destination is an operand already.
//!    `round` adds to each form of 512 bits or of a scalar one that takes a rounding last.
//!
//! A row has a name, its kinds of lanes (`i8>i16` for a conversion), a signature, an instruction or `-`, and perhaps a
//! plain operation. Both of those take the parameters in order, unless a list follows that names them from `a` on.
//! It may also have `-a`, `~a`, `^a`, `a:b`, a digit, `zeros`, `ones` and `all`, in the order of [`crate::Argument`].
//! A name gets its prefix, as in `_mm256_maskz_`, unless it starts with `_`.
//!
//! | placeholder | stands for |
//! |---|---|
//! | `{t}`, `{f}` | the lanes of the result and of the source, as in `epi8` and `ps` |
//! | `{x}`, `{y}` | the same as an instruction has them, as in `b` and `ps` |
//! | `{n}`, `{m}` | their bits |
//! | `{s}`, `{u}` | `s` or `u` by the sign; `u` or nothing |
//! | `{k}`, `{v}` | `i` or `f`; `si`, `ps` or `pd` |
//! | `{w}`, `{r}` | the width; `_round` in a rounding form |
//!
//! | type | is |
//! |---|---|
//! | `V`, `F` | a vector that holds the lanes of the result, or of the source; `U` is `V` unaligned |
//! | `X`, `Y` | a vector of such lanes that has 128 or 256 bits |
//! | `I`, `S`, `D` | a vector of the full width, of integers, floats or doubles |
//! | `L`, `L..`, `K` | a lane; one for each lane of `V`; a mask of them, unless its bits follow |
//! | `N`, `R` | an immediate; a rounding |
//! | `*T`, `&T` | a pointer for reading, and one for writing |

use crate::Lane;
use crate::variant::Variant;

#[derive(Clone, Copy, Default)]
pub(crate) struct Heading {
    pub by_width: [&'static str; 3],
    pub masked_features: &'static str,
    forms: &'static str,
}

pub(crate) struct Row {
    pub heading: Heading,
    pub name: &'static str,
    /// The longest piece of the name that has no placeholder.
    stem: &'static str,
    lanes: &'static str,
    pub signature: &'static str,
    pub instruction: Option<&'static str>,
    pub plain: Option<&'static str>,
}

pub(crate) fn read(table: &'static str) -> impl Iterator<Item = Row> {
    let mut heading = Heading::default();
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.filter_map(move |line| {
        if line.starts_with('[') {
            heading = Heading::read(line);
            return None;
        }
        Some(Row::read(heading, line))
    })
}

impl Heading {
    fn read(line: &'static str) -> Heading {
        let mut parts = line.trim_matches(['[', ']']).split('|').map(str::trim);
        let mut widths = parts.next().unwrap_or_default().split(' ');
        let by_width = std::array::from_fn(|_| widths.next().expect("a heading has three widths"));
        let masked_features = parts.next().unwrap_or_default();
        let usual_forms = if masked_features.is_empty() { "plain" } else { "plain mask maskz" };
        Heading { by_width, masked_features, forms: parts.next().unwrap_or(usual_forms) }
    }
}

impl Row {
    fn read(heading: Heading, line: &'static str) -> Row {
        let mut words = line.split_whitespace();
        let [name, lanes, signature, instruction] = [(); 4].map(|()| words.next().expect("a row has four columns"));
        let literals = name.split(['{', '}']).step_by(2);
        let stem = literals.max_by_key(|piece| piece.len()).unwrap_or_default();
        let instruction = (instruction != "-").then_some(instruction);
        Row { heading, name, stem, lanes, signature, instruction, plain: words.next() }
    }

    /// A quick test that passes over most rows.
    pub fn may_define(&self, name: &str) -> bool {
        name.contains(self.stem) && (name.starts_with("_mm") || self.name.starts_with('_'))
    }

    pub fn variants(&'static self) -> Vec<Variant> {
        let mut variants = Vec::new();
        let forms = self.heading.forms.split(' ');
        let has_rounding = forms.clone().any(|form| form == "round");
        for lanes in self.lanes.split(',') {
            let (source, lane) = lanes.split_once('>').unwrap_or((lanes, lanes));
            let (source, lane) = (Lane::named(source), Lane::named(lane));
            let widest = if lane.is_scalar() { 128 } else { 512 };
            let widths = [128, 256, 512].into_iter().zip(self.heading.by_width);
            for (width, _) in widths.filter(|&(width, features)| features != "-" && width <= widest) {
                for form in forms.clone().filter(|&form| form != "round") {
                    let variant = Variant { row: self, source, lane, width, form, rounds: false };
                    variants.push(variant);
                    if has_rounding && width == widest {
                        variants.push(Variant { rounds: true, ..variant });
                    }
                }
            }
        }
        variants
    }
}
