/* CMA-ES on standard functions, whose minimum is 0. */
#include "harden/cma.h"
#include "support/check.h"

typedef double (*cost_function)(const double *point, int n);

static double sphere(const double *point, int n) {
    double total = 0;
    for (int i = 0; i < n; i++) {
        total += (point[i] - 1) * (point[i] - 1);
    }
    return total;
}

/* Its axes differ in length by a factor of 1000. */
static double ellipsoid(const double *point, int n) {
    const double growth = pow(1e6, 1.0 / (n - 1));
    double total = 0;
    for (int i = 0; i < n; i++) {
        total = growth * total + (point[i] - 1) * (point[i] - 1);
    }
    return total;
}

/* A narrow valley along the diagonal, which no scaling of the coordinates can widen. */
static double tilted_cigar(const double *point, int n) {
    double mean = 0;
    for (int i = 0; i < n; i++) {
        mean += point[i] / n;
    }
    double total = (mean - 1) * (mean - 1);
    for (int i = 0; i < n; i++) {
        total += 1e6 * (point[i] - mean) * (point[i] - mean);
    }
    return total;
}

static double rosenbrock(const double *point, int n) {
    double total = 0;
    for (int i = 0; i + 1 < n; i++) {
        total += 100 * pow(point[i + 1] - point[i] * point[i], 2) + pow(point[i] - 1, 2);
    }
    return total;
}

static double flat(const double *point, int n) {
    (void)point;
    return n;
}

typedef struct {
    cost_function cost;
    int dimensions, generations;
    double step_size;
    double noise; /* the standard deviation of what is added to each cost */
    uint64_t seed;
} problem;

typedef struct {
    double cost, spread, first_coordinate;
} outcome;

static outcome minimise(problem task) {
    gt_arena arena = {0};
    gt_random random = {task.seed};
    gt_cma cma;
    assert_ok(gt_cma_init(&cma, task.dimensions, task.step_size, &arena, &trouble));
    for (int generation = 0; generation < task.generations; generation++) {
        gt_cma_draw(&cma, &random);
        double values[GT_CMA_POPULATION];
        for (int i = 0; i < GT_CMA_POPULATION; i++) {
            values[i] = task.noise * gt_random_normal(&random) -
                        task.cost(gt_cma_point(&cma, i), task.dimensions);
        }
        gt_cma_update(&cma, values);
    }
    const outcome found = {.cost = task.cost(cma.mean, task.dimensions),
                           .spread = gt_cma_mean_std(&cma),
                           .first_coordinate = cma.mean[0]};
    gt_arena_free(&arena);
    return found;
}

static void assert_solves(cost_function cost, int dimensions, double step_size, int generations) {
    for (uint64_t seed = 0; seed < 3; seed++) {
        const outcome found = minimise((problem){.cost = cost,
                                                 .dimensions = dimensions,
                                                 .generations = generations,
                                                 .step_size = step_size,
                                                 .seed = seed});
        assert_near(found.cost, 0, 1e-8);
    }
}

TEST(the_step_size_recovers_from_a_start_far_too_small_or_large) {
    assert_solves(sphere, 10, 1e-4, 200);
    assert_solves(sphere, 10, 1e3, 200);
    assert_solves(sphere, 1, 1e-4, 100);
}

TEST(the_covariance_learns_narrow_and_curved_valleys) {
    assert_solves(ellipsoid, 10, 0.5, 200);
    assert_solves(tilted_cigar, 10, 0.5, 400);
    assert_solves(rosenbrock, 10, 0.5, 600);
}

TEST(with_many_dimensions_the_diagonal_still_adapts) {
    assert_solves(ellipsoid, GT_CMA_FULL_DIMENSIONS + 20, 0.5, 1600);
}

TEST(it_gets_nearer_to_the_optimum_than_the_noise_of_one_value) {
    for (uint64_t seed = 0; seed < 3; seed++) {
        const outcome found = minimise((problem){.cost = sphere,
                                                 .dimensions = 20,
                                                 .generations = 200,
                                                 .step_size = 0.3,
                                                 .noise = 2,
                                                 .seed = seed});
        assert_near(found.cost, 0, 1.5);
    }
}

TEST(pure_noise_does_not_collapse_the_step_size) {
    enum { RUNS = 40 };
    double mean_log_spread = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        const outcome found = minimise((problem){.cost = flat,
                                                 .dimensions = 20,
                                                 .generations = 100,
                                                 .step_size = 1,
                                                 .noise = 1,
                                                 .seed = seed});
        mean_log_spread += log(found.spread) / RUNS;
    }
    assert_near(mean_log_spread, 0, 0.5);
}

TEST(equal_values_change_nothing) {
    const outcome found =
        minimise((problem){.cost = flat, .dimensions = 5, .generations = 20, .step_size = 0.5});
    assert_near(found.first_coordinate, 0, 0);
    assert_near(found.spread, 0.5, 0);
}

TEST(the_rank_correlation_heeds_only_the_order) {
    double rising[GT_CMA_POPULATION];
    double steep[GT_CMA_POPULATION];
    double falling[GT_CMA_POPULATION];
    const double tied[GT_CMA_POPULATION] = {0};
    for (int i = 0; i < GT_CMA_POPULATION; i++) {
        rising[i] = i;
        steep[i] = exp(i);
        falling[i] = -i;
    }
    assert_near(gt_cma_rank_correlation(rising, steep), 1, 1e-12);
    assert_near(gt_cma_rank_correlation(steep, falling), -1, 1e-12);
    assert_true(isnan(gt_cma_rank_correlation(rising, tied)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_step_size_recovers_from_a_start_far_too_small_or_large),
        CASE(the_covariance_learns_narrow_and_curved_valleys),
        CASE(with_many_dimensions_the_diagonal_still_adapts),
        CASE(it_gets_nearer_to_the_optimum_than_the_noise_of_one_value),
        CASE(pure_noise_does_not_collapse_the_step_size),
        CASE(equal_values_change_nothing),
        CASE(the_rank_correlation_heeds_only_the_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
