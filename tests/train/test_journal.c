/* The journal's file, and a task whose steps go through it. */
#include "support/check.h"
#include "train/journaled_task.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const gt_kernel KERNEL = {.name = "this"};
static const gt_kernel OTHER_KERNEL = {.name = "that"};

typedef struct {
    char path[32];
} temporary_file;

static temporary_file make_file(void) {
    temporary_file file = {"/tmp/journal-XXXXXX"};
    close(mkstemp(file.path));
    return file;
}

static gt_journal *open_journal(const temporary_file *file, const gt_kernel *kernel) {
    gt_journal *journal = gt_journal_create(kernel);
    gt_journal_attach(journal, file->path);
    return journal;
}

static void write_number(gt_journal *journal, const char *name, int number) {
    const gt_journal_part part = GT_JOURNAL_VALUE(number);
    gt_journal_write(journal, gt_journal_key_for(name), &part, 1);
}

/* Opens the file as a new process would. Returns -1 if it has no such record. */
static int read_number(const temporary_file *file, const gt_kernel *kernel, const char *name) {
    int number = -1;
    const gt_journal_part part = GT_JOURNAL_VALUE(number);
    gt_journal *journal = open_journal(file, kernel);
    gt_journal_read(journal, gt_journal_key_for(name), &part, 1);
    gt_journal_free(journal);
    return number;
}

/* The first record is written before there is a file. Returns the file's size. */
static off_t write_two_numbers(const temporary_file *file) {
    assert_int_equal(truncate(file->path, 0), 0);
    gt_journal *journal = gt_journal_create(&KERNEL);
    write_number(journal, "first", 1);
    gt_journal_attach(journal, file->path);
    write_number(journal, "second", 2);
    gt_journal_free(journal);
    struct stat info;
    assert_int_equal(stat(file->path, &info), 0);
    return info.st_size;
}

TEST(a_torn_record_is_dropped_and_later_ones_are_kept) {
    enum { RECORD_BYTES = 24 + sizeof(int) };
    const temporary_file file = make_file();
    for (int cut = 0; cut <= 2 * RECORD_BYTES + 1; cut++) {
        assert_int_equal(truncate(file.path, write_two_numbers(&file) - cut), 0);
        gt_journal *journal = open_journal(&file, &KERNEL);
        write_number(journal, "third", 3);
        gt_journal_free(journal);
        assert_int_equal(read_number(&file, &KERNEL, "first"), cut <= RECORD_BYTES ? 1 : -1);
        assert_int_equal(read_number(&file, &KERNEL, "second"), cut == 0 ? 2 : -1);
        assert_int_equal(read_number(&file, &KERNEL, "third"), 3);
    }
    unlink(file.path);
}

TEST(a_changed_byte_loses_a_record_and_falsifies_none) {
    const temporary_file file = make_file();
    for (off_t offset = 0; offset < write_two_numbers(&file); offset++) {
        FILE *stream = fopen(file.path, "r+b");
        fseeko(stream, offset, SEEK_SET);
        const int byte = fgetc(stream);
        fseeko(stream, offset, SEEK_SET);
        fputc(byte ^ 4, stream);
        fclose(stream);
        const int first = read_number(&file, &KERNEL, "first");
        const int second = read_number(&file, &KERNEL, "second");
        assert_true((first == -1 && (second == -1 || second == 2)) || (first == 1 && second == -1));
    }
    unlink(file.path);
}

TEST(the_records_of_another_kernel_are_ignored) {
    const temporary_file file = make_file();
    write_two_numbers(&file);
    assert_int_equal(read_number(&file, &OTHER_KERNEL, "first"), -1);
    unlink(file.path);
}

TEST(a_full_disk_gets_room_back_and_the_first_records_stay) {
    enum { ROOM = 4096 };
    const temporary_file file = make_file();
    gt_journal *journal = open_journal(&file, &KERNEL);
    write_number(journal, "first", 1);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = ROOM, .rlim_max = before.rlim_max});
    for (int i = 0; i < ROOM; i++) {
        write_number(journal, "later", i);
    }
    setrlimit(RLIMIT_FSIZE, &before);
    gt_journal_free(journal);
    struct stat info;
    assert_int_equal(stat(file.path, &info), 0);
    assert_in_range(info.st_size, ROOM / 4, ROOM / 2);
    assert_int_equal(read_number(&file, &KERNEL, "first"), 1);
    unlink(file.path);
}

/* ---- A task whose episodes last 5 to 12 steps, by their seed ---- */

enum { SLOTS = 6, STEPS = 1000 };

typedef struct {
    bool keeps_state; /* whether rewards grow with a slot's episodes */
    int steps_served;
    int steps_left[SLOTS], episodes[SLOTS];
    float positions[SLOTS];
} walk_task;

static void begin_walk(walk_task *task, const gt_step *step, int slot) {
    task->steps_left[slot] = 5 + (int)(step->seeds[slot] % 8);
    task->episodes[slot]++;
    step->observations[slot] = task->positions[slot] = (float)(step->seeds[slot] % 100);
}

