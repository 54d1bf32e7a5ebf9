/* The unwinder of programs that have no libgcc_s: `entries` finds a frame's description in .eh_frame, `rules` follows
   that to the caller's registers, and `unwind` makes the interface of <unwind.h> of such steps. */

#include "../shared/encoding.h"
#include "registers.h"
#include <unwind.h>

/* What an FDE and its CIE say of a function. */
struct description {
    word start, size, code_factor, return_column;
    signed_word data_factor;
    int pointer_encoding;
    _Bool is_signal_frame;
    _Unwind_Personality_Fn personality;
    void *language_data;
    cursor common_rules, common_end, own_rules, own_end;
};

struct _Unwind_Context {
    word registers[REGISTER_COUNT];
    /* A signal stopped the frame, so its program counter is that of the next instruction to run, and follows no call. */
    _Bool is_interrupted;
    struct description function;
};

/* Stores what the caller's registers will be when this returns. */
void __gantry_save_registers(word *registers);
/* Goes on in another frame, with its preserved registers and the two that carry an exception. */
_Noreturn void __gantry_load_registers(const word *registers);

/* Each gives 0 if it cannot do its work. The first gives the FDE. */
cursor __gantry_describe(word address, struct description *);
_Bool __gantry_follow_rules(const struct _Unwind_Context *, word *caller, word *argument_bytes);
_Bool __gantry_leave_signal_frame(word *registers);

/* `pushed`, unless it is null, starts on the expression's stack. */
word __gantry_evaluate(cursor expression, const word *registers, const word *pushed);

/* An address within the instruction that the frame is at. */
static inline word current_address(const struct _Unwind_Context *context) {
    return context->registers[PROGRAM_COUNTER] - !context->is_interrupted;
}
