//! The bits of an instruction that hold one number.

/// The width and position of each part, the most significant first.
pub type Parts = [(u8, u8)];

/// The number is `bias + scale * contents`.
#[derive(Clone, Debug)]
pub struct Field {
    pub parts: Box<Parts>,
    pub scale: i64,
    pub bias: i64,
}

pub fn width(parts: &Parts) -> u32 {
    parts.iter().map(|&(width, _)| u32::from(width)).sum()
}

/// Drops the bits of `contents` that do not fit.
pub fn scatter(parts: &Parts, mut contents: u32) -> u32 {
    let mut bits = 0;
    for &(width, position) in parts.iter().rev() {
        bits |= (contents & ones(width)) << position;
        contents >>= width;
    }
    bits
}

pub fn gather(parts: &Parts, bits: u32) -> u32 {
    parts.iter().fold(0, |contents, &(width, position)| contents << width | bits >> position & ones(width))
}

fn ones(width: u8) -> u32 {
    (1 << width) - 1
}

pub fn sign_extend(contents: u32, width: u32) -> i64 {
    i64::from(contents) << (64 - width) >> (64 - width)
}

pub fn fits_signed(number: i64, width: u32) -> bool {
    (-1 << (width - 1)..1 << (width - 1)).contains(&number)
}

impl Field {
    /// Reads `WIDTH@POSITION.WIDTH@POSITION*SCALE+BIAS`, any part of which may be missing. A lone number is the
    /// position of five bits.
    pub fn read(text: &str) -> Option<Field> {
        let (text, bias) = text.split_once('+').unwrap_or((text, "0"));
        let (text, scale) = text.split_once('*').unwrap_or((text, "1"));
        let part = |part: &str| {
            let (width, position) = part.split_once('@').unwrap_or(("5", part));
            Some((width.parse().ok()?, position.parse().ok()?))
        };
        let parts = text.split_terminator('.').map(part).collect::<Option<_>>()?;
        let bias = bias.split('x').map(|factor| factor.parse::<i64>().ok()).product::<Option<i64>>()?;
        Some(Field { parts, scale: scale.parse().ok()?, bias })
    }

    pub fn mask(&self) -> u32 {
        scatter(&self.parts, u32::MAX)
    }

    /// The contents that stand for a number, if the field has such.
    pub fn contents_for(&self, number: i64, is_signed: bool) -> Option<u32> {
        let (offset, width) = (number.checked_sub(self.bias)?, width(&self.parts));
        let contents = offset.checked_div(self.scale).filter(|_| offset % self.scale == 0)?;
        let fits = if is_signed { fits_signed(contents, width) } else { (0..1 << width).contains(&contents) };
        fits.then_some(contents as u32)
    }

    pub fn number_in(&self, bits: u32, is_signed: bool) -> i64 {
        let contents = gather(&self.parts, bits);
        self.bias + self.scale * if is_signed { sign_extend(contents, width(&self.parts)) } else { contents.into() }
    }
}
