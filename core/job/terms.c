#include "job/terms.h"

#include "base/error.h"
#include "base/wire.h"
#include "job/algorithms.h"
#include "job/selection.h"
#include "job/settings.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int lower(int a, int b)
{
    return a < b ? a : b;
}

static weft_status_t too_many(void)
{
    return error_set(WEFT_ERR_PLUGIN,
                     "the ranks have too many plugins and settings to compare (the limits are %d "
                     "plugins, %d values and %d bytes); choose fewer with WEFT_NET and WEFT_COLL",
                     TERMS_MAX_OFFERS, TERMS_MAX_FACTS, TERMS_MAX_BYTES);
}

static weft_status_t new_sheet(sheet_t **sheet)
{
    *sheet = calloc(1, sizeof(**sheet));
    if (*sheet)
        return WEFT_OK;
    error_set(WEFT_ERR_NO_MEMORY, "there is no memory to compare the ranks' plugins");
    return WEFT_ERR_NO_MEMORY;
}

const offer_t *sheet_find(const sheet_t *sheet, weft_kind_t kind, const char *name)
{
    for (int i = 0; i < sheet->offer_count; i++)
        if (sheet->offers[i].kind == kind && strcmp(sheet->offers[i].name, name) == 0)
            return &sheet->offers[i];
    return NULL;
}

/* ---- On the wire ---- */

static void put_offer(wire_writer_t *out, const offer_t *offer)
{
    const int numbers[] = {(int)offer->kind, offer->holder, offer->lacker,    offer->namer,
                           offer->place,     offer->score,  (int)offer->reach};
    wire_put(out, numbers, sizeof(numbers));
    wire_put(out, &offer->latency, sizeof(offer->latency));
    wire_put(out, &offer->bandwidth, sizeof(offer->bandwidth));
    wire_put_text(out, offer->name);
}

static double get_rating(wire_reader_t *in)
{
    double rating;
    wire_get(in, &rating, sizeof(rating));
    in->bad |= !isfinite(rating) || rating < 0;
    return rating;
}

static void get_offer(wire_reader_t *in, offer_t *offer)
{
    offer->kind = (weft_kind_t)wire_get_index(in, LAST_AGREED_KIND + 1);
    offer->holder = wire_get_index(in, NO_RANK);
    offer->lacker = wire_get_index(in, NO_RANK + 1);
    offer->namer = wire_get_index(in, NO_RANK + 1);
    offer->place = wire_get_index(in, JOB_MAX_PLUGINS);
    offer->score = (int)(wire_get_u32(in) & INT_MAX);
    offer->reach = wire_get_u32(in);
    offer->latency = get_rating(in);
    offer->bandwidth = get_rating(in);
    wire_get_text(in, offer->name, sizeof(offer->name));
    in->bad |= offer->kind < FIRST_KIND || !plugin_name_is_valid(offer->name);
}

