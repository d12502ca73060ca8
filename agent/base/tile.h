/* Training works on a tile of GT_TILE samples at a time. Each sample has one SIMD lane. */
#ifndef GT_BASE_TILE_H
#define GT_BASE_TILE_H

enum { GT_TILE = 64 };

/* A row holds one quantity, such as one input or one probability, for every sample of a tile. */
typedef struct {
    _Alignas(64) float at[GT_TILE];
} gt_row;

#endif
