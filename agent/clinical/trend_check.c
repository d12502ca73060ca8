#include "clinical/trend_check.h"

#include "clinical/inputs.h"
#include "data/cuts.h"

/* The check reads about this many visits, and fewer of a wide table. */
enum { CHECKED_VISITS = 20000, CHECKED_CELLS = 500000, CHECKED_CUTS = 31 };

/* A threshold must part the errors by this many standard errors, which noise seldom does, and
 * explain this share of their variance. */
static const double MIN_Z_SCORE = 5;
static const double MIN_EXPLAINED = 0.005;

typedef struct {
    gt_arena arena;
    gt_schema schema; /* with the trends */
    int count;        /* of the visits that have an action */
    double *inputs;   /* [count][input_count] */
    double *errors;   /* [count] */
    double *sorted;   /* [count], scratch */
} trend_check;

/* Of a discrete action, this is the error in whether anything was done. */
static double error_of(const gt_visits *visits, double action, const double *predicted) {
    if (visits->spaces.continuous) {
        return action - predicted[0];
    }
    return predicted[0] - (action == 0 ? 1 : 0);
}

static gt_status collect_errors(trend_check *check, const gt_model *model, const gt_visits *visits,
                                gt_patients patients, gt_error *error) {
    const size_t count = (size_t)gt_patients_visit_count(visits, patients);
    const size_t width = (size_t)check->schema.input_count;
    check->inputs = gt_arena_alloc(&check->arena, count, width * sizeof(double));
    check->errors = GT_NEW(&check->arena, double, count);
    check->sorted = GT_NEW(&check->arena, double, count);
    gt_follower follower;
    GT_TRY(gt_follower_open(&follower, model, visits, NULL, &check->arena, error));
    gt_carry carry;
    for (int i = 0; i < patients.count; i++) {
        const int patient = patients.indices[i];
        gt_carry_reset(&carry, &check->schema);
        for (int index = visits->starts[patient]; index < visits->starts[patient + 1]; index++) {
            const gt_visit *visit = &visits->visits[index];
            const double *predicted = gt_follow(&follower, visit);
            gt_carry_step(&carry, &check->schema, gt_visit_time(visits, visit), visit->cells,
                          &check->inputs[(size_t)check->count * width]);
            if (!isnan(gt_visit_action(visit))) {
                check->errors[check->count++] = error_of(visits, gt_visit_action(visit), predicted);
            }
        }
    }
    return GT_OK;
}

/* The share of the errors' variance that the input's best significant threshold explains. */
static double explained_share(trend_check *check, int input) {
    const size_t width = (size_t)check->schema.input_count;
    const double *values = &check->inputs[input];
    for (int i = 0; i < check->count; i++) {
        check->sorted[i] = values[(size_t)i * width];
    }
    gt_cuts cuts;
    gt_cuts_find(&cuts, check->sorted, check->count, CHECKED_CUTS);
    gt_moments bins[CHECKED_CUTS + 1] = {{0}};
    for (int i = 0; i < check->count; i++) {
        gt_moments_add(&bins[gt_cuts_bin(&cuts, values[(size_t)i * width])], check->errors[i]);
    }
    double best = 0;
    for (int cut = 0; cut < cuts.count; cut++) {
        gt_moments sides[2] = {{0}};
        for (int bin = 0; bin <= cuts.count; bin++) {
            if (bins[bin].count > 0) {
                gt_moments_merge(&sides[bin > cut], &bins[bin]);
            }
        }
        const double gap = sides[1].mean - sides[0].mean;
        const double variance = gt_moments_mean_square(&sides[0]) / sides[0].count +
                                gt_moments_mean_square(&sides[1]) / sides[1].count;
        const double between = gap * gap * sides[0].count * sides[1].count / check->count;
        if (gap * gap > MIN_Z_SCORE * MIN_Z_SCORE * variance) {
            best = fmax(best, between / (between + sides[0].squares + sides[1].squares));
        }
    }
    return best;
}

static gt_status check_trends(trend_check *check, const gt_model *model, const gt_visits *visits,
                              gt_patients patients, const gt_table_settings *settings,
                              gt_text *notes, gt_error *error) {
    gt_table_settings with_trends = *settings;
    with_trends.trends = true;
    const int limit = GT_MIN(CHECKED_VISITS, CHECKED_CELLS / (1 + visits->schema.column_count));
    const gt_patients checked = gt_patients_limit(visits, patients, limit);
    gt_moments *moments = NULL;
    if (gt_inputs_choose(visits, checked, &with_trends, &check->arena, &check->schema, &moments,
                         NULL) != GT_OK) {
        return gt_arena_check(&check->arena, error); /* --trends would be refused too. */
    }
    GT_TRY(collect_errors(check, model, visits, checked, error));
    double best_share = MIN_EXPLAINED;
    const gt_input *best = NULL;
    for (int input = 0; input < check->schema.input_count; input++) {
        const double share = explained_share(check, input);
        if (share > best_share) {
            best_share = share;
            best = &check->schema.inputs[input];
        }
    }
    if (best && gt_is_trend(best->kind)) {
        const char *name = gt_input_name(&check->schema, NULL, *best, NULL, &check->arena);
        GT_TRY(gt_arena_check(&check->arena, error));
        gt_text_add(notes,
                    "--trends would help: on the training patients, %s explains %.0f%% of what "
                    "this model gets wrong\n",
                    name, ceil(100 * best_share));
    }
    return GT_OK;
}

gt_status gt_note_useful_trend(const gt_model *model, const gt_visits *visits, gt_patients patients,
                               const gt_table_settings *settings, gt_text *notes, gt_error *error) {
    trend_check check = {0};
    const gt_status status = check_trends(&check, model, visits, patients, settings, notes, error);
    gt_arena_free(&check.arena);
    return status;
}
