#include "job/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRY "weft_plugin_entry"

static char folder[PATH_MAX + sizeof("/weft")];

/* At load time, because the library's path may be relative and the program may change directory. */
__attribute__((constructor)) static void find_folder(void)
{
    Dl_info self;
    char path[PATH_MAX];
    if (dladdr(folder, &self) && realpath(self.dli_fname, path))
        snprintf(folder, sizeof(folder), "%.*s/weft", (int)(strrchr(path, '/') - path), path);
}

const char *library_folder(void)
{
    return folder;
}

/* dlopen maps a half-copied library without complaint, and then dies of SIGBUS. */
static weft_status_t check_whole(int fd)
{
    struct stat file;
    ElfW(Ehdr) header;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) ||
        pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return error_set(WEFT_ERR_PLUGIN, "it is not a shared library");
    if (header.e_phentsize != sizeof(ElfW(Phdr)))
        return WEFT_OK; /* of another word size, which dlopen will say */
    uint64_t bytes = (uint64_t)file.st_size;
    for (size_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        off_t at = (off_t)(header.e_phoff + i * sizeof(segment));
        if (pread(fd, &segment, sizeof(segment), at) != sizeof(segment) ||
            (segment.p_type == PT_LOAD &&
             (segment.p_offset > bytes || segment.p_filesz > bytes - segment.p_offset)))
            return error_set(WEFT_ERR_PLUGIN, "it is cut short at %lld bytes; install it again",
                             (long long)file.st_size);
    }
    return WEFT_OK;
}

weft_status_t library_load(const char *path, const weft_plugin_t *const **descriptors)
{
    /* dlopen would search for a bare name, and would remember a relative one across a chdir. */
    char absolute[PATH_MAX];
    int fd = -1;
    if (realpath(path, absolute))
        fd = (int)TEMP_FAILURE_RETRY(open(absolute, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (fd < 0)
        return error_set(WEFT_ERR_PLUGIN, "it cannot be opened: %m");
    weft_status_t status = check_whole(fd);
    close(fd);
    if (status != WEFT_OK)
        return status;

    void *library = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_set(WEFT_ERR_PLUGIN, "it does not load: %s", dlerror());
    __typeof__(weft_plugin_entry) *entry = (__typeof__(entry))dlsym(library, ENTRY);
    if (!entry)
        return error_set(WEFT_ERR_PLUGIN, "it does not export " ENTRY);
    *descriptors = entry(&core_host);
    if (!*descriptors || !**descriptors)
        return error_set(WEFT_ERR_PLUGIN, "its " ENTRY " gives no descriptor");
    return WEFT_OK;
}
