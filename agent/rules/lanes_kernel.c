/* The walk of evaluate.c, for a set of lanes. A test splits the set, and both branches run in turn.
 * Sums are computed in every lane, and only the lanes of the set keep the result. */
#include "base/instruction_set.h"
#include "base/simd_double.h"
#include "rules/lanes.h"
#include "rules/masks.h"

enum { VECTORS = GT_RULE_LANES / DOUBLE_LANES };

/* A gt_lane_row that the compiler keeps in registers. */
typedef struct {
    doubles vectors[VECTORS];
} row;

typedef struct {
    const gt_rule_lanes *lanes;
    const gt_lane_inputs *inputs;
    _Alignas(doubles) gt_lane_row actions; /* the discrete ones */
} lane_walk;

static void operate(const gt_rule_lanes *lanes, int index);

static inline row add_up(const gt_rule_lanes *lanes, gt_sum sum) {
    const gt_rules *shape = lanes->shape;
    const int end = lanes->kept_before[sum.first + sum.count];
    if (shape->operation_count > 0) {
        for (int term = lanes->kept_before[sum.first]; term < end; term++) {
            if (lanes->variables[term] >= shape->variable_count) {
                operate(lanes, lanes->variables[term] - shape->variable_count);
            }
        }
    }
    row total = {0};
    for (int term = lanes->kept_before[sum.first]; term < end; term++) {
        const doubles *weights = (const doubles *)lanes->weights[term];
        const doubles *values = (const doubles *)lanes->values[lanes->variables[term]];
        for (int v = 0; v < VECTORS; v++) {
            total.vectors[v] += weights[v] * values[v];
        }
    }
    return total;
}

static inline doubles apply(gt_operator kind, doubles first, doubles second) {
    switch (kind) {
    case GT_OP_MULTIPLY:
        return first * second;
    case GT_OP_DIVIDE:
        return doubles_select((double_bits)(second == doubles_all(0)), doubles_all(NAN),
                              first / second);
    case GT_OP_ABS:
        return doubles_abs(first);
    case GT_OP_MIN:
        return doubles_select((double_bits)(second < first), second, first);
    case GT_OP_MAX:
        return doubles_select((double_bits)(second > first), second, first);
    default:
        return first;
    }
}

/* Fills the operation's row of the values. */
static void operate(const gt_rule_lanes *lanes, int index) {
    const gt_operation *operation = &lanes->shape->operations[index];
    const row first = add_up(lanes, operation->operands[0]);
    const row second =
        gt_operation_arity(operation) == 2 ? add_up(lanes, operation->operands[1]) : first;
    doubles *result = (doubles *)lanes->values[lanes->shape->variable_count + index];
    for (int v = 0; v < VECTORS; v++) {
        result[v] = apply(operation->kind, first.vectors[v], second.vectors[v]);
    }
}

static inline void store_in_set(double *target, row value, gt_lane_set set) {
    doubles *vectors = (doubles *)target;
    for (int v = 0; v < VECTORS; v++) {
        const double_bits mask = doubles_set_to_mask(set, v * DOUBLE_LANES);
        vectors[v] = doubles_select(mask, value.vectors[v], vectors[v]);
    }
}

static inline double_bits compare(doubles left, gt_comparison comparison, doubles right) {
    switch (comparison) {
    case GT_BELOW:
        return (double_bits)(left < right);
    case GT_AT_MOST:
        return (double_bits)(left <= right);
    case GT_ABOVE:
        return (double_bits)(left > right);
    case GT_AT_LEAST:
        return (double_bits)(left >= right);
    case GT_UNEQUAL:
        return (double_bits)(left != right);
    case GT_EQUAL:
        break;
    }
    return (double_bits)(left == right);
}

static inline gt_lane_set lanes_that_meet(const gt_rule_lanes *lanes,
                                          const gt_condition *condition) {
    const row left = add_up(lanes, condition->left);
    const row right = add_up(lanes, condition->right);
    gt_lane_set holds = 0;
    for (int v = 0; v < VECTORS; v++) {
        const double_bits mask = compare(left.vectors[v], condition->comparison, right.vectors[v]);
        holds |= doubles_mask_to_set(mask) << (v * DOUBLE_LANES);
    }
    return holds;
}

/* The lanes in which a test, or a part of one, holds. */
static gt_lane_set test(const gt_rule_lanes *lanes, const gt_condition *conditions, int count) {
    if (count == 1) {
        return lanes_that_meet(lanes, conditions);
    }
    const int level = gt_conditions_top_level(conditions, count);
    const bool is_or = gt_level_is_or(level);
    gt_lane_set holds = is_or ? 0 : ~0U;
    int first = 0;
    for (int end = 1; end <= count; end++) {
        if (end == count || conditions[end].level == level) {
            const gt_lane_set part = test(lanes, &conditions[first], end - first);
            holds = is_or ? holds | part : holds & part;
            first = end;
        }
    }
    return holds;
}

