#include "rules/passes/normalize.h"

#include "base/floats.h"
#include "rules/algebra.h"
#include "rules/evaluate.h"
#include "rules/passes/absorb.h"
#include "rules/passes/expand.h"
#include "rules/passes/tidy.h"
#include "rules/passes/unit_scales.h"
#include "rules/size.h"

/* Tidying can leave a feature with one reader, and writing it there can give tidying more to do. */
enum { ROUNDS = 3 };
/* A feature whose operations nest deeper keeps its line, so that the text stays printable. */
enum { MAX_INLINED_DEPTH = 16 };
/* Writing features out multiplies their operations, and each test may double the paths. */
enum { MAX_EXPANDED_ASSIGNMENTS = 10, MAX_EXPANDED_CONDITIONS = 3, MAX_EXPANDED_OPERATIONS = 500 };

/* How the text uses a variable. */
typedef struct {
    int reads, assignments;
    int last_assignment; /* its position among the statements of the text, from 1 */
    int renamed;         /* its index in the new rules, or GT_NONE so far */
    bool can_be_reused;  /* whether it holds `definition` on every later line */
    gt_symbolic definition;
} variable_use;

typedef struct {
    const gt_rules *rules;
    gt_rules_builder builder;
    gt_arena *scratch;
    variable_use *uses;  /* [variable_count] */
    gt_symbolic *values; /* [variable_count]: what stands for each in the new rules */
    int position;
    int max_inlined_depth;
    /* [outputs]: bounds that serve every leaf, or NULL if the leaves return for themselves */
    gt_expression *shared_bounds;
    int *action_features; /* [outputs], with shared bounds */
} normalizer;

typedef struct {
    const gt_rules *rules;
    int depth;
} depth_survey;

static void survey_depth(void *context, gt_sum sum) {
    depth_survey *survey = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_operation *operation = gt_term_operation(survey->rules, survey->rules->terms[i]);
        const int depth = operation ? gt_operation_depth(survey->rules, operation) : 0;
        survey->depth = GT_MAX(survey->depth, depth);
    }
}

/* How much deeper any operation may nest and still be parsed. It may be negative. */
static int spare_depth(const gt_rules *rules) {
    depth_survey survey = {.rules = rules};
    gt_rules_visit_sums(rules, survey_depth, &survey);
    return GT_MAX_OPERATION_NESTING - survey.depth;
}

static void count_reads(void *context, gt_sum sum) {
    normalizer *pass = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = pass->rules->terms[i];
        if (term.variable >= 0 && term.weight != 0) {
            pass->uses[term.variable].reads++;
        }
    }
}

static void count_assignment(void *context, int index) {
    normalizer *pass = context;
    const gt_statement *statement = &pass->rules->statements[index];
    pass->position++;
    if (statement->kind == GT_ASSIGN) {
        pass->uses[statement->target].assignments++;
        pass->uses[statement->target].last_assignment = pass->position;
    }
}

/* Whether every path ends at the end of its list, so that a statement could follow them all. */
static bool returns_only_at_ends(const gt_rules *rules, int list) {
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        if (statement->next == GT_NONE) {
            return statement->kind == GT_RETURN ||
                   (returns_only_at_ends(rules, statement->then) &&
                    returns_only_at_ends(rules, statement->otherwise));
        }
        if (gt_statement_can_return(rules, statement)) {
            return false;
        }
    }
    return false;
}

typedef struct {
    const gt_rules *rules;
    gt_expression *bounds; /* [outputs]: of the last leaf that is no constant there */
    int clipped_leaves;
    bool is_second_look, bounds_differ;
} bound_survey;

static void survey_bounds(void *context, int index) {
    bound_survey *survey = context;
    const gt_rules *rules = survey->rules;
    const gt_statement *statement = &rules->statements[index];
    bool is_clipped = false;
    for (int k = 0; statement->kind == GT_RETURN && k < rules->outputs; k++) {
        const gt_expression *expression = gt_leaf_expression(rules, &statement->leaf, k);
        gt_expression *shared = &survey->bounds[k];
        if (gt_sum_is_number(rules, expression->sum)) {
            const double value = gt_expression_value(rules, expression, NULL);
            survey->bounds_differ |=
                survey->is_second_look && (value < shared->low || value > shared->high);
        } else if (survey->is_second_look) {
            survey->bounds_differ |=
                expression->low != shared->low || expression->high != shared->high;
            is_clipped |= isfinite(expression->low) || isfinite(expression->high);
        } else {
            *shared = *expression;
        }
    }
    survey->clipped_leaves += is_clipped ? 1 : 0;
}

static gt_expression *find_shared_bounds(const gt_rules *rules, gt_arena *arena) {
    if (rules->leaf_kind != GT_RETURNS_EXPRESSIONS || !returns_only_at_ends(rules, rules->first)) {
        return NULL;
    }
    bound_survey survey = {.rules = rules, .bounds = GT_NEW(arena, gt_expression, rules->outputs)};
    if (!survey.bounds) {
        return NULL;
    }
    for (int k = 0; k < rules->outputs; k++) {
        survey.bounds[k] = (gt_expression){.low = -INFINITY, .high = INFINITY};
    }
    gt_rules_visit(rules, rules->first, survey_bounds, &survey);
    survey.is_second_look = true;
    gt_rules_visit(rules, rules->first, survey_bounds, &survey);
    return survey.clipped_leaves > 1 && !survey.bounds_differ ? survey.bounds : NULL;
}

