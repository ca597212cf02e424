/* The whole table of the rule for registering memory with a NIC. */
#include "job/registration.h"
#include "rig.h"

#include <fcntl.h>
#include <sys/mman.h>

#define OFFSET 8192

typedef struct nic {
    bool takes_dmabuf, pins;
    char tried[4];
    int fd;
} nic_t;

static bool export_fails;

static weft_status_t export(const weft_allocation_t *allocation, int *fd, uint64_t *offset)
{
    assert_true(allocation->device->exports_dmabuf);
    if (export_fails)
        return error_note(WEFT_ERR_SYSTEM, "the driver refused");
    *fd = memfd_create("dmabuf", MFD_CLOEXEC);
    *offset = OFFSET;
    return WEFT_OK;
}

static bool attempt(void *context, weft_registration_t way, int fd, uint64_t offset)
{
    nic_t *nic = context;
    nic->tried[strlen(nic->tried)] = "?DP"[way];
    if (way == WEFT_REGISTRATION_ADDRESS)
        return nic->pins;
    assert_true(fcntl(nic->fd = fd, F_GETFD) >= 0);
    assert_int_equal(offset, OFFSET);
    return nic->takes_dmabuf;
}

typedef enum kind {
    PLAIN,
    VIRTUAL,
    MANAGED,
    KINDS
} kind_t;

/* A letter for each combination of these, the last the fastest: the GPU exports DMA-BUFs; the NIC
 * takes them; the peer-memory module is loaded. D is DMA-BUF, P peer-memory, and S staging. */
static const char *const table[2][KINDS] = {
    {[PLAIN] = "SPSPSPSP", [VIRTUAL] = "SSSSSSDD", [MANAGED] = "SSSSSSSS"}, /* DMA-BUF off */
    {[PLAIN] = "SPSPSPDD", [VIRTUAL] = "SSSSSSDD", [MANAGED] = "SSSSSSSS"},
};

static const weft_device_vtable_t calls = {.dmabuf_export = export};

static void check_cell(const job_t *job, kind_t kind, int cell, char wanted)
{
    weft_device_t device = {
        .calls = &calls, .exports_dmabuf = cell & 4, .has_peer_memory = cell & 1};
    weft_allocation_t allocation = {
        .is_virtual = kind == VIRTUAL, .is_unpinnable = kind == MANAGED, .device = &device};
    nic_t nic = {cell & 2, true, .fd = -1};
    assert_int_equal("SDP"[registration_make(&job->view, &allocation, attempt, &nic)], wanted);
    assert_true(wanted == 'P' || !strchr(nic.tried, 'P'));
    assert_true(fcntl(nic.fd, F_GETFD) < 0);

    weft_net_nic_t near = {.takes_device = true, .takes_dmabuf = cell & 2};
    assert_string_equal(registration_forecast(job, &allocation, &near), wanted == 'D' ? "dma-buf"
                                                                        : wanted == 'P'
                                                                            ? "peer-memory"
                                                                            : "staging");
    near.takes_device = false;
    assert_string_equal(registration_forecast(job, &allocation, &near), "staging");
}

static void check_table(const job_t *job, bool dmabuf_on)
{
    rig_listen();
    for (kind_t kind = 0; kind < KINDS; kind++)
        for (int cell = 0; cell < 8; cell++)
            check_cell(job, kind, cell, table[dmabuf_on][kind][cell]);
    rig_stop_listening();
    assert_has(rig_printed(), "no peer-memory module", "a virtual mapping needs DMA-BUF",
               "managed");
    assert_int_equal(!strstr(rig_printed(), "DMA-BUF is turned off"), dmabuf_on);
}

TEST(follows_the_table)
{
    check_table(OPEN(NULL), true);
    check_table(OPEN("WEFT_DMABUF=0"), false);
    setenv("NCCL_DMABUF_ENABLE", "0", 1);
    check_table(OPEN(NULL), false);
    check_table(OPEN("WEFT_DMABUF=1"), true);
    unsetenv("NCCL_DMABUF_ENABLE");
}

TEST(each_failure_leads_to_the_next_way)
{
    const weft_job_t *job = &OPEN(NULL)->view;
    weft_device_t device = {.calls = &calls, .exports_dmabuf = true, .has_peer_memory = true};
    nic_t refusing = {0}, willing = {true, true};
    rig_listen();
    assert_int_equal(
        registration_make(job, &(weft_allocation_t){.device = &device}, attempt, &refusing),
        WEFT_REGISTRATION_NONE);
    assert_string_equal(refusing.tried, "DP");
    export_fails = true;
    assert_int_equal(
        registration_make(job, &(weft_allocation_t){.device = &device}, attempt, &willing),
        WEFT_REGISTRATION_ADDRESS);
    assert_string_equal(willing.tried, "P");
    export_fails = false;
    rig_stop_listening();
    assert_one_warning("the NIC refused it");
}

TEST(host_memory_goes_by_address)
{
    nic_t nic = {true, true};
    assert_int_equal(registration_make(&OPEN(NULL)->view, &(weft_allocation_t){0}, attempt, &nic),
                     WEFT_REGISTRATION_ADDRESS);
    assert_string_equal(nic.tried, "P");
}

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(follows_the_table),
                                       RIG_TEST(each_failure_leads_to_the_next_way),
                                       RIG_TEST(host_memory_goes_by_address)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
