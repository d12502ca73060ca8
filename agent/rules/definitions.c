#include "rules/definitions.h"

#include "rules/evaluate.h"
#include "rules/print.h"

#include <float.h>
#include <string.h>

gt_definitions gt_definitions_start(const char *const *names, int inputs, gt_arena *arena) {
    gt_definitions definitions = {.inputs = inputs, .builder = gt_builder_start(arena)};
    for (int i = 0; i < inputs; i++) {
        gt_builder_argument(&definitions.builder, gt_arena_copy(arena, names[i]));
    }
    definitions.builder.rules.inputs = inputs;
    return definitions;
}

int gt_definitions_add(gt_definitions *definitions, const char *name, gt_sum value) {
    gt_rules_builder *builder = &definitions->builder;
    const int variable = gt_builder_feature(builder, name);
    gt_builder_assign(builder, variable, value);
    definitions->count = builder->rules.statement_count;
    return variable;
}

void gt_definition_print(const gt_definitions *definitions, int index, const char *const *names,
                         bool as_c, gt_text *text) {
    const gt_rules *rules = gt_definitions_rules(definitions);
    const gt_printer printer = {
        .rules = rules, .names = names ? names : rules->names, .as_c = as_c, .text = text};
    gt_text_add(text, "%s = ", printer.names[definitions->inputs + index]);
    gt_print_sum(&printer, gt_definition_value(definitions, index));
}

int gt_definitions_compute(const gt_definitions *definitions, double *values) {
    int undefined = GT_NONE;
    for (int i = 0; i < definitions->count; i++) {
        const double value = gt_sum_value_or_nan(gt_definitions_rules(definitions),
                                                 gt_definition_value(definitions, i), values);
        values[definitions->inputs + i] = value;
        if (!(fabs(value) <= FLT_MAX) && undefined == GT_NONE) {
            undefined = i;
        }
    }
    return undefined;
}

typedef struct {
    const gt_rules *rules;
    gt_lane_row *values;
    bool is_undefined;
} lanes_run;

static void add_up_lanes(lanes_run *run, gt_sum sum, double *restrict total);

static void operate_lanes(lanes_run *run, const gt_operation *operation, double *restrict result) {
    gt_lane_row second;
    add_up_lanes(run, operation->operands[0], result);
    const bool is_binary = gt_operation_arity(operation) == 2;
    if (is_binary) {
        add_up_lanes(run, operation->operands[1], second);
    }
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        result[lane] =
            gt_operator_apply(operation->kind, result[lane],
                              is_binary ? second[lane] : operation->exponent, &run->is_undefined);
    }
}

/* It adds as gt_sum_value() does, down to the sign of a zero. */
static void add_up_lanes(lanes_run *run, gt_sum sum, double *restrict total) {
    for (int lane = 0; lane < GT_RULE_LANES; lane++) {
        total[lane] = sum.count == 1 ? 0.0 : -0.0;
    }
    for (int index = sum.first; index < sum.first + sum.count; index++) {
        const gt_term term = run->rules->terms[index];
        if (term.weight == 0) {
            continue;
        }
        gt_lane_row computed;
        const double *factor = computed;
        if (term.variable == GT_OPERATION) {
            operate_lanes(run, gt_term_operation(run->rules, term), computed);
        } else if (term.variable == GT_CONSTANT) {
            for (int lane = 0; lane < GT_RULE_LANES; lane++) {
                computed[lane] = 1;
            }
        } else {
            factor = run->values[term.variable];
        }
        for (int lane = 0; lane < GT_RULE_LANES; lane++) {
            total[lane] += term.weight * factor[lane];
        }
    }
}

