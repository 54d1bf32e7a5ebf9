/* Prints what each intrinsic of arm_acle.h and each builtin gives, for two compilers' builds to be compared. */
#include <arm_acle.h>
#include <fenv.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define SHOW(call) printf("%s %zu %llx\n", #call, sizeof(call), (unsigned long long)(call))
#define SHOW_REAL(call) printf("%s %zu %a\n", #call, sizeof(call), (double)(call))
#define EACH_WIDTH(name, ...) SHOW(name(__VA_ARGS__)), SHOW(name##l(__VA_ARGS__)), SHOW(name##ll(__VA_ARGS__))

static volatile uint64_t numbers[] = {0, 1, 0x80, 0x8001, 0x7fffffff, 0x80000000, 0x0123456789abcdef, -2, -1};
static volatile double reals[] = {0, -0.5, 1.5, 2.5, -7.9, 3e9, -3e9, 1e19, 1e30, 1 / 0., __builtin_nan("")};

static void bits(uint64_t x) {
    EACH_WIDTH(__clz, x), EACH_WIDTH(__cls, x), EACH_WIDTH(__rev, x), EACH_WIDTH(__rev16, x), EACH_WIDTH(__rbit, x);
    for (uint32_t count = 0; count < 100; count += 16) EACH_WIDTH(__ror, x, count + (x & 1));
    SHOW(__revsh(x));
}

__attribute__((target("+crc"))) static void sums(uint64_t x) {
    SHOW(__crc32b(~x, x)), SHOW(__crc32h(~x, x)), SHOW(__crc32w(~x, x)), SHOW(__crc32d(~x, x));
    SHOW(__crc32cb(~x, x)), SHOW(__crc32ch(~x, x)), SHOW(__crc32cw(~x, x)), SHOW(__crc32cd(~x, x));
    SHOW(__builtin_aarch64_crc32b(1, x)), SHOW(__builtin_aarch64_crc32cx(1, x));
}

#pragma GCC push_options
#pragma GCC target("arch=armv8.5-a+rng+memtag")
static void roundings(double x) {
    SHOW(__jcvt(x));
    SHOW_REAL(__rint32z(x)), SHOW_REAL(__rint32x(x)), SHOW_REAL(__rint64z(x)), SHOW_REAL(__rint64x(x));
    SHOW_REAL(__rint32zf(x)), SHOW_REAL(__rint32xf(x)), SHOW_REAL(__rint64zf(x)), SHOW_REAL(__rint64xf(x));
}

static void random_numbers(void) {
    uint64_t first = 0, second = 0;
    SHOW(__rndr(&first)), SHOW(__rndrrs(&second));
    SHOW(first && second && first != second);
}

static void tags(void) {
    SHOW(prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | PR_MTE_TCF_SYNC | 0xfffe << PR_MTE_TAG_SHIFT, 0, 0, 0));
    long *plain = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_MTE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long *tagged = __arm_mte_create_random_tag(plain, 0xffff & ~(1 << 5));
    __arm_mte_set_tag(tagged);
    SHOW(*tagged = 7), SHOW((uintptr_t)tagged >> 56), SHOW(__arm_mte_get_tag(plain) == tagged);
    SHOW((uintptr_t)__arm_mte_increment_tag(tagged, 3) >> 56), SHOW(sizeof *__arm_mte_get_tag(plain));
    SHOW(__arm_mte_exclude_tag(tagged, 1)), SHOW(__arm_mte_ptrdiff(tagged + 2, plain));
}
#pragma GCC pop_options

static void registers(void) {
    unsigned control = __builtin_aarch64_get_fpcr();
    __builtin_aarch64_set_fpcr(control | 1 << 22);
    SHOW(fegetround()), SHOW(__builtin_aarch64_get_fpcr64());
    roundings(reals[3]);
    __builtin_aarch64_set_fpcr64(control);
    __builtin_aarch64_set_fpsr(3);
    SHOW(fetestexcept(FE_ALL_EXCEPT)), SHOW(__builtin_aarch64_get_fpsr());
    __builtin_aarch64_set_fpsr64(0);
    SHOW(__builtin_aarch64_get_fpsr64());

    void *pointer = (void *)numbers;
    SHOW(__builtin_aarch64_autia1716(__builtin_aarch64_pacia1716(pointer, 9), 9) == pointer);
    SHOW(__builtin_aarch64_autib1716(__builtin_aarch64_pacib1716(pointer, 9), 9) == pointer);
    SHOW(__builtin_aarch64_xpaclri(__builtin_aarch64_pacia1716(pointer, 9)) == pointer);
}

int main(void) {
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++) bits(numbers[index]), sums(numbers[index]);
    for (size_t index = 0; index < sizeof reals / sizeof *reals; index++) roundings(reals[index]);
    random_numbers(), tags(), registers();
}
