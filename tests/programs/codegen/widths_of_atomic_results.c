// The old value that an atomic instruction gives has all its bits, and no sign, whatever is then made of it.
// targets: aarch64
// flags: -march=armv8.1-a
#include "check.h"
#include <stdint.h>

#define OLD 0x8182838485868788

#define CASE(name, whole, part, update)                            \
    __attribute__((noipa)) static int64_t name(whole *place) {     \
        return (part)update(place, 1, __ATOMIC_SEQ_CST);           \
    }                                                              \
    static void check_##name(void) {                               \
        whole value = (whole)OLD;                                  \
        CHECK(name(&value) == (part)(whole)OLD);                   \
    }

CASE(low_word, uint64_t, uint32_t, __atomic_fetch_add)
CASE(signed_low_word, uint64_t, int32_t, __atomic_fetch_or)
CASE(exchanged_low_word, int64_t, uint32_t, __atomic_exchange_n)
CASE(signed_word, int32_t, int32_t, __atomic_fetch_and)
CASE(signed_half, int16_t, int16_t, __atomic_fetch_xor)
CASE(signed_byte, int8_t, int8_t, __atomic_fetch_sub)
CASE(low_byte, uint16_t, uint8_t, __atomic_fetch_add)

__attribute__((noipa)) static uint64_t high_word(uint64_t *place) {
    return __atomic_fetch_add(place, 1, __ATOMIC_RELAXED) >> 16 & 0xffffff;
}

int main(void) {
    check_low_word();
    check_signed_low_word();
    check_exchanged_low_word();
    check_signed_word();
    check_signed_half();
    check_signed_byte();
    check_low_byte();
    uint64_t value = OLD;
    CHECK(high_word(&value) == (OLD >> 16 & 0xffffff));
}
