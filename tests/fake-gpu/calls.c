/* What every call goes through, the devices, and the tests' own entrances. */
#include "engine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

engine_t engine = {.lock = PTHREAD_MUTEX_INITIALIZER, .progress = PTHREAD_COND_INITIALIZER};

static _Thread_local bool acting_as_program;

void violation(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "fake GPU: %s\n", text);
    abort();
}

void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        violation("out of memory");
    return memory;
}

bool is_program(void)
{
    return acting_as_program;
}

bool has_fault(test_gpu_fault_t fault)
{
    return engine.fault == fault && !acting_as_program;
}

bool switched_off(const char *variable)
{
    const char *value = getenv(variable);
    return value && strcmp(value, "0") == 0;
}

bool is_device_index(int index)
{
    return index >= 0 && index < DEVICES;
}

const char *error_text(int code)
{
    switch (code) {
    case CODE_INVALID_VALUE:
        return "invalid argument";
    case CODE_NO_MEMORY:
        return "out of memory";
    case CODE_NO_DEVICE:
        return "no device is detected";
    case CODE_NOT_FOUND:
        return "named symbol not found";
    case CODE_ILLEGAL_ADDRESS:
        return "an illegal memory access was encountered";
    default:
        return "the fake driver refuses";
    }
}

static void note_fork(void)
{
    engine.forked = true;
    engine.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static int start(void)
{
    if (switched_off("FAKE_GPU_PRESENT"))
        return CODE_NO_DEVICE;
    if (!engine.started) {
        arena_create();
        for (int i = 0; i < DEVICES; i++)
            engine.primary[i].device = i;
        pthread_atfork(NULL, NULL, note_fork);
        engine.started = true;
    }
    return engine.forked ? CODE_NOT_STARTED : 0;
}

int call_begin(unsigned needs)
{
    pthread_mutex_lock(&engine.lock);
    /* Any call starts HIP. */
    int code = FAKE_HIP ? start() : engine.started && !engine.forked ? 0 : CODE_NOT_STARTED;
    if (code)
        return code;
    if (needs & NEEDS_CONTEXT && !current_context())
        return CODE_INVALID_CONTEXT;
    if (needs && has_fault(TEST_GPU_BROKEN)) {
        const char *chosen = getenv("FAKE_GPU_BROKEN_CODE");
        return chosen ? (int)strtol(chosen, NULL, 10) : CODE_ILLEGAL_ADDRESS;
    }
    return needs & UNSAFE_IN_CAPTURE && break_captures() ? CODE_CAPTURE_FORBIDS : 0;
}

int call_end(int code)
{
    pthread_mutex_unlock(&engine.lock);
    note_result(code);
    return code;
}

int fake_init(unsigned flags)
{
    pthread_mutex_lock(&engine.lock);
    return call_end(flags ? CODE_INVALID_VALUE : start());
}

int fake_device_count(int *count)
{
    ENTER(0);
    *count = DEVICES;
    return call_end(0);
}

int fake_device_name(char *name, int room, int device)
{
    ENTER(0);
    snprintf(name, (size_t)room, "Fake %s GPU", FAKE_HIP ? "HIP" : "CUDA");
    return call_end(is_device_index(device) ? 0 : CODE_INVALID_DEVICE);
}

int fake_device_pci_address(char *text, int room, int device)
{
    ENTER(0);
    snprintf(text, (size_t)room, FAKE_HIP ? "0000:%02x:00.0" : "0000:%02X:00.0",
             0x3b + 0x20 * device);
    return call_end(is_device_index(device) ? 0 : CODE_INVALID_DEVICE);
}

void fake_gpu_act_as_program(bool on)
{
    acting_as_program = on;
}

test_gpu_counts_t fake_gpu_counts(void)
{
    pthread_mutex_lock(&engine.lock);
    test_gpu_counts_t counts = engine.counts;
    pthread_mutex_unlock(&engine.lock);
    return counts;
}

void fake_gpu_inject(test_gpu_fault_t fault)
{
    pthread_mutex_lock(&engine.lock);
    engine.fault = fault;
    pthread_cond_broadcast(&engine.progress);
    pthread_mutex_unlock(&engine.lock);
}
