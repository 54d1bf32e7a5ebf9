// flags: -std=c23
/* The constraints that C23 adds. */
int variable, none();
constexpr int a; // error: needs an initializer
constexpr int b = variable; // error: initializer element is not constant
constexpr unsigned char c = 256; // error: is not a value of 'unsigned char' // warning: changes the value
constexpr float d = 0.1; // error: is not a value of 'float'
constexpr int *e = &variable; // error: is not a value of
constexpr int f = 1;
auto g = 1, h = 2; // error: may declare only one variable
struct same { int x; };
struct same { int x; };
struct same { long x; }; // error: redefinition of 'struct same'
enum fixed : short;
enum fixed : long { LONG }; // error: another underlying type
_BitInt(1) sign; // error: at least 2 bits
[[nodiscard]] int precious(void);
[[deprecated("old")]] typedef int ancient;
[[vendor::unknown(1, [2])]] ancient i; // warning: unknown attribute // warning: 'ancient' is deprecated: old

void use(void) {
    none(1); // error: too many arguments
    f = 2; // error: read-only variable 'f'
    variable = nullptr; // error: incompatible types
    (void)(nullptr < nullptr); // error: invalid operands
    precious(); // warning: the result of 'precious' is ignored
    (void)precious();
}
