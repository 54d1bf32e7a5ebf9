/* Writes a greeting into `to`, and returns its length. */
int greet(char *to, unsigned size, const char *name);
