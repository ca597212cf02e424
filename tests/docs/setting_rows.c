/* Usage: setting-rows PLUGIN.so...
 * Prints the settings tables of the core and of those files for scripts/reference.py, as one JSON
 * object for each table. Nothing is probed, so neither the hardware nor the environment counts. */
#include "base/value.h"
#include "cli.h"
#include "job/descriptor.h"
#include "job/library.h"
#include "job/settings.h"

#include <inttypes.h>
#include <stdlib.h>

static void print_row(const weft_setting_t *row)
{
    cli_print_json_field(stdout, "{", "name", row->name);
    cli_print_json_field(stdout, ", ", "type", value_type_name(row->type));
    cli_print_json_field(stdout, ", ", "default", row->default_value);
    cli_print_json_field(stdout, ", ", "help", row->help);
    cli_print_json_field(stdout, ", ", "alias", row->alias ? row->alias : "");
    cli_print_json_field(stdout, ", ", "choices", row->choices ? row->choices : "");
    printf(", \"min\": %" PRId64 ", \"max\": %" PRId64 ", \"uniform\": %s}", row->min, row->max,
           row->flags & WEFT_SETTING_UNIFORM ? "true" : "false");
}

static void print_table(const char *owner, const weft_setting_t *rows, size_t count)
{
    cli_print_json_field(stdout, "{", "owner", owner);
    fputs(", \"rows\": [", stdout);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", stdout);
        print_row(&rows[i]);
    }
    puts("]}");
}

int main(int argc, char **argv)
{
    print_table("core", core_settings, CORE_SETTING_COUNT);
    for (int i = 1; i < argc; i++) {
        const weft_plugin_t *const *plugin;
        if (library_load(argv[i], &plugin) != WEFT_OK) {
            cli_error("%s does not load; weft-info says why", argv[i]);
            return EXIT_FAILURE;
        }
        for (char owner[64]; *plugin; plugin++) {
            snprintf(owner, sizeof(owner), "%s/%s", kind_name((*plugin)->kind), (*plugin)->name);
            print_table(owner, (*plugin)->settings, (*plugin)->setting_count);
        }
    }
    return cli_finish(EXIT_SUCCESS);
}
