#include "harden/coordinates.h"

/* A number that competes with a sum in min() or max() moves on this share of that sum's scale. */
static const double COMPETING_SHARE = 0.5;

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

static double root_mean_square(const gt_profile *profile, gt_sum sum) {
    const gt_moments *values = &profile->inputs[constant_index(sum)];
    return hypot(values->mean, gt_moments_std(values));
}

static void add_sum(const coordinate_finder *finder, gt_sum sum, int constant, double sum_size);

static void add_operands(const coordinate_finder *finder, const gt_operation *operation) {
    for (int k = 0; k < gt_operation_arity(operation); k++) {
        const gt_sum operand = operation->operands[k];
        const bool competes = gt_is_min_or_max(operation->kind) &&
                              gt_sum_is_number(finder->coordinates->origin, operand);
        add_sum(finder, operand, constant_index(operand),
                sum_scale(finder->profile, operation->operands[competes ? 1 - k : k]) *
                    (competes ? COMPETING_SHARE : 1));
    }
}

/* Adds the coordinates of a sum's weights and of the term `constant`, which is its own constant or
 * else the threshold that it is compared with. */
static void add_sum(const coordinate_finder *finder, gt_sum sum, int constant, double sum_size) {
    gt_coordinates *coordinates = finder->coordinates;
    const gt_rules *rules = coordinates->origin;
    const int end = constant_index(sum);
    const bool is_test = constant != end;
    const bool has_constant = rules->terms[constant].weight != 0;
    /* In a test of one variable, only the threshold matters. */
    const bool is_axis_aligned = is_test && gt_sum_only_variable(rules, sum);
    const int first = is_axis_aligned ? end : sum.first;

    int moving_count = has_constant ? 1 : 0;
    for (int i = first; i < end; i++) {
        moving_count += gt_term_is_tunable(rules, sum, i) ? 1 : 0;
        const gt_operation *operation = gt_term_operation(rules, rules->terms[i]);
        if (operation && operation->kind == GT_OP_MULTIPLY) {
            /* Its first factor holds its weight, which moves the sum as any other weight does. */
            const double other = root_mean_square(finder->profile, operation->operands[1]);
            add_sum(finder, operation->operands[0], constant_index(operation->operands[0]),
                    other > 0 ? sum_size / sqrt(sum.count) / other : 0);
            add_sum(finder, operation->operands[1], constant_index(operation->operands[1]),
                    sum_scale(finder->profile, operation->operands[1]));
        } else if (operation) {
            add_operands(finder, operation);
        }
    }
    const double scale = sum_size / sqrt(GT_MAX(1, moving_count));
    if (scale == 0) {
        return;
    }
    for (int i = first; i < end; i++) {
        const gt_moments *input = &finder->profile->inputs[i];
        const double input_size = hypot(gt_moments_std(input), has_constant ? 0 : input->mean);
        if (gt_term_is_tunable(rules, sum, i) && input_size > 0) {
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
    for (int i = 0; i < statement->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(rules, statement, i);
        if (gt_comparison_is_order(condition->comparison)) {
            add_sum(finder, condition->left, constant_index(condition->right),
                    sum_scale(finder->profile, condition->left));
        }
    }
    gt_sum sum;
    for (int i = 0; statement->kind != GT_IF && gt_statement_sum(rules, index, i, &sum); i++) {
        add_sum(finder, sum, constant_index(sum), sum_scale(finder->profile, sum));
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
