// A function's first tests run in its callers, and whatever it does must still happen exactly once.

static int slow_calls, stores;
static volatile int reads;

__attribute__((noinline)) static int slow(int x) {
  slow_calls++;
  return x * 3;
}

#define LONG_WAY(x) (slow(x) + slow(x + 1) + slow(x + 2) + slow(x + 3) + slow(x + 4) + slow(x + 5) + slow(x + 6) + \
                     slow(x + 7) + slow(x + 8) + slow(x + 9) + slow(x + 10) + slow(x + 11) + slow(x + 12) + slow(x + 13) + \
                     slow(x + 14) + slow(x + 15) + slow(x + 16) + slow(x + 17) + slow(x + 18) + slow(x + 19))

int cached(int *cache, int x) {
  if (*cache) return *cache;
  return *cache = LONG_WAY(x);
}

// The second test is reached both before and after a store.
int shared_test(int x) {
  if (x & 1) stores++;
  if (x & 2) return 1;
  return LONG_WAY(x);
}

int watched(int x) {
  if (reads++ & 1) return 2;
  return LONG_WAY(x);
}

struct pair { long first; double second; };

struct pair two_results(int x) {
  if (x & 1) return (struct pair){x, 0.5};
  return (struct pair){LONG_WAY(x), 1.5};
}

static volatile int count = 8;

int main(void) {
  int cache = 0, total = 0;
  double halves = 0;
  for (int i = 0; i < count; i++) {
    total += cached(&cache, i) + shared_test(i) + watched(i);
    struct pair pair = two_results(i);
    total += pair.first;
    halves += pair.second;
  }
  return !(total == 13468 && halves == 8 && slow_calls == 260 && stores == 4 && reads == 8);
}
