/* UCX opens its descriptors without close-on-exec, some of them on a thread of its own and at any
 * time, and has no option or call that would tell which they are. So the functions that open them
 * are replaced in the import tables of libucs and libucp, and nowhere else in the process. */
#include "descriptors.h"
#include "ucx.h"

#include <link.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/timerfd.h>

#define ACCEPT_RETRY_MILLISECONDS 1

static atomic_uint shortages;
static int redirection_error;

unsigned descriptor_shortages(void)
{
    return atomic_load(&shortages);
}

static bool is_shortage(int fd)
{
    return fd < 0 && (errno == EMFILE || errno == ENFILE);
}

static int keep(int fd)
{
    fd = private_fd(fd);
    if (is_shortage(fd))
        atomic_fetch_add(&shortages, 1);
    return fd;
}

static int private_socket(int domain, int type, int protocol)
{
    return keep(socket(domain, type | SOCK_CLOEXEC, protocol));
}

/* UCX would answer a shortage by closing the listener for good. */
static int private_accept(int listener, struct sockaddr *address, socklen_t *length)
{
    int fd = keep(accept4(listener, address, length, SOCK_CLOEXEC));

    if (is_shortage(fd)) {
        poll(NULL, 0, ACCEPT_RETRY_MILLISECONDS);
        errno = EAGAIN;
    }
    return fd;
}

static int private_epoll_create(int size)
{
    (void)size;
    return keep(epoll_create1(EPOLL_CLOEXEC));
}

static int private_eventfd(unsigned count, int flags)
{
    return keep(eventfd(count, flags | EFD_CLOEXEC));
}

static int private_timerfd_create(int clock, int flags)
{
    return keep(timerfd_create(clock, flags | TFD_CLOEXEC));
}

/* UCX makes its pipe along with the first worker, while descriptors 0 to 2 are held. */
static int private_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC);
}

static const struct {
    const char *name;
    void *function;
} replacements[] = {
    {"socket", (void *)private_socket},
    {"accept", (void *)private_accept},
    {"epoll_create", (void *)private_epoll_create},
    {"epoll_wait", (void *)exit_aware_epoll_wait},
    {"eventfd", (void *)private_eventfd},
    {"timerfd_create", (void *)private_timerfd_create},
    {"pipe", (void *)private_pipe},
};

typedef struct library {
    uintptr_t base;
    uintptr_t sealed_start, sealed_end; /* the pages that the loader has made read-only */
    const Elf64_Dyn *dynamic;
} library_t;

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static uintptr_t dynamic_value(const library_t *library, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* Only some loaders turn these offsets into addresses. */
static const void *dynamic_table(const library_t *library, Elf64_Sxword tag)
{
    uintptr_t value = dynamic_value(library, tag);

    return (const void *)(value < library->base ? library->base + value : value);
}

static void replace(const library_t *library, uintptr_t slot, void *function)
{
    bool sealed = slot >= library->sealed_start && slot < library->sealed_end;
    void *page = (void *)page_of(slot);

    if (sealed && mprotect(page, (size_t)getpagesize(), PROT_READ | PROT_WRITE) != 0) {
        redirection_error = errno;
        return;
    }
    atomic_store((void *_Atomic *)slot, function);
    if (sealed)
        mprotect(page, (size_t)getpagesize(), PROT_READ);
}

static void redirect_table(const library_t *library, Elf64_Sxword table, Elf64_Sxword table_bytes)
{
    const Elf64_Rela *relocations = dynamic_table(library, table);
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    size_t count = dynamic_value(library, table_bytes) / sizeof(*relocations);

    for (const Elf64_Rela *at = relocations; at < relocations + count; at++) {
        const char *name = names + symbols[ELF64_R_SYM(at->r_info)].st_name;
        for (size_t i = 0; i < sizeof(replacements) / sizeof(replacements[0]); i++)
            if (strcmp(name, replacements[i].name) == 0)
                replace(library, library->base + at->r_offset, replacements[i].function);
    }
}

static int redirect_library(struct dl_phdr_info *info, size_t info_bytes, void *unused)
{
    library_t library = {.base = info->dlpi_addr};

    (void)info_bytes, (void)unused;
    if (!strstr(info->dlpi_name, "/libucs.so") && !strstr(info->dlpi_name, "/libucp.so"))
        return 0;
    for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        uintptr_t start = library.base + at->p_vaddr;
        if (at->p_type == PT_DYNAMIC) {
            library.dynamic = (const Elf64_Dyn *)start;
        } else if (at->p_type == PT_GNU_RELRO) {
            library.sealed_start = page_of(start);
            library.sealed_end = page_of(start + at->p_memsz);
        }
    }
    if (library.dynamic) {
        redirect_table(&library, DT_JMPREL, DT_PLTRELSZ);
        redirect_table(&library, DT_RELA, DT_RELASZ);
    }
    return 0;
}

static void redirect_all(void)
{
    dl_iterate_phdr(redirect_library, NULL);
}

bool imports_redirect(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, redirect_all);
    errno = redirection_error;
    return !redirection_error;
}
