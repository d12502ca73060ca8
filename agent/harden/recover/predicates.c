#include "harden/recover/predicates.h"

/* A state is too near a boundary if its row is below this share of its size. */
static const double TOO_NEAR = 2e-5;

static const double CONDITION_COST = 1.5;
static const double PART_COST = 0.5;
/* A feature is written once however often it is tested, so its terms only break ties. */
static const double FEATURE_TERM_COST = 0.01;

/* An input with more thresholds than this, such as a count of steps, could take all the room. So it
 * is listed last. */
enum { FEW_THRESHOLDS = 8 };

static double cost_of_row(const gt_factoring *factoring, const gt_factored_row *row) {
    double cost = CONDITION_COST + PART_COST * (row->count + (row->constant != 0 ? 1 : 0));
    for (int i = 0; i < row->count; i++) {
        cost += FEATURE_TERM_COST * gt_row_count_terms(&factoring->features[row->features[i]]);
    }
    return cost;
}

static void add_predicate(gt_predicates *predicates, gt_predicate predicate, double cost) {
    if (predicates->count < GT_MAX_PREDICATES) {
        predicates->items[predicates->count] = predicate;
        predicates->costs[predicates->count++] = cost;
    }
}

static double count_thresholds(const gt_prober *prober, int input) {
    const gt_probed_input *probed = &prober->inputs[input];
    const int level_count = prober->env->levels[2 * input + 1];
    if (probed->is_smooth) {
        return 0;
    }
    return level_count > 0 ? level_count - 1 : (double)probed->high - probed->low;
}

static void add_thresholds(gt_predicates *predicates, const gt_prober *prober, int input) {
    const int *levels = &prober->env->levels[2 * input];
    const double low = levels[1] > 0 ? (double)levels[0] : prober->inputs[input].low;
    for (int i = 0; i < fmin(count_thresholds(prober, input), GT_MAX_PREDICATES); i++) {
        const gt_predicate predicate = {
            .kind = GT_ON_INPUTS, .inputs = {input, GT_NONE}, .threshold = low + i + 0.5};
        add_predicate(predicates, predicate, CONDITION_COST + 2 * PART_COST);
    }
}

static bool is_flag(const gt_prober *prober, int input) {
    const gt_probed_input *probed = &prober->inputs[input];
    return !probed->is_smooth && probed->low == 0 && probed->high == 1 &&
           prober->env->levels[2 * input + 1] <= 2;
}

/* Either of two flags is set, or both are. */
static void add_flag_pairs(gt_predicates *predicates, const gt_prober *prober, int first) {
    for (int second = first + 1; second < prober->observation_count; second++) {
        for (int set = 1; set <= 2 && is_flag(prober, first) && is_flag(prober, second); set++) {
            const gt_predicate predicate = {
                .kind = GT_ON_INPUTS, .inputs = {first, second}, .threshold = set - 0.5};
            add_predicate(predicates, predicate, CONDITION_COST + 3 * PART_COST);
        }
    }
}

/* Whether `sign` times the second has one feature, or the constant, as the first has it, and the
 * other feature negated. */
static bool are_mirrored(const gt_factored_row *first, const gt_factored_row *second, double sign) {
    if (first->count != second->count ||
        memcmp(first->features, second->features, sizeof first->features) != 0) {
        return false;
    }
    const int last = first->count - 1;
    const bool is_last_negated =
        gt_weights_match(first->weights[last], -sign * second->weights[last]);
    if (first->count == 1) {
        return is_last_negated && gt_weights_match(first->constant, sign * second->constant);
    }
    if (is_last_negated) {
        return gt_weights_match(first->weights[0], sign * second->weights[0]);
    }
    return gt_weights_match(first->weights[0], -sign * second->weights[0]) &&
           gt_weights_match(first->weights[1], sign * second->weights[1]);
}

static void add_mirrored(gt_predicates *predicates, int first, int second) {
    const gt_factored_row *rows = predicates->factoring->rows;
    const double cost = cost_of_row(predicates->factoring, &rows[first]) + PART_COST;
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int side = -1; side <= 1 && are_mirrored(&rows[first], &rows[second], sign);
             side += 2) {
            const gt_predicate predicate = {.kind = GT_ON_MIRRORED_PAIR,
                                            .boundaries = {first, second},
                                            .sign = sign,
                                            .side = side};
            /* A constant and an abs() of the same sign would always give the same outcome. */
            if (rows[first].count > 1 || side * rows[first].constant < 0) {
                add_predicate(predicates, predicate, cost);
            }
        }
    }
}

/* A task may start exactly on a boundary, such as a velocity of 0, and a teacher may treat that as
 * a third case. So such a boundary is also tested from its other side. */
