#include "comparison/disagreement.h"

#include "base/floats.h"
#include "data/error_region.h"
#include "data/fidelity.h"

/* The quantiles of an input come from this many steps, since sorting all would cost most. */
enum { MAX_SORTED_STEPS = 200 };
/* A region is named if its share of the differences exceeds its share of the steps by this. */
static const double MIN_EXCESS = 0.15;
/* A second threshold must raise the contrast by this factor. */
static const double MIN_SECOND_GAIN = 1.15;

/* Fills in the errors, which are 1 where the actions differ. */
static json_t *compare_discrete(const gt_spaces *spaces, const float *actions,
                                const gt_step_errors *steps, gt_arena *arena) {
    const int action_count = spaces->action_count;
    double *swaps = GT_NEW(arena, double, (action_count * action_count));
    if (!swaps) {
        return NULL;
    }
    double different = 0;
    for (int index = 0; index < steps->count; index++) {
        const int first = (int)steps->observations[index][steps->inputs + GT_SAMPLE_ACTION];
        const int other = (int)actions[index] - spaces->action_start;
        steps->errors[index] = first != other ? 1 : 0;
        swaps[first * action_count + other] += steps->errors[index];
        different += steps->errors[index];
    }
    json_t *commonest = json_null();
    if (different > 0) {
        const int pair = gt_argmax(swaps, action_count * action_count);
        commonest = json_pack("{so so sf}", "first_action",
                              gt_json_text(spaces->action_names[pair / action_count]), "action",
                              gt_json_text(spaces->action_names[pair % action_count]),
                              "difference_share", swaps[pair] / different);
    }
    return json_pack("{sf so}", "different_share", different / steps->count, "commonest_swap",
                     commonest);
}

/* Fills in the errors, which are squared differences in half ranges of the action. Both actions
 * count as the task takes them, clipped to the bounds. */
static json_t *compare_continuous(const gt_spaces *spaces, const float *actions,
                                  const gt_step_errors *steps) {
    const int width = spaces->action_count;
    gt_fidelity_sums sums = {.spaces = spaces};
    double distance = 0;
    for (int index = 0; index < steps->count; index++) {
        const float *recorded = &steps->observations[index][steps->inputs + GT_SAMPLE_SCORES];
        const float *other = &actions[(size_t)index * (size_t)width];
        float first[GT_MAX_ACTIONS];
        for (int k = 0; k < width; k++) {
            first[k] = (float)gt_clamp(recorded[k], spaces->low[k], spaces->high[k]);
            const double gap = gt_clamp(other[k], spaces->low[k], spaces->high[k]) - first[k];
            const double scaled = gap / gt_action_half_range(spaces, k);
            distance += fabs(gap);
            steps->errors[index] += scaled * scaled;
        }
        gt_fidelity_add(&sums, first, other);
    }
    return json_pack("{so so}", "mean_absolute_difference",
                     gt_json_number(distance / steps->count / width), "r2",
                     gt_json_number(gt_fidelity_of(&sums).r2));
}

static void keep_steps_in(const gt_error_region *region, gt_step_errors *steps) {
    int kept = 0;
    for (int index = 0; index < steps->count; index++) {
        if (gt_error_region_contains(region, steps->observations[index])) {
            steps->observations[kept] = steps->observations[index];
            steps->errors[kept] = steps->errors[index];
            kept++;
        }
    }
    steps->count = kept;
}

static json_t *condition_to_json(const gt_error_region *region, const gt_spaces *spaces) {
    return json_pack("{so ss sf}", "input", gt_json_text(spaces->observation_names[region->input]),
                     "comparison", region->is_above ? ">" : "<=", "threshold", region->threshold);
}

