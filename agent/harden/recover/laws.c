#include "harden/recover/laws.h"

#include "base/floats.h"
#include "harden/recover/kinks.h"

/* A law fits a sample within this share of the size of its terms and of the action's deviation. */
static const double TOLERANCE = 3e-5;
/* The most points in a group. */
enum { MAX_POINTS = 8000 };
enum { MAX_UNCLIPPING_BISECTIONS = 12 };

static float action_of(const gt_spaces *spaces, const float *sample, int dimension) {
    return sample[spaces->observation_count + GT_SAMPLE_SCORES + dimension];
}

/* Adds the middles that are unclipped to the states. Of each other segment it keeps the half along
 * which the action changes, if there is one. */
static gt_status halve_clipped(gt_prober *prober, int dimension, gt_samples *segments,
                               gt_samples *middles, gt_samples *states, gt_error *error) {
    const gt_spaces *spaces = &prober->env->spaces;
    GT_TRY(gt_segments_ask_middles(prober, segments, middles, error));
    int kept = 0;
    for (int index = 0; index < middles->count; index++) {
        const float *middle = gt_sample_at(middles, index);
        const float *first = gt_sample_at(segments, 2 * index);
        const float *second = gt_sample_at(segments, 2 * index + 1);
        const float action = action_of(spaces, middle, dimension);
        const float *other = action == action_of(spaces, first, dimension) ? second : first;
        if (gt_is_unclipped(spaces, middle, dimension)) {
            GT_TRY(gt_samples_append(states, middle, error));
        } else if (action != action_of(spaces, other, dimension)) {
            gt_sample_copy(segments, kept++, other);
            gt_sample_copy(segments, kept++, middle);
        }
    }
    gt_samples_truncate(segments, kept);
    return GT_OK;
}

static gt_status add_unclipped(gt_prober *prober, int count, gt_samples *segments,
                               gt_samples *middles, gt_samples *states, gt_error *error) {
    for (int k = 0; k < prober->env->spaces.action_count; k++) {
        gt_samples_truncate(segments, 0);
        GT_TRY(gt_segments_draw(prober, count, segments, error));
        for (int step = 0; step < MAX_UNCLIPPING_BISECTIONS; step++) {
            GT_TRY(halve_clipped(prober, k, segments, middles, states, error));
        }
    }
    return GT_OK;
}

gt_status gt_add_unclipped_states(gt_prober *prober, int count, gt_samples *states,
                                  gt_error *error) {
    gt_samples segments = gt_prober_empty_samples(prober);
    gt_samples middles = gt_prober_empty_samples(prober);
    const gt_status status = add_unclipped(prober, count, &segments, &middles, states, error);
    gt_samples_free(&segments);
    gt_samples_free(&middles);
    return status;
}

/* Sets fitting: [action_count] to a bit for each law that gives the sample's action. */
static void find_fitting(const gt_laws *laws, const float *sample, uint64_t *fitting) {
    const gt_spaces *spaces = &laws->prober->env->spaces;
    double values[GT_MAX_TERMS];
    gt_library_evaluate(laws->library, sample, values);
    for (int k = 0; k < spaces->action_count; k++) {
        fitting[k] = 0;
        for (int law = 0; law < laws->groups[k].piece_count; law++) {
            const gt_term_row *row = &laws->groups[k].pieces[law];
            const double action =
                gt_clamp(gt_row_value(laws->library, row, values), spaces->low[k], spaces->high[k]);
            const double size =
                gt_row_size(laws->library, row, values) + laws->prober->action_stds[k];
            if (fabs(action - action_of(spaces, sample, k)) <= TOLERANCE * size) {
                fitting[k] |= (uint64_t)1 << law;
            }
        }
    }
}

static gt_leaf_set leaves_among(const gt_laws *laws, const uint64_t *fitting) {
    gt_leaf_set leaves = 0;
    for (int leaf = 0; leaf < laws->leaf_count; leaf++) {
        uint64_t fits = 1;
        for (int k = 0; k < laws->prober->env->spaces.action_count; k++) {
            fits &= fitting[k] >> laws->leaves[leaf][k];
        }
        leaves |= fits << leaf;
    }
    return leaves;
}

