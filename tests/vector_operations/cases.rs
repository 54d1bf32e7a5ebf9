//! The operations, each with what it means in C.

use crate::shape::Shape;

#[derive(Clone)]
pub struct Case {
    pub operands: Shape,
    /// CLIF that computes `v0`, with `; ` between its lines.
    pub code: String,
    /// C that sets `wanted` from `a`, `b` and `c`.
    pub model: String,
}

/// In the code, `T` is the operands' type, `I` that of integers in its shape and `L` that of a lane. In the model of one
/// lane, `A`, `B` and `C` are the operands' lanes, `SA`, `SB` and `SC` the same with a sign, and `BITS` their size.
const INTEGERS: &[(&str, &str)] = &[
    ("v0 = iadd v1, v2", "A + B"),
    ("v0 = isub v1, v2", "A - B"),
    ("v0 = imul v1, v2", "A * B"),
    ("v0 = ineg v1", "-A"),
    ("v0 = iabs v1", "SA < 0 ? -A : A"),
    ("v0 = umulhi v1, v2", "(unsigned __int128)A * B >> BITS"),
    ("v0 = smulhi v1, v2", "(__int128)SA * SB >> BITS"),
    ("v0 = smin v1, v2", "SA < SB ? A : B"),
    ("v0 = smax v1, v2", "SA > SB ? A : B"),
    ("v0 = umin v1, v2", "A < B ? A : B"),
    ("v0 = umax v1, v2", "A > B ? A : B"),
    ("v0 = popcnt v1", "__builtin_popcountll(A)"),
    ("v4 = bnot v2; v5 = band v1, v4; v6 = bor v5, v3; v0 = bxor v6, v2", "(A & ~B | C) ^ B"),
    ("v0 = bitselect v1, v2, v3", "A & B | ~A & C"),
    ("v4 = iconst.i32 1; v0 = ishl v1, v4", "A << 1"),
    ("v4 = iconst.i32 69; v0 = ishl v1, v4", "A << 69 % BITS"),
    ("v4 = iconst.i32 3; v0 = ushr v1, v4", "A >> 3"),
    ("v4 = iconst.i32 7; v0 = sshr v1, v4", "SA >> 7"),
    ("v4 = load.i8 v102; v0 = ishl v1, v4", "A << b.u8[0] % BITS"),
    ("v4 = load.i32 v102; v0 = ushr v1, v4", "A >> b.u8[0] % BITS"),
    ("v4 = load.i64 v102; v0 = sshr v1, v4", "SA >> b.u8[0] % BITS"),
    ("v4 = iconst.i32 5; v0 = rotl v1, v4", "A << 5 | A >> BITS - 5"),
    ("v4 = iconst.i32 24; v0 = rotr v1, v4", "A >> 24 % BITS | A << (128 - 24) % BITS"),
    ("v4 = load.i32 v102; v0 = rotl v1, v4", "A << b.u8[0] % BITS | A >> (256 - b.u8[0]) % BITS"),
    (
        "v4 = iconst.i32 3; v5 = iconst.i32 -3; v6 = ushr v1, v5; v7 = ishl v1, v4; v0 = bor v6, v7",
        "A << 3 | A >> BITS - 3",
    ),
    ("v0 = icmp eq v1, v2", "-(A == B)"),
    ("v0 = icmp ne v1, v2", "-(A != B)"),
    ("v0 = icmp slt v1, v2", "-(SA < SB)"),
    ("v0 = icmp sle v1, v2", "-(SA <= SB)"),
    ("v0 = icmp ugt v1, v2", "-(A > B)"),
    ("v0 = icmp uge v1, v2", "-(A >= B)"),
    ("v4 = icmp ult v1, v2; v0 = bitselect v4, v2, v3", "A < B ? B : C"),
    (
        "v4 = icmp sgt v1, v2; v5 = icmp ne v1, v3; v6 = band v4, v5; v0 = bitselect v6, v2, v3",
        "SA > SB && A != C ? B : C",
    ),
    ("fn0 = @gantry.shift_lanes_left(T, T) -> T; v0 = call fn0(v1, v2)", "B < BITS ? A << B : 0"),
    ("fn0 = @gantry.shift_lanes_right(T, T) -> T; v0 = call fn0(v1, v2)", "B < BITS ? A >> B : 0"),
    ("fn0 = @gantry.shift_lanes_right_signed(T, T) -> T; v0 = call fn0(v1, v2)", "SA >> (B < BITS ? B : BITS - 1)"),
];

