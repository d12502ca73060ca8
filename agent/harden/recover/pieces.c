#include "harden/recover/pieces.h"

/* The sizes of patches, in the prober's steps. A large one gives the more precise row, and a small
 * one is likelier to lie within one piece. */
static const double RADII[] = {0.5, 0.15, 0.04, 0.01};

/* A patch has this many more points than the row has terms. */
enum { SPARE_POINTS = 8 };
/* A law's patch draws up to this many states for each point, since some are clipped. */
enum { MAX_DRAWS = 6 };
/* A boundary costs some 30 questions a point, so it is sought among at most this many terms. */
enum { MAX_BOUNDARY_TERMS = 70 };

/* The search for planes, and then that for curves, ends after this many points in a row gave no
 * piece. A teacher that is partly explained is likely a program, and is not given up so soon. */
enum { PATIENCE = 6, PATIENCE_WITH_A_PROGRAM = 30 };
/* A piece must explain this many of the points that are left, and that share of them, since a
 * network of ReLUs has countless smaller pieces. One point will do for a plane that holds on a
 * patch of this radius. */
enum { MIN_POINTS = 3 };
static const double MIN_SHARE = 0.004;
static const double SURE_RADIUS = 0.1;
static const double CLEARLY_MORE = 1.5;
enum { MAX_GROWTH_ROUNDS = 12 };

enum { SEVERAL_OWNERS = -2 };

typedef struct {
    gt_prober *prober;
    gt_classifier classifier;
    gt_relation_kind kind;
    gt_piece_group *group;
    gt_samples cloud, segments; /* for a boundary's patch */
    gt_samples patch;           /* and after it, the group's points at which its row holds */
} piece_search;

gt_leaf_set gt_segment_sides(gt_classifier classifier, const gt_samples *segments, int index) {
    gt_leaf_set sides = 0;
    for (int end = index; end < index + 2; end++) {
        const gt_leaf_set leaves =
            classifier.leaves(classifier.context, gt_sample_at(segments, end));
        sides |= (gt_leaf_set)1 << gt_first_leaf(leaves);
    }
    return sides;
}

bool gt_is_unclipped(const gt_spaces *spaces, const float *sample, int dimension) {
    const float action = sample[spaces->observation_count + GT_SAMPLE_SCORES + dimension];
    return action > spaces->low[dimension] && action < spaces->high[dimension];
}

static gt_status ask_cloud(piece_search *search, const float *centre, double radius, int count,
                           gt_error *error) {
    gt_samples_truncate(&search->cloud, 0);
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_prober_add_nearby(search->prober, centre, radius, &search->cloud, error));
    }
    return gt_prober_ask(search->prober, &search->cloud, 0, error);
}

static gt_status ask_law_patch(piece_search *search, const float *centre, double radius, int count,
                               gt_error *error) {
    for (int draw = 0; draw < MAX_DRAWS && search->patch.count < count; draw++) {
        GT_TRY(ask_cloud(search, centre, radius, count, error));
        for (int index = 0; index < count; index++) {
            const float *state = gt_sample_at(&search->cloud, index);
            if (gt_is_unclipped(&search->prober->env->spaces, state, search->kind.dimension)) {
                GT_TRY(gt_samples_append(&search->patch, state, error));
            }
        }
    }
    return GT_OK;
}

/* The next state of the cloud, going round from `*place`, that has the leaf and not the other. */
static const float *next_on_side(const piece_search *search, gt_leaf_set leaf, int *place) {
    for (int tried = 0; tried < search->cloud.count; tried++) {
        const float *state = gt_sample_at(&search->cloud, (*place)++ % search->cloud.count);
        const gt_leaf_set leaves = search->classifier.leaves(search->classifier.context, state);
        if ((leaves & search->group->sides) == leaf) {
            return state;
        }
    }
    return NULL;
}