static gt_leaf_set leaves_of(const void *context, const float *sample) {
    uint64_t fitting[GT_MAX_LAW_DIMENSIONS] = {0};
    find_fitting(context, sample, fitting);
    return leaves_among(context, fitting);
}

gt_classifier gt_laws_classifier(const gt_laws *laws) {
    return (gt_classifier){.leaves = leaves_of, .context = laws};
}

/* Where the teacher keeps to a bound and no law does, that bound is a law of its own. */
static void add_bounds_as_laws(gt_laws *laws, const gt_samples *states) {
    const gt_spaces *spaces = &laws->prober->env->spaces;
    for (int index = 0; index < states->count; index++) {
        const float *state = gt_sample_at(states, index);
        uint64_t fitting[GT_MAX_LAW_DIMENSIONS] = {0};
        find_fitting(laws, state, fitting);
        for (int k = 0; k < spaces->action_count; k++) {
            gt_piece_group *group = &laws->groups[k];
            if (!fitting[k] && !gt_is_unclipped(spaces, state, k) &&
                group->piece_count < GT_MAX_PIECES) {
                group->pieces[group->piece_count++] =
                    (gt_term_row){.weights = {[GT_CONSTANT_TERM] = action_of(spaces, state, k)}};
            }
        }
    }
}

/* Adds a leaf for each state that has none. With `needs_certainty`, it passes over the states in
 * which several laws of a dimension fit. */
static void add_leaves(gt_laws *laws, const gt_samples *states, bool needs_certainty) {
    const int dimensions = laws->prober->env->spaces.action_count;
    for (int index = 0; index < states->count && laws->leaf_count < GT_MAX_LEAVES; index++) {
        uint64_t fitting[GT_MAX_LAW_DIMENSIONS] = {0};
        find_fitting(laws, gt_sample_at(states, index), fitting);
        bool is_new = !leaves_among(laws, fitting);
        for (int k = 0; k < dimensions && is_new; k++) {
            const int count = __builtin_popcountll(fitting[k]);
            is_new = count == 1 || (count > 1 && !needs_certainty);
        }
        for (int k = 0; k < dimensions && is_new; k++) {
            laws->leaves[laws->leaf_count][k] = __builtin_ctzll(fitting[k]);
        }
        laws->leaf_count += is_new ? 1 : 0;
    }
}

/* The newest states come first, since they include those that the last program got wrong. */
static gt_status collect_points(const gt_spaces *spaces, const gt_samples *states,
                                gt_piece_group *group, gt_error *error) {
    for (int index = states->count - 1; index >= 0 && group->points.count < MAX_POINTS; index--) {
        if (gt_is_unclipped(spaces, gt_sample_at(states, index), group->dimension)) {
            GT_TRY(gt_samples_append(&group->points, gt_sample_at(states, index), error));
        }
    }
    return GT_OK;
}

gt_status gt_find_laws(gt_prober *prober, gt_library *library, const gt_samples *states, bool joins,
                       gt_arena *arena, gt_laws *laws, gt_error *error) {
    const gt_spaces *spaces = &prober->env->spaces;
    laws->prober = prober;
    laws->library = library;
    laws->groups = GT_NEW(arena, gt_piece_group, spaces->action_count);
    GT_TRY(gt_arena_check(arena, error));
    for (int k = 0; k < spaces->action_count; k++) {
        gt_piece_group *group = &laws->groups[k];
        group->dimension = k;
        group->points = gt_prober_empty_samples(prober);
        GT_TRY(collect_points(spaces, states, group, error));
        GT_TRY(gt_find_pieces(prober, library, (gt_classifier){0}, group, arena, error));
        if (group->unexplained > GT_MAX_UNEXPLAINED_SHARE * group->points.count) {
            return GT_OK;
        }
    }
    for (bool has_joined = joins; has_joined;) {
        GT_TRY(gt_join_pieces(library, laws->groups, spaces->action_count, &has_joined, error));
    }
    add_bounds_as_laws(laws, states);
    add_leaves(laws, states, true);
    add_leaves(laws, states, false);
    return GT_OK;
}

void gt_laws_free(gt_laws *laws) {
    for (int k = 0; laws->groups && k < laws->prober->env->spaces.action_count; k++) {
        gt_samples_free(&laws->groups[k].points);
    }
}