/* Whether nothing that the sum reads is assigned from this statement on. */
static bool is_settled(const normalizer *pass, gt_sum sum) {
    for (int variable = 0; variable < pass->rules->variable_count; variable++) {
        if (pass->uses[variable].last_assignment >= pass->position &&
            gt_sum_reads(pass->rules, sum, variable)) {
            return false;
        }
    }
    return true;
}

static int find_copy(const normalizer *pass, gt_symbolic value) {
    for (int variable = 0; variable < pass->rules->variable_count; variable++) {
        const variable_use *use = &pass->uses[variable];
        if (use->can_be_reused && gt_symbolic_compare(use->definition, value) == 0) {
            return variable;
        }
    }
    return GT_NONE;
}

static void rebuild_assignment(normalizer *pass, const gt_statement *statement, bool is_in_branch) {
    const gt_rules *rules = pass->rules;
    const int target = statement->target;
    variable_use *use = &pass->uses[target];
    const gt_symbolic value =
        gt_symbolic_read(rules, statement->value, pass->values, pass->scratch);
    if (target >= rules->inputs && use->assignments == 1 && is_settled(pass, statement->value)) {
        const bool is_read_once = gt_is_numbered_name(rules->names[target]) && use->reads <= 1 &&
                                  gt_symbolic_depth(value) <= pass->max_inlined_depth;
        const bool is_short =
            value.count == 0 || (value.count == 1 && value.terms[0].variable != GT_OPERATION);
        const int copied = find_copy(pass, value);
        if (copied != GT_NONE || is_short || is_read_once) {
            pass->values[target] = copied != GT_NONE ? pass->values[copied] : value;
            return;
        }
        use->can_be_reused = !is_in_branch;
        use->definition = value;
    }
    if (use->renamed == GT_NONE) {
        const char *name = gt_arena_copy(pass->builder.arena, rules->names[target]);
        use->renamed = gt_builder_feature(&pass->builder, name);
        pass->values[target] = gt_symbolic_variable(use->renamed, pass->scratch);
    }
    gt_builder_assign(&pass->builder, use->renamed, gt_symbolic_write(value, &pass->builder));
}

static void rebuild_condition(normalizer *pass, const gt_condition *condition) {
    gt_symbolic margin = gt_symbolic_margin(pass->rules, condition, pass->values, pass->scratch);
    gt_comparison comparison = condition->comparison;
    if (gt_comparison_is_less(comparison)) {
        comparison = gt_comparison_mirror(comparison);
    }
    if (margin.count > 0 && margin.terms[0].weight < 0) {
        margin = gt_symbolic_scale(margin, -1, pass->scratch);
        comparison = gt_comparison_mirror(comparison);
    }
    const gt_symbolic threshold = gt_symbolic_number(-margin.constant);
    margin.constant = 0;
    const gt_sum left = gt_symbolic_write(margin, &pass->builder);
    const gt_sum right = gt_symbolic_write(threshold, &pass->builder);
    gt_builder_condition(&pass->builder, left, comparison, right);
    gt_builder_level(&pass->builder, condition->level);
}

static void rebuild_continuous_leaf(normalizer *pass, const gt_leaf *leaf) {
    gt_rules_builder *builder = &pass->builder;
    for (int k = 0; k < pass->rules->outputs; k++) {
        gt_expression expression = *gt_leaf_expression(pass->rules, leaf, k);
        gt_symbolic value =
            gt_symbolic_read(pass->rules, expression.sum, pass->values, pass->scratch);
        if (value.count == 0) {
            value.constant = gt_clamp(value.constant, expression.low, expression.high);
        }
        expression.sum = gt_symbolic_write(value, builder);
        if (pass->shared_bounds) {
            gt_builder_assign(builder, pass->action_features[k], expression.sum);
        } else {
            gt_builder_expression(builder, expression);
        }
    }
    if (!pass->shared_bounds) {
        gt_builder_return_values(builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
    }
}

static void rebuild_list(normalizer *pass, int list, bool is_in_branch) {
    const gt_rules *rules = pass->rules;
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        pass->position++;
        if (statement->kind == GT_ASSIGN) {
            rebuild_assignment(pass, statement, is_in_branch);
        } else if (statement->kind == GT_IF) {
            for (int i = 0; i < statement->condition_count; i++) {
                rebuild_condition(pass, gt_statement_condition(rules, statement, i));
            }
            const int test = gt_builder_if(&pass->builder);
            rebuild_list(pass, statement->then, true);
            gt_builder_else(&pass->builder, test);
            rebuild_list(pass, statement->otherwise, true);
            gt_builder_end_if(&pass->builder, test);
        } else if (rules->leaf_kind == GT_RETURNS_ACTION) {
            gt_builder_copy_action(&pass->builder, rules, &statement->leaf);
        } else {
            rebuild_continuous_leaf(pass, &statement->leaf);
        }
    }
}

