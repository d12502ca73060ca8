#include "rules/memory/offer.h"

#include "base/source.h"
#include "rules/copy.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* The weights of a running average's old value and of the input. Sums of the input and these two
 * come close to an average of any rate between. */
static const double FAST_WEIGHTS[] = {0.7, 0.3};
static const double SLOW_WEIGHTS[] = {0.9, 0.1};

/* Up to this many discrete actions are remembered by their number, and up to so many by a flag for
 * each. */
enum { MAX_NUMBERED_ACTIONS = 3, MAX_FLAGGED_ACTIONS = 8 };
enum { MAX_ITEMS = 256 };

typedef enum {
    CHANGE,
    LAST_COSINE,  /* It gives no feature, and is followed by the ANGLE_CHANGE that reads it. */
    ANGLE_CHANGE, /* Its number is the last sine. */
    CUE,
    FAST_AVERAGE,
    AVERAGE,
    SUM,
    HIGHEST,
    LOWEST,
    STEP_COUNT,
    ACTION_NUMBER,
    ACTION_PART /* a flag for a discrete action, or a dimension of a continuous one */
} item_kind;

/* One number of the state, and the feature that it gives. */
typedef struct {
    item_kind kind;
    int index; /* of its input or its action */
} memory_item;

typedef struct {
    const gt_spaces *spaces;
    const char *const *names;
    const gt_input_behaviour *inputs;
    memory_item items[MAX_ITEMS];
    int count; /* may pass MAX_ITEMS */
    int feature_count;
    gt_rules_builder builder;
} memory_writer;

static void add_item(memory_writer *writer, bool is_wanted, item_kind kind, int index) {
    if (is_wanted && writer->count++ < MAX_ITEMS) {
        writer->items[writer->count - 1] = (memory_item){.kind = kind, .index = index};
    }
}

/* A leaf of rules with masks does not know which action it will give. */
static void list_action_items(memory_writer *writer) {
    const gt_spaces *spaces = writer->spaces;
    if (spaces->has_action_masks) {
        return;
    }
    if (!spaces->continuous && spaces->action_count <= MAX_NUMBERED_ACTIONS) {
        add_item(writer, true, ACTION_NUMBER, 0);
        return;
    }
    for (int action = 0; action < spaces->action_count; action++) {
        add_item(writer, spaces->continuous || spaces->action_count <= MAX_FLAGGED_ACTIONS,
                 ACTION_PART, action);
    }
}

static void list_items(memory_writer *writer, int kinds) {
    for (int i = 0; i < writer->spaces->observation_count; i++) {
        const bool is_smooth = writer->inputs[i].is_smooth;
        if (is_smooth && (kinds & GT_REMEMBER_CHANGES)) {
            const gt_input_behaviour *input = &writer->inputs[i];
            add_item(writer, input->partner == GT_NONE, CHANGE, i);
            add_item(writer, input->is_cosine, LAST_COSINE, i);
            add_item(writer, input->is_cosine, ANGLE_CHANGE, input->partner);
        }
        add_item(writer, writer->inputs[i].is_cue && (kinds & GT_REMEMBER_CUES), CUE, i);
        add_item(writer, is_smooth && (kinds & GT_REMEMBER_AVERAGES), FAST_AVERAGE, i);
        add_item(writer, is_smooth && (kinds & GT_REMEMBER_AVERAGES), AVERAGE, i);
        add_item(writer, (is_smooth || writer->inputs[i].is_cue) && (kinds & GT_REMEMBER_SUMS), SUM,
                 i);
        add_item(writer, is_smooth && (kinds & GT_REMEMBER_EXTREMES), HIGHEST, i);
        add_item(writer, is_smooth && (kinds & GT_REMEMBER_EXTREMES), LOWEST, i);
    }
    add_item(writer, kinds & GT_REMEMBER_SUMS, STEP_COUNT, 0);
    if (kinds & (writer->spaces->continuous ? GT_REMEMBER_CONTINUOUS_ACTION
                                            : GT_REMEMBER_DISCRETE_ACTION)) {
        list_action_items(writer);
    }
}

