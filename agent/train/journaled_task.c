#include "train/journaled_task.h"

#include "train/journaled_play.h"

#include <stdlib.h>

typedef struct {
    const gt_env *inner;
    gt_journal *journal;
    gt_monitor *monitor;
} journaled_task;

/* What one slot was given in one step, and what came of it. */
typedef struct {
    int64_t seed;
    uint64_t outcome; /* a digest of the reward, the end and the observation */
    bool has_ended;
} slot_step;

/* Row 0 is the reset, which ends no episode but gives each slot a seed. */
typedef struct {
    int rows;
    slot_step *steps; /* [rows][slots] */
    float *actions;   /* [rows][slots][action width] */
} step_history;

/* It got its seed in the row `start`, and its steps are the next `length` rows of that slot. */
typedef struct {
    int slot, start, length;
} past_episode;

typedef struct {
    const journaled_task *task;
    int slots;
    int action_width;
    gt_arena arena;
    gt_vector real;         /* open once the journal has run out */
    gt_journal_key key;     /* a digest of all actions and seeds so far */
    gt_play_record record;  /* of the present step */
    gt_text steps, actions; /* the arrays of a step_history, until `real` is open */
    bool is_stored;         /* whether the present step came from the journal */
} journaled_vector;

static uint64_t digest_outcome(const gt_env *env, const gt_step *step, int slot) {
    const int inputs = env->spaces.observation_count;
    const float *observations = step->ends[slot] ? step->final_observations : step->observations;
    gt_journal_key digest = {step->ends[slot]};
    gt_journal_key_add(&digest, &step->rewards[slot], sizeof(double));
    gt_journal_key_add(&digest, &observations[slot * inputs], (size_t)inputs * sizeof(float));
    return digest.hash;
}

/* ---- Catching up ---- */

/* Opens the real vector, and takes those steps. If `checks`, it fails at the first that turns out
 * differently. */
static gt_status take_steps(journaled_vector *vector, const step_history *history, bool checks,
                            gt_error *error) {
    gt_vector *real = &vector->real;
    const int slots = vector->slots;
    const size_t row_floats = (size_t)slots * (size_t)vector->action_width;
    GT_TRY(gt_vector_open(real, vector->task->inner, slots, &vector->arena, error));
    for (int row = 0; row < history->rows; row++) {
        const slot_step *steps = &history->steps[(size_t)row * (size_t)slots];
        for (int slot = 0; slot < slots; slot++) {
            real->seeds[slot] = steps[slot].seed;
        }
        if (row == 0) {
            GT_TRY(gt_vector_reset(real, error));
            continue;
        }
        memcpy(real->actions, &history->actions[(size_t)row * row_floats],
               row_floats * sizeof(float));
        GT_TRY(gt_vector_begin_step(real, error));
        GT_TRY(gt_vector_finish_step(real, error));
        for (int slot = 0; checks && slot < slots; slot++) {
            if (digest_outcome(real->env, &real->step, slot) != steps[slot].outcome) {
                return GT_FAIL(error, "%s did not repeat an episode", real->env->def.id);
            }
        }
        GT_TRY(gt_monitor_advance(vector->task->monitor, 0, error));
    }
    return GT_OK;
}

/* current: [slots], the episodes under way
 * by_length: [rows], a finished episode of each length, or zeros */
static void list_episodes(const step_history *history, int slots, past_episode *current,
                          past_episode *by_length) {
    for (int slot = 0; slot < slots; slot++) {
        past_episode episode = {.slot = slot};
        for (int row = 1; row < history->rows; row++) {
            episode.length++;
            if (history->steps[(size_t)row * (size_t)slots + (size_t)slot].has_ended) {
                by_length[episode.length] = episode;
                episode = (past_episode){.slot = slot, .start = row};
            }
        }
        current[slot] = episode;
    }
}

/* Returns the fewest steps that every slot can fill with finished episodes and then its current
 * one. The whole history always does. last_lengths: [rows], zeros, which get the length of the last
 * of some finished episodes that add up to each index, if any do. */
static int count_catch_up_steps(int rows, int slots, const past_episode *current,
                                const past_episode *by_length, int *last_lengths) {
    int longest = rows - 1;
    while (longest > 0 && by_length[longest].length == 0) {
        longest--;
    }
    for (int steps = 0; steps < rows - 1; steps++) {
        for (int length = GT_MIN(steps, longest); length > 0 && !last_lengths[steps]; length--) {
            if (by_length[length].length > 0 && (length == steps || last_lengths[steps - length])) {
                last_lengths[steps] = length;
            }
        }
        bool all_fit = true;
        for (int slot = 0; slot < slots && all_fit; slot++) {
            const int rest = steps - current[slot].length;
            all_fit = rest == 0 || (rest > 0 && last_lengths[rest] > 0);
        }
        if (all_fit) {
            return steps;
        }
    }
    return rows - 1;
}