bool gt_definitions_compute_lanes(const gt_definitions *definitions, gt_lane_row *values) {
    lanes_run run = {.rules = gt_definitions_rules(definitions), .values = values};
    int finite = 0;
    for (int i = 0; i < definitions->count; i++) {
        double *row = values[definitions->inputs + i];
        add_up_lanes(&run, gt_definition_value(definitions, i), row);
        for (int lane = 0; lane < GT_RULE_LANES; lane++) {
            finite += fabs(row[lane]) <= FLT_MAX ? 1 : 0;
        }
    }
    return !run.is_undefined && finite == definitions->count * GT_RULE_LANES;
}

gt_status gt_definition_refuse(const gt_definitions *definitions, int index, const double *values,
                               gt_error *error) {
    const gt_rules *rules = gt_definitions_rules(definitions);
    gt_text text = {0};
    gt_definition_print(definitions, index, NULL, false, &text);
    gt_text_add(&text, " has no finite value");
    const char *separator = " where";
    for (int variable = 0; variable < definitions->inputs + index; variable++) {
        if (gt_sum_reads(rules, gt_definition_value(definitions, index), variable)) {
            gt_text_add(&text, "%s %s is %g", separator, rules->names[variable], values[variable]);
            separator = " and";
        }
    }
    gt_status status = gt_text_check(&text, error);
    if (status == GT_OK) {
        status = GT_REFUSE(error,
                           "the feature %s; define it for every state, as sqrt(max(x, 0)) and "
                           "1 / (abs(x) + 0.01) are",
                           text.data);
    }
    gt_text_free(&text);
    return status;
}

/* An array of both runs of items, or NULL if the arena fails. With NULL for `second`, its items
 * are zeros. */
static void *concatenate(gt_arena *arena, const void *first, int first_count, const void *second,
                         int second_count, size_t size) {
    char *both = gt_arena_alloc(arena, (size_t)first_count + (size_t)second_count, size);
    if (both && first_count > 0) {
        memcpy(both, first, (size_t)first_count * size);
    }
    if (both && second && second_count > 0) {
        memcpy(&both[(size_t)first_count * size], second, (size_t)second_count * size);
    }
    return both;
}

gt_spaces gt_definitions_widen_spaces(const gt_definitions *definitions, const gt_spaces *spaces,
                                      gt_arena *arena) {
    if (definitions->count == 0) {
        return *spaces;
    }
    const char *const *names = &gt_definitions_rules(definitions)->names[definitions->inputs];
    return gt_spaces_add_observations(spaces, names, definitions->count, arena);
}

