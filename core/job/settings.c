#include "job/settings.h"

#include "base/error.h"
#include "base/value.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "WEFT_"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SHOWN_BYTES 200 /* of a bad value, so that the remedy always fits */

static weft_status_t no_memory(void)
{
    return error_set(WEFT_ERR_NO_MEMORY, "there is no memory for the settings");
}

weft_status_t settings_override(settings_t *settings, span_t name, const char *value)
{
    size_t value_bytes = strlen(value) + 1;
    override_t *override = calloc(1, sizeof(*override) + name.length + 1 + value_bytes);
    if (!override)
        return no_memory();
    memcpy(override->name, name.at, name.length);
    override->value = memcpy(override->name + name.length + 1, value, value_bytes);
    override->next = settings->overrides;
    settings->overrides = override;
    return WEFT_OK;
}

/* As much of a malformed assignment as is surely no secret: a leading name. */
static span_t leading_name(span_t text)
{
    return (span_t){text.at, span_starts(text, PREFIX) ? strspn(text.at, NAME_LETTERS) : 0};
}

weft_status_t settings_assign(settings_t *settings, const char *assignment)
{
    span_t line = span_trim(span_of(assignment));
    if (line.length == 0)
        return WEFT_OK;
    const char *equals = strchr(line.at, '=');
    span_t name = span_trim((span_t){line.at, equals ? (size_t)(equals - line.at) : 0});
    bool good = equals && name.length > 0;
    for (size_t i = 0; i < name.length; i++)
        good = good && strchr("abcdefghijklmnopqrstuvwxyz0123456789_-", text_lower(name.at[i]));
    if (!good)
        return error_set(WEFT_ERR_INVALID,
                         "the config's setting \"%.*s...\" does not have the form WEFT_NAME=value",
                         SPAN_ARGS(leading_name(line)));
    return settings_override(settings, name, equals + 1);
}

/* Empty text counts as none, but in the config it still hides the environment. */
static source_t look_up(const settings_t *settings, const char *name, span_t *text)
{
    const override_t *override = settings->overrides;
    while (override && !span_is(span_of(override->name), name))
        override = override->next;
    const char *found = override ? override->value : secure_getenv(name);
    *text = span_unquote(span_of(found ? found : ""));
    if (text->length == 0)
        return SOURCE_DEFAULT;
    return override ? SOURCE_CONFIG : SOURCE_ENVIRONMENT;
}

const setting_t *settings_find(const settings_t *settings, const char *name)
{
    const setting_t *setting = settings->first;
    while (setting && strcmp(setting->row.name, name) != 0)
        setting = setting->next;
    return setting;
}

const weft_value_t *job_find_setting(const weft_job_t *job, const char *name)
{
    const setting_t *setting = name ? settings_find(((const job_t *)job)->settings, name) : NULL;
    return setting ? &setting->value : NULL;
}

static bool same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool same_meaning(const weft_setting_t *a, const weft_setting_t *b)
{
    return a->type == b->type && a->flags == b->flags && a->min == b->min && a->max == b->max &&
           same_text(a->default_value, b->default_value) && same_text(a->choices, b->choices);
}

static const char *row_fault(const weft_setting_t *row)
{
    size_t length = strlen(row->name);
    if (length >= SETTING_NAME_BYTES || length <= strlen(PREFIX) ||
        strncmp(row->name, PREFIX, strlen(PREFIX)) != 0 || strspn(row->name, NAME_LETTERS) < length)
        return "is not named " PREFIX " and then at most 58 of A-Z, 0-9 and '_'";
    if (!value_type_name(row->type))
        return "has a type that this weft does not know";
    if (row->type == WEFT_SETTING_CHOICE && same_text(row->choices, ""))
        return "has no choices";
    if (row->min > row->max)
        return "has a minimum above its maximum";
    if ((row->flags & WEFT_SETTING_SECRET) && (row->flags & WEFT_SETTING_UNIFORM))
        return "is both secret and uniform, but uniform values travel unencrypted";
    weft_value_t value = {0};
    if (!value_parse(row, row->default_value, &value))
        return "has a default that it would refuse";
    return NULL;
}

weft_status_t settings_check_row(const settings_t *settings, const weft_setting_t *row)
{
    if (!row->name)
        return error_set(WEFT_ERR_PLUGIN, "one of its settings has no name");
    const char *fault = row_fault(row);
    if (fault)
        return error_set(WEFT_ERR_PLUGIN, "its setting \"%.80s\" %s", row->name, fault);
    const setting_t *twin = settings_find(settings, row->name);
    if (twin && !same_meaning(&twin->row, row))
        return error_set(WEFT_ERR_PLUGIN, "its setting \"%s\" has another meaning in %s", row->name,
                         twin->owner);
    return WEFT_OK;
}

const char *setting_shown(const setting_t *setting)
{
    return (setting->row.flags & WEFT_SETTING_SECRET) && setting->text[0] ? "(hidden)"
                                                                          : setting->text;
}

uint64_t setting_digest(const setting_t *setting)
{
    const weft_value_t *value = &setting->value;
    const int64_t numbers[] = {value->number, value->last,
                               isinf(value->seconds) ? -1 : llround(value->seconds * 1e9)};
    bool as_shown =
        setting->row.type == WEFT_SETTING_TEXT || (setting->row.flags & WEFT_SETTING_SECRET);
    span_t compared = as_shown ? span_of(setting_shown(setting))
                               : (span_t){(const char *)numbers, sizeof(numbers)};
    return text_hash(TEXT_HASH_START, compared, false);
}

