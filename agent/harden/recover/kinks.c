#include "harden/recover/kinks.h"

/* A point is on a kink if the kink's row is below this share of its size there. */
static const double ON_KINK = 1e-4;

/* A new hinge needs this much support, in all, from its kink and those parallel to it. */
enum { MIN_SUPPORT = 2 };
enum { MAX_KINKS = 512 };

typedef enum { NO_SIDE = 0, BELOW = 1, ABOVE = 2, BOTH_SIDES = BELOW | ABOVE } kink_side;

/* A way of joining two pieces of a group. */
typedef struct {
    gt_piece_group *group;
    int first, second;
    double scale;           /* of the second */
    gt_term_row difference; /* the scaled second, less the first */
    kink_side second_side;
    /* The reasons to believe in it: one for each term that cancels, one if a single term is left,
     * and MIN_SUPPORT for laws, whose scale is known. */
    int support;
} kink;

typedef struct {
    gt_library *library;
    gt_piece_group *groups;
    int group_count;
    kink *kinks; /* [MAX_KINKS] */
    int kink_count;
} kink_search;

/* The sides of a row on which a piece has points. */
static kink_side side_of(const gt_library *library, const gt_term_row *row,
                         const gt_piece_group *group, int piece) {
    kink_side side = NO_SIDE;
    for (int index = 0; index < group->points.count && side != BOTH_SIDES; index++) {
        if (group->owners[index] != piece) {
            continue;
        }
        double values[GT_MAX_TERMS];
        gt_library_evaluate(library, gt_sample_at(&group->points, index), values);
        const double value = gt_row_value(library, row, values);
        if (fabs(value) > ON_KINK * gt_row_size(library, row, values)) {
            side |= value > 0 ? ABOVE : BELOW;
        }
    }
    return side;
}

/* A piece as it is at the points of another, where some of its hinges may be linear. */
static gt_term_row restricted(const gt_library *library, const gt_piece_group *group, int piece,
                              int other) {
    gt_term_row row = group->pieces[piece];
    for (int term = library->term_count - 1; term >= gt_library_first_hinge(library); term--) {
        const double weight = row.weights[term];
        const gt_term_row *hinge = gt_library_hinge(library, term);
        const kink_side side = weight != 0 ? side_of(library, hinge, group, other) : BOTH_SIDES;
        if (side != BOTH_SIDES) {
            row.weights[term] = 0;
            gt_row_add(&row, side == ABOVE ? weight : 0, hinge);
        }
    }
    return row;
}

/* `found` has its pieces and its scale, and the rows are theirs, restricted. */
static void offer_kink(kink_search *search, kink found, const gt_term_row *first,
                       const gt_term_row *second) {
    gt_row_add(&found.difference, found.scale, second);
    gt_row_add(&found.difference, -1, first);
    const int terms = gt_row_count_terms(&found.difference);
    if (terms == 0 || search->kink_count == MAX_KINKS) {
        return;
    }
    found.second_side = side_of(search->library, &found.difference, found.group, found.second);
    if ((found.second_side != ABOVE && found.second_side != BELOW) ||
        side_of(search->library, &found.difference, found.group, found.first) !=
            (BOTH_SIDES ^ found.second_side)) {
        return;
    }
    found.support = (terms == 1 ? 1 : 0) + (found.group->dimension != GT_NONE ? MIN_SUPPORT : 0);
    for (int term = 0; term < GT_MAX_TERMS; term++) {
        found.support += first->weights[term] != 0 && found.difference.weights[term] == 0 ? 1 : 0;
    }
    search->kinks[search->kink_count++] = found;
}

static bool cancels_earlier_term(const gt_term_row *first, const gt_term_row *second, double scale,
                                 int term) {
    for (int earlier = 0; earlier < term; earlier++) {
        if (first->weights[earlier] != 0 &&
            gt_weights_match(first->weights[earlier], scale * second->weights[earlier])) {
            return true;
        }
    }
    return false;
}

static void offer_pair(kink_search *search, kink pair) {
    const gt_term_row first = restricted(search->library, pair.group, pair.first, pair.second);
    const gt_term_row second = restricted(search->library, pair.group, pair.second, pair.first);
    if (pair.group->dimension != GT_NONE) {
        pair.scale = 1;
        offer_kink(search, pair, &first, &second);
        return;
    }
    for (int term = 0; term < search->library->term_count; term++) {
        if (first.weights[term] != 0 && second.weights[term] != 0) {
            pair.scale = first.weights[term] / second.weights[term];
            if (!cancels_earlier_term(&first, &second, pair.scale, term)) {
                offer_kink(search, pair, &first, &second);
            }
        }
    }
}

static void list_kinks(kink_search *search) {
    search->kink_count = 0;
    for (int i = 0; i < search->group_count; i++) {
        gt_piece_group *group = &search->groups[i];
        for (int first = 0; first < group->piece_count; first++) {
            for (int second = first + 1; second < group->piece_count; second++) {
                offer_pair(search, (kink){.group = group, .first = first, .second = second});
            }
        }
    }
}

