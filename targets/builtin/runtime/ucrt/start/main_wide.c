#define ENTRY wmainCRTStartup
#define MAIN wmain
#define WIDE
#include "program.h"
