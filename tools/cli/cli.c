#include "cli.h"

#include "clock.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#define MAX_SECONDS 86400
#define MAX_BYTES 0x1p50

/* One write, so that the lines of several ranks do not mix. */
static void print_error(bool hint, const char *format, va_list args)
{
    const char *tool = program_invocation_short_name;
    char message[4096];
    vsnprintf(message, sizeof message, format, args);
    if (hint)
        fprintf(stderr, "%s: %s\nTry '%s --help'.\n", tool, message, tool);
    else
        fprintf(stderr, "%s: %s\n", tool, message);
}

void cli_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_error(false, format, args);
    va_end(args);
}

void cli_usage_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_error(true, format, args);
    va_end(args);
    exit(CLI_EXIT_USAGE);
}

int cli_next_option(int argc, char **argv, const char *letters, const struct option *options,
                    const char *help)
{
    argv[0] = program_invocation_short_name; /* getopt starts its messages with this */
    int option = getopt_long(argc, argv, letters, options, NULL);
    switch (option) {
    case 'h':
        fputs(help, stdout);
        exit(cli_finish(EXIT_SUCCESS));
    case 'V':
        printf("%s %d.%d.%d\n", argv[0], WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR,
               WEFT_VERSION_PATCH);
        exit(cli_finish(EXIT_SUCCESS));
    case '?':
        fprintf(stderr, "Try '%s --help'.\n", argv[0]);
        exit(CLI_EXIT_USAGE);
    default:
        return option;
    }
}

long cli_integer(const char *option, const char *text, long min, long max)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || value < min || value > max)
        cli_usage_error("%s needs a whole number from %ld to %ld, not '%s'", option, min, max,
                        text);
    return value;
}

/* Reads a plain decimal number and gives the text after it, or NULL. */
static const char *read_decimal(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end > text && end <= text + strspn(text, " \t0123456789.") ? end : NULL;
}

double cli_seconds(const char *option, const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},   {"s", 1},    {"ms", 1e-3}, {"us", 1e-6},
                 {"m", 60}, {"min", 60}, {"h", 3600}};
    double value;
    const char *unit = read_decimal(text, &value);
    for (size_t i = 0; unit && i < CLI_LENGTH(units); i++)
        if (cli_same_name(unit, units[i].name) && value * units[i].seconds <= MAX_SECONDS)
            return value * units[i].seconds;
    cli_usage_error("%s needs a time of at most a day, such as 3, 0.5 or 200ms, not '%s'", option,
                    text);
}

size_t cli_size(const char *option, const char *text)
{
    static const char *const units[][3] = {{"", "B", "bytes"},
                                           {"K", "KB", "KiB"},
                                           {"M", "MB", "MiB"},
                                           {"G", "GB", "GiB"},
                                           {"T", "TB", "TiB"}};
    double bytes;
    const char *unit = read_decimal(text, &bytes);
    for (size_t power = 0; unit && power < CLI_LENGTH(units) && bytes <= MAX_BYTES; power++) {
        for (size_t form = 0; form < CLI_LENGTH(units[0]); form++)
            if (cli_same_name(unit, units[power][form]) &&
                (power > 0 || bytes == (double)(size_t)bytes))
                return (size_t)bytes;
        bytes *= 1024;
    }
    cli_usage_error("%s needs a size of at most 1024T, such as 8, 64K or 1G, not '%s'", option,
                    text);
}

bool cli_same_name(const char *a, const char *b)
{
    static const char ignored[] = "-_ \t\r\n";
    for (;; a++, b++) {
        a += strspn(a, ignored);
        b += strspn(b, ignored);
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

int cli_choice(const char *what, const char *text, const char *(*name)(int index))
{
    char choices[512] = "";
    for (int i = 0; name(i); i++) {
        if (cli_same_name(text, name(i)))
            return i;
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s", i ? ", " : "", name(i));
    }
    cli_usage_error("unknown %s '%s'; the choices are %s", what, text, choices);
}

/* The length of the well-formed multi-byte character at `text`, or 0. */
static size_t utf8_length(const unsigned char *text, size_t available)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] > 0xf4 || length > available)
        return 0;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void cli_print_json(FILE *out, const char *text, size_t length)
{
    const unsigned char *at = (const unsigned char *)text, *end = at + length;
    fputc('"', out);
    while (at < end) {
        size_t step = *at < 0x80 ? 1 : utf8_length(at, (size_t)(end - at));
        if (step == 0)
            fputs("\\ufffd", out);
        else if (*at < 0x20)
            fprintf(out, "\\u%04x", *at);
        else if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else
            fwrite(at, 1, step, out);
        at += step ? step : 1;
    }
    fputc('"', out);
}

void cli_print_json_field(FILE *out, const char *before, const char *key, const char *text)
{
    fprintf(out, "%s\"%s\": ", before, key);
    cli_print_json(out, text, strlen(text));
}

void cli_begin_json(const char *format, int format_version, const char *weft_version)
{
    printf("{\"format\": \"%s\", \"format_version\": %d", format, format_version);
    cli_print_json_field(stdout, ", ", "weft_version", weft_version);
}

void cli_end_json(const char *before, const char *error)
{
    printf("%s,\n \"error\": ", before);
    if (error)
        cli_print_json(stdout, error, strlen(error));
    else
        fputs("null", stdout);
    puts("}");
}

double cli_now(void)
{
    return clock_now();
}

int cli_finish(int code)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return code;
    cli_error("could not write all of the output");
    return code ? code : EXIT_FAILURE;
}
