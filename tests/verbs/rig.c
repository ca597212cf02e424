#include "rig.h"

#include "engine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REUSED 0x5a
#define GPU_BYTES (12 * MIB)
#define GPU_OFFSET (3 * 4096 + 256) /* of the allocation, in its DMA-BUF */

rig_t rig;
static message_t messages[2 * RIG_MESSAGES];
static size_t message_count;
static int gpu_fd;
static uint8_t *gpu_pages; /* the allocation, where it can be touched */
static size_t gpu_used;

static void note_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    (void)job, (void)format;
    rig.warnings += level == WEFT_LOG_WARN;
}

static weft_status_t fail(weft_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rig.error, sizeof rig.error, format, arguments);
    va_end(arguments);
    return status;
}

static const weft_value_t *setting(const weft_job_t *job, const char *name)
{
    static const weft_value_t others = {.number = 2, .seconds = 30};
    (void)job;
    for (int i = 0; i < VERBS_SETTING_COUNT; i++)
        if (!strcmp(name, verbs_settings[i].name))
            return &rig.settings[i];
    return &others;
}

static bool allocation_find(const weft_job_t *job, const void *address, size_t bytes,
                            weft_allocation_t *allocation)
{
    (void)job;
    size_t offset = (uintptr_t)address - (uintptr_t)rig.allocation.base;
    if (offset >= rig.allocation.bytes || bytes > rig.allocation.bytes - offset)
        return false;
    *allocation = rig.allocation;
    return true;
}

static void *pin(const void *address, size_t bytes, bool *is_device)
{
    *is_device = allocation_find(NULL, address, bytes, &(weft_allocation_t){0});
    return *is_device ? gpu_pages + ((uintptr_t)address - (uintptr_t)rig.allocation.base)
                      : (void *)address;
}

static void *touchable(const void *address)
{
    return pin(address, 1, &(bool){0});
}

static const weft_device_t *home(const weft_job_t *job)
{
    (void)job;
    return NULL;
}

static weft_registration_t register_with(const weft_job_t *job, const weft_allocation_t *allocation,
                                         weft_registrar_t *registrar, void *context)
{
    (void)job;
    CHECK_EQUAL(allocation->id, rig.allocation.id);
    int fd = rig.way == WEFT_REGISTRATION_DMABUF ? dup(gpu_fd) : -1;
    bool registered = rig.way && registrar(context, rig.way, fd, GPU_OFFSET);
    CHECK(fd < 0 || !close(fd));
    return registered ? rig.way : WEFT_REGISTRATION_NONE;
}

static weft_status_t copy(const weft_job_t *job, void *to, const void *from, size_t bytes)
{
    (void)job;
    if (rig.gpu_is_broken)
        return WEFT_ERR_SYSTEM;
    rig.gpu_copies++;
    memcpy(touchable(to), touchable(from), bytes);
    return WEFT_OK;
}

static void make_gpu(void)
{
    size_t bytes = GPU_OFFSET + GPU_BYTES;
    gpu_fd = memfd_create("gpu", MFD_CLOEXEC);
    CHECK(gpu_fd >= 0 && !ftruncate(gpu_fd, (off_t)bytes));
    uint8_t *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, gpu_fd, 0);
    uint8_t *base = mmap(NULL, bytes, PROT_NONE, MAP_SHARED, gpu_fd, 0);
    CHECK(pages != MAP_FAILED && base != MAP_FAILED);
    gpu_pages = pages + GPU_OFFSET;
    gpu_nic.pin = pin;
    rig.gpu = (weft_device_t){sizeof rig.gpu, .pci_address = "0000:05:00.0"};
    rig.allocation = (weft_allocation_t){sizeof rig.allocation, 1,
                                         base + GPU_OFFSET,     GPU_BYTES,
                                         WEFT_MEMORY_CUDA,      .device = &rig.gpu};
    rig.way = WEFT_REGISTRATION_DMABUF;
}

static message_t *new_message(side_t *side, size_t bytes, uint64_t seed)
{
    CHECK(message_count < TEST_COUNT(messages));
    message_t *message = &messages[message_count++];
    *message =
        (message_t){{sizeof(weft_net_op_t), NULL, bytes, WEFT_MEMORY_HOST, 16, {seed}}, side, seed};
    if (side->on_gpu && bytes > WEFT_NET_MIN_EAGER &&
        rig.vtable->takes_device(side->endpoint, &rig.allocation)) {
        message->op.memory = rig.allocation.memory;
        message->op.buffer = (char *)rig.allocation.base + gpu_used;
        CHECK((gpu_used += bytes) <= GPU_BYTES);
    } else {
        message->op.buffer = test_malloc(bytes);
    }
    return message;
}

