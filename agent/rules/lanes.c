#include "rules/lanes.h"

#include "base/instruction_set.h"
#include "rules/evaluate.h"

#include <string.h>

/* Larger rules send most lanes down paths of their own, and their weights overflow the cache. */
enum { MAX_KEPT_TERMS = 2000 };

GT_DECLARE_BUILDS(gt_lanes_kernel, gt_rules_kernel);

static int count_kept_terms(const gt_rules *rules) {
    int kept = 0;
    for (int i = 0; i < rules->term_count; i++) {
        kept += rules->terms[i].weight != 0 ? 1 : 0;
    }
    return kept;
}

static bool same_array(const void *first, const void *second, int count, size_t size) {
    return count == 0 || memcmp(first, second, (size_t)count * size) == 0;
}

/* Whether `b` is `a` with other weights, and none where `a` has 0. Clones pass this. Other rules
 * may fail it by their padding alone, which costs only time. */
static bool same_shape(const gt_rules *a, const gt_rules *b) {
    const bool same_counts =
        a->first == b->first && a->has_masks == b->has_masks && a->leaf_kind == b->leaf_kind &&
        a->variable_count == b->variable_count && a->statement_count == b->statement_count &&
        a->condition_count == b->condition_count && a->term_count == b->term_count &&
        a->expression_count == b->expression_count && a->fallback_count == b->fallback_count &&
        a->operation_count == b->operation_count;
    if (!same_counts) {
        return false;
    }
    for (int i = 0; i < a->term_count; i++) {
        if (a->terms[i].variable != b->terms[i].variable ||
            a->terms[i].operation != b->terms[i].operation ||
            (a->terms[i].weight == 0 && b->terms[i].weight != 0)) {
            return false;
        }
    }
    return same_array(a->statements, b->statements, a->statement_count, sizeof(gt_statement)) &&
           same_array(a->conditions, b->conditions, a->condition_count, sizeof(gt_condition)) &&
           same_array(a->expressions, b->expressions, a->expression_count, sizeof(gt_expression)) &&
           same_array(a->operations, b->operations, a->operation_count, sizeof(gt_operation)) &&
           same_array(a->fallbacks, b->fallbacks, a->fallback_count, sizeof(int));
}

static bool kernel_has_operators(const gt_rules *rules) {
    bool is_used[GT_OPERATOR_COUNT];
    gt_rules_find_operators(rules, is_used);
    for (int kind = 0; kind < GT_OPERATOR_COUNT; kind++) {
        if (is_used[kind] && !gt_operators[kind].is_piecewise_linear && kind != GT_OP_MULTIPLY &&
            kind != GT_OP_DIVIDE) {
            return false;
        }
    }
    return true;
}

static bool suit_kernel(const gt_rules *const *rules, int count) {
    for (int i = 1; i < count; i++) {
        if (!same_shape(rules[0], rules[i])) {
            return false;
        }
    }
    return count_kept_terms(rules[0]) <= MAX_KEPT_TERMS && kernel_has_operators(rules[0]);
}

static void load_weights(gt_rule_lanes *lanes, int lane, const gt_rules *rules) {
    for (int i = 0; i < rules->term_count; i++) {
        if (lanes->shape->terms[i].weight != 0) {
            lanes->weights[lanes->kept_before[i]][lane] = rules->terms[i].weight;
        }
    }
}

static void list_read_inputs(gt_rule_lanes *lanes, int kept_count) {
    const int inputs = lanes->shape->inputs;
    int *list = lanes->read_inputs;
    /* The list first holds a mark for each input. */
    for (int i = 0; i < kept_count; i++) {
        if (lanes->variables[i] >= 0 && lanes->variables[i] < inputs) {
            list[lanes->variables[i]] = 1;
        }
    }
    for (int input = 0; input < inputs; input++) {
        if (list[input]) {
            list[lanes->read_count++] = input;
        }
    }
}

/* Returns false if the arena fails. */
static bool lay_out_rows(gt_rule_lanes *lanes, gt_arena *arena) {
    const gt_rules *shape = lanes->shape;
    const int kept_count = count_kept_terms(shape);
    gt_lane_row *ones =
        GT_NEW(arena, gt_lane_row, 1 + shape->variable_count + shape->operation_count);
    lanes->kept_before = GT_NEW(arena, int, shape->term_count + 1);
    lanes->variables = GT_NEW(arena, int, kept_count);
    lanes->weights = GT_NEW(arena, gt_lane_row, kept_count);
    lanes->read_inputs = GT_NEW(arena, int, shape->inputs);
    lanes->outputs = GT_NEW(arena, gt_lane_row, shape->outputs);
    if (arena->failed) {
        return false;
    }
    lanes->values = ones - GT_CONSTANT;
    int kept = 0;
    for (int i = 0; i < shape->term_count; i++) {
        const gt_term term = shape->terms[i];
        if (gt_term_operation(shape, term)) {
            lanes->variables[kept++] = shape->variable_count + term.operation;
        } else if (term.weight != 0) {
            lanes->variables[kept++] = term.variable;
        }
        lanes->kept_before[i + 1] = kept;
    }
    list_read_inputs(lanes, kept);
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        lanes->values[GT_CONSTANT][lane] = 1;
        load_weights(lanes, lane, shape);
    }
    return true;
}

void gt_rule_lanes_open(gt_rule_lanes *lanes, const gt_rules *const *rules, int count,
                        gt_arena *arena) {
    static const gt_lanes_kernel *const KERNELS[GT_INSTRUCTION_SETS] =
        GT_ALL_BUILDS(gt_rules_kernel);
    *lanes = (gt_rule_lanes){.shape = rules[0]};
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        lanes->rules[lane] = rules[0];
    }
    gt_instruction_set chosen = GT_BASELINE;
    if (suit_kernel(rules, count) && gt_instruction_set_choose(&chosen, NULL) == GT_OK &&
        lay_out_rows(lanes, arena)) {
        lanes->kernel = KERNELS[chosen];
    }
}

void gt_rule_lanes_load(gt_rule_lanes *lanes, int lane, const gt_rules *rules) {
    if (lanes->kernel && rules != lanes->rules[lane]) {
        load_weights(lanes, lane, rules);
    }
    lanes->rules[lane] = rules;
}

void gt_rule_lanes_act(const gt_rule_lanes *lanes, const gt_lane_inputs *inputs, float *actions) {
    if (lanes->kernel) {
        lanes->kernel->act(lanes, inputs, actions);
        return;
    }
    const int width = lanes->shape->leaf_kind == GT_RETURNS_ACTION ? 1 : lanes->shape->outputs;
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        if (inputs->active >> lane & 1) {
            gt_rules_act(lanes->rules[lane], inputs->observations[lane], inputs->allowed[lane],
                         NULL, &actions[lane * width]);
        }
    }
}

void gt_lane_inputs_point(gt_lane_inputs *inputs, const gt_rules *shape, int first, int rows,
                          const float *observations, const uint8_t *allowed) {
    inputs->active = 0;
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        const int row = first + (lane < rows ? lane : 0);
        inputs->observations[lane] = &observations[row * shape->inputs];
        inputs->allowed[lane] = allowed ? &allowed[row * shape->outputs] : NULL;
    }
}
