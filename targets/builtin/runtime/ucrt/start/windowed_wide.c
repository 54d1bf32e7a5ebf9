#define ENTRY wWinMainCRTStartup
#define MAIN wWinMain
#define WIDE
#define WINDOWED
#include "program.h"
