#include "harden/recover/check.h"

#include "base/floats.h"
#include "harden/recover/laws.h"
#include "rules/evaluate.h"

/* The share by which rounding may change a number. */
static const double ROUNDING = 2e-5;
/* The very small step, in the prober's steps, and as a share of the input for its own rounding. */
static const double NUDGE = 1e-4;
static const double NUDGE_OF_VALUE = 3e-5;
/* A continuous action may also be off by this many of its standard deviations. */
static const double ACTION_TOLERANCE = 1e-4;

static void round_sum(void *context, gt_sum sum) {
    const gt_rules *rules = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        double *weight = &rules->terms[i].weight;
        int digits = 1;
        while (fabs(gt_round_to_digits(*weight, digits) - *weight) > ROUNDING * fabs(*weight)) {
            digits++;
        }
        *weight = gt_round_to_digits(*weight, digits);
    }
}

void gt_round_measured_numbers(gt_rules *rules) {
    gt_rules_visit_sums(rules, round_sum, rules);
}

double gt_total_error(const gt_rules *rules, const gt_spaces *spaces, const gt_samples *visited) {
    double total = 0;
    for (int index = 0; index < visited->count; index++) {
        const float *sample = gt_sample_at(visited, index);
        float own[GT_MAX_LAW_DIMENSIONS];
        float taught[GT_MAX_LAW_DIMENSIONS];
        gt_rules_act(rules, sample, NULL, NULL, own);
        gt_sample_action(spaces, sample, taught);
        total += 1 - gt_action_agreement(spaces, own, taught);
    }
    return total;
}

void gt_settle_comparisons(gt_rules *rules, const gt_spaces *spaces, const gt_samples *visited) {
    const gt_comparison toggled[] = {
        [GT_BELOW] = GT_AT_MOST,  [GT_AT_MOST] = GT_BELOW, [GT_ABOVE] = GT_AT_LEAST,
        [GT_AT_LEAST] = GT_ABOVE, [GT_EQUAL] = GT_EQUAL,   [GT_UNEQUAL] = GT_UNEQUAL};
    double lowest = gt_total_error(rules, spaces, visited);
    for (int i = 0; i < rules->condition_count; i++) {
        gt_comparison *comparison = &rules->conditions[i].comparison;
        const bool was_strict = *comparison == GT_BELOW || *comparison == GT_ABOVE;
        if (was_strict && lowest == 0) {
            continue;
        }
        *comparison = toggled[*comparison];
        const double error = gt_total_error(rules, spaces, visited);
        if (error < lowest || (error == lowest && !was_strict)) {
            lowest = error;
        } else {
            *comparison = toggled[*comparison];
        }
    }
}

static void act_nudged(const gt_prober *prober, const gt_rules *rules, const float *sample,
                       int input, int direction, float *action) {
    float state[GT_MAX_OBSERVATIONS];
    memcpy(state, sample, (size_t)rules->inputs * sizeof *state);
    state[input] += (float)(direction * (NUDGE * gt_prober_step(prober, input, sample[input]) +
                                         NUDGE_OF_VALUE * fabsf(sample[input])));
    gt_prober_define(prober, state);
    gt_rules_act(rules, state, NULL, NULL, action);
}

/* Whether the errors are within the slacks. Both are [action width]. */
static bool are_within(const gt_spaces *spaces, const float *own, const float *taught,
                       const double *slacks) {
    for (int k = 0; k < gt_action_width(spaces); k++) {
        if (!(fabsf(own[k] - taught[k]) <= slacks[k])) {
            return false;
        }
    }
    return true;
}

bool gt_rules_match_sample(const gt_prober *prober, const gt_rules *rules, const float *sample) {
    const gt_spaces *spaces = &prober->env->spaces;
    float own[GT_MAX_LAW_DIMENSIONS] = {0};
    float taught[GT_MAX_LAW_DIMENSIONS] = {0};
    double slacks[GT_MAX_LAW_DIMENSIONS] = {0};
    gt_rules_act(rules, sample, NULL, NULL, own);
    gt_sample_action(spaces, sample, taught);
    for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
        slacks[k] = ACTION_TOLERANCE * prober->action_stds[k];
    }
    for (int i = 0; i < 2 * prober->observation_count && !are_within(spaces, own, taught, slacks);
         i++) {
        if (!prober->inputs[i / 2].is_smooth) {
            continue;
        }
        float nudged[GT_MAX_LAW_DIMENSIONS] = {0};
        act_nudged(prober, rules, sample, i / 2, i % 2 == 0 ? 1 : -1, nudged);
        if (are_within(spaces, nudged, taught, slacks)) {
            return true;
        }
        for (int k = 0; spaces->continuous && k < spaces->action_count; k++) {
            slacks[k] += fabsf(nudged[k] - own[k]);
        }
    }
    return are_within(spaces, own, taught, slacks);
}

/* A number below 1 that stands for the state. Different states all but never share one. */
static double fingerprint(const float *state, int inputs) {
    gt_random mixer = {0};
    for (int i = 0; i < inputs; i++) {
        uint32_t bits = 0;
        memcpy(&bits, &state[i], sizeof bits);
        mixer = gt_random_branch(mixer, bits);
    }
    return (double)(mixer.state >> 11) * 0x1p-53;
}

gt_status gt_count_states(const gt_samples *first, const gt_samples *second, int *count,
                          gt_error *error) {
    gt_arena arena = {0};
    const int total = first->count + second->count;
    double *prints = GT_NEW(&arena, double, total);
    GT_TRY(gt_arena_check(&arena, error));
    for (int i = 0; i < total; i++) {
        const float *state =
            i < first->count ? gt_sample_at(first, i) : gt_sample_at(second, i - first->count);
        prints[i] = fingerprint(state, first->inputs);
    }
    gt_sort(prints, total);
    *count = 0;
    for (int i = 0; i < total; i++) {
        *count += i == 0 || prints[i] != prints[i - 1] ? 1 : 0;
    }
    gt_arena_free(&arena);
    return GT_OK;
}
