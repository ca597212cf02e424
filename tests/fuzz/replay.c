/* Stands in for libFuzzer in ordinary builds: runs a fuzzer on each file of a corpus folder. */
#include "fuzz.h"

#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void replay(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rbe");
    if (!file || fstat(fileno(file), &status) != 0)
        err(1, "%s", path);

    /* Exactly as long as the input, so that a sanitizer sees a read past its end. */
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size ? size : 1);
    if (!data || fread(data, 1, size, file) != size)
        err(1, "%s", path);
    fclose(file);

    fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: %s CORPUS_FOLDER", argv[0]);
    if (chdir(argv[1]) != 0)
        err(1, "%s", argv[1]);

    glob_t inputs;
    if (glob("*", 0, NULL, &inputs) != 0)
        errx(1, "%s holds no inputs", argv[1]);
    for (size_t i = 0; i < inputs.gl_pathc; i++)
        replay(inputs.gl_pathv[i]);
    globfree(&inputs);
    return 0;
}
