#define ENTRY WinMainCRTStartup
#define MAIN WinMain
#define WINDOWED
#include "program.h"
