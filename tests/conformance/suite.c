#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *job_hosts;

static void run_with(test_job_t job, const char *more, void (*run)(const test_job_t *job))
{
    char settings[256];
    snprintf(settings, sizeof settings, "%s %s", more, job.settings ? job.settings : "");
    job.settings = settings;
    job_hosts = job.hosts;
    test_context("%d ranks, hosts %s, %s", job.ranks, job.hosts ? job.hosts : "alike", settings);
    if (run)
        run(&job);
    else
        test_job_run(&job);
}

void in_each_setup(test_job_t job, void (*run)(const test_job_t *job))
{
    bool has_chosen = getenv("WEFT_COLL");
    /* Beside any other net plugin the shm collectives are off, and this is the same as the next. */
    if (has_chosen || !strcasecmp(test_net(), "shm"))
        run_with(job, "WEFT_HOST_ID=" ONE_HOST, run);
    if (!has_chosen)
        run_with(job, "WEFT_HOST_ID=" ONE_HOST " WEFT_COLL=p2p", run);

    char hosts[16] = "";
    CHECK(job.ranks < (int)sizeof hosts);
    for (int rank = 0; rank < job.ranks; rank++)
        hosts[rank] = rank < job.ranks / 2 ? 'a' : 'b';
    job.hosts = hosts;
    run_with(job, "", run);
    job_hosts = NULL;
}

void check_diagnosis(const char *file, int line, weft_status_t got, weft_status_t wanted,
                     int culprit, const char *call)
{
    char name[64];
    snprintf(name, sizeof name, "rank %d (host %s)", culprit,
             job_hosts ? (char[]){job_hosts[culprit], '\0'} : ONE_HOST);
    test_check_status(file, line, "the call", got, wanted, (const char *[]){name, call, NULL});
}

void check_within(const char *file, int line, double start, double bound)
{
    double taken = test_now() - start;
    bound *= test_time_scale();
    if (taken > bound)
        test_fail(file, line, "it took %.2f s, and the bound is %.2f s", taken, bound);
}

static void make_buffer(transfer_t *transfer, size_t bytes, uint64_t seed)
{
    *transfer = (transfer_t){.buffer = test_malloc(bytes), .bytes = bytes, .seed = seed};
}

static void post_send(transfer_t *transfer, weft_comm_t *comm, int peer, int tag,
                      const weft_opts_t *opts)
{
    test_fill(transfer->buffer, transfer->bytes, transfer->seed);
    transfer->received = transfer->bytes;
    CHECK_OK(weft_send(comm, transfer->buffer, transfer->bytes, peer, tag, opts));
}

static void post_recv(transfer_t *transfer, weft_comm_t *comm, int peer, int tag,
                      const weft_opts_t *opts)
{
    memset(transfer->buffer, 0, transfer->bytes);
    transfer->received = SIZE_MAX;
    CHECK_OK(
        weft_recv(comm, transfer->buffer, transfer->bytes, peer, tag, &transfer->received, opts));
}

void start_send(transfer_t *transfer, weft_comm_t *comm, size_t bytes, int peer, int tag,
                uint64_t seed)
{
    make_buffer(transfer, bytes, seed);
    post_send(transfer, comm, peer, tag, &WEFT_OPTS(.request = &transfer->request));
}

void start_recv(transfer_t *transfer, weft_comm_t *comm, size_t bytes, int peer, int tag,
                uint64_t seed)
{
    make_buffer(transfer, bytes, seed);
    post_recv(transfer, comm, peer, tag, &WEFT_OPTS(.request = &transfer->request));
}

weft_status_t end_transfer(transfer_t *transfer)
{
    weft_status_t status = transfer->request ? weft_wait(transfer->request) : WEFT_OK;
    if (status == WEFT_OK) {
        CHECK_EQUAL(transfer->received, transfer->bytes);
        CHECK_FILLED(transfer->buffer, transfer->bytes, transfer->seed);
    }
    /* A send that ended too soon now delivers zeros. */
    explicit_bzero(transfer->buffer, transfer->bytes);
    free(transfer->buffer);
    return status;
}

void send_filled(weft_comm_t *comm, size_t bytes, int peer, int tag, uint64_t seed)
{
    transfer_t transfer;
    make_buffer(&transfer, bytes, seed);
    post_send(&transfer, comm, peer, tag, NULL);
    end_transfer(&transfer);
}

void recv_filled(weft_comm_t *comm, size_t bytes, int peer, int tag, uint64_t seed)
{
    transfer_t transfer;
    make_buffer(&transfer, bytes, seed);
    post_recv(&transfer, comm, peer, tag, NULL);
    end_transfer(&transfer);
}

weft_status_t sum_floats(weft_comm_t *comm, size_t count, double timeout)
{
    return test_call_run(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, count, WEFT_FLOAT32,
                                              .seed = count, .timeout = timeout});
}

void make_four_calls(weft_comm_t *comm)
{
    for (size_t count = 1; count <= 4; count++)
        CHECK_OK(sum_floats(comm, count, 30));
}
