//! The names of registers.

use iced_x86::Register;

/// The register that `name` spells, without `%` and in any letter case. `st` is `st(0)`.
pub fn parse_register(name: &[u8]) -> Option<Register> {
    let mut buffer = [0; 5];
    let lower = buffer.get_mut(..name.len())?;
    lower.copy_from_slice(name);
    lower.make_ascii_lowercase();
    named(lower).or_else(|| numbered(lower))
}

fn named(name: &[u8]) -> Option<Register> {
    let among = |names: &[&[u8]], name: &[u8], first: Register| {
        names.iter().position(|known| *known == name).map(|index| first + index as u32)
    };
    let words: &[&[u8]] = &[b"ax", b"cx", b"dx", b"bx", b"sp", b"bp", b"si", b"di"];
    match name {
        b"rip" => Some(Register::RIP),
        b"eip" => Some(Register::EIP),
        b"st" => Some(Register::ST0),
        [b'r', rest @ ..] => among(words, rest, Register::RAX),
        [b'e', rest @ ..] if rest.len() == 2 => among(words, rest, Register::EAX),
        [_, b's'] => among(&[b"es", b"cs", b"ss", b"ds", b"fs", b"gs"], name, Register::ES),
        [_, b'l' | b'h'] => among(&[b"al", b"cl", b"dl", b"bl", b"ah", b"ch", b"dh", b"bh"], name, Register::AL),
        [word @ .., b'l'] => among(&words[4..], word, Register::SPL),
        _ => among(words, name, Register::AX),
    }
}

fn numbered(name: &[u8]) -> Option<Register> {
    let (stem, rest) = name.split_at(name.iter().position(u8::is_ascii_digit)?);
    let (number, suffix) = match *rest {
        [tens @ b'1'..=b'9', units @ b'0'..=b'9', ref suffix @ ..] => ((tens - b'0') * 10 + units - b'0', suffix),
        [units, ref suffix @ ..] => (units - b'0', suffix),
        [] => return None,
    };
    let (first, numbers) = match (stem, suffix) {
        (b"r", b"") => (Register::R8, 8..16),
        (b"r", b"d") => (Register::R8D, 8..16),
        (b"r", b"w") => (Register::R8W, 8..16),
        (b"r", b"b" | b"l") => (Register::R8L, 8..16),
        (b"xmm", b"") => (Register::XMM0, 0..32),
        (b"ymm", b"") => (Register::YMM0, 0..32),
        (b"zmm", b"") => (Register::ZMM0, 0..32),
        (b"k", b"") => (Register::K0, 0..8),
        (b"mm", b"") => (Register::MM0, 0..8),
        (b"tmm", b"") => (Register::TMM0, 0..8),
        (b"bnd", b"") => (Register::BND0, 0..4),
        (b"cr", b"") => (Register::CR0, 0..16),
        (b"dr" | b"db", b"") => (Register::DR0, 0..16),
        _ => return None,
    };
    numbers.contains(&number).then(|| first + u32::from(number - numbers.start))
}
