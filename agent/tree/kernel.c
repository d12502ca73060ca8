/* Compiled once for each instruction set, with GT_KERNEL set to its name. */
#include "tree/kernel.h"

#include "base/simd.h"

/* A row is worked on in chunks of four vectors, which hides the latency of each. */
enum { VECTORS = GT_TILE / LANES, CHUNK = 4 };
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define EACH_CHUNK(c) for (int c = 0; (c) < VECTORS; (c) += CHUNK)
#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (int v = 0; (v) < CHUNK; (v)++)
// NOLINTEND(bugprone-macro-parentheses)

static inline const lanes *in(const gt_row *row, int chunk) {
    return (const lanes *)row->at + chunk;
}

static inline lanes *out(gt_row *row, int chunk) {
    return (lanes *)row->at + chunk;
}

/* sum = bias + weights . x */
static inline void dot_forward(float bias, const float *weights, const gt_row *x, int inputs,
                               int chunk, lanes *sum) {
    EACH_VECTOR (v) {
        sum[v] = lanes_all(bias);
    }
    for (int i = 0; i < inputs; i++) {
        EACH_VECTOR (v) {
            sum[v] += weights[i] * in(&x[i], chunk)[v];
        }
    }
}

/* Only the first `wanted` inputs get their derivatives. */
static inline void dot_backward(const float *weights, const gt_row *x, int inputs, int chunk,
                                const lanes *d_sum, gt_row *d_x, int wanted, gt_partial *partial) {
    for (int i = 0; i < inputs; i++) {
        lanes total = *(lanes *)partial[i].at;
        EACH_VECTOR (v) {
            total += d_sum[v] * in(&x[i], chunk)[v];
        }
        *(lanes *)partial[i].at = total;
    }
    for (int i = 0; d_x && i < wanted; i++) {
        float weight = weights[i];
        EACH_VECTOR (v) {
            out(&d_x[i], chunk)[v] += weight * d_sum[v];
        }
    }
}

static inline void bias_backward(const lanes *d_sum, gt_partial *partial) {
    *(lanes *)partial->at += (d_sum[0] + d_sum[1]) + (d_sum[2] + d_sum[3]);
}

__attribute__((always_inline)) static inline void route_on(const gt_tree *tree, int inputs,
                                                           const gt_row *x, gt_route route) {
    const int gates = tree->topology.gates;
    const float scale = -tree->temperature * LOG2_E;
    for (int gate = 0; gate < gates; gate++) {
        const float *row = &tree->gates[gate * (1 + inputs)];
        gt_children children = tree->topology.children[gate];
        EACH_CHUNK (c) {
            lanes margin[CHUNK];
            dot_forward(row[0], row + 1, x, inputs, c, margin);
            /* No store comes between the four chains of arithmetic, so that they can interleave. */
            lanes hit[CHUNK];
            lanes miss[CHUNK];
            lanes reach[CHUNK];
            EACH_VECTOR (v) {
                /* odds * hit keeps its digits where 1 - hit would round to zero. */
                lanes odds = lanes_exp2(margin[v] * scale);
                hit[v] = 1 / (1 + odds);
                miss[v] = odds * hit[v];
                reach[v] = in(&route.reach[gate], c)[v];
            }
            EACH_VECTOR (v) {
                out(&route.miss[gate], c)[v] = miss[v];
                out(&route.reach[children.first], c)[v] = reach[v] * hit[v];
                out(&route.reach[children.second], c)[v] = reach[v] * miss[v];
            }
        }
    }
}

/* Most of a CDT's work is its decision tree on two features, so that case gets its own code. */
static void route_forward(const gt_tree *tree, const gt_row *x, gt_route route) {
    if (tree->inputs == 2) {
        route_on(tree, 2, x, route);
    } else {
        route_on(tree, tree->inputs, x, route);
    }
}

/* Sets the gate's d_reach, and d_margin before the temperature. */
static inline void gate_backward(const gt_tree *tree, int gate, gt_route route, const float *pull,
                                 int c, gt_row *d_reach, lanes *d_margin) {
    gt_children children = tree->topology.children[gate];
    /* Adding -0 compiles to nothing. */
    const float pull_first = pull ? pull[children.first] : -0.0F;
    const float pull_second = pull ? pull[children.second] : -0.0F;
    EACH_VECTOR (v) {
        lanes first = in(&d_reach[children.first], c)[v] + pull_first;
        lanes second = in(&d_reach[children.second], c)[v] + pull_second;
        lanes loss = in(&route.miss[gate], c)[v] * (first - second);
        d_margin[v] = in(&route.reach[children.first], c)[v] * loss;
        out(&d_reach[gate], c)[v] = first - loss;
    }
}

