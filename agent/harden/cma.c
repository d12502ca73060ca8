#include "harden/cma.h"

#include <math.h>
#include <string.h>

enum { POPULATION = GT_CMA_POPULATION };
/* The mean moves towards this many of the best points. */
enum { PARENTS = 8 };

/* What one generation says about each of its points. */
typedef struct {
    double mean[POPULATION];       /* positive for the best, and they add up to 1 */
    double covariance[POPULATION]; /* those, less the same for the worst */
    /* A move of the mean has the variance of an average of this many points, if their order is
     * random. It is 0 if they all tie. */
    double effective_count;
} point_weights;

static bool is_diagonal(const gt_cma *cma) {
    return cma->dimensions > GT_CMA_FULL_DIMENSIONS;
}

static int row_length(const gt_cma *cma) {
    return is_diagonal(cma) ? 1 : cma->dimensions;
}

static double dot(const double *first, const double *second, int count) {
    double total = 0;
    for (int i = 0; i < count; i++) {
        total += first[i] * second[i];
    }
    return total;
}

gt_status gt_cma_init(gt_cma *cma, int dimensions, double step_size, gt_arena *arena,
                      gt_error *error) {
    *cma = (gt_cma){
        .dimensions = dimensions,
        .mean = GT_NEW(arena, double, dimensions),
        .step_size = step_size,
        .points = GT_NEW(arena, double, POPULATION *dimensions),
        .normals = GT_NEW(arena, double, POPULATION *dimensions),
        .step_path = GT_NEW(arena, double, dimensions),
        .covariance_path = GT_NEW(arena, double, dimensions),
        .scratch = GT_NEW(arena, double, dimensions),
    };
    cma->factor = GT_NEW(arena, double, dimensions *row_length(cma));
    GT_TRY(gt_arena_check(arena, error));
    for (int i = 0; i < dimensions; i++) {
        cma->factor[is_diagonal(cma) ? i : i * dimensions + i] = 1;
    }
    return GT_OK;
}

/* Element `row` of factor * vector. */
static double factor_times(const gt_cma *cma, int row, const double *vector) {
    if (is_diagonal(cma)) {
        return cma->factor[row] * vector[row];
    }
    return dot(&cma->factor[row * cma->dimensions], vector, cma->dimensions);
}

void gt_cma_draw(gt_cma *cma, gt_random *random) {
    const int n = cma->dimensions;
    for (int pair = 0; pair < POPULATION; pair += 2) {
        double *normal = &cma->normals[pair * n];
        double *point = &cma->points[pair * n];
        for (int i = 0; i < n; i++) {
            normal[i] = gt_random_normal(random);
            normal[n + i] = -normal[i];
        }
        for (int i = 0; i < n; i++) {
            const double offset = cma->step_size * factor_times(cma, i, normal);
            point[i] = cma->mean[i] + offset;
            point[n + i] = cma->mean[i] - offset;
        }
    }
}

/* The ranks that a point shares with its equals. The best is 0. */
typedef struct {
    int first, count;
} rank_range;

static rank_range find_ranks(const double *values, int point) {
    rank_range ranks = {.first = 0, .count = 1};
    for (int other = 0; other < POPULATION; other++) {
        if (values[other] > values[point]) {
            ranks.first++;
        } else if (other != point && values[other] == values[point]) {
            ranks.count++;
        }
    }
    return ranks;
}

static double rank_weight(int rank) {
    return rank < PARENTS ? log((PARENTS + 0.5) / (rank + 1)) : 0;
}

/* Tied points share their weights. */
static point_weights weigh_points(const double *values) {
    point_weights weights = {0};
    if (find_ranks(values, 0).count == POPULATION) {
        return weights;
    }
    double total = 0;
    for (int rank = 0; rank < PARENTS; rank++) {
        total += rank_weight(rank);
    }
    for (int point = 0; point < POPULATION; point++) {
        const rank_range ranks = find_ranks(values, point);
        for (int rank = ranks.first; rank < ranks.first + ranks.count; rank++) {
            const double weight = rank_weight(rank) / total / ranks.count;
            const double opposite = rank_weight(POPULATION - 1 - rank) / total / ranks.count;
            weights.mean[point] += weight;
            weights.covariance[point] += weight - opposite;
        }
    }
    /* The two points of a pair cancel in part. Ignoring that would shrink the step under noise. */
    const double squares = dot(weights.mean, weights.mean, POPULATION);
    weights.effective_count = 1 / (squares - (1 - squares) / (POPULATION - 1));
    return weights;
}

/* A path stays standard normal for as long as the moves are unrelated. */
static void extend_path(double *path, const double *move, int n, double rate, double count) {
    const double gain = sqrt(rate * (2 - rate) * count);
    for (int i = 0; i < n; i++) {
        path[i] = (1 - rate) * path[i] + gain * move[i];
    }
}

/* The step grows if the recent moves point one way, and shrinks if they undo each other. */
static void adapt_step_size(gt_cma *cma, const double *move, double count) {
    const int n = cma->dimensions;
    const double rate = (count + 2) / (n + count + 5);
    extend_path(cma->step_path, move, n, rate, count);
    const double length = sqrt(dot(cma->step_path, cma->step_path, n));
    const double expected_length = sqrt(n) * (1 - 1.0 / (4 * n) + 1.0 / (21.0 * n * n));
    cma->step_size *= exp(rate / (1 + rate) * (length / expected_length - 1));
}

