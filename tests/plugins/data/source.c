/* Prints what a pass sees of the source, and attaches notes. */
#include <gantry.h>
#include <stdio.h>

static const char *spelling(GantryCType ty) {
    return gantry_type_info(ty).spelling;
}

/* Ends the line with the subject's notes. */
static void notes(GantrySubject subject) {
    GantryNoteList list = gantry_notes(subject);
    for (const GantryNote *note = list.data; note < list.data + list.count; note++) {
        printf(" [%s", note->name);
        for (const GantryNoteArgument *it = note->arguments.data; it < note->arguments.data + note->arguments.count; it++) {
            if (it->kind == GANTRY_ARGUMENT_NUMBER) printf(" #%lld", (long long)it->number);
            else printf(it->kind == GANTRY_ARGUMENT_STRING ? " \"%s\"" : " %s", it->text);
        }
        printf(note->position.line ? " @%u]" : "]", note->position.line);
    }
    puts("");
}

static void declaration(const char *what, GantryDeclaration declared, GantrySubject subject) {
    if (declared == GANTRY_NONE) return;
    GantryDeclarationInfo info = gantry_declaration_info(declared);
    printf("%s %s: %s", what, info.name, spelling(info.ty));
    notes(subject);
    for (size_t i = 0; i < info.parameters.count; i++)
        declaration("parameter", info.parameters.data[i], gantry_of(GANTRY_SUBJECT_DECLARATION, info.parameters.data[i]));
}

static void path(GantryFunction *f, GantryInst inst, const char *what, GantryAccessPath path) {
    if (!path.text) return;
    GantryPosition at = gantry_position(f, inst);
    printf("%s %s: %s at %u:%u from %s by", what, path.text, spelling(path.ty), at.line, at.column,
           path.root == GANTRY_NONE ? "nothing" : gantry_declaration_info(path.root).name);
    GantrySubject member = gantry_of(GANTRY_SUBJECT_TYPE, path.ty);
    for (const GantryPathStep *step = path.steps.data; step < path.steps.data + path.steps.count; step++) {
        if (step->kind != GANTRY_STEP_MEMBER) printf(" %s", (const char *[]){"", "[]", "*", "cast"}[step->kind]);
        else printf(" (%s).%s", spelling(step->from), step->name), member = gantry_of_member(step->from, step->member);
    }
    notes(member);
}

static void show_function(GantryFunction *f) {
    const char *name = gantry_function_name(f);
    for (GantrySlot slot = 0; slot < f->slots.count; slot++)
        declaration("slot", gantry_slot_declaration(f, slot), gantry_in(f, GANTRY_SUBJECT_SLOT, slot));
    GANTRY_EACH_BLOCK(f, block) {
        GantryValueList params = gantry_params(f, block);
        for (const GantryValue *it = params.data; it < params.data + params.count; it++)
            declaration("value", gantry_value_variable(f, *it).declaration, gantry_in(f, GANTRY_SUBJECT_VALUE, *it));
        GANTRY_EACH_INST(f, block, inst) {
            GantryValue result = gantry_result(f, inst);
            if (result != GANTRY_NONE)
                declaration("value", gantry_value_variable(f, result).declaration, gantry_in(f, GANTRY_SUBJECT_VALUE, result));
            path(f, inst, gantry_opcode_name(gantry_opcode(f, inst)), gantry_access_path(f, inst));
            path(f, inst, "copy of", gantry_copied_path(f, inst));
            GantrySubject subject = gantry_in(f, GANTRY_SUBJECT_INST, inst);
            if (gantry_notes(subject).count) printf("%s in %s", gantry_opcode_name(gantry_opcode(f, inst)), name), notes(subject);
        }
    }
    GantryLoopForest forest = gantry_loops(f);
    for (const GantryLoopData *loop = forest.loops.data; loop < forest.loops.data + forest.loops.count; loop++)
        printf("loop %u in %s", loop->depth, name), notes(gantry_in(f, GANTRY_SUBJECT_LOOP, loop->header));
}

static void show_type(GantryCType ty) {
    GantryCTypeInfo info = gantry_type_info(ty);
    GantryMemberInfoList members = gantry_type_members(ty);
    if (*info.typedef_name) {
        printf("typedef %s: %s", info.typedef_name, spelling(info.renames));
        notes(gantry_of(GANTRY_SUBJECT_TYPE, ty));
    }
    if (info.plain != ty || !members.count || info.kind == GANTRY_CTYPE_FUNCTION) return;
    printf("type %s of %d bytes", info.spelling, (int)info.size);
    notes(gantry_of(GANTRY_SUBJECT_TYPE, ty));
    for (uint32_t i = 0; i < members.count; i++) {
        GantryMemberInfo it = members.data[i];
        if (info.kind == GANTRY_CTYPE_ENUM) printf("constant %s = %d\n", it.name, (int)it.value);
        else {
            printf("member %s: %s at %d", it.name, spelling(it.ty), (int)it.offset);
            if (it.bits) printf(".%d:%d", it.first_bit, it.bits);
            notes(gantry_of_member(ty, i));
        }
    }
}