/* Gives that slot of `to` the episode, from the row `start` on. It leaves the seed of the next. */
static void copy_episode(const journaled_vector *vector, const step_history *from,
                         past_episode episode, step_history *to, int slot, int start) {
    const size_t slots = (size_t)vector->slots;
    const size_t width = (size_t)vector->action_width;
    size_t source = (size_t)episode.start * slots + (size_t)episode.slot;
    size_t target = (size_t)start * slots + (size_t)slot;
    to->steps[target].seed = from->steps[source].seed;
    for (int step = 0; step < episode.length; step++) {
        source += slots;
        target += slots;
        to->steps[target].outcome = from->steps[source].outcome;
        memcpy(&to->actions[target * width], &from->actions[source * width], width * sizeof(float));
    }
}

/* Makes a history that ends where the whole one does. It has no rows if none is shorter. */
static gt_status shorten(const journaled_vector *vector, const step_history *whole, gt_arena *arena,
                         step_history *shorter, gt_error *error) {
    const int slots = vector->slots;
    past_episode *current = GT_NEW(arena, past_episode, slots);
    past_episode *by_length = GT_NEW(arena, past_episode, whole->rows);
    int *last_lengths = GT_NEW(arena, int, whole->rows);
    GT_TRY(gt_arena_check(arena, error));
    list_episodes(whole, slots, current, by_length);
    const int steps = count_catch_up_steps(whole->rows, slots, current, by_length, last_lengths);
    if (steps == whole->rows - 1) {
        return GT_OK;
    }
    const size_t cells = (size_t)(steps + 1) * (size_t)slots;
    shorter->steps = GT_NEW(arena, slot_step, cells);
    shorter->actions = GT_NEW(arena, float, cells *(size_t)vector->action_width);
    GT_TRY(gt_arena_check(arena, error));
    shorter->rows = steps + 1;
    for (int slot = 0; slot < slots; slot++) {
        int start = steps - current[slot].length;
        copy_episode(vector, whole, current[slot], shorter, slot, start);
        while (start > 0) {
            const past_episode earlier = by_length[last_lengths[start]];
            start -= earlier.length;
            copy_episode(vector, whole, earlier, shorter, slot, start);
        }
    }
    return GT_OK;
}

static gt_status catch_up(journaled_vector *vector, gt_error *error) {
    GT_TRY(gt_text_check(&vector->steps, error));
    GT_TRY(gt_text_check(&vector->actions, error));
    const step_history whole = {
        .rows = (int)(vector->steps.length / sizeof(slot_step) / (size_t)vector->slots),
        .steps = (void *)vector->steps.data,
        .actions = (void *)vector->actions.data,
    };
    gt_arena arena = {0};
    step_history shorter = {0};
    gt_status status = whole.rows > 0 ? shorten(vector, &whole, &arena, &shorter, error) : GT_OK;
    if (status == GT_OK && shorter.rows > 0) {
        status = take_steps(vector, &shorter, true, error);
    }
    if (status == GT_FAILED || (status == GT_OK && shorter.rows == 0)) {
        gt_vector_close(&vector->real);
        status = take_steps(vector, &whole, false, error);
    }
    gt_arena_free(&arena);
    gt_text_free(&vector->steps);
    gt_text_free(&vector->actions);
    return status;
}

/* ---- The journal's records. Final observations have their own, where there are any. ---- */

static void list_parts(const journaled_vector *vector, const gt_step *step,
                       gt_journal_part parts[GT_MAX_PLAY_PARTS]) {
    const gt_spaces *spaces = &vector->task->inner->spaces;
    const int slots = vector->slots;
    const gt_journal_part all[GT_MAX_PLAY_PARTS] = {
        GT_JOURNAL_ARRAY(step->observations, slots * spaces->observation_count),
        GT_JOURNAL_ARRAY(step->rewards, slots),
        GT_JOURNAL_ARRAY(step->ends, slots),
        GT_JOURNAL_ARRAY(step->allowed, step->allowed ? slots * spaces->action_count : 0),
    };
    memcpy(parts, all, sizeof all);
}

/* Returns whether that slot's episode has ended, and if so, where its last observation belongs. */
static bool find_final_observation(const journaled_vector *vector, const gt_step *step, int slot,
                                   gt_journal_key *key, gt_journal_part *part) {
    if (!step->ends[slot]) {
        return false;
    }
    const int inputs = vector->task->inner->spaces.observation_count;
    *key = vector->record.key;
    gt_journal_key_add(key, &slot, sizeof slot);
    *part = (gt_journal_part)GT_JOURNAL_ARRAY(&step->final_observations[slot * inputs], inputs);
    return true;
}

static bool is_within_levels(const gt_env *env, const float *observation) {
    for (int i = 0; i < env->spaces.observation_count; i++) {
        const float level = observation[i] - (float)gt_env_first_level(env, i);
        const int count = gt_env_level_count(env, i);
        if (count > 0 && !(level >= 0 && level < (float)count)) {
            return false;
        }
    }
    return true;
}

