/* Process meshes, built on the public API alone. */
#include "base/error.h"
#include "shape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct weft_mesh {
    shape_t shape;
    int rank;                               /* -1 outside the mesh */
    weft_comm_t *comms[WEFT_MESH_MAX_AXES]; /* NULL outside the mesh */
};

/* Collective. Every rank gets the same answer. */
static weft_status_t compare_shapes(weft_comm_t *comm, const shape_t *mine)
{
    shape_t first = *mine, other = *mine;
    weft_status_t status = weft_broadcast(comm, &first, sizeof first, WEFT_UINT8, 0, NULL);
    if (status != WEFT_OK)
        return status;

    int ranks = weft_comm_size(comm);
    int32_t dissenter = memcmp(&first, mine, sizeof first) == 0 ? ranks : weft_comm_rank(comm);
    status = weft_allreduce(comm, &dissenter, &dissenter, 1, WEFT_INT32, WEFT_MIN, NULL);
    if (status != WEFT_OK || dissenter == ranks)
        return status;
    status = weft_broadcast(comm, &other, sizeof other, WEFT_UINT8, dissenter, NULL);
    if (status != WEFT_OK)
        return status;

    char texts[2][SHAPE_TEXT_BYTES];
    return error_set(WEFT_ERR_MISMATCH,
                     "All ranks must ask for the same mesh, but rank 0 gave %s and rank %d gave %s",
                     shape_describe(&first, texts[0]), dissenter, shape_describe(&other, texts[1]));
}

/* A rank whose shape cannot fit still compares it, or the others would wait for it. */
static weft_status_t agree_on_shape(weft_comm_t *comm, shape_t *shape)
{
    weft_status_t fits = shape_fit(shape, weft_comm_size(comm));
    weft_status_t status = compare_shapes(comm, shape);
    return status == WEFT_OK && fits != WEFT_OK ? shape_fit(shape, weft_comm_size(comm)) : status;
}

static int coordinate_along(const weft_mesh_t *mesh, int axis)
{
    if (mesh->rank < 0)
        return -1;
    return mesh->rank / shape_stride(&mesh->shape, axis) % mesh->shape.extents[axis];
}

static weft_status_t split_axes(weft_comm_t *comm, weft_mesh_t *mesh)
{
    int rank = weft_comm_rank(comm);
    mesh->rank = rank < shape_stride(&mesh->shape, -1) ? rank : -1;
    weft_status_t status = WEFT_OK;
    for (int axis = 0; axis < mesh->shape.axes && status == WEFT_OK; axis++) {
        int first_in_line = rank - coordinate_along(mesh, axis) * shape_stride(&mesh->shape, axis);
        status = weft_comm_split(comm, mesh->rank < 0 ? WEFT_NO_COLOR : first_in_line, rank,
                                 &mesh->comms[axis]);
    }
    return status;
}

/* Frees a mesh that could not be made, and keeps the reason. */
static weft_status_t discard(weft_mesh_t *mesh, weft_status_t status)
{
    char reason[ERROR_BYTES];
    snprintf(reason, sizeof reason, "%s", error_text());
    weft_mesh_destroy(mesh);
    return error_set(status, "%s", reason);
}

weft_status_t weft_mesh_create(weft_comm_t *comm, int axes, const int *shape,
                               const char *const *names, weft_mesh_t **mesh)
{
    if (!comm || !mesh)
        return error_set(WEFT_ERR_INVALID, "weft_mesh_create was given a NULL %s",
                         comm ? "place for the mesh" : "communicator");
    weft_mesh_t *made = calloc(1, sizeof *made);
    if (!made)
        return error_set(WEFT_ERR_NO_MEMORY, "There is no memory for a mesh");
    weft_status_t status = shape_make(axes, shape, names, &made->shape);
    if (status == WEFT_OK)
        status = agree_on_shape(comm, &made->shape);
    if (status == WEFT_OK)
        status = split_axes(comm, made);
    if (status != WEFT_OK)
        return discard(made, status);
    *mesh = made;
    return WEFT_OK;
}

/* The index of the axis, or -1 with the error set. */
static int find_axis(const weft_mesh_t *mesh, const char *name)
{
    if (!mesh || !name) {
        error_set(WEFT_ERR_INVALID, "The %s is NULL", mesh ? "name of the axis" : "mesh");
        return -1;
    }
    int axis = shape_find(&mesh->shape, name);
    char text[SHAPE_TEXT_BYTES];
    if (axis < 0)
        error_set(WEFT_ERR_INVALID, "The mesh of shape %s has no axis '%s'",
                  shape_describe(&mesh->shape, text), name);
    return axis;
}

weft_status_t weft_mesh_comm(const weft_mesh_t *mesh, const char *axis, weft_comm_t **comm)
{
    int index = find_axis(mesh, axis);
    if (index < 0)
        return WEFT_ERR_INVALID;
    if (!comm)
        return error_set(WEFT_ERR_INVALID, "weft_mesh_comm needs a place for the communicator");
    *comm = mesh->comms[index];
    return WEFT_OK;
}

weft_status_t weft_mesh_coordinate(const weft_mesh_t *mesh, const char *axis, int *coordinate,
                                   int *extent)
{
    int index = find_axis(mesh, axis);
    if (index < 0)
        return WEFT_ERR_INVALID;
    if (coordinate)
        *coordinate = coordinate_along(mesh, index);
    if (extent)
        *extent = mesh->shape.extents[index];
    return WEFT_OK;
}

weft_status_t weft_mesh_shard(const weft_mesh_t *mesh, const char *axis, size_t length,
                              size_t *offset, size_t *count)
{
    int index = find_axis(mesh, axis);
    if (index < 0)
        return WEFT_ERR_INVALID;
    if (!offset || !count)
        return error_set(WEFT_ERR_INVALID, "weft_mesh_shard needs places for the offset and count");
    size_t extent = (size_t)mesh->shape.extents[index];
    size_t full = length / extent + (length % extent != 0), start;
    if (mesh->rank < 0 ||
        __builtin_mul_overflow(full, (size_t)coordinate_along(mesh, index), &start) ||
        start > length)
        start = length;
    *offset = start;
    *count = length - start < full ? length - start : full;
    return WEFT_OK;
}

weft_status_t weft_mesh_destroy(weft_mesh_t *mesh)
{
    weft_status_t result = WEFT_OK;
    for (int axis = 0; mesh && axis < mesh->shape.axes; axis++) {
        weft_status_t status = weft_comm_destroy(mesh->comms[axis]);
        if (status != WEFT_OK)
            result = status;
    }
    free(mesh);
    return result;
}
