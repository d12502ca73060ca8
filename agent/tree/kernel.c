/* The SIMD kernels. This file is compiled once for each instruction set, with GT_KERNEL set to its
 * name. The compiler fuses multiplications and additions here, so even a rearrangement that looks
 * harmless can change the trained models. The hot loops avoid branches on purpose. */
#include "tree/kernel.h"

#include "base/instruction_set.h"
#include "base/simd.h"

/* A row is worked on in chunks of four vectors, which hides the latency of each. */
enum { VECTORS = GT_TILE / LANES, CHUNK = 4 };
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define EACH_CHUNK(c) for (int c = 0; (c) < VECTORS; (c) += CHUNK)
#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (int v = 0; (v) < CHUNK; (v)++)
// NOLINTEND(bugprone-macro-parentheses)

/* in() and out() point to the vectors of a row from the given one on, to read and to write. */
static inline const lanes *in(const gt_row *row, int chunk) {
    return (const lanes *)row->at + chunk;
}

static inline lanes *out(gt_row *row, int chunk) {
    return (lanes *)row->at + chunk;
}

/* Maps work on two outputs at a time, which halves the loads of x and the stores of d_x. */
enum { PAIR = 2 };

/* Such a function is always inlined, so that its constant arguments unroll its loops. */
#define SPECIALISED __attribute__((always_inline)) static inline

/* Sets sums[k] = bias + weights . x for `count` outputs, starting with output `first`. */
SPECIALISED void dot_forward(const gt_affine *map, int first, int count, const gt_row *x, int chunk,
                             lanes sums[][CHUNK]) {
    const int width = map->biased + map->inputs;
    const float *weights = &map->weights[first * width + map->biased];
    for (int k = 0; k < count; k++) {
        EACH_VECTOR (v) {
            sums[k][v] = lanes_all(map->biased ? weights[k * width - 1] : 0);
        }
    }
    for (int i = 0; i < map->inputs; i++) {
        EACH_VECTOR (v) {
            const lanes value = in(&x[i], chunk)[v];
            for (int k = 0; k < count; k++) {
                sums[k][v] += weights[k * width + i] * value;
            }
        }
    }
}

/* Backpropagates through `count` outputs: first, first + step and so on. Only the first `d_x_count`
 * inputs get derivatives. */
SPECIALISED void dot_backward(const gt_affine *map, int first, int step, int count, const gt_row *x,
                              int chunk, lanes d_sums[][CHUNK], gt_row *d_x, int d_x_count,
                              gt_partial *partial) {
    const int width = map->biased + map->inputs;
    const int offset = first * width + map->biased;
    for (int k = 0; map->biased && k < count; k++) {
        const lanes *d = d_sums[k];
        *(lanes *)partial[offset + k * step * width - 1].at += (d[0] + d[1]) + (d[2] + d[3]);
    }
    for (int i = 0; i < map->inputs; i++) {
        lanes values[CHUNK];
        EACH_VECTOR (v) {
            values[v] = in(&x[i], chunk)[v];
        }
        for (int k = 0; k < count; k++) {
            lanes *sum = (lanes *)partial[offset + k * step * width + i].at;
            lanes total = *sum;
            EACH_VECTOR (v) {
                total += d_sums[k][v] * values[v];
            }
            *sum = total;
        }
    }
    for (int i = 0; d_x && i < d_x_count; i++) {
        const float weights[PAIR] = {map->weights[offset + i],
                                     map->weights[offset + (count - 1) * step * width + i]};
        EACH_VECTOR (v) {
            lanes total = in(&d_x[i], chunk)[v];
            for (int k = 0; k < count; k++) {
                total += weights[k] * d_sums[k][v];
            }
            out(&d_x[i], chunk)[v] = total;
        }
    }
}

/* The odds of a gate's two children. Only their ratio matters. */
typedef struct {
    lanes first, second;
} gate_odds;

/* Returns odds of 1 to 2^x, with a relative error below 1e-6. As in lanes_exp2(), x is clamped and
 * split into an integer and a fraction f. But 2^f is here a ratio of two quadratics, which is
 * quicker, since a gate has to divide anyway. */