typedef struct {
    double rank_one; /* of learning from the path */
    double rank_mu;  /* of learning from this generation */
} learning_rates;

/* The more entries there are to learn, the slower. These are of Akimoto and Hansen 2020. */
static learning_rates rates_for(double entries, int n, double count) {
    const double rank_one = 1 / (2 * (entries / n + 1) * pow(n + 1, 0.75) + count / 2);
    const double rank_mu = rank_one * (count + 1 / count - 2 + 0.5 * POPULATION / (POPULATION + 5));
    return (learning_rates){.rank_one = rank_one, .rank_mu = fmin(rank_mu, 1 - rank_one)};
}

/* The variance grows along the path and the best points, and shrinks along the worst. This scales
 * each column of the factor, by an exponential so that none reaches 0. The path shrinks
 * to match, or else it would keep asking for the growth that it has already had. */
static void adapt_variances(gt_cma *cma, const point_weights *weights, learning_rates rates) {
    const int n = cma->dimensions;
    for (int column = 0; column < n; column++) {
        const double path = cma->covariance_path[column];
        double change = rates.rank_one * (path * path - 1);
        for (int point = 0; point < POPULATION; point++) {
            const double normal = cma->normals[point * n + column];
            change += rates.rank_mu * weights->covariance[point] * normal * normal;
        }
        const double scale = exp(change / 2);
        cma->covariance_path[column] /= scale;
        if (is_diagonal(cma)) {
            cma->factor[column] *= scale;
            continue;
        }
        for (int row = 0; row < n; row++) {
            cma->factor[row * n + column] *= scale;
        }
    }
}

/* Adds weight * row * (the outer product of `direction`, without its diagonal) to `change`. */
static void add_direction(double *change, const double *row, const double *direction, int n,
                          double weight) {
    const double along = dot(row, direction, n);
    for (int i = 0; i < n; i++) {
        change[i] += weight * (along - row[i] * direction[i]) * direction[i];
    }
}

/* The same as adapt_variances(), for the entries off the diagonal. */
static void adapt_correlations(gt_cma *cma, const point_weights *weights, learning_rates rates) {
    const int n = cma->dimensions;
    double *change = cma->scratch;
    for (int index = 0; index < n; index++) {
        double *row = &cma->factor[index * n];
        memset(change, 0, (size_t)n * sizeof *change);
        add_direction(change, row, cma->covariance_path, n, rates.rank_one);
        for (int point = 0; point < POPULATION; point++) {
            add_direction(change, row, &cma->normals[point * n], n,
                          rates.rank_mu * weights->covariance[point]);
        }
        for (int i = 0; i < n; i++) {
            row[i] += change[i] / 2;
        }
    }
}

void gt_cma_update(gt_cma *cma, const double *values) {
    const int n = cma->dimensions;
    const point_weights weights = weigh_points(values);
    const double count = weights.effective_count;
    if (n == 0 || count == 0) {
        return;
    }
    double *move = cma->scratch;
    for (int i = 0; i < n; i++) {
        move[i] = 0;
        for (int point = 0; point < POPULATION; point++) {
            move[i] += weights.mean[point] * cma->normals[point * n + i];
        }
    }
    for (int i = 0; i < n; i++) {
        cma->mean[i] += cma->step_size * factor_times(cma, i, move);
    }
    adapt_step_size(cma, move, count);

    /* While the step size is far too small, a long path says nothing about the shape. */
    const bool is_step_too_small = dot(cma->step_path, cma->step_path, n) > (2 + 4.0 / (n + 1)) * n;
    extend_path(cma->covariance_path, move, n, 4.0 / (n + 4.0), is_step_too_small ? 0 : count);

    /* Ties shorten a move, but are no reason to learn faster. */
    const double learning_count = fmin(count, PARENTS);
    if (!is_diagonal(cma)) {
        adapt_correlations(cma, &weights, rates_for(n * (n + 1) / 2.0, n, learning_count));
    }
    adapt_variances(cma, &weights, rates_for(n, n, learning_count));
}

double gt_cma_mean_std(const gt_cma *cma) {
    const int length = row_length(cma);
    double mean_log_variance = 0;
    for (int index = 0; index < cma->dimensions; index++) {
        const double *row = &cma->factor[index * length];
        mean_log_variance += log(dot(row, row, length)) / cma->dimensions;
    }
    return cma->step_size * exp(mean_log_variance / 2);
}

/* Writes each point's rank, less the mean of all ranks. */
static void centre_ranks(const double *values, double *centred) {
    for (int point = 0; point < POPULATION; point++) {
        const rank_range ranks = find_ranks(values, point);
        centred[point] = ranks.first + (ranks.count - POPULATION) / 2.0;
    }
}

double gt_cma_rank_correlation(const double *first, const double *second) {
    double a[POPULATION];
    double b[POPULATION];
    centre_ranks(first, a);
    centre_ranks(second, b);
    const double norms = sqrt(dot(a, a, POPULATION) * dot(b, b, POPULATION));
    return norms > 0 ? dot(a, b, POPULATION) / norms : NAN;
}
