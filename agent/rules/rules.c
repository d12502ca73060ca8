#include "rules/rules.h"

#include <string.h>

bool gt_statement_sum(const gt_rules *rules, int statement, int index, gt_sum *sum) {
    const gt_statement *owner = &rules->statements[statement];
    if (owner->kind == GT_IF && index < 2 * owner->condition_count) {
        const gt_condition *condition = gt_statement_condition(rules, owner, index / 2);
        *sum = index % 2 == 0 ? condition->left : condition->right;
        return true;
    }
    if (owner->kind == GT_ASSIGN && index == 0) {
        *sum = owner->value;
        return true;
    }
    const int expressions = rules->leaf_kind == GT_RETURNS_EXPRESSIONS ? rules->outputs : 0;
    if (owner->kind == GT_RETURN && index < expressions) {
        *sum = gt_leaf_expression(rules, &owner->leaf, index)->sum;
        return true;
    }
    if (owner->kind == GT_RETURN && rules->start && index < expressions + rules->memory) {
        *sum = gt_leaf_update(rules, &owner->leaf, index - expressions);
        return true;
    }
    return false;
}

void gt_rules_visit(const gt_rules *rules, int list, void (*visit)(void *context, int statement),
                    void *context) {
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        visit(context, index);
        if (rules->statements[index].kind == GT_IF) {
            gt_rules_visit(rules, rules->statements[index].then, visit, context);
            gt_rules_visit(rules, rules->statements[index].otherwise, visit, context);
        }
    }
}

typedef struct {
    const gt_rules *rules;
    gt_sum_visitor visit;
    void *context;
} sum_walk;

static void visit_sums_of(void *context, int statement) {
    const sum_walk *walk = context;
    gt_sum sum;
    for (int index = 0; gt_statement_sum(walk->rules, statement, index, &sum); index++) {
        gt_sum_visit(walk->rules, sum, walk->visit, walk->context);
    }
}

void gt_rules_visit_sums(const gt_rules *rules, gt_sum_visitor visit, void *context) {
    sum_walk walk = {.rules = rules, .visit = visit, .context = context};
    gt_rules_visit(rules, rules->first, visit_sums_of, &walk);
}

typedef struct {
    const gt_rules *rules;
    bool *is_found;
} term_search;

static void mark_reads(void *context, gt_sum sum) {
    const term_search *search = context;
    for (int i = 0; i < sum.count; i++) {
        const gt_term term = search->rules->terms[sum.first + i];
        if (term.weight != 0 && term.variable >= 0) {
            search->is_found[term.variable] = true;
        }
    }
}

void gt_rules_find_reads(const gt_rules *rules, bool *is_read) {
    memset(is_read, 0, (size_t)rules->variable_count * sizeof *is_read);
    gt_rules_visit_sums(rules, mark_reads, &(term_search){.rules = rules, .is_found = is_read});
}

typedef struct {
    const gt_rules *rules;
    int variable, count;
} use_counter;

static void count_reads(void *context, gt_sum sum) {
    use_counter *counter = context;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_term term = counter->rules->terms[i];
        if (term.weight != 0 && term.variable == counter->variable) {
            counter->count++;
        }
    }
}

int gt_rules_count_reads(const gt_rules *rules, int variable) {
    use_counter counter = {.rules = rules, .variable = variable};
    gt_rules_visit_sums(rules, count_reads, &counter);
    return counter.count;
}

static void count_assignment(void *context, int index) {
    use_counter *counter = context;
    const gt_statement *statement = &counter->rules->statements[index];
    if (statement->kind == GT_ASSIGN && statement->target == counter->variable) {
        counter->count++;
    }
}

int gt_rules_count_assignments(const gt_rules *rules, int variable) {
    use_counter counter = {.rules = rules, .variable = variable};
    gt_rules_visit(rules, rules->first, count_assignment, &counter);
    return counter.count;
}

static void mark_operators(void *context, gt_sum sum) {
    const term_search *search = context;
    const gt_rules *rules = search->rules;
    for (int i = 0; i < sum.count; i++) {
        const gt_operation *operation = gt_term_operation(rules, rules->terms[sum.first + i]);
        if (operation) {
            search->is_found[operation->kind] = true;
        }
    }
}

