//! Makes up inputs. Each comes from one seed of a *tape*, so a search can vary one and keep those before it.

use super::hints::{Hint, Role};
use crate::memory::{Kind, Region};
use crate::operations::Format;
use crate::word::{Word, join, ones};
use fastrand::Rng;
use gantry_plugin_abi::{Symbol, Type};

const SPECIAL_FLOATS: [f64; 4] = [-0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
const EDGE_FLOATS: [f64; 12] = [
    f64::MAX,
    f64::MIN_POSITIVE,
    5e-324,
    f32::MAX as f64,
    1e-45,
    0.1,
    -1.0 / 3.0,
    1e16,
    -1e16,
    16_777_217.0,
    2_147_483_648.0,
    1.0 + f64::EPSILON,
];

pub type Tape = Vec<u64>;

pub struct Chooser<'a> {
    pub tape: Tape,
    /// How many seeds of the tape the run has used.
    pub used: usize,
    /// Makes the tape longer.
    source: Rng,
    /// In percent: how often a number is an extreme one, and how often a pointer leads to memory that another does too.
    wildness: u32,
    overlap: u32,
    /// Whether only those floating-point numbers are of use whose sums are exact.
    wants_exact_floats: bool,
    /// The variables that a pointer from outside may lead to.
    variables: &'a [Symbol],
    /// Those in the code that the pass has changed.
    constants: &'a [i64],
    numbers: Vec<u128>,
    pointers: Vec<u64>,
    objects: u32,
}

impl<'a> Chooser<'a> {
    pub fn new(
        tape: Tape,
        seed: u64,
        variables: &'a [Symbol],
        constants: &'a [i64],
        wants_exact_floats: bool,
    ) -> Chooser<'a> {
        let mut chooser = Chooser {
            tape,
            used: 0,
            source: Rng::with_seed(seed),
            wildness: 0,
            overlap: 0,
            wants_exact_floats,
            variables,
            constants,
            numbers: Vec::new(),
            pointers: Vec::new(),
            objects: 0,
        };
        let mut random = chooser.next();
        chooser.wildness = pick(&mut random, &[0, 3, 15, 40, 80]);
        chooser.overlap = pick(&mut random, &[0, 0, 15, 60]);
        chooser
    }

    fn next(&mut self) -> Rng {
        if self.used == self.tape.len() {
            self.tape.push(self.source.u64(..));
        }
        self.used += 1;
        Rng::with_seed(self.tape[self.used - 1])
    }

    /// Whether something happens that should one time in so many.
    pub fn happens(&mut self, one_in: u32) -> bool {
        self.next().u32(..one_in) == 0
    }

    pub fn new_object(&mut self, kind: Kind) -> u64 {
        self.objects += 1;
        Region { kind, index: self.objects }.address(0)
    }

    /// A value of at most 16 bytes, or the first 16 of a wider one.
    pub fn choose(&mut self, ty: Type, hint: &Hint) -> u128 {
        let mut random = self.next();
        if !ty.is_vector() {
            return self.scalar(&mut random, ty, hint) & ones(ty.bits());
        }
        let count = ty.lanes().min(128 / ty.lane().bits());
        let hint = Hint { role: Role::Number, ..Hint::default() };
        join((0..count).map(|_| Word::known(self.scalar(&mut random, ty.lane(), &hint))), ty)[0].bits
    }

    fn scalar(&mut self, random: &mut Rng, ty: Type, hint: &Hint) -> u128 {
        if ty.is_float() {
            let format = if ty == Type::F128 && hint.role == Role::X87 { Format::X87 } else { Format::of(ty) };
            return format.encode(self.float(random));
        }
        let may_point = ty == Type::I64 && hint.role != Role::Number;
        if !hint.wishes.is_empty() && chance(random, if may_point { 25 } else { 50 }) {
            let wish = pick(random, &hint.wishes);
            return wish.first.wrapping_add(wish.step.wrapping_mul(random.u32(..wish.count).into())) as u128;
        }
        if may_point && chance(random, if hint.role == Role::Pointer { 99 } else { 55 }) {
            return self.pointer(random).into();
        }
        let number = self.integer(random, ty.bits());
        self.numbers.push(number);
        number
    }

    fn integer(&self, random: &mut Rng, width: u32) -> u128 {
        if !self.constants.is_empty() && chance(random, self.wildness / 3) {
            let constant = i128::from(pick(random, self.constants));
            let (least, all) = (1 << (width - 1), -1);
            // The constant, or what it takes to the edge of the signed or unsigned range.
            let near = pick(random, &[constant, constant, -constant, constant ^ least, constant ^ all ^ least]);
            return near.wrapping_add(pick(random, &[0, 0, 1, -1])) as u128;
        }
        if chance(random, self.wildness) {
            let power = 1u128 << pick(random, &[7, 8, 15, 16, 31, 32, 63, width - 1]).min(width - 1);
            return match random.u32(..8) {
                0 | 1 => random.u128(..),
                2 => random.u128(..) >> random.u32(..128),
                3 => 1 << random.u32(..width),
                4 => u128::MAX - random.u128(..3),
                5 => (1u128 << (width - 1)).wrapping_sub(random.u128(..2)),
                _ => power.wrapping_add_signed(random.i128(-2..=1)),
            };
        }
        match random.u32(..20) {
            0..=1 => 0,
            2..=9 => random.u128(1..6),
            10..=13 => random.u128(6..20),
            14..=15 => random.u128(20..80),
            16 => random.u128(80..300),
            17 if self.wildness > 0 => random.i128(-9..0) as u128,
            _ if self.numbers.is_empty() => 1,
            _ => pick(random, &self.numbers),
        }
    }

    fn float(&self, random: &mut Rng) -> f64 {
        if self.wants_exact_floats || !chance(random, self.wildness) {
            // Tenths and sevenths show any change in rounding.
            let is_exact = self.wants_exact_floats || self.wildness == 0;
            let divisors = if is_exact { [1.0, 1.0, 1.0, 2.0] } else { [1.0, 2.0, 7.0, 10.0] };
            return f64::from(random.i32(-6..=12)) / pick(random, &divisors);
        }
        match random.u32(..3) {
            0 => pick(random, &SPECIAL_FLOATS),
            1 => pick(random, &EDGE_FLOATS),
            _ => (random.f64() - 0.5) * pick(random, &[1.0, 1e3, 1e12]),
        }
    }

    fn pointer(&mut self, random: &mut Rng) -> u64 {
        let pointer = if !self.variables.is_empty() && chance(random, self.overlap / 2) {
            Region::of_symbol(pick(random, self.variables)).address(0)
        } else if !self.pointers.is_empty() && chance(random, self.overlap) {
            let distance = pick(random, &[0, 0, 1, 1, -1, 2, 3, -4, 5, 9, 40]) * pick(random, &[1, 4, 4, 8, 8, 16]);
            pick(random, &self.pointers).wrapping_add_signed(distance)
        } else {
            self.new_object(Kind::Outside)
        };
        self.pointers.push(pointer);
        pointer
    }
}

fn chance(random: &mut Rng, percent: u32) -> bool {
    random.u32(..100) < percent
}

/// `Rng::usize` would depend on the host.
fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.u32(..items.len() as u32) as usize]
}
