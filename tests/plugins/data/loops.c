/* Loops of many shapes, each run for many lengths. It prints a checksum of what each leaves behind. */
int printf(const char *, ...);
#define APART __attribute__((noipa))

static int ints[300], others[300];
static unsigned char bytes[300];
static float floats[300];

static inline int clamp(int x, int most) { return x < 0 ? 0 : x > most ? most : x; }
static int mix(int x, int y) {
    for (int i = 0; i < 3; i++) x = (x ^ y) % 1009 * 31 + (y >> i);
    for (int i = 0; i < (y & 3); i++) x = x % 601 * 7 + x / 13 - x / 17 % 5 + (x & y) % 11;
    return x;
}

APART int add(int *to, const int *from, int n) {
    for (int i = 0; i < n; i++) to[i] += from[i];
    return n;
}
APART int carried(int n) {
    for (int i = 4; i < n; i++) ints[i] = ints[i - 4] ^ others[i];
    return n;
}
APART int chained(int n) {
    for (int i = 1; i < n; i++) others[i] = others[i - 1] % 7 + ints[i] % 5;
    return n;
}
APART int sum(int n) {
    int total = 0;
    for (int i = 0; i < n; i++) total += clamp(bytes[i] - 50, 100);
    return total;
}
APART int ordered(int n) {
    float total = 1e7f;
    for (int i = 0; i < n; i++) total += floats[i];
    return total;
}
APART int guarded(int n) {
    for (int i = 0; i < n; i++)
        if (bytes[i] & 4) others[i] = i;
    return n;
}
APART int strided(const unsigned char *p, int n) {
    int total = 0;
    for (const unsigned char *end = p + n; p < end; p += 3) total += *p;
    return total;
}
APART int narrow(unsigned char n) {
    int total = 0;
    for (unsigned char i = 0; i != (n & 0xf0); i += 16) total += bytes[i];
    return total;
}
APART int search(int wanted, int n) {
    int i = 0;
    while (i < n && bytes[i] != wanted) i++;
    return i;
}
APART int short_search(int wanted) {
    int i = 0, total = 0;
    while (i < 6 && (bytes[i] & 15) != wanted) total += bytes[i++];
    return total * 8 + i;
}
APART int exits(int n) {
    int total = 0;
    for (int i = 0; i < 5; i++) {
        if (bytes[i + n] < 20) return -total;
        if (bytes[i + n] > 230) break;
        if (bytes[i + n] & 1) continue;
        total += clamp(i * n, 99);
    }
    return total + mix(n, 2);
}
APART int nest(int n) {
    int total = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 12; j++) total += mix(bytes[i + j], j) & 255;
    return total;
}

int main(void) {
    for (int n = 0; n < 280; n += 1 + n / 12) {
        for (int i = 0; i < 300; i++) bytes[i] = ints[i] = others[299 - i] = i * 89 + n * 7, floats[i] = i * 0.37f;
        int results[] = {sum(n), ordered(n), strided(bytes, n), narrow(n), search(77, n), short_search(n & 15), exits(n), nest(n)};
        add(ints, others, n), add(ints + 1 + n % 5, ints, n), carried(n), guarded(n), chained(n);
        unsigned hash = 0;
        for (int i = 0; i < 300; i++) hash = hash * 33 + ints[i] * 5u + others[i];
        for (int i = 0; i < 8; i++) printf("%d ", results[i]);
        printf("%u\n", hash);
    }
}
