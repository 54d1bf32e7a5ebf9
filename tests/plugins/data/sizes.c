/* Prints the size of every load and store: in each function, or in the one called `narrow` or `wide`. */
#include <gantry.h>
#include <stdio.h>

static void report(GantryFunction *f, void *state) {
    GantryPointerList pointers = gantry_pointers(f);
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) {
        GantryAccess access;
        if (gantry_access(f, pointers, inst, &access)) fprintf(stderr, "[%u bytes]\n", (unsigned)access.size);
    }
}

static void report_named(void *name) {
    report(gantry_body(gantry_find_symbol(name)), NULL);
}

GANTRY_PLUGIN("sizes") {
    gantry_add_pass(&(GantryPassInfo){.name = "sizes", .run = report});
    gantry_add_pass(&(GantryPassInfo){.name = "narrow-sizes", .data = "narrow", .run_module = report_named});
    gantry_add_pass(&(GantryPassInfo){.name = "wide-sizes", .data = "wide", .run_module = report_named});
}
