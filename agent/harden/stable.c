#include "harden/stable.h"

#include "base/floats.h"
#include "base/source.h"
#include "base/threads.h"
#include "data/cuts.h"
#include "harden/simplify.h"
#include "policy/rules_file.h"
#include "rules/parse.h"
#include "rules/passes/edits.h"
#include "rules/print.h"
#include "train/logistic.h"

#include <string.h>

enum { MOST_PARTS = 8, MOST_ACTIONS = 8, CUTS = 7, SCOUTED = 8000, SCOUTING_STEPS = 4, STEPS = 40 };
static const double RIDGE = 1e-7;
/* Choices that hang on little would differ between seeds, so each must be clear: a split must gain
 * this share of the first loss, a branch or an action have this share of the states, and a term
 * this share of its sum's heaviest. */
static const double LEAST_GAIN = 0.06;
static const double LEAST_SHARE = 0.002;
static const double LEAST_TERM = 0.04;
/* A gain counts for more where the threshold is one that every seed would find. */
static const double FLAG_FAVOUR = 10;
static const double ZERO_FAVOUR = 1.5;

typedef struct part {
    int32_t *members;
    int count;
    double weights[GT_MOST_LOGISTIC_WEIGHTS];
    double loss;
    int input; /* of its split, if it has children */
    double threshold, gain;
    struct part *children; /* at or below, and above */
} part;

typedef struct {
    gt_job *job;
    const gt_samples *samples;
    gt_arena arena;
    gt_logistic_data data;
    gt_moments *observed;     /* [inputs] */
    gt_cuts *cuts;            /* [inputs] */
    const char *const *names; /* of the inputs, then of each pair's feature */
    double *scores;           /* [samples][actions] */
    const part *scouted;
    double *gains; /* [inputs][CUTS] */
    gt_text text;
} grower;

/* An input of two values, such as a leg's contact, changes what the others mean. So it is never a
 * term, and less gain makes it a condition. */
static bool is_flag(const grower *own, int input) {
    return own->cuts[input].count == 1;
}

/* Puts those at or below the threshold first, in their order, and returns how many they are. */
static int divide(const grower *own, const int32_t *members, int count, int stride, int input,
                  double threshold, int32_t *divided) {
    int below = 0;
    for (int side = 0, at = 0; side < 2; side++) {
        below = at;
        for (int i = 0; i < count; i++) {
            if ((gt_sample_at(own->samples, members[i * stride])[input] > threshold) == side) {
                divided[at++] = members[i * stride];
            }
        }
    }
    return below;
}

/* The loss of a few Newton steps on each side of one cut, on some of the part's states. */
static gt_status scout(void *context, int index, gt_error *error) {
    grower *own = context;
    const part *whole = own->scouted;
    const gt_cuts *cuts = &own->cuts[index / CUTS];
    const int stride = 1 + whole->count / SCOUTED;
    const int count = whole->count / stride;
    int32_t divided[SCOUTED];
    const int below = index % CUTS < cuts->count
                          ? divide(own, whole->members, count, stride, index / CUTS,
                                   cuts->at[index % CUTS], divided)
                          : 0;
    own->gains[index] = -INFINITY;
    if (GT_MIN(below, count - below) * stride < LEAST_SHARE * own->samples->count) {
        return GT_OK;
    }
    own->gains[index] = 0;
    for (int side = -1; side < 2; side++) { /* the whole first */
        double weights[GT_MOST_LOGISTIC_WEIGHTS];
        double loss = 0;
        memcpy(weights, whole->weights, sizeof weights);
        GT_TRY(gt_logistic_fit(&own->data, side == 1 ? divided + below : divided,
                               side < 0 ? count
                               : side   ? count - below
                                        : below,
                               side < 0 ? 1 : SCOUTING_STEPS, weights, &loss, error));
        own->gains[index] += stride * (side < 0 ? loss : -loss);
    }
    return gt_monitor_advance(&own->job->monitor, 1, error);
}

