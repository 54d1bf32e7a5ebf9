/* Old C: implicit int, implicit declarations, and words that were not yet keywords. */
#if 0
// flags: -std=c89
// levels: -O0 -O2
#endif
static inline = 1, restrict = 2, typeof = 3, asm = 4;

main() {
    register sum = inline + restrict + typeof + asm;
    auto half = later('a', 1.5f);
    return sum != 10 || half != 100 || sizeof(2147483648) != sizeof(long) || -1 > 0u == 0;
}

later(letter, scale)
float scale;
{
    return letter + scale * 2;
}
