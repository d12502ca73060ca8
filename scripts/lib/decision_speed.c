/* Prints the decisions a second of an exported LunarLander policy, on a file of raw observations.
 */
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
            policy(states[row]); /* it is compiled apart, so no call is dropped */
        }
    }
    printf("%.0f\n", (double)rows * ROUNDS * CLOCKS_PER_SEC / (double)(clock() - began));
    return 0;
}
