/* Takes the input as a checkpoint for the run in tests/fixtures/v1/run. If that is accepted, the
 * run learns one more round. */
#include "fuzz.h"
#include "train/checkpoint.h"
#include "train/job.h"
#include "train/ppo.h"

/* These are made once, and serve every input. */
static gt_job job;
static gt_ppo_plan plan;

static void make_plan(void) {
    static gt_env *env;
    static gt_options *options;
    const char *pairs = "policy=sdt:1 critic=2 envs=2 rollout=4 round-steps=8 epochs=1 "
                        "validation-episodes=0 harden=none threads=1";
    require(gt_options_create("train", &options, NULL) == GT_OK);
    require(gt_options_set_defaults(options, pairs, NULL) == GT_OK);
    require(gt_env_open("CartPole-v1", options, &env, NULL) == GT_OK);
    require(gt_job_open(&job, GT_TRAIN, options, env, NULL) == GT_OK);
    require(gt_job_build(&job, &env->spaces, NULL) == GT_OK);
    plan = (gt_ppo_plan){
        .settings = &job.settings.ppo,
        .policy = &job.settings.policy,
        .seed = job.settings.seed,
        .env = env,
        .kernel = job.kernel,
        .monitor = &job.monitor,
        .initial_model = job.initial_model,
        .total_steps = 400,
        .threads = 1,
    };
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    if (!plan.env) {
        make_plan();
    }
    gt_error error;
    json_t *checkpoint = NULL;
    if (gt_json_load(as_file(bytes, count), &checkpoint, &error) == GT_OK) {
        gt_ppo ppo = {0};
        gt_run_totals totals = {0};
        require(gt_ppo_open(&ppo, &plan, 0, &error) == GT_OK);
        const gt_status status = gt_checkpoint_restore(checkpoint, &ppo, 1, &totals, &error);
        if (status == GT_OK && !gt_ppo_is_finished(&ppo)) {
            gt_ppo_learn_round(&ppo, &error);
        }
        gt_ppo_close(&ppo);
    }
    json_decref(checkpoint);
    return 0;
}
