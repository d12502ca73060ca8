#include "harden/recover/boundaries.h"

#include <stdlib.h>

/* The ends of a segment are as close as can be, so either is a point of the boundary. */
static gt_status form_groups(const gt_prober *prober, gt_classifier classifier,
                             const gt_samples *segments, gt_boundary_groups *found,
                             gt_error *error) {
    for (int index = 0; index < segments->count; index += 2) {
        const gt_leaf_set sides = gt_segment_sides(classifier, segments, index);
        int place = 0;
        while (place < found->count && found->groups[place].sides != sides) {
            place++;
        }
        if (place == GT_MAX_BOUNDARY_GROUPS) {
            continue;
        }
        gt_piece_group *group = &found->groups[place];
        if (place == found->count) {
            found->count++;
            group->dimension = GT_NONE;
            group->sides = sides;
            group->points = gt_prober_empty_samples(prober);
        }
        GT_TRY(gt_samples_append(&group->points, gt_sample_at(segments, index), error));
    }
    return GT_OK;
}

gt_status gt_find_boundary_pieces(gt_prober *prober, const gt_library *library,
                                  gt_classifier classifier, const gt_samples *segments,
                                  gt_arena *arena, gt_boundary_groups *found, gt_error *error) {
    gt_samples fine = gt_prober_empty_samples(prober);
    gt_status status = gt_samples_append_all(&fine, segments, error);
    if (status == GT_OK) {
        status = gt_segments_bisect(prober, classifier, GT_FINE_BISECTIONS, &fine, error);
    }
    if (status == GT_OK) {
        status = form_groups(prober, classifier, &fine, found, error);
    }
    gt_samples_free(&fine);
    GT_TRY(status);

    int unexplained = 0;
    found->are_explained = true;
    for (int i = 0; i < found->count && found->are_explained; i++) {
        GT_TRY(gt_find_pieces(prober, library, classifier, &found->groups[i], arena, error));
        unexplained += found->groups[i].unexplained;
        found->are_explained = unexplained <= GT_MAX_UNEXPLAINED_SHARE * segments->count / 2;
    }
    return GT_OK;
}

void gt_boundary_groups_free(gt_boundary_groups *found) {
    for (int i = 0; i < found->count; i++) {
        gt_samples_free(&found->groups[i].points);
    }
}

/* Returns false if it is new and there is no room. */
static bool add_boundary(gt_boundaries *boundaries, const gt_term_row *row) {
    const int first = gt_row_first_term(row);
    if (first == GT_NONE) {
        return true;
    }
    gt_term_row unit = {0};
    gt_row_add(&unit, 1 / row->weights[first], row);
    for (int i = 0; i < boundaries->count; i++) {
        if (gt_rows_match(&unit, &boundaries->rows[i])) {
            return true;
        }
    }
    if (boundaries->count == GT_MAX_BOUNDARIES) {
        return false;
    }
    boundaries->rows[boundaries->count++] = unit;
    return true;
}

static bool divides(const gt_library *library, int variable, const gt_term_row *row) {
    for (int term = 0; term < library->term_count; term++) {
        bool has_factor = false;
        for (int place = 0;
             term < gt_library_first_hinge(library) && place < library->products[term].degree;
             place++) {
            has_factor = has_factor || library->products[term].factors[place] == variable;
        }
        if (row->weights[term] != 0 && !has_factor) {
            return false;
        }
    }
    return true;
}

static void add_meetings(const gt_library *library, const gt_term_row *first,
                         const gt_term_row *second, gt_boundaries *boundaries) {
    gt_term_row difference = *first;
    gt_row_add(&difference, -1, second);
    add_boundary(boundaries, &difference);
    for (int variable = 0; variable < library->variable_count; variable++) {
        if (divides(library, variable, &difference)) {
            gt_term_row alone = {0};
            alone.weights[1 + variable] = 1;
            add_boundary(boundaries, &alone);
        }
    }
}

static void add_meetings_of_laws(const gt_laws *laws, gt_boundaries *boundaries) {
    for (int k = 0; k < laws->prober->env->spaces.action_count; k++) {
        const gt_piece_group *group = &laws->groups[k];
        for (int first = 0; first < group->piece_count; first++) {
            for (int second = first + 1; second < group->piece_count; second++) {
                add_meetings(laws->library, &group->pieces[first], &group->pieces[second],
                             boundaries);
            }
        }
    }
}

/* By their terms in turn, and by the constant last. */
static int compare_rows(const void *first, const void *second) {
    for (int i = 1; i <= GT_MAX_TERMS; i++) {
        const double a = ((const gt_term_row *)first)->weights[i % GT_MAX_TERMS];
        const double b = ((const gt_term_row *)second)->weights[i % GT_MAX_TERMS];
        if (!gt_weights_match(a, b)) {
            return a > b ? -1 : 1;
        }
    }
    return 0;
}

bool gt_list_boundaries(const gt_library *library, const gt_boundary_groups *found,
                        const gt_laws *laws, gt_boundaries *boundaries) {
    boundaries->count = 0;
    for (int i = 0; i < found->count; i++) {
        for (int piece = 0; piece < found->groups[i].piece_count; piece++) {
            if (!add_boundary(boundaries, &found->groups[i].pieces[piece])) {
                return false;
            }
        }
    }
    qsort(boundaries->rows, (size_t)boundaries->count, sizeof *boundaries->rows, compare_rows);
    for (int term = gt_library_first_hinge(library); term < library->term_count; term++) {
        add_boundary(boundaries, gt_library_hinge(library, term));
    }
    if (laws) {
        add_meetings_of_laws(laws, boundaries);
    }
    return true;
}
