#include "base/hash.h"

#include "base/random.h"

#include <string.h>

/* One round of SplitMix64's mixing is enough between two words, as a hash ends with all of it. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0xbf58476d1ce4e5b9U;
    return hash ^ (hash >> 31);
}

uint64_t gt_hash_add(uint64_t hash, const void *bytes, size_t size) {
    const char *next = bytes;
    hash = mix(hash, size);
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    if (size > 0) {
        memcpy(&word, next, size);
        hash = mix(hash, word);
    }
    return gt_random_bits(&(gt_random){hash});
}
