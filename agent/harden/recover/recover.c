/* A hand-written controller is made of a few exact pieces, and each can be measured. A round is:
 *
 *   1. Laws        laws.c           For continuous actions, the polynomial of each region.
 *   2. Boundaries  boundaries.c     Bisection (segments.c) gives points between the actions, or
 *                                   between the laws, and these lie on a few planes or curves.
 *                                   Both steps fit pieces (pieces.c, relation.c), and join those
 *                                   that meet at a kink (kinks.c).
 *   3. Program     program.c        Kinks become abs, min, max and clips (spelling.c), and rows
 *                                   share features (features.c). A small tree of tests on them
 *                                   (predicates.c, decision_tree.c) chooses the action or the law.
 *   4. Check       check.c          The program and the teacher are compared on fresh states.
 *
 * Where they differ, the next round looks harder. A network has no few exact pieces, and is given
 * up in the first. */
#include "harden/recover/recover.h"

#include "harden/recover/check.h"
#include "harden/recover/kinks.h"
#include "harden/recover/program.h"
#include "rules/passes/normalize.h"
#include "rules/size.h"

/* The last round joins no laws, in case that was the mistake. */
enum { MAX_ROUNDS = 5 };

/* What a sample that a program gets wrong costs, in the units of gt_complexity(). */
static const double CONFLICT_COST = 2;

/* For the first round, and for each check. */
enum { FIRST_STATES = 6000, FIRST_SEGMENTS = 1500, UNCLIPPED_STATES = 1500 };
enum { CHECKED_STATES = 30000, CHECKED_SEGMENTS = 3000 };
/* The next round learns from all the checked states, but from only this many of the segments. */
enum { KEPT_SEGMENTS = 1000 };
enum { MAX_DIFFERENCES = 200, STATES_PER_DIFFERENCE = 8 };
static const double RADIUS_OF_DIFFERENCE = 0.1;

/* The check forgives a state that is on a boundary. But a task may visit such states again and
 * again, so the mean error on the visited states must also be below this. */
static const double MAX_VISITED_ERROR = 2e-4;

/* A teacher must answer this many visited states as it did in its episodes. */
enum { REPEATED_STATES = 2000 };
static const double REPEAT_TOLERANCE = 1e-4;

typedef struct {
    gt_prober *prober;
    const char *const *names;
    gt_samples states, segments; /* all that the next round learns from */
    gt_samples fresh_states, fresh_segments;
    gt_samples differences; /* some of the fresh states that the last program got wrong */
    int difference_count;   /* of all of them */
} recoverer;

/* What one round finds. */
typedef struct {
    gt_library library;
    gt_laws laws;
    gt_boundary_groups pieces;
    gt_boundaries boundaries;
    gt_classifier classifier;
    gt_rules *rules;
} round_result;

static gt_leaf_set action_as_leaf(const void *context, const float *sample) {
    const gt_spaces *spaces = context;
    return (gt_leaf_set)1 << (int)sample[spaces->observation_count + GT_SAMPLE_ACTION];
}

/* A teacher that keeps memory, or acts at random, answers some of them differently. */
static gt_status check_repeatable(recoverer *recovery, bool *is_repeatable, gt_error *error) {
    gt_prober *prober = recovery->prober;
    const gt_spaces *spaces = &prober->env->spaces;
    const int count = GT_MIN(REPEATED_STATES, prober->visited->count);
    for (int index = 0; index < count; index++) {
        GT_TRY(gt_samples_append(&recovery->states, gt_sample_spaced(prober->visited, index, count),
                                 error));
    }
    GT_TRY(gt_prober_ask(prober, &recovery->states, 0, error));
    *is_repeatable = true;
    for (int index = 0; index < count; index++) {
        float before[GT_MAX_LAW_DIMENSIONS];
        float now[GT_MAX_LAW_DIMENSIONS];
        gt_sample_action(spaces, gt_sample_spaced(prober->visited, index, count), before);
        gt_sample_action(spaces, gt_sample_at(&recovery->states, index), now);
        *is_repeatable &= gt_action_agreement(spaces, before, now) >= 1 - REPEAT_TOLERANCE;
    }
    return GT_OK;
}

static gt_status add_random_states(gt_prober *prober, int count, gt_samples *states,
                                   gt_error *error) {
    const int first = states->count;
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_prober_add_random(prober, NULL, states, error));
    }
    GT_TRY(gt_prober_ask(prober, states, first, error));
    if (prober->env->spaces.continuous) {
        GT_TRY(gt_add_unclipped_states(prober, UNCLIPPED_STATES, states, error));
    }
    return GT_OK;
}

static bool has_boundaries(const round_result *found) {
    return found->laws.leaf_count != 1 && found->library.variable_count > 0;
}

/* A corner between two conditions can pass for a kink. So a program is written before each further
 * hinge, and the shortest is kept. */