const SMALL_INTEGERS: &[(&str, &str)] = &[
    ("v0 = avg_round v1, v2", "A + B + 1 >> 1"),
    ("v0 = uadd_sat v1, v2", "clamp(A + B, 0, (1 << BITS) - 1)"),
    ("v0 = usub_sat v1, v2", "A > B ? A - B : 0"),
    ("v0 = sadd_sat v1, v2", "clamp(SA + SB, -(1 << BITS - 1), (1 << BITS - 1) - 1)"),
    ("v0 = ssub_sat v1, v2", "clamp(SA - SB, -(1 << BITS - 1), (1 << BITS - 1) - 1)"),
];

const WORDS: &[(&str, &str)] = &[
    ("fn0 = @gantry.multiply_halves_signed(T, T) -> T; v0 = call fn0(v1, v2)", "(int64_t)(int)A * (int)B"),
    ("fn0 = @gantry.multiply_halves_unsigned(T, T) -> T; v0 = call fn0(v1, v2)", "(A & ~0u) * (B & ~0u)"),
    (
        "v4 = iconst.i64 0xffffffff; v5 = splat.T v4; v6 = band v1, v5; v7 = iconst.i32 32; v8 = ushr v2, v7; v0 = imul v6, v8",
        "(A & ~0u) * (B >> 32)",
    ),
    ("v4 = iconst.i32 32; v5 = sshr v1, v4; v6 = sshr v2, v4; v0 = imul v5, v6", "(SA >> 32) * (SB >> 32)"),
    ("v4 = iconst.i64 0x9e3779b1; v5 = splat.T v4; v0 = imul v1, v5", "A * 0x9e3779b1"),
];

const REALS: &[(&str, &str)] = &[
    ("v4 = fadd v1, v2; v5 = fmul v4, v3; v0 = fsub v5, v1", "(A + B) * C - A"),
    ("v0 = fdiv v1, v2", "A / B"),
    ("v4 = fabs v1; v5 = sqrt v4; v0 = fneg v5", "-sqrt(fabs(A))"),
    ("v0 = fma v1, v2, v3", "A * B + C"),
    ("v4 = fneg v1; v5 = fneg v3; v0 = fma v4, v2, v5", "-A * B - C"),
    ("v0 = fcopysign v1, v2", "copysign(A, B)"),
    ("v0 = fmin v1, v2", "fmin(A, B)"),
    ("v0 = floor v1", "floor(A)"),
    ("v0 = ceil v1", "ceil(A)"),
    ("v0 = trunc v1", "trunc(A)"),
    ("v0 = nearest v1", "rint(A)"),
    ("v4 = fcmp lt v1, v2; v5 = bitcast.T v4; v0 = bitselect v5, v1, v2", "A < B ? A : B"),
    ("v4 = fcmp lt v1, v2; v5 = bitcast.T v4; v0 = bitselect v5, v2, v1", "A < B ? B : A"),
    ("v4 = fcmp ge v1, v2; v5 = bitcast.T v4; v0 = bitselect v5, v3, v1", "A >= B ? C : A"),
    ("v4 = fcmp one v1, v2; v5 = bitcast.T v4; v0 = bitselect v5, v3, v1", "A != B ? C : A"),
    ("v4 = fcmp ule v1, v2; v5 = bitcast.T v4; v0 = band v5, v3", "A <= B ? C : 0"),
];

