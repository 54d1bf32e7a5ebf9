/* What Microsoft's <math.h> has beyond ISO C. The guards are those of MinGW's <float.h>, which has some of it too. */

#ifndef __MINGW_FPCLASS_DEFINED
#define __MINGW_FPCLASS_DEFINED 1
#define _FPCLASS_SNAN 0x001
#define _FPCLASS_QNAN 0x002
#define _FPCLASS_NINF 0x004
#define _FPCLASS_NN 0x008
#define _FPCLASS_ND 0x010
#define _FPCLASS_NZ 0x020
#define _FPCLASS_PZ 0x040
#define _FPCLASS_PD 0x080
#define _FPCLASS_PN 0x100
#define _FPCLASS_PINF 0x200
#endif

#ifndef _SIGN_DEFINED
#define _SIGN_DEFINED
double _chgsign(double), _copysign(double, double), _logb(double), _nextafter(double, double), _scalb(double, long);
int _finite(double), _fpclass(double), _isnan(double);
long double _chgsignl(long double);
#define _copysignl copysignl
#endif

float _chgsignf(float), _copysignf(float, float), _logbf(float), _nextafterf(float, float), _scalbf(float, long);
int _finitef(float), _fpclassf(float), _isnanf(float);

double _hypot(double, double);
float _hypotf(float, float);
#define _hypotl hypotl

double _j0(double), _j1(double), _jn(int, double), _y0(double), _y1(double), _yn(int, double);
#if !defined __STRICT_ANSI__ && !defined NO_OLDNAMES
double j0(double), j1(double), jn(int, double), y0(double), y1(double), yn(int, double);
#endif
