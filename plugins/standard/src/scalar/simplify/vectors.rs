//! Vectors of any width: constants, identities, and lanes that are moved twice.

use super::Site;
use crate::support::values::*;
use gantry_plugin::*;

/// The bits of each lane, sign-extended.
type Lanes = Vec<i64>;

pub fn is_about_vectors(site: &Site) -> bool {
    match site.op.opcode {
        Opcode::Call => {
            site.op.intrinsic().is_some_and(Intrinsic::is_vector) && site.f.effects(site.inst) == Effects::EMPTY
        }
        Opcode::Extractlane => true,
        Opcode::Bitcast | Opcode::Select => false,
        opcode => site.ty.is_vector() && !opcode.is_call() && opcode.address_index().is_none(),
    }
}

pub fn simpler(site: &mut Site) -> Option<Value> {
    let args = Values::from_slice(site.f.args(site.inst));
    match (site.op.intrinsic(), site.op.opcode, &args[..]) {
        (Some(Intrinsic::Permute), _, &[a, b, _]) => permute(site, a, b),
        (Some(which @ (Intrinsic::LowHalf | Intrinsic::HighHalf)), _, &[whole]) => {
            half(site, whole, which == Intrinsic::HighHalf)
        }
        (Some(Intrinsic::Concat), _, &[low, high]) => concat(site, low, high),
        (Some(_), ..) => None,
        (_, Opcode::Extractlane, &[vector]) => extractlane(site, vector),
        (_, Opcode::ScalarToVector, &[scalar]) => from_constants(site, &args).or_else(|| first_lane_only(site, scalar)),
        (_, Opcode::Splat | Opcode::Insertlane, _) => from_constants(site, &args),
        (_, Opcode::Bitselect, &[mask, a, b]) => match repeated(site.f, mask) {
            Some(-1) => Some(a),
            Some(0) => Some(b),
            _ => (a == b).then_some(a),
        },
        (_, Opcode::Bnot | Opcode::Ineg | Opcode::Fneg, &[a]) => unary(site.f, a, site.op.opcode),
        (_, _, &[a, b]) if site.ty.lane().is_int() && site.f.ty(a) == site.ty => {
            evaluate(site, a, b).or_else(|| identity(site, a, b))
        }
        _ => None,
    }
}

fn lanes(f: &Function, vector: Value) -> Option<Lanes> {
    let (bytes, lane) = (f.vector_bytes(vector)?, f.ty(vector).lane());
    let number = |bytes: &[u8]| lane.sign_extend(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte)));
    Some(bytes.chunks(lane.bytes() as usize).map(number).collect())
}

/// The number in every lane of a constant.
fn repeated(f: &Function, vector: Value) -> Option<i64> {
    let lanes = lanes(f, vector)?;
    lanes.iter().all(|&lane| lane == lanes[0]).then_some(lanes[0])
}

fn constant(site: &mut Site, lanes: &[i64]) -> Option<Value> {
    let ty = site.ty;
    (ty.bytes() >= 16).then(|| site.build().lane_constants(ty, lanes))
}

fn call_of(f: &Function, value: Value, intrinsic: Intrinsic) -> Option<Values> {
    let (op, args) = f.definition(value);
    (op.intrinsic() == Some(intrinsic)).then(|| Values::from_slice(args))
}

fn from_constants(site: &mut Site, args: &[Value]) -> Option<Value> {
    let (number, count) = (fold::constant(site.f, *args.last()?)?, site.ty.lanes() as usize);
    let mut all = match site.op.opcode {
        Opcode::Splat => vec![number; count],
        Opcode::Insertlane => lanes(site.f, args[0])?,
        _ => vec![0; count],
    };
    all[usize::from(site.op.code)] = number;
    constant(site, &all)
}

/// A first lane need not leave its vector to be put into another.
fn first_lane_only(site: &mut Site, scalar: Value) -> Option<Value> {
    let scalar = unary(site.f, scalar, Opcode::Bitcast).unwrap_or(scalar);
    let vector = unary(site.f, scalar, Opcode::Extractlane).filter(|_| site.f.definition(scalar).0.code == 0)?;
    if site.f.ty(vector).bytes() != site.ty.bytes() {
        return None;
    }
    let mut kept = vec![0; site.ty.lanes() as usize];
    kept[0] = -1;
    let mask = constant(site, &kept)?;
    let whole = reinterpret(site.f, site.inst, vector, site.ty);
    Some(site.binary(Opcode::Band, whole, mask))
}

fn evaluate(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let (left, lane) = (lanes(site.f, a)?, site.ty.lane());
    let right = lanes(site.f, b).or_else(|| Some(vec![site.f.int_constant(b)?; left.len()]))?;
    let (op, is_mask) = (Op { ty: lane, ..site.op }, site.op.opcode == Opcode::Icmp);
    let result = |(&x, &y): (&i64, &i64)| {
        op.fold(lane, x.into(), y.into()).map(|it| if is_mask { -it as i64 } else { it as i64 })
    };
    let results: Lanes = left.iter().zip(&right).map(result).collect::<Option<_>>()?;
    constant(site, &results)
}

