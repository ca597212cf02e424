#include "links.h"

#include <stdlib.h>
#include <string.h>

static void *require(void *memory)
{
    if (memory)
        return memory;
    cli_error("out of memory");
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t item_bytes)
{
    return require(calloc(count, item_bytes));
}

void *array_grow(array_t *array, size_t count)
{
    if (array->count + count >= array->capacity) {
        array->capacity = array->count + array->count / 4 + count + 1;
        array->items = require(reallocarray(array->items, array->capacity, array->item_bytes));
    }
    char *added = (char *)array->items + array->count * array->item_bytes;
    array->count += count;
    return memset(added, 0, count * array->item_bytes);
}

void array_sort(array_t *array, int (*compare)(const void *, const void *))
{
    if (array->count)
        qsort(array->items, array->count, array->item_bytes, compare);
}

void array_clear(array_t *array)
{
    free(array->items);
    *array = (array_t){array->item_bytes};
}