static gt_status write_best_program(const recoverer *recovery, gt_arena *arena, round_result *found,
                                    gt_error *error) {
    const gt_program_parts parts = {.prober = recovery->prober,
                                    .library = &found->library,
                                    .boundaries = &found->boundaries,
                                    .laws = found->laws.leaf_count > 0 ? &found->laws : NULL,
                                    .classifier = found->classifier,
                                    .names = recovery->names,
                                    .states = &recovery->states,
                                    .segments = &recovery->segments};
    double lowest = INFINITY;
    for (bool has_joined = true; has_joined;) {
        gt_program program = {0};
        if (gt_list_boundaries(&found->library, &found->pieces, parts.laws, &found->boundaries)) {
            GT_TRY(gt_write_program(&parts, arena, &program, error));
        }
        const double cost = program.rules ? gt_complexity(gt_rules_size(program.rules)) +
                                                CONFLICT_COST * program.conflicts
                                          : INFINITY;
        if (cost < lowest) {
            found->rules = program.rules;
            lowest = cost;
        }
        GT_TRY(gt_join_pieces(&found->library, found->pieces.groups, found->pieces.count,
                              &has_joined, error));
    }
    return GT_OK;
}

static gt_status learn(recoverer *recovery, int round, gt_arena *arena, round_result *found,
                       gt_error *error) {
    gt_prober *prober = recovery->prober;
    const gt_spaces *spaces = &prober->env->spaces;
    const bool joins = round < MAX_ROUNDS - 1;
    if (!gt_library_init(&found->library, prober)) {
        return GT_OK;
    }
    found->classifier = (gt_classifier){.leaves = action_as_leaf, .context = spaces};
    if (spaces->continuous) {
        GT_TRY(gt_find_laws(prober, &found->library, &recovery->states, joins, arena, &found->laws,
                            error));
        if (found->laws.leaf_count == 0) {
            return GT_OK;
        }
        found->classifier = gt_laws_classifier(&found->laws);
    }
    if (round == 0 && has_boundaries(found)) {
        GT_TRY(gt_segments_add_random(prober, found->classifier, FIRST_SEGMENTS,
                                      &recovery->segments, error));
    }
    GT_TRY(gt_segments_add_around(prober, found->classifier, &recovery->differences,
                                  &recovery->segments, error));
    GT_TRY(gt_find_boundary_pieces(prober, &found->library, found->classifier, &recovery->segments,
                                   arena, &found->pieces, error));
    if (!found->pieces.are_explained) {
        return GT_OK;
    }
    return write_best_program(recovery, arena, found, error);
}

static gt_status find_differences(recoverer *recovery, const gt_rules *rules,
                                  const gt_samples *samples, gt_error *error) {
    for (int index = 0; index < samples->count; index++) {
        const float *sample = gt_sample_at(samples, index);
        if (!gt_rules_match_sample(recovery->prober, rules, sample) &&
            recovery->difference_count++ < MAX_DIFFERENCES) {
            GT_TRY(gt_samples_append(&recovery->differences, sample, error));
        }
    }
    return GT_OK;
}

static gt_status check(recoverer *recovery, const round_result *found, gt_error *error) {
    gt_prober *prober = recovery->prober;
    gt_samples_free(&recovery->fresh_states);
    gt_samples_free(&recovery->fresh_segments);
    gt_samples_free(&recovery->differences);
    recovery->difference_count = 0;
    GT_TRY(add_random_states(prober, CHECKED_STATES, &recovery->fresh_states, error));
    if (has_boundaries(found)) {
        GT_TRY(gt_segments_add_random(prober, found->classifier, CHECKED_SEGMENTS,
                                      &recovery->fresh_segments, error));
    }
    GT_TRY(find_differences(recovery, found->rules, &recovery->fresh_states, error));
    GT_TRY(find_differences(recovery, found->rules, &recovery->fresh_segments, error));
    return find_differences(recovery, found->rules, prober->visited, error);
}

/* The states around the differences come last, where the search for laws looks first. */
static gt_status keep_checked(recoverer *recovery, gt_error *error) {
    gt_samples *states = &recovery->states;
    gt_samples_truncate(&recovery->fresh_segments,
                        GT_MIN(2 * KEPT_SEGMENTS, recovery->fresh_segments.count));
    GT_TRY(gt_samples_append_all(&recovery->segments, &recovery->fresh_segments, error));
    GT_TRY(gt_samples_append_all(states, &recovery->fresh_states, error));
    GT_TRY(gt_samples_append_all(states, &recovery->differences, error));
    const int first = states->count;
    for (int i = 0; i < STATES_PER_DIFFERENCE * recovery->differences.count; i++) {
        const float *difference = gt_sample_at(&recovery->differences, i / STATES_PER_DIFFERENCE);
        GT_TRY(gt_prober_add_nearby(recovery->prober, difference, RADIUS_OF_DIFFERENCE, states,
                                    error));
    }
    return gt_prober_ask(recovery->prober, states, first, error);
}