static void return_expressions(const gt_rule_lanes *lanes, const gt_leaf *leaf, gt_lane_set set) {
    for (int k = 0; k < lanes->shape->outputs; k++) {
        const gt_expression *expression = gt_leaf_expression(lanes->shape, leaf, k);
        row value = add_up(lanes, expression->sum);
        for (int v = 0; v < VECTORS; v++) {
            value.vectors[v] = doubles_clamp(value.vectors[v], expression->low, expression->high);
        }
        store_in_set(lanes->outputs[k], value, set);
    }
}

static inline void return_action(lane_walk *walk, const gt_leaf *leaf, gt_lane_set set) {
    const gt_rules *shape = walk->lanes->shape;
    if (shape->has_masks) {
        for (; set; set &= set - 1) {
            const int lane = __builtin_ctz(set);
            walk->actions[lane] = gt_leaf_choose(shape, leaf, walk->inputs->allowed[lane]);
        }
        return;
    }
    row action;
    for (int v = 0; v < VECTORS; v++) {
        action.vectors[v] = doubles_all(leaf->action);
    }
    store_in_set(walk->actions, action, set);
}

/* Returns the lanes of the set that come to the end of the list without a return. */
static gt_lane_set run_list(lane_walk *walk, int list, gt_lane_set set) {
    const gt_rule_lanes *lanes = walk->lanes;
    const gt_rules *shape = lanes->shape;
    for (int index = list; index != GT_NONE && set; index = shape->statements[index].next) {
        const gt_statement *statement = &shape->statements[index];
        if (statement->kind == GT_ASSIGN) {
            store_in_set(lanes->values[statement->target], add_up(lanes, statement->value), set);
        } else if (statement->kind == GT_IF) {
            const gt_lane_set held = set & test(lanes, gt_statement_condition(shape, statement, 0),
                                                statement->condition_count);
            gt_lane_set after_then = held;
            gt_lane_set after_otherwise = set & ~held;
            if (after_then) {
                after_then = run_list(walk, statement->then, after_then);
            }
            if (after_otherwise && statement->otherwise != GT_NONE) {
                after_otherwise = run_list(walk, statement->otherwise, after_otherwise);
            }
            set = after_then | after_otherwise;
        } else if (shape->leaf_kind == GT_RETURNS_ACTION) {
            return_action(walk, &statement->leaf, set);
            return 0;
        } else {
            return_expressions(lanes, &statement->leaf, set);
            return 0;
        }
    }
    return set;
}

static void read_observations(const gt_rule_lanes *lanes, const gt_lane_inputs *inputs) {
    const int read_count = lanes->read_count;
    gt_lane_row *values = lanes->values;
    for (int index = 0; index < read_count; index++) {
        const int i = lanes->read_inputs[index];
        for (int first = 0; first < GT_RULE_LANES; first += DOUBLE_LANES) {
            narrow_floats column = {0};
            for (int lane = 0; lane < DOUBLE_LANES; lane++) {
                column[lane] = inputs->observations[first + lane][i];
            }
            doubles_store(&values[i][first], doubles_from_floats(column));
        }
    }
}

/* As gt_ties_widen(). */
static void widen_ties(const gt_rule_lanes *lanes) {
    doubles *vectors = (doubles *)lanes->values;
    const int vector_count = lanes->shape->inputs * VECTORS;
    for (int i = 0; i < lanes->ties.count; i++) {
        const doubles tie = doubles_all(lanes->ties.values[i]);
        const doubles nearest = doubles_round_to_float(tie);
        for (int v = 0; v < vector_count; v++) {
            vectors[v] = doubles_select((double_bits)(vectors[v] == nearest), tie, vectors[v]);
        }
    }
}

/* column: [GT_RULE_LANES], with `stride` floats from one lane to the next */
static inline void write_column(const double *values, gt_lane_set active, float *column,
                                int stride) {
    if (active == (1U << GT_RULE_LANES) - 1) {
        for (int lane = 0; lane < GT_RULE_LANES; lane++) {
            column[lane * stride] = (float)values[lane];
        }
        return;
    }
    for (; active; active &= active - 1) {
        const int lane = __builtin_ctz(active);
        column[lane * stride] = (float)values[lane];
    }
}

static void act(const gt_rule_lanes *lanes, const gt_lane_inputs *inputs, float *actions) {
    const gt_rules *shape = lanes->shape;
    lane_walk walk = {.lanes = lanes, .inputs = inputs};
    read_observations(lanes, inputs);
    widen_ties(lanes);
    run_list(&walk, shape->first, inputs->active);
    if (shape->leaf_kind == GT_RETURNS_ACTION) {
        write_column(walk.actions, inputs->active, actions, 1);
        return;
    }
    for (int k = 0; k < shape->outputs; k++) {
        write_column(lanes->outputs[k], inputs->active, &actions[k], shape->outputs);
    }
}

const gt_lanes_kernel GT_THIS_BUILD(gt_rules_kernel) = {.act = act};
