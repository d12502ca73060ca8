/* A checkpoint for the run in tests/fixtures/v1/run, which then learns one more round. */
#include "fuzz.h"
#include "train/checkpoint.h"
#include "train/job.h"

static gt_job job;
static gt_ppo_plan plan;

static void prepare(void) {
    static gt_env *env;
    static gt_options *options;
    const char *pairs = "policy=sdt:1 critic=2 envs=2 rollout=4 round-steps=8 epochs=1 "
                        "validation-episodes=0 harden=none threads=1";
    require(gt_options_create("train", &options, NULL) == GT_OK &&
            gt_options_suggest(options, pairs, NULL) == GT_OK &&
            gt_env_open("CartPole-v1", options, &env, NULL) == GT_OK &&
            gt_job_open(&job, GT_TRAIN, options, env, NULL) == GT_OK &&
            gt_job_build(&job, &env->spaces, NULL) == GT_OK);
    plan = (gt_ppo_plan){&job.settings, env,           job.kernel,  &job.monitor,
                         job.start,     .budget = 400, .threads = 1};
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    if (!plan.env) {
        prepare();
    }
    gt_error error;
    json_t *checkpoint = NULL;
    gt_ppo ppo = {0};
    if (gt_json_load(as_file(bytes, count), &checkpoint, &error) == GT_OK) {
        require(gt_ppo_open(&ppo, &plan, 0, &error) == GT_OK);
        if (gt_checkpoint_restore(checkpoint, &ppo, 1, &(gt_run_totals){0}, &error) == GT_OK &&
            !gt_ppo_finished(&ppo)) {
            gt_ppo_round(&ppo, &error);
        }
        gt_ppo_close(&ppo);
    }
    json_decref(checkpoint);
    return 0;
}