static void show(void *state) {
    printf("module");
    notes(gantry_of(GANTRY_SUBJECT_MODULE, 0));
    for (GantryCType ty = 0; ty < gantry_type_count(); ty++) show_type(ty);
    for (GantrySymbol symbol = 0; symbol < gantry_symbol_count(); symbol++) {
        declaration("symbol", gantry_symbol_declaration(symbol), gantry_of(GANTRY_SUBJECT_SYMBOL, symbol));
        if (*gantry_symbol_section(symbol)) printf("section of %s: %s\n", gantry_symbol_name(symbol), gantry_symbol_section(symbol));
        if (gantry_symbol_info(symbol).kind == GANTRY_KIND_FUNCTION && gantry_body(symbol)) show_function(gantry_body(symbol));
    }
    fflush(stdout);
}

/* Notes the function's name on it, on its slots and loops, and on its divisions. */
static void mark(GantryFunction *f, void *state) {
    GantryNoteArgument arguments[] = {{GANTRY_ARGUMENT_STRING, 0, gantry_function_name(f)}, {GANTRY_ARGUMENT_WORD, 0, "a;\"b"}};
    gantry_set_note(gantry_of(GANTRY_SUBJECT_SYMBOL, f->symbol), "mark", arguments, 2);
    for (GantrySlot slot = 0; slot < f->slots.count; slot++) gantry_set_note(gantry_in(f, GANTRY_SUBJECT_SLOT, slot), "mark", arguments, 1);
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) {
        if (gantry_opcode(f, inst) != GANTRY_OP_SDIV) continue;
        gantry_set_number_note(gantry_in(f, GANTRY_SUBJECT_INST, inst), "mark", -1);
        gantry_set_note(gantry_in(f, GANTRY_SUBJECT_INST, inst), "mark", arguments, 1);
    }
    GantryLoopForest forest = gantry_loops(f);
    for (const GantryLoopData *loop = forest.loops.data; loop < forest.loops.data + forest.loops.count; loop++)
        gantry_set_number_note(gantry_in(f, GANTRY_SUBJECT_LOOP, loop->header), "mark", loop->depth);
}

static void mark_types(void *state) {
    gantry_set_number_note(gantry_of(GANTRY_SUBJECT_MODULE, 0), "mark", 0);
    for (GantryCType ty = 0; ty < gantry_type_count(); ty++)
        if (gantry_type_info(ty).kind == GANTRY_CTYPE_STRUCT && gantry_type_members(ty).count)
            gantry_set_number_note(gantry_of_member(ty, 0), "mark", 0);
}

static void misuse(GantryFunction *f, void *state) {
    switch (gantry_option_int("case")) {
    case 0: gantry_type_info(1000); break;
    case 1: gantry_declaration_info(GANTRY_NONE); break;
    case 2: gantry_notes(gantry_in(f, GANTRY_SUBJECT_LOOP, f->entry)); break;
    case 3: gantry_notes(gantry_of_member(GANTRY_NONE, 3)); break;
    case 4: gantry_set_number_note(gantry_of(GANTRY_SUBJECT_MODULE, 0), "x", 0); break;
    case 5: gantry_notes(gantry_of(GANTRY_SUBJECT_INST, 0)); break;
    case 6: gantry_want_source(GANTRY_SOURCE_ACCESSES); break;
    }
}

GANTRY_PLUGIN("source") {
    gantry_add_option(&(GantryOptionInfo){"case", GANTRY_OPTION_INT, "0", "which misuse"});
    gantry_add_option(&(GantryOptionInfo){"attribute", GANTRY_OPTION_TEXT, "spare", "one more attribute"});
    gantry_add_option(&(GantryOptionInfo){"pragma", GANTRY_OPTION_TEXT, "spare", "one more pragma"});
    gantry_want_source(GANTRY_SOURCE_VARIABLES | GANTRY_SOURCE_ACCESSES | GANTRY_SOURCE_POSITIONS);
    GantryAnnotatable anywhere = GANTRY_ON_FUNCTION | GANTRY_ON_VARIABLE | GANTRY_ON_MEMBER | GANTRY_ON_TYPE | GANTRY_ON_LOOP;
    gantry_add_attribute("lab::tag", anywhere);
    gantry_add_attribute("traced", GANTRY_ON_FUNCTION);
    gantry_add_attribute(gantry_option_text("attribute"), anywhere);
    gantry_add_pragma("lab tag", anywhere);
    gantry_add_pragma("lab file", GANTRY_ON_MODULE);
    gantry_add_pragma("tile", GANTRY_ON_LOOP);
    gantry_add_pragma(gantry_option_text("pragma"), GANTRY_ON_LOOP);
    gantry_add_pass(&(GantryPassInfo){.name = "show", .run_module = show});
    gantry_add_pass(&(GantryPassInfo){.name = "mark", .flags = GANTRY_PASS_PARALLEL, .run = mark});
    gantry_add_pass(&(GantryPassInfo){.name = "mark-types", .run_module = mark_types});
    gantry_add_pass(&(GantryPassInfo){.name = "misuse", .run = misuse});
}
