#include "commands/choose_memory.h"

#include "base/floats.h"
#include "rules/masks.h"
#include "rules/memory/offer.h"

#include <stdlib.h>

/* From the simplest to the richest. */
static const int OFFERS[] = {
    0,
    GT_REMEMBER_CHANGES,
    GT_REMEMBER_ACTION | GT_REMEMBER_CUES,
    GT_REMEMBER_CHANGES | GT_REMEMBER_ACTION | GT_REMEMBER_CUES | GT_REMEMBER_AVERAGES |
        GT_REMEMBER_SUMS | GT_REMEMBER_EXTREMES,
};

/* A richer memory must add this share of its lead over random actions, and so many standard errors.
 * Or it must remove this share of the disagreement, and at least that much of it. */
static const double MIN_RETURN_GAIN = 0.05;
static const double STANDARD_ERRORS = 2;
static const double MIN_SHARE_OF_DISAGREEMENT = 1.0 / 3;
static const double MIN_AGREEMENT_GAIN = 0.002;

enum { SURVEY_EPISODES = 64, SURVEY_STEPS = 20000, START_DIGITS = 2 };
enum { STREAM_SURVEY = 1 << 21 };

/* ---- How the inputs behave ---- */

typedef struct {
    gt_samples steps;
    gt_moments *first; /* [inputs], at the episodes' starts */
    gt_random random;
    gt_score random_score;
} input_survey;

static gt_status survey_step(input_survey *survey, const float *observation, bool is_first,
                             gt_error *error) {
    if (is_first) {
        gt_moments_add_rows(survey->first, observation, 1, survey->steps.inputs);
    }
    if (survey->steps.count == SURVEY_STEPS) {
        return GT_OK;
    }
    float *sample = NULL;
    GT_TRY(gt_samples_add(&survey->steps, &sample, error));
    memcpy(sample, observation, (size_t)survey->steps.inputs * sizeof *sample);
    return GT_OK;
}

/* A gt_act_callback. */
static gt_status survey_and_act(void *context, gt_vector *vector, gt_slot_positions positions,
                                gt_error *error) {
    input_survey *survey = context;
    const gt_spaces *spaces = &vector->env->spaces;
    for (int slot = 0; slot < vector->slots; slot++) {
        if (gt_slot_is_playing(positions, slot)) {
            GT_TRY(survey_step(survey, &vector->step.observations[slot * spaces->observation_count],
                               positions.episode_steps[slot] == 0, error));
            /* Each episode has a stream of its own, so that the number of slots does not matter. */
            gt_random random = gt_random_branch(survey->random, (uint64_t)positions.episodes[slot]);
            random = gt_random_branch(random, (uint64_t)positions.episode_steps[slot]);
            gt_action_sample(spaces, gt_vector_allowed(vector, slot), &random,
                             &vector->actions[slot * gt_action_width(spaces)]);
        }
    }
    return GT_OK;
}

static gt_status gather(gt_job *job, const gt_demos *demos, input_survey *survey, gt_error *error) {
    if (job->task) {
        const gt_episode_plan plan = {.first_seed = gt_random_episode_seed(&survey->random),
                                      .episodes = SURVEY_EPISODES,
                                      .monitor = &job->monitor};
        GT_TRY(
            gt_play_alone(job->task, &plan, survey_and_act, survey, &survey->random_score, error));
        job->trial_steps += survey->random_score.steps;
        return GT_OK;
    }
    float last_episode = -1;
    for (int index = 0; index < demos->samples.count; index++) {
        const float *sample = gt_sample_at(&demos->samples, index);
        const float episode = sample[demos->samples.inputs + GT_SAMPLE_EPISODE];
        GT_TRY(survey_step(survey, sample, episode != last_episode, error));
        last_episode = episode;
    }
    return GT_OK;
}

