#include "samples.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

const char *samples_copy(const char *from, const char *folder, const char *file)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", folder, file);
    mkdir(folder, 0700);
    struct stat source;
    int in = open(from, O_RDONLY | O_CLOEXEC);
    int out = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    if (in < 0 || out < 0 || fstat(in, &source) != 0 ||
        sendfile(out, in, NULL, (size_t)source.st_size) != source.st_size)
        err(1, "cannot copy %s to %s", from, path);
    close(in);
    close(out);
    return path;
}

void samples_install(const char *folder, const char *plugins)
{
    char plugin[64], file[96];
    for (int used; sscanf(plugins, "%63s%n", plugin, &used) == 1; plugins += used) {
        snprintf(file, sizeof(file), "weft-%s.so", plugin);
        samples_copy(SAMPLE_PLUGIN, folder, file);
    }
}
