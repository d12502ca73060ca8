/* Takes the input as a checkpoint for the run in tests/fixtures/v1/run. If that is accepted, the
 * run learns one more round. It also takes the input as config.json, as pending.json and as
 * a journal, with which it resumes a run of tests/fixtures/v2. */
#include "fuzz.h"
#include "train/job.h"
#include "train/ppo/checkpoint.h"
#include "train/ppo/ppo.h"

#include <dirent.h>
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

/* ---- A run folder, which is empty between uses ---- */

static gt_path folder;

static void empty_folder(void) {
    DIR *entries = opendir(folder.text);
    require(entries != NULL);
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
}

static void remove_folder(void) {
    rmdir(folder.text);
}

static void store(const char *name, const json_t *object) {
    require(json_dump_file(object, gt_path_join(folder.text, name).text, 0) == 0);
}

/* Returns NULL if there is no such command, or if it cannot be resumed. */
static gt_options *options_to_resume(const char *command) {
    gt_options *options = NULL;
    if (gt_options_create(command, &options, NULL) != GT_OK ||
        gt_options_set(options, "resume", "on", NULL) != GT_OK) {
        gt_options_free(options);
        return NULL;
    }
    require(gt_options_set(options, "out", folder.text, NULL) == GT_OK);
    return options;
}

/* These two restore the options, and start no run: options can name code to import. */
static void read_as_config(const json_t *object) {
    gt_options *options = options_to_resume(gt_json_get_text(object, "command"));
    if (options) {
        store("config.json", object);
        gt_run run;
        gt_run_open(&run, options, gt_options_command(options), gt_json_get_text(object, "subject"),
                    NULL, &(gt_error){0});
        gt_settings_read(&(gt_settings){0}, gt_options_command(options), options);
        gt_run_close(&run);
        empty_folder();
    }
    gt_options_free(options);
}

static void read_as_pending(const json_t *object) {
    gt_options *options = options_to_resume(gt_json_get_text(object, "command"));
    if (options) {
        store(GT_RESERVATION_FILE, object);
        gt_reservation *reservation = NULL;
        gt_reserve_folder("visits.csv", options, &reservation, &(gt_error){0});
        gt_settings_read(&(gt_settings){0}, gt_options_command(options), options);
        gt_reservation_end(reservation, false);
        empty_folder();
    }
    gt_options_free(options);
}

/* ---- What lies behind a journal's checksums ---- */

typedef struct {
    gt_journal_key key;
    uint64_t size, checksum;
} record_header;

/* Writes the input's records with the right checksums, and with this build's first line. */
static void store_records(const uint8_t *bytes, size_t count) {
    gt_journal *journal = open_journal(gt_path_join(folder.text, "journal.bin").text);
    const uint8_t *line_end = memchr(bytes, '\n', count);
    size_t offset = line_end ? (size_t)(line_end + 1 - bytes) : count;
    record_header header;
    while (count - offset > sizeof header) {
        memcpy(&header, &bytes[offset], sizeof header);
        offset += sizeof header;
        const gt_journal_part part = {(void *)&bytes[offset], GT_MIN(header.size, count - offset)};
        gt_journal_write(journal, header.key, &part, 1);
        offset += part.size;
    }
    gt_journal_free(journal);
}

static gt_options *prepare_run(const char *command, const char *subject) {
    json_t *config = NULL;
    const gt_path stored = gt_path_join("tests/fixtures/v2", command);
    require(gt_json_load(gt_path_join(stored.text, "config.json").text, &config, NULL) == GT_OK);
    json_object_set_new(config, "subject", json_string(subject));
    store("config.json", config);
    json_decref(config);
    gt_options *options = options_to_resume(command);
    require(gt_options_set(options, "threads", "1", NULL) == GT_OK);
    return options;
}

static gt_status resume_fit(gt_model **model, gt_error *error) {
    const char *table = "tests/fixtures/visits.csv";
    gt_options *options = prepare_run("fit", table);
    const gt_status status = gt_fit(table, options, model, NULL, error);
    gt_options_free(options);
    return status;
}

static gt_status resume_distill(gt_model **model, gt_error *error) {
    const char *id = "CartPole-v1?max_episode_steps=20";
    gt_options *options = prepare_run("distill", id);
    gt_env *env = NULL;
    gt_teacher *teacher = NULL;
    require(gt_env_open(id, NULL, &env, NULL) == GT_OK);
    require(gt_teacher_open("heuristic", env, options, &teacher, NULL) == GT_OK);
    const gt_status status = gt_distill(env, teacher, options, model, NULL, error);
    gt_teacher_close(teacher);
    gt_env_close(env);
    gt_options_free(options);
    return status;
}

/* A run may fail on such records, but must not crash. Only a journal that holds a model as JSON is
 * one of `fit`. */
static void resume_with_journal(const uint8_t *bytes, size_t count) {
    static const char START[] = "glasstree-journal";
    static const char MODEL[] = "glasstree-model";
    static long resumes;
    const char *limit = getenv("FUZZ_MAX_RESUMES");
    if (count < strlen(START) || memcmp(bytes, START, strlen(START)) != 0 ||
        (limit && resumes >= strtol(limit, NULL, 10))) {
        return;
    }
    resumes++;
    store_records(bytes, count);
    gt_error error;
    gt_model *model = NULL;
    const bool is_of_fit = memmem(bytes, count, MODEL, strlen(MODEL)) != NULL;
    if ((is_of_fit ? resume_fit(&model, &error) : resume_distill(&model, &error)) == GT_OK) {
        exercise(model);
    }
    gt_model_free(model);
    empty_folder();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    if (!plan.env) {
        /* The stored journals' keys are those of this kernel. */
        require(setenv("GLASSTREE_KERNEL", "baseline", 0) == 0);
        require(gt_folder_make_private(&folder, NULL) == GT_OK && atexit(remove_folder) == 0);
        make_plan();
    }
    read_as_journal(bytes, count);
    resume_with_journal(bytes, count);
    gt_error error;
    json_t *checkpoint = NULL;
    if (gt_json_load(as_file(bytes, count), &checkpoint, &error) == GT_OK) {
        read_as_config(checkpoint);
        read_as_pending(checkpoint);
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