static const char *item_name(const memory_writer *writer, memory_item item, gt_arena *arena) {
    const char *input = item.kind < STEP_COUNT ? writer->names[item.index] : NULL;
    switch (item.kind) {
    case CHANGE:
    case LAST_COSINE:
    case ANGLE_CHANGE:
        return gt_arena_format(arena, "last_%s", input);
    case CUE:
        return gt_arena_format(
            arena, writer->inputs[item.index].usual == 0 ? "last_nonzero_%s" : "last_unusual_%s",
            input);
    case FAST_AVERAGE:
        return gt_arena_format(arena, "%s_fast_average", input);
    case AVERAGE:
        return gt_arena_format(arena, "%s_average", input);
    case SUM:
        return gt_arena_format(arena, "%s_sum", input);
    case HIGHEST:
        return gt_arena_format(arena, "highest_%s", input);
    case LOWEST:
        return gt_arena_format(arena, "lowest_%s", input);
    case STEP_COUNT:
        return "step_count";
    case ACTION_NUMBER:
        return "last_action";
    case ACTION_PART:
        break;
    }
    return gt_arena_format(arena, writer->spaces->continuous ? "last_%s" : "after_%s",
                           writer->spaces->action_names[item.index]);
}

/* The observation keeps its names, and the state gives way to them. */
static void add_arguments(memory_writer *writer) {
    gt_arena *arena = writer->builder.arena;
    const int inputs = writer->spaces->observation_count;
    const char **wanted = GT_NEW(arena, const char *, inputs + writer->count);
    for (int i = 0; wanted && i < inputs + writer->count; i++) {
        wanted[i] =
            i < inputs ? writer->names[i] : item_name(writer, writer->items[i - inputs], arena);
    }
    const char *const *names =
        arena->failed ? NULL : gt_identifiers(wanted, inputs + writer->count, false, arena);
    for (int i = 0; names && i < inputs + writer->count; i++) {
        gt_builder_argument(&writer->builder, names[(inputs + i) % (inputs + writer->count)]);
    }
}

static gt_sum weighted_pair(gt_rules_builder *builder, double first_weight, int first,
                            double second_weight, int second) {
    gt_builder_term(builder, first, first_weight);
    gt_builder_term(builder, second, second_weight);
    return gt_builder_end_sum(builder);
}

static gt_term operate(gt_rules_builder *builder, gt_operator kind, int first, int second) {
    gt_operation operation = {.kind = kind};
    operation.operands[0] = gt_builder_name_sum(builder, first);
    operation.operands[1] = gt_builder_name_sum(builder, second);
    return gt_builder_operation(builder, operation);
}

static gt_sum extreme_of(gt_rules_builder *builder, gt_operator kind, int first, int second) {
    const gt_term term = operate(builder, kind, first, second);
    return gt_builder_sum(builder, &term, 1);
}

static int write_change(memory_writer *writer, int cell, int input) {
    gt_rules_builder *builder = &writer->builder;
    const char *name =
        gt_arena_format(builder->arena, "%s_change", writer->names[input - writer->count]);
    const int change = gt_builder_unique_feature(builder, name);
    gt_builder_assign(builder, change, weighted_pair(builder, 1, input, -1, cell));
    return change;
}

/* It is the sine of the change, which is about the change itself and does not wrap around. */
static int write_angle_change(memory_writer *writer, int last_sine, int sine) {
    gt_rules_builder *builder = &writer->builder;
    const int cosine = writer->count + writer->inputs[sine - writer->count].partner;
    gt_term terms[2];
    terms[0] = operate(builder, GT_OP_MULTIPLY, sine, last_sine - 1);
    terms[1] = operate(builder, GT_OP_MULTIPLY, cosine, last_sine);
    terms[1].weight = -1;
    const char *sine_name = writer->names[sine - writer->count];
    const char *angle =
        strncmp(sine_name, "sin_", strlen("sin_")) == 0 ? &sine_name[strlen("sin_")] : "angle";
    const char *name = gt_arena_format(builder->arena, "%s_change",
                                       isalpha((unsigned char)*angle) ? angle : "angle");
    const int change = gt_builder_unique_feature(builder, name);
    gt_builder_assign(builder, change, gt_builder_sum(builder, terms, GT_COUNT(terms)));
    return change;
}

static void write_cue(memory_writer *writer, int cell, int input) {
    gt_rules_builder *builder = &writer->builder;
    gt_builder_threshold(builder, input, GT_UNEQUAL, writer->inputs[input - writer->count].usual);
    const int test = gt_builder_if(builder);
    gt_builder_assign(builder, cell, gt_builder_name_sum(builder, input));
    gt_builder_end_if(builder, test);
}

/* Writes the statements of the item whose number in the state is `cell`, and returns the variable
 * that then holds its feature, or GT_NONE. */
