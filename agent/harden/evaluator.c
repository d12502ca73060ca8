#include "harden/evaluator.h"

#include "base/floats.h"
#include "data/fidelity.h"
#include "harden/play_batch.h"
#include "rules/lanes.h"

#include <string.h>

/* A full evaluation takes this share of --search-steps, within these numbers of episodes. */
static const double EVALUATION_SHARE = 0.012;
enum { MIN_EPISODES = 8, MAX_EPISODES = 2000 };

/* About how many states are collected from play, and from how many episodes. */
enum { PLAYED_STATES = 8000, MIN_STATE_EPISODES = 4, MAX_STATE_EPISODES = 4096 };
enum { VALIDATION_STATES = 16000 };

/* An agreement on fewer samples is not worth a record. So many of them go into its key. */
enum { MIN_JOURNALED_SAMPLES = 1000, KEY_SAMPLES = 16 };

/* A --tolerance of 1 gives up this much agreement, or this many standard deviations of return. */
static const double AGREEMENT_SLACK = 0.003;
static const double RETURN_SLACK = 0.05;
/* Where all episodes are alike, it gives up this share of the lead over random actions instead. */
static const double LEAD_SLACK = 0.0015;

/* In a formula, each unit of complexity must earn this share of that. */
static const double PENALTY_IN_SLACKS = 0.3;
/* A ragged teacher has countless small islands, which are not worth a line each. So beyond this
 * disagreement the penalty grows with its root, up to that factor. */
static const double SMALL_DISAGREEMENT = 0.005;
static const double MAX_PENALTY_FACTOR = 1.7;

gt_evaluator gt_evaluator_create(const gt_harden_settings *settings, const gt_spaces *spaces,
                                 const gt_samples *validation, gt_monitor *monitor) {
    return (gt_evaluator){.settings = settings,
                          .spaces = spaces,
                          .validation = validation,
                          .monitor = monitor,
                          .threads = 1,
                          .min_agreement = -INFINITY,
                          .teacher_return = NAN,
                          .random_return = NAN};
}

static bool is_remembered(const gt_evaluator *evaluator, int input) {
    return input >= evaluator->first_remembered &&
           input < evaluator->first_remembered + evaluator->remembered_count;
}

static void find_flags(gt_evaluator *evaluator) {
    const gt_samples *samples = evaluator->validation;
    bool has_fractions = false;
    for (int i = 0; i < samples->inputs; i++) {
        evaluator->is_flag[i] = !is_remembered(evaluator, i);
        for (int index = 0; index < samples->count; index++) {
            const float value = gt_sample_at(samples, index)[i];
            evaluator->is_flag[i] = evaluator->is_flag[i] && (value == 0 || value == 1);
            has_fractions = has_fractions || value != truncf(value);
        }
    }
    if (!has_fractions) {
        memset(evaluator->is_flag, 0, sizeof evaluator->is_flag);
    }
}

void gt_evaluator_set_task(gt_evaluator *evaluator, const gt_env *env, int threads,
                           double episode_length, double teacher_return, int64_t first_seed) {
    evaluator->by_return = evaluator->settings->goal == GT_GOAL_RETURN;
    evaluator->env = env;
    evaluator->threads = threads;
    evaluator->episode_length = episode_length;
    evaluator->teacher_return = teacher_return;
    evaluator->first_seed = first_seed;
    evaluator->episodes =
        gt_evaluator_episodes_within(evaluator, EVALUATION_SHARE, MIN_EPISODES, MAX_EPISODES);
    if (evaluator->by_return && gt_makes_formulas(evaluator)) {
        find_flags(evaluator);
    }
}

void gt_evaluator_close(gt_evaluator *evaluator) {
    gt_vector_close(&evaluator->vector);
    gt_arena_free(&evaluator->arena);
    gt_text_free(&evaluator->tradeoff);
}

