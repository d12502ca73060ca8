#include "harden/recover/relation.h"

/* Errors, as shares of what rounding to floats could move by 1e-7. A new row must meet the stricter
 * one, since a plane is close to any small patch of a curve. */
static const double TOLERANCE = 4e-6;
static const double STRICT_TOLERANCE = 5e-7;
/* A true row misses at most this share of its points by less than that. */
static const double MAX_NEAR_MISS_SHARE = 0.1;
static const double NEAR_MISS_TOLERANCE = 1e-4;

/* A column that the earlier ones give to within this share is no new information. */
static const double DEPENDENT_SHARE = 1e-9;

enum { MAX_FITTED_POINTS = 600 };

/* Pruning tries to drop all terms below each of these shares of the largest, in turn. */
static const double PRUNED_SHARES[] = {1e-2, 1e-3, 1e-4, 1e-5, 1e-6};

/* In place of a term: the action that a law gives. */
enum { ACTION_COLUMN = GT_MAX_TERMS };

/* Least squares by modified Gram-Schmidt. The products of a small patch are too nearly parallel for
 * the normal equations. */
typedef struct {
    gt_arena arena;
    int point_count, column_count;
    int terms[GT_MAX_TERMS + 1]; /* of each column */
    double *columns;             /* [column_count][point_count], made orthonormal in turn */
    double *triangle;            /* [column_count][column_count]: each column by the earlier ones */
} least_squares;

static double action_of(const gt_relation_kind *kind, const float *point) {
    if (kind->dimension == GT_NONE) {
        return 0;
    }
    return point[kind->prober->visited->inputs + GT_SAMPLE_SCORES + kind->dimension];
}

static double error_unit(const gt_relation_kind *kind, const gt_term_row *row, const float *point) {
    const double sensitivity = gt_library_sensitivity(kind->library, row, point);
    if (kind->dimension == GT_NONE) {
        return sensitivity;
    }
    return sensitivity + kind->prober->action_stds[kind->dimension] + fabs(action_of(kind, point));
}

static bool holds_within(const gt_relation_kind *kind, const gt_term_row *row, const float *point,
                         double tolerance) {
    double values[GT_MAX_TERMS];
    gt_library_evaluate(kind->library, point, values);
    const double residual = gt_row_value(kind->library, row, values) - action_of(kind, point);
    return fabs(residual) < tolerance * error_unit(kind, row, point);
}

bool gt_relation_holds(const gt_relation_kind *kind, const gt_term_row *row, const float *point) {
    return holds_within(kind, row, point, TOLERANCE);
}

static int count_misses(const gt_relation_kind *kind, const gt_term_row *row,
                        const gt_samples *points, double tolerance, int limit) {
    int misses = 0;
    for (int index = 0; index < points->count && misses < limit; index++) {
        misses += holds_within(kind, row, gt_sample_at(points, index), tolerance) ? 0 : 1;
    }
    return misses;
}

bool gt_relation_fades_out(const gt_relation_kind *kind, const gt_term_row *row,
                           const gt_samples *points) {
    const int misses = count_misses(kind, row, points, TOLERANCE, points->count);
    const int near_misses =
        misses - count_misses(kind, row, points, NEAR_MISS_TOLERANCE, points->count);
    return near_misses > 1 + MAX_NEAR_MISS_SHARE * (points->count - misses);
}

static double dot(const double *first, const double *second, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += first[i] * second[i];
    }
    return sum;
}

static void orthonormalize(least_squares *system, int column) {
    const int count = system->point_count;
    double *values = &system->columns[column * count];
    double *parts = &system->triangle[column * system->column_count];
    const double size = sqrt(dot(values, values, count));
    for (int earlier = 0; earlier < column; earlier++) {
        const double *unit = &system->columns[earlier * count];
        parts[earlier] = dot(unit, values, count);
        for (int i = 0; i < count; i++) {
            values[i] -= parts[earlier] * unit[i];
        }
    }
    const double rest = sqrt(dot(values, values, count));
    parts[column] = rest > DEPENDENT_SHARE * size ? rest : 0;
    for (int i = 0; i < count; i++) {
        values[i] = parts[column] > 0 ? values[i] / rest : 0;
    }
}

/* The system has its terms. With an `estimate` of the row, the points count by their precision. */
static gt_status decompose(least_squares *system, const gt_relation_kind *kind,
                           const gt_samples *points, const gt_term_row *estimate, gt_error *error) {
    const int count = GT_MIN(MAX_FITTED_POINTS, points->count);
    system->point_count = count;
    system->columns = GT_NEW(&system->arena, double, (system->column_count * count));
    system->triangle =
        GT_NEW(&system->arena, double, (system->column_count * system->column_count));
    GT_TRY(gt_arena_check(&system->arena, error));
    for (int index = 0; index < count; index++) {
        const float *point = gt_sample_spaced(points, index, count);
        double values[GT_MAX_TERMS + 1];
        gt_library_evaluate(kind->library, point, values);
        values[ACTION_COLUMN] = action_of(kind, point);
        const double unit = estimate ? error_unit(kind, estimate, point) : 1;
        for (int column = 0; column < system->column_count && unit > 0; column++) {
            system->columns[column * count + index] = values[system->terms[column]] / unit;
        }
    }
    for (int column = 0; column < system->column_count; column++) {
        orthonormalize(system, column);
    }
    return GT_OK;
}

