/* AArch64's constraints and modifiers, as system calls, bignums and Neon wrappers use them. */
// targets: aarch64
#include "check.h"

typedef unsigned char Bytes __attribute__((vector_size(16)));
typedef unsigned char Half __attribute__((vector_size(8)));
int table[4] = {1, 2, 3, 4};

OPAQUE static long write_call(int file, const char *text, long size) {
    register long number __asm__("x8") = 64, result __asm__("x0") = file;
    register const char *second __asm__("x1") = text;
    register long third __asm__("r2") = size;
    __asm__ volatile("svc 0" : "+r"(result) : "r"(number), "r"(second), "r"(third) : "memory", "cc");
    return result;
}

OPAQUE static unsigned long multiply_add(unsigned long *to, const unsigned long *from, int count, unsigned long by) {
    unsigned long carry = 0;
    while (count--)
        __asm__("ldr x4, [%2], #8\n ldr x6, [%1]\n mul x5, x4, %4\n umulh x7, x4, %4\n adds x5, x5, x6\n adc x7, x7, xzr\n"
                "adds x5, x5, %0\n adc %0, x7, xzr\n str x5, [%1], #8"
                : "+r"(carry), "+r"(to), "+r"(from), "+m"(*(unsigned long (*)[1])to)
                : "r"(by), "m"(*(const unsigned long (*)[1])from)
                : "x4", "x5", "x6", "x7", "cc");
    return carry;
}

OPAQUE static int exchange(int *place, int value) {
    int old, failed;
    __asm__ volatile("1: ldaxr %w0, %2\n stlxr %w1, %w3, %2\n cbnz %w1, 1b" : "=&r"(old), "=&r"(failed), "+Q"(*place) : "rZ"(value));
    return old;
}

OPAQUE static int classify(int value) {
    int doubled;
    __asm__ goto("lsl %w0, %w1, 1\n tbnz %w1, 31, %l[negative]\n cbz %w1, %l3" : "=&r"(doubled) : "r"(value) : : negative, zero);
    return doubled;
negative: return doubled - 100;
zero: return 77;
}

OPAQUE static int is_below(long left, long right) {
    int below;
    __asm__("cmp %1, %2" : "=@cclo"(below) : "r"(left), "rI"(right));
    return below;
}

OPAQUE static void ruin_registers(void) {
    __asm__ volatile("mov x19, 0; mov x28, 0; mov x30, 0; mov x16, 0; movi v8.2d, 0" ::: "x19", "x28", "x30", "x16", "v8");
}

/* More values than are left. */
OPAQUE static long under_pressure(const long *v) {
    long a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], f = v[5], g = v[6], h = v[7];
    __asm__ volatile("add %0, %0, %1\n mov x0, 0\n mov x9, 0\n mov x24, 0" : "+r"(a) : "r"(b)
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x17",
                       "x19", "x20", "x21", "x22", "x23", "x24", "x25", "memory");
    return a * b + c * d + e * f + g * h;
}

static void vectors(void) {
    unsigned char bytes[32];
    for (int i = 0; i < 32; i++) bytes[i] = i;
    Bytes even, odd, picked, index = {31, 16, 0, 40};
    __asm__("ld2 {%0.16b, %1.16b}, %2" : "=w"(even), "=Un"(odd) : "Q"(bytes));
    __asm__("tbl %0.16b, {%1.16b, %2.16b}, %3.16b" : "=w"(picked) : "w"(odd), "Un"(even), "w"(index));
    CHECK(even[3] == 6 && odd[3] == 7 && picked[0] == 30 && picked[1] == 0 && picked[2] == 1 && picked[3] == 0);
    Half half = {200, 1}, sum;
    __asm__("uqadd %0.8b, %1.8b, %1.8b" : "=x"(sum) : "y"(half));
    CHECK(sum[0] == 255 && sum[1] == 2);
    float root;
    double real = 2.5;
    long count = 0x0301;
    __asm__("fsqrt %s0, %s1" : "=w"(root) : "w"(9.0f));
    __asm__("eor %0, %0, %1" : "+r"(real) : "L"(1ul << 63));
    __asm__("cnt %0.8b, %0.8b" : "+w"(count));
    CHECK(root == 3 && real == -2.5 && count == 0x0201);
}

int main(void) {
    CHECK(write_call(1, "written\n", 8) == 8 && write_call(-1, "", 0) == -9); // stdout: written
    unsigned long to[2] = {1, 1}, from[2] = {-1, -1};
    CHECK(multiply_add(to, from, 2, 3) == 3 && to[0] == -2ul && to[1] == 0);
    int place = 5;
    CHECK(exchange(&place, 6) == 5 && place == 6);
    __asm__("str %w1, %0" : "=m"(place) : "rZ"(0));
    CHECK(place == 0 && classify(4) == 8 && classify(-4) == -108 && classify(0) == 77 && is_below(1, -1) && !is_below(2, 2));

    volatile long seed = 11;
    long kept = seed, also = seed + 1, values[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    double real = seed;
    ruin_registers();
    CHECK(kept == 11 && also == 12 && real == 11 && under_pressure(values) == 104);

    int *address;
    __asm__("adrp %0, %1\n add %0, %0, :lo12:%1" : "=r"(address) : "S"(&table[2]));
    unsigned __int128 wide = (unsigned __int128)7 << 64 | -1ul;
    __asm__("adds %0, %0, %1\n adc %H0, %H0, xzr" : "+r"(wide) : "I"(1) : "cc");
    short tied;
    __asm__("sub %w0, %w0, %n2" : "=r"(tied) : "0"(kept), "i"(-3));
    CHECK(address == &table[2] && wide == (unsigned __int128)8 << 64 && tied == 8);
    vectors();
}
