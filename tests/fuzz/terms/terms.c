/* The input is another rank's terms, which a job with plugins of every kind merges and applies. */
#include "fuzz.h"
#include "job/job.h"
#include "samples.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char folder[] = P_tmpdir "/weft-fuzz-XXXXXX";

static int remove_file(const char *path, const struct stat *about, int type, struct FTW *walk)
{
    (void)about, (void)type, (void)walk;
    return remove(path);
}

static void remove_plugins(void)
{
    nftw(folder, remove_file, 2, FTW_DEPTH | FTW_PHYS);
}

static void open_job(job_t *job)
{
    static char search_path[64];
    if (!search_path[0]) {
        if (!mkdtemp(folder) || atexit(remove_plugins) != 0)
            abort();
        samples_install(folder, "net-a net-b rma-on-a coll-c coll-on-a tuner-t");
        snprintf(search_path, sizeof(search_path), "WEFT_PLUGIN_PATH=%s", folder);
    }
    const char *const settings[] = {search_path, "WEFT_LOG=none", NULL};
    if (job_open(job, &WEFT_CONFIG(.ranks = 1, .settings = settings)) != WEFT_OK)
        abort();
}

static bool differ(const terms_t *a, const terms_t *b)
{
    return a->bytes != b->bytes || memcmp(a->data, b->data, a->bytes) != 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static terms_t theirs, merged, again;
    if (size == 0 || size > TERMS_MAX_BYTES)
        return 0;
    theirs.bytes = size;
    memcpy(theirs.data, data, size);

    job_t job = {0};
    open_job(&job);
    if (terms_write(&job, &merged) != WEFT_OK)
        abort();
    bool good = terms_merge(&merged, &theirs) == WEFT_OK;
    /* What a merge gives is well formed, and merging it with itself changes nothing. */
    again = merged;
    if (terms_merge(&again, &merged) != WEFT_OK || differ(&again, &merged))
        abort();
    if (terms_apply(&job, good ? &merged : &theirs, WEFT_REACH_REMOTE) == WEFT_OK &&
        (job.nets.count == 0 || job.colls.count == 0))
        abort();
    job_close(&job);
    return 0;
}
