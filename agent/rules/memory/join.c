#include "rules/memory/join.h"

#include "rules/copy.h"

#include <math.h>

typedef struct {
    const gt_memory *memory;
    const gt_rules *wide;
    gt_rules_builder builder;
    bool is_needed[GT_MAX_VARIABLES]; /* of the step's variables */
    bool has_grown;                   /* whether a pass over the step has added to those */
    int cells[GT_MAX_OBSERVATIONS];   /* the numbers of the memory's state that are kept */
    int cell_count;
    int step_variables[GT_MAX_VARIABLES], wide_variables[GT_MAX_VARIABLES];
    gt_copier from_step, from_wide;
    double *shares;
} memory_joiner;

/* ---- What is needed ---- */

static void need_variables(void *context, gt_sum sum) {
    memory_joiner *joiner = context;
    for (int i = 0; i < sum.count; i++) {
        const gt_term term = joiner->memory->step->terms[sum.first + i];
        if (term.variable >= 0 && term.weight != 0 && !joiner->is_needed[term.variable]) {
            joiner->is_needed[term.variable] = true;
            joiner->has_grown = true;
        }
    }
}

static bool is_list_needed(const memory_joiner *joiner, int list);

static bool is_statement_needed(const memory_joiner *joiner, const gt_statement *statement) {
    if (statement->kind == GT_ASSIGN) {
        return joiner->is_needed[statement->target];
    }
    return is_list_needed(joiner, statement->then) || is_list_needed(joiner, statement->otherwise);
}

static bool is_list_needed(const memory_joiner *joiner, int list) {
    const gt_statement *statements = joiner->memory->step->statements;
    for (int index = list; index != GT_NONE; index = statements[index].next) {
        if (is_statement_needed(joiner, &statements[index])) {
            return true;
        }
    }
    return false;
}

static void need_reads(void *context, int statement) {
    memory_joiner *joiner = context;
    const gt_rules *step = joiner->memory->step;
    if (!is_statement_needed(joiner, &step->statements[statement])) {
        return;
    }
    gt_sum sum;
    for (int index = 0; gt_statement_sum(step, statement, index, &sum); index++) {
        gt_sum_visit(step, sum, need_variables, joiner);
    }
}

static void find_needed(memory_joiner *joiner) {
    const gt_memory *memory = joiner->memory;
    bool is_read[GT_MAX_VARIABLES];
    gt_rules_find_reads(joiner->wide, is_read);
    for (int i = 0; i < memory->feature_count; i++) {
        if (is_read[memory->inputs + i]) {
            need_variables(joiner, gt_memory_result(memory, i));
        }
    }
    while (joiner->has_grown) {
        joiner->has_grown = false;
        gt_rules_visit(memory->step, memory->step->first, need_reads, joiner);
        for (int cell = 0; cell < memory->size; cell++) {
            if (joiner->is_needed[cell]) {
                gt_sum_visit(memory->step, gt_memory_result(memory, memory->feature_count + cell),
                             need_variables, joiner);
            }
        }
    }
    for (int cell = 0; cell < memory->size; cell++) {
        if (joiner->is_needed[cell]) {
            joiner->cells[joiner->cell_count++] = cell;
        }
    }
}

/* ---- The variables ---- */

/* The observation keeps its names, so the state is named after it. */
static void add_arguments(memory_joiner *joiner) {
    const gt_memory *memory = joiner->memory;
    gt_rules_builder *builder = &joiner->builder;
    const int size = GT_MAX(1, joiner->cell_count);
    double *start = GT_NEW(builder->arena, double, size);
    for (int i = 0; i < size; i++) {
        gt_builder_argument(builder, "");
    }
    for (int i = 0; i < memory->inputs; i++) {
        joiner->wide_variables[i] = gt_builder_argument(builder, joiner->wide->names[i]);
        joiner->step_variables[memory->size + i] = joiner->wide_variables[i];
    }
    for (int i = 0; !builder->arena->failed && i < size; i++) {
        const char *name = size == 1 ? "state" : memory->step->names[joiner->cells[i]];
        builder->rules.names[i] = gt_builder_unused_name(builder, name);
        start[i] = i < joiner->cell_count ? memory->start[joiner->cells[i]] : 0;
    }
    gt_builder_use_state(builder, start, size);
}

static void add_step_variables(memory_joiner *joiner) {
    const gt_rules *step = joiner->memory->step;
    gt_rules_builder *builder = &joiner->builder;
    for (int i = 0; i < joiner->cell_count; i++) {
        joiner->step_variables[joiner->cells[i]] = i;
    }
    if (joiner->cell_count == 1) {
        const int named = gt_builder_unique_feature(builder, step->names[joiner->cells[0]]);
        gt_builder_assign(builder, named, gt_builder_name_sum(builder, 0));
        joiner->step_variables[joiner->cells[0]] = named;
    }
    for (int variable = step->inputs; variable < step->variable_count; variable++) {
        if (joiner->is_needed[variable]) {
            joiner->step_variables[variable] =
                gt_builder_unique_feature(builder, step->names[variable]);
        }
    }
}

/* The next state is computed in the leaves, so the wide rules may only assign copies of what the
 * step holds. */
