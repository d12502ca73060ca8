#include "train/journaled_play.h"

#include "base/floats.h"
#include "rollout/score.h"
#include "rollout/transfer.h"

#include <string.h>

static void add_text(gt_journal_key *key, const char *text) {
    gt_journal_key_add(key, text, text ? strlen(text) : 0);
}

static gt_journal_key digest_notes(const gt_env *env, const gt_teacher *teacher) {
    gt_journal_key digest = {0};
    const gt_env *scored = gt_env_for_scoring(env);
    if (scored && scored->def.notes) {
        add_text(&digest, scored->def.notes(scored->def.context));
    }
    if (teacher && teacher->def.notes) {
        add_text(&digest, teacher->def.notes(teacher->def.context));
    }
    return digest;
}

gt_play_record gt_play_record_for(gt_journal *journal, gt_journal_key key, const gt_env *env,
                                  const gt_teacher *teacher) {
    const gt_journal_key notes = digest_notes(env, teacher);
    gt_journal_key_add(&key, &notes, sizeof notes);
    add_text(&key, env ? env->def.backend : NULL);
    if (teacher) {
        gt_journal_key_add(&key, teacher->history, sizeof *teacher->history);
    }
    return (gt_play_record){
        .journal = journal, .key = key, .env = env, .teacher = teacher, .notes = notes};
}

/* A teacher that draws random numbers, or carries memory over, must see every call. */
static bool may_be_skipped(const gt_play_record *record) {
    const gt_teacher *teacher = record->teacher;
    return record->journal && (!teacher || teacher->model || teacher->def.is_repeatable);
}

/* Returns how many parts there are. all: [GT_MAX_PLAY_PARTS + 1] */
static int add_history(const gt_play_record *record, const gt_journal_part *parts, int count,
                       gt_journal_part *all) {
    memcpy(all, parts, (size_t)count * sizeof *all);
    if (record->teacher) {
        all[count++] = (gt_journal_part)GT_JOURNAL_VALUE(*record->teacher->history);
    }
    return count;
}

bool gt_play_record_read(const gt_play_record *record, const gt_journal_part *parts, int count) {
    gt_journal_part all[GT_MAX_PLAY_PARTS + 1];
    return may_be_skipped(record) && gt_journal_read(record->journal, record->key, all,
                                                     add_history(record, parts, count, all));
}

void gt_play_record_write(const gt_play_record *record, const gt_journal_part *parts, int count) {
    if (!may_be_skipped(record) ||
        digest_notes(record->env, record->teacher).hash != record->notes.hash) {
        return;
    }
    gt_journal_part all[GT_MAX_PLAY_PARTS + 1];
    count = add_history(record, parts, count, all);
    if (record->is_quick) {
        gt_journal_write_soon(record->journal, record->key, all, count);
    } else {
        gt_journal_write(record->journal, record->key, all, count);
    }
}

/* ---- Samples. One record has their counts, and one each chunk of them. ---- */

enum { COUNTS_RECORD = -1 };

static gt_journal_key samples_key(const gt_play_record *record, int first) {
    gt_journal_key key = record->key;
    gt_journal_key_add(&key, &first, sizeof first);
    return key;
}

static gt_journal_part chunk_part(const gt_samples *samples, int first) {
    const int count = GT_MIN(GT_CHUNK_SAMPLES, samples->count - first);
    return (gt_journal_part)GT_JOURNAL_ARRAY(gt_sample_at(samples, first), count * samples->width);
}

static bool is_valid_sample(const gt_samples *samples, const float *sample,
                            const gt_spaces *spaces) {
    const float action = sample[samples->inputs + GT_SAMPLE_ACTION];
    const float episode = sample[samples->inputs + GT_SAMPLE_EPISODE];
    const uint8_t *allowed = gt_sample_allowed(samples, sample);
    return gt_first_not_finite(sample, samples->inputs) < 0 && action >= 0 &&
           action < (float)spaces->action_count && episode >= 0 &&
           episode < (float)samples->episodes &&
           (!allowed || gt_mask_allows_any(allowed, spaces->action_count));
}

