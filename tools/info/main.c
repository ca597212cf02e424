/* weft-info: prints what weft_inspect reports, or starts the check of a cluster. */
#include "links.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#define FORMAT_VERSION 1
#define PAGE_WIDTH 100
#define INDENT 4

static const char help[] =
    "Usage: weft-info [--json]\n"
    "  or:  LAUNCHER weft-info --links [OPTION...]\n"
    "Show each plugin that weft finds on this host, its devices, why it is chosen or left\n"
    "out, each GPU and how its memory would reach a NIC, and every setting. The environment\n"
    "counts as it would for a job.\n"
    "\n"
    "With --links, measure the links between the hosts of a job instead, and flag dead and\n"
    "slow ones, fallbacks to a slower plugin, a low limit on locked memory, and settings\n"
    "that differ between ranks.\n"
    "\n"
    "      --json                print JSON\n"
    "      --links               check the cluster; start it as you would start a job\n"
    "      --rounds N            each host meets at most N others (31)\n"
    "      --timeout TIME        a link that is silent for this long is dead (10 s)\n"
    "      --min-bandwidth RATE  a link is slow below RATE, such as 10GB or 80Gbit a second\n"
    "                            (60% of that of the best links)\n"
    "      --max-latency TIME    a link is slow above TIME one way, such as 20us (ten times\n"
    "                            that of the best links, and at least 1 ms)\n"
    "  -h, --help                show this help\n"
    "  -V, --version             show the version\n"
    "\n"
    "Exit code: 0 on success, 1 if a job could not start or the check could not finish, 2\n"
    "for bad usage, 3 for a dead link, 4 for any other problem that --links finds.\n"
    "\n"
    "Examples: WEFT_NET=socket weft-info; srun weft-info --links --min-bandwidth 10G\n";

/* Reports may come in any order, so each kind waits in a buffer of its own. */
typedef struct section {
    FILE *stream;
    char *text;
    size_t length;
    int entries;
} section_t;

typedef struct sections {
    section_t plugins, gpus, settings;
} sections_t;

/* Calls `visit` for each line of `text` that is not empty. */
static void for_each_line(FILE *out, const char *text,
                          void (*visit)(FILE *out, const char *line, size_t length, bool first))
{
    for (bool first = true; *(text += strspn(text, "\n")); first = false) {
        size_t length = strcspn(text, "\n");
        visit(out, text, length, first);
        text += length;
    }
}

static void print_device(FILE *out, const char *line, size_t length, bool first)
{
    fprintf(out, "%*s%-12s%.*s\n", INDENT, "", first ? "devices:" : "", (int)length, line);
}

/* Fills lines with the words of `text`, after a label. Prints nothing if there are none. */
static void print_paragraph(FILE *out, const char *label, const char *text)
{
    if (!text[0])
        return;
    int margin = fprintf(out, "%*s%-*s", INDENT, "", label[0] ? 12 : 0, label);
    for (int column = margin; *(text += strspn(text, " \n"));) {
        int length = (int)strcspn(text, " \n");
        if (column > margin && column + 1 + length > PAGE_WIDTH)
            column = fprintf(out, "\n%*s", margin, "") - 1;
        column += fprintf(out, "%s%.*s", column > margin ? " " : "", length, text);
        text += length;
    }
    fputc('\n', out);
}

static void print_plugin(void *context, const weft_plugin_report_t *plugin)
{
    FILE *out = ((sections_t *)context)->plugins.stream;
    if (plugin->kind[0])
        fprintf(out, "  %s/%s: %s", plugin->kind, plugin->name,
                plugin->chosen ? "chosen" : "left out");
    else
        fprintf(out, "  %s: not loaded", basename(plugin->path));
    if (plugin->score > 0)
        fprintf(out, ", score %d", plugin->score);
    fputc('\n', out);
    print_paragraph(out, "", plugin->summary);
    print_paragraph(out, "why:", plugin->reason);
    for_each_line(out, plugin->devices, print_device);
    print_paragraph(out, "algorithms:", plugin->algorithms);
    fprintf(out, "%*s%-12s%s\n", INDENT, "", "file:", plugin->path);
}

