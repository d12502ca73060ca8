/* Rules in plain sentences. */
#ifndef GT_RULES_WORDS_H
#define GT_RULES_WORDS_H

#include "base/text.h"
#include "data/schema.h"
#include "rules/rules.h"

/* Adds a sentence a line. A tree for visits gets one for each leaf, which stands by itself. Other
 * rules get an outline, in the order of their text. `schema` is NULL for the rules of a task. */
void gt_rules_to_words(const gt_rules *rules, const gt_spaces *spaces, const gt_schema *schema,
                       gt_text *text);

#endif