/* The row that gives column `target` from the first `count`. A boundary has the target in it. */
static gt_term_row solve(const least_squares *system, int target, int count) {
    const int width = system->column_count;
    gt_term_row row = {0};
    for (int column = count - 1; column >= 0; column--) {
        double part = system->triangle[target * width + column];
        for (int later = column + 1; later < count; later++) {
            part -= system->triangle[later * width + column] * row.weights[system->terms[later]];
        }
        const double diagonal = system->triangle[column * width + column];
        row.weights[system->terms[column]] = diagonal > 0 ? part / diagonal : 0;
    }
    if (system->terms[target] != ACTION_COLUMN) {
        row.weights[system->terms[target]] = -1;
    }
    return row;
}

/* A definition may be a sum of other terms. That holds everywhere, and so is no boundary. */
static bool holds_everywhere(const gt_relation_kind *kind, const gt_term_row *row) {
    enum { STATES = 16 };
    const gt_samples *visited = kind->prober->visited;
    for (int index = 0; index < STATES; index++) {
        if (!gt_relation_holds(kind, row, gt_sample_spaced(visited, index, STATES))) {
            return false;
        }
    }
    return kind->dimension == GT_NONE;
}

static gt_status find(least_squares *system, const gt_relation_kind *kind, const gt_samples *points,
                      gt_term_row *row, bool *is_found, gt_error *error) {
    const bool is_law = kind->dimension != GT_NONE;
    GT_TRY(decompose(system, kind, points, NULL, error));
    for (int count = 1; count < system->column_count; count++) {
        *row = solve(system, is_law ? system->column_count - 1 : count, count);
        if (count_misses(kind, row, points, STRICT_TOLERANCE, 1) == 0 &&
            !holds_everywhere(kind, row)) {
            *is_found = true;
            break;
        }
    }
    return GT_OK;
}

gt_status gt_relation_find(const gt_relation_kind *kind, const gt_samples *points, int degree,
                           gt_term_row *row, bool *is_found, gt_error *error) {
    least_squares system = {.column_count = kind->library->product_counts[degree]};
    for (int term = 0; term < system.column_count; term++) {
        system.terms[term] = term;
    }
    if (kind->dimension != GT_NONE) {
        system.terms[system.column_count++] = ACTION_COLUMN;
    }
    *is_found = false;
    const gt_status status = find(&system, kind, points, row, is_found, error);
    gt_arena_free(&system.arena);
    return status;
}

/* How much each term adds to the row, as a share of the rounding's unit. shares: [GT_MAX_TERMS] */
static void measure_terms(const gt_relation_kind *kind, const gt_samples *points,
                          const gt_term_row *row, double *shares) {
    const int count = GT_MIN(MAX_FITTED_POINTS, points->count);
    memset(shares, 0, GT_MAX_TERMS * sizeof *shares);
    for (int index = 0; index < count; index++) {
        const float *point = gt_sample_spaced(points, index, count);
        double sizes[GT_MAX_TERMS];
        gt_library_sizes(kind->library, point, sizes);
        const double unit = error_unit(kind, row, point);
        for (int term = 0; term < gt_library_first_hinge(kind->library) && unit > 0; term++) {
            shares[term] = fmax(shares[term], fabs(row->weights[term]) * sizes[term] / unit);
        }
    }
}

/* Fits the terms of `row` that add at least `min_share`. A boundary is solved for its largest. */
static gt_status fit_terms(const gt_relation_kind *kind, const gt_samples *points,
                           const gt_term_row *row, double min_share, gt_term_row *fitted,
                           gt_error *error) {
    double shares[GT_MAX_TERMS];
    measure_terms(kind, points, row, shares);
    int target = ACTION_COLUMN;
    for (int term = 1; kind->dimension == GT_NONE && term < GT_MAX_TERMS; term++) {
        if (row->weights[term] != 0 && (target == ACTION_COLUMN || shares[term] > shares[target])) {
            target = term;
        }
    }
    least_squares system = {0};
    for (int term = 0; term < GT_MAX_TERMS; term++) {
        if (row->weights[term] != 0 && shares[term] >= min_share && term != target) {
            system.terms[system.column_count++] = term;
        }
    }
    system.terms[system.column_count++] = target;
    const gt_status status = decompose(&system, kind, points, row, error);
    if (status == GT_OK) {
        *fitted = solve(&system, system.column_count - 1, system.column_count - 1);
    }
    gt_arena_free(&system.arena);
    return status;
}

gt_status gt_relation_refit(const gt_relation_kind *kind, const gt_samples *points,
                            gt_term_row *row, gt_error *error) {
    return fit_terms(kind, points, row, 0, row, error);
}

gt_status gt_relation_prune(const gt_relation_kind *kind, const gt_samples *points,
                            gt_term_row *row, gt_error *error) {
    /* A few of the points may be another piece's, and near this one by chance. */
    const int max_misses = points->count / 50;
    for (int i = 0; i < GT_COUNT(PRUNED_SHARES); i++) {
        gt_term_row pruned;
        GT_TRY(fit_terms(kind, points, row, PRUNED_SHARES[i], &pruned, error));
        if (count_misses(kind, &pruned, points, TOLERANCE, max_misses + 1) <= max_misses) {
            *row = pruned;
            break;
        }
    }
    return GT_OK;
}
