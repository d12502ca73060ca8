/* The memories that --memory offers to a learner. */
#ifndef GT_RULES_MEMORY_OFFER_H
#define GT_RULES_MEMORY_OFFER_H

#include "rules/memory/memory.h"

/* What can be remembered. A set of them is their sum. */
enum {
    GT_REMEMBER_CHANGES = 1,         /* of each input or angle since the last step */
    GT_REMEMBER_DISCRETE_ACTION = 2, /* the last one */
    GT_REMEMBER_CUES = 4,            /* the last value of an input, other than its usual one */
    GT_REMEMBER_AVERAGES = 8,        /* running ones */
    GT_REMEMBER_SUMS = 16,           /* and the count of steps */
    GT_REMEMBER_EXTREMES = 32,       /* the highest and the lowest value so far */
    GT_REMEMBER_CONTINUOUS_ACTION = 64,
    GT_REMEMBER_EVERYTHING = 127
};

/* How an input behaves. A hidden one is neither smooth nor a cue. A constant one counts as a cue,
 * since it may vary where random actions do not lead. */
typedef struct {
    bool is_smooth; /* It varies, and is no cue. */
    bool is_cue;    /* It has its usual value in most steps. */
    /* Of a cosine, the input that is the sine of the same angle. Of that sine, the cosine. Else it
     * is GT_NONE. */
    int partner;
    bool is_cosine;
    double usual; /* its median */
    double first; /* a round number near its value at an episode's start */
} gt_input_behaviour;

/* Makes a memory of those kinds. Its size is 0 if none applies to the task, or if the features
 * would be too many.   names, inputs: [observation_count] */
gt_status gt_memory_offer(int kinds, const gt_spaces *spaces, const char *const *names,
                          const gt_input_behaviour *inputs, gt_arena *arena, gt_memory **memory,
                          gt_error *error);

#endif