bool gt_rules_find_operators(const gt_rules *rules, bool *is_used) {
    memset(is_used, 0, GT_OPERATOR_COUNT * sizeof *is_used);
    gt_rules_visit_sums(rules, mark_operators, &(term_search){.rules = rules, .is_found = is_used});
    return memchr(is_used, true, GT_OPERATOR_COUNT) != NULL;
}

typedef struct {
    const gt_rules *rules;
    bool is_plain;
} test_search;

static void check_test(void *context, int index) {
    test_search *search = context;
    const gt_statement *test = &search->rules->statements[index];
    for (int i = 0; i < test->condition_count; i++) {
        const gt_condition *condition = gt_statement_condition(search->rules, test, i);
        if (condition->comparison == GT_UNEQUAL || (i > 0 && gt_level_is_or(condition->level)) ||
            gt_condition_continues_chain(search->rules, test, i)) {
            search->is_plain = false;
        }
    }
}

bool gt_rules_are_plain(const gt_rules *rules) {
    bool is_used[GT_OPERATOR_COUNT];
    test_search search = {.rules = rules, .is_plain = !gt_rules_find_operators(rules, is_used)};
    gt_rules_visit(rules, rules->first, check_test, &search);
    return search.is_plain;
}

static void mark_raising_operators(void *context, gt_sum sum) {
    const term_search *search = context;
    const gt_rules *rules = search->rules;
    for (int i = 0; i < sum.count; i++) {
        const gt_operation *operation = gt_term_operation(rules, rules->terms[sum.first + i]);
        if (operation && gt_operation_can_raise(rules, operation)) {
            search->is_found[operation->kind] = true;
        }
    }
}

bool gt_rules_find_raising_operators(const gt_rules *rules, bool *can_raise) {
    memset(can_raise, 0, GT_OPERATOR_COUNT * sizeof *can_raise);
    gt_rules_visit_sums(rules, mark_raising_operators,
                        &(term_search){.rules = rules, .is_found = can_raise});
    return memchr(can_raise, true, GT_OPERATOR_COUNT) != NULL;
}

bool gt_rules_can_raise(const gt_rules *rules) {
    bool can_raise[GT_OPERATOR_COUNT];
    return rules->operation_count > 0 && gt_rules_find_raising_operators(rules, can_raise);
}

static void mark_limited_domain(void *context, gt_sum sum) {
    const term_search *search = context;
    const gt_rules *rules = search->rules;
    for (int i = sum.first; i < sum.first + sum.count; i++) {
        const gt_operation *operation = gt_term_operation(rules, rules->terms[i]);
        if (operation && gt_operation_can_raise(rules, operation) &&
            (operation->kind == GT_OP_SQRT || operation->kind == GT_OP_DIVIDE ||
             operation->exponent < 0)) {
            *search->is_found = true;
        }
    }
}

bool gt_rules_have_limited_domain(const gt_rules *rules) {
    bool is_limited = false;
    gt_rules_visit_sums(rules, mark_limited_domain,
                        &(term_search){.rules = rules, .is_found = &is_limited});
    return is_limited;
}

bool gt_rules_have_name(const gt_rules *rules, const char *name) {
    for (int variable = 0; variable < rules->variable_count; variable++) {
        if (strcmp(rules->names[variable], name) == 0) {
            return true;
        }
    }
    return false;
}

bool gt_is_numbered_name(const char *name) {
    return name[0] == 'f' && name[1] != '\0' && name[1 + strspn(name + 1, "0123456789")] == '\0';
}

bool gt_statement_always_returns(const gt_rules *rules, const gt_statement *statement) {
    return statement->kind == GT_RETURN || (gt_rules_always_return(rules, statement->then) &&
                                            gt_rules_always_return(rules, statement->otherwise));
}

bool gt_rules_always_return(const gt_rules *rules, int list) {
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        if (gt_statement_always_returns(rules, &rules->statements[index])) {
            return true;
        }
    }
    return false;
}

static bool list_can_return(const gt_rules *rules, int list) {
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        if (gt_statement_can_return(rules, &rules->statements[index])) {
            return true;
        }
    }
    return false;
}

