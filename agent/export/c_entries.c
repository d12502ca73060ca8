#include "export/c_entries.h"

#include "policy/emit.h"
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

/* One of the functions of a policy for a task. */
typedef struct {
    bool takes_doubles;
    bool takes_mask;
} entry;

/* How many numbers an action is written as, or 0 if it is returned. */
static int written_count(const gt_spaces *spaces) {
    return spaces->continuous ? spaces->action_count : spaces->tuple_length;
}

/* What starts the arguments of a call from one function to another. */
static const char *state_argument(const gt_model *model) {
    return model->policy->start ? "state, " : "";
}

static void add_name(entry function, gt_text *text) {
    gt_text_add(text, "policy%s%s", function.takes_mask ? "_masked" : "",
                function.takes_doubles ? "_double" : "");
}

static void add_signature(const gt_model *model, entry function, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const char *type = function.takes_doubles ? "double" : "float";
    gt_text_add(text, "%s ", written_count(spaces) > 0 ? "void" : "int");
    add_name(function, text);
    gt_text_add(text, "(%sconst %s *observation", model->policy->start ? "double *state, " : "",
                type);
    if (function.takes_mask) {
        gt_text_add(text, ", const unsigned char *allowed");
    }
    if (written_count(spaces) > 0) {
        gt_text_add(text, ", %s *action", type);
    }
    gt_text_add(text, ")");
}

static void declare_pair(const gt_model *model, bool takes_mask, gt_text *text) {
    add_signature(model, (entry){.takes_mask = takes_mask}, text);
    gt_text_add(text, ";\n");
    add_signature(model, (entry){.takes_doubles = true, .takes_mask = takes_mask}, text);
    gt_text_add(text, ";\n");
}

