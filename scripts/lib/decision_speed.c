/* Prints how many actions per second an exported LunarLander policy computes. The argument is a
 * binary file of float32 observations. */
#include <stdio.h>
#include <time.h>

enum { INPUTS = 8, MOST_STATES = 4096, ROUNDS = 5000 };

int policy(const float *observation);

int main(int count, char **words) {
    static float states[MOST_STATES][INPUTS];
    FILE *file = count == 2 ? fopen(words[1], "rb") : NULL;
    if (!file) {
        return 1;
    }
    const size_t rows = fread(states, sizeof *states, MOST_STATES, file);
    fclose(file);
    const clock_t began = clock();
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t row = 0; row < rows; row++) {
            policy(states[row]); /* compiled separately, so the call is not optimised away */
        }
    }
    printf("%.0f\n", (double)rows * ROUNDS * CLOCKS_PER_SEC / (double)(clock() - began));
    return 0;
}
