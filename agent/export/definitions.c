#include "export/definitions.h"

#include "rules/c_operators.h"

static const char PYTHON_INPUTS[] =
    "\n\n"
    "def _inputs(*observation):\n"
    "    x = _normalize(*observation)\n"
    "    values = _define(*array.array(\"f\", observation))\n"
    "    _check(values)\n"
    "    scaling = zip(values, _MEAN[len(x):], _SCALE[len(x):])\n"
    "    return x + [(value - mean) / scale for value, mean, scale in scaling]\n";

static const char C_START[] = "static int define(double *x) {\n"
                              "    int is_undefined[1] = {0};\n";

static const char C_END[] = "    for (int i = INPUTS; i < ALL_INPUTS; i++) {\n"
                            "        if (!(fabs(x[i]) <= 3.4028234663852886e38)) return 0;\n"
                            "    }\n"
                            "    return !*is_undefined;\n"
                            "}\n";

static void add_names(const char *const *names, int count, gt_text *text) {
    for (int i = 0; i < count; i++) {
        gt_text_add(text, "%s%s", i > 0 ? ", " : "", names[i]);
    }
}

void gt_export_definitions_python(const gt_model *model, gt_text *text) {
    const gt_definitions *definitions = &model->definitions;
    const gt_rules *rules = gt_definitions_rules(definitions);
    bool is_used[GT_OPERATOR_COUNT];
    gt_rules_find_operators(rules, is_used);
    gt_text_add(text, "\n\ndef _define(");
    add_names(rules->names, definitions->inputs, text);
    gt_text_add(text, "):\n");
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (is_used[kind] && gt_operators[kind].needs_import) {
            gt_text_add(text, "    from math import %s\n", gt_operators[kind].python);
        }
    }
    for (int i = 0; i < definitions->count; i++) {
        gt_text_add(text, "    ");
        gt_definition_print(definitions, i, NULL, false, text);
        gt_text_add(text, "\n");
    }
    gt_text_add(text, "    return [");
    add_names(&rules->names[definitions->inputs], definitions->count, text);
    gt_text_add(text, "]\n%s", PYTHON_INPUTS);
}

void gt_export_definitions_c(const gt_model *model, gt_text *text) {
    const gt_definitions *definitions = &model->definitions;
    gt_arena arena = {0};
    const char *names[GT_MAX_OBSERVATIONS];
    for (int i = 0; i < gt_model_input_count(model); i++) {
        names[i] = gt_arena_format(&arena, "x[%d]", i);
    }
    text->failed |= arena.failed;
    gt_text_add(text, "\n");
    gt_print_c_operators(gt_definitions_rules(definitions), text);
    gt_text_add(text, "%s", C_START);
    for (int i = 0; i < definitions->count && !arena.failed; i++) {
        gt_text_add(text, "    ");
        gt_definition_print(definitions, i, names, true, text);
        gt_text_add(text, "; /* %s */\n", gt_definition_name(definitions, i));
    }
    gt_text_add(text, "%s", C_END);
    gt_arena_free(&arena);
}
