//! The permutations that one instruction does.

use super::machine::Input;
use super::permutation::{Permutation, ZERO};
use crate::legalize::vectors::Bytes;
use crate::x86_64::disguise::Disguiser;
use cranelift_codegen::ir::{Type, Value};

/// The immediate with `bits` bits for each of these numbers, the first lowest.
fn immediate(fields: impl IntoIterator<Item = u8>, bits: u32) -> u8 {
    fields.into_iter().zip(0..).fold(0, |all, (field, index)| all | (field % (1 << bits)) << (bits * index))
}

/// The picks that all the 128-bit blocks have in common, with those of the second source counted from 16.
fn within_each_block(p: &Permutation) -> Option<Bytes> {
    let local = |&pick: &u8| pick % 16 + pick / p.size() * 16;
    let first: Bytes = p.picks[..16].iter().map(local).collect();
    (p.stays_in_blocks() && p.picks.iter().map(local).eq(first.iter().copied().cycle().take(p.picks.len())))
        .then_some(first)
}

impl Disguiser<'_> {
    /// The cheapest are tried first.
    pub(super) fn shuffle_at_once(&mut self, p: &Permutation) -> Option<Value> {
        if !p.has_one_source()
            && let Some(blended) = self.blend(p)
        {
            return Some(blended);
        }
        let common = within_each_block(p);
        common
            .and_then(|picks| {
                self.shuffle_blocks_alike(p, &picks)
                    .or_else(|| self.shuffle_blocks_alike(&p.swapped(), &within_each_block(&p.swapped())?))
            })
            .or_else(|| self.shuffle_words_in_blocks(p))
            .or_else(|| self.shuffle_bytes_in_blocks(p))
            .or_else(|| self.move_blocks(p))
            .or_else(|| self.shuffle_across_blocks(p))
    }

    /// Each lane keeps its place, and comes from either source.
    fn blend(&mut self, p: &Permutation) -> Option<Value> {
        let sources_of = |size: u8| Some(p.lanes(size)?.iter().map(|lane| lane / (p.size() / size)).collect::<Bytes>());
        if !p.keeps_places() {
            return None;
        }
        if let Some(sources) = sources_of(4).filter(|sources| sources.len() <= 8) {
            let names = if p.is_float() { "blendps" } else { "pblendd blendps" };
            return self.with_immediate(names, p.ty, &p.sources, immediate(sources, 1));
        }
        let sources = sources_of(2).filter(|sources| sources.chunks(8).all(|block| *block == sources[..8]))?;
        self.with_immediate("pblendw", p.ty, &p.sources, immediate(sources[..8].iter().copied(), 1))
    }

    fn shuffle_blocks_alike(&mut self, p: &Permutation, picks: &[u8]) -> Option<Value> {
        let ([a, b], ty) = (p.sources, p.ty);
        let lanes = |size| crate::legalize::shuffle_lanes(picks, size);
        let second = if p.has_one_source() { 0 } else { 16 };
        if let Some(lanes) = lanes(4).filter(|_| p.has_one_source()) {
            let names = if p.is_float() { "permilps pshufd" } else { "pshufd permilps" };
            return self.with_immediate(names, ty, &[a], immediate(lanes, 2));
        }
        for (size, integers, reals) in [(8, "qdq", "pd"), (4, "dq", "ps"), (2, "wd", ""), (1, "bw", "")] {
            for (half, start) in [('l', 0), ('h', 8)] {
                let interleaved = |byte: u8| start + byte / (2 * size) * size + byte % size + byte / size % 2 * second;
                if (0..16).map(interleaved).eq(picks.iter().copied()) {
                    let mut names = [format!("punpck{half}{integers}"), format!("unpck{half}{reals}")];
                    names.rotate_left(usize::from(p.is_float()));
                    return self.binary(&names.join(" "), ty, a, b);
                }
            }
        }
        if let Some(lanes) = lanes(4).filter(|lanes| lanes.iter().map(|lane| lane / 4).eq([0, 0, 1, 1])) {
            return self.with_immediate("shufps", ty, &[a, b], immediate(lanes, 2));
        }
        if let Some(lanes) = lanes(2).filter(|_| p.has_one_source()) {
            for (names, moved, kept) in [("pshuflw", 0, 4), ("pshufhw", 4, 0)] {
                let is_kept = (kept..kept + 4).all(|lane| lanes[usize::from(lane)] == lane);
                let moved_lanes = &lanes[usize::from(moved)..][..4];
                if is_kept && moved_lanes.iter().all(|lane| lane / 4 * 4 == moved) {
                    return self.with_immediate(names, ty, &[a], immediate(moved_lanes.iter().copied(), 2));
                }
            }
        }
        let is_slide = (picks[0]..).zip(picks).all(|(next, &pick)| pick == next % (16 + second));
        if is_slide && picks[0] < 16 {
            return self.with_immediate("palignr", ty, &[b, a], picks[0]);
        }
        None
    }

    /// Lanes of 64 bits that stay in their blocks, each in its own way.
    fn shuffle_words_in_blocks(&mut self, p: &Permutation) -> Option<Value> {
        let lanes = p.lanes(8).filter(|_| p.stays_in_blocks())?;
        let alternates =
            |p: &Permutation, first: u8| (0..).zip(&lanes).all(|(at, lane)| lane / (p.size() / 8) == (at + first) % 2);
        let sources = match p.sources {
            sources if p.has_one_source() || alternates(p, 0) => sources,
            [a, b] if alternates(p, 1) => [b, a],
            _ => return None,
        };
        self.with_immediate("shufpd", p.ty, &sources, immediate(lanes, 1))
    }

    /// From one source and zeros.
    fn shuffle_bytes_in_blocks(&mut self, p: &Permutation) -> Option<Value> {
        let (source, picks) = p.with_zeros(&self.editor).filter(|_| p.stays_in_blocks() || !p.has_one_source())?;
        let stays = (0..).zip(&picks).all(|(at, &pick)| pick == ZERO || pick / 16 == at / 16);
        for count in (1..16).filter(|_| stays && !p.has_one_source()) {
            let shifted = |by: i8| {
                (0..p.size()).map(move |at| {
                    (at % 16).checked_add_signed(by).filter(|&to| to < 16).map_or(ZERO, |to| at / 16 * 16 + to)
                })
            };
            for (names, by) in [("psrldq", count), ("pslldq", -count)] {
                if shifted(by).eq(picks.iter().copied()) {
                    return self.with_immediate(names, p.ty, &[source], count as u8);
                }
            }
        }
        let control: Bytes = picks.iter().map(|&pick| if pick == ZERO { pick } else { pick % 16 }).collect();
        let control = stays.then(|| self.editor.vector_constant(p.ty, &control))?;
        self.binary("pshufb", p.ty, source, control)
    }

    fn move_blocks(&mut self, p: &Permutation) -> Option<Value> {
        let ([a, b], ty) = (p.sources, p.ty);
        match p.lanes(16)?[..] {
            [low @ (0 | 2), high @ (0 | 2)] => {
                let [low, high] = [low, high].map(|block| p.sources[usize::from(block / 2)]);
                let names = if p.is_float() { "insertf128" } else { "inserti128 insertf128" };
                self.compute(names, ty, &[low.into(), Input::Resized(high, 16), Input::Immediate(1)])
            }
            [low, high] => {
                let names = if p.is_float() { "perm2f128" } else { "perm2i128 perm2f128" };
                self.with_immediate(names, ty, &[a, b], immediate([low, high], 4))
            }
            [w, x, y, z] if w / 4 == x / 4 && y / 4 == z / 4 => {
                let sources = [w, y].map(|block| p.sources[usize::from(block / 4)]);
                self.with_immediate("shufi64x2", ty, &sources, immediate([w, x, y, z], 2))
            }
            _ => None,
        }
    }

    fn shuffle_across_blocks(&mut self, p: &Permutation) -> Option<Value> {
        [8, 4, 2, 1].into_iter().find_map(|size| {
            let (lanes, [a, b]) = (p.lanes(size)?, p.sources);
            let ty = Type::int_with_byte_size(size.into())?.by(lanes.len() as u32)?;
            if lanes.iter().all(|&lane| lane == 0) {
                return self.compute_for("pbroadcast?", ty, p.ty, &[Input::Resized(a, 16)]);
            }
            if p.has_one_source() && (size, lanes.len()) == (8, 4) {
                return self.with_immediate(
                    if p.is_float() { "permpd" } else { "permq" },
                    p.ty,
                    &[a],
                    immediate(lanes, 2),
                );
            }
            let picks = self.editor.lane_constants(ty, |lane| lanes[lane as usize].into());
            match p.has_one_source() {
                true => self.compute_for("perm?", ty, p.ty, &[picks.into(), a.into()]),
                false => self.compute_for("permt2?", ty, p.ty, &[a.into(), picks.into(), b.into()]),
            }
        })
    }
}
