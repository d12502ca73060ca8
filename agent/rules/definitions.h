/* Definitions: named features that are computed from the observation alone, as --define gives them.
 * A learner takes them for further inputs, after the observation's. Inputs, spaces and rules that
 * include them are called wide. */
#ifndef GT_RULES_DEFINITIONS_H
#define GT_RULES_DEFINITIONS_H

#include "rules/builder.h"
#include "rules/lanes.h"

/* They only grow, so a copy of the struct is a snapshot. All zeros is no definitions. */
typedef struct {
    int inputs; /* the numbers in an observation */
    int count;
    /* Its arguments are the observation, and its statement i assigns variable inputs + i. */
    gt_rules_builder builder;
} gt_definitions;

/* Starts with none. names: [inputs], the identifiers by which definitions read the observation */
gt_definitions gt_definitions_start(const char *const *names, int inputs, gt_arena *arena);

static inline const gt_rules *gt_definitions_rules(const gt_definitions *definitions) {
    return &definitions->builder.rules;
}

static inline const char *gt_definition_name(const gt_definitions *definitions, int index) {
    return definitions->builder.rules.names[definitions->inputs + index];
}

static inline gt_sum gt_definition_value(const gt_definitions *definitions, int index) {
    return definitions->builder.rules.statements[index].value;
}

/* Adds one, whose value was made with their builder, and returns its variable. */
int gt_definitions_add(gt_definitions *definitions, const char *name, gt_sum value);

/* Adds one from `NAME = EXPRESSION`, unless it is there already. Errors read
 * `where:line:column: cause`. */
gt_status gt_definitions_parse(gt_definitions *definitions, const char *text, const char *where,
                               gt_error *error);

/* Adds all those of `from`, which read the same observation, perhaps by other names. */
gt_status gt_definitions_append(gt_definitions *definitions, const gt_definitions *from,
                                gt_error *error);

/* Adds `NAME = EXPRESSION`. names: [inputs + count], or NULL for their own */
void gt_definition_print(const gt_definitions *definitions, int index, const char *const *names,
                         bool as_c, gt_text *text);

/* Fills in the values after the observation. Returns the first definition that is not finite as a
 * float32, or GT_NONE.   values: [inputs + count] */
int gt_definitions_compute(const gt_definitions *definitions, double *values);

/* The same for an observation in each lane, which is much quicker. Returns whether all the values
 * are finite as float32.   values: [inputs + count] */
bool gt_definitions_compute_lanes(const gt_definitions *definitions, gt_lane_row *values);

/* Refuses an observation for which that definition is not finite.   values: [inputs + count] */
gt_status gt_definition_refuse(const gt_definitions *definitions, int index, const double *values,
                               gt_error *error);

/* The spaces with the definitions as their last observations. Check the arena afterwards. */
gt_spaces gt_definitions_widen_spaces(const gt_definitions *definitions, const gt_spaces *spaces,
                                      gt_arena *arena);

/* The same rules, which have no memory, with an argument for each definition that they never read.
 * Returns NULL if the arena fails. */
gt_rules *gt_definitions_widen_rules(const gt_definitions *definitions, const gt_rules *rules,
                                     gt_arena *arena);

/* Turns wide rules into rules of the observation, which first assign the definitions that they
 * use. Statements and conditions keep their indices. Returns NULL if the arena fails. */
gt_rules *gt_definitions_narrow_rules(const gt_definitions *definitions, const gt_rules *wide,
                                      gt_arena *arena);

#endif
