#include "export/c_entries.h"

#include "policy/rules_policy.h"

#include <string.h>

static const char IS_VALID[] =
    "\n/* Whether every value is finite as a float. NaN fails any comparison. */\n"
    "static int is_valid(const double *observation) {\n"
    "    const double largest = 3.4028234663852886e38;\n"
    "    for (int i = 0; i < INPUTS; i++) {\n"
    "        if (!(observation[i] >= -largest && observation[i] <= largest)) return 0;\n"
    "    }\n"
    "    return 1;\n"
    "}\n";

static const char FILL_WITH_NAN[] = "\nstatic void fill_with_nan(double *values, int count) {\n"
                                    "    const double zero = 0;\n"
                                    "    for (int k = 0; k < count; k++) values[k] = zero / zero;\n"
                                    "}\n";

static const char RECURRENT_SIGNATURE[] =
    "int policy(int last_state, const double *observation, double *prediction)";

static const char RECURRENT_BODY[] =
    " {\n"
    "    if (is_valid(observation)) return choose(last_state, observation, prediction);\n"
    "    fill_with_nan(prediction, ACTIONS);\n"
    "    return last_state;\n"
    "}\n";

/* One of the functions of a policy that has no memory. */
typedef struct {
    bool takes_doubles;
    bool takes_mask;
} entry;

/* How many numbers an action is written as, or 0 if it is returned. */
static int written_count(const gt_spaces *spaces) {
    return spaces->continuous ? spaces->action_count : spaces->tuple_length;
}

static void add_name(entry function, gt_text *text) {
    gt_text_add(text, "policy%s%s", function.takes_mask ? "_masked" : "",
                function.takes_doubles ? "_double" : "");
}

static void add_signature(const gt_spaces *spaces, entry function, gt_text *text) {
    const char *type = function.takes_doubles ? "double" : "float";
    gt_text_add(text, "%s ", written_count(spaces) > 0 ? "void" : "int");
    add_name(function, text);
    gt_text_add(text, "(const %s *observation", type);
    if (function.takes_mask) {
        gt_text_add(text, ", const unsigned char *allowed");
    }
    if (written_count(spaces) > 0) {
        gt_text_add(text, ", %s *action", type);
    }
    gt_text_add(text, ")");
}

static void declare_pair(const gt_spaces *spaces, bool takes_mask, gt_text *text) {
    add_signature(spaces, (entry){.takes_mask = takes_mask}, text);
    gt_text_add(text, ";\n");
    add_signature(spaces, (entry){.takes_doubles = true, .takes_mask = takes_mask}, text);
    gt_text_add(text, ";\n");
}

void gt_c_declare_entries(const gt_model *model, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    gt_text_add(text, "\n/* An observation with NaN or an infinity has no action. ");
    if (model->policy->memory > 0) {
        gt_text_add(text, "The prediction is then NaN, and the state stays. */\n%s;\n",
                    RECURRENT_SIGNATURE);
        return;
    }
    gt_text_add(text, "These then %s. */\n",
                written_count(spaces) > 0 ? "write NaN" : "return POLICY_NO_ACTION");
    declare_pair(spaces, false, text);
    if (spaces->has_action_masks) {
        gt_text_add(text,
                    "/* allowed: [%d], not 0 for each allowed action, or a null pointer to allow "
                    "all.\n * A mask that allows none has no action either. */\n",
                    spaces->action_count);
        declare_pair(spaces, true, text);
    }
    if (!spaces->continuous) {
        gt_text_add(text, "enum { POLICY_NO_ACTION = %d };\n",
                    GT_MIN(-1, spaces->action_start - 1));
    }
}

/* The name of a tuple action is the tuple itself, such as "(1, 0)". */
static void add_tuples(const gt_spaces *spaces, gt_text *text) {
    gt_text_add(text, "\nstatic const double TUPLES[][%d] = {\n", spaces->tuple_length);
    for (int i = 0; i < spaces->action_count; i++) {
        const char *numbers = spaces->action_names[i] + strlen("(");
        gt_text_add(text, "    {%.*s},\n", (int)strcspn(numbers, ")"), numbers);
    }
    gt_text_add(text, "};\n");
}

