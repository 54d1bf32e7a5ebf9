// levels: -O0
/* GCC 12 warns of the same lines. */

#define OLD __attribute__((deprecated))
typedef int old OLD;

OLD old before(void);
old after(void) OLD;
typedef old also_old OLD;
OLD old *first, second;
old excused OLD, plain; // warning: 'old' is deprecated
typedef old renamed; // warning: 'old' is deprecated
OLD int takes(old parameter); // warning: 'old' is deprecated
OLD old defined(void) { return 0; } // warning: 'old' is deprecated
struct record { old member OLD; }; // warning: 'old' is deprecated

typedef int gone __attribute__((unavailable));
extern gone also_gone __attribute__((unavailable));

int main(void) {}
