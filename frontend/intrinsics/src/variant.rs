//! One of the intrinsics that a row stands for.

use crate::row::Row;
use crate::{Argument, Intrinsic, Kind, Lane, Recipe, Type};

#[derive(Clone, Copy)]
pub(crate) struct Variant {
    pub row: &'static Row,
    pub source: Lane,
    pub lane: Lane,
    pub width: u32,
    /// As in the heading.
    pub form: &'static str,
    pub rounds: bool,
}

impl Variant {
    pub fn name(&self) -> String {
        if self.row.name.starts_with('_') {
            return self.fill(self.row.name);
        }
        let width = ["_mm_", "_mm256_", "_mm512_"][self.width_index()];
        match self.form.split('@').next() {
            Some("plain") | None => [width, &self.fill(self.row.name)].concat(),
            Some(masking) => [width, masking, "_", &self.fill(self.row.name)].concat(),
        }
    }

    pub fn describe(&self) -> Intrinsic {
        let (result, list) = split_call(self.row.signature);
        let mut parameters: Vec<Type> = match list {
            Some("L..") => vec![Type::Scalar(self.lane); self.lane_count() as usize],
            _ => items(list.unwrap_or_default()).map(|word| self.type_named(word)).collect(),
        };
        parameters.extend(self.rounds.then_some(Type::Rounding));
        let mut intrinsic = Intrinsic {
            name: self.name(),
            result: self.type_named(result),
            features: self.features(),
            lane: self.lane,
            source: self.source,
            plain: self.row.plain.filter(|_| !self.rounds).map(|text| self.recipe(text, &parameters)),
            instruction: self.row.instruction.map(|text| self.instruction(text, &parameters)),
            parameters,
        };
        if self.form != "plain" {
            self.add_mask(&mut intrinsic);
        }
        intrinsic
    }

    fn width_index(&self) -> usize {
        (self.width / 256) as usize
    }

    fn lane_count(&self) -> u32 {
        self.width / self.lane.bits.max(self.source.bits)
    }

    fn fill(&self, pattern: &str) -> String {
        let (lane, is_unsigned) = (self.lane, self.lane.kind == Kind::Unsigned);
        let mut text = String::new();
        for (index, piece) in pattern.split(['{', '}']).enumerate() {
            match piece {
                _ if index % 2 == 0 => text += piece,
                "t" => text += &lane.suffix(),
                "f" => text += &self.source.suffix(),
                "x" => text += lane.letters(),
                "y" => text += self.source.letters(),
                "n" => text += &lane.bits.to_string(),
                "m" => text += &self.source.bits.to_string(),
                "s" => text += if is_unsigned { "u" } else { "s" },
                "u" => text += if is_unsigned { "u" } else { "" },
                "k" => text += if lane.is_float() { "f" } else { "i" },
                "v" => text += if lane.is_float() { lane.letters() } else { "si" },
                "w" => text += &self.width.to_string(),
                "r" => text += if self.rounds { "_round" } else { "" },
                _ => unreachable!("'{piece}' is not a placeholder"),
            }
        }
        text
    }

    fn type_named(&self, word: &str) -> Type {
        let vector = |kind, bits: u32| Type::Vector { kind, bits: bits.max(128), is_aligned: true };
        let scalar = |word| Type::Scalar(Lane::named(word));
        if let Some(pointee) = word.strip_prefix(['*', '&']) {
            return Type::Pointer { to: Box::new(self.type_named(pointee)), is_const: word.starts_with('*') };
        }
        match word {
            "V" => vector(self.lane.kind, self.lane_count() * self.lane.bits),
            "F" => vector(self.source.kind, self.lane_count() * self.source.bits),
            "U" => Type::Vector { kind: self.lane.kind, bits: self.width, is_aligned: false },
            "X" => vector(self.lane.kind, 128),
            "Y" => vector(self.lane.kind, 256),
            "I" => vector(Kind::Signed, self.width),
            "S" => vector(Kind::Single, self.width),
            "D" => vector(Kind::Double, self.width),
            "L" => Type::Scalar(self.lane),
            "K" => Type::Mask(self.lane_count().max(8)),
            "N" => Type::Immediate,
            "R" => Type::Rounding,
            "void" => Type::Void,
            "K8" => Type::Mask(8),
            "K16" => Type::Mask(16),
            "int" => scalar("i32"),
            "uint" => scalar("u32"),
            "llong" => scalar("i64"),
            "ullong" => scalar("u64"),
            _ => unreachable!("'{word}' is not a type"),
        }
    }

