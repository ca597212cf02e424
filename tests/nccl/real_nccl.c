/* Two ranks of the real NCCL on the first GPU. See check-real-nccl, which sets it up. */
#include <cuda_runtime_api.h>
#include <nccl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SKIPPED 77
#define MOST_ELEMENTS ((size_t)8 << 20)
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))

static int rank;

static _Noreturn void give_up(int line, const char *what)
{
    fprintf(stderr, "%s:%d: rank %d: not true: %s\n", __FILE__, line, rank, what);
    _exit(1);
}

static int element(int owner, size_t count, size_t index)
{
    return (int)((index * 2654435761U + count) % 1000003) * (owner + 1);
}

typedef struct trial {
    ncclComm_t comm;
    cudaStream_t stream;
    int *host;
    void *in, *out;
} trial_t;

/* The output must be `factor` times rank 0's input. */
static void check_output(const trial_t *trial, size_t count, int factor)
{
    REQUIRE(!cudaStreamSynchronize(trial->stream));
    REQUIRE(!cudaMemcpy(trial->host, trial->out, count * sizeof(int), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < count; i++)
        REQUIRE(trial->host[i] == factor * element(0, count, i));
    REQUIRE(!cudaMemset(trial->out, 0xff, count * sizeof(int)) && !cudaDeviceSynchronize());
}

static void try_count(const trial_t *trial, size_t count)
{
    ncclComm_t comm = trial->comm;
    for (size_t i = 0; i < count; i++)
        trial->host[i] = element(rank, count, i);
    REQUIRE(!cudaMemcpy(trial->in, trial->host, count * sizeof(int), cudaMemcpyHostToDevice));
    REQUIRE(!cudaDeviceSynchronize());

    REQUIRE(!ncclAllReduce(trial->in, trial->out, count, ncclInt32, ncclSum, comm, trial->stream));
    check_output(trial, count, 3);
    REQUIRE(!ncclBroadcast(trial->in, trial->out, count, ncclInt32, 1, comm, trial->stream));
    check_output(trial, count, 2);
    REQUIRE(!ncclGroupStart());
    REQUIRE(!ncclSend(trial->in, count, ncclInt32, 1 - rank, comm, trial->stream));
    REQUIRE(!ncclRecv(trial->out, count, ncclInt32, 1 - rank, comm, trial->stream));
    REQUIRE(!ncclGroupEnd());
    check_output(trial, count, 2 - rank);
}

static int be_rank(int pipe_end)
{
    /* NCCL refuses two ranks of one host on one GPU, and would not use the network for them. */
    REQUIRE(!setenv("NCCL_HOSTID", rank ? "weft-b" : "weft-a", 1));
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        return SKIPPED;
    ncclUniqueId id;
    if (rank == 0)
        REQUIRE(!ncclGetUniqueId(&id) && write(pipe_end, &id, sizeof(id)) == sizeof(id));
    else
        REQUIRE(read(pipe_end, &id, sizeof(id)) == sizeof(id));

    trial_t trial = {.host = malloc(MOST_ELEMENTS * sizeof(int))};
    REQUIRE(trial.host && !cudaSetDevice(0) && !cudaStreamCreate(&trial.stream));
    REQUIRE(!cudaMalloc(&trial.in, MOST_ELEMENTS * sizeof(int)));
    REQUIRE(!cudaMalloc(&trial.out, MOST_ELEMENTS * sizeof(int)));
    REQUIRE(!ncclCommInitRank(&trial.comm, 2, id, rank));
    for (size_t count = 1; count <= MOST_ELEMENTS; count = 13 * count + 2)
        try_count(&trial, count);
    REQUIRE(!ncclCommDestroy(trial.comm));
    free(trial.host);
    return 0;
}

/* The fork comes first, since CUDA does not survive one. */
int main(void)
{
    int ends[2], status = 0;
    REQUIRE(!pipe(ends));
    pid_t child = fork();
    REQUIRE(child >= 0);
    rank = child == 0;
    close(ends[rank]);
    if (rank == 1) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        return be_rank(ends[0]);
    }
    int own = be_rank(ends[1]);
    close(ends[1]);
    REQUIRE(waitpid(child, &status, 0) == child);
    REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) == own);
    return own;
}