static bool is_listed(const char *name, const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        if (names[i] && strcmp(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Gives a variable that has no name yet this one, with a number if another has it. */
static void name_variable(gt_rules *rules, int variable, const char *name, gt_arena *arena) {
    const char *unique = gt_arena_copy(arena, name);
    for (int number = 2; unique && is_listed(unique, rules->names, rules->variable_count);
         number++) {
        unique = gt_arena_format(arena, "%s_%d", name, number);
    }
    rules->names[variable] = unique;
}

gt_rules *gt_definitions_widen_rules(const gt_definitions *definitions, const gt_rules *rules,
                                     gt_arena *arena) {
    const int inputs = rules->inputs;
    const int count = definitions->count;
    gt_rules *wide = gt_rules_clone(rules, arena);
    const char **names = GT_NEW(arena, const char *, rules->variable_count + count);
    if (arena->failed) {
        return NULL;
    }
    for (int variable = 0; variable < rules->variable_count; variable++) {
        names[variable < inputs ? variable : variable + count] = rules->names[variable];
    }
    for (int i = 0; i < wide->term_count; i++) {
        if (wide->terms[i].variable >= inputs) {
            wide->terms[i].variable += count;
        }
    }
    for (int i = 0; i < wide->statement_count; i++) {
        if (wide->statements[i].kind == GT_ASSIGN && wide->statements[i].target >= inputs) {
            wide->statements[i].target += count;
        }
    }
    wide->names = names;
    wide->inputs += count;
    wide->variable_count += count;
    for (int i = 0; i < count; i++) {
        name_variable(wide, inputs + i, gt_definition_name(definitions, i), arena);
    }
    return arena->failed ? NULL : wide;
}

/* Copies the definitions' terms and operations behind those of the rules. */
static void append_sums(gt_rules *rules, const gt_rules *from, gt_arena *arena) {
    rules->terms = concatenate(arena, rules->terms, rules->term_count, from->terms,
                               from->term_count, sizeof(gt_term));
    rules->operations = concatenate(arena, rules->operations, rules->operation_count,
                                    from->operations, from->operation_count, sizeof(gt_operation));
    if (arena->failed) {
        return;
    }
    for (int i = 0; i < from->term_count; i++) {
        if (from->terms[i].variable == GT_OPERATION) {
            rules->terms[rules->term_count + i].operation += rules->operation_count;
        }
    }
    for (int i = 0; i < from->operation_count; i++) {
        for (int k = 0; k < gt_operation_arity(&from->operations[i]); k++) {
            rules->operations[rules->operation_count + i].operands[k].first += rules->term_count;
        }
    }
    rules->term_count += from->term_count;
    rules->operation_count += from->operation_count;
}

/* Sets is_used: [variable_count] to whether the rules read each variable, or a definition does
 * that they use. */
static void find_uses(const gt_definitions *definitions, const gt_rules *wide, bool *is_used) {
    gt_rules_find_reads(wide, is_used);
    for (int i = definitions->count - 1; i >= 0; i--) {
        for (int earlier = 0; is_used[definitions->inputs + i] && earlier < i; earlier++) {
            if (gt_sum_reads(gt_definitions_rules(definitions), gt_definition_value(definitions, i),
                             definitions->inputs + earlier)) {
                is_used[definitions->inputs + earlier] = true;
            }
        }
    }
}

/* A definition that is used keeps its name, and a feature of the rules gives way to it. */
static void name_narrow_variables(const gt_definitions *definitions, const gt_rules *wide,
                                  const bool *is_used, gt_rules *rules, gt_arena *arena) {
    const int inputs = definitions->inputs;
    rules->names = concatenate(arena, wide->names, inputs, NULL, wide->variable_count - inputs,
                               sizeof *rules->names);
    for (int i = 0; rules->names && i < definitions->count; i++) {
        if (is_used[inputs + i]) {
            name_variable(rules, inputs + i, gt_definition_name(definitions, i), arena);
        }
    }
    for (int variable = wide->variable_count - 1; rules->names && variable >= inputs; variable--) {
        if (!rules->names[variable]) {
            name_variable(rules, variable, wide->names[variable], arena);
        }
    }
}

gt_rules *gt_definitions_narrow_rules(const gt_definitions *definitions, const gt_rules *wide,
                                      gt_arena *arena) {
    gt_rules *rules = gt_rules_clone(wide, arena);
    if (!rules) {
        return NULL;
    }
    bool is_used[GT_MAX_VARIABLES];
    find_uses(definitions, wide, is_used);
    name_narrow_variables(definitions, wide, is_used, rules, arena);
    append_sums(rules, gt_definitions_rules(definitions), arena);
    rules->statements = concatenate(arena, wide->statements, wide->statement_count, NULL,
                                    definitions->count, sizeof(gt_statement));
    double *shares = NULL;
    if (wide->shares) {
        shares = concatenate(arena, wide->shares, wide->statement_count, NULL, definitions->count,
                             sizeof *shares);
    }
    if (arena->failed) {
        return NULL;
    }
    for (int i = definitions->count - 1; i >= 0; i--) {
        if (!is_used[definitions->inputs + i]) {
            continue;
        }
        gt_statement assignment = gt_definitions_rules(definitions)->statements[i];
        assignment.value.first += wide->term_count;
        assignment.next = rules->first;
        rules->first = rules->statement_count++;
        rules->statements[rules->first] = assignment;
        if (shares) {
            shares[rules->first] = 1;
        }
    }
    rules->inputs = definitions->inputs;
    rules->shares = shares;
    return rules;
}
