/* A task whose right answers are known. It observes the steps taken so far, and a constant. */
#ifndef TESTS_TOY_H
#define TESTS_TOY_H

#include <glasstree/env.h>

enum { TOY_OBSERVATIONS = 2, TOY_CONSTANT = 1000 };

/* The actions are not numbered from 0, so that code which ignores the first number fails. */
enum { TOY_ACTIONS = 2, TOY_PLAIN_ACTION = 5, TOY_BONUS_ACTION = 6 };

typedef struct {
    int length;            /* of an episode, or 0 for 1 + seed % 10 */
    uint8_t end;           /* GT_TERMINATED or GT_TRUNCATED */
    double reward;         /* of each step */
    double bonus;          /* what TOY_BONUS_ACTION earns on top of that */
    int64_t nan_from_step; /* the step of a vector from which rewards are NaN, or 0 for never */
} toy_settings;

/* `settings` must outlive the environment. */
gt_env *toy_open(toy_settings *settings);

#endif
