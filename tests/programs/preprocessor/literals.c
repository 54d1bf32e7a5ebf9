// flags: -std=gnu23
// levels: -O0
#include "check.h"

static const unsigned char self[] = {
#embed __FILE_NAME__ suffix(, 0)
};

static const int widened[] = {
#embed __FILE_NAME__ limit(200)
};

#if !true || false || 1'000 != 1000 || u8'a' != 97
#error wrong C23 constants
#elifndef __has_embed
#error no __has_embed
#endif

#if !__has_builtin(__builtin_expect) || __has_builtin(__builtin_absent) || !__has_attribute(__packed__) \
    || __has_attribute(absent) || !__has_c_attribute(nodiscard) || !__has_c_attribute(gnu::unused)
#error wrong answers
#endif

int main(void) {
    int caf\u00e9 = 1;
    CHECK(café == 1);
    CHECK(strlen((const char *)self) == sizeof self - 1 && strstr((const char *)self, "this very text"));
    CHECK(sizeof widened == 200 * sizeof(int) && widened[0] == '/' && widened[100] == self[100]);
    CHECK(!strcmp(R"x(a\n")x", "a\\n\"") && !strcmp("\u00e9\x41\101\e", "\303\251AA\033"));
    CHECK(sizeof u"😀" == 6 && u"😀"[1] == 0xde00 && U"😀"[0] == 0x1f600 && L'é' == 0xe9);
}