static int compare_offers(const void *left, const void *right)
{
    const offer_t *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

static int compare_facts(const void *left, const void *right)
{
    return strcmp(((const fact_t *)left)->subject, ((const fact_t *)right)->subject);
}

/* Sorted, so that equal terms are equal bytes. `terms` is as it was after a failure. */
static weft_status_t sheet_write(sheet_t *sheet, terms_t *terms)
{
    qsort(sheet->offers, (size_t)sheet->offer_count, sizeof(offer_t), compare_offers);
    qsort(sheet->facts, (size_t)sheet->fact_count, sizeof(fact_t), compare_facts);
    uint8_t data[TERMS_MAX_BYTES];
    wire_writer_t out = {.data = data, .capacity = sizeof(data)};
    wire_put_u32(&out, (uint32_t)sheet->rank);
    wire_put_u32(&out, (uint32_t)sheet->offer_count);
    for (int i = 0; i < sheet->offer_count; i++)
        put_offer(&out, &sheet->offers[i]);
    wire_put_u32(&out, (uint32_t)sheet->fact_count);
    for (int i = 0; i < sheet->fact_count; i++) {
        const fact_t *fact = &sheet->facts[i];
        wire_put_text(&out, fact->subject);
        wire_put_text(&out, fact->shown);
        wire_put_u64(&out, fact->digest);
        wire_put_u32(&out, (uint32_t)fact->rank);
    }
    if (out.bad)
        return too_many();
    memcpy(terms->data, data, out.length);
    terms->bytes = out.length;
    return WEFT_OK;
}

weft_status_t sheet_read(const terms_t *terms, sheet_t **result)
{
    weft_status_t status = new_sheet(result);
    if (status != WEFT_OK)
        return status;
    sheet_t *sheet = *result;
    wire_reader_t in = {terms->data, terms->bytes, .bad = terms->bytes > TERMS_MAX_BYTES};
    sheet->rank = wire_get_index(&in, NO_RANK);
    sheet->offer_count = wire_get_index(&in, TERMS_MAX_OFFERS + 1);
    for (int i = 0; i < sheet->offer_count; i++) {
        get_offer(&in, &sheet->offers[i]);
        in.bad |= i > 0 && compare_offers(&sheet->offers[i - 1], &sheet->offers[i]) >= 0;
    }
    sheet->fact_count = wire_get_index(&in, TERMS_MAX_FACTS + 1);
    for (int i = 0; i < sheet->fact_count; i++) {
        fact_t *fact = &sheet->facts[i];
        wire_get_text(&in, fact->subject, sizeof(fact->subject));
        wire_get_text(&in, fact->shown, sizeof(fact->shown));
        fact->digest = wire_get_u64(&in);
        fact->rank = wire_get_index(&in, NO_RANK);
        in.bad |= i > 0 && compare_facts(fact - 1, fact) >= 0;
    }
    if (in.bad || in.left)
        return error_set(WEFT_ERR_MISMATCH, "another rank's list of plugins and settings is "
                                            "malformed; use one version of weft on all ranks");
    return WEFT_OK;
}

/* ---- Merging ---- */

static weft_status_t merge_fact(sheet_t *sheet, const fact_t *theirs)
{
    for (int i = 0; i < sheet->fact_count; i++) {
        fact_t *ours = &sheet->facts[i];
        if (compare_facts(ours, theirs) != 0)
            continue;
        const fact_t *first = ours->rank <= theirs->rank ? ours : theirs;
        const fact_t *second = first == ours ? theirs : ours;
        if (ours->digest != theirs->digest)
            return error_set(WEFT_ERR_MISMATCH,
                             "%s must be the same on all ranks, but rank %d has \"%s\" and rank %d "
                             "has \"%s\"",
                             ours->subject, first->rank, first->shown, second->rank, second->shown);
        if (first != ours)
            *ours = *theirs;
        return WEFT_OK;
    }
    if (sheet->fact_count == TERMS_MAX_FACTS)
        return too_many();
    sheet->facts[sheet->fact_count++] = *theirs;
    return WEFT_OK;
}

static void merge_offer(offer_t *ours, const offer_t *theirs)
{
    if (theirs->namer < ours->namer) {
        ours->namer = theirs->namer;
        ours->place = theirs->place;
    }
    ours->holder = lower(ours->holder, theirs->holder);
    ours->lacker = lower(ours->lacker, theirs->lacker);
    ours->score = lower(ours->score, theirs->score);
    ours->reach &= theirs->reach;
    ours->latency = fmax(ours->latency, theirs->latency);
    ours->bandwidth = fmin(ours->bandwidth, theirs->bandwidth);
}

/* A plugin that one side lacks stays listed, with a rank that lacks it, for the messages. */
static weft_status_t merge_offers(sheet_t *ours, const sheet_t *theirs)
{
    for (int i = 0; i < ours->offer_count; i++) {
        offer_t *offer = &ours->offers[i];
        const offer_t *twin = sheet_find(theirs, offer->kind, offer->name);
        if (twin)
            merge_offer(offer, twin);
        else
            offer->lacker = lower(offer->lacker, theirs->rank);
    }
    for (int i = 0; i < theirs->offer_count; i++) {
        offer_t offer = theirs->offers[i];
        if (sheet_find(ours, offer.kind, offer.name))
            continue;
        if (ours->offer_count == TERMS_MAX_OFFERS)
            return too_many();
        offer.lacker = lower(offer.lacker, ours->rank);
        ours->offers[ours->offer_count++] = offer;
    }
    return WEFT_OK;
}

static weft_status_t check_named(const sheet_t *sheet)
{
    for (int i = 0; i < sheet->offer_count; i++) {
        const offer_t *offer = &sheet->offers[i];
        if (offer->namer != NO_RANK && offer->lacker != NO_RANK)
            return error_set(WEFT_ERR_MISMATCH,
                             "%s on rank %d names the %s plugin %s, which rank %d lacks or leaves "
                             "out; weft-info there says why",
                             kind_variable(offer->kind), offer->namer, kind_name(offer->kind),
                             offer->name, offer->lacker);
    }
    return WEFT_OK;
}

static weft_status_t merge_sheets(sheet_t *ours, const sheet_t *theirs)
{
    weft_status_t status = merge_offers(ours, theirs);
    if (status == WEFT_OK)
        status = check_named(ours);
    for (int i = 0; i < theirs->fact_count && status == WEFT_OK; i++)
        status = merge_fact(ours, &theirs->facts[i]);
    ours->rank = lower(ours->rank, theirs->rank);
    return status;
}

weft_status_t terms_merge(terms_t *ours, const terms_t *theirs)
{
    sheet_t *our_sheet = NULL, *their_sheet = NULL;
    weft_status_t status = sheet_read(ours, &our_sheet);
    if (status == WEFT_OK)
        status = sheet_read(theirs, &their_sheet);
    if (status == WEFT_OK)
        status = merge_sheets(our_sheet, their_sheet);
    if (status == WEFT_OK)
        status = sheet_write(our_sheet, ours);
    free(our_sheet);
    free(their_sheet);
    return status;
}

/* ---- This rank's own ---- */

static weft_status_t add_fact(sheet_t *sheet, const char *subject, const char *shown,
                              uint64_t digest)
{
    fact_t fact = {.digest = digest, .rank = sheet->rank};
    snprintf(fact.subject, sizeof(fact.subject), "%s", subject);
    if (snprintf(fact.shown, sizeof(fact.shown), "%s", shown) >= FACT_TEXT_BYTES)
        memcpy(fact.shown + FACT_TEXT_BYTES - sizeof("..."), "...", sizeof("..."));
    return merge_fact(sheet, &fact);
}

static weft_status_t add_if_uniform(sheet_t *sheet, const job_t *job, const char *name)
{
    const setting_t *setting = settings_find(job->settings, name);
    if (!(setting->row.flags & WEFT_SETTING_UNIFORM))
        return WEFT_OK;
    return add_fact(sheet, name, setting->value.text, setting_digest(setting));
}

/* Two versions of a plugin that differ in these would make the ranks choose differently. */
static weft_status_t add_build(sheet_t *sheet, const plugin_t *plugin)
{
    char subject[FACT_TEXT_BYTES], shown[2 * FACT_TEXT_BYTES] = "";
    const weft_plugin_t *info = &plugin->info;
    uint64_t digest = TEXT_HASH_START;
    if (info->needs_net)
        text_append(shown, sizeof(shown), "", "needs net %s", info->needs_net);
    digest = text_hash(digest, span_of(shown), false);
    if (info->kind == WEFT_KIND_COLL) {
        for (const char *const *name = plugin->coll.algorithms; *name; name++) {
            text_append(shown, sizeof(shown), ", ", "%s", *name);
            digest = text_hash(digest, span_of(*name), false);
        }
    }
    snprintf(subject, sizeof(subject), "the version of the %s plugin %s", kind_name(info->kind),
             info->name);
    return add_fact(sheet, subject, shown, digest);
}

/* The tuner's settings are shown, as they say where its data came from, but not compared. */
static weft_status_t add_fingerprint(sheet_t *sheet, const job_t *job, const plugin_t *tuner)
{
    char subject[FACT_TEXT_BYTES], shown[2 * FACT_TEXT_BYTES];
    uint64_t fingerprint = tuner->tuner.fingerprint(tuner->state);
    snprintf(subject, sizeof(subject), "the data of the tuner plugin %s", tuner->info.name);
    snprintf(shown, sizeof(shown), "fingerprint %016" PRIx64, fingerprint);
    for (size_t i = 0; i < tuner->info.setting_count; i++) {
        weft_setting_t row = descriptor_row(&tuner->info, i);
        if (!(row.flags & WEFT_SETTING_SECRET))
            text_append(shown, sizeof(shown), ", ", "%s=%s", row.name,
                        settings_find(job->settings, row.name)->value.text);
    }
    return add_fact(sheet, subject, shown, fingerprint);
}

static weft_status_t add_plugin(sheet_t *sheet, const job_t *job, const plugin_t *plugin, int place)
{
    _Static_assert(TERMS_MAX_OFFERS >= LAST_AGREED_KIND * JOB_MAX_PLUGINS,
                   "one rank's plugins fit");
    offer_t *offer = &sheet->offers[sheet->offer_count++];
    *offer = (offer_t){.kind = plugin->info.kind,
                       .holder = sheet->rank,
                       .lacker = NO_RANK,
                       .namer = plugin->named ? sheet->rank : NO_RANK,
                       .place = plugin->named ? place : 0,
                       .score = plugin->probe.score,
                       .reach = plugin->probe.reach,
                       .latency = plugin->probe.latency,
                       .bandwidth = plugin->probe.bandwidth};
    snprintf(offer->name, sizeof(offer->name), "%s", plugin->info.name);

    weft_status_t status = add_build(sheet, plugin);
    if (status == WEFT_OK && plugin->info.kind == WEFT_KIND_TUNER)
        status = add_fingerprint(sheet, job, plugin);
    for (size_t i = 0; i < plugin->info.setting_count && status == WEFT_OK; i++)
        status = add_if_uniform(sheet, job, descriptor_row(&plugin->info, i).name);
    return status;
}

static weft_status_t fill_sheet(sheet_t *sheet, const job_t *job)
{
    sheet->rank = job->view.rank;
    weft_status_t status = add_fact(sheet, core_settings[SETTING_ALGORITHM].name,
                                    job->setting[SETTING_ALGORITHM]->text, algorithms_digest(job));
    for (int i = 0; i < CORE_SETTING_COUNT && status == WEFT_OK; i++)
        status = add_if_uniform(sheet, job, core_settings[i].name);
    for (weft_kind_t kind = FIRST_KIND; kind <= LAST_AGREED_KIND; kind++) {
        const plugin_list_t *list = selection_list(job, kind);
        for (int i = 0; i < list->count && status == WEFT_OK; i++)
            status = add_plugin(sheet, job, list->at[i], i);
    }
    return status;
}

weft_status_t terms_write(const job_t *job, terms_t *terms)
{
    sheet_t *sheet;
    weft_status_t status = new_sheet(&sheet);
    if (status == WEFT_OK)
        status = fill_sheet(sheet, job);
    if (status == WEFT_OK)
        status = sheet_write(sheet, terms);
    free(sheet);
    return status;
}
