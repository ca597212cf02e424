/* Data-parallel training that outlives a rank. It fits y = 3x + 2 by gradient descent. Half-way,
 * one rank kills itself; the others shrink the communicator, share out the data anew and carry on.
 *
 *     weft-run -n 4 --keep-going ./recovery [RANK TO LOSE] */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

#define SAMPLES 1000
#define STEPS 100
#define LEARNING_RATE 0.5

typedef struct model {
    double weight, bias;
    int step;
} model_t;

/* Changes the model only if the all-reduce succeeds. */
static weft_status_t train_step(weft_comm_t *comm, model_t *model)
{
    double gradient[2] = {0, 0};
    for (int i = weft_comm_rank(comm); i < SAMPLES; i += weft_comm_size(comm)) {
        double x = 2.0 * i / SAMPLES - 1, y = 3 * x + 2;
        double error = model->weight * x + model->bias - y;
        gradient[0] += error * x / SAMPLES;
        gradient[1] += error / SAMPLES;
    }
    weft_status_t status =
        weft_allreduce(comm, gradient, gradient, 2, WEFT_FLOAT64, WEFT_SUM, NULL);
    if (status != WEFT_OK)
        return status;
    model->weight -= LEARNING_RATE * gradient[0];
    model->bias -= LEARNING_RATE * gradient[1];
    model->step++;
    return WEFT_OK;
}

/* Replaces `*comm` with a communicator of the survivors. */
static weft_status_t recover(weft_comm_t **comm, model_t *model)
{
    weft_comm_t *survivors;
    weft_status_t status = weft_comm_shrink(*comm, NULL, &survivors);
    if (status != WEFT_OK)
        return status;
    weft_comm_destroy(*comm);
    *comm = survivors;

    /* The last all-reduce may have ended well on some ranks only, which are then a step ahead. */
    status = weft_broadcast(survivors, model, sizeof *model, WEFT_UINT8, 0, NULL);
    if (status == WEFT_OK && weft_comm_rank(survivors) == 0)
        printf("carrying on from step %d with %d ranks\n", model->step, weft_comm_size(survivors));
    return status;
}

int main(int argc, char **argv)
{
    weft_comm_t *comm;
    weft_status_t status = weft_comm_init(NULL, &comm);
    if (status != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_last_error());
        return 1;
    }
    int ranks = weft_comm_size(comm);
    bool doomed = weft_comm_rank(comm) == (argc > 1 ? strtol(argv[1], NULL, 10) : 1);

    model_t model = {0};
    while (model.step < STEPS && status == WEFT_OK) {
        if (doomed && model.step == STEPS / 2)
            raise(SIGKILL);
        status = train_step(comm, &model);
        /* Another rank may die during the recovery, but there are only so many. */
        for (int tries = 0; status == WEFT_ERR_PEER && tries < ranks; tries++) {
            fprintf(stderr, "step %d: %s\n", model.step, weft_last_error());
            status = recover(&comm, &model);
        }
    }

    if (status != WEFT_OK)
        fprintf(stderr, "%s\n", weft_last_error());
    else if (weft_comm_rank(comm) == 0)
        printf("after %d steps: y = %.3fx + %.3f\n", model.step, model.weight, model.bias);
    weft_comm_destroy(comm);
    return status != WEFT_OK;
}
