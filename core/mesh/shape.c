#include "shape.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(char *text, const char *format, ...) WEFT_PRINTF(2);

static void append(char *text, const char *format, ...)
{
    size_t used = strlen(text);
    va_list args;
    va_start(args, format);
    vsnprintf(text + used, SHAPE_TEXT_BYTES - used, format, args);
    va_end(args);
}

const char *shape_describe(const shape_t *shape, char text[SHAPE_TEXT_BYTES])
{
    int axes = shape->axes < WEFT_MESH_MAX_AXES ? shape->axes : WEFT_MESH_MAX_AXES;
    text[0] = '\0';
    for (int axis = 0; axis < axes; axis++)
        append(text, "%s%d", axis ? ", " : "(", shape->extents[axis]);
    for (int axis = 0; axis < axes; axis++)
        append(text, "%s%.*s", axis ? ", " : ") with axes (", AXIS_NAME_BYTES, shape->names[axis]);
    append(text, ")");
    return text;
}

int shape_stride(const shape_t *shape, int axis)
{
    int stride = 1;
    for (int later = axis + 1; later < shape->axes; later++)
        stride *= shape->extents[later];
    return stride;
}

int shape_find(const shape_t *shape, const char *name)
{
    for (int axis = 0; axis < shape->axes; axis++)
        if (strcmp(shape->names[axis], name) == 0)
            return axis;
    return -1;
}

static weft_status_t add_axis(shape_t *shape, int extent, const char *name)
{
    if (!name || !name[0])
        return error_set(WEFT_ERR_INVALID, "Axis %d of the mesh has no name; each axis needs one",
                         shape->axes);
    if (strlen(name) >= AXIS_NAME_BYTES)
        return error_set(WEFT_ERR_INVALID, "The axis name '%.*s...' is longer than %d bytes",
                         AXIS_NAME_BYTES - 1, name, AXIS_NAME_BYTES - 1);
    if (shape_find(shape, name) >= 0)
        return error_set(WEFT_ERR_INVALID, "Two axes of the mesh are named '%s'; rename one", name);
    shape->extents[shape->axes] = extent;
    memcpy(shape->names[shape->axes++], name, strlen(name) + 1);
    return WEFT_OK;
}

/* Gives the reason why the shape cannot fit, or NULL. */
static const char *fit(shape_t *shape, int ranks)
{
    int *open_extent = NULL;
    int64_t product = 1;
    for (int axis = 0; axis < shape->axes; axis++) {
        int *extent = &shape->extents[axis];
        if (*extent == -1 && !open_extent)
            open_extent = extent;
        else if (*extent < 1)
            return "extents must be at least 1, except that one may be -1";
        else if ((product *= *extent) > ranks)
            return "it needs more ranks than that";
    }
    if (open_extent && ranks % product != 0)
        return "to fill in -1, the product of the other extents must divide the number of ranks";
    if (open_extent)
        *open_extent = (int)(ranks / product);
    return NULL;
}

weft_status_t shape_make(int axes, const int *extents, const char *const *names, shape_t *shape)
{
    memset(shape, 0, sizeof *shape);
    if (axes < 1 || axes > WEFT_MESH_MAX_AXES)
        return error_set(WEFT_ERR_INVALID, "A mesh has 1 to %d axes, not %d", WEFT_MESH_MAX_AXES,
                         axes);
    if (!extents || !names)
        return error_set(WEFT_ERR_INVALID, "A mesh needs a shape and names, but %s is NULL",
                         extents ? "names" : "shape");
    for (int axis = 0; axis < axes; axis++) {
        weft_status_t status = add_axis(shape, extents[axis], names[axis]);
        if (status != WEFT_OK)
            return status;
    }
    return WEFT_OK;
}

weft_status_t shape_fit(shape_t *shape, int ranks)
{
    const char *obstacle = fit(shape, ranks);
    char text[SHAPE_TEXT_BYTES];
    if (obstacle)
        return error_set(WEFT_ERR_INVALID, "A mesh of shape %s does not fit %d rank%s: %s",
                         shape_describe(shape, text), ranks, ranks > 1 ? "s" : "", obstacle);
    return WEFT_OK;
}
