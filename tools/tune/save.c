/* Puts the table on disk, so that a job never reads half of one and no old row is lost. */
#include "tune.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_BYTES (PATH_MAX + 32)

typedef struct target {
    char path[PATH_MAX]; /* past any symbolic link, which so stays one */
    struct stat about;
    bool exists;
    char *bytes;
    size_t length; /* 0: there is no table yet */
    table_t table;
    sheet_t sheet;
    char *error;
} target_t;

static bool refuse(const target_t *target, const char *action)
{
    snprintf(target->error, ERROR_BYTES, "cannot %s %s: %s; choose another file with --output",
             action, target->path, strerror(errno));
    return false;
}

static void target_find(target_t *target, const char *path, char *error)
{
    *target = (target_t){.error = error};
    if (!realpath(path, target->path))
        snprintf(target->path, sizeof target->path, "%s", path);
}

static bool target_read(target_t *target)
{
    target->exists = lstat(target->path, &target->about) == 0;
    if (!target->exists)
        return errno == ENOENT || refuse(target, "write");
    target->bytes = table_load_file(target->path, &target->length, target->table.error);
    const char *fault = target->table.error;
    if (target->bytes && !target->length)
        fault = NULL;
    else if (target->bytes && table_read(&target->table, target->bytes, target->length))
        fault = sheet_open(&target->sheet, target->bytes, target->length);
    if (!fault)
        return access(target->path, W_OK) == 0 || refuse(target, "write");
    snprintf(target->error, ERROR_BYTES,
             "cannot add to %s, which is left as it is: %s. Or choose another file with --output",
             target->path, fault);
    return false;
}

static void target_close(target_t *target)
{
    free(target->bytes);
    table_free(&target->table);
    sheet_close(&target->sheet);
}

/* Makes TARGET.SUFFIX.N, for the first N that is free, with the target's permissions. */
static bool write_beside(const target_t *target, const char *suffix, const char *bytes,
                         size_t length, char name[NAME_BYTES])
{
    FILE *file;
    unsigned number = 0;
    do {
        snprintf(name, NAME_BYTES, "%s.%s.%u", target->path, suffix, ++number);
        file = fopen(name, "wxe");
    } while (!file && errno == EEXIST);
    if (!file)
        return refuse(target, "create a file beside");
    if (target->exists) { /* as far as this user and this file system can */
        (void)!fchown(fileno(file), (uid_t)-1, target->about.st_gid);
        fchmod(fileno(file), target->about.st_mode & ACCESSPERMS);
    }
    bool written = (fwrite(bytes, 1, length, file) == length && fflush(file) == 0 &&
                    fsync(fileno(file)) == 0) ||
                   refuse(target, "write beside");
    written = (fclose(file) == 0 || refuse(target, "write beside")) && written;
    if (!written)
        unlink(name);
    return written;
}

bool save_check(const char *path, char error[ERROR_BYTES])
{
    target_t target;
    char trial[NAME_BYTES];
    target_find(&target, path, error);
    bool good = target_read(&target) && write_beside(&target, "new", "", 0, trial);
    if (good)
        unlink(trial);
    target_close(&target);
    return good;
}

/* The merged table may be past the limit on size. */
static bool is_readable(const target_t *target, const char *bytes, size_t length)
{
    table_t table;
    bool good = table_read(&table, bytes, length);
    if (!good)
        snprintf(target->error, ERROR_BYTES, "%s is left as it is, because with the new rows: %s",
                 target->path, table.error);
    table_free(&table);
    return good;
}

static bool replace(target_t *target, const request_t *request, const cell_t *cells, size_t count)
{
    char *bytes = NULL, fresh[NAME_BYTES], copy[NAME_BYTES];
    size_t length;
    FILE *out = open_memstream(&bytes, &length);
    if (!out)
        return refuse(target, "prepare");
    bool loses_rows = merge_print(out, target->length ? &target->table : NULL, &target->sheet,
                                  request, cells, count);
    bool good = (fclose(out) == 0 || refuse(target, "prepare")) &&
                is_readable(target, bytes, length) &&
                (!loses_rows || write_beside(target, "old", target->bytes, target->length, copy)) &&
                write_beside(target, "new", bytes, length, fresh);
    free(bytes);
    if (good && rename(fresh, target->path) != 0) {
        snprintf(target->error, ERROR_BYTES, "cannot put the table in place: %s; it is in %s",
                 strerror(errno), fresh);
        return false;
    }
    if (good && loses_rows)
        printf("Older rows for the same calls are replaced; the file as it was is %s\n", copy);
    return good;
}

bool save_table(const request_t *request, const cell_t *cells, size_t count,
                char error[ERROR_BYTES])
{
    target_t target;
    target_find(&target, request->path, error);
    /* The file is read anew, as jobs on other layouts may have added to it. They take turns, where
     * the file system has locks. */
    int folder = open(dirname(strdupa(target.path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    bool good = target_read(&target) && replace(&target, request, cells, count);
    close(folder);
    target_close(&target);
    if (good)
        printf("%s %zu row%s. To use the table: export WEFT_TABLE_FILE=%s\n",
               target.length ? "Added" : "Wrote", count, count == 1 ? "" : "s",
               realpath(request->path, target.path) ? target.path : request->path);
    return good;
}
