/* What __builtin_cpu_supports and __builtin_cpu_is read. Of the processor's identity only the vendor is filled in. */
#ifdef __x86_64__

struct {
    unsigned vendor, type, subtype, features;
} __cpu_model;
unsigned __cpu_features2[3];

enum { INTEL = 1, AMD, OTHER_VENDOR };

/* The words that cpuid gives, named by leaf, subleaf and register. */
enum word { ECX_1, EDX_1, EBX_7, ECX_7, EDX_7, EAX_7_1, EAX_13_1, ECX_EXTENDED, WORD_COUNT };

/* The bits of XCR0 for the registers that the system must save. */
enum { ANY = 0, YMM = 0x06, ZMM = 0xe6 };

static const struct {
    unsigned char feature, word, bit, state;
} features[] = {
    {0, EDX_1, 15, ANY},        /* cmov */
    {1, EDX_1, 23, ANY},        /* mmx */
    {2, ECX_1, 23, ANY},        /* popcnt */
    {3, EDX_1, 25, ANY},        /* sse */
    {4, EDX_1, 26, ANY},        /* sse2 */
    {5, ECX_1, 0, ANY},         /* sse3 */
    {6, ECX_1, 9, ANY},         /* ssse3 */
    {7, ECX_1, 19, ANY},        /* sse4.1 */
    {8, ECX_1, 20, ANY},        /* sse4.2 */
    {9, ECX_1, 28, YMM},        /* avx */
    {10, EBX_7, 5, YMM},        /* avx2 */
    {11, ECX_EXTENDED, 6, ANY}, /* sse4a */
    {12, ECX_EXTENDED, 16, YMM}, /* fma4 */
    {13, ECX_EXTENDED, 11, YMM}, /* xop */
    {14, ECX_1, 12, YMM},       /* fma */
    {15, EBX_7, 16, ZMM},       /* avx512f */
    {16, EBX_7, 3, ANY},        /* bmi */
    {17, EBX_7, 8, ANY},        /* bmi2 */
    {18, ECX_1, 25, ANY},       /* aes */
    {19, ECX_1, 1, ANY},        /* pclmul */
    {20, EBX_7, 31, ZMM},       /* avx512vl */
    {21, EBX_7, 30, ZMM},       /* avx512bw */
    {22, EBX_7, 17, ZMM},       /* avx512dq */
    {23, EBX_7, 28, ZMM},       /* avx512cd */
    {26, ECX_7, 1, ZMM},        /* avx512vbmi */
    {27, EBX_7, 21, ZMM},       /* avx512ifma */
    {30, ECX_7, 14, ZMM},       /* avx512vpopcntdq */
    {31, ECX_7, 6, ZMM},        /* avx512vbmi2 */
    {32, ECX_7, 8, ANY},        /* gfni */
    {33, ECX_7, 10, YMM},       /* vpclmulqdq */
    {34, ECX_7, 11, ZMM},       /* avx512vnni */
    {35, ECX_7, 12, ZMM},       /* avx512bitalg */
    {36, EAX_7_1, 5, ZMM},      /* avx512bf16 */
    {40, EBX_7, 19, ANY},       /* adx */
    {41, ECX_EXTENDED, 5, ANY}, /* abm */
    {43, EBX_7, 23, ANY},       /* clflushopt */
    {44, EBX_7, 24, ANY},       /* clwb */
    {46, ECX_1, 13, ANY},       /* cmpxchg16b */
    {49, ECX_1, 29, YMM},       /* f16c */
    {50, EBX_7, 0, ANY},        /* fsgsbase */
    {57, ECX_EXTENDED, 5, ANY}, /* lzcnt */
    {58, ECX_1, 22, ANY},       /* movbe */
    {66, ECX_EXTENDED, 8, ANY}, /* prfchw */
    {69, ECX_1, 30, ANY},       /* rdrnd */
    {70, EBX_7, 18, ANY},       /* rdseed */
    {74, EBX_7, 29, ANY},       /* sha */
    {78, ECX_7, 9, YMM},        /* vaes */
    {81, ECX_1, 26, ANY},       /* xsave */
    {82, EAX_13_1, 1, ANY},     /* xsavec */
    {83, EAX_13_1, 0, ANY},     /* xsaveopt */
    {84, EAX_13_1, 3, ANY},     /* xsaves */
    {93, EAX_7_1, 4, YMM},      /* avxvnni */
    {94, EDX_7, 23, ZMM},       /* avx512fp16 */
};

/* The psABI's levels, from x86-64 to x86-64-v4: each is the one before it with these features. */
enum { FIRST_LEVEL = 95 };
static const unsigned char levels[][8] = {{4}, {2, 8, 46}, {10, 14, 16, 17, 49, 57, 58}, {20, 21, 22, 23}};

struct registers {
    unsigned eax, ebx, ecx, edx;
};

static struct registers cpuid(unsigned leaf, unsigned subleaf) {
    struct registers out;
    __asm__ volatile("cpuid" : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx) : "0"(leaf), "2"(subleaf));
    return out;
}

static struct registers read_leaf(unsigned leaf, unsigned subleaf, unsigned highest) {
    return leaf <= highest ? cpuid(leaf, subleaf) : (struct registers){0};
}

static unsigned saved_state(unsigned ecx_1) {
    enum { OSXSAVE = 1 << 27 };
    unsigned low = 0, high;
    if (ecx_1 & OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

static unsigned *word_of(int feature) { return feature < 32 ? &__cpu_model.features : &__cpu_features2[feature / 32 - 1]; }

static int has_all(const unsigned char *list) {
    while (*list && *word_of(*list) >> *list % 32 & 1)
        list++;
    return *list == 0;
}

__attribute__((constructor(101))) int __cpu_indicator_init(void) {
    if (__cpu_model.vendor)
        return 0;
    struct registers vendor = cpuid(0, 0), first = cpuid(1, 0), seventh = read_leaf(7, 0, vendor.eax);
    unsigned words[WORD_COUNT] = {
        first.ecx, first.edx, seventh.ebx, seventh.ecx, seventh.edx, read_leaf(7, 1, vendor.eax).eax,
        read_leaf(13, 1, vendor.eax).eax, cpuid(0x80000001, 0).ecx,
    };
    unsigned state = saved_state(first.ecx);
    for (int index = 0; index < sizeof features / sizeof *features; index++) {
        int feature = features[index].feature, needed = features[index].state;
        if (words[features[index].word] >> features[index].bit & 1 && (state & needed) == needed)
            *word_of(feature) |= 1u << feature % 32;
    }
    for (int level = 0; level < 4 && has_all(levels[level]); level++)
        *word_of(FIRST_LEVEL + level) |= 1u << (FIRST_LEVEL + level) % 32;
    /* "Genu" and "Auth". */
    __cpu_model.vendor = vendor.ebx == 0x756e6547 ? INTEL : vendor.ebx == 0x68747541 ? AMD : OTHER_VENDOR;
    return 0;
}

#endif
