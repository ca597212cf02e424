/* Which launcher is the innermost. Variables alone cannot tell, since each launcher passes on those
 * of the ones around it. But /proc has the environment that each ancestor began with, and the
 * innermost launcher's variables are the first to be missing on the way up. */
#include "launchers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_ANCESTORS 64
#define NAME_BYTES 64
#define LINE_BYTES 128

typedef struct process {
    char name[NAME_BYTES];
    pid_t parent;
} process_t;

static FILE *open_file(pid_t pid, const char *name)
{
    char path[NAME_BYTES];
    snprintf(path, sizeof(path), "/proc/%d/%s", (int)pid, name);
    return fopen(path, "re");
}

/* Leaves `line` as it is if the file cannot be read. */
static void read_beginning(pid_t pid, const char *name, char line[LINE_BYTES])
{
    FILE *file = open_file(pid, name);
    if (!file)
        return;
    line[fread(line, 1, LINE_BYTES - 1, file)] = '\0';
    fclose(file);
}

/* The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything. */
static process_t describe(pid_t pid)
{
    process_t process = {0};
    char line[LINE_BYTES] = "";
    read_beginning(pid, "stat", line);
    const char *begin = strchr(line, '('), *end = strrchr(line, ')');
    if (begin && end > begin && strlen(end) > strlen(") S ")) {
        snprintf(process.name, sizeof(process.name), "%.*s", (int)(end - begin - 1), begin + 1);
        process.parent = (pid_t)strtol(end + strlen(") S "), NULL, 10);
    }
    return process;
}

static bool has_entry(FILE *environment, const char *name, const char *value)
{
    char *entry = NULL;
    size_t capacity = 0, length = strlen(name);
    bool found = false;
    rewind(environment);
    while (!found && getdelim(&entry, &capacity, '\0', environment) > 0)
        found = strncmp(entry, name, length) == 0 && entry[length] == '=' &&
                strcmp(entry + length + 1, value) == 0;
    free(entry);
    return found;
}

static bool has_our_values(FILE *environment, const launcher_t *launcher)
{
    for (span_t rest = span_of(launcher->variables), word; span_next(&rest, " ", &word);) {
        char name[NAME_BYTES];
        snprintf(name, sizeof(name), "%.*s", SPAN_ARGS(word));
        const char *value = secure_getenv(name);
        if (value && !has_entry(environment, name, value))
            return false;
    }
    return true;
}

/* Those of the set that the process was not started by. One of another user may be any. */
static unsigned missing_from(pid_t pid, unsigned set)
{
    FILE *environment = open_file(pid, "environ");
    if (!environment)
        return set;
    for (launcher_id_t id = LAUNCHER_TORCHRUN; id < LAUNCHER_COUNT; id++)
        if ((set & LAUNCHER_BIT(id)) && has_our_values(environment, &launchers[id]))
            set &= ~LAUNCHER_BIT(id);
    fclose(environment);
    return set;
}

/* A daemon that starts ranks on another host gives them every launcher's variables at once. */
static unsigned narrow_by_name(const char *name, unsigned set)
{
    for (launcher_id_t id = LAUNCHER_TORCHRUN; id < LAUNCHER_COUNT; id++)
        for (span_t rest = span_of(launchers[id].programs), word; span_next(&rest, " ", &word);)
            if ((set & LAUNCHER_BIT(id)) && strncmp(name, word.at, word.length) == 0)
                return LAUNCHER_BIT(id);
    return set;
}

unsigned nesting_innermost(unsigned present)
{
    bool several = present & (present - 1);
    pid_t pid = getppid();
    for (int steps = 0; several && pid > 0 && steps < MAX_ANCESTORS; steps++) {
        process_t process = describe(pid);
        unsigned missing = missing_from(pid, present);
        if (missing)
            return narrow_by_name(process.name, missing);
        pid = process.parent;
    }
    return present;
}

/* The daemon's title is "slurmstepd: [JOB.STEP]". */
bool nesting_is_batch_script(void)
{
    pid_t pid = getppid();
    for (int steps = 0; pid > 0 && steps < MAX_ANCESTORS; steps++) {
        char title[LINE_BYTES] = "";
        read_beginning(pid, "cmdline", title);
        if (span_starts(span_of(title), "slurmstepd"))
            return strstr(title, ".batch") != NULL;
        pid = describe(pid).parent;
    }
    return false;
}