/* sorted: [steps], as scratch memory */
static gt_input_behaviour behaviour_of(const input_survey *survey, int input, double *sorted) {
    const int count = survey->steps.count;
    for (int index = 0; index < count; index++) {
        sorted[index] = gt_sample_at(&survey->steps, index)[input];
    }
    gt_sort(sorted, count);
    const double median = sorted[count / 2];
    int usual_count = 0;
    for (int index = 0; index < count; index++) {
        usual_count += sorted[index] == median ? 1 : 0;
    }
    /* A threshold is a double, so only a round float is exactly equal to one that is printed. */
    const bool is_cue = usual_count > count / 2 && gt_round_to_digits(median, FLT_DIG) == median;
    return (gt_input_behaviour){
        .is_smooth = !is_cue && usual_count < count,
        .is_cue = is_cue,
        .usual = median,
        .first = gt_round_to_digits(gt_moments_centre(&survey->first[input]), START_DIGITS),
    };
}

/* inputs: [observation_count] */
static gt_status survey_inputs(gt_job *job, const gt_demos *demos, const gt_spaces *spaces,
                               gt_input_behaviour *inputs, double *random_return, gt_error *error) {
    gt_arena arena = {0};
    input_survey survey = {
        .steps = gt_samples_empty(spaces->observation_count, 0),
        .first = GT_NEW(&arena, gt_moments, spaces->observation_count),
        .random = gt_random_branch((gt_random){(uint64_t)job->settings.seed}, STREAM_SURVEY),
    };
    double *sorted = GT_NEW(&arena, double, SURVEY_STEPS);
    gt_status status = gt_arena_check(&arena, error);
    if (status == GT_OK) {
        status = gather(job, demos, &survey, error);
    }
    for (int i = 0; status == GT_OK && i < spaces->observation_count; i++) {
        if (!job->inputs.is_ignored || !job->inputs.is_ignored[i]) {
            inputs[i] = behaviour_of(&survey, i, sorted);
        }
    }
    *random_return = survey.random_score.returns.mean;
    gt_samples_free(&survey.steps);
    gt_arena_free(&arena);
    return status;
}

/* ---- The choice ---- */

typedef struct {
    bool by_return;
    double random_return;
    gt_moments score; /* of the memory that is chosen so far */
} memory_choice;

static double squared_standard_error(const gt_moments *score) {
    return score->squares / (score->count * score->count);
}

static bool is_clearly_better(const memory_choice *choice, const gt_moments *score) {
    const double gain = score->mean - choice->score.mean;
    if (!choice->by_return) {
        return gain >
               fmax(MIN_AGREEMENT_GAIN, MIN_SHARE_OF_DISAGREEMENT * (1 - choice->score.mean));
    }
    const double noise =
        sqrt(squared_standard_error(score) + squared_standard_error(&choice->score));
    return gain >
           fmax(MIN_RETURN_GAIN * (score->mean - choice->random_return), STANDARD_ERRORS * noise);
}

static bool is_unbeatable(const memory_choice *choice) {
    return !choice->by_return && choice->score.mean >= 1 - MIN_AGREEMENT_GAIN;
}

gt_status gt_choose_memory(gt_job *job, const gt_demos *demos, const gt_memory_trial *trial,
                           const gt_memory **memory, gt_error *error) {
    const gt_spaces *spaces = job->task ? &job->task->spaces : &demos->spaces;
    gt_arena *arena = &job->inputs.arena;
    const char *const *names =
        gt_variable_names(spaces->observation_names, spaces->observation_count,
                          spaces->has_action_masks, false, arena);
    gt_input_behaviour *inputs = GT_NEW(arena, gt_input_behaviour, spaces->observation_count);
    GT_TRY(gt_arena_check(arena, error));
    memory_choice choice = {.by_return = trial->by_return};
    GT_TRY(survey_inputs(job, demos, spaces, inputs, &choice.random_return, error));

    for (int i = 0; i < GT_COUNT(OFFERS) && (i == 0 || !is_unbeatable(&choice)); i++) {
        gt_memory *offered = NULL;
        GT_TRY(gt_memory_offer(OFFERS[i], spaces, names, inputs, arena, &offered, error));
        if (i > 0 && offered->size == 0) {
            continue;
        }
        gt_moments score = {0};
        int64_t steps = 0;
        GT_TRY(trial->run(trial->context, offered, &score, &steps, error));
        job->trial_steps += steps;
        if (getenv("GT_DEBUG"))
            fprintf(stderr, "offer %d: %g +- %g\n", i, score.mean, gt_moments_std(&score));
        if (i == 0 || is_clearly_better(&choice, &score)) {
            *memory = offered;
            choice.score = score;
        }
    }
    return GT_OK;
}
