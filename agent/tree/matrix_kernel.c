/* This file is compiled once for each instruction set, with fused multiply-adds. Unlike a BLAS, it
 * does not copy its operands into blocks first, since a tile is in the cache already. */
#include "base/instruction_set.h"
#include "base/simd.h"
#include "tree/matrix.h"

#include <stddef.h>
#include <string.h>

/* Such a function is always inlined, so that its constant arguments unroll its loops. */
#define SPECIALISED __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 8")

/* A block of y is summed in registers. It needs at least 8 sums to keep the multipliers busy. The
 * widest block has as many rows as leave a register for each row's weight and one for x. */
enum { MAX_ROWS = 8, MAX_VECTORS = 4 };
#if LANES == 16
enum { WIDEST_BLOCK_ROWS = 6 };
#elif LANES == 8
enum { WIDEST_BLOCK_ROWS = 3 };
#else
enum { WIDEST_BLOCK_ROWS = 2 };
#endif

/* Computes a block of y: `rows` rows from `output` on, by `vectors` vectors from `vector` on. Every
 * sum runs in the order of the inputs, so a lane's result does not depend on the block's shape. */
SPECIALISED void multiply_block(const gt_product *product, int output, int rows, int vector,
                                int vectors, const gt_row *x, gt_row *y) {
    const ptrdiff_t step = product->output_step;
    lanes sums[MAX_ROWS][MAX_VECTORS];
    UNROLLED for (int row = 0; row < rows; row++) {
        const float bias = product->biases ? product->biases[(output + row) * step] : 0;
        const lanes *previous = (const lanes *)y[output + row].at + vector;
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[row][v] = product->accumulates ? previous[v] : lanes_all(bias);
        }
    }
    for (ptrdiff_t input = 0; input < product->inputs; input++) {
        const float *column = &product->matrix[output * step + input * product->input_step];
        UNROLLED for (int v = 0; v < vectors; v++) {
            const lanes value = ((const lanes *)x[input].at)[vector + v];
            UNROLLED for (int row = 0; row < rows; row++) {
                sums[row][v] += column[row * step] * value;
            }
        }
    }
    UNROLLED for (int row = 0; row < rows; row++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            ((lanes *)y[output + row].at)[vector + v] = sums[row][v];
        }
    }
}

/* Computes those vectors of every row of y, in blocks of `rows` rows as far as they go. */
SPECIALISED void multiply_strip(const gt_product *product, int rows, int vector, int vectors,
                                const gt_row *x, gt_row *y) {
    int output = 0;
    for (; output + rows <= product->outputs; output += rows) {
        multiply_block(product, output, rows, vector, vectors, x, y);
    }
    for (; output + 2 <= product->outputs; output += 2) {
        multiply_block(product, output, 2, vector, vectors, x, y);
    }
    if (output < product->outputs) {
        multiply_block(product, output, 1, vector, vectors, x, y);
    }
}

/* The product is passed as a copy, which tells the compiler that no store changes it. */
static inline void multiply_part(gt_product product, const gt_row *x, gt_row *y) {
    const int vectors = (product.used_lanes + LANES - 1) / LANES;
    int vector = 0;
    for (; vector + MAX_VECTORS <= vectors; vector += MAX_VECTORS) {
        multiply_strip(&product, WIDEST_BLOCK_ROWS, vector, MAX_VECTORS, x, y);
    }
    if (vector + 2 <= vectors) {
        multiply_strip(&product, MAX_ROWS / 2, vector, 2, x, y);
        vector += 2;
    }
    if (vector < vectors) {
        multiply_strip(&product, MAX_ROWS, vector, 1, x, y);
    }
}

/* The inputs are taken a part at a time, so that their rows stay in the first-level cache. */
static void multiply(const gt_product *product, const gt_row *x, gt_row *y) {
    enum { PART = 64 };
    gt_product part = *product;
    for (int first = 0; first < product->inputs; first += PART) {
        part.inputs = product->inputs - first < PART ? product->inputs - first : PART;
        part.matrix = &product->matrix[(ptrdiff_t)first * product->input_step];
        multiply_part(part, &x[first], y);
        part.biases = NULL;
        part.accumulates = true;
    }
}

#ifdef X86
/* Joins four numbers, from `first` on, of arrays 0, 4, 8 and 12, or of as many as fit a vector. */
static inline lanes load_fours(const float *const *arrays, int first) {
#if LANES == 4
    return _mm_loadu_ps(&arrays[0][first]);
#elif LANES == 8
    return _mm256_loadu2_m128(&arrays[4][first], &arrays[0][first]);
#else
    const __m256 low = _mm256_loadu2_m128(&arrays[4][first], &arrays[0][first]);
    const __m256 high = _mm256_loadu2_m128(&arrays[12][first], &arrays[8][first]);
    return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
#endif
}
#endif

/* Transposes four numbers, from `first` on, of the arrays that fill one vector of the rows. */
static inline void transpose_block(const float *const *arrays, int first, int vector,
                                   gt_row *rows) {
#ifdef X86
    /* These shuffles transpose a 4 by 4 matrix in each group of four lanes. */
    const lanes a = load_fours(&arrays[0], first);
    const lanes b = load_fours(&arrays[1], first);
    const lanes c = load_fours(&arrays[2], first);
    const lanes d = load_fours(&arrays[3], first);
    const lanes ab_low = X86(unpacklo)(a, b);
    const lanes cd_low = X86(unpacklo)(c, d);
    const lanes ab_high = X86(unpackhi)(a, b);
    const lanes cd_high = X86(unpackhi)(c, d);
    ((lanes *)rows[first].at)[vector] = X86(shuffle)(ab_low, cd_low, _MM_SHUFFLE(1, 0, 1, 0));
    ((lanes *)rows[first + 1].at)[vector] = X86(shuffle)(ab_low, cd_low, _MM_SHUFFLE(3, 2, 3, 2));
    ((lanes *)rows[first + 2].at)[vector] = X86(shuffle)(ab_high, cd_high, _MM_SHUFFLE(1, 0, 1, 0));
    ((lanes *)rows[first + 3].at)[vector] = X86(shuffle)(ab_high, cd_high, _MM_SHUFFLE(3, 2, 3, 2));
#else
    for (int i = first; i < first + 4; i++) {
        ((lanes *)rows[i].at)[vector] =
            (lanes){arrays[0][i], arrays[1][i], arrays[2][i], arrays[3][i]};
    }
#endif
}

static void transpose(const float *const *arrays, int count, int length, gt_row *rows) {
    int lane = 0;
    for (; length >= 4 && lane + LANES <= count; lane += LANES) {
        const float *group[LANES];
        memcpy(group, &arrays[lane], sizeof group);
        for (int first = 0; first + 4 < length; first += 4) {
            transpose_block(group, first, lane / LANES, rows);
        }
        /* The last block may overlap the one before it, so that none reads past the end. */
        transpose_block(group, length - 4, lane / LANES, rows);
    }
    for (; lane < count; lane++) {
        for (int i = 0; i < length; i++) {
            rows[i].at[lane] = arrays[lane][i];
        }
    }
}

const gt_matrix_kernel GT_THIS_BUILD(gt_matrix_kernel) = {
    .multiply = multiply,
    .transpose = transpose,
};
