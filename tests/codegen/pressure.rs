//! Random programs that keep more values live than there are registers, across loops, calls, `asm` and irreducible jumps.
//! Every allocator must agree with GCC on them.

use fastrand::Rng;
use gantry_test_support::{Platform, Run, Scratch};

const TYPES: [&str; 6] = ["uint64_t", "uint32_t", "uint32_t", "uint64_t", "uint16_t", "uint8_t"];
const LABELS: usize = 4;
const FUNCTIONS: usize = 12;

const PRELUDE: &str = "#include <stdint.h>\n#include <stdio.h>
uint64_t words[16]; uint32_t halves[16]; uint8_t bytes[16]; int fuel; void *volatile room;
__attribute__((noinline)) uint64_t mix(uint64_t a, uint64_t b) { return words[b & 15] += a * 31 + b; }
__attribute__((noinline)) double many(int a, double x, int b, int c, int d, int e, int f, int g) {
    return (a ^ b ^ c ^ d ^ e ^ f ^ g) % 100 + x / 2;
}\n";

/// Each ties an operand to a register, which on the ports is the one that reaches far into a frame.
const ASSEMBLY: &str = r#"
#if __x86_64__
#define ADD(sum, a, b) __asm__("addq %1, %0; addq %2, %0" : "+&r"(sum) : "c"(a), "r"(b) : "rbx", "rdx", "cc")
#else
#if __aarch64__
#define TIED "x16"
#define CLOBBERED "x1", "x19"
#else
#define TIED "t6"
#define CLOBBERED "a5", "s1"
#endif
#define ADD(sum, a, b) do { \
    uint64_t early, before = sum, second = b; \
    register uint64_t tied __asm__(TIED) = a; \
    __asm__("add %0, %1, %2\n add %0, %0, %3" : "=&r"(early) : "r"(tied), "r"(second), "r"(before) : CLOBBERED); \
    sum = early; \
} while (0)
#endif
"#;

struct Generator {
    random: Rng,
    integers: usize,
    reals: usize,
}

impl Generator {
    fn integer(&mut self) -> String {
        format!("v{}", self.random.usize(..self.integers))
    }

    fn real(&mut self) -> String {
        format!("d{}", self.random.usize(..self.reals))
    }

    fn memory(&mut self) -> String {
        format!("{}[{} & 15]", ["words", "halves", "bytes", "local"][self.random.usize(..4)], self.integer())
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.random.u32(..10) {
                0 => format!("{}ull", self.random.u64(..) >> self.random.u32(..64)),
                1 => ["255u", "65535u", "128u", "1u", "3u", "0u"][self.random.usize(..6)].to_owned(),
                2 | 3 => self.memory(),
                _ => self.integer(),
            };
        }
        let (left, right) = (self.expression(depth - 1), self.expression(depth - 1));
        match self.random.u32(..12) {
            0 => format!("((uint64_t){left} {} ({right} & 63))", ["<<", ">>"][self.random.usize(..2)]),
            1 => format!("((uint32_t){left} {} {})", ["<<", ">>"][self.random.usize(..2)], self.random.u32(1..32)),
            2 => format!("({left} {} ({right} | 1))", ["/", "%"][self.random.usize(..2)]),
            3 => format!("(uint64_t)(int{}_t){left}", 8 << self.random.u32(..3)),
            4 => format!("(uint{}_t){left}", 8 << self.random.u32(..3)),
            5 => format!("({} ? {left} : {right})", self.condition()),
            _ => format!("({left} {} {right})", ["+", "-", "*", "&", "|", "^"][self.random.usize(..6)]),
        }
    }

    fn condition(&mut self) -> String {
        let (left, right) = (self.expression(0), self.expression(0));
        match self.random.u32(..6) {
            0 => format!("{} {} {}", self.real(), ["<", "==", "!=", ">="][self.random.usize(..4)], self.real()),
            1 => format!("(int32_t){left} < (int32_t){right}"),
            2 => format!("(int32_t)({left} - {right}) >= 0"),
            3 => format!("__builtin_expect(({left} & 7) == 0, 0)"),
            _ => format!("({left} & {})", 1u32 << self.random.u32(..9)),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.u32(1..5)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (target, other) = (self.integer(), self.integer());
        match self.random.u32(..if depth == 0 { 16 } else { 23 }) {
            0 => format!("{target} = mix({other}, {});\n", self.expression(1)),
            1 => {
                format!("{} = many({target}, {}, 1, {other}, 3, 4, {}, 6);\n", self.real(), self.real(), self.integer())
            }
            2 => format!("{} = {} * 0.5 + (uint8_t){other};\n", self.real(), self.real()),
            3 => format!("{target} += (int){};\n", self.real()),
            4 => format!("{{ uint64_t t = {target}; {target} = {other}; {other} = t; }}\n"),
            5 | 6 => {
                format!("{} {}= {};\n", self.memory(), ["", "+", "-", "|"][self.random.usize(..4)], self.expression(0))
            }
            7 if self.random.u32(..4) == 0 => format!("if (--fuel > 0) goto *places[{other} % {LABELS}];\n"),
            7 => format!("if ({} && --fuel > 0) goto l{};\n", self.condition(), self.random.usize(..LABELS)),
            8 => format!("ADD(words[0], (uint64_t){other}, (uint64_t){target});\n"),
            9..16 => format!("{target} += {};\n", self.expression(2)),
            16..19 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}\n",
                self.condition(),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            19..22 => {
                format!("for (unsigned i = {other} & 3; i < 5; i++) {{ {target} ^= i;\n{}}}\n", self.block(depth - 1))
            }
            _ => {
                let cases: String = (0..6)
                    .map(|case| format!("case {case}:; {} {}", self.statement(depth - 1), ["", "break;"][case % 2]))
                    .collect();
                format!("switch ({other} & 7) {{ {cases} }}\n")
            }
        }
    }

    fn function(&mut self, number: usize) -> String {
        (self.integers, self.reals) = (self.random.usize(3..30), self.random.usize(1..20));
        let mut text = format!("__attribute__((noinline)) uint64_t f{number}(uint64_t seed, uint64_t step) {{\n");
        text += "if (seed % 5 == 0) return step + words[seed & 15];\n";
        text += match number % 4 {
            // The spills are then far below the frame pointer.
            0 => "uint32_t local[9000] = {0};\nroom = __builtin_alloca(step & 63);\n",
            _ => "uint32_t local[16] = {0};\n",
        };
        let places: Vec<String> = (0..LABELS).map(|label| format!("&&l{label}")).collect();
        text += &format!("static void *const places[] = {{{}}};\n", places.join(", "));
        text.extend(
            (0..self.integers).map(|index| format!("{} v{index} = seed += step;\n", TYPES[index % TYPES.len()])),
        );
        text.extend((0..self.reals).map(|index| format!("double d{index} = (uint8_t)(seed += step);\n")));
        text.extend((0..LABELS).map(|label| format!("l{label}:;\n{}", self.block(3))));
        text.extend((0..self.integers).map(|index| format!("seed = seed * 33 + v{index};\n")));
        text.extend((0..self.reals).map(|index| format!("seed = seed * 33 + (int64_t)(d{index} * 64);\n")));
        text + "return seed + local[seed & 15];\n}\n"
    }
}

