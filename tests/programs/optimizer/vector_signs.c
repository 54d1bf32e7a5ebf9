// A mask, or any vector whose lanes differ only in sign, converts without a cast on every target.
// levels: -O0
#include "check.h"

typedef int Signed __attribute__((vector_size(16)));
typedef unsigned Unsigned __attribute__((vector_size(16)));

static Unsigned order(Unsigned a, Unsigned b, int ascending) { return ascending ? a < b : a > b; }

int main(void) {
    Unsigned a = { 1, 5 }, b = { 2, 3 };
    __auto_type kept = a > b;
    Unsigned from_variable = kept, from_statement = ({ a > b; });
    Signed same_bits = order(a, b, 1);
    CHECK(from_variable[1] == ~0u && from_statement[0] == 0 && same_bits[0] == -1 && same_bits[1] == 0);
}
