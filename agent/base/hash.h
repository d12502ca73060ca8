/* A quick hash, which is not cryptographic. Journals store its values. */
#ifndef GT_BASE_HASH_H
#define GT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Continues `hash`, which starts at 0. The bytes must hold no pointers and no padding. */
uint64_t gt_hash_add(uint64_t hash, const void *bytes, size_t size);

#endif
