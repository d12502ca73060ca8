#include "harden/recover/segments.h"

/* Many pairs of states lie on one side, so up to this many are tried for each that is wanted. */
enum { MAX_TRIES = 6 };
enum { TRIES_AROUND = 6 };
static const double RADIUS_AROUND = 0.5;

static gt_leaf_set leaves_at(gt_classifier classifier, const gt_samples *samples, int index) {
    return classifier.leaves(classifier.context, gt_sample_at(samples, index));
}

/* Keeps the first `limit` of the segments that cross a boundary. */
static void keep_crossings(gt_classifier classifier, int limit, gt_samples *segments) {
    int kept = 0;
    for (int index = 0; index < segments->count && kept < 2 * limit; index += 2) {
        const gt_leaf_set first = leaves_at(classifier, segments, index);
        const gt_leaf_set second = leaves_at(classifier, segments, index + 1);
        if (first && second && !(first & second)) {
            gt_sample_copy(segments, kept++, gt_sample_at(segments, index));
            gt_sample_copy(segments, kept++, gt_sample_at(segments, index + 1));
        }
    }
    gt_samples_truncate(segments, kept);
}

gt_status gt_segments_draw(gt_prober *prober, int count, gt_samples *segments, gt_error *error) {
    const int first = segments->count;
    for (int i = 0; i < count; i++) {
        GT_TRY(gt_prober_add_random(prober, NULL, segments, error));
        const float *start = gt_sample_at(segments, segments->count - 1);
        GT_TRY(gt_prober_add_random(prober, start, segments, error));
    }
    return gt_prober_ask(prober, segments, first, error);
}

gt_status gt_segments_ask_middles(gt_prober *prober, const gt_samples *segments,
                                  gt_samples *middles, gt_error *error) {
    gt_samples_truncate(middles, 0);
    for (int index = 0; index < segments->count; index += 2) {
        const float *first = gt_sample_at(segments, index);
        const float *second = gt_sample_at(segments, index + 1);
        float *middle = NULL;
        GT_TRY(gt_samples_add(middles, &middle, error));
        for (int i = 0; i < prober->observation_count; i++) {
            middle[i] = (float)(((double)first[i] + second[i]) / 2);
        }
    }
    return gt_prober_ask(prober, middles, 0, error);
}

static gt_status halve(gt_prober *prober, gt_classifier classifier, gt_samples *segments,
                       gt_samples *middles, gt_error *error) {
    GT_TRY(gt_segments_ask_middles(prober, segments, middles, error));
    for (int index = 0; index < middles->count; index++) {
        const bool is_like_first =
            leaves_at(classifier, middles, index) & leaves_at(classifier, segments, 2 * index);
        gt_sample_copy(segments, 2 * index + (is_like_first ? 0 : 1), gt_sample_at(middles, index));
    }
    return GT_OK;
}

/* A middle that is like both ends replaces the first, which then shares a leaf with the second. So
 * such a segment is dropped in the end, unless it meets a true boundary after all. */
static gt_status bisect(gt_prober *prober, gt_classifier classifier, int bisections,
                        gt_samples *segments, gt_samples *middles, gt_error *error) {
    keep_crossings(classifier, segments->count, segments);
    for (int step = 0; step < bisections; step++) {
        GT_TRY(halve(prober, classifier, segments, middles, error));
    }
    keep_crossings(classifier, segments->count, segments);
    return GT_OK;
}

gt_status gt_segments_bisect(gt_prober *prober, gt_classifier classifier, int bisections,
                             gt_samples *segments, gt_error *error) {
    gt_samples middles = gt_prober_empty_samples(prober);
    const gt_status status = bisect(prober, classifier, bisections, segments, &middles, error);
    gt_samples_free(&middles);
    return status;
}

static gt_status draw_crossings(gt_prober *prober, gt_classifier classifier, int count,
                                gt_samples *drawn, gt_error *error) {
    for (int try = 0; try < MAX_TRIES && drawn->count < 2 * count; try++) {
        GT_TRY(gt_segments_draw(prober, count, drawn, error));
        keep_crossings(classifier, count, drawn);
    }
    return GT_OK;
}

static gt_status draw_around(gt_prober *prober, const gt_samples *states, gt_samples *drawn,
                             gt_error *error) {
    for (int i = 0; i < TRIES_AROUND * states->count; i++) {
        const float *state = gt_sample_at(states, i / TRIES_AROUND);
        GT_TRY(gt_samples_append(drawn, state, error));
        GT_TRY(gt_prober_add_nearby(prober, state, RADIUS_AROUND, drawn, error));
    }
    return gt_prober_ask(prober, drawn, 0, error);
}

/* Frees `drawn`, whatever the status of drawing it. */
static gt_status shorten_and_add(gt_prober *prober, gt_classifier classifier, gt_status status,
                                 gt_samples *drawn, gt_samples *segments, gt_error *error) {
    if (status == GT_OK) {
        status = gt_segments_bisect(prober, classifier, GT_COARSE_BISECTIONS, drawn, error);
    }
    if (status == GT_OK) {
        status = gt_samples_append_all(segments, drawn, error);
    }
    gt_samples_free(drawn);
    return status;
}

gt_status gt_segments_add_random(gt_prober *prober, gt_classifier classifier, int count,
                                 gt_samples *segments, gt_error *error) {
    gt_samples drawn = gt_prober_empty_samples(prober);
    const gt_status status = draw_crossings(prober, classifier, count, &drawn, error);
    return shorten_and_add(prober, classifier, status, &drawn, segments, error);
}

gt_status gt_segments_add_around(gt_prober *prober, gt_classifier classifier,
                                 const gt_samples *states, gt_samples *segments, gt_error *error) {
    gt_samples drawn = gt_prober_empty_samples(prober);
    const gt_status status = draw_around(prober, states, &drawn, error);
    return shorten_and_add(prober, classifier, status, &drawn, segments, error);
}