static gt_status ask_boundary_patch(piece_search *search, const float *centre, double radius,
                                    int count, gt_error *error) {
    const gt_leaf_set sides = search->group->sides;
    const gt_leaf_set first_leaf = (gt_leaf_set)1 << gt_first_leaf(sides);
    const int pairs = count + count / 4; /* Some of them end on another boundary. */
    GT_TRY(ask_cloud(search, centre, radius, 3 * pairs, error));
    gt_samples_truncate(&search->segments, 0);
    int places[2] = {0};
    for (int pair = 0; pair < pairs; pair++) {
        const float *first = next_on_side(search, first_leaf, &places[0]);
        const float *second = next_on_side(search, sides ^ first_leaf, &places[1]);
        if (!first || !second) {
            return GT_OK;
        }
        GT_TRY(gt_samples_append(&search->segments, first, error));
        GT_TRY(gt_samples_append(&search->segments, second, error));
    }
    GT_TRY(gt_segments_bisect(search->prober, search->classifier,
                              GT_COARSE_BISECTIONS + GT_FINE_BISECTIONS - 3, &search->segments,
                              error));
    for (int index = 0; index < search->segments.count; index += 2) {
        if (gt_segment_sides(search->classifier, &search->segments, index) == sides) {
            GT_TRY(
                gt_samples_append(&search->patch, gt_sample_at(&search->segments, index), error));
        }
    }
    return GT_OK;
}

/* Refits a row of the patch to ever more of the group's points. Terms that a small patch seemed to
 * need fall away as the points spread. */
static gt_status grow(piece_search *search, gt_term_row *row, gt_error *error) {
    const gt_samples *points = &search->group->points;
    const int patch_count = search->patch.count;
    for (int round = 0; round < MAX_GROWTH_ROUNDS; round++) {
        const int former_count = search->patch.count;
        const int former_terms = gt_row_count_terms(row);
        gt_samples_truncate(&search->patch, patch_count);
        for (int index = 0; index < points->count; index++) {
            if (gt_relation_holds(&search->kind, row, gt_sample_at(points, index))) {
                GT_TRY(gt_samples_append(&search->patch, gt_sample_at(points, index), error));
            }
        }
        const bool has_grown = search->patch.count > former_count;
        GT_TRY(gt_relation_refit(&search->kind, &search->patch, row, error));
        if (!has_grown) {
            GT_TRY(gt_relation_prune(&search->kind, &search->patch, row, error));
        }
        if (!has_grown && gt_row_count_terms(row) == former_terms) {
            break;
        }
    }
    return GT_OK;
}

typedef struct {
    gt_term_row row;
    int explained; /* of the points that were left; 0 if it is not to be a piece */
} found_row;

static int count_explained(const piece_search *search, const gt_term_row *row, int min_points) {
    const gt_piece_group *group = search->group;
    int explained = 0;
    for (int index = 0; index < group->points.count; index++) {
        if (group->owners[index] == GT_NONE &&
            gt_relation_holds(&search->kind, row, gt_sample_at(&group->points, index))) {
            explained++;
        }
    }
    const bool are_enough = explained >= GT_MIN(min_points, group->unexplained) &&
                            explained >= MIN_SHARE * group->unexplained;
    return are_enough && !gt_relation_fades_out(&search->kind, row, &group->points) ? explained : 0;
}

static void add_piece(piece_search *search, const found_row *found) {
    gt_piece_group *group = search->group;
    for (int index = 0; index < group->points.count; index++) {
        int *owner = &group->owners[index];
        if (gt_relation_holds(&search->kind, &found->row, gt_sample_at(&group->points, index))) {
            *owner = *owner == GT_NONE ? group->piece_count : SEVERAL_OWNERS;
        }
    }
    group->pieces[group->piece_count++] = found->row;
    group->unexplained -= found->explained;
}

