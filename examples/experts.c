/* A mixture-of-experts layer by one-sided operations. Each rank has some tokens and one expert. It
 * puts each token into the inboxes of two experts (dispatch), and they put their results back
 * (combine). Nobody knows beforehand how many tokens will come, and there may be none.
 *
 *     weft-run -n 4 ./experts */
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

#define WIDTH 64
#define MAX_TOKENS 40 /* on one rank */
#define CHOICES 2     /* experts for each token */
#define STEPS 20

enum {
    DISPATCHED,
    COMBINED,
    SIGNALS
};

typedef struct token {
    float values[WIDTH];
} token_t;

/* All that passes between this rank and one peer. The window has one for each. */
typedef struct lane {
    uint64_t arrived;
    token_t outbox[CHOICES * MAX_TOKENS], inbox[CHOICES * MAX_TOKENS],
        results[CHOICES * MAX_TOKENS];
} lane_t;

#define PLACE(rank, member) ((size_t)(rank) * sizeof(lane_t) + offsetof(lane_t, member))

typedef struct layer {
    int rank, ranks;
    lane_t *lanes;
    weft_win_t *win;
    weft_rma_t *rma;
    size_t *sent; /* tokens, by expert */
} layer_t;

static void check(weft_status_t status)
{
    if (status != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_last_error());
        exit(1);
    }
}

/* ---- The model: made-up tokens, a skewed router, and an expert ---- */

static int count_tokens(int step, int rank)
{
    return (step + rank) % 3 ? (7 * step + 13 * rank) % (MAX_TOKENS + 1) : 0;
}

static token_t make_token(int step, int rank, int index)
{
    token_t token;
    for (int i = 0; i < WIDTH; i++)
        token.values[i] = (float)((step * 31 + rank * 17 + index * 5 + i) % 101);
    return token;
}

/* Each step uses another number of experts, and leaves the rest idle. */
static int route(int step, int index, int choice, int experts)
{
    return (step + (index * index + choice) % (1 + step % experts)) % experts;
}

static void run_expert(int expert, token_t *token)
{
    for (int i = 0; i < WIDTH; i++)
        token->values[i] = token->values[i] * (float)(expert + 1) - (float)i;
}

static void add_weighted(token_t *sum, const token_t *result, int choice)
{
    for (int i = 0; i < WIDTH; i++)
        sum->values[i] += (choice ? 0.25F : 0.75F) * result->values[i];
}

/* ---- The layer ---- */

/* The count carries the signal, which also vouches for the tokens that were put before it. */
static void dispatch(layer_t *layer, int step)
{
    for (int expert = 0; expert < layer->ranks; expert++)
        layer->sent[expert] = 0;
    for (int i = 0; i < CHOICES * count_tokens(step, layer->rank); i++) {
        int expert = route(step, i / CHOICES, i % CHOICES, layer->ranks);
        layer->lanes[expert].outbox[layer->sent[expert]++] =
            make_token(step, layer->rank, i / CHOICES);
    }
    for (int expert = 0; expert < layer->ranks; expert++) {
        check(weft_put(layer->rma, expert, layer->win, PLACE(layer->rank, inbox), layer->win,
                       PLACE(expert, outbox), layer->sent[expert] * sizeof(token_t), WEFT_NO_SIGNAL,
                       NULL));
        check(weft_put_value(layer->rma, expert, layer->win, PLACE(layer->rank, arrived),
                             layer->sent[expert], sizeof(uint64_t), DISPATCHED, NULL));
    }
}

/* A rank dispatches again only once all experts have answered, so no inbox is overwritten early. */
static void compute_and_return(const layer_t *layer, uint64_t signals)
{
    check(weft_signal_wait(layer->rma, DISPATCHED, signals, NULL));
    for (int source = 0; source < layer->ranks; source++) {
        lane_t *lane = &layer->lanes[source];
        for (uint64_t i = 0; i < lane->arrived; i++)
            run_expert(layer->rank, &lane->inbox[i]);
        check(weft_put(layer->rma, source, layer->win, PLACE(layer->rank, results), layer->win,
                       PLACE(source, inbox), lane->arrived * sizeof(token_t), COMBINED, NULL));
    }
}

/* Returns how many values differ from those of the whole layer computed here. */
static int combine(layer_t *layer, int step, uint64_t signals)
{
    int wrong = 0;
    check(weft_signal_wait(layer->rma, COMBINED, signals, NULL));
    for (int index = count_tokens(step, layer->rank) - 1; index >= 0; index--) {
        token_t output = {{0}}, reference = {{0}};
        for (int choice = CHOICES - 1; choice >= 0; choice--) {
            int expert = route(step, index, choice, layer->ranks);
            add_weighted(&output, &layer->lanes[expert].results[--layer->sent[expert]], choice);
            token_t token = make_token(step, layer->rank, index);
            run_expert(expert, &token);
            add_weighted(&reference, &token, choice);
        }
        for (int i = 0; i < WIDTH; i++)
            wrong += output.values[i] != reference.values[i];
    }
    return wrong;
}

int main(void)
{
    weft_comm_t *comm;
    void *memory;
    check(weft_comm_init(NULL, &comm));
    layer_t layer = {weft_comm_rank(comm), weft_comm_size(comm)};
    size_t bytes = (size_t)layer.ranks * sizeof(lane_t);
    check(weft_mem_alloc(comm, bytes + (size_t)layer.ranks * sizeof(size_t), NULL, &memory));
    layer.lanes = memory;
    layer.sent = (size_t *)(layer.lanes + layer.ranks);
    check(weft_win_create(comm, layer.lanes, bytes, NULL, &layer.win));
    check(weft_rma_create(comm, SIGNALS, NULL, &layer.rma));

    int totals[2] = {0, 0}; /* tokens, and wrong values */
    for (int step = 0; step < STEPS; step++) {
        uint64_t signals = (uint64_t)(step + 1) * (uint64_t)layer.ranks;
        dispatch(&layer, step);
        compute_and_return(&layer, signals);
        totals[0] += count_tokens(step, layer.rank);
        totals[1] += combine(&layer, step, signals);
    }
    check(weft_flush(layer.rma, NULL));
    check(weft_allreduce(comm, totals, totals, 2, WEFT_INT32, WEFT_SUM, NULL));
    if (layer.rank == 0)
        printf("%d tokens through %d experts: %d values differ from the serial reference\n",
               totals[0], layer.ranks, totals[1]);

    check(weft_rma_destroy(layer.rma));
    check(weft_win_destroy(layer.win));
    check(weft_comm_destroy(comm));
    return totals[1] != 0;
}