/* Finds one threshold, and then another within it. It overwrites `steps`. */
static gt_status find_region(gt_step_errors *steps, const gt_spaces *spaces, gt_arena *arena,
                             json_t **region, gt_error *error) {
    gt_error_region outer;
    gt_error_region inner = {0};
    GT_TRY(gt_error_region_find(steps, spaces->continuous, arena, &outer, error));
    if (gt_error_region_contrast(&outer) > 0) {
        keep_steps_in(&outer, steps);
        GT_TRY(gt_error_region_find(steps, spaces->continuous, arena, &inner, error));
    }
    inner.step_share *= outer.step_share;
    inner.error_share *= outer.error_share;
    const bool takes_inner =
        gt_error_region_contrast(&inner) > MIN_SECOND_GAIN * gt_error_region_contrast(&outer);
    const gt_error_region *whole = takes_inner ? &inner : &outer;
    if (whole->error_share - whole->step_share < MIN_EXCESS) {
        *region = json_null();
        return GT_OK;
    }
    json_t *conditions = json_array();
    const bool inner_implies_outer = inner.input == outer.input && inner.is_above == outer.is_above;
    if (!takes_inner || !inner_implies_outer) {
        conditions = gt_json_append(conditions, condition_to_json(&outer, spaces));
    }
    if (takes_inner) {
        conditions = gt_json_append(conditions, condition_to_json(&inner, spaces));
    }
    *region = json_pack("{so sf sf}", "conditions", conditions, "step_share", whole->step_share,
                        "difference_share", whole->error_share);
    return GT_OK;
}

static gt_status measure(const gt_trace *trace, const gt_spaces *spaces, const float *actions,
                         gt_arena *arena, json_t **values, gt_error *error) {
    gt_step_errors steps = {
        .inputs = spaces->observation_count,
        .count = trace->step_count,
        .observations = GT_NEW(arena, const float *, trace->step_count),
        .errors = GT_NEW(arena, double, trace->step_count),
        .max_sorted = MAX_SORTED_STEPS,
    };
    GT_TRY(gt_arena_check(arena, error));
    for (int index = 0; index < steps.count; index++) {
        steps.observations[index] = trace->steps[index];
    }
    json_t *figures = spaces->continuous ? compare_continuous(spaces, actions, &steps)
                                         : compare_discrete(spaces, actions, &steps, arena);
    json_t *region = NULL;
    const gt_status status = find_region(&steps, spaces, arena, &region, error);
    json_t *sizes = json_pack("{si si}", "episodes", trace->episodes, "steps", trace->step_count);
    *values = gt_json_merge(gt_json_merge(sizes, figures), json_pack("{so}", "region", region));
    GT_TRY(status);
    return *values ? GT_OK : GT_NO_MEMORY(error);
}

gt_status gt_disagreement_measure(const gt_trace *trace, const gt_spaces *spaces,
                                  const float *actions, json_t **values, gt_error *error) {
    gt_arena arena = {0};
    const gt_status status = measure(trace, spaces, actions, &arena, values, error);
    gt_arena_free(&arena);
    return status;
}

static void describe_region(const json_t *region, const char *measure_name, gt_text *text) {
    const json_t *conditions = json_object_get(region, "conditions");
    gt_text_add(text, "  They differ most where");
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        const json_t *condition = json_array_get(conditions, i);
        gt_text_add(text, "%s %s %s %.9g", i > 0 ? " and" : "",
                    gt_json_get_text(condition, "input"), gt_json_get_text(condition, "comparison"),
                    gt_json_get_number(condition, "threshold"));
    }
    gt_text_add(text, ", which has %.1f%% of the steps and %.0f%% of the %s.\n",
                100 * gt_json_get_number(region, "step_share"),
                100 * gt_json_get_number(region, "difference_share"), measure_name);
}

void gt_disagreement_describe(const json_t *values, gt_text *text) {
    const double share = gt_json_get_number(values, "different_share");
    const double distance = gt_json_get_number(values, "mean_absolute_difference");
    const bool is_discrete = !isnan(share);
    if (share == 0 || distance == 0) {
        gt_text_add(text, "it would take the same action every time.\n");
        return;
    }
    if (is_discrete) {
        const json_t *swap = json_object_get(values, "commonest_swap");
        gt_text_add(
            text, "it would act differently in %.3g%%, most often with \"%s\" for \"%s\".\n",
            100 * share, gt_json_get_text(swap, "action"), gt_json_get_text(swap, "first_action"));
    } else {
        gt_text_add(text, "its action would differ by %.3g on average (R2 %.3f).\n", distance,
                    gt_json_get_number(values, "r2"));
    }
    const json_t *region = json_object_get(values, "region");
    if (json_is_object(region)) {
        describe_region(region, is_discrete ? "differences" : "squared difference", text);
    }
}
