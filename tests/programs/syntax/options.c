// flags: -funsigned-char -fshort-enums -fpack-struct=2 -fms-extensions -mms-bitfields -fsingle-precision-constant
// levels: -O0
// targets: linux windows musl
/* The options that change types, and Microsoft's extensions on every target. */
enum small { SMALL = 200 };
struct packed { char c; long long wide; };
struct units { char a : 1; short b : 1; };
struct base { int x; };
typedef struct { int y; } Named;
struct derived { struct base; Named; };
__declspec(noinline) static unsigned __int64 __cdecl widen(__int8 byte) { return byte; }

_Static_assert('\xff' == 255 && sizeof(enum small) == 1 && sizeof(struct packed) == 10, "");
_Static_assert(sizeof(struct units) == 4 && sizeof 1.0 == 4, "");

int main(void) {
    struct derived value = { .x = 1, .y = 2 };
    return value.x + value.y != 3 || widen(-1) != 255;
}