static bool read_step(const journaled_vector *vector, const gt_step *step) {
    const gt_env *env = vector->task->inner;
    gt_journal_part parts[GT_MAX_PLAY_PARTS];
    list_parts(vector, step, parts);
    bool is_whole = gt_play_record_read(&vector->record, parts, GT_COUNT(parts));
    for (int slot = 0; slot < vector->slots && is_whole; slot++) {
        gt_journal_key key;
        gt_journal_part part;
        is_whole = is_within_levels(env, &step->observations[slot * env->spaces.observation_count]);
        if (is_whole && find_final_observation(vector, step, slot, &key, &part)) {
            is_whole = gt_journal_read(vector->task->journal, key, &part, 1) &&
                       is_within_levels(env, part.data);
        }
    }
    return is_whole;
}

static void write_step(const journaled_vector *vector, const gt_step *step) {
    if (!gt_journal_has_room(vector->task->journal, 0)) {
        return;
    }
    for (int slot = 0; slot < vector->slots; slot++) {
        gt_journal_key key;
        gt_journal_part part;
        if (find_final_observation(vector, step, slot, &key, &part)) {
            gt_journal_write_soon(vector->task->journal, key, &part, 1);
        }
    }
    gt_journal_part parts[GT_MAX_PLAY_PARTS];
    list_parts(vector, step, parts);
    gt_play_record_write(&vector->record, parts, GT_COUNT(parts));
}

/* ---- The hooks ---- */

/* Fills the step from the journal if it can, and else makes the real vector ready to take it. */
static gt_status look_up(journaled_vector *vector, const gt_step *step, gt_error *error) {
    const gt_env *env = vector->task->inner;
    const size_t action_bytes = (size_t)(vector->slots * vector->action_width) * sizeof(float);
    gt_journal_key_add(&vector->key, step->seeds, (size_t)vector->slots * sizeof *step->seeds);
    gt_journal_key_add(&vector->key, step->actions, action_bytes);
    vector->record = gt_play_record_for(vector->task->journal, vector->key, env, NULL);
    vector->record.is_quick = true;
    vector->is_stored = !vector->real.env && read_step(vector, step);
    if (!vector->is_stored) {
        return vector->real.env ? GT_OK : catch_up(vector, error);
    }
    for (int slot = 0; slot < vector->slots; slot++) {
        const slot_step taken = {.seed = step->seeds[slot],
                                 .outcome = digest_outcome(env, step, slot),
                                 .has_ended = step->ends[slot] != 0};
        gt_text_add_bytes(&vector->steps, &taken, sizeof taken);
    }
    gt_text_add_bytes(&vector->actions, step->actions, action_bytes);
    return GT_OK;
}

static gt_status reset(void *handle, const gt_step *step, gt_error *error) {
    journaled_vector *vector = handle;
    GT_TRY(look_up(vector, step, error));
    if (!vector->is_stored) {
        GT_TRY(vector->real.env->def.reset(vector->real.handle, step, error));
        write_step(vector, step);
    }
    return GT_OK;
}

static gt_status begin_step(void *handle, const gt_step *step, gt_error *error) {
    journaled_vector *vector = handle;
    const gt_env_def *inner = &vector->task->inner->def;
    GT_TRY(look_up(vector, step, error));
    if (vector->is_stored || !inner->begin_step) {
        return GT_OK;
    }
    return inner->begin_step(vector->real.handle, step, error);
}

static gt_status finish_step(void *handle, const gt_step *step, gt_error *error) {
    journaled_vector *vector = handle;
    if (!vector->is_stored) {
        GT_TRY(vector->real.env->def.finish_step(vector->real.handle, step, error));
        write_step(vector, step);
    }
    return GT_OK;
}

static gt_status open_vector(void *context, int slots, void **handle, gt_error *error) {
    const journaled_task *task = context;
    journaled_vector *vector = calloc(1, sizeof *vector);
    if (!vector) {
        return GT_NO_MEMORY(error);
    }
    vector->task = task;
    vector->slots = slots;
    vector->action_width = gt_action_width(&task->inner->spaces);
    vector->key = gt_journal_key_for("step");
    *handle = vector;
    return GT_OK;
}

static void close_vector(void *handle) {
    journaled_vector *vector = handle;
    gt_vector_close(&vector->real);
    gt_text_free(&vector->steps);
    gt_text_free(&vector->actions);
    gt_arena_free(&vector->arena);
    free(vector);
}

const gt_env *gt_env_with_journal(const gt_env *env, gt_journal *journal, gt_monitor *monitor,
                                  gt_arena *arena) {
    if (!journal || env->def.concurrent || env->reveal) {
        return env;
    }
    gt_env *journaled = GT_NEW(arena, gt_env, 1);
    journaled_task *task = GT_NEW(arena, journaled_task, 1);
    if (arena->failed) {
        return env;
    }
    *task = (journaled_task){.inner = env, .journal = journal, .monitor = monitor};
    *journaled = (gt_env){.def = env->def, .spaces = env->spaces, .levels = env->levels};
    gt_env_def *def = &journaled->def;
    def->context = task;
    def->open = open_vector;
    def->reset = reset;
    def->begin_step = begin_step;
    def->finish_step = finish_step;
    def->close = close_vector;
    def->notes = NULL;
    def->destroy = NULL;
    return journaled;
}
