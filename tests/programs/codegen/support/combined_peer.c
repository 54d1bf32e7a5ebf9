#define NAME(name) peer_##name
#define OTHER(name) own_##name
#include "combined_cases.h"