static uint64_t take_header(side_t *side, const void *header)
{
    uint64_t seed = *(const uint64_t *)header;
    CHECK_EQUAL(seed, side->arrived++);
    return seed;
}

static void deliver(const weft_net_link_t *link, const void *header, size_t header_bytes,
                    const void *payload, uint64_t length)
{
    side_t *side = (side_t *)link;
    CHECK_EQUAL(header_bytes, 16);
    CHECK_FILLED(payload, length, take_header(side, header));
    side->received++;
}

static weft_net_op_t *announce(const weft_net_link_t *link, const void *header, size_t header_bytes,
                               uint64_t length, uint64_t ticket)
{
    (void)header_bytes, (void)ticket;
    message_t *message = new_message((side_t *)link, length, take_header((side_t *)link, header));
    message->incoming = true;
    return &message->op;
}

static void place(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes)
{
    CHECK(offset + bytes <= op->length);
    memcpy((char *)touchable(op->buffer) + offset, data, bytes);
}

static void complete(weft_net_op_t *op)
{
    message_t *message = (message_t *)op;
    if (message->incoming)
        CHECK_FILLED(touchable(op->buffer), op->length, message->seed);
    memset(touchable(op->buffer), REUSED, op->length);
    ++*(message->incoming ? &message->side->received : &message->side->sends_ended);
}

static void broken(const weft_net_link_t *link, const char *format, ...)
{
    side_t *side = (side_t *)link;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(side->broken, sizeof side->broken, format, arguments);
    va_end(arguments);
}

static void reoffer(const weft_net_link_t *link, const void *handle, size_t handle_bytes)
{
    side_t *side = (side_t *)link;
    memcpy(side->handle, handle, side->handle_bytes = handle_bytes);
}

static const weft_net_host_t net_host = {sizeof net_host, deliver, announce, place,
                                         complete,        broken,  reoffer};
static const weft_device_host_t device_host = {sizeof device_host, .home = home,
                                               .register_with = register_with, .copy = copy};
static const weft_host_t host = {sizeof host,
                                 note_log,
                                 fail,
                                 setting,
                                 .allocation_find = allocation_find,
                                 .net = &net_host,
                                 .device = &device_host};
static const weft_job_t job = {sizeof job, .ranks = 2};

void rig_set_gdr_level(const char *choice)
{
    char choices[128], *rest = choices;
    snprintf(choices, sizeof choices, "%s", verbs_settings[VERBS_GDR_LEVEL].choices);
    int64_t *index = &rig.settings[VERBS_GDR_LEVEL].number;
    for (*index = 0; strcmp(strsep(&rest, ","), choice) != 0; ++*index)
        CHECK(rest);
}

void rig_begin(const char *nics)
{
    fabric_require();
    for (int i = 0; i < VERBS_SETTING_COUNT; i++)
        rig.settings[i] = (weft_value_t){sizeof(weft_value_t), nics, verbs_settings[i].name,
                                         strtol(verbs_settings[i].default_value, NULL, 10)};
    rig.settings[VERBS_ZERO_COPY].number = 32 * KIB;
    rig_set_gdr_level("sys");
    make_gpu();
    weft_probe_t probe = {sizeof probe, .named = true};
    CHECK_THAT(weft_engine_probe(&host, &job, &probe) == WEFT_OK, "%s", rig.error);
    rig.vtable = probe.vtable;
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(rig.vtable->open(&host, &job, &rig.sides[i].net), WEFT_OK);
}

static void close_endpoints(void)
{
    for (side_t *side = rig.sides; side < rig.sides + 2; side++)
        if (side->endpoint)
            rig.vtable->endpoint_close(side->endpoint);
    while (message_count)
        if (messages[--message_count].op.memory == WEFT_MEMORY_HOST)
            free(messages[message_count].op.buffer);
    gpu_used = 0;
}

void rig_open(void)
{
    close_endpoints();
    for (int i = 0; i < 2; i++) {
        side_t *side = &rig.sides[i];
        *side = (side_t){{sizeof side->link, 1 - i, .same_host = true, .leads = !i}, side->net};
        CHECK_THAT(rig.vtable->endpoint_open(side->net, &side->link, (void **)&side->endpoint,
                                             side->handle, &side->handle_bytes) == WEFT_OK,
                   "%s", rig.error);
    }
}

