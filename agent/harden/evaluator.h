/* Measuring rules while they are being made: by their agreement with the teacher on validation
 * samples, and by their return on episodes that no reported score uses. */
#ifndef GT_HARDEN_EVALUATOR_H
#define GT_HARDEN_EVALUATOR_H

#include "config/settings.h"
#include "data/samples.h"
#include "rollout/play.h"
#include "rules/evaluate.h"
#include "rules/rules.h"
#include "rules/size.h"
#include "train/journal.h"

/* The most that an evaluation reads. */
enum { GT_AGREEMENT_SAMPLES = 30000 };

typedef struct {
    const gt_harden_settings *settings;
    const gt_spaces *spaces;
    const gt_samples *validation; /* observations with the teacher's actions */
    const gt_samples *training;   /* more of them, to fit formulas to; may be NULL */
    gt_monitor *monitor;
    gt_journal *journal; /* may be NULL */
    gt_journal_key key;  /* a digest of the samples that hardening began with */
    int threads;
    int first_remembered, remembered_count; /* the inputs that are a memory's features */

    /* The objective. The stages of hardening change these as they go. */
    bool by_return;       /* or else by agreement */
    double min_agreement; /* below which no return counts */

    /* The task. Without one, `env` is NULL and nothing is played. */
    const gt_env *env;
    double teacher_return; /* NaN if it is not known */
    double random_return;  /* NaN if it was not measured */
    double episode_length; /* the teacher's mean, in steps */
    bool never_ends_early; /* whether random actions played on to the time limit */
    int64_t first_seed;    /* of the episodes that every evaluation plays */
    int episodes;          /* of a full evaluation */
    /* If the goal is the return, the inputs that are only ever 0 or 1, beside others that vary
     * smoothly. */
    bool is_flag[GT_MAX_OBSERVATIONS];

    int64_t steps;            /* played so far */
    gt_rules *best_oversized; /* see limits.h; NULL while there are none */
    gt_text tradeoff;         /* the text of tradeoff.csv */
    gt_vector vector;         /* kept open for a task that only one thread can run */
    /* Whether episodes in that vector depend on earlier ones. Only a resumed run finds out. */
    bool has_checked_state, keeps_state;
    gt_arena arena;
} gt_evaluator;

typedef struct {
    gt_size size;
    double agreement, accuracy;     /* as in gt_fidelity */
    double return_mean, return_std; /* NaN if no episode was played */
} gt_evaluation;

/* An evaluator that has no task, and goes by agreement. It keeps the pointers. */
gt_evaluator gt_evaluator_create(const gt_harden_settings *settings, const gt_spaces *spaces,
                                 const gt_samples *validation, gt_monitor *monitor);

/* Lets it play episodes. If the settings' goal is the return, that becomes its objective. */
void gt_evaluator_set_task(gt_evaluator *evaluator, const gt_env *env, int threads,
                           double episode_length, double teacher_return, int64_t first_seed);

void gt_evaluator_close(gt_evaluator *evaluator);

/* The return of a short episode is mostly luck. This is 1 for episodes of GT_SHORT_EPISODE steps or
 * more, and grows as they get shorter. More of them are played in that proportion. */
double gt_evaluator_shortness(const gt_evaluator *evaluator);

/* How many episodes fit in that share of --search-steps: at least `min`, and at most `max` times
 * the shortness. Without a task it is 0. */
int gt_evaluator_episodes_within(const gt_evaluator *evaluator, double share, int min, int max);

/* Plays each of `count` sets of rules on the same episodes.
 * seeds: [episodes], or NULL for the evaluator's usual ones   returns: [count] */
gt_status gt_evaluator_play(gt_evaluator *evaluator, gt_rules *const *rules, int count,
                            const int64_t *seeds, int episodes, gt_moments *returns,
                            gt_error *error);

/* The same, with the return of every episode.
 * seeds: [episodes]   returns: [episodes][count] */
gt_status gt_evaluator_play_each(gt_evaluator *evaluator, gt_rules *const *rules, int count,
                                 const int64_t *seeds, int episodes, double *returns,
                                 gt_error *error);

/* Plays `episodes` from `first_seed` on, and gives the seeds of the worst. failures: [count] */
gt_status gt_evaluator_find_failures(gt_evaluator *evaluator, gt_rules *rules, int64_t first_seed,
                                     int episodes, int count, int64_t *failures, gt_error *error);

/* The agreement on up to `limit` samples: the share with the same discrete action, or else R2. */
double gt_evaluator_agreement(const gt_evaluator *evaluator, const gt_rules *rules,
                              const gt_samples *samples, int limit);

/* The size of the rules, with the flags and the remembered features that they read. */
gt_size gt_evaluator_size(const gt_evaluator *evaluator, const gt_rules *rules);

/* Measures size and agreement. With a task, it also plays `episodes`, which may be 0. */
gt_status gt_evaluator_evaluate(gt_evaluator *evaluator, gt_rules *rules, int episodes,
                                gt_evaluation *evaluation, gt_error *error);

/* What hardening maximises: the agreement, or the mean return. */
double gt_evaluator_objective(const gt_evaluator *evaluator, const gt_evaluation *evaluation);

/* How much of the objective may be given up for smaller or rounder rules. */
double gt_evaluator_slack(const gt_evaluator *evaluator, const gt_evaluation *evaluation);

/* How much of the objective each unit of gt_complexity() must earn. */
double gt_evaluator_penalty(const gt_evaluator *evaluator, const gt_evaluation *evaluation);

static inline bool gt_makes_formulas(const gt_evaluator *evaluator) {
    return evaluator->settings->level == GT_HARDEN_FORMULA;
}

/* Whether every episode had the same return, and the teacher's is no higher. */
bool gt_evaluator_is_flawless(const gt_evaluator *evaluator, const gt_evaluation *evaluation);

/* Collects the states that matter to the objective, each with the action to keep there. By return,
 * those are the rules' own states and actions, and by agreement the teacher's. `states` must be
 * zeros or hold earlier ones, and the caller frees them. */
gt_status gt_evaluator_collect_states(gt_evaluator *evaluator, gt_rules *rules, gt_samples *states,
                                      gt_error *error);

/* The same, with the rules' own states whatever the objective, as long as there is a task. */
gt_status gt_evaluator_visited_states(gt_evaluator *evaluator, gt_rules *rules, gt_samples *states,
                                      gt_error *error);

/* Makes a new profile of the rules over those states. */
gt_status gt_evaluator_profile(const gt_rules *rules, const gt_samples *states, gt_profile *profile,
                               gt_arena *arena, gt_error *error);

/* Adds a row to tradeoff.csv. */
void gt_evaluator_record(gt_evaluator *evaluator, const char *stage,
                         const gt_evaluation *evaluation);

#endif
