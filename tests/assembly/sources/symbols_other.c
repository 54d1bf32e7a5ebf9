int replaced(void) { return 3; }
int replaced_data = 3;
__attribute__((common)) int tentative[4];
_Thread_local int other_per_thread = 6;

#ifdef _WIN32
__declspec(selectany) int one_of = 19;
#endif

void other_sets_tentative(void) { tentative[3] = 5; }
