int namesake(void) { return 2; }
int other_namesake(void) { return namesake(); }