static gt_status fit_part(grower *own, part *next, gt_error *error) {
    GT_TRY(gt_logistic_fit(&own->data, next->members, next->count, STEPS, next->weights,
                           &next->loss, error));
    own->scouted = next;
    GT_TRY(gt_parallel(own->job->settings.threads, own->data.inputs * CUTS, scout, own,
                       &own->job->monitor, error));
    for (int at = 0; at < own->data.inputs * CUTS; at++) {
        own->gains[at] *= is_flag(own, at / CUTS)                   ? FLAG_FAVOUR
                          : own->cuts[at / CUTS].at[at % CUTS] == 0 ? ZERO_FAVOUR
                                                                    : 1;
    }
    const int best = gt_argmax(own->gains, own->data.inputs * CUTS);
    next->input = best / CUTS;
    next->threshold = own->cuts[best / CUTS].at[best % CUTS];
    next->gain = own->gains[best];
    return GT_OK;
}

/* parts: [2 * MOST_PARTS], the first being all the states */
static gt_status grow(grower *own, part *parts, gt_error *error) {
    GT_TRY(fit_part(own, parts, error));
    /* A teacher that one fit matches has next to no loss, and needs no split. */
    const double least = LEAST_GAIN * fmax(parts->loss, 0.1 * parts->count);
    for (int count = 1; count + 2 < 2 * MOST_PARTS; count += 2) {
        part *best = NULL;
        for (part *next = parts; next < parts + count; next++) {
            best = !next->children && next->gain > (best ? best->gain : least) ? next : best;
        }
        if (!best) {
            break;
        }
        int32_t *divided = GT_NEW(&own->arena, int32_t, best->count);
        GT_TRY(gt_arena_check(&own->arena, error));
        const int below =
            divide(own, best->members, best->count, 1, best->input, best->threshold, divided);
        best->children = &parts[count];
        for (int side = 0; side < 2; side++) {
            parts[count + side] =
                (part){divided + side * below, side ? best->count - below : below};
            GT_TRY(fit_part(own, &parts[count + side], error));
        }
    }
    return GT_OK;
}

static const char *feature_name(const grower *own, int action, int other) {
    return own->names[own->data.inputs + action * (action - 1) / 2 + other];
}

/* By how much `action` beats `other`, in the task's own units, with a heaviest coefficient of 1. */
static void write_lead(grower *own, const double *action, const double *other) {
    const int inputs = own->data.inputs;
    int heaviest = 0;
    double weights[GT_MOST_LOGISTIC_WEIGHTS] = {0};
    for (int i = 0; i < inputs; i++) {
        weights[i] = action[1 + i] - other[1 + i];
        heaviest = fabs(weights[i]) > fabs(weights[heaviest]) ? i : heaviest;
    }
    const double greatest = fabs(weights[heaviest]);
    const double unit = greatest > 0 ? greatest / gt_moments_scale(&own->observed[heaviest]) : 1;
    double constant = action[0] - other[0];
    for (int i = 0; i < inputs; i++) {
        const double weight = weights[i] / gt_moments_scale(&own->observed[i]);
        if (fabs(weights[i]) >= LEAST_TERM * greatest && weight != 0) {
            gt_text_add(&own->text, "%.3g * %s + ", weight / unit, own->names[i]);
            constant -= weight * own->observed[i].mean;
        }
    }
    gt_text_add(&own->text, "%.3g\n",
                fabs(constant) >= LEAST_TERM / 4 * greatest ? constant / unit : 0);
}

/* Moves each weight of an input that is constant in the part into the constant, and an action that
 * the part hardly has out of reach. */
