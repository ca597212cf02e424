/* NVRTC and hipRTC. The image is the source, behind a mark. */
#include "engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_MEMORY 1
#define COMPILATION_FAILED 6

typedef struct program {
    char *image;
    const char *log;
} program_t;

int fake_create(void **program, const char *source, const char *name, int header_count,
                const char **headers, const char **header_names)
{
    (void)name, (void)header_count, (void)headers, (void)header_names;
    program_t *made = calloc(1, sizeof *made);
    if (!made || asprintf(&made->image, IMAGE_MAGIC "%s", source) < 0) {
        free(made);
        return NO_MEMORY;
    }
    made->log = "";
    *program = made;
    return 0;
}

int fake_destroy(void **program)
{
    free(((program_t *)*program)->image);
    free(*program);
    return 0;
}

static bool has_option(int count, const char **options, const char *wanted)
{
    for (int i = 0; i < count; i++)
        if (strcmp(options[i], wanted) == 0)
            return true;
    return false;
}

/* A real compiler would take fused arithmetic in silence, and give other bits than the host. */
int fake_compile(void *program, int count, const char **options)
{
    program_t *self = program;
    if (!has_option(count, options,
                    FAKE_HIP ? "--offload-arch=" HIP_ARCHITECTURE : "--gpu-architecture=sm_90"))
        self->log = "the architecture is not the device's";
    else if (!has_option(count, options, FAKE_HIP ? "-ffp-contract=off" : "--fmad=false"))
        self->log = "multiplications would be fused";
    else if (strstr(self->image, "\n#error"))
        self->log = "error: #error directive";
    return *self->log ? COMPILATION_FAILED : 0;
}

int fake_log_bytes(void *program, size_t *bytes)
{
    *bytes = strlen(((program_t *)program)->log) + 1;
    return 0;
}

int fake_log(void *program, char *text)
{
    const char *log = ((program_t *)program)->log;
    memcpy(text, log, strlen(log) + 1);
    return 0;
}

int fake_image_bytes(void *program, size_t *bytes)
{
    *bytes = strlen(((program_t *)program)->image) + 1;
    return 0;
}

int fake_image(void *program, char *image)
{
    const char *text = ((program_t *)program)->image;
    memcpy(image, text, strlen(text) + 1);
    return 0;
}
