// An atomic operation looks only at its own width of a register that holds more.
#include "check.h"

#define TEST(T, name)                                                                     \
    OPAQUE static void name(long long wide) {                                             \
        T object = -1, expected = wide;                                                   \
        CHECK(__atomic_compare_exchange_n(&object, &expected, 5, 0, 5, 5) && object == 5); \
        object = -1;                                                                      \
        CHECK(__sync_val_compare_and_swap(&object, (T)wide, 6) == (T)-1 && object == 6);  \
        CHECK(!__sync_bool_compare_and_swap(&object, (T)wide, 7) && object == 6);         \
        CHECK(__atomic_add_fetch(&object, (T)wide, 5) == 5);                              \
        CHECK(__atomic_nand_fetch(&object, (T)wide, 5) == (T)~5);                         \
    }
TEST(signed char, bytes)
TEST(unsigned short, halves)
TEST(int, words)
TEST(unsigned, unsigned_words)

int main(void) {
    static volatile long long values[] = {-1, 0x12345678ffffffff, 0xffffffff};
    for (int i = 0; i < 3; i++) bytes(values[i]), halves(values[i]), words(values[i]), unsigned_words(values[i]);
}
