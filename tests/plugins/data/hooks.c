/* Puts a hook on each standard pass that asks, or on the one that `pass` names, and answers as `answer` says. */
#include <gantry.h>
#include <stdio.h>
#include <string.h>

static bool is(const char *answer) {
    return strcmp(gantry_option_text("answer"), answer) == 0;
}

static int64_t decide(const GantryFunction *f, const GantryDecision *decision, void *pass) {
    static uint64_t random = 1;
    if (is("never")) return 0;
    if (is("most")) return decision->most;
    if (is("two")) return decision->most < 2 ? 0 : 2;
    if (is("random")) return ((random = random * 6364136223846793005 + 1) >> 33) % (decision->most + 1);
    if (is("beyond")) return decision->most + 1;
    if (is("edit")) gantry_remove_inst((GantryFunction *)f, decision->inst);
    if (is("declare")) gantry_declare_data("made_by_a_hook");
    if (is("misspelt")) return gantry_feature(decision, "callee");
    for (size_t i = 0; is("show") && i < decision->features.count; i++) {
        const char *name = decision->features.data[i].name;
        printf("%s %s %s %lld\n", (char *)pass, gantry_function_name(f), name, (long long)gantry_feature(decision, name));
        fflush(stdout);
    }
    return decision->answer;
}

GANTRY_PLUGIN("hooks") {
    static char *const passes[] = {"inline", "unroll", "unroll-partly", "vectorize"};
    gantry_add_option(&(GantryOptionInfo){"answer", GANTRY_OPTION_TEXT, "same", "How to answer"});
    gantry_add_option(&(GantryOptionInfo){"pass", GANTRY_OPTION_TEXT, "", "The only pass to answer"});
    const char *only = gantry_option_text("pass");
    if (*only) gantry_add_hook(&(GantryHookInfo){only, "Answers one", .data = (char *)only, .decide = decide});
    for (int i = 0; !*only && i < 4; i++) gantry_add_hook(&(GantryHookInfo){passes[i], .data = passes[i], .decide = decide});
}
