/* Modules and launches. A kernel NAME is the function fake_kernel_NAME of a shared object in
 * KERNEL_FOLDER, made from the same source for the host. */
#include "engine.h"

#include <dlfcn.h>
#include <elf.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MAX_THREADS 1024
#define MAX_ARGUMENT_BYTES 4096
#define LAUNCH_END (FAKE_HIP ? (void *)3 : NULL)
/* A smaller word of an argument is taken for a number: ASan's shadow is mapped below this. */
#define LOWEST_ADDRESS ((uintptr_t)1 << 45)

typedef struct function {
    struct function *next;
    context_t *context;
    void (*run)(void *argument, unsigned blocks, unsigned threads);
    char name[128];
} function_t;

typedef struct module {
    context_t *context;
    function_t *functions;
    size_t bytes;
    char image[];
} module_t;

static int measure_image(const char *image, size_t *bytes)
{
    if (strncmp(image, ELFMAG, SELFMAG) == 0) {
        const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
        *bytes = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
        return 0;
    }
    *bytes = strlen(image) + 1;
    if (strncmp(image, IMAGE_MAGIC, strlen(IMAGE_MAGIC)) == 0)
        return 0;
    if (FAKE_HIP || !strstr(image, ".version"))
        return CODE_INVALID_IMAGE;
    return switched_off("FAKE_GPU_PTX") ? CUDA_PTX_TOO_NEW : 0;
}

int fake_module_load(void **module, const void *image)
{
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    size_t bytes;
    int code = measure_image(image, &bytes);
    if (code)
        return call_end(code);
    wait_for_device();
    module_t *made = *module = zeroed(sizeof *made + bytes);
    made->context = current_context();
    made->bytes = bytes;
    memcpy(made->image, image, bytes);
    engine.counts.modules++;
    return call_end(0);
}

int fake_module_unload(void *module)
{
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    wait_for_device();
    for (function_t *function = ((module_t *)module)->functions, *next; function; function = next) {
        next = function->next;
        free(function);
    }
    free(module);
    engine.counts.modules--;
    return call_end(0);
}

static void *find_on_host(const char *name)
{
    char symbol[160];
    snprintf(symbol, sizeof symbol, "fake_kernel_%s", name);
    glob_t files = {0};
    glob(KERNEL_FOLDER "/*.so", 0, NULL, &files);
    void *found = NULL;
    for (size_t i = 0; i < files.gl_pathc && !found; i++) {
        void *library = dlopen(files.gl_pathv[i], RTLD_LAZY);
        found = library ? dlsym(library, symbol) : NULL;
    }
    globfree(&files);
    if (!found)
        violation("nothing in %s defines %s", KERNEL_FOLDER, symbol);
    return found;
}

int fake_module_function(void **function, void *module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    module_t *self = module;
    function_t *found = self->functions;
    while (found && strcmp(found->name, name) != 0)
        found = found->next;
    if (!found) {
        if (!memmem(self->image, self->bytes, name, strlen(name)))
            return call_end(CODE_NOT_FOUND);
        found = zeroed(sizeof *found);
        *found = (function_t){self->functions, self->context, find_on_host(name)};
        snprintf(found->name, sizeof found->name, "%s", name);
        self->functions = found;
    }
    *function = found;
    return call_end(0);
}

int fake_function_attribute(int *value, int attribute, void *function)
{
    ENTER(NEEDS_CONTEXT);
    *value = MAX_THREADS;
    return call_end(function && attribute == FUNCTION_MAX_THREADS ? 0 : CODE_INVALID_VALUE);
}

static bool is_mapped(char *address)
{
    return (uintptr_t)address >= LOWEST_ADDRESS &&
           madvise(address - (uintptr_t)address % PAGE, PAGE, MADV_NORMAL) == 0;
}

static char *translate(const function_t *function, char *word)
{
    const region_t *region = region_find(word);
    if (!region && in_arena(word))
        region = region_find(word - 1);
    if (!region) {
        if (in_arena(word) || is_mapped(word))
            violation("%s is given %p, which is neither device nor pinned memory", function->name,
                      (void *)word);
        return word;
    }
    uintptr_t offset = (uintptr_t)word - (uintptr_t)region->there;
    bool is_shared = region_is_host(region) || region->kind == KIND_MANAGED;
    if (offset > region->bytes || !region->accessible ||
        (!is_shared && region->context->device != function->context->device))
        violation("%s is given %p, which is not mapped for its device", function->name,
                  (void *)word);
    return region->inner + offset;
}

static void run_kernel(entry_t *entry)
{
    entry->kernel(entry->to, entry->blocks, entry->threads);
    free(entry->to);
}

/* The argument must come as one buffer, since the fake cannot know the kernel's parameters. */
int fake_launch(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                void *stream, void **parameters, void **extra)
{
    ENTER(NEEDS_CONTEXT);
    if (parameters || !extra || extra[0] != (void *)LAUNCH_BUFFER ||
        extra[2] != (void *)LAUNCH_BUFFER_SIZE || extra[4] != LAUNCH_END ||
        blocks_y * blocks_z * threads_y * threads_z != 1 || shared_bytes)
        violation("a launch has a form that is not modelled");
    const function_t *self = function;
    stream_t *found = stream_find(stream);
    if (!found || stream_context(found) != self->context)
        return call_end(CODE_INVALID_HANDLE);
    size_t bytes = *(size_t *)extra[3];
    if (!blocks_x || blocks_x > INT32_MAX || !threads_x || threads_x > MAX_THREADS ||
        bytes > MAX_ARGUMENT_BYTES)
        return call_end(CODE_INVALID_VALUE);
    if (stream_is_capturing(found))
        return call_end(0);
    char **words = memcpy(zeroed(bytes + 1), extra[1], bytes);
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = translate(self, words[i]);
    engine.counts.launches += !is_program();
    return call_end(stream_push(found, &(entry_t){.run = run_kernel,
                                                  .kernel = self->run,
                                                  .to = words,
                                                  .blocks = blocks_x,
                                                  .threads = threads_x}));
}
