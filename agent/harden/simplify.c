#include "harden/simplify.h"

#include "base/floats.h"
#include "rules/evaluate.h"
#include "rules/passes/edits.h"
#include "rules/size.h"

#include <float.h>
#include <stdlib.h>

/* A condition is as much to read as this many numbers. */
enum { CONDITION_WEIGHT = 4, RANKING_STEPS = 4000, PASSES = 3 };
/* Shares of the states. An edit that changes fewer is not played by itself. */
static const double HARMLESS = 0.001;
static const double RANKING_ERROR = 0.001;
static const double ROUNDING_HARM = 0.0005;

typedef struct {
    gt_evaluator *judge;
    gt_rules *rules;
    gt_arena arena;
    gt_rules *trial, *judged;
    gt_samples states;
    gt_profile profile;
    gt_edit *edits;
    int count;
} workshop;

static int bulk(const gt_rules *rules) {
    gt_size size = gt_rules_size(rules);
    return CONDITION_WEIGHT * size.conditions + size.numbers;
}

static double kept_share(const workshop *shop, const gt_rules *rules, int limit) {
    return gt_evaluator_agreement(shop->judge, rules, &shop->states, limit);
}

/* Sets shop->trial, and returns how much smaller it is. */
static int try_edit(workshop *shop, const gt_edit *edit) {
    gt_rules_assign(shop->trial, shop->rules);
    gt_edit_apply(shop->trial, edit);
    return bulk(shop->rules) - bulk(shop->trial);
}

static int by_cost(const void *first, const void *second) {
    const gt_edit *a = first;
    const gt_edit *b = second;
    if (a->cost != b->cost) {
        return a->cost < b->cost ? -1 : 1;
    }
    return a->statement != b->statement ? a->statement - b->statement
           : a->kind != b->kind         ? (int)a->kind - (int)b->kind
                                        : a->term - b->term;
}

static gt_status open_shop(workshop *shop, gt_error *error) {
    const gt_rules *rules = shop->rules;
    shop->trial = gt_rules_clone(rules, &shop->arena);
    shop->judged = gt_rules_clone(rules, &shop->arena);
    shop->edits = GT_NEW(&shop->arena, gt_edit, 2 * rules->statement_count + rules->term_count);
    GT_TRY(gt_arena_check(&shop->arena, error));
    return gt_evaluator_survey(shop->judge, shop->rules, &shop->states, error);
}

static gt_status close_shop(workshop *shop, gt_status status) {
    gt_samples_free(&shop->states);
    gt_arena_free(&shop->arena);
    return status;
}

static gt_status rescale(workshop *shop, gt_error *error) {
    GT_TRY(gt_evaluator_profile(shop->rules, &shop->states, &shop->profile, &shop->arena, error));
    gt_rules_rescale(shop->rules, &shop->profile);
    return gt_evaluator_profile(shop->rules, &shop->states, &shop->profile, &shop->arena, error);
}

/* Sorts the edits by the actions that they change for what they save. */
static gt_status rank_edits(workshop *shop, bool branches_only, gt_error *error) {
    GT_TRY(rescale(shop, error));
    const int listed = gt_edits_list(shop->rules, &shop->profile, shop->edits);
    const double before = kept_share(shop, shop->rules, RANKING_STEPS);
    shop->count = 0;
    for (int i = 0; i < listed; i++) {
        gt_edit edit = shop->edits[i];
        int saved = branches_only && edit.kind > GT_KEEP_OTHERWISE ? 0 : try_edit(shop, &edit);
        if (saved > 0) {
            edit.cost = (before - kept_share(shop, shop->trial, RANKING_STEPS) + 1e-6) / saved;
            shop->edits[shop->count++] = edit;
        }
        GT_TRY(gt_monitor_advance(shop->judge->monitor, 0, error));
    }
    qsort(shop->edits, (size_t)shop->count, sizeof *shop->edits, by_cost);
    return GT_OK;
}

static bool is_within(const gt_rules *rules, int conditions, int numbers) {
    gt_size size = gt_rules_size(rules);
    return size.conditions <= conditions && size.numbers <= numbers;
}

static gt_status shrink_to(workshop *shop, int conditions, int numbers, gt_error *error) {
    GT_TRY(open_shop(shop, error));
    while (!is_within(shop->rules, conditions, numbers)) {
        const int over = gt_rules_size(shop->rules).conditions - conditions;
        GT_TRY(rank_edits(shop, over > 0, error));
        /* Far from the limit, one ranking serves several edits. */
        const int several = GT_MIN(shop->count, 1 + shop->count / 64);
        for (int i = 0; i < several && !is_within(shop->rules, conditions, numbers); i++) {
            gt_edit_apply(shop->rules, &shop->edits[i]);
        }
    }
    return GT_OK;
}

gt_status gt_shrink_to(gt_evaluator *judge, gt_rules *rules, int conditions, int numbers,
                       gt_error *error) {
    workshop shop = {judge, rules};
    return is_within(rules, conditions, numbers)
               ? GT_OK
               : close_shop(&shop, shrink_to(&shop, conditions, numbers, error));
}

/* Makes shop->trial the rules if it is good enough. */
static gt_status judge_trial(workshop *shop, gt_evaluation *verdict, double least, bool *kept,
                             gt_error *error) {
    gt_evaluator *judge = shop->judge;
    gt_evaluation found;
    GT_TRY(gt_evaluator_evaluate(judge, shop->trial, judge->by_return ? judge->episodes : 0, &found,
                                 error));
    *kept = gt_evaluator_objective(judge, &found) >= least;
    if (*kept) {
        *verdict = found;
        gt_rules_assign(shop->rules, shop->trial);
        gt_rules_assign(shop->judged, shop->trial);
    }
    return GT_OK;
}