fn program(seed: u64) -> String {
    let mut generator = Generator { random: Rng::with_seed(seed), integers: 0, reals: 0 };
    let functions: String = (0..FUNCTIONS).map(|number| generator.function(number)).collect();
    let calls: String = (0..FUNCTIONS)
        .map(|number| {
            format!(
                "fuel = 20; printf(\"%llx\\n\", (unsigned long long)f{number}(i * 77777, 0x9e3779b97f4a7c15 + i));\n"
            )
        })
        .collect();
    format!("{PRELUDE}{ASSEMBLY}{functions}int main(void) {{ for (unsigned i = 1; i < 12; i++) {{\n{calls}}} }}\n")
}

/// `GANTRY_SEEDS` asks for a longer run.
#[test]
fn every_allocator_agrees_with_gcc() {
    let builds = [
        (Platform::Linux, "-O0"),
        (Platform::Linux, "-O2"),
        (Platform::Linux, "-Os"),
        (Platform::Linux, "--passes=sroa,regalloc(kind=greedy)"),
        (Platform::Linux, "--passes=sroa,regalloc(kind=greedy),machine(goal=speed)"),
        (Platform::Linux, "--passes=sroa,egraph,regalloc(kind=backtracking),machine(goal=size)"),
        (Platform::Windows, "-O2"),
        (Platform::Aarch64, "-O0"),
        (Platform::Aarch64, "-O2"),
        (Platform::Riscv64, "-O2"),
        (Platform::Riscv64, "-Os"),
    ];
    for seed in 0..std::env::var("GANTRY_SEEDS").map_or(3, |count| count.parse().unwrap()) {
        let scratch = Scratch::new();
        scratch.write("random.c", program(seed));
        let flags = ["-w", "-fwrapv", "random.c", "-o", "random.exe"];
        scratch.inside(Platform::Linux.gcc()).args(flags).succeeds();
        let expected = Platform::Linux.program(scratch.path("random.exe")).succeeds();
        for (platform, pipeline) in builds {
            scratch.inside(platform.gantry()).args([pipeline, "--verify-each"]).args(flags).succeeds();
            let printed = platform.program(scratch.path("random.exe")).succeeds();
            assert!(printed == expected, "seed {seed} differs with {pipeline} for {platform:?}");
        }
    }
}

#[test]
fn the_code_is_the_same_on_any_number_of_threads_and_through_assembly() {
    let scratch = Scratch::new();
    scratch.write("random.c", program(0));
    for (platform, level) in Platform::ALL.into_iter().flat_map(|platform| [(platform, "-O0"), (platform, "-O2")]) {
        let compile = |threads: &str, flags: &[&str]| {
            scratch.inside(platform.gantry()).env("GANTRY_THREADS", threads).args([level, "-w"]).args(flags).succeeds();
        };
        compile("1", &["-c", "random.c", "-o", "one.o"]);
        compile("5", &["-c", "random.c", "-o", "five.o"]);
        assert!(scratch.read("one.o") == scratch.read("five.o"), "{platform:?} {level}");

        compile("2", &["-S", "random.c"]);
        let outputs = ["one.o", "random.s"].map(|input| {
            scratch.inside(platform.gcc()).args([input, "-o", "random.exe"]).succeeds();
            platform.program(scratch.path("random.exe")).succeeds()
        });
        assert!(outputs[0] == outputs[1], "{platform:?} {level}");
    }
}
