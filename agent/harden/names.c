#include "harden/names.h"

#include "base/floats.h"
#include "rules/evaluate.h"
#include "rules/masks.h"
#include "rules/passes/negate.h"

#include <string.h>

enum { MEASURED_STATES = 2000 };
/* A feature's effect is measured by moving it this many standard deviations each way. */
static const double SHIFT = 0.5;
/* A feature chooses between two actions if the one gains this share of what the other loses. */
static const double EVEN_SHARE = 0.8;

typedef struct {
    gt_rules *rules;
    const gt_spaces *spaces;
    const gt_samples *states;
    int state_count;
    gt_profile profile;
    gt_rules *shifted;
    gt_arena *arena;

    /* Of the feature that is being named. */
    int feature;
    double shift;
    double *input_effects; /* [variable_count] */
} feature_namer;

static void act_on_state(const feature_namer *namer, const gt_rules *rules, int index,
                         gt_profile *profile, float *action) {
    const float *state = gt_sample_spaced(namer->states, index, namer->state_count);
    gt_rules_act(rules, state, gt_sample_allowed(namer->states, state), profile, action);
}

static void shift_assignment(void *context, int index) {
    const feature_namer *namer = context;
    const gt_statement *statement = &namer->rules->statements[index];
    if (statement->kind == GT_ASSIGN && statement->target == namer->feature) {
        gt_term *constant = gt_sum_constant(namer->shifted, statement->value);
        const gt_moments *values = &namer->profile.inputs[constant - namer->shifted->terms];
        constant->weight += namer->shift * (values->count > 0 ? gt_moments_scale(values) : 1);
    }
}

/* How many more states take each discrete action as the feature rises. gains: [action_count] */
static void measure_gains(feature_namer *namer, double *gains) {
    memset(gains, 0, (size_t)namer->spaces->action_count * sizeof *gains);
    for (int sign = -1; sign <= 1; sign += 2) {
        gt_rules_assign(namer->shifted, namer->rules);
        namer->shift = sign * SHIFT;
        gt_rules_visit(namer->rules, namer->rules->first, shift_assignment, namer);
        for (int index = 0; index < namer->state_count; index++) {
            float action = 0;
            act_on_state(namer, namer->shifted, index, NULL, &action);
            gains[(int)action - namer->spaces->action_start] += sign;
        }
    }
}

static double first_weight(const gt_rules *rules, int feature) {
    for (int index = rules->first; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        for (int i = 0; statement->kind == GT_ASSIGN && statement->target == feature &&
                        i < statement->value.count;
             i++) {
            if (rules->terms[statement->value.first + i].weight != 0) {
                return rules->terms[statement->value.first + i].weight;
            }
        }
    }
    return 1;
}

typedef struct {
    const gt_rules *rules;
    int feature;
    int tests;                /* whose left side is the feature, or its negative */
    const gt_statement *test; /* the last of them */
    bool is_in_abs;
} test_search;

static void find_test(void *context, int index) {
    test_search *search = context;
    const gt_statement *test = &search->rules->statements[index];
    if (test->condition_count != 1 || test->then == GT_NONE || test->otherwise == GT_NONE) {
        return;
    }
    const gt_sum left = gt_statement_condition(search->rules, test, 0)->left;
    const gt_term *only = gt_sum_only_variable(search->rules, left);
    if (only && only->variable == search->feature && fabs(only->weight) == 1) {
        search->tests++;
        search->test = test;
    }
}

/* The index of the action that the feature's one test returns at once, while its other branch goes
 * on testing; or GT_NONE. */
static int guarded_action(const feature_namer *namer) {
    const gt_rules *rules = namer->rules;
    test_search search = {.rules = rules, .feature = namer->feature};
    gt_rules_visit(rules, rules->first, find_test, &search);
    if (search.tests != 1) {
        return GT_NONE;
    }
    const gt_statement *first = &rules->statements[search.test->then];
    const gt_statement *second = &rules->statements[search.test->otherwise];
    if ((first->kind == GT_RETURN) == (second->kind == GT_RETURN)) {
        return GT_NONE;
    }
    return (first->kind == GT_RETURN ? first : second)->leaf.action - namer->spaces->action_start;
}

