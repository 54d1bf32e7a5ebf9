/* The compiler reads this before every source file. */

#ifdef _WIN32
#define __STDC_NO_THREADS__ 1
#else
#define __STDC_IEC_559__ 1
#define __STDC_IEC_559_COMPLEX__ 1
#define __STDC_ISO_10646__ 201706L
#endif