void rig_connect(void)
{
    rig_open();
    weft_status_t statuses[] = {WEFT_PENDING, WEFT_PENDING};
    for (; statuses[0] || statuses[1]; rig_step()) {
        for (int i = 0; i < 2; i++) {
            const side_t *other = &rig.sides[1 - i];
            if (statuses[i] == WEFT_PENDING)
                statuses[i] = rig.vtable->endpoint_connect(rig.sides[i].endpoint, other->handle,
                                                           other->handle_bytes);
            CHECK_THAT(statuses[i] >= 0, "%s", rig.error);
        }
    }
    /* Connecting does not wait long for every lane. */
    for (const side_t *side = rig.sides; side < rig.sides + 2; side++)
        while (side->endpoint->live != (1U << side->endpoint->lane_count) - 1)
            rig_step();
}

void rig_end(void)
{
    close_endpoints();
    for (int i = 0; i < 2; i++)
        rig.vtable->close(rig.sides[i].net);
    CHECK_EQUAL(gpu_nic.registered, 0);
}

void rig_step(void)
{
    for (int i = 0; i < 2; i++)
        rig.vtable->progress(rig.sides[i].net);
}

void rig_send(side_t *side, size_t bytes)
{
    message_t *message = new_message(side, bytes, side->sent++);
    test_fill(touchable(message->op.buffer), bytes, message->seed);
    weft_status_t status = rig.vtable->send(side->endpoint, &message->op);
    CHECK_THAT(status >= 0, "%s", rig.error);
    if (status == WEFT_OK)
        complete(&message->op);
}

static bool has_settled(const side_t *side, const side_t *other)
{
    CHECK_THAT(!side->broken[0], "%s", side->broken);
    return side->received == other->sent && side->endpoint->stopped == side->endpoint->settled &&
           rig.vtable->flush(side->endpoint) == WEFT_OK && side->sends_ended == side->sent;
}

void rig_settle(void)
{
    for (int settled = 0; settled < 2; rig_step()) {
        settled = 0;
        for (int i = 0; i < 2; i++)
            settled += has_settled(&rig.sides[i], &rig.sides[1 - i]);
    }
    for (const message_t *message = messages; message < messages + message_count; message++) {
        const uint8_t *bytes = touchable(message->op.buffer);
        size_t length = message->op.length;
        CHECK_THAT(!length || (bytes[0] == REUSED && !memcmp(bytes, bytes + 1, length - 1)),
                   "a buffer was written after its operation had ended");
    }
}

void rig_await_breakage(const side_t *side, const char *words)
{
    while (!side->broken[0])
        rig_step();
    CHECK_CONTAINS(side->broken, words);
}

void rig_lose_lanes(uint64_t seed, bool with_gpus)
{
    static const size_t sizes[] = {0, 8, 8, 150, 3000, EAGER_BYTES + 1, 20000, 40000, 400000};
    uint64_t state = seed;
    test_context("seed %ju", (uintmax_t)seed);
    rig.settings[VERBS_NICS].number = 3;
    rig.settings[VERBS_QUEUE_PAIRS].number = (int64_t)(1 + seed % 2);
    rig_connect();
    near->on_gpu = with_gpus && seed % 3 != 0;
    far->on_gpu = with_gpus && seed % 3 != 2;
    uint32_t per_path = near->endpoint->lanes_per_path, count = near->endpoint->lane_count;
    uint32_t spared = (uint32_t)(2 - test_random(&state) % 5 / 2);
    for (int i = 0; i < 48; i++) {
        uint64_t size = test_random(&state) % (i % 8 ? 5 : TEST_COUNT(sizes));
        rig_send(test_random(&state) % 4 ? near : far, sizes[i % 16 ? size : 8]);
        for (uint64_t steps = test_random(&state) % 6; steps > 2; steps--)
            rig_step();
        uint32_t victim = (uint32_t)(test_random(&state) % count);
        if (victim / per_path != spared && (test_random(&state) % 10 == 0 || i == 33))
            failover_stop(&rig.sides[test_random(&state) % 2].endpoint->lanes[victim], "cut");
    }
    rig_settle();
    CHECK_EQUAL(near->endpoint->live, far->endpoint->live);
}
