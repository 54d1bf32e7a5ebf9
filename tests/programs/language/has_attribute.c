// `__builtin_has_attribute` answers as GCC's does.
#define HAS __builtin_has_attribute

void stop(void) __attribute__((noreturn));
void stop(void) __attribute__((__cold__));
_Noreturn void quit(void);
int plain(void), marked(void) __attribute__((pure));
_Static_assert(HAS(stop, noreturn) && HAS(stop, cold) && HAS(stop, __noreturn__) && !HAS(stop, hot), "");
_Static_assert(HAS(quit, noreturn) && HAS(marked, pure) && !HAS(plain, pure), "");

struct __attribute__((packed)) header { char tag[4] __attribute__((nonstring)); char name[4]; } header;
_Static_assert(HAS(struct header, packed) && HAS(header.tag, nonstring) && !HAS(header.name, nonstring), "");

typedef int wide __attribute__((aligned(16))), quad __attribute__((vector_size(16)));
_Static_assert(HAS(wide, aligned) && HAS(wide, aligned(16)) && !HAS(wide, aligned(8)) && !HAS(int, aligned), "");
_Static_assert(HAS(quad, vector_size) && HAS(quad, vector_size(16)) && !HAS(quad, vector_size(8)), "");

_Alignas(16) int specified;
enum __attribute__((packed)) small { ONE };
_Static_assert(HAS(specified, aligned(16)) && HAS(enum small, packed) && HAS(*stop, cold), "");

int main(void)
{
    int calls = 0;
    __attribute__((aligned(32))) char buffer[8] = "";
    wide typed = 0;
    _Static_assert(HAS(buffer, aligned(32)) && HAS(typed, aligned) && !HAS(calls, aligned), "");
    return HAS(calls++, unused) + calls + buffer[0] + typed;
}