static void add_wide_variables(memory_joiner *joiner) {
    const gt_memory *memory = joiner->memory;
    const gt_rules *wide = joiner->wide;
    gt_rules_builder *builder = &joiner->builder;
    for (int variable = 0; variable < wide->variable_count; variable++) {
        int *mapped = &joiner->wide_variables[variable];
        if (variable >= wide->inputs) {
            *mapped = gt_builder_unique_feature(builder, wide->names[variable]);
            continue;
        }
        if (variable >= memory->inputs) {
            *mapped = joiner->step_variables[gt_memory_feature(memory, variable - memory->inputs)];
        }
        if (gt_rules_count_assignments(wide, variable) > 0) {
            const int copy = gt_builder_unique_feature(builder, wide->names[variable]);
            gt_builder_assign(builder, copy, gt_builder_name_sum(builder, *mapped));
            *mapped = copy;
        }
    }
}

/* ---- The statements ---- */

static void copy_needed(memory_joiner *joiner, int list) {
    const gt_statement *statements = joiner->memory->step->statements;
    gt_rules_builder *builder = &joiner->builder;
    for (int index = list; index != GT_NONE; index = statements[index].next) {
        const gt_statement *statement = &statements[index];
        if (!is_statement_needed(joiner, statement)) {
            continue;
        }
        if (statement->kind == GT_ASSIGN) {
            gt_builder_assign(builder, joiner->step_variables[statement->target],
                              gt_copy_sum(&joiner->from_step, statement->value));
            continue;
        }
        const int test = gt_copy_if(&joiner->from_step, statement);
        copy_needed(joiner, statement->then);
        gt_builder_else(builder, test);
        copy_needed(joiner, statement->otherwise);
        gt_builder_end_if(builder, test);
    }
}

static gt_sum bounded(gt_rules_builder *builder, gt_operator kind, gt_sum sum, double bound) {
    if (isinf(bound)) {
        return sum;
    }
    const gt_operation operation = {.kind = kind,
                                    .operands = {sum, gt_builder_constant(builder, bound)}};
    const gt_term term = gt_builder_operation(builder, operation);
    return gt_builder_sum(builder, &term, 1);
}

/* A number of the state follows either the step or the action, and never both. */
static gt_sum next_value(memory_joiner *joiner, const gt_leaf *leaf, int cell) {
    const gt_memory *memory = joiner->memory;
    const gt_rules *wide = joiner->wide;
    gt_rules_builder *builder = &joiner->builder;
    const double *weights = &memory->action_weights[cell * wide->outputs];
    for (int k = 0; k < wide->outputs; k++) {
        if (weights[k] == 0) {
            continue;
        }
        if (wide->leaf_kind == GT_RETURNS_ACTION) {
            return gt_builder_constant(builder, weights[leaf->action - wide->action_start]);
        }
        const gt_expression *action = gt_leaf_expression(wide, leaf, k);
        const gt_sum sum = gt_copy_sum(&joiner->from_wide, action->sum);
        return bounded(builder, GT_OP_MIN, bounded(builder, GT_OP_MAX, sum, action->low),
                       action->high);
    }
    return gt_copy_sum(&joiner->from_step, gt_memory_result(memory, memory->feature_count + cell));
}

/* A gt_copy_visitor for the statements of the wide rules. */
static void finish_statement(void *context, int original, int copy) {
    memory_joiner *joiner = context;
    const gt_statement *statement = &joiner->wide->statements[original];
    if (joiner->shares) {
        joiner->shares[copy] = joiner->wide->shares[original];
    }
    if (statement->kind != GT_RETURN) {
        return;
    }
    gt_sum values[GT_MAX_OBSERVATIONS];
    values[0] = gt_builder_constant(&joiner->builder, 0);
    for (int i = 0; i < joiner->cell_count; i++) {
        values[i] = next_value(joiner, &statement->leaf, joiner->cells[i]);
    }
    gt_builder_next_state(&joiner->builder, values);
}

/* The shares of the step's own branches are not known. */
static void allocate_shares(memory_joiner *joiner) {
    const int written = joiner->builder.rules.statement_count;
    joiner->shares = GT_NEW(joiner->builder.arena, double, written + joiner->wide->statement_count);
    for (int index = 0; joiner->shares && index < written; index++) {
        joiner->shares[index] = NAN;
    }
}

gt_status gt_memory_join(const gt_memory *memory, const gt_rules *wide, gt_arena *arena,
                         gt_rules **rules, gt_error *error) {
    memory_joiner *joiner = GT_NEW(arena, memory_joiner, 1);
    GT_TRY(gt_arena_check(arena, error));
    gt_rules_builder *builder = &joiner->builder;
    joiner->memory = memory;
    joiner->wide = wide;
    *builder = gt_builder_start(arena);
    joiner->from_step =
        (gt_copier){.builder = builder, .from = memory->step, .variables = joiner->step_variables};
    joiner->from_wide =
        (gt_copier){.builder = builder, .from = wide, .variables = joiner->wide_variables};
    find_needed(joiner);
    add_arguments(joiner);
    if (memory->size > 0) {
        add_step_variables(joiner);
        copy_needed(joiner, memory->step->first);
    }
    add_wide_variables(joiner);
    if (wide->has_masks) {
        gt_builder_use_masks(builder, wide->action_start, wide->outputs);
    }
    if (wide->shares) {
        allocate_shares(joiner);
    }
    gt_copy_list(&joiner->from_wide, wide->first, finish_statement, joiner);
    GT_TRY(gt_builder_finish(builder, rules, error));
    (*rules)->action_start = wide->action_start;
    (*rules)->outputs = wide->outputs;
    (*rules)->shares = joiner->shares;
    return GT_OK;
}
