/* Lifting the operations that no tree has, such as products and sines, out of rules and into
 * definitions. */
#ifndef GT_RULES_PASSES_LIFT_H
#define GT_RULES_PASSES_LIFT_H

#include "rules/definitions.h"

/* Adds definitions, and makes wide rules that act as `rules` do, up to rounding, and that unfold.h
 * takes. With `lifts_kinks`, abs, min and max become definitions too. The rules have no memory.
 * The wide rules share nothing with them, and so may outlive them.
 *
 * A definition is computed in every state, even where the rules would not reach it. So a root or a
 * quotient that a test guards gets a form that is finite everywhere. */
gt_status gt_rules_lift(const gt_rules *rules, bool lifts_kinks, gt_definitions *definitions,
                        gt_arena *arena, gt_rules **lifted, gt_error *error);

#endif
