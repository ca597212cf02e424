/* A census that is accepted can be joined to another, rated, written and read again. */
#include "census.h"
#include "fuzz.h"

#include <stdlib.h>

#define MAX_RANKS 64

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void pass_on(const census_t *theirs)
{
    census_t ours = {0}, again = {0};
    char name[RANK_NAME_BYTES];

    require(census_of_one(&ours, 0, &(host_t){.id = 1}, 1) && census_append(&ours, theirs) &&
            census_rate(&ours));
    size_t capacity = census_bytes(ours.ranks, ours.host_count);
    wire_writer_t out = {malloc(capacity), capacity};
    require(out.data);
    census_write(&ours, &out);
    require(!out.bad && census_read(&again, &(wire_reader_t){out.data, out.length}, 0, ours.ranks));
    for (int rank = 1; rank < ours.ranks; rank++)
        require(census_host(&again, rank)->id == census_host(theirs, rank)->id &&
                again.ports[rank] == theirs->ports[rank - 1] &&
                !strchr(census_name(&again, rank, name), '\033'));
    free(out.data);
    census_free(&again);
    census_free(&ours);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    census_t census = {0};

    if (size > 0 &&
        census_read(&census, &(wire_reader_t){data + 1, size - 1}, 1, 1 + data[0] % MAX_RANKS))
        pass_on(&census);
    census_free(&census);
    return 0;
}