/* The usual decision tree: the derivatives by its two features stay in registers throughout. */
static void route_backward_pair(const gt_tree *tree, const gt_row *x, gt_route route,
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
            bias_backward(d_margin, &partial[3 * gate]);
            dot_backward(weights, x, 2, c, d_margin, NULL, 0, &partial[3 * gate + 1]);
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

static void route_backward(const gt_tree *tree, const gt_row *x, gt_route route, const float *pull,
                           gt_row *d_reach, gt_row *d_x, gt_partial *partial) {
    const int inputs = tree->inputs;
    const float temperature = tree->temperature;
    if (inputs == 2 && d_x && !tree->observed && !pull && temperature == 1) {
        route_backward_pair(tree, x, route, d_reach, d_x, partial);
        return;
    }
    for (int gate = tree->topology.gates - 1; gate >= 0; gate--) {
        const int at = gate * (1 + inputs);
        EACH_CHUNK (c) {
            lanes d_margin[CHUNK];
            gate_backward(tree, gate, route, pull, c, d_reach, d_margin);
            EACH_VECTOR (v) {
                d_margin[v] *= temperature;
            }
            bias_backward(d_margin, &partial[at]);
            dot_backward(&tree->gates[at + 1], x, inputs, c, d_margin, d_x, inputs - tree->observed,
                         &partial[at + 1]);
        }
    }
}

static void affine_forward(const gt_affine *shared, const gt_row *x, gt_row *y) {
    const gt_affine map = *shared;
    for (int o = 0; o < map.outputs; o++) {
        const float *row = &map.weights[o * (map.biased + map.inputs)];
        EACH_CHUNK (c) {
            lanes sum[CHUNK];
            dot_forward(map.biased ? row[0] : 0, row + map.biased, x, map.inputs, c, sum);
            EACH_VECTOR (v) {
                out(&y[o], c)[v] = sum[v];
            }
        }
    }
}

static void affine_backward(const gt_affine *shared, const gt_row *x, const gt_row *d_y,
                            gt_row *d_x, gt_partial *partial) {
    const gt_affine map = *shared;
    for (int o = 0; o < map.outputs; o++) {
        const int at = o * (map.biased + map.inputs) + map.biased;
        EACH_CHUNK (c) {
            lanes d_sum[CHUNK];
            EACH_VECTOR (v) {
                d_sum[v] = in(&d_y[o], c)[v];
            }
            if (map.biased) {
                bias_backward(d_sum, &partial[at - 1]);
            }
            dot_backward(&map.weights[at], x, map.inputs, c, d_sum, d_x, map.inputs, &partial[at]);
        }
    }
}

static void activate_forward(gt_activation activation, gt_row *rows, int count) {
    lanes *y = (lanes *)rows;
    for (int i = 0; i < count * VECTORS; i++) {
        if (activation == GT_RELU) {
            y[i] = lanes_max(lanes_all(0), y[i]);
        } else if (activation == GT_SIGMOID) {
            y[i] = 1 / (1 + lanes_exp2(y[i] * -LOG2_E));
        } else {
            y[i] = 1 - 2 / (1 + lanes_exp2(y[i] * (2 * LOG2_E)));
        }
    }
}

static void activate_backward(gt_activation activation, const gt_row *rows, gt_row *d_rows,
                              int count) {
    const lanes *y = (const lanes *)rows;
    lanes *d_y = (lanes *)d_rows;
    for (int i = 0; i < count * VECTORS; i++) {
        if (activation == GT_RELU) {
            d_y[i] = lanes_select((lane_bits)(y[i] > 0), d_y[i], lanes_all(0));
        } else {
            d_y[i] *= (activation == GT_SIGMOID ? y[i] : lanes_all(1)) - y[i] * y[i];
        }
    }
}

static void softmax_forward(gt_row *y, int rows) {
    for (int v = 0; v < VECTORS; v++) {
        lanes greatest = *in(y, v);
        lanes sum = {0};
        for (int row = 1; row < rows; row++) {
            greatest = lanes_max(greatest, *in(&y[row], v));
        }
        for (int row = 0; row < rows; row++) {
            *out(&y[row], v) = lanes_exp(*in(&y[row], v) - greatest);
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
                           float mercy, gt_row *d_p) {
    lanes loss = {0};
    for (int i = 0; i < rows * VECTORS; i++) {
        lanes probability =
            lanes_max(lanes_all(GT_LEAST_PROBABILITY), ((const lanes *)p)[i] + mercy);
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
        lanes miss = *in(y, i) - *in(target, i);
        lanes weighted = *in(weight, i % VECTORS) * miss;
        loss += weighted * miss;
        *out(d_y, i) = 2 * weighted;
    }
    return lanes_sum(loss);
}

static float divergence(const gt_row *p, const gt_row *q, const gt_row *weight, int rows,
                        gt_row *d_p, gt_row *d_q) {
    const lanes least = lanes_all(GT_LEAST_PROBABILITY);
    lanes loss = {0};
    for (int i = 0; i < rows * VECTORS; i++) {
        lanes share = *in(weight, i % VECTORS);
        lanes ratio = lanes_max(least, *in(p, i)) / lanes_max(least, *in(q, i));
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
            lanes_log(lanes_max(lanes_all(GT_LEAST_PROBABILITY), ((const lanes *)x)[i]));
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

static void add_product(const gt_row *a, const gt_row *b, gt_row *y, int rows) {
    for (int i = 0; i < rows * VECTORS; i++) {
        *out(y, i) += *in(a, i) * *in(b, i);
    }
}

static void keep_rows(const gt_row *keep, const gt_row *x, gt_row *y, int rows) {
    EACH_CHUNK (c) {
        lane_bits kept[CHUNK];
        EACH_VECTOR (v) {
            kept[v] = keep ? (lane_bits)(in(keep, c)[v] != 0) : ~(lane_bits){0};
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

#define QUOTE(name) #name
#define NAME(name) QUOTE(name)
#define JOIN(name) gt_kernel_##name
#define SYMBOL(name) JOIN(name)

const gt_kernel SYMBOL(GT_KERNEL) = {
    .name = NAME(GT_KERNEL),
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
    .add_product = add_product,
    .keep = keep_rows,
    .sum = sum_row,
    .collect = collect,
};