static inline gate_odds odds_of(lanes x) {
    x = lanes_min(lanes_all(60), lanes_max(lanes_all(-60), x));
    const lanes shifted = x + 0x1.8p23F;
    const lanes f = x - (shifted - 0x1.8p23F);
    const lanes even = f * f + 25.0391036F;
    const float slope = 8.67783776F;
    const lane_bits exponent = (lane_bits)shifted << 23;
    return (gate_odds){
        .first = even - slope * f,
        .second = (lanes)((lane_bits)(even + slope * f) + exponent),
    };
}

SPECIALISED void gates_forward(const gt_tree *tree, int inputs, const gt_row *x, gt_route route) {
    const gt_affine map = {.inputs = inputs, .biased = true, .weights = tree->gates};
    for (int gate = 0; gate < tree->topology.gates; gate++) {
        const gt_children children = tree->topology.children[gate];
        EACH_CHUNK (c) {
            lanes margin[1][CHUNK];
            dot_forward(&map, gate, 1, x, c, margin);
            EACH_VECTOR (v) {
                const gate_odds odds = odds_of(margin[0][v] * (-tree->temperature * LOG2_E));
                const lanes inverse_total = 1 / (odds.first + odds.second);
                const lanes hit = odds.first * inverse_total;
                /* This keeps its digits where 1 - hit would round to zero. */
                const lanes miss = odds.second * inverse_total;
                const lanes reach = in(&route.reach[gate], c)[v];
                out(&route.miss[gate], c)[v] = miss;
                out(&route.reach[children.first], c)[v] = reach * hit;
                out(&route.reach[children.second], c)[v] = reach * miss;
            }
        }
    }
}

/* Most of a CDT's work is its decision tree on two features, so that case is specialised.
 * Here and below, a local copy of the struct tells the compiler that no store changes it. */
static void route_forward(const gt_tree *shared, const gt_row *x, gt_route route) {
    const gt_tree tree = *shared;
    if (tree.inputs == 2) {
        gates_forward(&tree, 2, x, route);
    } else {
        gates_forward(&tree, tree.inputs, x, route);
    }
}

/* Sets the gate's d_reach and d_margin. The caller still has to multiply d_margin by the
 * temperature. */
static inline void gate_backward(const gt_tree *tree, int gate, gt_route route, const float *pull,
                                 int c, gt_row *d_reach, lanes *d_margin) {
    gt_children children = tree->topology.children[gate];
    /* Adding -0 compiles to nothing. */
    const float pull_first = pull ? pull[children.first] : -0.0F;
    const float pull_second = pull ? pull[children.second] : -0.0F;
    EACH_VECTOR (v) {
        lanes first = in(&d_reach[children.first], c)[v] + pull_first;
        lanes second = in(&d_reach[children.second], c)[v] + pull_second;
        lanes weighted_gap = in(&route.miss[gate], c)[v] * (first - second);
        d_margin[v] = in(&route.reach[children.first], c)[v] * weighted_gap;
        out(&d_reach[gate], c)[v] = first - weighted_gap;
    }
}

/* This is the usual decision tree, on two features. Their derivatives stay in registers. */
static void route_backward_on_two(const gt_tree *tree, const gt_row *x, gt_route route,
                                  gt_row *d_reach, gt_row *d_x, gt_partial *partial) {
    EACH_CHUNK (c) {
        lanes d_first[CHUNK];
        lanes d_second[CHUNK];
        EACH_VECTOR (v) {
            d_first[v] = in(&d_x[0], c)[v];
            d_second[v] = in(&d_x[1], c)[v];
        }
        for (int gate = tree->topology.gates - 1; gate >= 0; gate--) {
            const float *weights = &tree->gates[3 * gate + 1];
            lanes d_margin[CHUNK];
            gate_backward(tree, gate, route, NULL, c, d_reach, d_margin);
            dot_backward(&(gt_affine){.inputs = 2, .biased = true, .weights = tree->gates}, gate, 0,
                         1, x, c, &d_margin, NULL, 0, partial);
            EACH_VECTOR (v) {
                d_first[v] += weights[0] * d_margin[v];
                d_second[v] += weights[1] * d_margin[v];
            }
        }
        EACH_VECTOR (v) {
            out(&d_x[0], c)[v] = d_first[v];
            out(&d_x[1], c)[v] = d_second[v];
        }
    }
}