double gt_evaluator_shortness(const gt_evaluator *evaluator) {
    return fmax(1, GT_SHORT_EPISODE / evaluator->episode_length);
}

int gt_evaluator_episodes_within(const gt_evaluator *evaluator, double share, int min, int max) {
    if (!evaluator->env) {
        return 0;
    }
    const double steps = share * (double)evaluator->settings->search_steps;
    return (int)gt_clamp(steps / evaluator->episode_length, min,
                         max * gt_evaluator_shortness(evaluator));
}

/* Plans `episodes` for each set of rules, and plays them. returns: [count] */
static gt_status measure_returns(gt_evaluator *evaluator, gt_rules_batch *batch,
                                 const int64_t *seeds, int episodes, gt_moments *returns,
                                 gt_error *error) {
    gt_arena arena = {0};
    const int total = batch->count * episodes;
    batch->plan = (gt_episode_plan){.first_seed = evaluator->first_seed,
                                    .episodes = total,
                                    .monitor = evaluator->monitor,
                                    .repeats = batch->count - 1,
                                    .returns = GT_NEW(&arena, double, total),
                                    .seeds = seeds};
    memset(returns, 0, (size_t)batch->count * sizeof *returns);
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        status = gt_play_batch(evaluator, batch, error);
    }
    if (status == GT_OK) {
        for (int episode = 0; episode < total; episode++) {
            gt_moments_add(&returns[episode % batch->count], batch->plan.returns[episode]);
        }
    }
    gt_arena_free(&arena);
    return status;
}

gt_status gt_evaluator_play(gt_evaluator *evaluator, gt_rules *const *rules, int count,
                            const int64_t *seeds, int episodes, gt_moments *returns,
                            gt_error *error) {
    gt_rules_batch batch = {.rules = rules, .count = count};
    return measure_returns(evaluator, &batch, seeds, episodes, returns, error);
}

gt_status gt_evaluator_play_each(gt_evaluator *evaluator, gt_rules *const *rules, int count,
                                 const int64_t *seeds, int episodes, double *returns,
                                 gt_error *error) {
    const gt_rules_batch batch = {.rules = rules,
                                  .count = count,
                                  .plan = {.episodes = count * episodes,
                                           .monitor = evaluator->monitor,
                                           .repeats = count - 1,
                                           .returns = returns,
                                           .seeds = seeds}};
    return gt_play_batch(evaluator, &batch, error);
}

gt_status gt_evaluator_find_failures(gt_evaluator *evaluator, gt_rules *rules, int64_t first_seed,
                                     int episodes, int count, int64_t *failures, gt_error *error) {
    if (count == 0) {
        return GT_OK;
    }
    gt_arena arena = {0};
    double *returns = GT_NEW(&arena, double, episodes);
    const gt_rules_batch batch = {.rules = &rules,
                                  .count = 1,
                                  .plan = {.first_seed = first_seed,
                                           .episodes = episodes,
                                           .monitor = evaluator->monitor,
                                           .returns = returns}};
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        status = gt_play_batch(evaluator, &batch, error);
    }
    for (int i = 0; i < count && status == GT_OK; i++) {
        int worst = 0;
        for (int episode = 1; episode < episodes; episode++) {
            if (returns[episode] < returns[worst]) {
                worst = episode;
            }
        }
        failures[i] = first_seed + worst;
        returns[worst] = INFINITY;
    }
    gt_arena_free(&arena);
    return status;
}

