/* A rank that knows nothing of launchers. Its arguments are steps, which it takes in order; with
 * none it joins and leaves. Built with WITH_MPI, it has MPI's steps too.
 *
 * Each join prints "rank R of N on HOST loopback", or "network" if the rank has a socket that is
 * bound beyond loopback. It fails unless all ranks have the same TEST_JOB. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/weft.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define MAX_COMMS 4
#define MAX_FD 1024

static weft_comm_t *comms[MAX_COMMS];
static int comm_count;

static void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "probe: %s\n", complaint);
    exit(EXIT_FAILURE);
}

static void check(weft_status_t status)
{
    require(status == WEFT_OK, weft_last_error());
}

/* Of those that close on exec, as weft's do: Hydra leaves its own to its ranks. */
static bool has_network_socket(void)
{
    for (int fd = 0; fd < MAX_FD; fd++) {
        union {
            struct sockaddr any;
            struct sockaddr_in v4;
            struct sockaddr_in6 v6;
        } at = {0};
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC &&
            getsockname(fd, &at.any, &(socklen_t){sizeof(at)}) == 0 &&
            ((at.any.sa_family == AF_INET && at.v4.sin_addr.s_addr != htonl(INADDR_LOOPBACK)) ||
             (at.any.sa_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK(&at.v6.sin6_addr))))
            return true;
    }
    return false;
}

static void report(weft_comm_t *comm)
{
    const char *label = getenv("TEST_JOB");
    int rank = weft_comm_rank(comm), ranks = weft_comm_size(comm);
    int64_t job = label ? strtol(label, NULL, 10) : 0, sums[] = {rank, job};
    char host[64] = "";

    check(weft_allreduce(comm, sums, sums, 2, WEFT_INT64, WEFT_SUM, NULL));
    require(sums[0] == ranks * (ranks - 1) / 2, "the sum is wrong");
    require(sums[1] == ranks * job, "ranks of different jobs have met");
    gethostname(host, sizeof(host) - 1);
    printf("rank %d of %d on %s %s\n", rank, ranks, host,
           has_network_socket() ? "network" : "loopback");
    fflush(stdout);
}

static void join(void)
{
    require(comm_count < MAX_COMMS, "too many joins");
    check(weft_comm_init(NULL, &comms[comm_count]));
    report(comms[comm_count++]);
}

static void leave(void)
{
    while (comm_count > 0)
        check(weft_comm_destroy(comms[--comm_count]));
}

static void time_out(void)
{
    weft_config_t hasty = WEFT_CONFIG(.settings = (const char *[]){"WEFT_INIT_TIMEOUT=0.2", NULL});
    require(weft_comm_init(&hasty, &comms[0]) == WEFT_ERR_TIMEOUT, "init did not time out");
    fprintf(stderr, "%s\n", weft_last_error());
}

static void fail_to_join(void)
{
    require(weft_comm_init(NULL, &comms[0]) != WEFT_OK, "init did not fail");
    fprintf(stderr, "%s\n", weft_last_error());
}

/* The child runs the library's exit handlers. */
static void fork_and_exit(void)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        exit(EXIT_SUCCESS);
    require(waitpid(child, &status, 0) == child && status == 0, "the child failed");
}

static void lose_last_rank(void)
{
    weft_comm_t *all = comms[0];
    weft_barrier(all, NULL);
    if (weft_comm_rank(all) == weft_comm_size(all) - 1)
        raise(SIGKILL);
    require(weft_barrier(all, NULL) == WEFT_ERR_PEER, "the loss went unseen");
    check(weft_comm_shrink(all, NULL, &comms[0]));
    weft_comm_destroy(all);
    report(comms[0]);
}

#ifdef WITH_MPI
static void mpi_init(void)
{
    MPI_Init(NULL, NULL);
}

static void mpi_compare(void)
{
    int ranks = 1, rank;
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    require(ranks == weft_comm_size(comms[0]) && rank == weft_comm_rank(comms[0]),
            "MPI's place is not weft's");
}

static void mpi_finalize(void)
{
    MPI_Finalize();
}
#endif

static void take_step(const char *name)
{
    static const struct {
        const char *name;
        void (*take)(void);
    } steps[] = {
        {"join", join},
        {"leave", leave},
        {"time-out", time_out},
        {"fail-to-join", fail_to_join},
        {"fork", fork_and_exit},
        {"lose-last-rank", lose_last_rank},
#ifdef WITH_MPI
        {"mpi-init", mpi_init},
        {"mpi-compare", mpi_compare},
        {"mpi-finalize", mpi_finalize},
#endif
    };
    for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
        if (strcmp(name, steps[i].name) == 0) {
            steps[i].take();
            return;
        }
    }
    /* Any other step is a shell command. */
    require(system(name) == 0, name); /* NOLINT(cert-env33-c) */
}

int main(int argc, char **argv)
{
    if (argc == 1)
        join();
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    leave();
    return EXIT_SUCCESS;
}