static void find_abs(void *context, gt_sum sum) {
    test_search *search = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_operation *operation = gt_term_operation(search->rules, search->rules->terms[i]);
        if (operation && operation->kind == GT_OP_ABS &&
            gt_sum_reads(search->rules, operation->operands[0], search->feature)) {
            search->is_in_abs = true;
        }
    }
}

/* Whether the text itself shows that the feature has an action on either side. */
static bool is_two_sided(const feature_namer *namer) {
    test_search search = {.rules = namer->rules, .feature = namer->feature};
    gt_rules_visit(namer->rules, namer->rules->first, find_test, &search);
    gt_rules_visit_sums(namer->rules, find_abs, &search);
    return namer->spaces->action_count == 2 || search.tests > 1 || search.is_in_abs;
}

/* Gives the feature the sign in which it drives one action, or where it chooses between two, the
 * one that starts its sum with a plus. Returns the index of the action that it drives, or GT_NONE.
 */
static int orient_feature(feature_namer *namer) {
    const int count = namer->spaces->action_count;
    double gains[GT_MAX_ACTIONS];
    double losses[GT_MAX_ACTIONS] = {0};
    measure_gains(namer, gains);
    for (int k = 0; k < count; k++) {
        losses[k] = -gains[k];
    }
    const int gainer = gt_argmax(gains, count);
    const int loser = gt_argmax(losses, count);
    if (gains[gainer] <= 0) {
        return GT_NONE;
    }
    const bool has_two_sides = is_two_sided(namer);
    const int guarded = has_two_sides ? GT_NONE : guarded_action(namer);
    if (guarded != GT_NONE &&
        (gains[guarded] > 0 || gt_rules_negate_feature(namer->rules, namer->feature))) {
        return guarded;
    }
    const bool is_even = has_two_sides || fmin(gains[gainer], losses[loser]) >
                                              EVEN_SHARE * fmax(gains[gainer], losses[loser]);
    const bool is_upside_down =
        is_even ? first_weight(namer->rules, namer->feature) < 0 : losses[loser] > gains[gainer];
    return is_upside_down && gt_rules_negate_feature(namer->rules, namer->feature) ? loser : gainer;
}

/* The dimension of a continuous action that is the feature itself, or GT_NONE. */
static int returned_dimension(const feature_namer *namer) {
    const gt_rules *rules = namer->rules;
    for (int index = rules->first; index != GT_NONE; index = rules->statements[index].next) {
        gt_sum sum;
        for (int k = 0;
             rules->statements[index].kind == GT_RETURN && gt_statement_sum(rules, index, k, &sum);
             k++) {
            if (gt_sum_is_name(rules, sum) && gt_sum_reads(rules, sum, namer->feature)) {
                return k;
            }
        }
    }
    return GT_NONE;
}

static void add_input_effects(void *context, int index) {
    const feature_namer *namer = context;
    const gt_rules *rules = namer->rules;
    const gt_statement *statement = &rules->statements[index];
    if (statement->kind != GT_ASSIGN || statement->target != namer->feature) {
        return;
    }
    for (int i = statement->value.first; i < statement->value.first + statement->value.count; i++) {
        const gt_moments *factor = &namer->profile.inputs[i];
        for (int input = 0; factor->count > 0 && input < rules->variable_count; input++) {
            if (gt_sum_reads(rules, (gt_sum){.first = i, .count = 1}, input)) {
                namer->input_effects[input] +=
                    factor->count * fabs(rules->terms[i].weight) * gt_moments_std(factor);
            }
        }
    }
}

/* The input that moves the feature most. If it reads none, it is the other feature that does. */
static int main_variable(feature_namer *namer) {
    const gt_rules *rules = namer->rules;
    memset(namer->input_effects, 0, (size_t)rules->variable_count * sizeof *namer->input_effects);
    gt_rules_visit(rules, rules->first, add_input_effects, namer);
    const int input = gt_argmax(namer->input_effects, rules->inputs);
    return namer->input_effects[input] > 0 ? input
                                           : gt_argmax(namer->input_effects, rules->variable_count);
}

/* "fire left engine" gives "left engine", since the verb is the leaf's business. Signs are spelt
 * out, since "torque +1" and "torque -1" would otherwise be one identifier. */
