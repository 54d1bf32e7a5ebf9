//! Moving lanes. A permutation that no instruction does is taken apart into simpler ones.

use super::machine::Input;
use super::permutation::{Permutation, ZERO};
use crate::legalize::vectors::{Bytes, is_wide};
use crate::x86_64::disguise::Disguiser;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Type, Value, types};

impl Disguiser<'_> {
    pub(super) fn take_half(&mut self, is_high: bool) -> Option<Value> {
        let (ty, whole) = (self.editor.result_type(), self.editor.argument(0));
        if let Some((gantry_ir::Intrinsic::Concat, halves)) = self.editor.called_for(whole) {
            return Some(halves[usize::from(is_high)]);
        }
        let names =
            if ty.lane_type().is_float() { "extractf128 extractf64x4" } else { "extracti128 extractf128 extracti64x4" };
        if !is_high {
            return Some(self.first_bytes(whole));
        }
        let half = self.with_immediate(names, ty, &[whole], 1)?;
        self.wholes.insert(self.editor.without_casts(half), whole);
        Some(half)
    }

    /// The vector whose upper half this is.
    fn whole_of(&self, half: Value) -> Option<Value> {
        self.wholes.get(&self.editor.without_casts(half)).copied()
    }

    pub(super) fn join_halves(&mut self, low: Value, high: Value) -> Option<Value> {
        const UPPER_LANES: u8 = 0xf0;
        let ty = self.editor.type_of(low).by(2)?;
        let resized = Input::Resized(low, ty.bytes() as u8);
        if self.editor.is_filled_with(high, 0) {
            return self.extend_with_zeros(low, ty);
        }
        if let Some(whole) = self.whole_of(high).filter(|_| ty.bytes() == 32) {
            let names = if ty.lane_type().is_float() { "blendps" } else { "pblendd blendps" };
            return self.compute(names, ty, &[resized, whole.into(), Input::Immediate(UPPER_LANES)]);
        }
        let names =
            if ty.lane_type().is_float() { "insertf128 insertf64x4" } else { "inserti128 insertf128 inserti64x4" };
        self.compute(names, ty, &[resized, high.into(), Input::Immediate(1)])
    }

    pub(super) fn broadcast(&mut self) -> Option<Value> {
        let (ty, mut scalar) = (self.editor.result_type(), self.editor.argument(0));
        if !self.subject.features.has("avx2") {
            let half = self.editor.ins().splat(ty.lane_type().by(ty.lane_count() / 2)?, scalar);
            return self.join_halves(half, half);
        }
        if ty.lane_type().is_int() {
            scalar =
                self.compute(if ty.lane_bits() == 64 { "movq" } else { "movd" }, types::I32X4, &[scalar.into()])?;
        }
        self.compute_for("pbroadcast?", ty.as_int(), ty, &[scalar.into()])
    }

    pub(super) fn shuffle_bytes(&mut self) -> Option<Value> {
        let InstructionData::Shuffle { imm, .. } = self.editor.data() else { return None };
        let picks: Bytes = self.editor.dfg().immediates[imm].as_slice().into();
        self.permute_arguments(picks)
    }

    pub(super) fn permute_lanes(&mut self) -> Option<Value> {
        let size = self.editor.result_type().lane_type().bytes() as u8;
        match self.editor.constant_picks() {
            Some(lanes) => {
                self.permute_arguments(lanes.iter().flat_map(|lane| lane * size..(lane + 1) * size).collect())
            }
            None => self.permute_by_variable(),
        }
    }

    fn permute_arguments(&mut self, picks: Bytes) -> Option<Value> {
        let sources = [0, 1].map(|index| self.editor.without_casts(self.editor.argument(index)));
        self.permute(&Permutation::new(self.editor.result_type(), sources, picks))
    }

    fn permute_by_variable(&mut self) -> Option<Value> {
        let (ty, [a, b, picks]) = (self.editor.result_type(), [0, 1, 2].map(|index| self.editor.argument(index)));
        let lanes = ty.as_int();
        let by_picks = |this: &mut Self, source: Value| match (lanes, is_wide(ty)) {
            (types::I8X16, _) => {
                let last = this.editor.repeated(lanes, 15);
                let picks = this.editor.ins().band(picks, last);
                this.binary("pshufb", ty, source, picks)
            }
            (types::I32X4, _) => this.binary("permilps", ty, source, picks),
            _ => this.compute_for("perm?", lanes, ty, &[picks.into(), source.into()]),
        };
        if self.editor.without_casts(a) == self.editor.without_casts(b) {
            return by_picks(self, a);
        }
        self.compute_for("permt2?", lanes, ty, &[a.into(), picks.into(), b.into()]).or_else(|| {
            let (from_a, from_b) = (by_picks(self, a)?, by_picks(self, b)?);
            let second = self.editor.repeated(lanes, lanes.lane_count().into());
            let source = self.editor.ins().band(picks, second);
            let is_second = self.editor.ins().icmp(cranelift_codegen::ir::condcodes::IntCC::Equal, source, second);
            let is_second = self.editor.view(ty, is_second);
            Some(self.editor.ins().bitselect(is_second, from_b, from_a))
        })
    }

    fn permute(&mut self, p: &Permutation) -> Option<Value> {
        if p.has_one_source() && p.keeps_places() {
            return Some(p.sources[0]);
        }
        self.shuffle_at_once(p).or_else(|| match (p.has_one_source(), p.stays_in_blocks()) {
            (true, true) => self.permute_pairs(p).or_else(|| self.swap_bytes_last(p)),
            (true, false) => self.permute_across_blocks(p),
            (false, _) if p.keeps_places() => self.blend_by_constant(p),
            (false, _) => self
                .take_alternate_lanes(p)
                .or_else(|| self.blend_first(p))
                .or_else(|| self.gather_blocks_first(p))
                .or_else(|| self.blend_last(p)),
        })
    }

    /// SSE2 shuffles lanes of 16 bits only within each half, so those of 32 bits must first reach their halves.
    fn permute_pairs(&mut self, p: &Permutation) -> Option<Value> {
        let lanes = p.lanes(2).filter(|_| p.size() == 16)?;
        let mut parts: Vec<u8> = Vec::new();
        for (half, own) in lanes.chunks(4).zip([[0, 1], [2, 3]]) {
            let mut wanted: Vec<u8> = half.iter().map(|lane| lane / 2).collect();
            wanted.sort_unstable();
            wanted.dedup();
            match wanted[..] {
                _ if wanted.iter().all(|part| own.contains(part)) => parts.extend(own),
                [only] => parts.extend([only; 2]),
                [first, second] => parts.extend([first, second]),
                _ => return None,
            }
        }
        let gathered = self.permute(&p.like(p.sources, |byte| parts[usize::from(byte / 4)] * 4 + byte % 4))?;
        let place = |byte: u8| {
            byte / 8 * 8 + p.pick(byte) % 4 + 4 * u8::from(parts[usize::from(byte / 8 * 2)] != p.pick(byte) / 4)
        };
        [0, 1].into_iter().try_fold(gathered, |vector, half| {
            let step = p.like([vector; 2], |byte| if byte / 8 == half { place(byte) } else { byte });
            if step.keeps_places() { Some(vector) } else { self.shuffle_at_once(&step) }
        })
    }

    /// SSE2 reverses the bytes of lanes by way of those of 16 bits.
    fn swap_bytes_last(&mut self, p: &Permutation) -> Option<Value> {
        let unswapped =
            Some(p.like(p.sources, |byte| p.pick(byte ^ 1))).filter(|it| it.size() == 16 && it.lanes(2).is_some())?;
        let pairs = self.permute(&unswapped)?;
        let [high, low] = ["psllw", "psrlw"].map(|names| self.with_immediate(names, p.ty, &[pairs], 8));
        self.binary("por", p.ty, high?, low?)
    }

    fn blend_by_constant(&mut self, p: &Permutation) -> Option<Value> {
        let is_second: Bytes = p.picks.iter().map(|&pick| if pick < p.size() { 0 } else { 0xff }).collect();
        let (mask, [a, b]) = (self.editor.vector_constant(p.ty, &is_second), p.sources);
        self.compute("pblendvb", p.ty, &[a.into(), b.into(), mask.into()]).or_else(|| {
            let [a, b] = p.sources.map(|source| self.editor.view(p.ty, source));
            Some(self.editor.ins().bitselect(mask, b, a))
        })
    }

    /// All the even lanes, or all the odd ones.
    fn take_alternate_lanes(&mut self, p: &Permutation) -> Option<Value> {
        const ODD_LANES: u8 = 0b11_01_11_01;
        let alternates = |lanes: &Vec<u8>| lanes[0] < 2 && lanes.windows(2).all(|pair| pair[1] == pair[0] + 2);
        let (size, lanes) =
            [8, 4, 2, 1].into_iter().find_map(|size| Some((size, p.lanes(size).filter(alternates)?)))?;
        let (ty, [a, b]) = (Type::int_with_byte_size(size.into())?.by(lanes.len() as u32)?, p.sources);
        let packed = match (size, lanes[0]) {
            (8, first) => self.binary(if first == 0 { "unpcklpd" } else { "unpckhpd" }, p.ty, a, b)?,
            (_, 0) => self.pack_low_parts(ty, p.sources)?,
            (4, _) => self.with_immediate("shufps", p.ty, &p.sources, ODD_LANES)?,
            _ => {
                let [a, b] =
                    p.sources.map(|source| self.with_immediate("psra?", ty.merge_lanes()?, &[source], 8 * size));
                self.binary(if size == 1 { "packsswb" } else { "packssdw" }, p.ty, a?, b?)?
            }
        };
        self.order_packed(packed)
    }

    /// If no place is wanted from both sources, they can be merged first.
    fn blend_first(&mut self, p: &Permutation) -> Option<Value> {
        let unit = if p.lanes(4).is_some() { 4 } else { 2 };
        let is_wanted = |byte: u8| p.picks.iter().any(|pick| pick / unit == byte / unit);
        if (0..p.size()).any(|byte| is_wanted(byte) && is_wanted(byte + p.size())) {
            return None;
        }
        let merged =
            self.shuffle_at_once(&p.like(p.sources, |byte| if is_wanted(byte) { byte } else { byte + p.size() }))?;
        self.permute(&p.like([merged; 2], |byte| p.pick(byte) % p.size()))
    }

    /// If each block of the result draws on at most two, those are brought to its place first.
    fn gather_blocks_first(&mut self, p: &Permutation) -> Option<Value> {
        let pair_for = |block: &[u8]| {
            let first = block[0] / 16;
            let second = block.iter().map(|pick| pick / 16).find(|&other| other != first).unwrap_or(first);
            block.iter().all(|pick| [first, second].contains(&(pick / 16))).then_some([first, second])
        };
        let pairs: Vec<[u8; 2]> = p.picks.chunks(16).map(pair_for).collect::<Option<_>>()?;
        let pair = |byte: u8| pairs[usize::from(byte / 16)];
        if p.stays_in_blocks() || p.lanes(16).is_some() || p.size() != 32 {
            return None;
        }
        let [a, b] = [0, 1].map(|side| self.permute(&p.like(p.sources, |byte| pair(byte)[side] * 16 + byte % 16)));
        let start = |byte: u8| if p.pick(byte) / 16 == pair(byte)[0] { 0 } else { p.size() };
        self.permute(&p.like([a?, b?], |byte| start(byte) + byte / 16 * 16 + p.pick(byte) % 16))
    }

    /// Brings the bytes of each source to their places, and then merges the two.
    fn blend_last(&mut self, p: &Permutation) -> Option<Value> {
        let is_from = |side: u8, byte: u8| p.pick(byte) / p.size() == side;
        if p.stays_in_blocks() && p.lanes(4).is_none() && self.subject.features.has("ssse3") {
            let [a, b] = [0, 1].map(|side| {
                let control: Bytes =
                    (0..p.size()).map(|byte| if is_from(side, byte) { p.pick(byte) % 16 } else { ZERO }).collect();
                let control = self.editor.vector_constant(p.ty, &control);
                self.binary("pshufb", p.ty, p.sources[usize::from(side)], control)
            });
            return self.binary("por pord", p.ty, a?, b?);
        }
        let [a, b] = [0, 1].map(|side| {
            let source = p.sources[usize::from(side)];
            self.permute(&p.like([source; 2], |byte| if is_from(side, byte) { p.pick(byte) % p.size() } else { byte }))
        });
        self.permute(&p.like([a?, b?], |byte| if is_from(0, byte) { byte } else { byte + p.size() }))
    }

    /// From one source, in lanes too small for any instruction that crosses blocks.
    fn permute_across_blocks(&mut self, p: &Permutation) -> Option<Value> {
        if p.lanes(4).is_some() {
            return self.gather_blocks_first(p);
        }
        self.gather_parts_first(p).or_else(|| self.gather_parts_last(p)).or_else(|| self.gather_blocks_first(p))
    }

    /// If each block draws on at most four parts of 32 bits, those are brought into it, and then shuffled.
    fn gather_parts_first(&mut self, p: &Permutation) -> Option<Value> {
        let mut parts: Vec<u8> = Vec::new();
        for block in p.picks.chunks(16) {
            let mut wanted: Vec<u8> = block.iter().map(|pick| pick / 4).collect();
            wanted.sort_unstable();
            wanted.dedup();
            parts.extend(Some(&wanted).filter(|wanted| wanted.len() <= 4)?.iter().cycle().take(4));
        }
        let gathered = self.shuffle_at_once(&p.like(p.sources, |byte| parts[usize::from(byte / 4)] * 4 + byte % 4))?;
        let place =
            |byte: u8| (byte / 16 * 4..).find(|&part| parts[usize::from(part)] == p.pick(byte) / 4).unwrap_or(0);
        self.permute(&p.like([gathered; 2], |byte| place(byte) * 4 + p.pick(byte) % 4))
    }

    /// If each part of 32 bits comes from one block, and at most four from each, they are made there and then moved.
    fn gather_parts_last(&mut self, p: &Permutation) -> Option<Value> {
        let mut made: Vec<Vec<&[u8]>> = vec![Vec::new(); usize::from(p.size() / 16)];
        let mut places: Vec<u8> = Vec::new();
        for part in p.picks.chunks(4) {
            let block = Some(part[0] / 16).filter(|&block| part.iter().all(|pick| pick / 16 == block))?;
            let own = &mut made[usize::from(block)];
            let index = own.iter().position(|&other| other == part).unwrap_or(own.len());
            own.extend((index == own.len()).then_some(part));
            places.push(Some(block * 4 + index as u8).filter(|_| index < 4)?);
        }
        let pick = |byte: u8| {
            made[usize::from(byte / 16)]
                .get(usize::from(byte % 16 / 4))
                .map_or(byte, |part| part[usize::from(byte % 4)])
        };
        let shuffled = self.permute(&p.like(p.sources, pick))?;
        self.shuffle_at_once(&p.like([shuffled; 2], |byte| places[usize::from(byte / 4)] * 4 + byte % 4))
    }
}