const ANY: &[(&str, &str)] = &[
    ("v4 = load.L v102; v0 = splat.T v4", "b.M[0]"),
    ("v4 = load.L v102; v0 = scalar_to_vector.T v4", "i ? 0 : b.M[0]"),
    ("v4 = extractlane v2, LAST; v0 = insertlane v1, v4, 1", "i == 1 ? b.M[LAST] : A"),
    ("v4 = extractlane v2, 0; v0 = insertlane v1, v4, LAST", "i == LAST ? b.M[0] : A"),
    ("v4 = load.i8 v103+3; v0 = select v4, v1, v2", "c.u8[3] ? A : B"),
    (
        "v4 = load.i8 v103+3; brif v4, block1(v1, v2), block1(v2, v3); block1(v5: T, v6: T):; v7 = extractlane v6, 0; v0 = insertlane v5, v7, 1",
        "c.u8[3] ? (i == 1 ? b.M[0] : A) : i == 1 ? c.M[0] : B",
    ),
    ("fn0 = @gantry.permute(T, T, I) -> T; v4 = bitcast.I v3; v0 = call fn0(v1, v1, v4)", "a.M[c.U[i] & LAST]"),
    (
        "fn0 = @gantry.permute(T, T, I) -> T; v4 = bitcast.I v3; v0 = call fn0(v1, v2, v4)",
        "(c.U[i] & LAST + 1 ? b : a).M[c.U[i] & LAST]",
    ),
    ("fn0 = @gantry.masked_load(i64, I) -> T; v4 = bitcast.I v3; v0 = call fn0(v101, v4)", "c.S[i] < 0 ? A : 0"),
    (
        "fn0 = @gantry.masked_store(i64, T, I); store v2, v100; v4 = bitcast.I v3; call fn0(v100, v1, v4); v0 = load.T v100",
        "c.S[i] < 0 ? A : B",
    ),
];

/// Replaces each word that the table names.
fn fill_in(text: &str, words: &[(&str, String)]) -> String {
    let parts = text.split_inclusive(|letter: char| !letter.is_alphanumeric());
    let replace = |part: &str| {
        let word = part.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        let meaning = words.iter().find(|(known, _)| *known == word).map_or(word, |(_, meaning)| meaning);
        format!("{meaning}{}", &part[word.len()..])
    };
    parts.map(replace).collect()
}

/// The model gives each lane of a `result`.
pub fn case(operands: Shape, result: Shape, code: &str, model: &str) -> Case {
    let (own, signed) = (operands.member('u'), operands.member('s'));
    let integers = operands.as_integers();
    let mut words = vec![
        ("T", operands.to_string()),
        ("R", result.to_string()),
        ("I", integers.to_string()),
        ("L", operands.lane()),
        ("M", own.clone()),
        ("U", integers.member('u')),
        ("S", integers.member('s')),
        ("BITS", operands.lane_bits.to_string()),
        ("LAST", (operands.lanes - 1).to_string()),
    ];
    for (plain, with_sign, vector) in [("A", "SA", 'a'), ("B", "SB", 'b'), ("C", "SC", 'c')] {
        words.extend([(plain, format!("{vector}.{own}[i]")), (with_sign, format!("{vector}.{signed}[i]"))]);
    }
    let (lanes, member, model) = (result.lanes, result.member('u'), fill_in(model, &words));
    Case {
        operands,
        code: fill_in(code, &words),
        model: format!("for (int i = 0; i < {lanes}; i++) wanted.{member}[i] = {model}"),
    }
}

pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for shape in Shape::all() {
        let tables = match (shape.is_real, shape.lane_bits) {
            (true, _) => [REALS, &[]],
            (_, 8 | 16) => [INTEGERS, SMALL_INTEGERS],
            (_, 64) => [INTEGERS, WORDS],
            _ => [INTEGERS, &[]],
        };
        cases.extend(tables.into_iter().chain([ANY]).flatten().map(|(code, model)| case(shape, shape, code, model)));
        cases.extend(Shape::all().flat_map(|result| changes_of_type(shape, result)));
        cases.extend(tests_of_lanes(shape));
    }
    cases
}

fn tests_of_lanes(shape: Shape) -> Vec<Case> {
    let scalar = |lane_bits| Shape { is_real: false, lane_bits, lanes: 1 };
    let fold = |start: &str, step: &str| {
        format!("({{ uint64_t all = {start}; for (int i = 0; i <= LAST; i++) {step}; all; }})")
    };
    let compare = if shape.is_real { "fcmp" } else { "icmp" };
    vec![
        case(shape, scalar(8), &format!("v4 = {compare} eq v1, v2; v0 = vany_true v4"), &fold("0", "all |= A == B")),
        case(shape, scalar(8), &format!("v4 = {compare} ne v1, v2; v0 = vall_true v4"), &fold("1", "all &= A != B")),
        case(
            shape,
            scalar(64),
            "v4 = bitcast.I v1; v0 = vhigh_bits.i64 v4",
            &fold("0", "all |= (uint64_t)(a.S[i] < 0) << i"),
        ),
    ]
}

