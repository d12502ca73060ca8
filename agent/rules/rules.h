/* A hard policy: a small program of linear conditions, features and returns. docs/rules.md has its
 * text. It holds exactly the printed numbers, and adds in the printed order. */
#ifndef GT_RULES_RULES_H
#define GT_RULES_RULES_H

#include "base/moments.h"
#include "policy/model.h"

enum { GT_NONE = -1, GT_CONSTANT = -1, GT_MAX_VARIABLES = 2 * GT_MAX_OBSERVATIONS };

/* A term with a weight of 0 is not there. */
typedef struct {
    int variable; /* an argument, a feature after them, or GT_CONSTANT */
    double weight;
} gt_term;

/* A run of terms. Its last is always a constant. */
typedef struct {
    int first, count;
} gt_sum;

#define GT_COMPARISONS "<|<=|>|>=|=="
typedef enum { GT_BELOW, GT_AT_MOST, GT_ABOVE, GT_AT_LEAST, GT_EQUAL } gt_comparison;

static inline bool gt_compare(double left, gt_comparison comparison, double right) {
    return left < right   ? comparison <= GT_AT_MOST
           : left > right ? comparison == GT_ABOVE || comparison == GT_AT_LEAST
                          : left == right && comparison != GT_BELOW && comparison != GT_ABOVE;
}

typedef struct {
    gt_sum left, right;
    gt_comparison comparison;
} gt_condition;

/* One number of a continuous action. A bound is infinite where the text has none. */
typedef struct {
    gt_sum sum;
    double low, high;
} gt_amount;

typedef enum { GT_IF, GT_ASSIGN, GT_RETURN } gt_statement_kind;

/* Statements form lists, which end with GT_NONE. */
typedef struct {
    gt_statement_kind kind;
    int next;
    int line;
    int condition, conditions; /* if: the first, and how many `and` joins */
    int then, otherwise;       /* if: lists */
    int target;                /* assign */
    /* assign; or what recurrent rules return, as constants: the probabilities, or one amount */
    gt_sum value;
    int action; /* return: as the task numbers it, or the next state */
    int amount; /* return: the first of a continuous action's */
} gt_statement;

/* The arrays may hold parts that no list reaches any more. Recurrent rules have a memory of 1,
 * which is their first argument. */
typedef struct {
    gt_policy policy;
    int action_start;
    int first; /* statement */
    int variable_count, statement_count, condition_count, term_count;
    const char **names; /* of the variables */
    gt_statement *statements;
    gt_condition *conditions;
    gt_term *terms;
    gt_amount *amounts; /* NULL unless its actions are continuous; clones share them */
} gt_rules;

extern const gt_policy_class gt_rules_class;

/* For a walk along every way through rules: the statements to go on with where a list ends. */
typedef struct gt_continuation {
    int list;
    const struct gt_continuation *after;
} gt_continuation;

/* `list`, or if that has ended, the first of `*after` that has not. */
static inline int gt_continuation_resume(int list, const gt_continuation **after) {
    for (; list == GT_NONE && *after; *after = (*after)->after) {
        list = (*after)->list;
    }
    return list;
}

static inline gt_term *gt_sum_constant(const gt_rules *rules, gt_sum sum) {
    return &rules->terms[sum.first + sum.count - 1];
}

bool gt_sum_is_number(const gt_rules *rules, gt_sum sum);

/* The one term with a variable, or NULL if there are none or several. */
gt_term *gt_sum_only_variable(const gt_rules *rules, gt_sum sum);

/* What the rules met on some states. It starts as zeros. */
typedef struct {
    double *visits;     /* [statements] */
    double *passes;     /* [statements]: how often an `if` held */
    gt_moments *inputs; /* [terms]: a term's variable; for a sum's last, the whole sum */
} gt_profile;

gt_status gt_profile_init(gt_profile *profile, const gt_rules *rules, gt_arena *arena,
                          gt_error *error);

/* values: [variable_count] */
double gt_sum_value(const gt_rules *rules, gt_sum sum, const double *values);

/* The return that is reached. values: [variable_count], which start with the arguments */
const gt_statement *gt_rules_run(const gt_rules *rules, double *values, gt_profile *profile);

/* Writes the action for one observation. `profile` may be NULL. action: [action width] */
void gt_rules_act(const gt_rules *rules, const float *observation, gt_profile *profile,
                  float *action);

typedef struct {
    int conditions; /* comparisons */
    int oblique;    /* those that are not one name against one number */
    int numbers;    /* coefficients and constants that are not 0, apart from a lone name's 1 */
} gt_size;

