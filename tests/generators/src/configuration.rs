//! The targets and options that a program is built with.

use crate::Family;
use fastrand::Rng;
use gantry_test_support::{LEVELS, Platform, Run, gantry};
use std::fmt;
use std::sync::LazyLock;

/// Without it a compiler may fuse a product and a sum, and round once less.
pub const EXACT_ARITHMETIC: &str = "-ffp-contract=off";

pub const WHOLE_PROGRAM: &str = "-flto";

/// None of these may change what a program computes.
const HARMLESS_OPTIONS: [&str; 16] = [
    "-g",
    "-fPIC",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-omit-frame-pointer",
    "-fno-trapping-math",
    "-fno-math-errno",
    "-fno-builtin",
    "-fstack-clash-protection",
    "-fstack-protector-all",
    "-fno-inline",
    "-fno-plt",
    "-frounding-math",
    "-fsignaling-nans",
    "-ffunction-sections",
    "-funsigned-char",
];

/// A compiler that has it is trained first.
pub const BY_PROFILE: &str = "-fprofile-use";

/// Those of the compiler under test.
static PASSES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let listing = gantry().args(["plugin", "list"]).succeeds();
    let passes =
        listing.lines().filter_map(|line| line.trim_start().trim_start_matches("module ").strip_prefix("pass "));
    let names = passes.filter_map(|line| line.split(' ').next());
    // Those of profiles and sanitizers need options and runtimes of their own.
    let needs_options = |name: &&str| name.starts_with("profile-") || name.starts_with("sanitize-");
    let passes: Vec<String> = names.filter(|name| !needs_options(name)).map(String::from).collect();
    assert!(!passes.is_empty(), "`gantry plugin list` names no pass:\n{listing}");
    passes
});

pub struct Configuration {
    pub platform: Platform,
    pub options: Vec<String>,
}

impl Configuration {
    /// Plain `-O2`, three more for x86-64 Linux, one for each other target, one with `-flto` and one with a profile.
    /// Loops get those that vectorize.
    pub fn all_for(family: Family, seed: u64) -> Vec<Configuration> {
        let mut random = Rng::with_seed(!seed << 8 | family as u64);
        let mut all = vec![Configuration { platform: Platform::Linux, options: vec!["-O2".to_owned()] }];
        all.extend([false, true, true].map(|shuffles| Configuration::random(&mut random, Platform::Linux, shuffles)));
        for platform in [Platform::Windows].into_iter().chain(Platform::PORTS) {
            let shuffles = random.u32(..3) == 0;
            all.push(Configuration::random(&mut random, platform, shuffles));
        }
        all.push(Configuration::random(&mut random, Platform::Linux, false).split());
        let mut trained = Configuration::random(&mut random, Platform::Linux, false);
        trained.options.push(BY_PROFILE.to_owned());
        all.push(trained);
        if matches!(family, Family::Loops | Family::Kernels | Family::Nests) {
            all.extend(Configuration::vectorizing());
        }
        all
    }

    /// The same with `-flto`, and so with the program split over files.
    pub fn split(mut self) -> Configuration {
        if !self.options.iter().any(|option| option == WHOLE_PROGRAM) {
            self.options.push(WHOLE_PROGRAM.to_owned());
        }
        self
    }

    /// `-O3` with each kind of vectors.
    fn vectorizing() -> Vec<Configuration> {
        let with = |platform, options: &[&str]| Configuration {
            platform,
            options: options.iter().map(|&it| it.into()).collect(),
        };
        let mut all = vec![with(Platform::Linux, &["-O3"]), with(Platform::Aarch64, &["-O3"])];
        all.extend(host_has_x86_64_v3().then(|| with(Platform::Linux, &["-O3", "-march=x86-64-v3"])));
        all
    }

    fn random(random: &mut Rng, platform: Platform, shuffles_passes: bool) -> Configuration {
        let mut options = vec![LEVELS[random.usize(..LEVELS.len())].to_owned()];
        if shuffles_passes {
            options = vec!["-O2".to_owned(), random_pipeline(random)];
        }
        options.extend(HARMLESS_OPTIONS.into_iter().filter(|_| random.u32(..10) == 0).map(String::from));
        let extension = ["", "-msse4.2", "-mavx", "-mavx2", "-march=x86-64-v3"][random.usize(..5)];
        if platform.triple().starts_with("x86_64") && !extension.is_empty() && host_has_x86_64_v3() {
            options.push(extension.to_owned());
        }
        Configuration { platform, options }
    }
}

impl fmt::Display for Configuration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quote = |option: &String| if option.contains('(') { format!("'{option}'") } else { option.clone() };
        let options: Vec<String> = self.options.iter().map(quote).collect();
        write!(out, "--target={} {}", self.platform.triple(), options.join(" "))
    }
}

/// Most passes find little until variables are in registers and loops are rotated, so most orders start with that.
fn random_pipeline(random: &mut Rng) -> String {
    let starts =
        ["", "sroa,", "inline,scalar-passes,", "inline,scalar-passes,rotate,cleanup,loop-passes,", "O1,", "O3,"];
    let start = starts[random.usize(..starts.len())];
    let mut passes: Vec<&str> = PASSES.iter().flat_map(|pass| vec![pass.as_str(); random.usize(..=2)]).collect();
    random.shuffle(&mut passes);
    let ends =
        ["", "", "", ",egraph", ",regalloc(kind=backtracking)", ",regalloc(kind=single-pass)", ",machine(goal=size)"];
    format!("--passes={start}{}{}", passes.join(","), ends[random.usize(..ends.len())])
}

pub fn host_has_x86_64_v3() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