static int write_item(memory_writer *writer, int cell) {
    gt_rules_builder *builder = &writer->builder;
    const memory_item item = writer->items[cell];
    const int input = writer->count + item.index;
    switch (item.kind) {
    case CHANGE:
        return write_change(writer, cell, input);
    case LAST_COSINE:
        return GT_NONE;
    case ANGLE_CHANGE:
        return write_angle_change(writer, cell, input);
    case CUE:
        write_cue(writer, cell, input);
        break;
    case FAST_AVERAGE:
    case AVERAGE: {
        const double *weights = item.kind == AVERAGE ? SLOW_WEIGHTS : FAST_WEIGHTS;
        gt_builder_assign(builder, cell,
                          weighted_pair(builder, weights[0], cell, weights[1], input));
        break;
    }
    case SUM:
        gt_builder_assign(builder, cell, weighted_pair(builder, 1, cell, 1, input));
        break;
    case HIGHEST:
    case LOWEST:
        gt_builder_assign(
            builder, cell,
            extreme_of(builder, item.kind == HIGHEST ? GT_OP_MAX : GT_OP_MIN, cell, input));
        break;
    case STEP_COUNT:
        gt_builder_assign(builder, cell, weighted_pair(builder, 1, cell, 1, GT_CONSTANT));
        break;
    case ACTION_NUMBER:
    case ACTION_PART:
        break;
    }
    return cell;
}

static void add_result(gt_rules_builder *builder, int variable) {
    const gt_sum sum = gt_builder_name_sum(builder, variable);
    gt_builder_expression(builder, (gt_expression){.sum = sum, .low = -INFINITY, .high = INFINITY});
}

static void write_step(memory_writer *writer) {
    gt_rules_builder *builder = &writer->builder;
    add_arguments(writer);
    int features[MAX_ITEMS] = {0};
    for (int cell = 0; cell < writer->count; cell++) {
        features[cell] = write_item(writer, cell);
    }
    for (int cell = 0; cell < writer->count; cell++) {
        if (features[cell] != GT_NONE) {
            add_result(builder, features[cell]);
            writer->feature_count++;
        }
    }
    for (int cell = 0; cell < writer->count; cell++) {
        const memory_item item = writer->items[cell];
        if (item.kind >= ACTION_NUMBER) {
            gt_builder_number(builder, 0);
        } else {
            add_result(builder, item.kind <= ANGLE_CHANGE ? writer->count + item.index : cell);
        }
    }
    gt_builder_return_values(builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
}

static double first_value(const memory_writer *writer, memory_item item) {
    if (item.kind == CUE) {
        return writer->inputs[item.index].usual;
    }
    /* With 0 for both, an angle's first change is 0. */
    const bool is_of_angle = item.kind == LAST_COSINE || item.kind == ANGLE_CHANGE;
    return is_of_angle || item.kind == SUM || item.kind >= STEP_COUNT
               ? 0
               : writer->inputs[item.index].first;
}

static double action_weight(memory_item item, int action) {
    if (item.kind == ACTION_NUMBER) {
        return action;
    }
    return item.kind == ACTION_PART && item.index == action ? 1 : 0;
}

gt_status gt_memory_offer(int kinds, const gt_spaces *spaces, const char *const *names,
                          const gt_input_behaviour *inputs, gt_arena *arena, gt_memory **memory,
                          gt_error *error) {
    memory_writer writer = {
        .spaces = spaces, .names = names, .inputs = inputs, .builder = gt_builder_start(arena)};
    list_items(&writer, kinds);
    if (writer.count > GT_MIN(MAX_ITEMS, GT_MAX_OBSERVATIONS - spaces->observation_count)) {
        writer.count = 0;
    }
    const int actions = spaces->action_count;
    gt_memory *offered = GT_NEW(arena, gt_memory, 1);
    double *start = GT_NEW(arena, double, writer.count);
    double *weights = GT_NEW(arena, double, (writer.count * actions));
    GT_TRY(gt_arena_check(arena, error));
    for (int cell = 0; cell < writer.count; cell++) {
        start[cell] = first_value(&writer, writer.items[cell]);
        for (int action = 0; action < actions; action++) {
            weights[cell * actions + action] = action_weight(writer.items[cell], action);
        }
    }
    *offered = (gt_memory){.size = writer.count,
                           .inputs = spaces->observation_count,
                           .start = start,
                           .action_weights = weights};
    *memory = offered;
    if (writer.count == 0) {
        return GT_OK;
    }
    write_step(&writer);
    offered->feature_count = writer.feature_count;
    return gt_builder_finish(&writer.builder, &offered->step, error);
}
