typedef struct { float first; struct {} empty; int none[0]; float second; } Gapped;
typedef float OneFloat __attribute__((vector_size(4)));
typedef double OneDouble __attribute__((vector_size(8)));
Gapped swap(Gapped gapped, int added);
OneFloat narrow(OneDouble value, int added);
OneDouble widen(int added, ...);