bool gt_statement_can_return(const gt_rules *rules, const gt_statement *statement) {
    return statement->kind == GT_RETURN || list_can_return(rules, statement->then) ||
           list_can_return(rules, statement->otherwise);
}

bool gt_list_assigns(const gt_rules *rules, int list, int variable) {
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        if ((statement->kind == GT_ASSIGN && statement->target == variable) ||
            gt_list_assigns(rules, statement->then, variable) ||
            gt_list_assigns(rules, statement->otherwise, variable)) {
            return true;
        }
    }
    return false;
}

bool gt_list_changes_sum(const gt_rules *rules, int list, gt_sum sum) {
    for (int index = list; index != GT_NONE; index = rules->statements[index].next) {
        const gt_statement *statement = &rules->statements[index];
        if ((statement->kind == GT_ASSIGN && gt_sum_reads(rules, sum, statement->target)) ||
            gt_list_changes_sum(rules, statement->then, sum) ||
            gt_list_changes_sum(rules, statement->otherwise, sum)) {
            return true;
        }
    }
    return false;
}

void gt_rules_splice(gt_rules *rules, int *link, int list) {
    const int after = rules->statements[*link].next;
    *link = list;
    while (*link != GT_NONE) {
        link = &rules->statements[*link].next;
    }
    *link = after;
}

bool gt_list_is_elif(const gt_rules *rules, int list) {
    return list != GT_NONE && rules->statements[list].kind == GT_IF &&
           rules->statements[list].next == GT_NONE;
}

gt_rules *gt_rules_clone(const gt_rules *rules, gt_arena *arena) {
    gt_rules *clone = GT_NEW(arena, gt_rules, 1);
    gt_statement *statements = GT_NEW(arena, gt_statement, rules->statement_count);
    gt_condition *conditions = GT_NEW(arena, gt_condition, rules->condition_count);
    gt_term *terms = GT_NEW(arena, gt_term, rules->term_count);
    gt_operation *operations = GT_NEW(arena, gt_operation, rules->operation_count);
    int *fallbacks = GT_NEW(arena, int, rules->fallback_count);
    if (arena->failed) {
        return NULL;
    }
    *clone = *rules;
    clone->statements = statements;
    clone->conditions = conditions;
    clone->terms = terms;
    clone->operations = operations;
    clone->shares = NULL;
    clone->support = NULL;
    clone->fallbacks = fallbacks;
    gt_rules_assign(clone, rules);
    return clone;
}

void gt_rules_assign(gt_rules *to, const gt_rules *from) {
    to->first = from->first;
    memcpy(to->statements, from->statements, (size_t)from->statement_count * sizeof(gt_statement));
    memcpy(to->conditions, from->conditions, (size_t)from->condition_count * sizeof(gt_condition));
    memcpy(to->terms, from->terms, (size_t)from->term_count * sizeof(gt_term));
    memcpy(to->operations, from->operations, (size_t)from->operation_count * sizeof(gt_operation));
    memcpy(to->fallbacks, from->fallbacks, (size_t)from->fallback_count * sizeof(int));
}

void gt_rules_take_lines(gt_rules *copy, const gt_rules *rules) {
    for (int index = 0; index < GT_MIN(copy->statement_count, rules->statement_count); index++) {
        copy->statements[index].line = rules->statements[index].line;
    }
}

void gt_rules_reorder(gt_rules *rules, const int *order) {
    const int arguments = gt_rules_argument_count(rules);
    const char *names[GT_MAX_VARIABLES];
    int new_place[GT_MAX_VARIABLES] = {0};
    for (int i = 0; i < arguments; i++) {
        const int from = i < rules->memory ? i : rules->memory + order[i - rules->memory];
        names[i] = rules->names[from];
        new_place[from] = i;
    }
    memcpy(rules->names, names, (size_t)arguments * sizeof *names);
    for (int i = 0; i < rules->term_count; i++) {
        gt_term *term = &rules->terms[i];
        if (term->variable >= 0 && term->variable < arguments) {
            term->variable = new_place[term->variable];
        }
    }
    for (int i = 0; i < rules->statement_count; i++) {
        gt_statement *statement = &rules->statements[i];
        if (statement->kind == GT_ASSIGN && statement->target < arguments) {
            statement->target = new_place[statement->target];
        }
    }
}
