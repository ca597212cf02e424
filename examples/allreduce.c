/* Sums a vector over all ranks.
 *
 *     cc allreduce.c $(pkg-config --cflags --libs weft) -o allreduce
 *     weft-run -n 4 ./allreduce */
#include <stdio.h>
#include <weft/weft.h>

int main(void)
{
    weft_comm_t *comm;
    if (weft_comm_init(NULL, &comm) != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_last_error());
        return 1;
    }

    int rank = weft_comm_rank(comm);
    float values[2] = {1, (float)rank};
    weft_status_t status = weft_allreduce(comm, values, values, 2, WEFT_FLOAT32, WEFT_SUM, NULL);
    if (status == WEFT_OK)
        printf("rank %d of %d: sums are %g and %g\n", rank, weft_comm_size(comm), values[0],
               values[1]);
    else
        fprintf(stderr, "%s\n", weft_last_error());

    weft_comm_destroy(comm);
    return status != WEFT_OK;
}