static void declare_variables(normalizer *pass) {
    const gt_rules *rules = pass->rules;
    gt_rules_builder *builder = &pass->builder;
    for (int variable = 0; variable < rules->variable_count; variable++) {
        pass->uses[variable].renamed = GT_NONE;
        if (variable < rules->inputs) {
            gt_builder_argument(builder, gt_arena_copy(builder->arena, rules->names[variable]));
            pass->uses[variable].renamed = variable;
            pass->values[variable] = gt_symbolic_variable(variable, pass->scratch);
        }
    }
    for (int k = 0; pass->shared_bounds && k < rules->outputs; k++) {
        pass->action_features[k] = gt_builder_numbered_feature(builder, rules);
    }
}

static void return_action_features(normalizer *pass) {
    for (int k = 0; k < pass->rules->outputs; k++) {
        gt_expression expression = pass->shared_bounds[k];
        gt_builder_term(&pass->builder, pass->action_features[k], 1);
        expression.sum = gt_builder_end_sum(&pass->builder);
        gt_builder_expression(&pass->builder, expression);
    }
    gt_builder_return_values(&pass->builder, GT_RETURNS_EXPRESSIONS, GT_NONE);
}

static gt_status rebuild(const gt_rules *rules, gt_arena *arena, gt_arena *scratch,
                         gt_rules **rebuilt, gt_error *error) {
    normalizer pass = {.rules = rules,
                       .builder = gt_builder_start(arena),
                       .scratch = scratch,
                       .uses = GT_NEW(scratch, variable_use, rules->variable_count),
                       .values = GT_NEW(scratch, gt_symbolic, rules->variable_count),
                       .max_inlined_depth = (int)gt_clamp(spare_depth(rules), 0, MAX_INLINED_DEPTH),
                       .shared_bounds = find_shared_bounds(rules, scratch),
                       .action_features = GT_NEW(scratch, int, rules->outputs)};
    GT_TRY(gt_arena_check(scratch, error));
    gt_rules_visit_sums(rules, count_reads, &pass);
    gt_rules_visit(rules, rules->first, count_assignment, &pass);
    pass.position = 0;

    if (rules->has_masks) {
        gt_builder_use_masks(&pass.builder, rules->action_start, rules->outputs);
    }
    declare_variables(&pass);
    rebuild_list(&pass, rules->first, false);
    if (pass.shared_bounds) {
        return_action_features(&pass);
    }
    GT_TRY(gt_arena_check(scratch, error));
    GT_TRY(gt_builder_finish(&pass.builder, rebuilt, error));
    (*rebuilt)->action_start = rules->action_start;
    (*rebuilt)->outputs = rules->outputs;
    return GT_OK;
}

static gt_status normalize(const gt_rules *rules, gt_arena *arena, gt_arena *scratch,
                           gt_rules **normal, gt_error *error) {
    for (int round = 1; round <= ROUNDS; round++) {
        GT_TRY(rebuild(rules, round == ROUNDS ? arena : scratch, scratch, normal, error));
        gt_rules_tidy(*normal);
        gt_rules_absorb_readers(*normal);
        GT_TRY(gt_rules_use_unit_scales(*normal, error));
        rules = *normal;
    }
    return GT_OK;
}

static bool is_worth_expanding(const gt_rules *rules) {
    const gt_size size = gt_rules_size(rules);
    for (int variable = rules->inputs; variable < rules->variable_count; variable++) {
        if (!gt_is_numbered_name(rules->names[variable])) {
            return false;
        }
    }
    return size.assignments > 0 && size.assignments <= MAX_EXPANDED_ASSIGNMENTS &&
           size.conditions <= MAX_EXPANDED_CONDITIONS &&
           gt_rules_count_expanded_operations(rules) <= MAX_EXPANDED_OPERATIONS;
}

static gt_status choose_form(const gt_rules *rules, gt_arena *arena, gt_arena *scratch,
                             gt_rules **normal, gt_error *error) {
    GT_TRY(normalize(rules, arena, scratch, normal, error));
    if (!is_worth_expanding(*normal)) {
        return GT_OK;
    }
    gt_rules *tree = NULL;
    GT_TRY(gt_rules_expand(*normal, scratch, &tree, error));
    GT_TRY(normalize(tree, scratch, scratch, &tree, error));
    const gt_size size = gt_rules_size(*normal);
    const gt_size tree_size = gt_rules_size(tree);
    if (gt_complexity(tree_size) < gt_complexity(size) && tree_size.conditions <= size.conditions &&
        tree_size.numbers <= size.numbers && spare_depth(tree) >= 0) {
        GT_TRY(normalize(tree, arena, scratch, normal, error));
    }
    return GT_OK;
}

gt_status gt_rules_normalize(const gt_rules *rules, gt_arena *arena, gt_rules **normal,
                             gt_error *error) {
    gt_arena scratch = {0};
    const gt_status status = choose_form(rules, arena, &scratch, normal, error);
    gt_arena_free(&scratch);
    return status;
}
