#include "rules/memory/memory.h"

#include "rules/parser/parse.h"
#include "rules/print.h"

#include <math.h>
#include <string.h>

static const gt_statement *last_statement(const gt_rules *rules) {
    const gt_statement *last = &rules->statements[rules->first];
    while (last->next != GT_NONE) {
        last = &rules->statements[last->next];
    }
    return last;
}

gt_sum gt_memory_result(const gt_memory *memory, int index) {
    return gt_leaf_expression(memory->step, &last_statement(memory->step)->leaf, index)->sum;
}

int gt_memory_feature(const gt_memory *memory, int index) {
    return gt_sum_only_variable(memory->step, gt_memory_result(memory, index))->variable;
}

double gt_memory_action_effect(const gt_memory *memory, const gt_spaces *spaces, int index,
                               const float *action) {
    const double *weights = &memory->action_weights[index * spaces->action_count];
    if (!spaces->continuous) {
        return weights[(int)*action - spaces->action_start];
    }
    double effect = 0;
    for (int k = 0; k < spaces->action_count; k++) {
        effect += weights[k] * action[k];
    }
    return effect;
}

gt_spaces gt_memory_widen_spaces(const gt_memory *memory, const gt_spaces *spaces,
                                 gt_arena *arena) {
    const int count = memory ? memory->feature_count : 0;
    const char **names = GT_NEW(arena, const char *, count);
    for (int i = 0; names && i < count; i++) {
        names[i] = memory->step->names[gt_memory_feature(memory, i)];
    }
    return gt_spaces_add_observations(spaces, names, count, arena);
}

/* ---- The file ---- */

json_t *gt_memory_to_json(const gt_memory *memory, const gt_spaces *spaces) {
    gt_text text = {0};
    gt_rules_print(memory->step, NULL, &text);
    json_t *object =
        json_pack("{so so so}", "start", gt_json_doubles(memory->start, memory->size), "step",
                  text.failed ? NULL : gt_json_text(text.data), "action_weights",
                  gt_json_doubles(memory->action_weights, memory->size * spaces->action_count));
    gt_text_free(&text);
    return object;
}

static gt_status read_doubles(const json_t *object, const char *name, int low, int high,
                              gt_arena *arena, const double **values, int *count, gt_error *error) {
    const json_t *list = NULL;
    GT_TRY(gt_json_read_list(object, name, low, high, &list, count, error));
    double *read = GT_NEW(arena, double, *count);
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < *count; i++) {
        const json_t *item = json_array_get(list, (size_t)i);
        if (!json_is_number(item)) {
            return GT_REFUSE(error, "\"%s\" must hold numbers", name);
        }
        read[i] = json_number_value(item);
    }
    *values = read;
    return GT_OK;
}

/* A feature is a lone name, and not that of an observation. */
static bool is_feature(const gt_memory *memory, gt_sum sum) {
    if (!gt_sum_is_name(memory->step, sum)) {
        return false;
    }
    const int variable = gt_sum_only_variable(memory->step, sum)->variable;
    return variable < memory->size || variable >= memory->step->inputs;
}

static bool is_valid_step(const gt_memory *memory) {
    const gt_rules *step = memory->step;
    const gt_statement *last = last_statement(step);
    bool is_valid = step->memory == 0 && step->leaf_kind == GT_RETURNS_EXPRESSIONS &&
                    step->inputs == memory->size + memory->inputs && last->kind == GT_RETURN &&
                    memory->feature_count > 0 &&
                    memory->inputs + memory->feature_count <= GT_MAX_OBSERVATIONS;
    for (int index = 0; index < step->statement_count; index++) {
        const gt_statement *statement = &step->statements[index];
        is_valid &= statement->kind != GT_RETURN || statement == last;
        is_valid &= statement->kind != GT_ASSIGN || statement->target < memory->size ||
                    statement->target >= step->inputs;
    }
    for (int i = 0; is_valid && i < step->outputs; i++) {
        const gt_expression *result = gt_leaf_expression(step, &last->leaf, i);
        is_valid = isinf(result->low) && isinf(result->high) &&
                   (i >= memory->feature_count || is_feature(memory, result->sum));
    }
    return is_valid;
}

gt_status gt_memory_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                              gt_memory **memory, gt_error *error) {
    gt_memory *read = GT_NEW(arena, gt_memory, 1);
    GT_TRY(gt_arena_check(arena, error));
    GT_TRY(read_doubles(object, "start", 1, GT_MAX_STATE_SIZE, arena, &read->start, &read->size,
                        error));
    int count = read->size * spaces->action_count;
    GT_TRY(read_doubles(object, "action_weights", count, count, arena, &read->action_weights,
                        &count, error));
    const char *text = json_string_value(json_object_get(object, "step"));
    GT_TRY(gt_rules_parse(text ? text : "", "step", arena, &read->step, error));
    read->inputs = spaces->observation_count;
    read->feature_count = read->step->outputs - read->size;
    if (!is_valid_step(read)) {
        return GT_REFUSE(error, "\"step\" does not fit \"start\" and \"observations\"");
    }
    *memory = read;
    return GT_OK;
}

/* ---- Running it ---- */

void gt_memory_slots_open(gt_memory_slots *slots, const gt_memory *memory, const gt_spaces *spaces,
                          int count, gt_arena *arena) {
    const gt_rules *step = memory->step;
    *slots = (gt_memory_slots){.memory = memory,
                               .spaces = spaces,
                               .arguments = GT_NEW(arena, float, (count * step->inputs)),
                               .results = GT_NEW(arena, float, (count * step->outputs))};
    gt_rule_lanes_open(&slots->lanes, &step, 1, arena);
}

void gt_memory_slots_reset(const gt_memory_slots *slots, int slot) {
    const gt_memory *memory = slots->memory;
    for (int i = 0; i < memory->size; i++) {
        slots->arguments[slot * memory->step->inputs + i] = (float)memory->start[i];
    }
}

void gt_memory_slots_advance(const gt_memory_slots *slots, int slot, const float *action) {
    const gt_memory *memory = slots->memory;
    const float *next = &slots->results[slot * memory->step->outputs + memory->feature_count];
    for (int i = 0; i < memory->size; i++) {
        slots->arguments[slot * memory->step->inputs + i] =
            next[i] + (float)gt_memory_action_effect(memory, slots->spaces, i, action);
    }
}

void gt_memory_slots_observe(const gt_memory_slots *slots, int first, int count, float *rows) {
    const gt_memory *memory = slots->memory;
    const gt_rules *step = memory->step;
    const int width = memory->inputs + memory->feature_count;
    for (int row = 0; row < count; row++) {
        memcpy(&slots->arguments[(first + row) * step->inputs + memory->size], &rows[row * width],
               (size_t)memory->inputs * sizeof *rows);
    }
    for (int done = 0; done < count; done += GT_RULE_LANES) {
        const int lanes = GT_MIN(GT_RULE_LANES, count - done);
        gt_lane_inputs inputs;
        gt_lane_inputs_point(&inputs, step, first + done, lanes, slots->arguments, NULL);
        inputs.active = (gt_lane_set)((1ULL << lanes) - 1);
        gt_rule_lanes_act(&slots->lanes, &inputs, &slots->results[(first + done) * step->outputs]);
    }
    for (int row = 0; row < count; row++) {
        memcpy(&rows[row * width + memory->inputs], &slots->results[(first + row) * step->outputs],
               (size_t)memory->feature_count * sizeof *rows);
    }
}
