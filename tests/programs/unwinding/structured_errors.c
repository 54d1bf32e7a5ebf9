// targets: windows
unsigned long _exception_code(void);
void *_exception_info(void);
int _abnormal_termination(void);

int misplaced(int n) {
    __leave; // error: not within a '__try' block
    _exception_code(); // error: 'GetExceptionCode' has a meaning only in
    goto inside; // error: jump into a '__try' statement
    __try {
    inside:
        _abnormal_termination(); // error: 'AbnormalTermination' has a meaning only in
    } __except (1.0) { // error: not an integer
        _exception_info(); // error: 'GetExceptionInformation' has a meaning only in
    }
    while (n) {
        __try {
        } __finally {
            if (n) break; // error: a jump out of a '__finally' block
            if (n) goto out; // error: a jump out of a '__finally' block
            return 1; // error: 'return' within a '__finally' block
        }
    }
out:
    return 0;
}
