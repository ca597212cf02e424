/* The ranks that share this host, and its memory. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GIB 0x1p30

weft_status_t host_find(weft_comm_t *comm, host_t *host)
{
    int ranks = weft_comm_size(comm);
    char(*names)[sizeof host->name] = calloc((size_t)ranks, sizeof host->name);
    *host = (host_t){0};
    gethostname(host->name, sizeof host->name - 1);
    weft_status_t status =
        weft_allgather(comm, host->name, names, sizeof host->name, WEFT_UINT8, NULL);
    for (int rank = 0; status == WEFT_OK && rank < ranks; rank++) {
        if (rank == weft_comm_rank(comm))
            host->place = host->ranks;
        host->ranks += strcmp(names[rank], host->name) == 0;
    }
    free(names);
    return status;
}

/* Allocation alone would succeed, and the kernel would kill something once the pages were used. */
bool host_has_room(const host_t *host, double bytes, char *error, size_t capacity)
{
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (bytes * host->ranks <= memory)
        return true;
    snprintf(error, capacity,
             "the buffers need %.1f GiB on host %s, which has %.1f GiB; use smaller sizes",
             bytes * host->ranks / GIB, host->name, memory / GIB);
    return false;
}