weft_status_t setting_refuse(const setting_t *setting, const char *wanted)
{
    const char *shown = setting_shown(setting);
    return error_set(WEFT_ERR_INVALID, "%s=\"%.*s%s\"%s is not valid: it takes %s",
                     setting->value.origin, SHOWN_BYTES, shown,
                     strlen(shown) > SHOWN_BYTES ? "..." : "",
                     setting->source == SOURCE_CONFIG ? " in the config" : "", wanted);
}

/* A value that was copied from a web page may have a no-break space before its unit. */
static void mend_spaces(char *text)
{
    for (char *at; (at = strstr(text, "\xc2\xa0"));) {
        *at = ' ';
        memmove(at + 1, at + 2, strlen(at + 2) + 1);
    }
}

static weft_status_t parse(setting_t *setting)
{
    char wanted[VALUE_WANTED_BYTES];
    if (setting->row.type != WEFT_SETTING_TEXT)
        mend_spaces(setting->text);
    if (value_parse(&setting->row, setting->text, &setting->value))
        return WEFT_OK;
    value_parse(&setting->row, setting->row.default_value, &setting->value);
    return setting_refuse(setting, value_wanted(&setting->row, wanted));
}

weft_status_t settings_add(settings_t *settings, const char *owner, const weft_setting_t *row)
{
    setting_t **place = &settings->first;
    for (; *place; place = &(*place)->next)
        if (strcmp((*place)->row.name, row->name) == 0)
            return WEFT_OK;

    span_t text;
    const char *origin = row->name;
    source_t source = look_up(settings, row->name, &text);
    if (source == SOURCE_DEFAULT && row->alias) {
        source = look_up(settings, row->alias, &text);
        origin = source == SOURCE_DEFAULT ? row->name : row->alias;
    }
    if (source == SOURCE_DEFAULT)
        text = span_of(row->default_value);

    setting_t *setting = calloc(1, sizeof(*setting) + text.length + 1);
    if (!setting)
        return no_memory();
    memcpy(setting->text, text.at, text.length);
    snprintf(setting->owner, sizeof(setting->owner), "%s", owner);
    setting->row = *row;
    setting->source = source;
    setting->value = (weft_value_t){.text = setting->text, .origin = origin};
    *place = setting;
    return parse(setting);
}

weft_status_t settings_replace(settings_t *settings, const char *name, const char *text,
                               const char *origin)
{
    setting_t **place = &settings->first;
    while (strcmp((*place)->row.name, name) != 0)
        place = &(*place)->next;
    const char *value = *text ? text : (*place)->row.default_value;
    setting_t *setting = realloc(*place, sizeof(*setting) + strlen(value) + 1);
    if (!setting)
        return no_memory();
    memcpy(setting->text, value, strlen(value) + 1);
    setting->source = *text ? SOURCE_ENVIRONMENT : SOURCE_DEFAULT;
    setting->value = (weft_value_t){.text = setting->text, .origin = origin};
    *place = setting;
    return parse(setting);
}

/* A name that lacks a leading word of the row's, or has one too many, is two slips away. */
static size_t distance_to_row(span_t name, const char *row_name)
{
    size_t distance = span_distance(name, row_name);
    span_t given = span_trim(name), known = span_of(row_name);
    span_t longer = given.length > known.length ? given : known;
    span_t shorter = given.length > known.length ? known : given;
    if (distance <= 2 || !span_starts(shorter, PREFIX))
        return distance;
    span_t last_words = span_after(shorter, strlen(PREFIX) - 1);
    return span_same(span_after(longer, longer.length - last_words.length), last_words) ? 2
                                                                                        : distance;
}

/* Only the name is shown: the value of a misspelt WEFT_SECRET is a secret too. */
static void warn_unknown(const job_t *job, span_t name)
{
    const char *nearest = "";
    size_t least = SIZE_MAX;
    for (const setting_t *setting = job->settings->first; setting; setting = setting->next) {
        size_t distance = distance_to_row(name, setting->row.name);
        if (distance < least) {
            least = distance;
            nearest = setting->row.name;
        }
    }
    job_log(&job->view, WEFT_LOG_WARN,
            "\"%.*s\" is not a setting, and is ignored; the nearest name is %s", SPAN_ARGS(name),
            nearest);
}

/* The environment's names are exact, as getenv's are; the config's may be in any case. */
static bool has_row(const settings_t *settings, span_t name, source_t source)
{
    for (const setting_t *setting = settings->first; setting; setting = setting->next) {
        const weft_setting_t *row = &setting->row;
        if (span_is(name, row->name))
            return source == SOURCE_CONFIG || memcmp(name.at, row->name, name.length) == 0;
        if (row->alias && span_is(name, row->alias))
            return true;
    }
    return false;
}

void settings_warn_unknown(const job_t *job, bool (*excused)(const job_t *job, span_t name))
{
    const settings_t *settings = job->settings;
    for (const override_t *override = settings->overrides; override; override = override->next) {
        span_t name = span_of(override->name);
        if (!has_row(settings, name, SOURCE_CONFIG) && !excused(job, name))
            warn_unknown(job, name);
    }
    for (char **variable = environ; variable && *variable; variable++) {
        span_t name = {*variable, strcspn(*variable, "=")};
        if (span_starts(span_trim(name), PREFIX) && !has_row(settings, name, SOURCE_ENVIRONMENT) &&
            !excused(job, name))
            warn_unknown(job, name);
    }
}

void settings_free(settings_t *settings)
{
    if (!settings)
        return;
    for (setting_t *next, *setting = settings->first; setting; setting = next) {
        next = setting->next;
        free(setting);
    }
    for (override_t *next, *override = settings->overrides; override; override = next) {
        next = override->next;
        free(override);
    }
    free(settings);
}