fn changes_of_type(from: Shape, to: Shape) -> Vec<Case> {
    let (mut cases, mut special) = (Vec::new(), Vec::new());
    let mut add = |name: &str, operands: &str, model: &str| {
        let types = if operands.contains(',') { "T, T" } else { "T" };
        cases.push(case(from, to, &format!("fn0 = @gantry.{name}({types}) -> R; v0 = call fn0({operands})"), model));
    };
    if from.lanes.min(to.lanes) * from.lane_bits.max(to.lane_bits) == from.bits().max(to.bits())
        || from.bits() + to.bits() == 384
    {
        add(
            "convert_signed",
            "v1",
            if from.is_real && !to.is_real { "i > LAST ? 0 : (int64_t)A" } else { "i > LAST ? 0 : SA" },
        );
        if !from.is_real {
            add("convert_unsigned", "v1", "i > LAST ? 0 : A");
        }
    }
    if from == (Shape { lanes: to.lanes * 2, ..to }) {
        add("low_half", "v1", "A");
        add("high_half", "v1", "a.M[i + (LAST + 1) / 2]");
    }
    if to == (Shape { lanes: from.lanes * 2, ..from }) {
        let concat = "fn0 = @gantry.concat(T, T) -> R";
        let with_zeros =
            format!("{concat}; v4 = {}; v5 = bitcast.T v4; v0 = call fn0(v1, v5)", from.as_integers().constant(|_| 0));
        let with_high_half = format!(
            "{concat}; fn1 = @gantry.high_half(R) -> T; v4 = load.R v102; v5 = call fn1(v4); v0 = call fn0(v1, v5)"
        );
        special.push(case(from, to, &with_zeros, "i > LAST ? 0 : A"));
        special.push(case(from, to, &with_high_half, "i > LAST ? B : A"));
        add("concat", "v1, v1", "a.M[i & LAST]");
        add("concat", "v1, v2", "(i > LAST ? b : a).M[i & LAST]");
    }
    if !from.is_real && to == from.with_lanes_of(from.lane_bits / 2) {
        let lane = "(i > LAST ? b : a).S[i & LAST]";
        add("narrow_wrapping", "v1, v2", lane);
        add("narrow_signed", "v1, v2", &format!("clamp({lane}, -(1ll << BITS / 2 - 1), (1ll << BITS / 2 - 1) - 1)"));
        add("narrow_unsigned", "v1, v2", &format!("clamp({lane}, 0, (1ll << BITS / 2) - 1)"));
    }
    if from == to.with_lanes_of(16) && to == from.with_lanes_of(32) {
        add("dot_product", "v1, v2", "a.S[2 * i] * b.S[2 * i] + a.S[2 * i + 1] * b.S[2 * i + 1]");
    }
    if from == to.with_lanes_of(8) && to == from.with_lanes_of(64) {
        let sum =
            "({ int sum = 0; for (int j = 8 * i; j < 8 * i + 8; j++) sum += __builtin_abs(a.M[j] - b.M[j]); sum; })";
        add("sum_differences", "v1, v2", sum);
    }
    if from.is_real && !to.is_real && from.lanes == to.lanes {
        let code = "fn0 = @gantry.convert_unsigned(T) -> R; v4 = fabs v1; v0 = call fn0(v4)";
        special.push(case(from, to, code, "(int64_t)fabs(A)"));
    }
    if !from.is_real && from.lane_bits >= 32 && !to.is_real && (to.lanes..=2 * to.lanes).contains(&from.lanes) {
        let code = "fn0 = @gantry.gather(i64, T, i32) -> R; v4 = iconst.i32 -2; v5 = sshr v1, v4; v6 = iconst.i64 32; \
                    v7 = iadd v102, v6; v8 = iconst.i32 8; v0 = call fn0(v7, v5, v8)";
        special.push(case(from, to, code, "b.u64[4 + (SA >> BITS - 2)]"));
    }
    [cases, special].concat()
}