static gt_fidelity compare_actions(const gt_evaluator *evaluator, const gt_rules *rules,
                                   const gt_samples *samples, int limit) {
    const int count = GT_MIN(limit, samples->count);
    const int width = gt_action_width(evaluator->spaces);
    gt_fidelity_sums sums = {.spaces = evaluator->spaces};
    gt_arena arena = {0};
    gt_rule_lanes lanes;
    gt_rule_lanes_open(&lanes, &rules, 1, &arena);
    for (int first = 0; first < count; first += GT_RULE_LANES) {
        const int rows = GT_MIN(GT_RULE_LANES, count - first);
        gt_lane_inputs inputs;
        inputs.active = (1U << rows) - 1;
        for (int lane = 0; lane < GT_RULE_LANES; lane++) {
            const float *sample = gt_sample_spaced(samples, first + GT_MIN(lane, rows - 1), count);
            inputs.observations[lane] = sample;
            inputs.allowed[lane] = gt_sample_allowed(samples, sample);
        }
        float taken[GT_RULE_LANES * GT_MAX_ACTIONS];
        gt_rule_lanes_act(&lanes, &inputs, taken);
        for (int lane = 0; lane < rows; lane++) {
            float expected[GT_MAX_ACTIONS];
            gt_sample_action(evaluator->spaces, inputs.observations[lane], expected);
            gt_fidelity_add(&sums, expected, &taken[lane * width]);
        }
    }
    gt_arena_free(&arena);
    return gt_fidelity_of(&sums);
}

/* Samples are either fixed, or come from episodes that have moved the count of steps on. So a few
 * of them are enough for a key. */
static gt_fidelity measure_fidelity(const gt_evaluator *evaluator, const gt_rules *rules,
                                    const gt_samples *samples, int limit) {
    if (!evaluator->journal || GT_MIN(limit, samples->count) < MIN_JOURNALED_SAMPLES) {
        return compare_actions(evaluator, rules, samples, limit);
    }
    const int64_t arguments[] = {evaluator->steps, limit};
    gt_journal_key key = evaluator->key;
    gt_journal_key_add(&key, arguments, sizeof arguments);
    gt_journal_key_add_samples(&key, samples, KEY_SAMPLES);
    gt_journal_key_add_rules(&key, rules);
    gt_fidelity fidelity;
    const gt_journal_part part = GT_JOURNAL_VALUE(fidelity);
    if (!gt_journal_read(evaluator->journal, key, &part, 1)) {
        fidelity = compare_actions(evaluator, rules, samples, limit);
        gt_journal_write_soon(evaluator->journal, key, &part, 1);
    }
    return fidelity;
}

double gt_evaluator_agreement(const gt_evaluator *evaluator, const gt_rules *rules,
                              const gt_samples *samples, int limit) {
    return measure_fidelity(evaluator, rules, samples, limit).agreement;
}

gt_size gt_evaluator_size(const gt_evaluator *evaluator, const gt_rules *rules) {
    gt_size size = gt_rules_size(rules);
    bool is_read[GT_MAX_VARIABLES];
    gt_rules_find_reads(rules, is_read);
    for (int i = 0; i < rules->inputs; i++) {
        size.flags += is_read[i] && evaluator->is_flag[i] ? 1 : 0;
        size.remembered += is_read[i] && is_remembered(evaluator, i) ? 1 : 0;
    }
    return size;
}

gt_status gt_evaluator_evaluate(gt_evaluator *evaluator, gt_rules *rules, int episodes,
                                gt_evaluation *evaluation, gt_error *error) {
    gt_moments returns = {0};
    if (evaluator->env && episodes > 0) {
        GT_TRY(gt_evaluator_play(evaluator, &rules, 1, NULL, episodes, &returns, error));
    }
    const gt_fidelity fidelity =
        measure_fidelity(evaluator, rules, evaluator->validation, GT_AGREEMENT_SAMPLES);
    *evaluation = (gt_evaluation){
        .size = gt_evaluator_size(evaluator, rules),
        .agreement = fidelity.agreement,
        .accuracy = fidelity.accuracy,
        .return_mean = gt_moments_mean(&returns),
        .return_std = gt_moments_std(&returns),
    };
    return gt_monitor_advance(evaluator->monitor, 0, error);
}

double gt_evaluator_objective(const gt_evaluator *evaluator, const gt_evaluation *evaluation) {
    if (!evaluator->by_return) {
        return evaluation->agreement;
    }
    return evaluation->agreement >= evaluator->min_agreement ? evaluation->return_mean : -INFINITY;
}