/* Backpropagates through `count` gates, from gate `last` down towards the root. */
SPECIALISED void gates_backward(const gt_tree *tree, int last, int count, const gt_row *x,
                                gt_route route, const float *pull, gt_row *d_reach, gt_row *d_x,
                                gt_partial *partial) {
    EACH_CHUNK (c) {
        lanes d_margins[PAIR][CHUNK];
        _Pragma("GCC unroll 2") for (int k = 0; k < count; k++) {
            gate_backward(tree, last - k, route, pull, c, d_reach, d_margins[k]);
            EACH_VECTOR (v) {
                d_margins[k][v] *= tree->temperature;
            }
        }
        dot_backward(&(gt_affine){.inputs = tree->inputs, .biased = true, .weights = tree->gates},
                     last, -1, count, x, c, d_margins, d_x, tree->inputs - tree->observed, partial);
    }
}

static void route_backward(const gt_tree *shared, const gt_row *x, gt_route route,
                           const float *pull, gt_row *d_reach, gt_row *d_x, gt_partial *partial) {
    const gt_tree tree = *shared;
    if (tree.inputs == 2 && d_x && !tree.observed && !pull && tree.temperature == 1) {
        route_backward_on_two(&tree, x, route, d_reach, d_x, partial);
        return;
    }
    int gate = tree.topology.gates - 1;
    for (; gate > 0; gate -= PAIR) {
        gates_backward(&tree, gate, PAIR, x, route, pull, d_reach, d_x, partial);
    }
    if (gate == 0) {
        gates_backward(&tree, 0, 1, x, route, pull, d_reach, d_x, partial);
    }
}

SPECIALISED void outputs_forward(const gt_affine *map, int first, int count, const gt_row *x,
                                 gt_row *y) {
    EACH_CHUNK (c) {
        lanes sums[PAIR][CHUNK];
        dot_forward(map, first, count, x, c, sums);
        for (int k = 0; k < count; k++) {
            EACH_VECTOR (v) {
                out(&y[first + k], c)[v] = sums[k][v];
            }
        }
    }
}

static void affine_forward(const gt_affine *shared, const gt_row *x, gt_row *y) {
    const gt_affine map = *shared;
    for (int first = 0; first + 1 < map.outputs; first += PAIR) {
        outputs_forward(&map, first, PAIR, x, y);
    }
    if (map.outputs % PAIR) {
        outputs_forward(&map, map.outputs - 1, 1, x, y);
    }
}

SPECIALISED void outputs_backward(const gt_affine *map, int first, int count, const gt_row *x,
                                  const gt_row *d_y, gt_row *d_x, gt_partial *partial) {
    EACH_CHUNK (c) {
        lanes d_sums[PAIR][CHUNK];
        for (int k = 0; k < count; k++) {
            EACH_VECTOR (v) {
                d_sums[k][v] = in(&d_y[first + k], c)[v];
            }
        }
        dot_backward(map, first, 1, count, x, c, d_sums, d_x, map->inputs, partial);
    }
}

static void affine_backward(const gt_affine *shared, const gt_row *x, const gt_row *d_y,
                            gt_row *d_x, gt_partial *partial) {
    const gt_affine map = *shared;
    for (int first = 0; first + 1 < map.outputs; first += PAIR) {
        outputs_backward(&map, first, PAIR, x, d_y, d_x, partial);
    }
    if (map.outputs % PAIR) {
        outputs_backward(&map, map.outputs - 1, 1, x, d_y, d_x, partial);
    }
}

/* A ratio of polynomials, fitted for the least maximum error. With rounding, that is below 1e-6. */
static inline lanes lanes_tanh(lanes x) {
    x = lanes_min(lanes_all(7.5F), lanes_max(lanes_all(-7.5F), x));
    const lanes s = x * x;
    const lanes p = ((1.19405905e-5F * s + 2.9970464e-3F) * s + 0.129680614F) * s + 1;
    const lanes q =
        (((2.62640921e-7F * s + 2.45254644e-4F) * s + 2.40024529e-2F) * s + 0.463013322F) * s + 1;
    return x * p / q;
}

