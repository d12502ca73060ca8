/* Seeded random programs, for property tests. They use all of the rules language that is exact on
 * small numbers. tests/export/test_language.py has the functions of the module math. */
#ifndef TESTS_RANDOM_RULES_H
#define TESTS_RANDOM_RULES_H

#include "base/random.h"
#include "rules/rules.h"

/* Each program has the two arguments a and b. With memory, a is the state. */
enum { RANDOM_RULES_ARGUMENTS = 2 };

/* The kind of leaf varies with the seed, and half have operations. Every coefficient is a power of
 * two, so the arithmetic on small integers is exact in any order. */
gt_rules *random_rules(uint64_t seed, gt_arena *arena);

/* Parses what follows `def policy(a, b):`. */
gt_rules *parse_body(const char *body, gt_arena *arena);

/* Compares what is printed below the `def` line. */
void assert_prints(const gt_rules *rules, const char *body);

#endif