double gt_evaluator_slack(const gt_evaluator *evaluator, const gt_evaluation *evaluation) {
    const double tolerance = evaluator->settings->tolerance;
    if (!evaluator->by_return) {
        return tolerance * AGREEMENT_SLACK;
    }
    const double noise = RETURN_SLACK * evaluation->return_std / gt_evaluator_shortness(evaluator);
    const double lead = evaluation->return_mean - evaluator->random_return;
    /* Rules that never fail are not traded for shorter ones that sometimes do. */
    return tolerance * (noise > 0 ? fmax(noise, LEAD_SLACK * lead) : 0);
}

double gt_evaluator_penalty(const gt_evaluator *evaluator, const gt_evaluation *evaluation) {
    const double penalty = PENALTY_IN_SLACKS * gt_evaluator_slack(evaluator, evaluation);
    if (evaluator->by_return || evaluator->spaces->continuous) {
        return penalty;
    }
    return penalty *
           gt_clamp(sqrt((1 - evaluation->agreement) / SMALL_DISAGREEMENT), 1, MAX_PENALTY_FACTOR);
}

bool gt_evaluator_is_flawless(const gt_evaluator *evaluator, const gt_evaluation *evaluation) {
    return evaluation->return_std == 0 && evaluation->return_mean >= evaluator->teacher_return;
}

gt_status gt_evaluator_visited_states(gt_evaluator *evaluator, gt_rules *rules, gt_samples *states,
                                      gt_error *error) {
    gt_samples_free(states);
    if (!evaluator->env) {
        return gt_samples_subsample(evaluator->validation, VALIDATION_STATES, states, error);
    }
    *states = gt_samples_empty_for(evaluator->spaces, false);
    const int episodes = (int)gt_clamp(PLAYED_STATES / evaluator->episode_length,
                                       MIN_STATE_EPISODES, MAX_STATE_EPISODES);
    gt_rules_batch batch = {.rules = &rules, .count = 1, .states = states};
    gt_moments returns;
    return measure_returns(evaluator, &batch, NULL, GT_MIN(episodes, evaluator->episodes), &returns,
                           error);
}

gt_status gt_evaluator_collect_states(gt_evaluator *evaluator, gt_rules *rules, gt_samples *states,
                                      gt_error *error) {
    if (evaluator->by_return) {
        return gt_evaluator_visited_states(evaluator, rules, states, error);
    }
    gt_samples_free(states);
    return gt_samples_subsample(evaluator->validation, VALIDATION_STATES, states, error);
}

gt_status gt_evaluator_profile(const gt_rules *rules, const gt_samples *states, gt_profile *profile,
                               gt_arena *arena, gt_error *error) {
    GT_TRY(gt_profile_init(profile, rules, arena, error));
    for (int index = 0; index < states->count; index++) {
        float action[GT_MAX_ACTIONS];
        const float *sample = gt_sample_at(states, index);
        gt_rules_act(rules, sample, gt_sample_allowed(states, sample), profile, action);
    }
    return GT_OK;
}

void gt_evaluator_record(gt_evaluator *evaluator, const char *stage,
                         const gt_evaluation *evaluation) {
    gt_text *csv = &evaluator->tradeoff;
    const bool has_r2 = evaluator->spaces->continuous;
    if (csv->length == 0) {
        gt_text_add(csv, "stage,conditions,numbers,agreement,return_mean%s\n", has_r2 ? ",r2" : "");
    }
    gt_text_add(csv, "%s,%d,%d", stage, evaluation->size.conditions, evaluation->size.literals);
    const double cells[] = {evaluation->accuracy, evaluation->return_mean, evaluation->agreement};
    gt_text_add_cells(csv, cells, GT_COUNT(cells) - (has_r2 ? 0 : 1));
}