/* Adds widen(), which does what gt_ties_widen() does. */
static void add_widen(const gt_ties *ties, gt_text *text) {
    gt_text_add(text, "\n");
    if (ties->count > 0) {
        gt_text_add(text, "/* The float that is nearest to a threshold stands for it. */\n");
    }
    gt_text_add(text, "static double widen(float value) {\n");
    for (int i = 0; i < ties->count; i++) {
        gt_text_add(text, "    if (value == (float)");
        gt_text_add_number(text, ties->values[i]);
        gt_text_add(text, ") return ");
        gt_text_add_number(text, ties->values[i]);
        gt_text_add(text, ";\n");
    }
    gt_text_add(text, "    return value;\n}\n");
}

static void begin_definition(const gt_spaces *spaces, entry function, gt_text *text) {
    gt_text_add(text, "\n");
    add_signature(spaces, function, text);
    gt_text_add(text, " {\n");
}

/* The one that calls choose(). All the others lead to it. */
static void define_for_doubles(const gt_spaces *spaces, gt_text *text) {
    begin_definition(spaces, (entry){.takes_doubles = true, .takes_mask = spaces->has_action_masks},
                     text);
    if (spaces->continuous) {
        gt_text_add(text, "    if (is_valid(observation)) choose(observation, action);\n"
                          "    else fill_with_nan(action, ACTIONS);\n}\n");
        return;
    }
    gt_text_add(text, "    %s is_valid(observation) ? choose(observation%s) : POLICY_NO_ACTION;\n",
                spaces->tuple_length > 0 ? "const int chosen =" : "return",
                spaces->has_action_masks ? ", allowed" : "");
    if (spaces->tuple_length > 0) {
        gt_text_add(text,
                    "    if (chosen == POLICY_NO_ACTION) fill_with_nan(action, %d);\n"
                    "    else for (int k = 0; k < %d; k++) action[k] = TUPLES[chosen - "
                    "FIRST_ACTION][k];\n",
                    spaces->tuple_length, spaces->tuple_length);
    }
    gt_text_add(text, "}\n");
}

static void define_for_floats(const gt_spaces *spaces, gt_text *text) {
    const bool takes_mask = spaces->has_action_masks;
    const int count = written_count(spaces);
    begin_definition(spaces, (entry){.takes_mask = takes_mask}, text);
    gt_text_add(text, "    double x[INPUTS];\n"
                      "    for (int i = 0; i < INPUTS; i++) x[i] = widen(observation[i]);\n");
    if (count > 0) {
        gt_text_add(text, "    double result[%d];\n    ", count);
    } else {
        gt_text_add(text, "    return ");
    }
    add_name((entry){.takes_doubles = true, .takes_mask = takes_mask}, text);
    gt_text_add(text, "(x%s%s);\n", takes_mask ? ", allowed" : "", count > 0 ? ", result" : "");
    if (count > 0) {
        gt_text_add(text, "    for (int k = 0; k < %d; k++) action[k] = (float)result[k];\n",
                    count);
    }
    gt_text_add(text, "}\n");
}

/* In a policy with masks, a function that takes none. */
static void define_without_mask(const gt_spaces *spaces, bool takes_doubles, gt_text *text) {
    const bool is_written = written_count(spaces) > 0;
    begin_definition(spaces, (entry){.takes_doubles = takes_doubles}, text);
    gt_text_add(text, "    %s", is_written ? "" : "return ");
    add_name((entry){.takes_doubles = takes_doubles, .takes_mask = true}, text);
    gt_text_add(text, "(observation, 0%s);\n}\n", is_written ? ", action" : "");
}

void gt_c_define_entries(const gt_model *model, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const bool has_memory = model->policy->memory > 0;
    gt_text_add(text, "%s", IS_VALID);
    if (has_memory || written_count(spaces) > 0) {
        gt_text_add(text, "%s", FILL_WITH_NAN);
    }
    if (has_memory) {
        gt_text_add(text, "\n%s%s", RECURRENT_SIGNATURE, RECURRENT_BODY);
        return;
    }
    if (spaces->tuple_length > 0) {
        add_tuples(spaces, text);
    }
    add_widen(gt_policy_ties(model->policy), text);
    define_for_doubles(spaces, text);
    define_for_floats(spaces, text);
    if (spaces->has_action_masks) {
        define_without_mask(spaces, true, text);
        define_without_mask(spaces, false, text);
    }
}