static gt_status try_patches(piece_search *search, const float *centre, int degree,
                             found_row *found, gt_error *error) {
    const int count = search->kind.library->product_counts[degree] + SPARE_POINTS;
    found->explained = 0;
    for (int i = 0; i < GT_COUNT(RADII) && found->explained == 0; i++) {
        gt_samples_truncate(&search->patch, 0);
        if (search->kind.dimension == GT_NONE) {
            GT_TRY(ask_boundary_patch(search, centre, RADII[i], count, error));
        } else {
            GT_TRY(ask_law_patch(search, centre, RADII[i], count, error));
        }
        bool is_found = false;
        if (search->patch.count >= count - SPARE_POINTS / 2) {
            GT_TRY(gt_relation_find(&search->kind, &search->patch, degree, &found->row, &is_found,
                                    error));
        }
        if (is_found) {
            GT_TRY(grow(search, &found->row, error));
            const bool is_sure = degree == 1 && RADII[i] > SURE_RADIUS;
            found->explained = count_explained(search, &found->row, is_sure ? 1 : MIN_POINTS);
        }
    }
    return GT_OK;
}

/* On a small patch, a row of too low a degree may pass for the true one. So a higher degree wins if
 * it explains clearly more. */
static gt_status try_degrees(piece_search *search, const float *centre, int max_degree,
                             found_row *best, gt_error *error) {
    for (int degree = 1;
         degree <= max_degree && CLEARLY_MORE * best->explained < search->group->unexplained;
         degree++) {
        found_row found;
        GT_TRY(try_patches(search, centre, degree, &found, error));
        if (found.explained > CLEARLY_MORE * best->explained) {
            *best = found;
        }
    }
    return GT_OK;
}

static const float *random_unexplained(piece_search *search) {
    const gt_piece_group *group = search->group;
    int rank = (int)gt_random_below(&search->prober->random, (uint32_t)group->unexplained);
    int index = 0;
    while (group->owners[index] != GT_NONE || rank-- > 0) {
        index++;
    }
    return gt_sample_at(&group->points, index);
}

static int patience(const gt_piece_group *group, int max_degree) {
    const double share = (double)group->unexplained / GT_MAX(1, group->points.count);
    const bool is_partly_explained =
        share > GT_MAX_UNEXPLAINED_SHARE && share < 1 - GT_MAX_UNEXPLAINED_SHARE;
    const int points = max_degree > 1 && is_partly_explained ? PATIENCE_WITH_A_PROGRAM : PATIENCE;
    return GT_MIN(points, 2 * group->unexplained);
}

static gt_status add_pieces(piece_search *search, int max_degree, gt_error *error) {
    const gt_piece_group *group = search->group;
    for (int failures = 0;
         failures < patience(group, max_degree) && group->piece_count < GT_MAX_PIECES;) {
        found_row best = {0};
        GT_TRY(try_degrees(search, random_unexplained(search), max_degree, &best, error));
        if (best.explained > 0) {
            add_piece(search, &best);
            failures = 0;
        } else {
            failures++;
        }
    }
    return GT_OK;
}

static gt_status find_pieces(piece_search *search, gt_error *error) {
    const gt_library *library = search->kind.library;
    int max_degree = library->max_degree;
    while (search->kind.dimension == GT_NONE &&
           library->product_counts[max_degree] > MAX_BOUNDARY_TERMS) {
        max_degree--;
    }
    GT_TRY(add_pieces(search, 1, error));
    return add_pieces(search, max_degree, error);
}

gt_status gt_find_pieces(gt_prober *prober, const gt_library *library, gt_classifier classifier,
                         gt_piece_group *group, gt_arena *arena, gt_error *error) {
    group->owners = GT_NEW(arena, int, group->points.count);
    GT_TRY(gt_arena_check(arena, error));
    group->unexplained = group->points.count;
    for (int index = 0; index < group->points.count; index++) {
        group->owners[index] = GT_NONE;
    }
    piece_search search = {
        .prober = prober,
        .classifier = classifier,
        .kind = {.library = library, .prober = prober, .dimension = group->dimension},
        .group = group,
        .cloud = gt_prober_empty_samples(prober),
        .segments = gt_prober_empty_samples(prober),
        .patch = gt_prober_empty_samples(prober),
    };
    const gt_status status = find_pieces(&search, error);
    for (int index = 0; index < group->points.count; index++) {
        group->owners[index] = GT_MAX(GT_NONE, group->owners[index]);
    }
    gt_samples_free(&search.cloud);
    gt_samples_free(&search.segments);
    gt_samples_free(&search.patch);
    return status;
}