static void print_gpu(void *context, const weft_device_report_t *gpu)
{
    section_t *section = &((sections_t *)context)->gpus;
    FILE *out = section->stream;
    section->entries++;
    fprintf(out, "  %s/%d: %s\n", gpu->plugin, gpu->index, gpu->name);
    print_paragraph(out, "pci:", gpu->pci_address);
    print_paragraph(out, "nic:", gpu->nic[0] ? gpu->nic : "none");
    fprintf(out, "%*s%-12s%s; for virtual mappings, %s\n", INDENT, "", "path:", gpu->path,
            gpu->virtual_path);
}

static void print_setting(void *context, const weft_setting_report_t *setting)
{
    FILE *out = ((sections_t *)context)->settings.stream;
    fprintf(out, "  %s=%s  (%s; %s", setting->name, setting->value, setting->owner, setting->type);
    if (strcmp(setting->origin, "default") != 0)
        fprintf(out, "; set by %s; default '%s'", setting->origin, setting->default_value);
    fputs(")\n", out);
    print_paragraph(out, "", setting->help);
}

static void print_json_item(FILE *out, const char *line, size_t length, bool first)
{
    fputs(first ? "" : ", ", out);
    cli_print_json(out, line, length);
}

static FILE *begin_json_entry(section_t *section, const char *name)
{
    cli_print_json_field(section->stream, section->entries++ ? ",\n  {" : "\n  {", "name", name);
    return section->stream;
}

static void print_json_plugin(void *context, const weft_plugin_report_t *plugin)
{
    FILE *out = begin_json_entry(&((sections_t *)context)->plugins, plugin->name);
    cli_print_json_field(out, ", ", "kind", plugin->kind);
    fprintf(out, ", \"chosen\": %s, \"score\": %d", plugin->chosen ? "true" : "false",
            plugin->score);
    cli_print_json_field(out, ", ", "reason", plugin->reason);
    cli_print_json_field(out, ", ", "summary", plugin->summary);
    cli_print_json_field(out, ", ", "path", plugin->path);
    fputs(", \"devices\": [", out);
    for_each_line(out, plugin->devices, print_json_item);
    fputs("], \"algorithms\": [", out);
    for_each_line(out, plugin->algorithms, print_json_item);
    fputs("]}", out);
}

static void print_json_gpu(void *context, const weft_device_report_t *gpu)
{
    FILE *out = begin_json_entry(&((sections_t *)context)->gpus, gpu->name);
    cli_print_json_field(out, ", ", "plugin", gpu->plugin);
    fprintf(out, ", \"index\": %d", gpu->index);
    cli_print_json_field(out, ", ", "pci_address", gpu->pci_address);
    cli_print_json_field(out, ", ", "nic", gpu->nic);
    cli_print_json_field(out, ", ", "path", gpu->path);
    cli_print_json_field(out, ", ", "virtual_path", gpu->virtual_path);
    fputc('}', out);
}

static void print_json_setting(void *context, const weft_setting_report_t *setting)
{
    FILE *out = begin_json_entry(&((sections_t *)context)->settings, setting->name);
    cli_print_json_field(out, ", ", "value", setting->value);
    cli_print_json_field(out, ", ", "origin", setting->origin);
    cli_print_json_field(out, ", ", "default", setting->default_value);
    cli_print_json_field(out, ", ", "owner", setting->owner);
    cli_print_json_field(out, ", ", "type", setting->type);
    cli_print_json_field(out, ", ", "help", setting->help);
    fputc('}', out);
}

static bool open_section(section_t *section)
{
    section->stream = open_memstream(&section->text, &section->length);
    return section->stream != NULL;
}

static void print_section(section_t *section, const char *heading)
{
    fclose(section->stream);
    printf("%s%s", heading, section->text);
    free(section->text);
}