static void settle_leaf(grower *own, part *leaf, bool *absent) {
    const int inputs = own->data.inputs;
    const int actions = own->data.actions;
    int counts[MOST_ACTIONS] = {0};
    gt_moments seen[GT_MOST_LOGISTIC_WEIGHTS] = {{0}};
    for (const int32_t *member = leaf->members; member < leaf->members + leaf->count; member++) {
        const float *row = &own->data.rows[(size_t)*member * (size_t)(inputs + 1)];
        gt_moments_add_rows(seen, row, 1, inputs);
        counts[(int)row[inputs]]++;
    }
    for (int k = 0; k < actions; k++) {
        double *weights = &leaf->weights[k * (1 + inputs)];
        absent[k] = counts[k] < LEAST_SHARE * leaf->count;
        for (int i = 0; i < inputs; i++) {
            const bool constant = gt_moments_std(&seen[i]) < LEAST_TERM;
            weights[0] += constant ? weights[1 + i] * seen[i].mean : 0;
            weights[1 + i] = constant ? 0 : weights[1 + i];
        }
    }
    for (const int32_t *member = leaf->members; member < leaf->members + leaf->count; member++) {
        double *scores = &own->scores[(size_t)*member * (size_t)actions];
        gt_logistic_scores(&own->data, leaf->weights, *member, scores);
        for (int k = 0; k < actions; k++) {
            scores[k] = absent[k] ? -INFINITY : scores[k];
        }
    }
}

static void write_part(grower *own, part *node, int indent) {
    const int width = 1 + own->data.inputs;
    if (node->children) {
        gt_text_add(&own->text, "%*sif %s > ", indent, "", own->names[node->input]);
        gt_text_add_number(&own->text, node->threshold);
        gt_text_add(&own->text, ":\n");
        write_part(own, &node->children[1], indent + 1);
        gt_text_add(&own->text, "%*selse:\n", indent, "");
        write_part(own, &node->children[0], indent + 1);
        return;
    }
    bool absent[MOST_ACTIONS] = {0};
    settle_leaf(own, node, absent);
    for (int action = 1; action < own->data.actions; action++) {
        for (int other = 0; other < action; other++) {
            gt_text_add(&own->text, "%*s%s = ", indent, "", feature_name(own, action, other));
            if (absent[action] || absent[other]) {
                gt_text_add(&own->text, "%d\n", absent[action] ? -1 : 1);
            } else {
                write_lead(own, &node->weights[action * width], &node->weights[other * width]);
            }
        }
    }
}

/* The best action so far meets each later one in turn. A match that one side all but always wins is
 * not played. It reorders `members`. */
static void write_contest(grower *own, int32_t *members, int count, int best, int action,
                          int indent) {
    const int actions = own->data.actions;
    if (action == actions) {
        gt_text_add(&own->text, "%*sreturn %d\n", indent, "",
                    own->job->start->spaces.action_start + best);
        return;
    }
    int wins = 0;
    for (int at = 0; at < count; at++) {
        const int32_t member = members[at];
        const double *scores = &own->scores[(size_t)member * (size_t)actions];
        if (scores[action] > scores[best]) {
            members[at] = members[wins];
            members[wins++] = member;
        }
    }
    if (GT_MIN(wins, count - wins) < LEAST_SHARE * own->samples->count) {
        write_contest(own, members, count, 2 * wins > count ? action : best, action + 1, indent);
        return;
    }
    gt_text_add(&own->text, "%*sif %s > 0:\n", indent, "", feature_name(own, action, best));
    write_contest(own, members, wins, action, action + 1, indent + 1);
    gt_text_add(&own->text, "%*selse:\n", indent, "");
    write_contest(own, members + wins, count - wins, best, action + 1, indent + 1);
}

