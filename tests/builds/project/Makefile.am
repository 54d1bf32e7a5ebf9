lib_LTLIBRARIES = libgreet.la
libgreet_la_SOURCES = greet.c
libgreet_la_LDFLAGS = -no-undefined -version-info 1:0:0 -export-symbols-regex '^greet'
libgreet_la_LIBADD = $(SYSTEM_LIBRARY)

bin_PROGRAMS = shared static
shared_SOURCES = check.c
shared_LDADD = libgreet.la
static_SOURCES = check.c
static_LDADD = libgreet.la
static_LDFLAGS = -static
