#include "train/input_survey.h"

#include "base/floats.h"

enum { SURVEY_EPISODES = 64, SURVEY_STEPS = 20000, START_DIGITS = 2 };
enum { STREAM_SURVEY = 1 << 21 };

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
        .partner = GT_NONE,
        .usual = median,
        .first = gt_round_to_digits(gt_moments_centre(&survey->first[input]), START_DIGITS),
    };
}

/* Unless the names say otherwise, the cosine is the first. Swapping them only changes a sign. */
static void pair_angles(const gt_samples *steps, const gt_spaces *spaces,
                        gt_input_behaviour *inputs) {
    for (int first = 0; first < steps->inputs; first++) {
        for (int second = first + 1; second < steps->inputs; second++) {
            if (inputs[first].is_smooth && inputs[first].partner == GT_NONE &&
                inputs[second].is_smooth && inputs[second].partner == GT_NONE &&
                gt_samples_lie_on_circle(steps, first, second)) {
                inputs[first].partner = second;
                inputs[second].partner = first;
                inputs[strstr(spaces->observation_names[second], "cos") ? second : first]
                    .is_cosine = true;
            }
        }
    }
}

gt_status gt_survey_inputs(gt_job *job, const gt_demos *demos, const gt_spaces *spaces,
                           gt_input_behaviour *inputs, double *random_return, gt_error *error) {
    gt_arena arena = {0};
    input_survey survey = {
        .steps = gt_samples_empty(spaces->observation_count, 0),
        .first = GT_NEW(&arena, gt_moments, spaces->observation_count),
        .random = gt_job_stream(job, STREAM_SURVEY),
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
    if (status == GT_OK) {
        pair_angles(&survey.steps, spaces, inputs);
    }
    *random_return = survey.random_score.returns.mean;
    gt_samples_free(&survey.steps);
    gt_arena_free(&arena);
    return status;
}
