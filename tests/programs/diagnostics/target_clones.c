// targets: linux windows
__attribute__((target_clones("avx2", "sse4.2"))) int no_default(int a) { return a; } // error: needs a 'default'
__attribute__((target_clones("avx2"))) int single(int a) { return a; } // warning: with one version