SPECIALISED void activate_rows(gt_activation activation, gt_row *rows, int count, int used_lanes) {
    for (int row = 0; row < count; row++) {
        lanes *y = out(&rows[row], 0);
        for (int v = 0; v < VECTORS && v * LANES < used_lanes; v++) {
            if (activation == GT_RELU) {
                y[v] = lanes_max(lanes_all(0), y[v]);
            } else if (activation == GT_SIGMOID) {
                y[v] = 1 / (1 + lanes_exp2(y[v] * -LOG2_E));
            } else {
                y[v] = lanes_tanh(y[v]);
            }
        }
    }
}

static void activate_forward(gt_activation activation, gt_row *rows, int count, int used_lanes) {
    if (activation == GT_RELU) {
        activate_rows(GT_RELU, rows, count, used_lanes);
    } else if (activation == GT_SIGMOID) {
        activate_rows(GT_SIGMOID, rows, count, used_lanes);
    } else {
        activate_rows(GT_TANH, rows, count, used_lanes);
    }
}

static void activate_backward(gt_activation activation, const gt_row *rows, gt_row *d_rows,
                              int count) {
    const lanes *y = (const lanes *)rows;
    lanes *d_y = (lanes *)d_rows;
    for (int i = 0; i < count * VECTORS; i += CHUNK) {
        EACH_VECTOR (v) {
            const lanes value = y[i + v];
            if (activation == GT_RELU) {
                d_y[i + v] = lanes_select((lane_bits)(value > 0), d_y[i + v], lanes_all(0));
            } else if (activation == GT_SIGMOID) {
                d_y[i + v] *= value - value * value;
            } else {
                d_y[i + v] *= 1 - value * value;
            }
        }
    }
}

static void softmax_forward(gt_row *y, int rows) {
    for (int v = 0; v < VECTORS; v++) {
        lanes max = *in(y, v);
        lanes sum = {0};
        for (int row = 1; row < rows; row++) {
            max = lanes_max(max, *in(&y[row], v));
        }
        for (int row = 0; row < rows; row++) {
            *out(&y[row], v) = lanes_exp(*in(&y[row], v) - max);
            sum += *in(&y[row], v);
        }
        for (int row = 0; row < rows; row++) {
            *out(&y[row], v) /= sum;
        }
    }
}

static void softmax_backward(const gt_row *y, gt_row *d_y, int rows) {
    for (int v = 0; v < VECTORS; v++) {
        lanes mean = {0};
        for (int row = 0; row < rows; row++) {
            mean += *in(&y[row], v) * *in(&d_y[row], v);
        }
        for (int row = 0; row < rows; row++) {
            *out(&d_y[row], v) = *in(&y[row], v) * (*in(&d_y[row], v) - mean);
        }
    }
}

static float cross_entropy(const gt_row *p, const gt_row *target, int rows, float share,
                           float probability_floor, gt_row *d_p) {
    lanes loss = {0};
    for (int i = 0; i < rows * VECTORS; i++) {
        lanes probability =
            lanes_max(lanes_all(GT_MIN_PROBABILITY), ((const lanes *)p)[i] + probability_floor);
        lanes weight = -share * ((const lanes *)target)[i];
        loss += weight * lanes_log(probability);
        ((lanes *)d_p)[i] = weight / probability;
    }
    return lanes_sum(loss);
}

static float squared_error(const gt_row *y, const gt_row *target, const gt_row *weight, int rows,
                           gt_row *d_y) {
    lanes loss = {0};
    for (int i = 0; i < rows * VECTORS; i++) {
        lanes residual = *in(y, i) - *in(target, i);
        lanes weighted = *in(weight, i % VECTORS) * residual;
        loss += weighted * residual;
        *out(d_y, i) = 2 * weighted;
    }
    return lanes_sum(loss);
}