static void add_opposites(gt_predicates *predicates, const gt_samples *visited) {
    const gt_boundaries *boundaries = predicates->boundaries;
    bool is_met[GT_MAX_BOUNDARIES] = {0};
    for (int index = 0; index < visited->count; index++) {
        double values[GT_MAX_TERMS];
        gt_library_evaluate(predicates->library, gt_sample_at(visited, index), values);
        for (int i = 0; i < boundaries->count; i++) {
            if (!is_met[i] && gt_row_size(predicates->library, &boundaries->rows[i], values) == 0) {
                is_met[i] = true;
                const gt_predicate opposite = {
                    .kind = GT_ON_BOUNDARY, .boundaries = {i}, .sign = -1};
                add_predicate(predicates, opposite, predicates->costs[i]);
            }
        }
    }
}

static bool is_in_product(const gt_predicates *predicates, int variable) {
    const gt_library *library = predicates->library;
    for (int term = library->product_counts[1]; term < gt_library_first_hinge(library); term++) {
        const gt_monomial *product = &library->products[term];
        bool has_variable = false;
        for (int i = 0; i < product->degree; i++) {
            has_variable |= product->factors[i] == variable;
        }
        for (int i = 0; has_variable && i < predicates->boundaries->count; i++) {
            if (predicates->boundaries->rows[i].weights[term] != 0) {
                return true;
            }
        }
    }
    return false;
}

/* A boundary with a term such as x * abs(x) is one curve on each side of x = 0. That is no boundary
 * itself, and the curves meet too smoothly for a kink. An angle has the sign of its sine. */
static void add_signs_of_factors(gt_predicates *predicates) {
    const gt_library *library = predicates->library;
    for (int variable = 0; variable < library->variable_count; variable++) {
        if (is_in_product(predicates, variable)) {
            const gt_predicate sign = {.kind = GT_ON_INPUTS,
                                       .inputs = {library->variables[variable].input, GT_NONE}};
            add_predicate(predicates, sign, CONDITION_COST + PART_COST);
        }
    }
}

void gt_list_predicates(gt_predicates *predicates, const gt_prober *prober) {
    const int boundaries = predicates->boundaries->count;
    for (int i = 0; i < boundaries; i++) {
        add_predicate(predicates,
                      (gt_predicate){.kind = GT_ON_BOUNDARY, .boundaries = {i}, .sign = 1},
                      cost_of_row(predicates->factoring, &predicates->factoring->rows[i]));
    }
    add_opposites(predicates, prober->visited);
    for (int input = 0; input < prober->observation_count; input++) {
        if (count_thresholds(prober, input) <= FEW_THRESHOLDS) {
            add_thresholds(predicates, prober, input);
        }
    }
    for (int first = 0; first < boundaries; first++) {
        for (int second = first + 1; second < boundaries; second++) {
            add_mirrored(predicates, first, second);
        }
    }
    for (int input = 0; input < prober->observation_count; input++) {
        add_flag_pairs(predicates, prober, input);
    }
    add_signs_of_factors(predicates);
    for (int input = 0; input < prober->observation_count; input++) {
        if (count_thresholds(prober, input) > FEW_THRESHOLDS) {
            add_thresholds(predicates, prober, input);
        }
    }
}

static double margin_of(const gt_predicate *predicate, const float *state, const double *rows) {
    if (predicate->kind == GT_ON_INPUTS) {
        const int *inputs = predicate->inputs;
        return state[inputs[0]] + (inputs[1] == GT_NONE ? 0 : state[inputs[1]]) -
               predicate->threshold;
    }
    const double first = rows[predicate->boundaries[0]];
    if (predicate->kind == GT_ON_BOUNDARY) {
        return predicate->sign * first;
    }
    const double second = predicate->sign * rows[predicate->boundaries[1]];
    return predicate->side > 0 ? fmax(first, second) : fmin(first, second);
}

bool gt_test_predicates(const gt_predicates *predicates, const float *state, uint64_t *outcomes) {
    const gt_library *library = predicates->library;
    double values[GT_MAX_TERMS];
    double rows[GT_MAX_BOUNDARIES] = {0};
    gt_library_evaluate(library, state, values);
    for (int i = 0; i < predicates->boundaries->count; i++) {
        const gt_term_row *row = &predicates->boundaries->rows[i];
        rows[i] = gt_row_value(library, row, values);
        if (fabs(rows[i]) < TOO_NEAR * gt_row_size(library, row, values)) {
            return false;
        }
    }
    *outcomes = 0;
    for (int i = 0; i < predicates->count; i++) {
        *outcomes |= (uint64_t)(margin_of(&predicates->items[i], state, rows) > 0) << i;
    }
    return true;
}