static bool read_samples(const gt_play_record *record, gt_samples *samples) {
    int count = 0;
    const gt_journal_part counts[] = {GT_JOURNAL_VALUE(count), GT_JOURNAL_VALUE(samples->episodes)};
    if (!gt_journal_read(record->journal, samples_key(record, COUNTS_RECORD), counts,
                         GT_COUNT(counts)) ||
        samples->episodes < 1 || samples->episodes > count) {
        return false;
    }
    while (samples->count < count) {
        const int first = samples->count;
        while (samples->count < count && samples->count - first < GT_CHUNK_SAMPLES) {
            float *unfilled = NULL;
            if (gt_samples_add(samples, &unfilled, NULL) != GT_OK) {
                return false;
            }
        }
        const gt_journal_part chunk = chunk_part(samples, first);
        if (!gt_journal_read(record->journal, samples_key(record, first), &chunk, 1)) {
            return false;
        }
    }
    for (int index = 0; index < count; index++) {
        if (!is_valid_sample(samples, gt_sample_at(samples, index), &record->env->spaces)) {
            return false;
        }
    }
    return true;
}

bool gt_play_record_read_samples(const gt_play_record *record, const gt_journal_part *parts,
                                 int count, gt_samples *samples) {
    gt_samples stored = gt_samples_empty_like(samples);
    if (read_samples(record, &stored) && gt_play_record_read(record, parts, count)) {
        gt_samples_free(samples);
        *samples = stored;
        return true;
    }
    gt_samples_free(&stored);
    return false;
}

void gt_play_record_write_samples(const gt_play_record *record, const gt_journal_part *parts,
                                  int count, const gt_samples *samples) {
    const size_t size = (size_t)samples->count * (size_t)samples->width * sizeof(float);
    if (!may_be_skipped(record) || !gt_journal_has_room(record->journal, size)) {
        return;
    }
    for (int first = 0; first < samples->count; first += GT_CHUNK_SAMPLES) {
        const gt_journal_part chunk = chunk_part(samples, first);
        gt_journal_write(record->journal, samples_key(record, first), &chunk, 1);
    }
    int counts[] = {samples->count, samples->episodes};
    const gt_journal_part part = GT_JOURNAL_VALUE(counts);
    gt_journal_write(record->journal, samples_key(record, COUNTS_RECORD), &part, 1);
    gt_play_record_write(record, parts, count);
}

/* ---- Scores and demonstrations ---- */

/* A score from the journal may hold any bytes. */
static gt_status check_score(const gt_score *score, gt_error *error) {
    bool is_valid = score->worst_count >= 0 && score->worst_count <= GT_WORST_EPISODES &&
                    gt_journal_is_count(score->steps) && score->returns.count >= 1 &&
                    score->returns.count <= (double)score->steps;
    for (int i = 0; i < GT_WORST_EPISODES; i++) {
        is_valid = is_valid && *(const uint8_t *)&score->worst[i].terminated <= 1;
    }
    return is_valid ? GT_OK : gt_journal_refuse(error);
}

gt_status gt_journaled_score(gt_journal *journal, const gt_model *model, gt_mode mode,
                             const gt_env *env, const gt_episode_plan *plan, gt_score *score,
                             gt_text *transfer_notes, gt_error *error) {
    const int64_t arguments[] = {mode, plan->first_seed, plan->episodes, transfer_notes != NULL};
    gt_journal_key key = gt_journal_key_for("score");
    gt_journal_key_add(&key, arguments, sizeof arguments);
    gt_journal_key_add_model(&key, journal ? model : NULL);
    const gt_play_record record = gt_play_record_for(journal, key, env, NULL);
    const gt_journal_part part = GT_JOURNAL_VALUE(*score);
    if (gt_play_record_read(&record, &part, 1)) {
        return check_score(score, error);
    }
    if (transfer_notes) {
        const size_t former_length = transfer_notes->length;
        GT_TRY(gt_score_transfer(model, mode, env, plan, score, transfer_notes, error));
        if (transfer_notes->length > former_length) {
            return GT_OK;
        }
    } else {
        GT_TRY(gt_score_model(model, mode, env, plan, score, error));
    }
    gt_play_record_write(&record, &part, 1);
    return GT_OK;
}

