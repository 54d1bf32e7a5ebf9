/* Lets a Python script decide which calls are inlined. It reads a line of JSON for each, and prints 1 or 0.

   gantry -O2 -fplugin=inline_policy.c -fplugin-arg-inline-policy-script=inline_policy.py -Rpass=inline program.c */
#define _GNU_SOURCE
#include <fcntl.h>
#include <gantry.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

static FILE *questions, *answers;

/* One process serves all the files of a command, and ends when its input does. */
static void start(const char *script) {
    int to[2], from[2];
    if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC)) gantry_fail("cannot make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, to[0], 0);
    posix_spawn_file_actions_adddup2(&actions, from[1], 1);
    char *words[] = {"python3", "-u", (char *)script, NULL};
    if (posix_spawnp(NULL, words[0], &actions, NULL, words, environ)) gantry_fail("cannot run python3");
    posix_spawn_file_actions_destroy(&actions);
    /* `to[0]` stays open here, so that writing to a script that has ended raises no signal. */
    close(from[1]);
    questions = fdopen(to[1], "w");
    answers = fdopen(from[0], "r");
}

static void write_name(const char *key, const char *name) {
    fprintf(questions, "\"%s\": \"", key);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        fprintf(questions, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    fputs("\", ", questions);
}

static int64_t decide(const GantryFunction *f, const GantryDecision *decision, void *data) {
    (void)data;
    if (!questions) start(gantry_option_text("script"));
    fputs("{", questions);
    write_name("caller", gantry_function_name(f));
    write_name("callee", gantry_symbol_name(gantry_callee(f, decision->inst)));
    fprintf(questions, "\"answer\": %" PRId64 ", \"features\": {", decision->answer);
    for (size_t i = 0; i < decision->features.count; i++) {
        GantryFeature feature = decision->features.data[i];
        fprintf(questions, "%s\"%s\": %" PRId64, i ? ", " : "", feature.name, feature.value);
    }
    fputs("}}\n", questions);
    int64_t answer = 0;
    if (fflush(questions) || fscanf(answers, "%" SCNd64, &answer) != 1) gantry_fail("the script gave no number");
    return answer;
}

GANTRY_PLUGIN("inline-policy") {
    gantry_add_option(&(GantryOptionInfo){"script", GANTRY_OPTION_TEXT, "inline_policy.py", "the Python script"});
    gantry_add_hook(&(GantryHookInfo){.pass = "inline", .description = "Asks a Python script", .decide = decide});
}
