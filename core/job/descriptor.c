#include "job/descriptor.h"

#include "base/error.h"
#include "job/settings.h"

#include <string.h>

#define MAX_ALGORITHMS 64
#define MAX_SETTINGS 256
#define MAX_ROW_BYTES 4096

#define END_OF(type, member) (offsetof(type, member) + sizeof(void *))

typedef struct slot {
    const char *name; /* NULL ends a list */
    size_t offset;
} slot_t;

#define SLOT(kind, slot)                                \
    {                                                   \
        (#slot), offsetof(weft_##kind##_vtable_t, slot) \
    }

static const struct {
    const char *name;
    core_setting_t setting;
    size_t table_bytes;
    slot_t required[20];
} kinds[] = {
    [WEFT_KIND_NET] = {"net",
                       SETTING_NET,
                       sizeof(weft_net_vtable_t),
                       {SLOT(net, open), SLOT(net, close), SLOT(net, endpoint_open),
                        SLOT(net, endpoint_connect), SLOT(net, endpoint_close), SLOT(net, send),
                        SLOT(net, progress)}},
    [WEFT_KIND_RMA] = {"rma",
                       SETTING_RMA,
                       sizeof(weft_rma_vtable_t),
                       {SLOT(rma, open), SLOT(rma, link_open), SLOT(rma, link_close),
                        SLOT(rma, post)}},
    [WEFT_KIND_COLL] = {"coll",
                        SETTING_COLL,
                        sizeof(weft_coll_vtable_t),
                        {SLOT(coll, algorithms), SLOT(coll, create), SLOT(coll, destroy),
                         SLOT(coll, estimate), SLOT(coll, start), SLOT(coll, progress)}},
    [WEFT_KIND_TUNER] = {"tuner", SETTING_TUNER, sizeof(weft_tuner_vtable_t), {SLOT(tuner, price)}},
    [WEFT_KIND_DEVICE] = {"device",
                          SETTING_DEVICE,
                          sizeof(weft_device_vtable_t),
                          {SLOT(device, open), SLOT(device, close), SLOT(device, device_at),
                           SLOT(device, device_current), SLOT(device, describe),
                           SLOT(device, allocate), SLOT(device, release), SLOT(device, pin),
                           SLOT(device, unpin), SLOT(device, queue_open), SLOT(device, queue_close),
                           SLOT(device, copy), SLOT(device, mark), SLOT(device, reached),
                           SLOT(device, kernel_load), SLOT(device, launch),
                           SLOT(device, stream_check), SLOT(device, stream_write),
                           SLOT(device, stream_wait)}},
};

const char *kind_name(weft_kind_t kind)
{
    return kinds[kind].name;
}

const char *kind_variable(weft_kind_t kind)
{
    return core_settings[kinds[kind].setting].name;
}

bool plugin_name_is_valid(const char *name)
{
    size_t length = name ? strnlen(name, PLUGIN_NAME_BYTES) : 0;
    return length > 0 && length < PLUGIN_NAME_BYTES && strspn(name, PLUGIN_NAME_LETTERS) == length;
}

/* Whole words only, so that a size that ends inside a pointer never yields half of one. */
static void copy_over_zeros(void *ours, size_t our_bytes, const void *theirs, size_t their_bytes)
{
    their_bytes -= their_bytes % sizeof(void *);
    memset(ours, 0, our_bytes);
    memcpy(ours, theirs, their_bytes < our_bytes ? their_bytes : our_bytes);
}

static weft_status_t always_ok(void *state)
{
    (void)state;
    return WEFT_OK;
}

static void do_nothing(void *state)
{
    (void)state;
}

static weft_status_t open_nothing(const weft_host_t *host, const weft_job_t *job, void **state)
{
    (void)host, (void)job;
    *state = NULL;
    return WEFT_OK;
}

static uint64_t no_fingerprint(void *tuner)
{
    (void)tuner;
    return 0;
}

#define DEFAULT(slot, fallback) ((slot) = (slot) ? (slot) : (fallback))

static void fill_slots(plugin_t *plugin)
{
    switch (plugin->info.kind) {
    case WEFT_KIND_NET:
        DEFAULT(plugin->net.flush, always_ok);
        break;
    case WEFT_KIND_RMA:
        DEFAULT(plugin->rma.close, do_nothing);
        break;
    case WEFT_KIND_COLL:
        DEFAULT(plugin->coll.arm, always_ok);
        DEFAULT(plugin->coll.cancel, do_nothing);
        DEFAULT(plugin->coll.audit, do_nothing);
        break;
    case WEFT_KIND_TUNER:
        DEFAULT(plugin->tuner.open, open_nothing);
        DEFAULT(plugin->tuner.close, do_nothing);
        DEFAULT(plugin->tuner.fingerprint, no_fingerprint);
        break;
    case WEFT_KIND_DEVICE:
        break;
    }
}

static weft_status_t check_algorithms(const char *const *names)
{
    for (size_t i = 0; names[i]; i++) {
        if (i == MAX_ALGORITHMS)
            return error_set(WEFT_ERR_PLUGIN, "it has more than %d algorithms", MAX_ALGORITHMS);
        if (!names[i][0] || strpbrk(names[i], TEXT_LIST_SEPARATORS "/*"))
            return error_set(WEFT_ERR_PLUGIN,
                             "its algorithm \"%.40s\" has a name that WEFT_ALGORITHM cannot hold",
                             names[i]);
    }
    return names[0] ? WEFT_OK : error_set(WEFT_ERR_PLUGIN, "it has no algorithms");
}

weft_status_t descriptor_read_table(plugin_t *plugin, const void *vtable)
{
    const weft_plugin_t *info = &plugin->info;
    if (!vtable)
        return error_set(WEFT_ERR_PLUGIN, "it has no vtable");
    size_t size = *(const size_t *)vtable;
    char *table = (char *)plugin + offsetof(plugin_t, net); /* where every kind's table is */
    copy_over_zeros(table, kinds[info->kind].table_bytes, vtable, size);
    for (const slot_t *slot = kinds[info->kind].required; slot->name; slot++) {
        void *pointer;
        memcpy(&pointer, table + slot->offset, sizeof(pointer));
        if (!pointer)
            return error_set(WEFT_ERR_PLUGIN, "its vtable of %zu bytes lacks the required slot %s",
                             size, slot->name);
    }
    if (info->kind == WEFT_KIND_RMA && info->needs_net &&
        !(plugin->rma.key_offer && plugin->rma.key_take && plugin->rma.key_drop))
        return error_set(WEFT_ERR_PLUGIN,
                         "it has needs_net, but lacks key_offer, key_take or key_drop");
    if (info->kind == WEFT_KIND_DEVICE && plugin->device.ipc_export &&
        !(plugin->device.ipc_open && plugin->device.ipc_close))
        return error_set(WEFT_ERR_PLUGIN, "it has ipc_export, but lacks ipc_open or ipc_close");
    fill_slots(plugin);
    return info->kind == WEFT_KIND_COLL ? check_algorithms(plugin->coll.algorithms) : WEFT_OK;
}

weft_setting_t descriptor_row(const weft_plugin_t *info, size_t index)
{
    weft_setting_t row;
    copy_over_zeros(&row, sizeof(row), (const char *)info->settings + index * info->setting_size,
                    info->setting_size);
    DEFAULT(row.default_value, "");
    DEFAULT(row.help, "");
    return row;
}

static weft_status_t check_rows(const weft_plugin_t *info, const settings_t *settings)
{
    if (info->setting_count == 0)
        return WEFT_OK;
    if (!info->settings || info->setting_count > MAX_SETTINGS ||
        info->setting_size < END_OF(weft_setting_t, help) || info->setting_size > MAX_ROW_BYTES)
        return error_set(WEFT_ERR_PLUGIN,
                         "its table of settings (%zu rows of %zu bytes) is malformed; declare at "
                         "most %d with WEFT_PLUGIN_SETTINGS",
                         info->setting_count, info->setting_size, MAX_SETTINGS);
    for (size_t i = 0; i < info->setting_count; i++) {
        weft_setting_t row = descriptor_row(info, i);
        weft_status_t status = settings_check_row(settings, &row);
        if (status != WEFT_OK)
            return status;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(descriptor_row(info, earlier).name, row.name) == 0)
                return error_set(WEFT_ERR_PLUGIN, "its setting \"%s\" is declared twice", row.name);
    }
    return WEFT_OK;
}

