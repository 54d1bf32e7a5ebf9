//! Choosing where to cut a slot.

use super::{Kind, SlotAccess};
use crate::support::values::{can_extract, is_vector_part};
use gantry_plugin::*;

const MOST_PIECES: usize = 64;
/// Beyond this, copying the slot whole is cheaper than holding the bytes that are only ever copied.
const MOST_COPIED_PIECES: usize = 12;

#[derive(Clone, Copy)]
pub struct Piece {
    pub start: u32,
    pub ty: Type,
}

impl Piece {
    pub fn end(&self) -> u32 {
        self.start + self.ty.bytes()
    }
}

/// The bytes between two neighbouring cuts.
#[derive(Clone, Copy, Default)]
struct Interval {
    is_read: bool,
    is_written: bool,
    is_scalar: bool,
    /// The type of an access to just these bytes.
    ty: Option<Type>,
}

/// Cuts wherever an access starts or ends. Only bytes that are both written and read become pieces.
pub fn cut(accesses: &[SlotAccess]) -> Result<Vec<Piece>, &'static str> {
    let mut distinct: Vec<_> = accesses.iter().filter(|access| access.kind != Kind::Lifetime).collect();
    distinct.sort_by_key(|access| (access.start, access.end));
    distinct.dedup_by_key(|access| (access.start, access.end, access.kind));
    let cuts = cuts(&distinct);
    if cuts.len() > 4 * MOST_PIECES {
        return Err("it has too many members");
    }
    let mut intervals = vec![Interval::default(); cuts.len()];
    for access in &distinct {
        let (first, last) =
            (cuts.partition_point(|&cut| cut < access.start), cuts.partition_point(|&cut| cut < access.end));
        for (interval, bounds) in intervals[first..last].iter_mut().zip(cuts[first..].windows(2)) {
            let reads = matches!(access.kind, Kind::Load(_) | Kind::CopyOut | Kind::Argument(_));
            interval.is_read |= reads;
            interval.is_written |= !reads;
            interval.is_scalar |= access.ty().is_some();
            // An integer that meets another type usually only carries it through a call or a copy.
            if last - first == 1 && interval.ty.is_none_or(Type::is_int) {
                interval.ty = access.ty().or(interval.ty);
            } else if let (None, Some(whole), size @ 16..) = (interval.ty, access.ty(), bounds[1] - bounds[0]) {
                interval.ty = whole.lane().by(size / whole.lane().bytes());
            }
        }
    }
    let (mut pieces, mut copied) = (Vec::new(), 0);
    for (bounds, interval) in
        cuts.windows(2).zip(&intervals).filter(|(_, interval)| interval.is_read && interval.is_written)
    {
        let mut start = bounds[0];
        while start < bounds[1] {
            let piece = Piece { start, ty: interval.ty.unwrap_or_else(|| widest(start, bounds[1])) };
            start = piece.end();
            pieces.push(piece);
            copied += usize::from(!interval.is_scalar);
            if pieces.len() > MOST_PIECES || copied > MOST_COPIED_PIECES {
                return Err("it has too many members");
            }
        }
    }
    if !distinct.iter().all(|access| can_rewrite(access, &pieces)) {
        return Err("it is accessed through types that do not convert");
    }
    Ok(pieces)
}

fn cuts(distinct: &[&SlotAccess]) -> Vec<u32> {
    let mut cuts: Vec<u32> = distinct.iter().flat_map(|access| [access.start, access.end]).collect();
    // A value of 16 bytes or more that has to be taken apart is taken as two halves, which may cut a neighbour in turn.
    loop {
        cuts.sort_unstable();
        cuts.dedup();
        let mut middles = Vec::new();
        for access in distinct.iter().filter(|access| access.ty().is_some()) {
            find_middles(&cuts, access.start, access.end, &mut middles);
        }
        if middles.is_empty() || cuts.len() > 4 * MOST_PIECES {
            return cuts;
        }
        cuts.extend(middles);
    }
}

/// Adds the missing cuts that halve these bytes, and in turn their halves, wherever they are cut at all.
fn find_middles(cuts: &[u32], start: u32, end: u32, middles: &mut Vec<u32>) {
    if end - start < 16 || cuts[cuts.partition_point(|&cut| cut <= start)] >= end {
        return;
    }
    let middle = start.midpoint(end);
    middles.extend(cuts.binary_search(&middle).is_err().then_some(middle));
    find_middles(cuts, start, middle, middles);
    find_middles(cuts, middle, end, middles);
}

fn widest(start: u32, end: u32) -> Type {
    let fits = |ty: &Type| start + ty.bytes() <= end && (start.is_multiple_of(ty.bytes()) || end - start == ty.bytes());
    [Type::I64, Type::I32, Type::I16].into_iter().find(fits).unwrap_or(Type::I8)
}

/// The indices of the pieces that lie between two cuts.
pub fn within(pieces: &[Piece], start: u32, end: u32) -> std::ops::Range<usize> {
    pieces.partition_point(|piece| piece.start < start)..pieces.partition_point(|piece| piece.start < end)
}

fn can_rewrite(access: &SlotAccess, pieces: &[Piece]) -> bool {
    let Some(ty) = access.ty() else { return !matches!(access.kind, Kind::Fill) || pieces.iter().all(has_constants) };
    let has_halves = ty == Type::I128 || ty.is_wide() || can_extract(ty, Type::I64X2);
    pieces[within(pieces, access.start, access.end)].iter().all(|piece| {
        let converts = can_extract(ty, piece.ty) || is_vector_part(ty, 0, piece.ty);
        has_constants(piece) && (converts || (has_halves && can_extract(Type::I64, piece.ty)))
    }) && has_constants(&Piece { start: 0, ty })
}

/// Whether a piece can be given a zero or a fill pattern: CLIF has no constants for short vectors.
fn has_constants(piece: &Piece) -> bool {
    !piece.ty.is_vector() || piece.ty.bytes() >= 16
}
