AC_INIT([greet], [1])
AM_INIT_AUTOMAKE([foreign serial-tests])
AC_PROG_CC
LT_INIT([win32-dll])
AS_CASE([$host_os], [mingw*], [AC_SUBST([SYSTEM_LIBRARY], [-lws2_32])])
AC_CHECK_SIZEOF([long])
AC_CHECK_FUNCS([snprintf no_such_function])
AC_CHECK_HEADERS([no_such_header.h])
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