fn identity(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    use Opcode as O;
    let (opcode, is_constant) = (site.op.opcode, |value: Value| site.f.definition(value).0.opcode == O::Vconst);
    if opcode.is_commutative() && is_constant(a) && !is_constant(b) {
        return Some(site.again([b, a]));
    }
    let amount = site.f.int_constant(b).map(|amount| amount & i64::from(site.ty.lane().bits() - 1));
    match (opcode, repeated(site.f, b).or(amount)) {
        (O::Iadd | O::Isub | O::Bor | O::Bxor | O::Ishl | O::Ushr | O::Sshr | O::Rotl | O::Rotr, Some(0)) => Some(a),
        (O::Band, Some(-1)) | (O::Imul, Some(1)) => Some(a),
        (O::Band | O::Imul, Some(0)) | (O::Bor, Some(-1)) => Some(b),
        (O::Imul, Some(factor)) if factor > 0 && (factor as u64).is_power_of_two() => {
            let amount = site.build().iconst(Type::I32, factor.ilog2().into());
            Some(site.binary(O::Ishl, a, amount))
        }
        (O::Band | O::Bor | O::Smin | O::Smax | O::Umin | O::Umax, _) if a == b => Some(a),
        (O::Bxor | O::Isub, _) if a == b => constant(site, &vec![0; site.ty.lanes() as usize]),
        _ => None,
    }
}

fn permute(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let count = site.ty.lanes() as usize;
    let picks: Vec<usize> = site.f.permutation(site.inst)?.iter().map(|&pick| pick.into()).collect();
    let source_of = |pick: usize| if pick < count { a } else { b };
    let only = source_of(picks[0]);
    if picks.iter().any(|&pick| source_of(pick) != only) {
        let all = [lanes(site.f, a)?, lanes(site.f, b)?].concat();
        return constant(site, &picks.iter().map(|&pick| all[pick]).collect::<Lanes>());
    }
    let picks: Vec<usize> = picks.into_iter().map(|pick| pick % count).collect();
    if picks.iter().copied().eq(0..count) || unary(site.f, only, Opcode::Splat).is_some() {
        return Some(only);
    }
    if let Some(all) = lanes(site.f, only) {
        return constant(site, &picks.iter().map(|&pick| all[pick]).collect::<Lanes>());
    }
    let (inner, earlier) =
        call_of(site.f, only, Intrinsic::Permute).zip(site.f.def(only).and_then(|def| site.f.permutation(def)))?;
    let joined: Vec<u8> = picks.iter().map(|&pick| earlier[pick] % count as u8).collect();
    // Two steps may be faster than one that takes small lanes from far away, or from two vectors.
    let per_chunk = (16 / site.ty.lane().bytes()) as usize;
    let stays_near = joined.iter().enumerate().all(|(lane, &pick)| lane / per_chunk == usize::from(pick) / per_chunk);
    (inner[0] == inner[1] && (stays_near || per_chunk <= 4)).then(|| site.build().permute(inner[0], inner[0], &joined))
}

fn half(site: &mut Site, whole: Value, is_high: bool) -> Option<Value> {
    let (ty, count) = (site.ty, site.ty.lanes() as usize);
    if let Some(halves) = call_of(site.f, whole, Intrinsic::Concat) {
        return Some(halves[usize::from(is_high)]);
    }
    if let Some(scalar) = unary(site.f, whole, Opcode::Splat).filter(|_| is_high || site.is_used_once(whole)) {
        return Some(site.build().splat(ty, scalar));
    }
    let all = lanes(site.f, whole)?;
    constant(site, &all[usize::from(is_high) * count..][..count])
}

fn concat(site: &mut Site, low: Value, high: Value) -> Option<Value> {
    if let Some(whole) = call_of(site.f, low, Intrinsic::LowHalf) {
        return (call_of(site.f, high, Intrinsic::HighHalf)? == whole).then_some(whole[0]);
    }
    let all = [lanes(site.f, low)?, lanes(site.f, high)?].concat();
    constant(site, &all)
}

fn extractlane(site: &mut Site, vector: Value) -> Option<Value> {
    let (lane, count) = (site.op.code, site.f.ty(vector).lanes() as u8);
    if let Some(all) = lanes(site.f, vector) {
        return fold::is_foldable(site.ty).then(|| site.constant(all[usize::from(lane)]));
    }
    let (op, args) = site.f.definition(vector);
    let (source, lane) = match (op.opcode, args) {
        (Opcode::Splat, &[scalar]) => return Some(scalar),
        (Opcode::ScalarToVector, &[scalar]) if lane == 0 => return Some(scalar),
        (Opcode::Insertlane, &[_, scalar]) if op.code == lane => return Some(scalar),
        (Opcode::Insertlane, &[rest, _]) => (rest, lane),
        _ if op.intrinsic() == Some(Intrinsic::Concat) => (args[usize::from(lane >= count / 2)], lane % (count / 2)),
        _ => {
            let pick = site.f.permutation(site.f.def(vector)?)?[usize::from(lane)];
            (args[usize::from(pick >= count)], pick % count)
        }
    };
    Some(site.build().extractlane(source, lane))
}
