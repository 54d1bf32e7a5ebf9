all: static.exe shared.exe

static.exe: check.o libgreet.a
	$(CC) $(LDFLAGS) $^ -o $@

shared.exe: check.o $(SHARED_LIBRARY)
	$(CC) $(LDFLAGS) $^ $(RPATH) -o $@

libgreet.a: greet.o
	$(AR) rcs $@ $^

$(SHARED_LIBRARY): greet.o
	$(CC) $(LDFLAGS) -shared $^ -o $@

%.o: %.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC -MMD -MP -c $< -o $@

-include *.d