static float divergence(const gt_row *p, const gt_row *q, const gt_row *weight, int rows,
                        gt_row *d_p, gt_row *d_q) {
    const lanes min_probability = lanes_all(GT_MIN_PROBABILITY);
    lanes loss = {0};
    for (int i = 0; i < rows * VECTORS; i++) {
        lanes share = *in(weight, i % VECTORS);
        lanes ratio = lanes_max(min_probability, *in(p, i)) / lanes_max(min_probability, *in(q, i));
        lanes logarithm = share * lanes_log(ratio);
        loss += *in(p, i) * logarithm;
        *out(d_p, i) += logarithm + share;
        *out(d_q, i) = -share * ratio;
    }
    return lanes_sum(loss);
}

static void exp_rows(const gt_row *x, gt_row *y, int rows) {
    for (int i = 0; i < rows * VECTORS; i++) {
        ((lanes *)y)[i] = lanes_exp(((const lanes *)x)[i]);
    }
}

static void log_rows(const gt_row *x, gt_row *y, int rows) {
    for (int i = 0; i < rows * VECTORS; i++) {
        ((lanes *)y)[i] =
            lanes_log(lanes_max(lanes_all(GT_MIN_PROBABILITY), ((const lanes *)x)[i]));
    }
}

static void add_rows(const gt_row *x, gt_row *y, int rows) {
    for (int row = 0; row < rows; row++) {
        EACH_CHUNK (c) {
            EACH_VECTOR (v) {
                out(&y[row], c)[v] += in(&x[row], c)[v];
            }
        }
    }
}

static void copy_rows(const gt_row *x, gt_row *y, int rows) {
    for (int row = 0; row < rows; row++) {
        EACH_CHUNK (c) {
            EACH_VECTOR (v) {
                out(&y[row], c)[v] = x ? in(&x[row], c)[v] : lanes_all(0);
            }
        }
    }
}

static void add_product(const gt_row *a, const gt_row *b, gt_row *y, int rows) {
    for (int i = 0; i < rows * VECTORS; i++) {
        *out(y, i) += *in(a, i) * *in(b, i);
    }
}

static void keep_rows(const gt_row *keep, const gt_row *x, gt_row *y, int rows) {
    EACH_CHUNK (c) {
        lane_bits kept[CHUNK];
        EACH_VECTOR (v) {
            kept[v] = (lane_bits)(in(keep, c)[v] != 0);
        }
        for (int row = 0; row < rows; row++) {
            EACH_VECTOR (v) {
                out(&y[row], c)[v] = (lanes)((lane_bits)in(&x[row], c)[v] & kept[v]);
            }
        }
    }
}

static float sum_row(const gt_row *x) {
    lanes total = {0};
    for (int v = 0; v < VECTORS; v++) {
        total += *in(x, v);
    }
    return lanes_sum(total);
}

static void collect(gt_partial *partial, float *gradient, int count) {
    for (int i = 0; i < count; i++) {
        gradient[i] = lanes_sum(*(lanes *)partial[i].at);
        *(lanes *)partial[i].at = lanes_all(0);
    }
}

/* The second macro expands GT_KERNEL before the first one quotes it. */
#define QUOTE(name) #name
#define NAME(name) QUOTE(name)

extern const gt_matrix_kernel GT_THIS_BUILD(gt_matrix_kernel);

const gt_kernel GT_THIS_BUILD(gt_kernel) = {
    .name = NAME(GT_KERNEL),
    .matrix = &GT_THIS_BUILD(gt_matrix_kernel),
    .route_forward = route_forward,
    .route_backward = route_backward,
    .affine_forward = affine_forward,
    .affine_backward = affine_backward,
    .activate_forward = activate_forward,
    .activate_backward = activate_backward,
    .softmax_forward = softmax_forward,
    .softmax_backward = softmax_backward,
    .cross_entropy = cross_entropy,
    .squared_error = squared_error,
    .divergence = divergence,
    .exp = exp_rows,
    .log = log_rows,
    .add = add_rows,
    .copy = copy_rows,
    .add_product = add_product,
    .keep = keep_rows,
    .sum = sum_row,
    .collect = collect,
};
