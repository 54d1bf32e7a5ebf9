//! One of the intrinsics that a row stands for.

use super::row::Row;
use super::{Expression, Instruction, Intrinsic, Kind, Lane, Meaning, Type, split_call};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Double,
    Quad,
    Scalar,
    NarrowingHigh,
}

#[derive(Clone, Copy)]
pub(super) struct Variant {
    pub row: &'static Row,
    pub form: Form,
    pub lane: Lane,
    pub other: Lane,
    /// Those of the vector that `{l}` takes a lane from.
    pub source_bits: u32,
    /// What `{k}` stands for.
    pub count: u32,
}

impl Form {
    pub fn named(letter: char) -> Form {
        match letter {
            'd' => Form::Double,
            'q' => Form::Quad,
            's' => Form::Scalar,
            'h' => Form::NarrowingHigh,
            _ => unreachable!("'{letter}' is not a form"),
        }
    }
}

impl Variant {
    pub fn name(&self) -> String {
        self.fill(&self.row.name)
    }

    pub fn describe(&self) -> Intrinsic {
        let signature = self.fill(&self.row.signature);
        let (result, words) = split_call(&signature);
        let result = self.type_named(result, None);
        let mut parameters = Vec::new();
        if self.form == Form::NarrowingHigh {
            parameters.extend(result.lane().map(|lane| Type::Vector { lane, bits: 64 }));
        }
        for word in words.expect("a signature has parameters") {
            parameters.push(self.type_named(word, parameters.last()));
        }
        Intrinsic {
            name: self.name(),
            features: self.features(&result, &parameters),
            lane: self.lane,
            plain: self.row.plain.as_ref().map(|name| self.fill(name)),
            meaning: self.row.meaning.as_ref().map(|text| self.meaning(text, &result, &parameters)),
            result,
            parameters,
        }
    }

    fn meaning(&self, pattern: &str, result: &Type, parameters: &[Type]) -> Meaning {
        let text = self.fill(pattern);
        if text.starts_with(['v', '_']) {
            return Meaning::Composed(Expression::read(&text));
        }
        let mut instruction = Instruction::read(&text, self.form == Form::NarrowingHigh, result, parameters);
        if self.form == Form::Double && pattern.contains("{2}") {
            instruction.allow_high_halves(result, parameters);
        }
        Meaning::Instruction(instruction)
    }

    fn features(&self, result: &Type, parameters: &[Type]) -> Vec<&'static str> {
        let has_lane = |name| parameters.iter().chain([result]).filter_map(Type::lane).any(|it| it.suffix() == name);
        let needed = |word: &'static str| match word.split_once(':') {
            Some((lane, feature)) => has_lane(lane).then_some(feature),
            None => Some(word),
        };
        self.row.features.split(' ').filter_map(needed).collect()
    }

    fn fill(&self, pattern: &str) -> String {
        let is_full = matches!(self.form, Form::Quad | Form::NarrowingHigh);
        let if_full = |text| if is_full { text } else { "" };
        let scalar_letter = if self.form == Form::Scalar { self.lane.letter() } else { "" };
        let mut text = String::new();
        for (index, piece) in pattern.split(['{', '}']).enumerate() {
            match piece {
                _ if index % 2 == 0 => text += piece,
                _ if let Some(changes) = piece.strip_prefix('t') => text += &self.changed_lane(changes).suffix(),
                "q" => text += if is_full { "q" } else { scalar_letter },
                "b" => text += scalar_letter,
                "h" => text += if_full("_high"),
                "2" => text += if_full("2"),
                "l" => text += if self.source_bits == 64 { "_lane" } else { "_laneq" },
                "k" => text += &self.count.to_string(),
                "s" | "f" if self.lane.is_float() => text += "f",
                "s" => text += if self.lane.kind == Kind::Signed { "s" } else { "u" },
                "f" => {}
                "B" => text += if is_full { "16b" } else { "8b" },
                "g" => text += if self.lane.bits == 64 { "x" } else { "w" },
                "y" => text += &(self.lane.bits / 8).to_string(),
                _ => unreachable!("'{piece}' is not a placeholder"),
            }
        }
        text
    }

    fn changed_lane(&self, changes: &str) -> Lane {
        changes.chars().fold(self.lane, |lane, letter| if letter == 'o' { self.other } else { lane.changed(letter) })
    }

    fn type_named(&self, word: &str, previous: Option<&Type>) -> Type {
        match word {
            "void" => return Type::Void,
            "*E" | "&E" => return Type::Pointer { to: self.lane, is_const: word == "*E" },
            _ => {}
        }
        let letters = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let number: Option<u32> = word[letters.len()..].parse().ok();
        let (shape, changes) = letters.split_at(1);
        let lane = self.changed_lane(changes);
        let bits = match (shape, self.form) {
            ("I", _) => {
                let lanes = previous.expect("an index follows its vector").lane_count();
                return Type::Immediate(0..=lanes / number.unwrap_or(1) - 1);
            }
            ("N", _) => return Type::Immediate(0..=lane.bits - 1),
            ("M", _) => return Type::Immediate(0..=lane.bits),
            ("R", _) => return Type::Immediate(1..=lane.bits),
            ("E", _) | ("V" | "W", Form::Scalar) => return Type::Scalar(lane),
            _ if lane.bits == 128 => return Type::Scalar(lane),
            ("D", _) | ("V", Form::Double) => 64,
            ("Q" | "V" | "W", _) => 128,
            ("L", _) => self.source_bits,
            _ => unreachable!("'{word}' is not a type"),
        };
        number.map_or(Type::Vector { lane, bits }, |count| Type::List { lane, bits, count })
    }
}
