#pragma STDC FENV_ROUND FE_DYNAMIC
#pragma STDC FENV_ROUND FE_UPWARD // error: 'fesetround'
#pragma STDC FENV_ACCESS YES // warning: ON, OFF or DEFAULT
#pragma STDC FP_CONTRACT // warning: ON, OFF or DEFAULT
int main(void) {}
