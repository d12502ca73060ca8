/* Learning works on a tile of samples at a time. */
#ifndef GT_BASE_TILE_H
#define GT_BASE_TILE_H

enum { GT_TILE = 64 };

/* One quantity, for every sample of a tile. */
typedef struct {
    _Alignas(64) float at[GT_TILE];
} gt_row;

#endif
