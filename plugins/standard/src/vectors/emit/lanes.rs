//! Moving lanes.
//!
//! Wide vectors move whole chunks cheaply, and lanes within each chunk. So the chunks that a result needs are lined up
//! first, and all else happens within chunks.

use super::Code;
use crate::vectors::{CHUNK, size, vector_of};
use gantry_plugin::*;

/// A vector, and one of its lanes or chunks.
pub type Lane = (Value, usize);

/// The index of a source and one of its lanes; `None` where any value will do.
type Pick = Option<(usize, usize)>;

fn per_chunk(ty: Type) -> usize {
    CHUNK / size(ty.lane())
}

impl Code<'_> {
    /// A vector that starts with these lanes.
    pub fn pick(&mut self, ty: Type, lanes: &[Lane]) -> Value {
        let (per_chunk, first) = (per_chunk(ty), lanes[0].0);
        let has_one_source = self.ty(first) == ty && lanes.iter().all(|lane| lane.0 == first);
        if has_one_source && per_chunk <= 4 {
            let picks: Vec<Pick> = lanes.iter().map(|lane| Some((0, lane.1))).collect();
            return self.permute([first, first], &picks);
        }
        let mut needs: Vec<Vec<Lane>> = vec![Vec::new(); size(ty) / CHUNK];
        let mut picks = Vec::new();
        for (index, &(vector, lane)) in lanes.iter().enumerate() {
            let (needed, chunk) = (&mut needs[index / per_chunk], (vector, lane / per_chunk));
            let source = needed.iter().position(|&known| known == chunk).unwrap_or(needed.len());
            if source == needed.len() {
                needed.push(chunk);
            }
            picks.push(Some((source, index - index % per_chunk + lane % per_chunk)));
        }
        let mut sources = Vec::new();
        for source in 0..needs.iter().map(Vec::len).max().unwrap_or(0) {
            let chunks: Vec<_> = needs.iter().map(|needed| needed.get(source).copied()).collect();
            sources.push(self.join(ty, &chunks));
        }
        self.combine(&sources, &picks)
    }

    pub fn extract(&mut self, (vector, lane): Lane) -> Value {
        let per_chunk = per_chunk(self.ty(vector));
        let chunk = self.chunk(vector, lane / per_chunk);
        self.op(Op { code: (lane % per_chunk) as u8, ..Opcode::Extractlane.into() }, &[chunk])
    }

    /// A vector that starts with these scalars.
    pub fn gather(&mut self, ty: Type, scalars: &[Value]) -> Value {
        if scalars.iter().all(|&scalar| scalar == scalars[0]) && scalars.len() > 1 {
            return self.splat(ty, scalars[0]);
        }
        let (small, mut lanes) = (vector_of(ty.lane(), CHUNK), Vec::new());
        for group in scalars.chunks(per_chunk(ty)) {
            let repeats = group.iter().skip(1).any(|&scalar| scalar == group[0]);
            let mut chunk =
                self.op(Op::typed(if repeats { Opcode::Splat } else { Opcode::ScalarToVector }, small), &group[..1]);
            for (lane, &scalar) in (0..).zip(group).filter(|&(_, &scalar)| scalar != group[0]) {
                chunk = self.op(Op { code: lane, ..Opcode::Insertlane.into() }, &[chunk, scalar]);
            }
            lanes.extend((0..group.len()).map(|lane| (chunk, lane)));
        }
        self.pick(ty, &lanes)
    }

    /// The lanes of some vectors in turn: the first of each, then the second of each, and so on.
    pub fn interleave(&mut self, sources: &[Value], count: usize) -> Vec<Lane> {
        let (mixed, per_chunk) = (self.interleave_chunks(sources), per_chunk(self.ty(sources[0])));
        let find = |index: usize| {
            let (lane, member) = (index / sources.len(), index % sources.len());
            let within = lane % per_chunk * sources.len() + member;
            (mixed[within / per_chunk], lane - lane % per_chunk + within % per_chunk)
        };
        (0..count * sources.len()).map(find).collect()
    }

    /// Interleaves each chunk with the same chunk of the other vectors.
    fn interleave_chunks(&mut self, sources: &[Value]) -> Vec<Value> {
        let (count, ty) = (sources.len(), self.ty(sources[0]));
        let per_chunk = per_chunk(ty);
        let pattern = |within: &dyn Fn(usize) -> (usize, usize)| -> Vec<Pick> {
            let pick =
                |lane: usize| Some((within(lane % per_chunk).0, lane - lane % per_chunk + within(lane % per_chunk).1));
            (0..ty.lanes() as usize).map(pick).collect()
        };
        let mut results = Vec::new();
        if count.is_multiple_of(2) {
            let every_other = |first: usize| sources[first..].iter().step_by(2).copied().collect::<Vec<_>>();
            let (evens, odds) = (self.interleave_chunks(&every_other(0)), self.interleave_chunks(&every_other(1)));
            for (even, odd) in evens.into_iter().zip(odds) {
                for half in [0, per_chunk / 2] {
                    results.push(self.permute([even, odd], &pattern(&|lane| (lane % 2, half + lane / 2))));
                }
            }
            return results;
        }
        // With an odd count, no two lanes of a source have the same place in their results.
        let mut placed = Vec::new();
        for (member, &source) in sources.iter().enumerate() {
            let origin = |place: usize| (0..per_chunk).position(|lane| (lane * count + member) % per_chunk == place);
            placed.push(self.permute([source, source], &pattern(&|place| (0, origin(place).unwrap_or(place)))));
        }
        for result in 0..count {
            results.push(self.blend(&placed, &pattern(&|lane| ((result * per_chunk + lane) % count, lane))));
        }
        results
    }

    pub fn chunk(&mut self, vector: Value, index: usize) -> Value {
        let ty = self.ty(vector);
        let (Some(half), per_half @ 1..) = (ty.half(), size(ty) / CHUNK / 2) else { return vector };
        let half = self.call(if index < per_half { Intrinsic::LowHalf } else { Intrinsic::HighHalf }, &[vector], half);
        self.chunk(half, index % per_half)
    }

    /// A vector of whole chunks, at least one of which matters.
    fn join(&mut self, ty: Type, chunks: &[Option<Lane>]) -> Value {
        let given: Vec<Lane> = chunks.iter().flatten().copied().collect();
        let (first, last) = (given[0].0, given[given.len() - 1].0);
        if chunks.len() == 1 {
            return self.chunk(first, given[0].1);
        }
        if given.iter().all(|&(vector, _)| self.ty(vector) == ty && (vector == first || vector == last)) {
            let per_chunk = per_chunk(ty);
            let pick = |lane: usize| {
                chunks[lane / per_chunk]
                    .map(|(vector, index)| (usize::from(vector != first), index * per_chunk + lane % per_chunk))
            };
            let picks: Vec<Pick> = (0..ty.lanes() as usize).map(pick).collect();
            return self.permute([first, last], &picks);
        }
        let spot_of = |chunk: &Option<Lane>| {
            chunk.filter(|chunk| !self.ty(chunk.0).is_wide()).and_then(|chunk| self.loaded_from(chunk.0))
        };
        if let Some((pointer, start)) = spot_of(&chunks[0])
            && (start..).step_by(CHUNK).zip(chunks).all(|(offset, chunk)| spot_of(chunk) == Some((pointer, offset)))
        {
            return self.load(ty, (pointer, start));
        }
        let (half, (low, high)) = (vector_of(ty.lane(), size(ty) / 2), chunks.split_at(chunks.len() / 2));
        let [low, high] = [(low, high), (high, low)]
            .map(|(own, other)| self.join(half, if own.iter().any(Option::is_some) { own } else { other }));
        self.call(Intrinsic::Concat, &[low, high], ty)
    }

    fn combine(&mut self, sources: &[Value], picks: &[Pick]) -> Value {
        let ty = self.ty(sources[0]);
        if sources.len() == 1 || (sources.len() == 2 && per_chunk(ty) <= 4) {
            return self.permute([sources[0], sources[sources.len() - 1]], picks);
        }
        let mut in_place: Vec<Pick> = vec![None; ty.lanes() as usize];
        if picks.iter().flatten().all(|&pick| *in_place[pick.1].get_or_insert(pick) == pick) {
            let blended = self.blend(sources, &in_place);
            let picks: Vec<Pick> = picks.iter().map(|pick| pick.map(|(_, lane)| (0, lane))).collect();
            return self.permute([blended, blended], &picks);
        }
        if let [a, b] = *sources {
            return self.permute([a, b], picks);
        }
        let middle = sources.len() / 2;
        let side_of = |source: usize| usize::from(source >= middle);
        // Four words from four vectors take three steps if each step takes two from one and two from the other.
        let is_fourfold =
            per_chunk(ty) == 4 && picks.iter().enumerate().all(|(lane, pick)| pick.is_some_and(|it| it.0 == lane % 4));
        let place = |lane: usize| if is_fourfold { lane - lane % 4 + lane % 2 * 2 } else { lane };
        let mut halves = [vec![None; ty.lanes() as usize], vec![None; ty.lanes() as usize]];
        let mut last = vec![None; picks.len()];
        for (lane, &pick) in picks.iter().enumerate() {
            let Some((source, from)) = pick else { continue };
            let side = side_of(source);
            halves[side][place(lane)..=place(lane) + usize::from(is_fourfold)]
                .fill(Some((source - side * middle, from)));
            last[lane] = Some((side, place(lane)));
        }
        let pair = [self.combine(&sources[..middle], &halves[0]), self.combine(&sources[middle..], &halves[1])];
        self.permute(pair, &last)
    }

    /// Takes each lane from the same lane of a source.
    fn blend(&mut self, sources: &[Value], picks: &[Pick]) -> Value {
        let mut blended = sources[0];
        for (index, &source) in sources.iter().enumerate().skip(1) {
            let step = |pick: &Pick| {
                pick.filter(|pick| pick.0 <= index).map(|(from, lane)| (usize::from(from == index), lane))
            };
            blended = self.permute([blended, source], &picks.iter().map(step).collect::<Vec<_>>());
        }
        blended
    }

    fn permute(&mut self, sources: [Value; 2], picks: &[Pick]) -> Value {
        let ty = self.ty(sources[0]);
        let uses = |source: usize| picks.iter().flatten().any(|pick| sources[pick.0] == sources[source]);
        let [a, b] = if uses(0) && uses(1) { sources } else { [sources[usize::from(uses(1))]; 2] };
        if a == b && picks.iter().enumerate().all(|(lane, pick)| pick.is_none_or(|pick| pick.1 == lane)) {
            return a;
        }
        let pairs: Option<Vec<Pick>> = picks.chunks(2).map(as_one_pick).collect();
        if let Some(pairs) = pairs.filter(|_| size(ty.lane()) < 4) {
            let coarse = vector_of(Type::int(2 * ty.lane().bytes()).unwrap_or_default(), size(ty));
            let sources = sources.map(|source| self.bitcast(coarse, source));
            let permuted = self.permute(sources, &pairs);
            return self.bitcast(ty, permuted);
        }
        let index = |lane: usize| match picks.get(lane).copied().flatten() {
            Some((1, from)) if a != b => from + ty.lanes() as usize,
            Some((_, from)) => from,
            None => lane,
        };
        let indices = self.constant(ty.as_int(), |lane| index(lane) as i64);
        self.call(Intrinsic::Permute, &[a, b, indices], ty)
    }
}

/// The pick of a lane twice as wide that does the work of two.
fn as_one_pick(pair: &[Pick]) -> Option<Pick> {
    let wanted = pair.iter().enumerate().filter_map(|(half, pick)| Some((half, (*pick)?)));
    let mut joined = None;
    for (half, (source, lane)) in wanted {
        if lane % 2 != half || *joined.get_or_insert((source, lane / 2)) != (source, lane / 2) {
            return None;
        }
    }
    Some(joined)
}
