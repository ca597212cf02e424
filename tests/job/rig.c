#include "rig.h"

#include "base/text.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

weft_status_t rig_status;

static job_t jobs[128];
static size_t job_count;
static char folder[PATH_MAX];
static char printed[1 << 16];
static int real_stderr;

int rig_set_up(void **state)
{
    (void)state;
    snprintf(folder, sizeof(folder), P_tmpdir "/weft-job-XXXXXX");
    clearenv();
    return !mkdtemp(folder) || chdir(folder) || setenv("WEFT_PLUGIN_PATH", folder, 1);
}

static int remove_one(const char *path, const struct stat *about, int type, struct FTW *walk)
{
    (void)about, (void)type, (void)walk;
    return remove(path);
}

int rig_tear_down(void **state)
{
    (void)state;
    rig_listen();
    while (job_count)
        job_close(&jobs[--job_count]);
    rig_stop_listening();
    return nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void rig_listen(void)
{
    int collector = memfd_create("stderr", MFD_CLOEXEC);
    real_stderr = dup(STDERR_FILENO);
    assert_int_equal(dup2(collector, STDERR_FILENO), STDERR_FILENO);
    close(collector);
}

void rig_stop_listening(void)
{
    ssize_t length = pread(STDERR_FILENO, printed, sizeof(printed) - 1, 0);
    printed[length > 0 ? length : 0] = '\0';
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
}

const char *rig_printed(void)
{
    return printed;
}

int rig_printed_lines(void)
{
    int lines = 0;
    for (const char *at = printed; *at; at++)
        lines += *at == '\n';
    return lines;
}

job_t *rig_open(const weft_config_t *config)
{
    assert_true(job_count < COUNT(jobs));
    job_t *job = &jobs[job_count++];
    rig_listen();
    rig_status = job_open(job, config);
    rig_stop_listening();
    return job;
}

job_t *rig_opened(job_t *job)
{
    if (rig_status != WEFT_OK)
        fail_msg("job_open failed: %s", weft_last_error());
    return job;
}

const char *rig_names(const plugin_list_t *list)
{
    static char names[256];
    names[0] = '\0';
    for (int i = 0; i < list->count; i++)
        text_append(names, sizeof(names), ",", "%s", list->at[i]->info.name);
    return names;
}

void rig_check_parts(const char *text, const char *const *parts, const char *file, int line)
{
    for (; *parts; parts++)
        if (!strstr(text, *parts))
            fail_msg("%s:%d: \"%s\" is not in \"%s\"", file, line, *parts, text);
}
