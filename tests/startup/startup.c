#include "startup.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void sums_ranks(weft_comm_t *comm)
{
    int64_t ranks = weft_comm_size(comm), sum = weft_comm_rank(comm);

    CHECK_OK(weft_allreduce(comm, &sum, &sum, 1, WEFT_INT64, WEFT_SUM, NULL));
    CHECK_EQUAL(sum, ranks * (ranks - 1) / 2);
}

void lives_well(void)
{
    weft_comm_t *comm = test_init();

    sums_ranks(comm);
    CHECK_OK(weft_comm_destroy(comm));
}

test_run_t *start_ranks(const test_job_t *job, int first, int end)
{
    test_run_t *run = test_job_prepare(job);

    for (int rank = first; rank < end; rank++)
        test_job_start_rank(run, rank);
    return run;
}

int count_descriptors(pid_t pid)
{
    char path[64];
    int count = 0;

    snprintf(path, sizeof(path), "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    CHECK(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static int open_socket(int port, bool listens)
{
    struct sockaddr_in at = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    CHECK(fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
    CHECK_THAT(listens ? !bind(fd, (struct sockaddr *)&at, sizeof(at)) && !listen(fd, 64)
                       : !connect(fd, (struct sockaddr *)&at, sizeof(at)),
               "port %d: %m", port);
    return fd;
}

int listen_on(int port)
{
    return open_socket(port, true);
}

int connect_to(int port)
{
    return open_socket(port, false);
}

/* Lines read "0: 0100007F:733C 00000000:0000 0A ...". */
static int list_ports_in(long state, int ports[MAX_LISTENERS])
{
    int count = 0;
    char line[256];

    for (int v6 = 0; v6 < 2; v6++) {
        FILE *table = fopen(v6 ? "/proc/net/tcp6" : "/proc/net/tcp", "re");
        while (table && fgets(line, sizeof(line), table) && count < MAX_LISTENERS) {
            char *at = strchr(line, ':');
            if (!at)
                continue;
            ports[count] = (int)strtol(strchr(at + 1, ':') + 1, &at, 16);
            count += strtol(strchr(at + 1, ' '), NULL, 16) == state;
        }
        if (table)
            fclose(table);
    }
    return count;
}

int list_listening_ports(int ports[MAX_LISTENERS])
{
    return list_ports_in(TCP_LISTEN, ports);
}

void await_listening_ports(int count)
{
    int ports[MAX_LISTENERS];

    for (double began = test_now(); list_listening_ports(ports) < count; test_sleep(0.002))
        CHECK_THAT(test_now() - began < 30, "%d ports never opened", count);
}

int count_connections_to(int port)
{
    int ports[MAX_LISTENERS], count = 0;

    for (int i = list_ports_in(TCP_ESTABLISHED, ports); i-- > 0;)
        count += ports[i] == port;
    return count;
}
