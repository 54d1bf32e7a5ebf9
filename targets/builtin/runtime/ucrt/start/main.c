#define ENTRY mainCRTStartup
#define MAIN main
#include "program.h"
