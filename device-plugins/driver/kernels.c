/* Loads kernels, and compiles them first if need be. */
#include "vendor.h"

#include <dlfcn.h>
#include <stdlib.h>

#define MAX_OPTIONS 8

/* One job's use of a loaded module. The jobs of a process share the handle, since loading it again
 * would wait for any stream that another holds. */
typedef struct module {
    struct module *next;
    const device_t *device;
    const weft_device_code_t *code;
    void *handle;
} module_t;

static pthread_mutex_t modules_lock = PTHREAD_MUTEX_INITIALIZER; /* never over a driver's call */
static module_t *modules;

static weft_status_t report_log(const driver_t *driver, const compiler_calls_t *compiler,
                                void *program, int code)
{
    size_t bytes = 0;
    compiler->log_bytes(program, &bytes);
    char *log = calloc(1, bytes + 1);
    if (log && bytes)
        compiler->log(program, log);
    weft_status_t status = driver->host->fail(WEFT_ERR_SYSTEM,
                                              "%s cannot compile the kernels (error %d); it must "
                                              "be a release that knows this GPU: %.400s",
                                              vendor.compiler_title, code, log ? log : "");
    free(log);
    return status;
}

static weft_status_t compile_with(void *library, const device_t *device, const char *source,
                                  void **handle)
{
    driver_t *driver = device->driver;
    compiler_calls_t compiler;
    const char *missing = library_bind(library, vendor.compiler_names, &compiler);
    if (missing)
        return driver->host->fail(WEFT_ERR_UNSUPPORTED, "%s lacks %s; install a newer one",
                                  vendor.compiler_title, missing);
    char target[320];
    weft_status_t status = vendor_target(device, target, sizeof(target));
    if (status != WEFT_OK)
        return status;
    const char *options[MAX_OPTIONS] = {target};
    int count = 1;
    for (const char *const *option = vendor.compiler_options; *option; option++)
        options[count++] = *option;

    void *program;
    int code = compiler.create(&program, source, "weft.cu", 0, NULL, NULL);
    if (code)
        return driver->host->fail(WEFT_ERR_SYSTEM, "%s failed with error %d; install %s again",
                                  vendor.compiler_names[0], code, vendor.compiler_title);
    size_t bytes;
    char *image = NULL;
    if ((code = compiler.compile(program, count, options)) ||
        (code = compiler.image_bytes(program, &bytes)))
        status = report_log(driver, &compiler, program, code);
    else if (!(image = malloc(bytes)) || compiler.image(program, image))
        status = driver->host->fail(WEFT_ERR_NO_MEMORY, "there is no memory for compiled kernels");
    else
        status = CALL(driver, "install a compiler that is no newer than the driver", module_load,
                      handle, image);
    free(image);
    compiler.destroy(&program);
    return status;
}

/* A compiler may be too old for the GPU or too new for the driver, so each is tried, starting with
 * the program's own. */
static weft_status_t compile(const device_t *device, const char *source, void **handle)
{
    void *library = device->driver->library; /* which has the compiler in ROCm 5 */
    if (!dlsym(library, vendor.compiler_names[0]))
        library = library_find(vendor.compiler_prefix);
    bool found = library;
    weft_status_t status =
        found ? compile_with(library, device, source, handle) : WEFT_ERR_UNSUPPORTED;
    for (const char *const *name = vendor.compilers; status != WEFT_OK && *name; name++) {
        void *other = dlopen(*name, RTLD_LAZY);
        if (other && other != library) {
            found = true;
            status = compile_with(other, device, source, handle);
        }
    }
    if (found)
        return status;
    return device->driver->host->fail(
        WEFT_ERR_UNSUPPORTED,
        "the kernels must be compiled for this GPU, but %s (%s) cannot be loaded; install it, or "
        "name its folder in LD_LIBRARY_PATH",
        vendor.compiler_title, vendor.compiler_prefix);
}

static weft_status_t load(const device_t *device, const weft_device_code_t *code, void **handle)
{
    driver_t *driver = device->driver;
    if (vendor.takes_ptx && code->ptx) {
        int refusal = driver->calls.module_load(handle, code->ptx);
        if (!refusal || refusal == CODE_NO_MEMORY || code_is_fatal(refusal))
            return driver_check(driver, refusal, CALL_NAME(module_load), NULL);
        driver->host->log(driver->job, WEFT_LOG_INFO,
                          "the driver refuses the kernels' PTX (%s), so they are compiled",
                          vendor_error_text(driver, refusal));
    }
    return compile(device, code->source, handle);
}

/* The lock is held. Prefers the device's own to another job's. */
static const module_t *look_up(const device_t *device, const weft_device_code_t *code)
{
    const module_t *found = NULL;
    for (const module_t *module = modules; module; module = module->next)
        if (module->code == code && module->device->view.index == device->view.index &&
            module->device->context == device->context && (!found || module->device == device))
            found = module;
    return found;
}

static weft_status_t find_module(const device_t *device, const weft_device_code_t *code,
                                 void **handle)
{
    module_t *module = malloc(sizeof(*module));
    if (!module)
        return device->driver->host->fail(WEFT_ERR_NO_MEMORY, "there is no memory for a module");
    weft_status_t status = WEFT_OK;
    pthread_mutex_lock(&modules_lock);
    const module_t *known = look_up(device, code);
    if (known) {
        *handle = known->handle;
    } else {
        pthread_mutex_unlock(&modules_lock);
        status = load(device, code, handle);
        pthread_mutex_lock(&modules_lock);
    }
    if (status == WEFT_OK && (!known || known->device != device)) {
        *module = (module_t){modules, device, code, *handle};
        modules = module;
    } else {
        free(module);
    }
    pthread_mutex_unlock(&modules_lock);
    return status;
}

weft_status_t kernel_load(const weft_device_t *device, const weft_device_code_t *code,
                          const char *name, void **kernel)
{
    visit_t visit;
    weft_status_t status = visit_begin(device, &visit);
    if (status != WEFT_OK)
        return status;
    void *module = NULL;
    status = find_module(visit.device, code, &module);
    if (status == WEFT_OK)
        status = CALL(visit.driver, "the code must define the kernel as extern \"C\"",
                      module_function, kernel, module, name);
    /* This ends lazy loading, which in the first launch could wait for a held stream. */
    int threads;
    if (status == WEFT_OK)
        status =
            CALL(visit.driver, NULL, function_attribute, &threads, FUNCTION_MAX_THREADS, *kernel);
    return visit_end(&visit, status);
}

/* Takes one of the device's off the list, or gives NULL. */
static module_t *withdraw(const device_t *device, bool *shared)
{
    pthread_mutex_lock(&modules_lock);
    module_t **link = &modules;
    while (*link && (*link)->device != device)
        link = &(*link)->next;
    module_t *module = *link;
    *shared = false;
    if (module) {
        *link = module->next;
        for (const module_t *other = modules; other; other = other->next)
            *shared |= other->handle == module->handle;
    }
    pthread_mutex_unlock(&modules_lock);
    return module;
}

void kernels_unload(device_t *device)
{
    bool shared;
    for (module_t *module; (module = withdraw(device, &shared)); free(module)) {
        visit_t visit;
        if (!shared && visit_begin(&device->view, &visit) == WEFT_OK) {
            device->driver->calls.module_unload(module->handle);
            visit_end(&visit, WEFT_OK);
        }
    }
}
