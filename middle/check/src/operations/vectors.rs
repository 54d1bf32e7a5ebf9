//! Operations on vectors, lane by lane.

use super::{Evaluator, Format, UNKNOWN_OPERATION, select};
use crate::Step;
use crate::word::{Lanes, Parts, Word, join, ones, sign_extend, split};
use gantry_plugin_abi::{Intrinsic, Op, Opcode, Type};
use smallvec::SmallVec;

/// A result that any unknown bit of its operands makes wholly unknown.
fn derived(number: i128, lane: Type, operands: &[Word]) -> Word {
    let is_known = operands.iter().all(|operand| operand.is_known());
    Word { bits: number as u128 & ones(lane.bits()), unknown: if is_known { 0 } else { ones(lane.bits()) } }
}

fn number(lane: Word, ty: Type, is_signed: bool) -> i128 {
    if is_signed { sign_extend(lane.bits, ty.bits()) } else { lane.bits as i128 }
}

fn resize(lane: Word, from: Type, to: Type, is_signed: bool) -> Word {
    lane.map(|bits| number(Word::known(bits), from, is_signed) as u128 & ones(to.bits()))
}

fn saturate(number: i128, to: Type, is_signed: bool) -> i128 {
    let all = ones(to.bits()) as i128;
    if is_signed { number.clamp(-all / 2 - 1, all / 2) } else { number.clamp(0, all) }
}

/// The lane that an index names; zero beyond the last.
fn pick(lanes: &[Word], index: Word, lane: Type) -> Word {
    let picked = lanes.get(index.bits as usize).copied().unwrap_or_default();
    if index.is_known() { picked } else { Word::anything(lane.bits()) }
}

impl Evaluator {
    /// An operation that has a vector among its operands or as its result. `shuffle` has its constant as a third operand.
    pub fn vector(&mut self, op: Op, args: &[(Type, Parts)]) -> Step<Parts> {
        use Opcode as O;
        let lanes: SmallVec<[Lanes; 3]> = args.iter().map(|(ty, parts)| split(parts, *ty)).collect();
        let (from, to, a) = (args[0].0.lane(), op.ty.lane(), &lanes[0]);
        if let Some(intrinsic) = op.intrinsic() {
            return Ok(join(self.vector_intrinsic(intrinsic, from, to, &lanes)?, op.ty));
        }
        let both = || a.iter().chain(&lanes[1]).copied();
        let result: Lanes = match op.opcode {
            O::Bitcast => return Ok(args[0].1.clone()),
            O::Select => return Ok(args[1].1.iter().zip(&args[2].1).map(|(&x, &y)| select(a[0], x, y)).collect()),
            O::Splat => Lanes::from_elem(a[0], op.ty.lanes() as usize),
            O::ScalarToVector => a.clone(),
            O::Extractlane => Lanes::from_elem(a[usize::from(op.code)], 1),
            O::Insertlane => {
                let mut result = a.clone();
                result[usize::from(op.code)] = lanes[1][0];
                result
            }
            O::Shuffle => {
                let all: Lanes = both().collect();
                lanes[2].iter().map(|&index| pick(&all, index, to)).collect()
            }
            O::Swizzle => lanes[1].iter().map(|&index| pick(a, index, to)).collect(),
            O::X86Pshufb => lanes[1].iter().map(|&index| pick(a, index.map(|bits| bits & 0x8f), to)).collect(),
            O::VanyTrue | O::VallTrue => {
                // One lane of this truth decides.
                let deciding = op.opcode == O::VanyTrue;
                let is_decided = a.iter().any(|lane| lane.truth() == Some(deciding));
                let is_open = !is_decided && a.iter().any(|lane| lane.truth().is_none());
                Lanes::from_elem(Word { bits: (is_decided == deciding).into(), unknown: is_open.into() }, 1)
            }
            O::VhighBits => {
                let signs = a.iter().zip(0..).map(|(lane, index)| (lane.field(from.bits() - 1, 1), index));
                let place = |all: Word, (sign, index): (Word, u32)| all.blend(sign.map(|bit| bit << index), 1 << index);
                Lanes::from_elem(signs.fold(Word::default(), place), 1)
            }
            O::Blendv => {
                let choices = a.iter().zip(lanes[1].iter().zip(&lanes[2]));
                choices.map(|(mask, (&x, &y))| select(mask.field(from.bits() - 1, 1), x, y)).collect()
            }
            O::Snarrow | O::Unarrow | O::Uunarrow => {
                let wide = |lane| number(lane, from, op.opcode != O::Uunarrow);
                both().map(|lane| derived(saturate(wide(lane), to, op.opcode == O::Snarrow), to, &[lane])).collect()
            }
            O::SwidenLow | O::SwidenHigh | O::UwidenLow | O::UwidenHigh => {
                let start = if matches!(op.opcode, O::SwidenHigh | O::UwidenHigh) { a.len() / 2 } else { 0 };
                let is_signed = matches!(op.opcode, O::SwidenLow | O::SwidenHigh);
                a[start..].iter().map(|&lane| resize(lane, from, to, is_signed)).collect()
            }
            O::IaddPairwise => {
                let all: Lanes = both().collect();
                all.chunks(2).map(|pair| derived((pair[0].bits + pair[1].bits) as i128, to, pair)).collect()
            }
            O::Fvdemote | O::FvpromoteLow => {
                a.iter().map(|&lane| self.convert(Format::of(from), Format::of(to), lane)).collect()
            }
            O::X86Cvtt2dq => a.iter().map(|&lane| self.may_fit(Format::of(from), to, true, lane)).collect(),
            _ => self.lanewise(op, from, &lanes)?,
        };
        Ok(join(result, op.ty))
    }

