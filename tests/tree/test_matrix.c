/* Tests every kernel's products and transposes against plain loops, on every shape of block. */
#include "support/check.h"

enum { MAX_SIZE = 23 };

static void randomize(float *values, int count, gt_random *random) {
    for (int i = 0; i < count; i++) {
        values[i] = gt_random_uniform(random) - 0.5F;
    }
}

static void check_product(const gt_kernel *kernel, const gt_product *product, gt_random *random) {
    gt_row x[MAX_SIZE];
    gt_row y[MAX_SIZE + 1];
    gt_row before[MAX_SIZE + 1];
    randomize((float *)x, MAX_SIZE * GT_TILE, random);
    randomize((float *)y, (MAX_SIZE + 1) * GT_TILE, random);
    memcpy(before, y, sizeof y);
    kernel->matrix->multiply(product, x, y);
    for (int output = 0; output < product->outputs; output++) {
        const int row = output * product->output_step;
        for (int lane = 0; lane < product->used_lanes; lane++) {
            double sum = product->accumulates ? before[output].at[lane] : 0;
            sum += product->biases ? product->biases[row] : 0;
            for (int input = 0; input < product->inputs; input++) {
                sum += product->matrix[row + input * product->input_step] * x[input].at[lane];
            }
            assert_near(y[output].at[lane], sum, 1e-6);
        }
    }
    assert_memory_equal(&y[product->outputs], &before[product->outputs], sizeof(gt_row));
}

TEST(a_product_is_right_for_any_number_of_rows_and_lanes) {
    const int lane_counts[] = {1, 4, 5, 9, 17, 33, 49, 56, GT_TILE};
    gt_random random = {1};
    float matrix[MAX_SIZE * MAX_SIZE];
    randomize(matrix, GT_COUNT(matrix), &random);
    for (int index = 0; gt_kernel_at(index); index++) {
        for (int outputs = 1; outputs <= MAX_SIZE; outputs++) {
            for (int i = 0; i < GT_COUNT(lane_counts); i++) {
                gt_product product = {
                    .inputs = 7,
                    .outputs = outputs,
                    .matrix = &matrix[1],
                    .output_step = 8,
                    .input_step = 1,
                    .biases = matrix,
                    .used_lanes = lane_counts[i],
                };
                check_product(gt_kernel_at(index), &product, &random);
                product.biases = NULL;
                product.output_step = 1;
                product.input_step = MAX_SIZE;
                check_product(gt_kernel_at(index), &product, &random);
                product.accumulates = true;
                check_product(gt_kernel_at(index), &product, &random);
            }
        }
    }
}

/* Each array is a block of its own, so that the sanitizer sees a read past its end. */
static void check_transpose(const gt_kernel *kernel, int count, int length, gt_random *random) {
    float *arrays[GT_TILE] = {0};
    for (int lane = 0; lane < count; lane++) {
        arrays[lane] = malloc((size_t)length * sizeof(float));
        randomize(arrays[lane], length, random);
    }
    gt_row rows[MAX_SIZE] = {0};
    kernel->matrix->transpose((const float *const *)arrays, count, length, rows);
    for (int lane = 0; lane < GT_TILE; lane++) {
        for (int i = 0; i < MAX_SIZE; i++) {
            assert_near(rows[i].at[lane], lane < count && i < length ? arrays[lane][i] : 0, 0);
        }
        free(arrays[lane]);
    }
}

TEST(a_transpose_fills_its_own_lanes_and_rows_and_no_others) {
    gt_random random = {2};
    for (int index = 0; gt_kernel_at(index); index++) {
        for (int count = 1; count <= GT_TILE; count++) {
            for (int length = 1; length <= 13; length++) {
                check_transpose(gt_kernel_at(index), count, length, &random);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_product_is_right_for_any_number_of_rows_and_lanes),
        CASE(a_transpose_fills_its_own_lanes_and_rows_and_no_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
