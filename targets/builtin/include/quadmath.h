/* The interface of libquadmath, which the system supplies: link with -lquadmath. */

#ifndef QUADMATH_H
#define QUADMATH_H

#ifndef __SIZEOF_FLOAT128__
#error "this target has no __float128"
#endif

#include <stdlib.h>

typedef _Complex float __attribute__((__mode__(__TC__))) __complex128;

#define FLT128_MANT_DIG 113
#define FLT128_DIG 33
#define FLT128_MIN_EXP (-16381)
#define FLT128_MAX_EXP 16384
#define FLT128_MIN_10_EXP (-4931)
#define FLT128_MAX_10_EXP 4932
#define FLT128_MAX 0x1.ffffffffffffffffffffffffffffp16383Q
#define FLT128_MIN 0x1p-16382Q
#define FLT128_DENORM_MIN 0x1p-16494Q
#define FLT128_EPSILON 0x1p-112Q
#define HUGE_VALQ __builtin_huge_valq()

#define M_Eq 2.7182818284590452353602874713526624977572Q
#define M_LOG2Eq 1.4426950408889634073599246810018921374266Q
#define M_LOG10Eq 0.4342944819032518276511289189166050822944Q
#define M_LN2q 0.6931471805599453094172321214581765680755Q
#define M_LN10q 2.3025850929940456840179914546843642076011Q
#define M_PIq 3.1415926535897932384626433832795028841972Q
#define M_PI_2q 1.5707963267948966192313216916397514420986Q
#define M_PI_4q 0.7853981633974483096156608458198757210493Q
#define M_1_PIq 0.3183098861837906715377675267450287240689Q
#define M_2_PIq 0.6366197723675813430755350534900574481378Q
#define M_2_SQRTPIq 1.1283791670955125738961589031215451716881Q
#define M_SQRT2q 1.4142135623730950488016887242096980785697Q
#define M_SQRT1_2q 0.7071067811865475244008443621048490392848Q

extern __float128 acosq(__float128), acoshq(__float128), asinq(__float128), asinhq(__float128), atanq(__float128),
    atanhq(__float128), cbrtq(__float128), ceilq(__float128), cosq(__float128), coshq(__float128), erfq(__float128),
    erfcq(__float128), expq(__float128), exp2q(__float128), expm1q(__float128), fabsq(__float128), floorq(__float128),
    j0q(__float128), j1q(__float128), lgammaq(__float128), logq(__float128), log10q(__float128), log1pq(__float128),
    log2q(__float128), logbq(__float128), nearbyintq(__float128), rintq(__float128), roundq(__float128),
    sinq(__float128), sinhq(__float128), sqrtq(__float128), tanq(__float128), tanhq(__float128), tgammaq(__float128),
    truncq(__float128), y0q(__float128), y1q(__float128);
extern __float128 atan2q(__float128, __float128), copysignq(__float128, __float128), fdimq(__float128, __float128),
    fmaxq(__float128, __float128), fminq(__float128, __float128), fmodq(__float128, __float128),
    hypotq(__float128, __float128), nextafterq(__float128, __float128), powq(__float128, __float128),
    remainderq(__float128, __float128);
extern __float128 fmaq(__float128, __float128, __float128);
extern __float128 ldexpq(__float128, int), scalbnq(__float128, int);
extern __float128 scalblnq(__float128, long);
extern __float128 jnq(int, __float128), ynq(int, __float128);
extern __float128 frexpq(__float128, int *);
extern __float128 modfq(__float128, __float128 *);
extern __float128 remquoq(__float128, __float128, int *);
extern __float128 nanq(const char *);
extern void sincosq(__float128, __float128 *, __float128 *);
extern int finiteq(__float128), ilogbq(__float128), isinfq(__float128), isnanq(__float128), issignalingq(__float128),
    signbitq(__float128);
extern long lrintq(__float128), lroundq(__float128);
__extension__ extern long long llrintq(__float128), llroundq(__float128);

extern __float128 cabsq(__complex128), cargq(__complex128), cimagq(__complex128), crealq(__complex128);
extern __complex128 cacosq(__complex128), cacoshq(__complex128), casinq(__complex128), casinhq(__complex128),
    catanq(__complex128), catanhq(__complex128), ccosq(__complex128), ccoshq(__complex128), cexpq(__complex128),
    clogq(__complex128), clog10q(__complex128), conjq(__complex128), cprojq(__complex128), csinq(__complex128),
    csinhq(__complex128), csqrtq(__complex128), ctanq(__complex128), ctanhq(__complex128);
extern __complex128 cexpiq(__float128);
extern __complex128 cpowq(__complex128, __complex128);

extern __float128 strtoflt128(const char *, char **);
extern int quadmath_snprintf(char *, size_t, const char *, ...);

#endif