    fn features(&self) -> Vec<Vec<&'static str>> {
        let unmasked = self.row.heading.by_width[self.width_index()];
        if unmasked != "+" && self.form == "plain" && !self.rounds {
            return unmasked.split('/').map(|list| items(list).collect()).collect();
        }
        // A conversion needs the byte and word instructions only if both of its sides do.
        let is_narrow = self.lane.is_narrow() && self.source.is_narrow();
        let for_lanes = |feature| if feature == "avx512f" && is_narrow { "avx512bw" } else { feature };
        let mut features: Vec<_> = items(self.row.heading.masked_features).map(for_lanes).collect();
        let has_mask = self.form != "plain" || self.row.signature.contains('K');
        if has_mask && self.lane_count() > 16 && !features.contains(&"avx512bw") {
            features.push("avx512bw");
        }
        if self.width < 512 && !self.lane.is_scalar() {
            features.push("avx512vl");
        }
        vec![features]
    }

    fn recipe(&self, text: &str, parameters: &[Type]) -> Recipe {
        let (name, list) = split_call(text);
        let mut arguments: Vec<Argument> = match list {
            Some(list) => items(list).map(argument_named).collect(),
            None => (0..parameters.len() - usize::from(self.rounds)).map(Argument::Parameter).collect(),
        };
        arguments.extend(self.rounds.then(|| Argument::Parameter(parameters.len() - 1)));
        Recipe { name: self.fill(name), arguments }
    }

    fn instruction(&self, text: &str, parameters: &[Type]) -> Recipe {
        let mut recipe = self.recipe(text, parameters);
        let is_literal = |argument: &Argument| matches!(argument, Argument::Number(_));
        if parameters.contains(&Type::Immediate) || recipe.arguments.iter().any(is_literal) {
            recipe.name += ".imm";
        }
        if parameters.contains(&Type::Rounding) {
            recipe.name += ".round";
        }
        recipe
    }

    fn add_mask(&self, intrinsic: &mut Intrinsic) {
        // The extraction of a part is masked by the part's lanes.
        let masked_lanes = match intrinsic.result {
            Type::Vector { bits, .. } => self.lane_count().min(bits / self.lane.bits),
            _ => self.lane_count(),
        };
        let (mask, kept) = (Type::Mask(masked_lanes.max(8)), intrinsic.result.clone());
        let (position, added) = match self.form.split_once('@') {
            Some((_, position)) => (position.parse().expect("a number follows '@'"), vec![mask]),
            None if self.form == "maskz" => (0, vec![mask]),
            None => (0, vec![kept, mask]),
        };
        let inserted = position..position + added.len();
        intrinsic.parameters.splice(position..position, added);

        if intrinsic.instruction.is_some() {
            intrinsic.plain = None;
        }
        let instruction = intrinsic.instruction.get_or_insert_with(|| Recipe {
            name: format!("movdqu{}", self.lane.bits),
            arguments: vec![Argument::Plain],
        });
        let moved = |index: usize| if index >= position { index + inserted.len() } else { index };
        let of_plain = intrinsic.plain.iter_mut().flat_map(|plain| &mut plain.arguments);
        for argument in instruction.arguments.iter_mut().chain(of_plain) {
            match argument {
                Argument::Parameter(index) | Argument::Lowest(index) => *index = moved(*index),
                Argument::Fields(low, high) => (*low, *high) = (moved(*low), moved(*high)),
                _ => {}
            }
        }
        instruction.name += if self.form == "maskz" { ".maskz" } else { ".mask" };
        instruction.arguments.splice(0..0, inserted.rev().map(Argument::Parameter));
    }
}

/// The text before the parentheses, and that within them.
fn split_call(text: &str) -> (&str, Option<&str>) {
    text.split_once('(').map_or((text, None), |(name, list)| (name, Some(list.trim_end_matches(')'))))
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|item| !item.is_empty())
}

fn argument_named(word: &str) -> Argument {
    let number = |letter: &u8| usize::from(letter - b'a');
    match word.as_bytes() {
        b"zeros" => Argument::Zeros,
        b"ones" => Argument::Ones,
        b"all" => Argument::AllLanes,
        [digit @ b'0'..=b'9'] => Argument::Number(digit - b'0'),
        [letter] => Argument::Parameter(number(letter)),
        [b'-', letter] => Argument::Negated(number(letter)),
        [b'^', letter] => Argument::Lowest(number(letter)),
        [b'~', letter] => Argument::Inverted(number(letter)),
        [low, b':', high] => Argument::Fields(number(low), number(high)),
        _ => unreachable!("'{word}' is not an argument"),
    }
}
