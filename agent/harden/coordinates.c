#include "harden/coordinates.h"

typedef struct {
    gt_coordinates *coordinates;
    const gt_profile *profile;
} coordinate_finder;

static int constant_index(gt_sum sum) {
    return sum.first + sum.count - 1;
}

/* A sum's standard deviation, or its size if it does not vary, or 0 if it was never computed. */
static double sum_scale(const gt_profile *profile, gt_sum sum) {
    const gt_moments *values = &profile->inputs[constant_index(sum)];
    if (values->count == 0) {
        return 0;
    }
    const double std = gt_moments_std(values);
    return std > 0 ? std : fabs(values->mean);
}

/* Adds the coordinates of a sum's weights and of the term `constant`, which is its own constant or
 * else the threshold that it is compared with. */
static void add_sum(const coordinate_finder *finder, gt_sum sum, int constant) {
    gt_coordinates *coordinates = finder->coordinates;
    const gt_term *terms = coordinates->origin->terms;
    const int end = constant_index(sum);
    const bool is_test = constant != end;
    const bool has_constant = terms[constant].weight != 0;
    /* In a test of one variable, only the threshold matters. */
    const bool is_axis_aligned = is_test && gt_sum_only_variable(coordinates->origin, sum);
    const int first = is_axis_aligned ? end : sum.first;

    int moving_count = has_constant ? 1 : 0;
    for (int i = first; i < end; i++) {
        if (terms[i].weight != 0) {
            moving_count++;
        }
    }
    const double scale = sum_scale(finder->profile, sum) / sqrt(GT_MAX(1, moving_count));
    if (scale == 0) {
        return;
    }
    for (int i = first; i < end; i++) {
        const gt_moments *input = &finder->profile->inputs[i];
        const double input_size = hypot(gt_moments_std(input), has_constant ? 0 : input->mean);
        if (terms[i].weight != 0 && input_size > 0) {
            const double change = scale / input_size;
            const double mean_effect = has_constant ? change * input->mean : 0;
            coordinates->list[coordinates->count++] =
                (gt_coordinate){.term = i,
                                .term_change = change,
                                .constant = constant,
                                .constant_change = is_test ? mean_effect : -mean_effect};
        }
    }
    if (has_constant) {
        coordinates->list[coordinates->count++] =
            (gt_coordinate){.term = constant, .term_change = scale, .constant = constant};
    }
}

static void add_statement(void *context, int index) {
    const coordinate_finder *finder = context;
    const gt_rules *rules = finder->coordinates->origin;
    const gt_statement *statement = &rules->statements[index];
    if (statement->kind == GT_IF) {
        const gt_condition *condition = gt_statement_condition(rules, statement, 0);
        add_sum(finder, condition->left, constant_index(condition->right));
        return;
    }
    gt_sum sum;
    for (int i = 0; gt_statement_sum(rules, index, i, &sum); i++) {
        add_sum(finder, sum, constant_index(sum));
    }
}

gt_status gt_coordinates_init(gt_coordinates *coordinates, const gt_rules *rules,
                              const gt_profile *profile, gt_arena *arena, gt_error *error) {
    *coordinates = (gt_coordinates){.origin = gt_rules_clone(rules, arena),
                                    .list = GT_NEW(arena, gt_coordinate, rules->term_count)};
    GT_TRY(gt_arena_check(arena, error));
    coordinate_finder finder = {.coordinates = coordinates, .profile = profile};
    gt_rules_visit(rules, rules->first, add_statement, &finder);
    return GT_OK;
}

void gt_coordinates_place(const gt_coordinates *coordinates, const double *point, gt_rules *rules) {
    gt_rules_assign(rules, coordinates->origin);
    for (int i = 0; i < coordinates->count; i++) {
        const gt_coordinate *coordinate = &coordinates->list[i];
        rules->terms[coordinate->term].weight += point[i] * coordinate->term_change;
        rules->terms[coordinate->constant].weight += point[i] * coordinate->constant_change;
    }
}
