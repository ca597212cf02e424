/* The settings page lists exactly the settings that weft_inspect reports, in the same words. */
#include "harness.h"

#include <stdio.h>
#include <string.h>

#define ROW_START "\n| `WEFT_"

static char page[1 << 16];
static int reported, missing;

static void find_row(void *context, const weft_setting_report_t *report)
{
    (void)context;
    const char *tick = report->default_value[0] ? "`" : "";
    char row[2048];
    snprintf(row, sizeof(row), "\n| `%s` | %s | %s | %s%s%s | %s |\n", report->name, report->owner,
             report->type, tick, report->default_value, tick, report->help);
    reported++;
    if (!strstr(page, row)) {
        fputs(row + 1, stderr);
        missing++;
    }
}

static void lists_every_setting(void)
{
    FILE *file = fopen(SETTINGS_PAGE, "re");
    CHECK(file && fread(page, 1, sizeof(page) - 1, file) > 0 && feof(file));
    fclose(file);
    CHECK_OK(
        weft_inspect(NULL, &(weft_inspector_t){sizeof(weft_inspector_t), .setting = find_row}));
    CHECK_THAT(missing == 0, "%s lacks the %d rows above", SETTINGS_PAGE, missing);
    int listed = 0;
    for (const char *at = strstr(page, ROW_START); at; at = strstr(at + 1, ROW_START))
        listed++;
    CHECK_EQUAL(listed, reported);
}

static const test_case_t cases[] = {{"lists_every_setting", .supervise = lists_every_setting}};
TEST_MAIN(cases)
