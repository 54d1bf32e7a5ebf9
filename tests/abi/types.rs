//! Random C types.

use fastrand::Rng;
use gantry_test_support::Platform;

#[derive(Clone)]
pub struct CType {
    pub name: String,
    /// What to append to an object of this type to name each of its scalars, and the macro that makes its value.
    pub leaves: Vec<(String, &'static str)>,
    /// Whether it can be passed through `...` as it is.
    pub survives_promotion: bool,
    pub is_small_vector: bool,
}

/// Which types a program has.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// All that GCC 12 has.
    Gnu,
    /// `_BitInt`, which only Clang has, among plain types and structs on which Clang agrees with GCC.
    C23,
    /// GCC's types, with many vectors of up to `widest` bytes, on the processor that `option` chooses.
    Wide { widest: u32, option: &'static str },
}

/// Members that take no room.
const EMPTY_MEMBERS: [&str; 5] =
    ["struct {} NAME", "union {} NAME", "int NAME[0]", "float NAME[0]", "struct {} NAME[2]"];
/// Each with its width as a bit-field.
const INTEGERS: [(&str, u32); 10] = [
    ("_Bool", 1),
    ("signed char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long long", 64),
    ("unsigned long long", 64),
    ("__int128", 128),
];
const REALS: [&str; 9] =
    ["float", "float", "float", "double", "double", "double", "long double", "_Float128", "_Float16"];
const COMPLEX: [&str; 5] =
    ["_Complex float", "_Complex double", "_Complex long double", "_Complex int", "_Complex char"];
/// Each with its size.
const LANES: [(&str, u32); 6] = [("char", 1), ("short", 2), ("int", 4), ("long long", 8), ("float", 4), ("double", 8)];

pub struct Types {
    pub random: Rng,
    pub definitions: String,
    pub records: Vec<CType>,
    family: Family,
    platform: Platform,
    defined: usize,
}

fn scalar(name: &str, value: &'static str, survives_promotion: bool) -> CType {
    CType { name: name.to_owned(), leaves: vec![(String::new(), value)], survives_promotion, is_small_vector: false }
}

impl Types {
    pub fn new(seed: u64, family: Family, platform: Platform) -> Types {
        let random = Rng::with_seed(seed);
        Types { random, definitions: String::new(), records: Vec::new(), family, platform, defined: 0 }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn new_name(&mut self) -> String {
        self.defined += 1;
        format!("T{}", self.defined)
    }

    /// A type that is a record with the given chance, in percent.
    pub fn any(&mut self, record_chance: u32) -> CType {
        if !self.records.is_empty() && self.random.u32(..100) < record_chance {
            return self.records[self.random.usize(..self.records.len())].clone();
        }
        if self.family == Family::C23 {
            return self.plain_or_bit_precise();
        }
        if matches!(self.family, Family::Wide { .. }) && self.random.bool() {
            return self.vector();
        }
        match self.random.u32(..20) {
            0..8 => {
                let (name, bits) = self.pick(&INTEGERS);
                scalar(name, "INTEGER", bits >= 32)
            }
            8..16 => {
                let name = self.pick(&REALS);
                scalar(name, "REAL", !matches!(name, "float" | "_Float16"))
            }
            16 => scalar("void *", "POINTER", true),
            17 => scalar(self.pick(&COMPLEX), "COMPLEX", true),
            _ => self.vector(),
        }
    }

    fn plain_or_bit_precise(&mut self) -> CType {
        let any_width = self.random.u32(2..=128);
        let (sign, bits) = (self.pick(&["signed", "unsigned"]), self.pick(&[any_width, any_width, 8, 32, 64, 128]));
        // Clang 19 predates the psABI's rules for the unsigned and the wide ones.
        let (sign, bits) = if self.platform == Platform::Riscv64 { ("signed", bits.min(64)) } else { (sign, bits) };
        match self.random.u32(..8) {
            0 => scalar("int", "INTEGER", true),
            1 | 2 => scalar("float", "REAL", false),
            3 => scalar("double", "REAL", true),
            _ => scalar(&format!("{sign} _BitInt({bits})"), "INTEGER", true),
        }
    }

    /// GCC 12 does not ignore all of them on RISC-V, as the psABI and Clang do. Elsewhere GCC is the reference.
    fn may_have_empty_members(&self) -> bool {
        let follows_clang = matches!(self.platform, Platform::Riscv64 | Platform::Msvc);
        follows_clang == (self.family == Family::C23)
    }

    fn vector(&mut self) -> CType {
        let (name, (lane, lane_size)) = (self.new_name(), self.pick(&LANES));
        let size = match self.family {
            Family::Wide { widest, .. } => self.pick(&[16, 32, widest]),
            _ => self.pick(&[4, 8, 8, 16, 16, 16]).max(lane_size * 2),
        };
        self.definitions += &format!("typedef {lane} {name} __attribute__((vector_size({size})));\n");
        // One lane in each eight bytes is enough to follow a wide one.
        let step = if size > 16 { 8 / lane_size } else { 1 };
        let leaves = (0..size / lane_size).step_by(step as usize).map(|index| (format!("[{index}]"), "REAL")).collect();
        CType { name, leaves, survives_promotion: true, is_small_vector: size < 16 }
    }

    /// Adds a struct or union, mostly a small one, since those travel in registers.
    pub fn add_record(&mut self) {
        let is_plain = self.family == Family::C23;
        let is_union = !is_plain && self.random.u32(..6) == 0;
        let count = self.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 6]);
        let members: Vec<_> = (0..count).map(|index| self.member(&format!("m{index}"))).collect();
        let mut declarations: Vec<String> = members.iter().map(|(declaration, _)| declaration.clone()).collect();
        if self.may_have_empty_members() && self.random.u32(..3) == 0 {
            let empty = self.pick(&EMPTY_MEMBERS).replace("NAME", "empty") + "; ";
            declarations.insert(self.random.usize(..=count), empty);
        }
        let body = declarations.concat();
        let leaves = if is_union {
            members[self.random.usize(..count)].1.clone()
        } else {
            members.into_iter().flat_map(|(_, leaves)| leaves).collect()
        };
        let attribute = self.pick(&["", "", "", "", "", "", "__attribute__((packed))", "__attribute__((aligned(16)))"]);
        let pack = self.pick(&["", "", "", "", "", "", "", "", "1", "2", "4"]);
        let (attribute, pack) = if is_plain { ("", "") } else { (attribute, pack) };
        let (name, keyword) = (self.new_name(), if is_union { "union" } else { "struct" });
        self.definitions +=
            &format!("#pragma pack({pack})\ntypedef {keyword} {attribute} {{ {body}}} {name};\n#pragma pack()\n");
        if leaves.len() <= 24 {
            self.records.push(CType { name, leaves, survives_promotion: true, is_small_vector: false });
        }
    }

    fn member(&mut self, name: &str) -> (String, Vec<(String, &'static str)>) {
        if self.family == Family::Gnu && self.random.u32(..5) == 0 {
            let (ty, bits) = self.pick(&INTEGERS);
            let unnamed = match self.random.u32(..8) {
                0 => format!("{ty} : 0; "),
                1 => format!("{ty} : {}; ", self.random.u32(1..=bits)),
                _ => String::new(),
            };
            return (
                format!("{ty} {name} : {}; {unnamed}", self.random.u32(1..=bits)),
                vec![(format!(".{name}"), "INTEGER")],
            );
        }
        let ty = self.any(15);
        let length = self.pick(&[None, None, None, None, None, Some(1), Some(2), Some(3)]);
        let subscript = |index| format!("[{index}]");
        let elements = length.map_or(vec![String::new()], |length| (0..length).map(subscript).collect());
        let leaves = elements
            .iter()
            .flat_map(|element| ty.leaves.iter().map(move |(path, value)| (format!(".{name}{element}{path}"), *value)));
        (format!("{} {name}{}; ", ty.name, length.map_or(String::new(), subscript)), leaves.collect())
    }
}