static gt_status prepare(grower *own, part *root, gt_error *error) {
    const gt_spaces *spaces = &own->job->start->spaces;
    const int inputs = spaces->observation_count;
    const int actions = spaces->action_count;
    const int count = own->samples->count;
    if (spaces->continuous || actions > MOST_ACTIONS ||
        actions * (1 + inputs) > GT_MOST_LOGISTIC_WEIGHTS) {
        return GT_REFUSE(
            error,
            "--stable takes up to %d discrete actions, and %d weights: actions times (1 + "
            "observations); leave it out",
            MOST_ACTIONS, GT_MOST_LOGISTIC_WEIGHTS);
    }
    const int variables = inputs + actions * (actions - 1) / 2;
    const char **names = GT_NEW(&own->arena, const char *, variables);
    float *rows = GT_NEW(&own->arena, float, (size_t)count *(size_t)(inputs + 1));
    own->data = (gt_logistic_data){inputs, actions, rows, RIDGE};
    own->observed = GT_NEW(&own->arena, gt_moments, inputs);
    own->cuts = GT_NEW(&own->arena, gt_cuts, inputs);
    own->gains = GT_NEW(&own->arena, double, inputs *CUTS);
    own->scores = GT_NEW(&own->arena, double, (size_t)count *(size_t)actions);
    *root = (part){GT_NEW(&own->arena, int32_t, count), count};
    GT_TRY(gt_arena_check(&own->arena, error));
    gt_samples_observe(own->samples, own->observed);
    for (int i = 0; i <= inputs; i++) {
        for (int index = 0; index < count; index++) {
            const double value = own->scores[index] = gt_sample_at(own->samples, index)[i];
            rows[(size_t)index * (size_t)(inputs + 1) + (size_t)i] =
                (float)(i < inputs
                            ? (value - own->observed[i].mean) / gt_moments_scale(&own->observed[i])
                            : value);
            root->members[index] = index;
        }
        if (i < inputs) {
            gt_cuts_find(&own->cuts[i], own->scores, count, CUTS);
        }
        for (int index = 0; i < inputs && is_flag(own, i) && index < count; index++) {
            rows[(size_t)index * (size_t)(inputs + 1) + (size_t)i] = 0;
        }
    }
    for (int i = 0; i < variables; i++) {
        names[i] = i < inputs ? spaces->observation_names[i]
                              : gt_arena_format(&own->arena, "f%d", 1 + i - inputs);
    }
    own->names = own->arena.failed ? NULL : gt_identifiers(names, variables, false, &own->arena);
    return gt_arena_check(&own->arena, error);
}

static gt_status make_rules(grower *own, gt_model **model, gt_error *error) {
    gt_job *job = own->job;
    part *parts = GT_NEW(&own->arena, part, 2 * MOST_PARTS);
    GT_TRY(gt_arena_check(&own->arena, error));
    GT_TRY(prepare(own, parts, error));
    gt_monitor_begin(&job->monitor, "growing", "cuts", 0, 0);
    GT_TRY(grow(own, parts, error));
    gt_print_def(&own->text, own->names, own->data.inputs);
    write_part(own, parts, 1);
    write_contest(own, parts->members, parts->count, 0, 1, 1);
    GT_TRY(gt_text_check(&own->text, error));
    gt_rules *rules = NULL;
    GT_TRY(gt_rules_parse(own->text.data, "the stable rules", &own->arena, &rules, error));
    gt_rules_tidy(rules);
    gt_evaluator judge = {&job->settings, NULL, &job->monitor, own->samples, &job->start->spaces};
    GT_TRY(gt_shrink_to(&judge, rules, job->settings.harden.max_conditions,
                        job->settings.harden.max_numbers, error));
    gt_evaluation verdict;
    GT_TRY(gt_round(&judge, rules, &verdict, -INFINITY, error));
    GT_TRY(gt_rules_polish(rules, &own->arena, error));
    return gt_rules_to_model(rules, job->start, model, error);
}

gt_status gt_harden_stable(gt_job *job, const gt_dataset *material, gt_error *error) {
    grower own = {job, &material->subset};
    gt_model *model = NULL;
    gt_status status = make_rules(&own, &model, error);
    status = status == GT_OK ? gt_job_keep(job, model, error) : status;
    gt_text_add(&job->policy_name, "rules");
    gt_model_free(model);
    gt_text_free(&own.text);
    gt_arena_free(&own.arena);
    return status;
}
