/* Packing made-up episodes into lanes. Each step's inputs are its episode and its place in it, so
 * the batches show where every step went. */
#include "data/sequences.h"
#include "support/check.h"

enum { EPISODE_INPUT, STEP_INPUT, INPUTS };
enum { TARGETS = 2, MAX_EPISODES = 300 };

static bool has_target(int episode, int step) {
    return (episode + step) % 3 != 0;
}

/* The context counts the steps that have been read of each episode. The target is one-hot. */
static bool read_step(void *context, int episode, int step, float *inputs, float *targets) {
    int *steps_read = context;
    assert_int_equal(step, steps_read[episode]);
    steps_read[episode]++;
    inputs[EPISODE_INPUT] = (float)episode;
    inputs[STEP_INPUT] = (float)step;
    if (!has_target(episode, step)) {
        return false;
    }
    targets[step % TARGETS] = 1;
    return true;
}

static gt_sequences pack(const int *lengths, const int32_t *order, int count, int batch_size,
                         gt_arena *arena) {
    int steps_read[MAX_EPISODES] = {0};
    const gt_episode_source source = {
        .count = count,
        .order = order,
        .lengths = lengths,
        .input_count = INPUTS,
        .target_count = TARGETS,
        .read_step = read_step,
        .context = steps_read,
    };
    gt_sequences sequences;
    assert_ok(gt_sequences_from_episodes(&sequences, &source, batch_size, arena, &trouble));
    assert_int_equal(sequences.width, INPUTS + GT_STEP_TARGETS + TARGETS);
    return sequences;
}

/* Checks the flags and the targets of every step of a lane, and that an idle step is all zeros.
 * times_seen: [episode][step], which it adds to */
static void check_lane(const gt_sequence_batch *batch, int width, int lane, int **times_seen) {
    int last_episode = -1;
    int last_step = -1;
    for (int time = 0; time < batch->steps; time++) {
        const gt_row *rows = &batch->rows[time * width];
        const gt_row *extras = &rows[INPUTS];
        if (extras[GT_STEP_PRESENT].at[lane] == 0) {
            for (int row = 0; row < width; row++) {
                assert_near(rows[row].at[lane], 0, 0);
            }
            last_episode = -1;
            continue;
        }
        const int episode = (int)rows[EPISODE_INPUT].at[lane];
        const int step = (int)rows[STEP_INPUT].at[lane];
        const bool continues = step % GT_LONGEST_PIECE != 0;
        const bool scored = has_target(episode, step);
        assert_near(extras[GT_STEP_PRESENT].at[lane], 1, 0);
        assert_near(extras[GT_STEP_CONTINUES].at[lane], continues ? 1 : 0, 0);
        assert_near(extras[GT_STEP_SCORED].at[lane], scored ? 1 : 0, 0);
        for (int k = 0; k < TARGETS; k++) {
            const bool is_target = scored && k == step % TARGETS;
            assert_near(extras[GT_STEP_TARGETS + k].at[lane], is_target ? 1 : 0, 0);
        }
        if (continues) {
            assert_int_equal(episode, last_episode);
            assert_int_equal(step, last_step + 1);
        }
        times_seen[episode][step]++;
        last_episode = episode;
        last_step = step;
    }
}

/* Checks that the batches hold each step of the episodes 0 to count - 1 once, and in order. */
static void check_packing(const gt_sequences *sequences, const int *lengths, int count,
                          gt_arena *arena) {
    int *times_seen[MAX_EPISODES] = {NULL};
    for (int episode = 0; episode < count; episode++) {
        times_seen[episode] = GT_NEW(arena, int, lengths[episode]);
    }
    int longest = 0;
    for (int i = 0; i < sequences->count; i++) {
        for (int lane = 0; lane < GT_TILE; lane++) {
            check_lane(&sequences->batches[i], sequences->width, lane, times_seen);
        }
        longest = GT_MAX(longest, sequences->batches[i].steps);
    }
    int scored = 0;
    for (int episode = 0; episode < count; episode++) {
        for (int step = 0; step < lengths[episode]; step++) {
            assert_int_equal(times_seen[episode][step], 1);
            scored += has_target(episode, step) ? 1 : 0;
        }
    }
    assert_int_equal(sequences->scored, scored);
    assert_int_equal(sequences->longest, longest);
}

TEST(every_step_appears_once_and_in_order_at_any_batch_size) {
    gt_random random = {1};
    int lengths[MAX_EPISODES];
    int32_t order[MAX_EPISODES];
    for (int episode = 0; episode < MAX_EPISODES; episode++) {
        lengths[episode] = (int)gt_random_below(&random, 20); /* some are empty */
    }
    gt_random_permutation(&random, order, MAX_EPISODES);
    const int batch_sizes[] = {1, 7, GT_TILE, 100, 2 * MAX_EPISODES};
    for (int i = 0; i < GT_COUNT(batch_sizes); i++) {
        gt_arena arena = {0};
        const gt_sequences sequences = pack(lengths, order, MAX_EPISODES, batch_sizes[i], &arena);
        check_packing(&sequences, lengths, MAX_EPISODES, &arena);
        gt_arena_free(&arena);
    }
}

TEST(a_long_episode_starts_afresh_in_each_piece) {
    const int lengths[] = {3, 2 * GT_LONGEST_PIECE + 5, GT_LONGEST_PIECE};
    gt_arena arena = {0};
    const gt_sequences sequences = pack(lengths, NULL, GT_COUNT(lengths), GT_TILE, &arena);
    check_packing(&sequences, lengths, GT_COUNT(lengths), &arena);
    assert_int_equal(sequences.longest, GT_LONGEST_PIECE);
    gt_arena_free(&arena);
}

TEST(only_a_batch_of_a_whole_tile_takes_more_episodes_into_its_gaps) {
    int lengths[MAX_EPISODES] = {10};
    for (int episode = 1; episode < MAX_EPISODES; episode++) {
        lengths[episode] = 1;
    }
    gt_arena arena = {0};
    const gt_sequences filled = pack(lengths, NULL, MAX_EPISODES, GT_TILE, &arena);
    check_packing(&filled, lengths, MAX_EPISODES, &arena);
    assert_int_equal(filled.count, 1);
    assert_int_equal(filled.longest, 10);
    assert_int_equal(pack(lengths, NULL, MAX_EPISODES, 30, &arena).count, MAX_EPISODES / 30);
    gt_arena_free(&arena);
}

TEST(no_episodes_make_no_batches) {
    gt_arena arena = {0};
    const int lengths[] = {5};
    const gt_sequences sequences = pack(lengths, NULL, 0, GT_TILE, &arena);
    assert_int_equal(sequences.count, 0);
    assert_int_equal(sequences.scored, 0);
    gt_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_step_appears_once_and_in_order_at_any_batch_size),
        CASE(a_long_episode_starts_afresh_in_each_piece),
        CASE(only_a_batch_of_a_whole_tile_takes_more_episodes_into_its_gaps),
        CASE(no_episodes_make_no_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
