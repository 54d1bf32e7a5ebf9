/* Derives keys with each kind of Argon2, in a megabyte so that the rounds and not the memory set the pace. */
#include "sample.h"
#include <argon2.h>

enum { PASSES = 400, KIBIBYTES = 1024 };

int main(void) {
    const argon2_type kinds[] = { Argon2_d, Argon2_i, Argon2_id };
    unsigned char *secret = sample_text(48), key[64];
    for (int i = 0; i < 3; i++) {
        int status = argon2_hash(PASSES, KIBIBYTES, 1, secret, 24, secret + 24, 24, key, sizeof key, NULL, 0, kinds[i],
                                 ARGON2_VERSION_NUMBER);
        REQUIRE(status == ARGON2_OK);
        printf("%s %08x\n", argon2_type2string(kinds[i], 0), checksum(key, sizeof key));
    }
}
