/* Starts a library and makes one all-reduce. Every library is linked with this same object file.
 *
 * Rank 0 prints "first_call BEGAN ENDED RANK_KIB LAUNCHER_KIB": when the last rank reached main and
 * when the last had its result, in seconds of CLOCK_MONOTONIC; then the mean PSS of the ranks, and
 * that of their launcher, while all are alive. bench/startup runs it. */
#include "clock.h"
#include "library.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int launcher_number(const char *variable)
{
    const char *text = getenv(variable);
    if (!text)
        errx(EXIT_FAILURE, "%s is not set; use bench/startup", variable);
    return (int)strtol(text, NULL, 10);
}

static long pss_kib(pid_t pid)
{
    static const char label[] = "Pss:";
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/smaps_rollup", (int)pid);
    FILE *in = fopen(text, "re");
    if (!in)
        err(EXIT_FAILURE, "cannot read %s", text);
    while (fgets(text, sizeof text, in)) {
        if (strncmp(text, label, strlen(label)) == 0) {
            fclose(in);
            return strtol(text + strlen(label), NULL, 10);
        }
    }
    errx(EXIT_FAILURE, "this kernel's smaps_rollup has no %s", label);
}

int main(void)
{
    double began = clock_now();
    library_init();
    float one = 1, ranks = 0;
    library_allreduce(&one, &ranks, 1);
    double ended = clock_now();

    /* Measuring must not take the core from a rank that is still timed. */
    library_barrier();
    float own = (float)pss_kib(getpid()), total = 0;
    bool reports = launcher_number(library_rank_variable) == 0;
    long launcher = reports ? pss_kib(getppid()) : 0;
    library_allreduce(&own, &total, 1);
    library_max(&began);
    library_max(&ended);
    if (ranks != (float)launcher_number(library_ranks_variable))
        errx(EXIT_FAILURE, "the all-reduce counted %g ranks", ranks);
    if (reports)
        printf("first_call %.6f %.6f %.1f %ld\n", began, ended, total / ranks, launcher);
    library_finish();
    return EXIT_SUCCESS;
}