static gt_status simplify_once(workshop *shop, gt_evaluation *verdict, double least,
                               int64_t last_step, gt_error *error) {
    gt_evaluator *judge = shop->judge;
    bool kept = false;
    GT_TRY(rank_edits(shop, false, error));
    for (int i = 0; i < shop->count; i++) {
        const int saved = try_edit(shop, &shop->edits[i]);
        const double harm = saved * shop->edits[i].cost;
        if (saved <= 0 ||
            (!judge->by_return && harm > verdict->agreement - least + RANKING_ERROR)) {
            continue;
        }
        if (judge->by_return && kept_share(shop, shop->trial, INT32_MAX) >=
                                    kept_share(shop, shop->judged, INT32_MAX) - HARMLESS) {
            gt_rules_assign(shop->rules, shop->trial);
        } else if (!judge->by_return || judge->steps < last_step) {
            GT_TRY(judge_trial(shop, verdict, least, &kept, error));
            if (kept && judge->by_return) {
                gt_evaluator_record(judge, "simplified", verdict);
            }
        }
    }
    if (bulk(shop->rules) < bulk(shop->judged)) {
        gt_rules_assign(shop->trial, shop->rules);
        gt_rules_assign(shop->rules, shop->judged);
        GT_TRY(judge_trial(shop, verdict, least, &kept, error));
    }
    return GT_OK;
}

static gt_status simplify(workshop *shop, gt_evaluation *verdict, double least, double share,
                          gt_error *error) {
    gt_evaluator *judge = shop->judge;
    const int64_t last_step =
        judge->steps + (int64_t)(share * (double)judge->settings->harden.search_steps);
    GT_TRY(open_shop(shop, error));
    for (int pass = 0, before = INT32_MAX; pass < PASSES && bulk(shop->rules) < before; pass++) {
        before = bulk(shop->rules);
        GT_TRY(pass > 0 ? gt_evaluator_survey(judge, shop->rules, &shop->states, error) : GT_OK);
        GT_TRY(simplify_once(shop, verdict, least, last_step, error));
    }
    return GT_OK;
}

gt_status gt_simplify(gt_evaluator *judge, gt_rules *rules, gt_evaluation *verdict, double least,
                      double share, gt_error *error) {
    workshop shop = {judge, rules};
    return close_shop(&shop, simplify(&shop, verdict, least, share, error));
}

/* A state that is 2.2 as a float lies a hair above the threshold 2.2, where a reader sees a tie.
 * This moves such a threshold off the state, to the better side, with as few more digits as it
 * takes. */
static void avoid_tie(workshop *shop, double *weight, int digits) {
    const double tied = *weight;
    double shares[2];
    for (int side = 0; side < 2; side++) {
        *weight = tied * (1 + (side ? FLT_EPSILON : -FLT_EPSILON));
        shares[side] = kept_share(shop, shop->trial, INT32_MAX);
    }
    *weight = tied;
    for (; shares[0] != shares[1] && digits < GT_FLOAT_DIGITS; digits++) {
        double step = copysign(5 * pow(10, floor(log10(fabs(tied))) - digits), tied);
        *weight = gt_to_digits(shares[1] > shares[0] ? tied + step : tied - step, digits + 2);
        if (kept_share(shop, shop->trial, INT32_MAX) >= fmax(shares[0], shares[1])) {
            return;
        }
    }
}

/* Each number of shop->trial gets the fewest digits that do next to no harm, or else `most`. */
static void round_trial(workshop *shop, int most, double harm) {
    const int count = gt_edits_list(shop->trial, &shop->profile, shop->edits);
    for (const gt_edit *edit = shop->edits; edit < shop->edits + count; edit++) {
        if (edit->kind != GT_ZERO) {
            continue;
        }
        double *weight = &shop->trial->terms[edit->term].weight;
        const double exact = *weight;
        const double before = kept_share(shop, shop->trial, INT32_MAX);
        int digits = 1;
        do {
            *weight = gt_to_digits(exact, digits);
        } while (digits++ < most && kept_share(shop, shop->trial, INT32_MAX) < before - harm);
        if (shop->trial->statements[edit->statement].kind == GT_IF && (float)*weight != *weight) {
            avoid_tie(shop, weight, digits - 1);
        }
    }
}

static gt_status round_rules(workshop *shop, gt_evaluation *verdict, double least,
                             gt_error *error) {
    const struct {
        int digits;
        double harm;
    } attempts[] = {{3, ROUNDING_HARM}, {3, 0}, {4, 0}, {6, 0}, {9, 0}};
    GT_TRY(open_shop(shop, error));
    GT_TRY(rescale(shop, error));
    /* Any change draws a chaotic task's episodes afresh, which is no reason for more digits. */
    least -= shop->judge->by_return ? verdict->spread / sqrt(shop->judge->episodes) : 0;
    bool kept = false;
    for (int i = 0; !kept; i++) {
        gt_rules_assign(shop->trial, shop->rules);
        round_trial(shop, attempts[i].digits, attempts[i].harm);
        gt_rules_tidy(shop->trial);
        GT_TRY(judge_trial(shop, verdict, i + 1 < GT_COUNT(attempts) ? least : -INFINITY, &kept,
                           error));
    }
    return GT_OK;
}

gt_status gt_round(gt_evaluator *judge, gt_rules *rules, gt_evaluation *verdict, double least,
                   gt_error *error) {
    workshop shop = {judge, rules};
    return close_shop(&shop, round_rules(&shop, verdict, least, error));
}