static int describe_host(bool json)
{
    static sections_t sections;
    if (!open_section(&sections.plugins) || !open_section(&sections.gpus) ||
        !open_section(&sections.settings)) {
        cli_error("out of memory");
        return EXIT_FAILURE;
    }
    weft_inspector_t inspector = {
        sizeof inspector, &sections, json ? print_json_plugin : print_plugin,
        json ? print_json_setting : print_setting, json ? print_json_gpu : print_gpu};
    const char *error = weft_inspect(NULL, &inspector) == WEFT_OK ? NULL : weft_last_error();

    if (json)
        cli_begin_json("weft-info", FORMAT_VERSION, weft_version());
    else
        printf("weft %s\n", weft_version());
    print_section(&sections.plugins, json ? ",\n \"plugins\": [" : "\nPlugins\n");
    print_section(&sections.gpus, json                    ? "\n ],\n \"gpus\": ["
                                  : sections.gpus.entries ? "\nGPUs\n"
                                                          : "\nGPUs: none\n");
    print_section(&sections.settings, json ? "\n ],\n \"settings\": [" : "\nSettings\n");
    if (json)
        cli_end_json("\n ]", error);
    int code = cli_finish(error ? EXIT_FAILURE : EXIT_SUCCESS);
    if (error)
        cli_error("a job could not start: %s", error);
    return code;
}

/* Bytes a second. Bits count in powers of 1000, as links are sold, and bytes as in every size. */
static double read_rate(const char *text)
{
    enum {
        PREFIX = 1,
        UNIT,
        PARTS
    };
    static const char prefixes[] = "kmgt";
    regex_t form;
    regmatch_t parts[PARTS];
    regcomp(&form, "^\\s*[0-9]*\\.?[0-9]+\\s*([kmgt]?)i?(|b|bytes?|bits?)(|ps|/s|/sec)\\s*$",
            REG_EXTENDED | REG_ICASE);
    bool fits = regexec(&form, text, PARTS, parts, 0) == 0;
    regfree(&form);
    if (!fits)
        cli_usage_error("--min-bandwidth needs a rate such as 10GB or 80Gbit, not '%s'", text);

    const char *unit = text + parts[UNIT].rm_so;
    bool is_bits = strncasecmp(unit, "bit", 3) == 0 || strncmp(unit, "bps", 3) == 0;
    if (!is_bits && unit[0] == 'b' && parts[UNIT].rm_eo - parts[UNIT].rm_so == 1)
        cli_usage_error("--min-bandwidth '%s' could be bytes or bits; write GB or Gbit", text);
    bool has_prefix = parts[PREFIX].rm_eo > parts[PREFIX].rm_so;
    long power =
        has_prefix ? strchr(prefixes, tolower(text[parts[PREFIX].rm_so])) - prefixes + 1 : 0;
    return strtod(text, NULL) * pow(is_bits ? 1000 : 1024, (double)power) / (is_bits ? 8 : 1);
}

/* A bare 20 is seconds everywhere else, but would be meant as the table's microseconds. */
static double read_latency(const char *text)
{
    double seconds = cli_seconds("--max-latency", text);
    if (!strpbrk(text, "smhSMH"))
        cli_usage_error("--max-latency needs a unit, as in 20us, not '%s'", text);
    return seconds;
}

int main(int argc, char **argv)
{
    static const struct option table[] = {{"json", no_argument, NULL, 'j'},
                                          {"links", no_argument, NULL, 'l'},
                                          {"rounds", required_argument, NULL, 'r'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"min-bandwidth", required_argument, NULL, 'b'},
                                          {"max-latency", required_argument, NULL, 'm'},
                                          CLI_STANDARD_OPTIONS};
    options_t options = {.rounds = 31, .timeout = 10, .min_bandwidth = -1, .max_latency = -1};
    bool links = false, needs_links = false;
    for (int option; (option = cli_next_option(argc, argv, "hV", table, help)) != -1;) {
        options.json |= option == 'j';
        links |= option == 'l';
        needs_links |= option != 'j';
        if (option == 'r')
            options.rounds = (int)cli_integer("--rounds", optarg, 1, WEFT_MAX_RANKS);
        else if (option == 't')
            options.timeout = cli_seconds("--timeout", optarg);
        else if (option == 'b')
            options.min_bandwidth = read_rate(optarg);
        else if (option == 'm')
            options.max_latency = read_latency(optarg);
    }
    if (optind < argc)
        cli_usage_error("unexpected argument '%s'", argv[optind]);
    if (needs_links && !links)
        cli_usage_error("every option but --json needs --links");
    if (options.timeout < 1)
        cli_usage_error("--timeout needs at least 1 s");
    return links ? links_check(&options) : describe_host(options.json);
}