static const char *words_for_action(const char *name, gt_arena *arena) {
    const char *space = strchr(name, ' ');
    if (strncmp(name, "fire ", strlen("fire ")) == 0 && strchr(space + 1, ' ')) {
        name = space + 1;
    }
    gt_text words = {0};
    const bool starts_with_letter = (name[0] | ' ') >= 'a' && (name[0] | ' ') <= 'z';
    gt_text_add(&words, "%s", starts_with_letter ? "" : "action ");
    for (; *name; name++) {
        const bool is_sign = (*name == '+' || *name == '-') && name[1] >= '0' && name[1] <= '9';
        if (is_sign) {
            gt_text_add(&words, *name == '+' ? " plus " : " minus ");
        } else {
            gt_text_add_bytes(&words, name, 1);
        }
    }
    const char *copy = gt_arena_copy(arena, words.data ? words.data : "");
    arena->failed = arena->failed || words.failed;
    gt_text_free(&words);
    return copy;
}

/* Gives the feature an identifier made of these words, unless the rules have that already. */
static bool try_name(feature_namer *namer, const char *words) {
    if (!words) {
        return true;
    }
    const char *const *names =
        gt_variable_names(&words, 1, namer->rules->has_masks, false, namer->arena);
    if (names && (gt_rules_have_name(namer->rules, names[0]) || gt_is_function_name(names[0]))) {
        return false;
    }
    if (names) {
        namer->rules->names[namer->feature] = names[0];
    }
    return true;
}

static void name_feature(feature_namer *namer) {
    gt_arena *arena = namer->arena;
    const int action =
        namer->spaces->continuous ? returned_dimension(namer) : orient_feature(namer);
    const int source = main_variable(namer);
    const char *source_name = namer->rules->names[source];
    const char *words = gt_arena_format(
        arena, source < namer->rules->inputs ? "%s_signal" : "%s_response", source_name);
    if (action != GT_NONE) {
        const char *drive = words_for_action(namer->spaces->action_names[action], arena);
        if (try_name(namer, drive)) {
            return;
        }
        words = gt_arena_format(arena, "%s_by_%s", drive, source_name);
    }
    bool is_named = try_name(namer, words);
    for (int number = 2; !is_named; number++) {
        is_named = try_name(namer, gt_arena_format(arena, "%s_%d", words, number));
    }
}

static void name_assigned_feature(void *context, int index) {
    feature_namer *namer = context;
    const gt_statement *statement = &namer->rules->statements[index];
    if (statement->kind == GT_ASSIGN && statement->target >= namer->rules->inputs &&
        gt_is_numbered_name(namer->rules->names[statement->target])) {
        namer->feature = statement->target;
        name_feature(namer);
    }
}

static gt_status name_features(feature_namer *namer, gt_arena *scratch, gt_error *error) {
    gt_rules *rules = namer->rules;
    /* Clones share their names, so these rules get their own. */
    const char **names = GT_NEW(namer->arena, const char *, rules->variable_count);
    GT_TRY(gt_arena_check(namer->arena, error));
    memcpy(names, rules->names, (size_t)rules->variable_count * sizeof *names);
    rules->names = names;

    namer->shifted = gt_rules_clone(rules, scratch);
    namer->input_effects = GT_NEW(scratch, double, rules->variable_count);
    GT_TRY(gt_profile_init(&namer->profile, rules, scratch, error));
    for (int index = 0; index < namer->state_count; index++) {
        float action[GT_MAX_ACTIONS];
        act_on_state(namer, rules, index, &namer->profile, action);
    }
    gt_rules_visit(rules, rules->first, name_assigned_feature, namer);
    return gt_arena_check(namer->arena, error);
}

gt_status gt_name_features(gt_rules *rules, const gt_spaces *spaces, const gt_samples *states,
                           gt_arena *arena, gt_error *error) {
    gt_arena scratch = {0};
    feature_namer namer = {.rules = rules,
                           .spaces = spaces,
                           .states = states,
                           .state_count = GT_MIN(MEASURED_STATES, states->count),
                           .arena = arena};
    const gt_status status = name_features(&namer, &scratch, error);
    gt_arena_free(&scratch);
    return status;
}