gt_status gt_journaled_demonstrate(gt_journal *journal, const gt_demonstration *demonstration,
                                   int64_t first_seed, int episodes, int64_t steps,
                                   gt_samples *samples, gt_score *score, gt_error *error) {
    const int64_t arguments[] = {first_seed, episodes, steps, samples ? samples->width : 0};
    gt_journal_key key = gt_journal_key_for("demonstration");
    gt_journal_key_add(&key, arguments, sizeof arguments);
    gt_journal_key_add_model(&key, journal ? demonstration->student : NULL);
    const gt_play_record record =
        gt_play_record_for(journal, key, demonstration->env, demonstration->teacher);
    const gt_journal_part part = GT_JOURNAL_VALUE(*score);
    if (samples ? gt_play_record_read_samples(&record, &part, 1, samples)
                : gt_play_record_read(&record, &part, 1)) {
        return check_score(score, error);
    }
    if (episodes > 0) {
        GT_TRY(gt_demonstrate(demonstration, first_seed, episodes, samples, score, error));
    } else {
        GT_TRY(gt_demonstrate_steps(demonstration, first_seed, steps, samples, score, error));
    }
    if (samples) {
        gt_play_record_write_samples(&record, &part, 1, samples);
    } else {
        gt_play_record_write(&record, &part, 1);
    }
    return GT_OK;
}

/* ---- A teacher's answers ---- */

static gt_status answer(void *context, const gt_query *query, float *actions, float *scores,
                        gt_error *error) {
    const gt_journaled_teacher *wrapper = context;
    const gt_teacher_def *inner = &wrapper->inner->def;
    const gt_spaces *spaces = wrapper->spaces;
    const size_t count = (size_t)query->count;
    const size_t choices = count * (size_t)spaces->action_count;
    gt_journal_key key = gt_journal_key_for("answer");
    gt_journal_key_add(&key, query->observations,
                       count * (size_t)spaces->observation_count * sizeof(float));
    gt_journal_key_add(&key, query->allowed, query->allowed ? choices : 0);
    gt_play_record record = gt_play_record_for(wrapper->run->journal, key, NULL, wrapper->inner);
    record.is_quick = true;
    const gt_journal_part parts[] = {
        GT_JOURNAL_ARRAY(actions, query->count * gt_action_width(spaces)),
        GT_JOURNAL_ARRAY(scores, inner->scores == GT_NO_SCORES ? 0 : choices),
    };
    if (gt_play_record_read(&record, parts, GT_COUNT(parts))) {
        return GT_OK;
    }
    if (inner->answer) {
        GT_TRY(inner->answer(inner->context, query, actions, scores, error));
    } else {
        GT_TRY(
            inner->ask(inner->context, query->observations, query->count, actions, scores, error));
    }
    if (gt_journal_has_room(record.journal, 0)) {
        gt_play_record_write(&record, parts, GT_COUNT(parts));
    }
    return GT_OK;
}

static const char *teacher_notes(void *context) {
    const gt_teacher_def *inner = &((const gt_journaled_teacher *)context)->inner->def;
    return inner->notes ? inner->notes(inner->context) : NULL;
}

const gt_teacher *gt_teacher_with_journal(const gt_teacher *teacher, const gt_env *env,
                                          const gt_run *run, gt_journaled_teacher *wrapper) {
    if (!run->folder || !teacher || !env || teacher->model || !teacher->def.is_repeatable ||
        teacher->def.keeps_memory) {
        return teacher;
    }
    *wrapper = (gt_journaled_teacher){
        .teacher = {.def = teacher->def, .history = teacher->history},
        .inner = teacher,
        .spaces = &env->spaces,
        .run = run,
    };
    gt_teacher_def *def = &wrapper->teacher.def;
    def->context = wrapper;
    def->ask = NULL;
    def->answer = answer;
    def->notes = teacher_notes;
    def->destroy = NULL;
    return &wrapper->teacher;
}
