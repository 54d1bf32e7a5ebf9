// Expressions whose instructions the passes over machine code join or simplify, and their near misses.
// Each is a function of `a`, `b` and `c`, of several types. None has undefined behaviour.

#define CASES(X, T, U)                                                                                                 \
    /* Chains of conditions. */                                                                                        \
    X(T, 1, (a > 3) & (b < c))                                                                                         \
    X(T, 2, (a == 31) | (b >= c))                                                                                      \
    X(T, 3, ((a <= b) & (c != 0)) ? a : c)                                                                             \
    X(T, 4, ((a < b) | (b == 32) | (c > -2)) ? see(a) : 7)                                                             \
    X(T, 5, (((a >= b) & (c <= 31)) | (a == -1)) ? see(b) : see(c) + 1)                                                \
    X(T, 6, (U)((a != b) & (b > c)) + 2 * (b > c))                                                                     \
    X(T, 7, ((a < c) & (b < c)) ? see(b < c ? a : b) : (b < c ? b : 5))                                                \
    X(T, 8, ((double)a < b / 2.0) & (c > 1))                                                                           \
    X(T, 9, (U)a + (b < c))                                                                                            \
    X(T, 10, (U)a + (b == c) + (a > c))                                                                                \
    X(T, 11, (a < b) & (see(c) > 2))                                                                                   \
    X(T, 12, ((a > b) ^ 1) | ((a & c) == 0))                                                                           \
    /* Tests. */                                                                                                       \
    X(T, 13, (a & 8) ? b : c)                                                                                          \
    X(T, 14, (a & b) ? see(c) : 1)                                                                                     \
    X(T, 15, ((U)a & (U)1 << (8 * sizeof(T) - 1)) ? see(b) : -1)                                                       \
    X(T, 16, (a & 0x60) > 0 ? 1 : b)                                                                                   \
    X(T, 17, (signed char)a < 0 ? see(b) : 0)                                                                          \
    X(T, 18, (unsigned char)a ? see(b) : a < b ? -1 : c)                                                               \
    X(T, 19, LOAD(unsigned char, a) ? see(b) : LOAD(unsigned short, b) > LOAD(unsigned char, c))                       \
    /* Constants. */                                                                                                   \
    X(T, 20, (a == -1) + 2 * (b < -4095) + 4 * (c > -4096) + 8 * (a >= 0x7ff000))                                      \
    X(T, 21, ((short)a > 1) + 2 * ((signed char)b <= -3) + 4 * ((unsigned char)c > 200))                               \
    X(T, 22, (LOAD(unsigned char, a) & 0xbf) + (LOAD(unsigned short, b) & 0x7ffd) + (LOAD(signed char, c) & 0xbf))     \
    X(T, 23, (a & ~0x40) ^ (b | -256) ^ ~c)                                                                            \
    /* Extensions, shifts and fields. */                                                                               \
    X(T, 24, (Word)a + ((Word)(int)b << 2) - ((Word)(unsigned)c << 4))                                                 \
    X(T, 25, ((Word)(short)a << 5) + ((Word)(unsigned char)b << 1) - (Word)(signed char)c)                             \
    X(T, 26, (Word)((long long)(int)a * (int)b) + (Word)c)                                                             \
    X(T, 27, (Word)c - (Word)(unsigned)a * 24 + (Word)((long long)(int)b * -56))                                       \
    X(T, 28, (Word)(unsigned)a * (Word)(int)b + (Word)(int)c * 0x80000000u)                                            \
    X(T, 29, (((U)a & 0x7fff) << 3) ^ (((U)b << 4) & 0xff0) ^ (((U)c << 4) & 0xf00))                                   \
    X(T, 30, (Word)((unsigned)a & 0xffffff) << 20 | ((unsigned)b & 0xffffff) << 20)                                    \
    X(T, 31, (Word)a + (__builtin_ctzll((Word)b | 1ull << 63) >> 3) + ((unsigned)((Word)c >> 7) >> 3))                 \
    X(T, 32, (Word)((unsigned)a >> 3) + (Word)b + (unsigned)((Word)c >> 33) + (a >> 2 & 15))                           \
    /* Variables, at offsets that suit their sizes and at others. */                                                   \
    X(T, 33, (packed.word = (Word)a, packed.half = (short)b, see(0), packed.word + (Word)packed.half))                 \
    X(T, 34, (far[5000] = (Word)a, far[1] = 0, real = (float)(short)b, see(0), far[5000] + far[1] + (Word)(int)real))  \
    X(T, 35, (hide(far)[9001] = (Word)a, ((int *)hide(far))[18001] = (int)b, far[9001] + far[9000]))                   \
    /* What a caller passes, in registers and on the stack. */                                                         \
    X(T, 36, (Word)OTHER(tenth)((int)a, (unsigned)b, 0, 0, 0, 0, 0, 0, (unsigned)c, (short)a) + ((int)a < 0))          \
    X(T, 37, (Word)OTHER(half)((Word)a) + (OTHER(half)((Word)b) < (unsigned)c) + (OTHER(half)((Word)c) == 0xffffffff))

#define ALL_CASES(X)                                                                                                   \
    CASES(X, int, unsigned) CASES(X, unsigned, unsigned) CASES(X, Long, Word) CASES(X, Word, Word) CASES(X, short, unsigned)

typedef long long Long;
typedef unsigned long long Word;

// Each compiler's functions call the other's.
unsigned OTHER(half)(Word);
int OTHER(tenth)(int, unsigned, int, int, int, int, int, int, unsigned, short);

#define LOAD(type, value) ((volatile type){(type)(value)})
static volatile Word cell;
static struct __attribute__((packed)) { char first; Word word; short half; } packed;
static Word far[9002];
static float real;

static __attribute__((noinline)) int see(Word value) {
    cell = value;
    return (unsigned char)cell;
}

static Word *hide(Word *volatile pointer) { return pointer; }

__attribute__((noinline)) unsigned NAME(half)(Word whole) { return (unsigned)(whole >> 1); }

__attribute__((noinline)) int NAME(tenth)(int a, unsigned b, int c, int d, int e, int f, int g, int h, unsigned i, short j) {
    return (a < 0) + 2 * (b > 0x80000000) + 4 * (i == b) + 8 * (i > 0xfffffff0) + 16 * (j < a) + (c | d | e | f | g | h);
}

#define DEFINE(T, number, expression)                                                                                  \
    __attribute__((noinline)) Word NAME(T##_##number)(T a, T b, T c) { return (Word)(expression); }
ALL_CASES(DEFINE)
