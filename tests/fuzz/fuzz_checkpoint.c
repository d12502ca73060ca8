/* Takes the input as a checkpoint for the run in tests/fixtures/v1/run. If that is accepted, the
 * run learns one more round. It also takes the input as the records of a journal. */
#include "fuzz.h"
#include "train/checkpoint.h"
#include "train/job.h"
#include "train/ppo.h"

#include <fcntl.h>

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

static gt_journal *open_journal(const char *path) {
    gt_journal *journal = gt_journal_create(job.kernel);
    require(journal != NULL);
    gt_journal_attach(journal, path);
    return journal;
}

/* Whatever follows a journal's first line, a record that is added after it can be read back. */
static void read_as_journal(const uint8_t *bytes, size_t count) {
    char path[] = "/tmp/journal-XXXXXX";
    const int file = mkostemp(path, O_APPEND);
    gt_journal_free(open_journal(path));
    require(write(file, bytes, count) == (ssize_t)count);
    close(file);

    gt_journal *journal = open_journal(path);
    gt_journal_key key = {0};
    memcpy(&key, bytes, GT_MIN(count, sizeof key));
    gt_model_free(gt_journal_read_model(journal, key));
    gt_journal_key_add(&key, bytes, count);
    size_t stored = count;
    const gt_journal_part part = GT_JOURNAL_VALUE(stored);
    gt_journal_write(journal, key, &part, 1);
    gt_journal_free(journal);

    journal = open_journal(path);
    stored = 0;
    require(gt_journal_read(journal, key, &part, 1) && stored == count);
    gt_journal_free(journal);
    unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    if (!plan.env) {
        make_plan();
    }
    read_as_journal(bytes, count);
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
