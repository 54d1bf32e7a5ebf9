//! The vector types.

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub is_real: bool,
    pub lane_bits: u32,
    pub lanes: u32,
}

impl Shape {
    pub fn all() -> impl Iterator<Item = Shape> {
        let lanes = [(false, 8), (false, 16), (false, 32), (false, 64), (true, 32), (true, 64)];
        let of_size =
            move |bits: u32| lanes.map(|(is_real, lane_bits)| Shape { is_real, lane_bits, lanes: bits / lane_bits });
        [128, 256, 512].into_iter().flat_map(of_size)
    }

    pub fn bits(self) -> u32 {
        self.lane_bits * self.lanes
    }

    pub fn as_integers(self) -> Shape {
        self.with_lanes_of(self.lane_bits)
    }

    /// Integers that fill as many bits.
    pub fn with_lanes_of(self, lane_bits: u32) -> Shape {
        Shape { is_real: false, lane_bits, lanes: self.bits() / lane_bits }
    }

    pub fn lane(self) -> String {
        format!("{}{}", if self.is_real { 'f' } else { 'i' }, self.lane_bits)
    }

    /// The member of the driver's union. `sign` is `s` or `u`.
    pub fn member(self, sign: char) -> String {
        format!("{}{}", if self.is_real { 'f' } else { sign }, self.lane_bits)
    }

    /// A `vconst` with these bits in its lanes.
    pub fn constant(self, bits: impl Fn(u32) -> u32) -> String {
        let lanes: Vec<String> = (0..self.lanes).map(|index| bits(index).to_string()).collect();
        format!("vconst.{self} [{}]", lanes.join(" "))
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}x{}", self.lane(), self.lanes)
    }
}
