//! Constant permutations: those that programs need, those that single instructions do, and random ones.

use crate::cases::{Case, case};
use crate::shape::Shape;

pub fn all() -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(15);
    let mut cases = Vec::new();
    for shape in Shape::all() {
        for picks in regular(shape).into_iter().chain(irregular(shape, &mut random)) {
            cases.push(permutation(shape, &picks, "v2", "b"));
        }
        let (count, block) = (shape.lanes, 128 / shape.lane_bits);
        let shifted = (0..count).map(|lane| if lane % block == 0 { count } else { lane - 1 }).collect();
        for picks in [shifted, (0..count).map(|_| random.u32(..2 * count)).collect::<Vec<_>>()] {
            cases.push(permutation(shape, &picks, "v6", "(Vector){0}"));
        }
    }
    cases
}

/// `v6` is zero.
fn permutation(shape: Shape, picks: &[u32], second: &str, second_in_c: &str) -> Case {
    let integers = shape.as_integers();
    let (constant, zeros) = (integers.constant(|lane| picks[lane as usize]), integers.constant(|_| 0));
    let code = format!(
        "fn0 = @gantry.permute(T, T, I) -> T; v4 = {constant}; v5 = {zeros}; v6 = bitcast.T v5; v0 = call fn0(v1, {second}, v4)"
    );
    let table: String = picks.iter().map(|pick| format!("\\{pick:o}")).collect();
    case(shape, shape, &code, &format!("(\"{table}\"[i] > LAST ? {second_in_c} : a).M[\"{table}\"[i] & LAST]"))
}

fn regular(shape: Shape) -> Vec<Vec<u32>> {
    let (count, block) = (shape.lanes, 128 / shape.lane_bits);
    let start = |lane: u32| lane / block * block;
    let rules: [&dyn Fn(u32) -> u32; 17] = [
        &|lane| count - 1 - lane,
        &|_| 0,
        &|_| count + count - 1,
        &|lane| 2 * lane,
        &|lane| 2 * lane + 1,
        &|lane| lane / 2 + lane % 2 * count,
        &|lane| count / 2 + lane / 2 + (1 - lane % 2) * count,
        &|lane| lane + 1,
        &|lane| (lane + count / 2) % count,
        &|lane| lane + count / 2,
        &|lane| 3 * lane % (2 * count),
        &|lane| lane ^ 1,
        &|lane| lane ^ (count - 1).min(3),
        &|lane| lane / 2,
        &|lane| lane % 2 + lane / 4 * 2,
        &|lane| start(lane) + (block + lane % block) / 2 + lane % 2 * count,
        &|lane| start(lane) + (lane + 1) % block + if (lane + 1) % block == 0 { count } else { 0 },
    ];
    rules.iter().map(|rule| (0..count).map(rule).collect()).collect()
}

fn irregular(shape: Shape, random: &mut fastrand::Rng) -> Vec<Vec<u32>> {
    let (count, block) = (shape.lanes, 128 / shape.lane_bits);
    let mut all = vec![(0..count).map(|lane| lane + random.u32(..2) * count).collect()];
    for sources in 1..=2 {
        let pattern: Vec<u32> = (0..block).map(|_| random.u32(..block) + random.u32(..sources) * count).collect();
        all.push((0..count).map(|lane| lane / block * block + pattern[(lane % block) as usize]).collect());
        all.push(
            (0..count).map(|lane| lane / block * block + random.u32(..block) + random.u32(..sources) * count).collect(),
        );
        all.push((0..count).map(|_| random.u32(..sources * count)).collect());
    }
    all
}