void gt_c_declare_entries(const gt_model *model, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    if (model->policy->start) {
        gt_text_add(text,
                    "\n/* Call policy_start() before each episode. A step that has an action then "
                    "updates the state. */\n"
                    "enum { POLICY_STATE_SIZE = %d };\nvoid policy_start(double *state);\n",
                    model->policy->memory);
    }
    gt_text_add(text, "\n/* An observation with NaN or an infinity has no action. ");
    if (model->schema && model->policy->memory > 0) {
        gt_text_add(text, "The prediction is then NaN, and the state stays. */\n%s;\n",
                    RECURRENT_SIGNATURE);
        return;
    }
    gt_text_add(text, "These then %s. */\n",
                written_count(spaces) > 0 ? "write NaN" : "return POLICY_NO_ACTION");
    declare_pair(model, false, text);
    if (spaces->has_action_masks) {
        gt_text_add(text,
                    "/* allowed: [%d], not 0 for each allowed action, or a null pointer to allow "
                    "all.\n * A mask that allows none has no action either. */\n",
                    spaces->action_count);
        declare_pair(model, true, text);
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

static void begin_definition(const gt_model *model, entry function, gt_text *text) {
    gt_text_add(text, "\n");
    add_signature(model, function, text);
    gt_text_add(text, " {\n");
}

static void define_start(const gt_policy *policy, gt_text *text) {
    gt_text_add(text, "\nvoid policy_start(double *state) {\n    static const double START[] = {");
    gt_emit_numbers(text, policy->start, policy->memory);
    gt_text_add(text,
                "};\n    for (int i = 0; i < POLICY_STATE_SIZE; i++) state[i] = START[i];\n}\n");
}

/* Adds step(), which is choose() but leaves the state alone where there is no action. */
static void define_step(const gt_spaces *spaces, gt_text *text) {
    const char *parameter = spaces->has_action_masks ? ", const unsigned char *allowed" : "";
    gt_text_add(text,
                "\nstatic %s step(double *state, const double *observation%s) {\n"
                "    double next[POLICY_STATE_SIZE];\n"
                "    for (int i = 0; i < POLICY_STATE_SIZE; i++) next[i] = state[i];\n",
                spaces->continuous ? "void" : "int",
                spaces->continuous ? ", double *action" : parameter);
    if (spaces->continuous) {
        gt_text_add(text, "    choose(next, observation, action);\n"
                          "    if (action[0] != action[0]) return; /* NaN */\n");
    } else {
        gt_text_add(text,
                    "    const int chosen = choose(next, observation%s);\n"
                    "    if (chosen == POLICY_NO_ACTION) return chosen;\n",
                    spaces->has_action_masks ? ", allowed" : "");
    }
    gt_text_add(text, "    for (int i = 0; i < POLICY_STATE_SIZE; i++) state[i] = next[i];\n%s}\n",
                spaces->continuous ? "" : "    return chosen;\n");
}

/* The one that calls choose(). All the others lead to it. */
static void define_for_doubles(const gt_model *model, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    begin_definition(model, (entry){.takes_doubles = true, .takes_mask = spaces->has_action_masks},
                     text);
    const char *call = model->policy->start ? "step(state, " : "choose(";
    if (spaces->continuous) {
        gt_text_add(text,
                    "    if (is_valid(observation)) %sobservation, action);\n"
                    "    else fill_with_nan(action, ACTIONS);\n}\n",
                    call);
        return;
    }
    gt_text_add(text, "    %s is_valid(observation) ? %sobservation%s) : POLICY_NO_ACTION;\n",
                spaces->tuple_length > 0 ? "const int chosen =" : "return", call,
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

static void define_for_floats(const gt_model *model, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const bool takes_mask = spaces->has_action_masks;
    const int count = written_count(spaces);
    begin_definition(model, (entry){.takes_mask = takes_mask}, text);
    gt_text_add(text, "    double x[INPUTS];\n"
                      "    for (int i = 0; i < INPUTS; i++) x[i] = widen(observation[i]);\n");
    if (count > 0) {
        gt_text_add(text, "    double result[%d];\n    ", count);
    } else {
        gt_text_add(text, "    return ");
    }
    add_name((entry){.takes_doubles = true, .takes_mask = takes_mask}, text);
    gt_text_add(text, "(%sx%s%s);\n", state_argument(model), takes_mask ? ", allowed" : "",
                count > 0 ? ", result" : "");
    if (count > 0) {
        gt_text_add(text, "    for (int k = 0; k < %d; k++) action[k] = (float)result[k];\n",
                    count);
    }
    gt_text_add(text, "}\n");
}

/* In a policy with masks, a function that takes none. */
static void define_without_mask(const gt_model *model, bool takes_doubles, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const bool is_written = written_count(spaces) > 0;
    begin_definition(model, (entry){.takes_doubles = takes_doubles}, text);
    gt_text_add(text, "    %s", is_written ? "" : "return ");
    add_name((entry){.takes_doubles = takes_doubles, .takes_mask = true}, text);
    gt_text_add(text, "(%sobservation, 0%s);\n}\n", state_argument(model),
                is_written ? ", action" : "");
}

void gt_c_define_entries(const gt_model *model, gt_text *text) {
    const gt_spaces *spaces = &model->spaces;
    const bool is_state_machine = model->schema && model->policy->memory > 0;
    gt_text_add(text, "%s", IS_VALID);
    if (is_state_machine || written_count(spaces) > 0) {
        gt_text_add(text, "%s", FILL_WITH_NAN);
    }
    if (is_state_machine) {
        gt_text_add(text, "\n%s%s", RECURRENT_SIGNATURE, RECURRENT_BODY);
        return;
    }
    if (spaces->tuple_length > 0) {
        add_tuples(spaces, text);
    }
    if (model->policy->start) {
        define_start(model->policy, text);
        define_step(spaces, text);
    }
    add_widen(gt_policy_ties(model->policy), text);
    define_for_doubles(model, text);
    define_for_floats(model, text);
    if (spaces->has_action_masks) {
        define_without_mask(model, true, text);
        define_without_mask(model, false, text);
    }
}