static weft_status_t check_info(const weft_plugin_t *info)
{
    if (info->size >= offsetof(weft_plugin_t, name) && info->abi_major != WEFT_ABI_MAJOR)
        return error_set(WEFT_ERR_UNSUPPORTED,
                         "it was built for plugin ABI %u, but this weft has ABI %d; rebuild it",
                         info->abi_major, WEFT_ABI_MAJOR);
    if (info->size < END_OF(weft_plugin_t, vtable))
        return error_set(WEFT_ERR_PLUGIN,
                         "its descriptor has %zu bytes, but needs at least %zu; set its size to "
                         "sizeof(weft_plugin_t)",
                         info->size, END_OF(weft_plugin_t, vtable));
    if (info->kind < FIRST_KIND || info->kind > LAST_KIND)
        return error_set(WEFT_ERR_UNSUPPORTED, "its kind, %d, is not one that this weft knows",
                         (int)info->kind);
    if (!plugin_name_is_valid(info->name))
        return error_set(WEFT_ERR_PLUGIN, "its name \"%.40s\" is not 1 to %d of a-z, 0-9, - and _",
                         info->name ? info->name : "", PLUGIN_NAME_BYTES - 1);
    if (info->needs_net && !plugin_name_is_valid(info->needs_net))
        return error_set(WEFT_ERR_PLUGIN, "its needs_net, \"%.40s\", is not a plugin's name",
                         info->needs_net);
    return info->probe ? WEFT_OK : error_set(WEFT_ERR_PLUGIN, "it lacks the required slot probe");
}

weft_status_t descriptor_read(const weft_plugin_t *descriptor, const settings_t *settings,
                              plugin_t *plugin)
{
    copy_over_zeros(&plugin->info, sizeof(plugin->info), descriptor, descriptor->size);
    plugin->info.size = descriptor->size;
    weft_status_t status = check_info(&plugin->info);
    bool may_defer = plugin->info.kind == WEFT_KIND_NET || plugin->info.kind == WEFT_KIND_RMA;
    if (status == WEFT_OK && (plugin->info.vtable || !may_defer))
        status = descriptor_read_table(plugin, plugin->info.vtable);
    if (status == WEFT_OK)
        status = check_rows(&plugin->info, settings);
    DEFAULT(plugin->info.summary, "");
    return status;
}