/* Parallel kinks, and the hinges that there are, speak for each other. */
static int shared_support(const kink_search *search, const kink *candidate) {
    const gt_library *library = search->library;
    int support = 0;
    for (int i = 0; i < search->kink_count; i++) {
        if (gt_row_ratio(&candidate->difference, &search->kinks[i].difference) != 0) {
            support += search->kinks[i].support;
        }
    }
    for (int term = gt_library_first_hinge(library); term < library->term_count; term++) {
        if (gt_row_ratio(&candidate->difference, gt_library_hinge(library, term)) != 0) {
            support += MIN_SUPPORT;
        }
    }
    return support;
}

/* The kink's row, scaled as a hinge's is. */
static gt_term_row unit_row(const kink *found) {
    gt_term_row unit = {0};
    gt_row_add(&unit, 1 / found->difference.weights[gt_row_first_term(&found->difference)],
               &found->difference);
    return unit;
}

/* The term that is the kink's hinge, or GT_NONE if the library has none. */
static int find_hinge(const gt_library *library, const kink *found) {
    const gt_term_row unit = unit_row(found);
    for (int term = gt_library_first_hinge(library); term < library->term_count; term++) {
        if (gt_rows_match(&unit, gt_library_hinge(library, term))) {
            return term;
        }
    }
    return GT_NONE;
}

static const kink *kink_with_hinge(const kink_search *search) {
    for (int i = 0; i < search->kink_count; i++) {
        if (find_hinge(search->library, &search->kinks[i]) != GT_NONE) {
            return &search->kinks[i];
        }
    }
    return NULL;
}

static const kink *best_kink(const kink_search *search) {
    const kink *best = NULL;
    double best_rank = MIN_SUPPORT - 1;
    for (int i = 0; i < search->kink_count; i++) {
        const kink *candidate = &search->kinks[i];
        /* With equal support, the shorter wins. */
        const double rank = shared_support(search, candidate) -
                            (double)gt_row_count_terms(&candidate->difference) / GT_MAX_TERMS;
        if (rank > best_rank) {
            best = candidate;
            best_rank = rank;
        }
    }
    return best;
}

/* The last piece takes the place of the second. */
static void replace_pair(const kink *joined, const gt_term_row *row) {
    gt_piece_group *group = joined->group;
    const int last = --group->piece_count;
    group->pieces[joined->first] = *row;
    group->pieces[joined->second] = group->pieces[last];
    for (int index = 0; index < group->points.count; index++) {
        int *owner = &group->owners[index];
        if (*owner == joined->second) {
            *owner = joined->first;
        } else if (*owner == last) {
            *owner = joined->second;
        }
    }
}

/* The joined row is the first piece, plus the difference on the second's side, plus those hinges of
 * the second that are linear at the first. */
static void join(const gt_library *library, const kink *joined) {
    const gt_piece_group *group = joined->group;
    const double lead = joined->difference.weights[gt_row_first_term(&joined->difference)];
    const int term = find_hinge(library, joined);
    gt_term_row one_side = {0};
    one_side.weights[term] = 1;
    if ((joined->second_side == ABOVE) != (lead > 0)) {
        one_side = *gt_library_hinge(library, term);
        one_side.weights[term] = -1;
    }
    gt_term_row own_hinges = group->pieces[joined->second];
    const gt_term_row second = restricted(library, group, joined->second, joined->first);
    gt_row_add(&own_hinges, -1, &second);

    gt_term_row row = group->pieces[joined->first];
    gt_row_add(&row, lead, &one_side);
    gt_row_add(&row, joined->scale, &own_hinges);
    replace_pair(joined, &row);
}

static bool join_with_next_hinge(kink_search *search) {
    gt_library *library = search->library;
    const int hinge_count = library->term_count - gt_library_first_hinge(library);
    list_kinks(search);
    const kink *next = kink_with_hinge(search);
    if (!next && hinge_count < GT_MAX_HINGES) {
        next = best_kink(search);
        if (next) {
            library->hinges[hinge_count] = unit_row(next);
            library->term_count++;
        }
    }
    const bool has_joined = next != NULL;
    for (; next; next = kink_with_hinge(search)) {
        join(library, next);
        list_kinks(search);
    }
    return has_joined;
}

gt_status gt_join_pieces(gt_library *library, gt_piece_group *groups, int group_count,
                         bool *has_joined, gt_error *error) {
    gt_arena arena = {0};
    kink_search search = {.library = library,
                          .groups = groups,
                          .group_count = group_count,
                          .kinks = GT_NEW(&arena, kink, MAX_KINKS)};
    GT_TRY(gt_arena_check(&arena, error));
    *has_joined = join_with_next_hinge(&search);
    gt_arena_free(&arena);
    return GT_OK;
}
