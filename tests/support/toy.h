/* A task whose right answers are known. It observes the steps taken so far, and a constant. */
#ifndef TESTS_TOY_H
#define TESTS_TOY_H

#include <glasstree/env.h>

typedef struct {
    int length;  /* of an episode, or 0 for 1 + seed % 10 */
    uint8_t end; /* how it ends */
    double wage; /* the reward of each step; action 6 earns `bonus` more than action 5 */
    double bonus;
    int64_t poison; /* the step of a vector from which rewards are NaN, or 0 */
} toy;

/* `rules` must outlive the environment. */
gt_env *toy_open(toy *rules);

#endif