static gt_status open_walk(void *context, int slots, void **vector, gt_error *error) {
    (void)error;
    walk_task *task = context;
    memset(task->episodes, 0, (size_t)slots * sizeof(int));
    *vector = task;
    return GT_OK;
}

static gt_status reset_walk(void *vector, const gt_step *step, gt_error *error) {
    (void)error;
    for (int slot = 0; slot < SLOTS; slot++) {
        begin_walk(vector, step, slot);
    }
    return GT_OK;
}

static gt_status step_walk(void *vector, const gt_step *step, gt_error *error) {
    (void)error;
    walk_task *task = vector;
    task->steps_served++;
    for (int slot = 0; slot < SLOTS; slot++) {
        task->positions[slot] += step->actions[slot];
        step->observations[slot] = step->final_observations[slot] = task->positions[slot];
        step->rewards[slot] = task->keeps_state ? task->episodes[slot] : 1;
        step->ends[slot] = --task->steps_left[slot] == 0 ? GT_TERMINATED : 0;
        if (step->ends[slot]) {
            begin_walk(task, step, slot);
        }
    }
    return GT_OK;
}

static void close_walk(void *vector) {
    (void)vector;
}

/* Takes random actions, and returns a digest of all that came of them. */
static uint64_t walk(walk_task *task, const temporary_file *file, int steps) {
    const gt_env_def def = {.size = sizeof def,
                            .id = "Walk",
                            .backend = "test",
                            .observation_count = 1,
                            .action_count = 3,
                            .context = task,
                            .open = open_walk,
                            .reset = reset_walk,
                            .finish_step = step_walk,
                            .close = close_walk};
    gt_env *env = NULL;
    assert_int_equal(gt_env_create(&def, &env, NULL), GT_OK);
    gt_journal *journal = file ? open_journal(file, &KERNEL) : NULL;
    gt_arena arena = {0};
    gt_monitor monitor;
    gt_monitor_init(&monitor, (gt_progress_listener){0});
    const gt_env *journaled = gt_env_with_journal(env, journal, &monitor, &arena);
    gt_vector vector;
    assert_int_equal(gt_vector_open(&vector, journaled, SLOTS, &arena, NULL), GT_OK);

    gt_random random = {1};
    gt_journal_key digest = {0};
    task->steps_served = 0;
    for (int step = 0; step <= steps; step++) {
        for (int slot = 0; slot < SLOTS; slot++) {
            vector.seeds[slot] = gt_random_episode_seed(&random);
            vector.actions[slot] = (float)gt_random_below(&random, 3);
        }
        if (step == 0) {
            assert_int_equal(gt_vector_reset(&vector, NULL), GT_OK);
        } else {
            assert_int_equal(gt_vector_begin_step(&vector, NULL), GT_OK);
            assert_int_equal(gt_vector_finish_step(&vector, NULL), GT_OK);
        }
        gt_journal_key_add(&digest, vector.step.observations, SLOTS * sizeof(float));
        gt_journal_key_add(&digest, vector.step.rewards, SLOTS * sizeof(double));
        for (int slot = 0; slot < SLOTS; slot++) {
            gt_journal_key_add(&digest, &vector.step.final_observations[slot],
                               vector.step.ends[slot] ? sizeof(float) : 0);
        }
    }
    gt_vector_close(&vector);
    gt_arena_free(&arena);
    gt_journal_free(journal);
    gt_env_close(env);
    return digest.hash;
}

TEST(a_task_catches_up_in_a_few_steps_wherever_it_was_stopped) {
    walk_task task = {0};
    const uint64_t unbroken = walk(&task, NULL, STEPS);
    const int stops[] = {0, 1, 7, 13, 400, 749, 750, 751, STEPS};
    for (int i = 0; i < GT_COUNT(stops); i++) {
        const temporary_file file = make_file();
        walk(&task, &file, stops[i] / 2);
        walk(&task, &file, stops[i]);
        assert_true(walk(&task, &file, STEPS) == unbroken);
        assert_in_range(task.steps_served, STEPS - stops[i], STEPS - stops[i] + 17);
        unlink(file.path);
    }
}

TEST(a_task_that_keeps_state_between_episodes_takes_every_step_again) {
    walk_task task = {.keeps_state = true};
    const uint64_t unbroken = walk(&task, NULL, STEPS);
    const temporary_file file = make_file();
    walk(&task, &file, 750);
    assert_true(walk(&task, &file, STEPS) == unbroken);
    assert_true(task.steps_served >= STEPS);
    unlink(file.path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_torn_record_is_dropped_and_later_ones_are_kept),
        CASE(a_changed_byte_loses_a_record_and_falsifies_none),
        CASE(the_records_of_another_kernel_are_ignored),
        CASE(a_full_disk_gets_room_back_and_the_first_records_stay),
        CASE(a_task_catches_up_in_a_few_steps_wherever_it_was_stopped),
        CASE(a_task_that_keeps_state_between_episodes_takes_every_step_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
