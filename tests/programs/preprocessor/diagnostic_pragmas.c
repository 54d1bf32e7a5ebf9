// flags: -Wall
// targets: linux
// levels: -O0
#define QUIET(...) \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wunused-variable\"") \
    __VA_ARGS__ _Pragma("GCC diagnostic pop")

int main(void) {
    int before; // warning: unused variable
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-variable"
    int within;
#pragma GCC diagnostic pop
    int after; // warning: unused variable
    QUIET(int in_argument;)
    int last; // warning: unused variable
}