gt_size gt_rules_size(const gt_rules *rules);

/* Calls `visit` on every statement that `list` reaches, parents first. */
void gt_rules_visit(const gt_rules *rules, int list, void (*visit)(void *context, int statement),
                    void *context);

/* The sums of a statement, numbered from 0. False past the last. */
bool gt_statement_sum(const gt_rules *rules, int statement, int index, gt_sum *sum);

/* read: [variable_count], set to whether any statement reads each */
void gt_rules_find_reads(const gt_rules *rules, bool *read);

/* Whether every way through the list returns. */
bool gt_rules_always_return(const gt_rules *rules, int list);

/* A copy that shares the names. NULL if the arena fails. */
gt_rules *gt_rules_clone(const gt_rules *rules, gt_arena *arena);
/* Between clones of one another. */
void gt_rules_assign(gt_rules *to, const gt_rules *from);

/* Takes the actions of `spaces`, or refuses if the rules return another. `name` says whose they
 * are. With NULL for `spaces`, takes the range of those that the rules return. */
gt_status gt_rules_bind(gt_rules *rules, const gt_spaces *spaces, const char *name,
                        gt_error *error);

/* rules_parse.c. Errors read `where:line:column: ...`. */
gt_status gt_rules_parse(const char *text, const char *where, gt_arena *arena, gt_rules **rules,
                         gt_error *error);

/* rules_print.c */
typedef struct {
    const gt_rules *rules;
    const gt_spaces *spaces; /* for the actions' names; may be NULL */
    const char *const *names;
    bool as_c;
    gt_text *text;
} gt_printer;

void gt_print_sum(const gt_printer *printer, gt_sum sum);
/* Without its bounds if `bare`. */
void gt_print_amount(const gt_printer *printer, const gt_amount *amount, bool bare);
void gt_print_test(const gt_printer *printer, const gt_statement *statement);
void gt_print_list(const gt_printer *printer, int list, int indent);
/* The line `def policy(...):`. */
void gt_print_def(gt_text *text, const char *const *arguments, int count);
/* From `def` on. */
void gt_rules_print(const gt_rules *rules, const gt_spaces *spaces, gt_text *text);

/* rules_header.c */
void gt_rules_print_header(const gt_model *model, gt_text *text);
/* arguments: [input_count], identifiers */
void gt_header_print_schema(const gt_schema *schema, const char *const *arguments, gt_text *text);
/* What follows "# key" in the first comment above `def` that starts so, or NULL. */
char *gt_header_value(const char *text, const char *key, gt_arena *arena);
/* The column that a comment names for an argument, or NULL. */
char *gt_header_column(const char *text, const char *argument, gt_arena *arena);
/* Whether the rules are for a table of visits. */
bool gt_rules_read_visits(const char *text, const gt_rules *rules);
gt_status gt_header_schema(const char *text, const gt_rules *rules, gt_arena *arena,
                           gt_schema *schema, gt_error *error);

/* rules_states.c. A comment on how each state but 0 is reached. */
void gt_rules_describe_states(const gt_rules *rules, gt_text *text);

/* rules_file.c */
gt_status gt_rules_load(const char *path, gt_model **model, gt_error *error);
gt_status gt_rules_from_json(const json_t *object, const gt_spaces *spaces, gt_arena *arena,
                             gt_policy **policy, gt_error *error);
json_t *gt_rules_to_json(const gt_policy *policy);
/* Printing keeps the statements' order, so a copy can name the file's own lines in messages. */
void gt_rules_take_lines(gt_rules *copy, const gt_rules *rules);
/* A model with the task, the spaces and the schema of `like`. */
gt_status gt_rules_to_model(const gt_rules *rules, const gt_model *like, gt_model **model,
                            gt_error *error);
gt_status gt_rules_text_to_model(const gt_text *text, const gt_model *like, gt_model **model,
                                 gt_error *error);

/* transcribe.c. The names of a cascade's inputs, then of its features. NULL if the arena fails. */
const char *const *gt_cascade_variables(const gt_model *model, gt_arena *arena);
/* The hard reading of a model that holds a cascade, in the task's own units. */
gt_status gt_rules_transcribe(const gt_model *model, gt_arena *arena, gt_rules **rules,
                              gt_error *error);
/* sizes: [gates], by which each condition's sides are multiplied to give its gate's logit */
gt_status gt_rules_transcribe_sized(const gt_model *model, gt_arena *arena, gt_rules **rules,
                                    double *sizes, gt_error *error);

#endif