/* Sets `rules` to the round's program in `arena`, once it has been checked, or to NULL. */
static gt_status run_round(recoverer *recovery, int round, gt_arena *arena, gt_rules **rules,
                           gt_error *error) {
    gt_arena scratch = {0};
    round_result *found = GT_NEW(&scratch, round_result, 1);
    GT_TRY(gt_arena_check(&scratch, error));
    gt_status status = learn(recovery, round, &scratch, found, error);
    *rules = NULL;
    if (status == GT_OK && found->rules) {
        status = gt_rules_normalize(found->rules, arena, &found->rules, error);
    }
    if (status == GT_OK && found->rules) {
        gt_round_measured_numbers(found->rules);
        gt_settle_comparisons(found->rules, &recovery->prober->env->spaces,
                              recovery->prober->visited);
        status = check(recovery, found, error);
        *rules = found->rules;
    }
    gt_laws_free(&found->laws);
    gt_boundary_groups_free(&found->pieces);
    gt_arena_free(&scratch);
    return status;
}

static gt_status recover(recoverer *recovery, gt_arena *arena, gt_recovery *result,
                         gt_error *error) {
    bool is_repeatable = false;
    GT_TRY(gt_prober_open(recovery->prober, arena, error));
    GT_TRY(check_repeatable(recovery, &is_repeatable, error));
    if (!is_repeatable) {
        return GT_OK;
    }
    GT_TRY(add_random_states(recovery->prober, FIRST_STATES, &recovery->states, error));
    int fewest_differences = INT32_MAX;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        gt_rules *rules = NULL;
        GT_TRY(run_round(recovery, round, arena, &rules, error));
        if (!rules) {
            break;
        }
        if (recovery->difference_count < fewest_differences) {
            fewest_differences = recovery->difference_count;
            result->rules = rules;
        }
        if (recovery->difference_count == 0) {
            const gt_samples *visited = recovery->prober->visited;
            result->is_exact = gt_total_error(rules, &recovery->prober->env->spaces, visited) <=
                               MAX_VISITED_ERROR * visited->count;
            result->checked_boundary_states = recovery->fresh_segments.count;
            return gt_count_states(&recovery->fresh_states, &recovery->fresh_segments,
                                   &result->checked_states, error);
        }
        GT_TRY(keep_checked(recovery, error));
    }
    return GT_OK;
}

static bool can_be_asked(const gt_prober *prober) {
    const gt_spaces *spaces = &prober->env->spaces;
    const int max_actions = spaces->continuous ? GT_MAX_LAW_DIMENSIONS : GT_MAX_LEAVES;
    return !spaces->has_action_masks && spaces->action_count <= max_actions &&
           !prober->teacher->def.plays_one_episode_at_a_time &&
           !prober->teacher->def.keeps_memory && prober->visited->count > 0;
}

static void note_fixed_inputs(const gt_prober *prober, gt_text *notes) {
    int count = 0;
    int first = GT_NONE;
    for (int input = prober->observation_count - 1; input >= 0; input--) {
        if (gt_prober_holds_fixed(prober, input)) {
            first = input;
            count++;
        }
    }
    if (count == 0) {
        return;
    }
    gt_text_add(notes, "the input \"%s\" is always %g in the teacher's episodes",
                prober->env->spaces.observation_names[first], prober->inputs[first].low);
    if (count > 1) {
        gt_text_add(notes, " (%d inputs are constant there)", count);
    }
    gt_text_add(notes, ", so the rules were not compared with the teacher at other values\n");
}

gt_status gt_recover_teacher(gt_prober *prober, const char *const *names, gt_arena *arena,
                             gt_recovery *recovery, gt_text *notes, gt_error *error) {
    *recovery = (gt_recovery){0};
    if (!can_be_asked(prober)) {
        return GT_OK;
    }
    const gt_samples empty = gt_prober_empty_samples(prober);
    recoverer work = {.prober = prober,
                      .names = names,
                      .states = empty,
                      .segments = empty,
                      .fresh_states = empty,
                      .fresh_segments = empty,
                      .differences = empty};
    gt_monitor_begin(prober->monitor, "probing", "states", 0, 0);
    gt_error cause = {0};
    const gt_status status = recover(&work, arena, recovery, &cause);
    gt_samples_free(&work.states);
    gt_samples_free(&work.segments);
    gt_samples_free(&work.fresh_states);
    gt_samples_free(&work.fresh_segments);
    gt_samples_free(&work.differences);
    if (status != GT_OK && prober->has_teacher_failed) {
        gt_text_add(notes,
                    "the teacher failed on a state that is within the observation space, and that "
                    "its episodes do not visit, so its program was not recovered: %.*s\n",
                    (int)strcspn(cause.message, "\n"), cause.message);
        return GT_OK;
    }
    if (status != GT_OK) {
        gt_error_set(error, "%s", cause.message);
    } else if (recovery->is_exact) {
        note_fixed_inputs(prober, notes);
    }
    return status;
}
