/* A soft model of patients' visits as a Python module. Its function takes the state that the last
 * visit returned, and this visit's columns. */
#include "data/arguments.h"
#include "export/export.h"
#include "policy/emit.h"
#include "policy/rules_file.h"
#include "rules/header.h"

/* Adds `expression`, clipped to the range if that bounds anything. */
static void add_clipped(const char *expression, gt_range range, gt_text *text) {
    if (range.low < range.high) {
        gt_text_add(text, "min(max(%s, %.17g), %.17g)", expression, range.low, range.high);
    } else {
        gt_text_add(text, "%s", expression);
    }
}

/* Adds the line of _scaled() that clips and normalises one input. */
static void add_scaled_input(const gt_model *model, int index, gt_text *text) {
    const gt_input input = model->schema->inputs[index];
    char expression[32];
    if (input.level == GT_NUMERIC) {
        gt_format(expression, sizeof expression, "x[%d]", index);
    } else {
        gt_format(expression, sizeof expression, "(x[%d] == %d)", index, input.level);
    }
    gt_text_add(text, "        (");
    add_clipped(expression, gt_input_range(model->schema, input), text);
    gt_text_add(text, " - %.17g) / %.17g,\n", model->mean[index], model->scale[index]);
}

/* Adds _bounded() for an output, and _scaled() for the inputs, which it checks. */
static void add_scaling_functions(const gt_model *model, gt_text *text) {
    gt_emit_python_check(text);
    gt_text_add(text, "\n\ndef _bounded(value):\n    return ");
    add_clipped("value", model->schema->action_range, text);
    gt_text_add(text, "\n\n\ndef _scaled(*x):\n    _check(x)\n    return [\n");
    for (int i = 0; i < model->schema->input_count; i++) {
        add_scaled_input(model, i, text);
    }
    gt_text_add(text, "    ]\n");
}

/* A category is one argument, but an input for each of its levels. */
static void add_policy_function(const gt_arguments *arguments, int input_count, gt_text *text) {
    gt_text_add(text, "\n\ndef policy(state");
    for (int i = 0; i < arguments->schema.input_count; i++) {
        gt_text_add(text, ", %s", arguments->names[i]);
    }
    gt_text_add(text, "):\n    return _step(state, _scaled(");
    for (int i = 0; i < input_count; i++) {
        gt_text_add(text, "%s%s", i > 0 ? ", " : "", arguments->of_input[i]);
    }
    gt_text_add(text, "))\n");
}

gt_status gt_export_python_visits(const gt_model *model, gt_mode mode, gt_text *text,
                                  gt_error *error) {
    gt_arena arena = {0};
    gt_arguments arguments;
    const gt_status status = gt_arguments_list(&arguments, model->schema, NULL, &arena, error);
    if (status == GT_OK) {
        gt_rules_print_header(model, text);
        gt_header_print_schema(&arguments.schema, arguments.names, text);
        model->policy->kind->export_python_step(model, mode, text);
        add_scaling_functions(model, text);
        add_policy_function(&arguments, model->schema->input_count, text);
    }
    gt_arena_free(&arena);
    return status;
}