    /// A scalar operand, such as the amount of a shift, serves every lane.
    fn lanewise(&mut self, op: Op, from: Type, args: &[Lanes]) -> Step<Lanes> {
        let to = op.ty.lane();
        let is_comparison = matches!(op.opcode, Opcode::Icmp | Opcode::Fcmp);
        let mut results = Lanes::new();
        for index in 0..args[0].len() {
            let operands: SmallVec<[Word; 3]> = args.iter().map(|lanes| lanes[index % lanes.len()]).collect();
            let result = self.scalar(Op { ty: to, ..op }, from, &operands)?;
            results.push(if is_comparison { result.map(|truth| truth * ones(to.bits())) } else { result });
        }
        Ok(results)
    }

    fn vector_intrinsic(&mut self, intrinsic: Intrinsic, from: Type, to: Type, args: &[Lanes]) -> Step<Lanes> {
        use Intrinsic as I;
        let a = &args[0];
        let both = || a.iter().chain(&args[1]).copied();
        let pairs = || a.iter().copied().zip(args[1].iter().copied());
        // Adds up the terms of as many neighbours as make one lane of the result.
        let sums = |term: &dyn Fn(Word, Word) -> i128| -> Lanes {
            let count = (to.bits() / from.bits()) as usize;
            let sum = |(xs, ys): (&[Word], &[Word])| {
                let total = xs.iter().zip(ys).map(|(&x, &y)| term(x, y)).sum();
                derived(total, to, &[xs, ys].concat())
            };
            a.chunks(count).zip(args[1].chunks(count)).map(sum).collect()
        };
        Ok(match intrinsic {
            I::Permute => {
                let all: Lanes = both().collect();
                let wrap = |index: Word| index.map(|bits| bits % all.len() as u128);
                args[2].iter().map(|&index| pick(&all, wrap(index), to)).collect()
            }
            I::LowHalf => a.clone(),
            I::HighHalf => a[a.len() / 2..].into(),
            I::Concat => both().collect(),
            I::ConvertSigned | I::ConvertUnsigned => {
                a.iter().map(|&lane| self.convert_lane(lane, from, to, intrinsic == I::ConvertSigned)).collect()
            }
            I::NarrowWrapping => both().collect(),
            I::NarrowSigned | I::NarrowUnsigned => {
                let nearest = |lane| saturate(number(lane, from, true), to, intrinsic == I::NarrowSigned);
                both().map(|lane| derived(nearest(lane), to, &[lane])).collect()
            }
            I::ShiftLanesLeft | I::ShiftLanesRight | I::ShiftLanesRightSigned => {
                pairs().map(|(lane, count)| shift(intrinsic, to, lane, count)).collect()
            }
            I::MultiplyHalvesSigned | I::MultiplyHalvesUnsigned => {
                let half = |lane| number(lane, Type::I32, intrinsic == I::MultiplyHalvesSigned);
                let halves = pairs().map(|(x, y)| [x.field(0, 32), y.field(0, 32)]);
                halves.map(|[x, y]| derived(half(x) * half(y), to, &[x, y])).collect()
            }
            I::DotProduct => sums(&|x, y| number(x, from, true) * number(y, from, true)),
            I::SumDifferences => sums(&|x, y| x.bits.abs_diff(y.bits) as i128),
            _ => return Err(UNKNOWN_OPERATION),
        })
    }

    fn convert_lane(&self, lane: Word, from: Type, to: Type, is_signed: bool) -> Word {
        match (from.is_float(), to.is_float()) {
            (true, true) => self.convert(Format::of(from), Format::of(to), lane),
            (true, false) => self.may_fit(Format::of(from), to, is_signed, lane),
            (false, true) => self.of_integer(Format::of(to), from, is_signed, lane),
            (false, false) => resize(lane, from, to, is_signed),
        }
    }
}

fn shift(intrinsic: Intrinsic, ty: Type, lane: Word, count: Word) -> Word {
    if !count.is_known() {
        return Word::anything(ty.bits());
    }
    let amount = count.bits.min(ty.bits().into()) as u32;
    let shifted = lane.map(|bits| match intrinsic {
        Intrinsic::ShiftLanesLeft => bits << amount,
        Intrinsic::ShiftLanesRight => bits >> amount,
        _ => (sign_extend(bits, ty.bits()) >> amount) as u128,
    });
    shifted.field(0, ty.bits())
}
