/* Measuring rules while they are being made: by agreement on validation steps, and by return on
 * episodes that no score will use. */
#ifndef GT_HARDEN_EVALUATOR_H
#define GT_HARDEN_EVALUATOR_H

#include "data/samples.h"
#include "rollout/play.h"
#include "rules/evaluate.h"
#include "rules/rules.h"
#include "rules/size.h"

/* The most of the teacher's steps that a verdict reads. */
enum { GT_JUDGED_STEPS = 30000 };

typedef struct {
    const gt_settings *settings;
    const gt_env *env; /* may be NULL */
    gt_monitor *monitor;
    const gt_samples *taught; /* the teacher's steps */
    const gt_spaces *spaces;
    bool by_return;         /* or else by agreement */
    double least_agreement; /* below which no return counts */
    double teacher_return;  /* NaN if it is not known */
    double episode_length;
    int64_t first_seed; /* of the episodes that every verdict plays */
    int episodes;
    int64_t steps;    /* played so far */
    gt_vector vector; /* of a task that only one thread can run */
    gt_arena arena;
    gt_text log; /* rows of tradeoff.csv */
} gt_evaluator;

typedef struct {
    gt_size size;
    double agreement;
    double mean, spread; /* of the return; NaN if it was not played */
} gt_evaluation;

void gt_evaluator_close(gt_evaluator *judge);

/* How many episodes that share of the search's steps buys, within bounds. */
int gt_evaluator_afford(const gt_evaluator *judge, double share, int least, int most);

/* Plays each of `count` rules on the same episodes.
 * seeds: [episodes], or NULL for the judge's own   returns: [count] */
gt_status gt_evaluator_play(gt_evaluator *judge, gt_rules *const *rules, int count,
                            const int64_t *seeds, int episodes, gt_moments *returns,
                            gt_error *error);

/* The `count` seeds on which the rules do worst, of GT_SCREENED from `first_seed`. */
enum { GT_SCREENED = 48 };
gt_status gt_evaluator_find_worst(gt_evaluator *judge, gt_rules *rules, int64_t first_seed,
                                  int count, int64_t *seeds, gt_error *error);

/* The share of up to `limit` samples on which the rules take the sample's action. */
double gt_evaluator_agreement(const gt_evaluator *judge, const gt_rules *rules,
                              const gt_samples *samples, int limit);

/* Plays `episodes` of the judge's own, if that is not 0 and there is a task. */
gt_status gt_evaluator_evaluate(gt_evaluator *judge, gt_rules *rules, int episodes,
                                gt_evaluation *verdict, gt_error *error);

/* What the goal asks for, and how much of that a smaller or rounder text may cost. */
double gt_evaluator_objective(const gt_evaluator *judge, const gt_evaluation *verdict);
double gt_evaluator_slack(const gt_evaluator *judge, const gt_evaluation *verdict);

/* The states that matter to the goal, with the action to keep in each: the rules' own, or the
 * teacher's. The caller frees `states`, which start as zeros. */
gt_status gt_evaluator_survey(gt_evaluator *judge, gt_rules *rules, gt_samples *states,
                              gt_error *error);
gt_status gt_evaluator_profile(const gt_rules *rules, const gt_samples *states, gt_profile *profile,
                               gt_arena *arena, gt_error *error);

void gt_evaluator_record(gt_evaluator *judge, const char *stage, const gt_evaluation *verdict);

/* Whether every episode had the same return, and the teacher's is no higher. */
bool gt_evaluator_is_flawless(const gt_evaluator *judge, const gt_evaluation *verdict);

/* 1, or up to GT_SHORT_EPISODE for shorter episodes. In that proportion, they get more episodes
 * than a caller's `most`, and less of their spread as slack. */
double gt_evaluator_shortness(const gt_evaluator *judge);

#endif
