/* A mesh's extents and axis names. Plain data, which ranks exchange in order to compare it. */
#ifndef WEFT_CORE_MESH_SHAPE_H
#define WEFT_CORE_MESH_SHAPE_H

#include <weft/weft.h>

#define AXIS_NAME_BYTES 64
#define SHAPE_TEXT_BYTES 400

typedef struct shape {
    int axes;
    int extents[WEFT_MESH_MAX_AXES];
    char names[WEFT_MESH_MAX_AXES][AXIS_NAME_BYTES];
} shape_t;

/* Checks a caller's arguments, but not the extents. Equal shapes get equal bytes. */
weft_status_t shape_make(int axes, const int *extents, const char *const *names, shape_t *shape);
/* Checks the extents, and fills in one of -1. A shape that fails is left as it was. */
weft_status_t shape_fit(shape_t *shape, int ranks);
/* The ranks that one step along `axis` skips; for axis -1, all the ranks in the mesh. */
int shape_stride(const shape_t *shape, int axis);
/* The index of an axis, or -1. */
int shape_find(const shape_t *shape, const char *name);
/* Writes and returns "(4, 2) with axes (dp, tp)". The shape may be another rank's. */
const char *shape_describe(const shape_t *shape, char text[SHAPE_TEXT_BYTES]);

#endif
