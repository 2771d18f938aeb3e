/* For LD_PRELOAD. It appends to $DISK_TRACE, in the order in which they happen, all changes and
 * syncs beneath $DISK_ROOT and all that is sent on a socket. A record is a line of "KIND OFFSET
 * SIZE PATH" and then SIZE bytes; disk.js reads them.
 *
 * While a file named FAULT.NAME is in $DISK_FAULTS, that fault befalls the file NAME. Each byte
 * in it lets one call pass first. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SYNC_US = 2000 /* so that an answer which does not wait for the sync overtakes it */
};

static bool is_traced(const char *path)
{
    const char *root = getenv("DISK_ROOT");

    return root && strncmp(path, root, strlen(root)) == 0;
}

static bool find_path(int descriptor, char path[PATH_MAX])
{
    char link[32];

    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t size = readlink(link, path, PATH_MAX - 1);
    path[size < 0 ? 0 : size] = '\0';
    return is_traced(path);
}

static bool has_fault(const char *fault, const char *path)
{
    char sign[PATH_MAX];
    struct stat status;

    snprintf(sign, sizeof sign, "%s/%s.%s", getenv("DISK_FAULTS"), fault, strrchr(path, '/') + 1);
    return stat(sign, &status) == 0 &&
           (status.st_size == 0 || truncate(sign, status.st_size - 1) != 0);
}

static void record(const char *kind, const char *path, off_t offset, const void *bytes, size_t size)
{
    char line[PATH_MAX + 64];
    int length =
        snprintf(line, sizeof line, "%s %lld %zu %s\n", kind, (long long)offset, size, path);
    const struct iovec parts[] = {{line, (size_t)length}, {(void *)bytes, size}};
    const char *name = getenv("DISK_TRACE");
    int trace = name ? open(name, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;

    if (trace < 0 || syscall(SYS_writev, trace, parts, 2) < 0)
        abort();
    close(trace);
}

static int fail(void)
{
    errno = EIO;
    return -1;
}

static bool may_write(int descriptor, const void *bytes, size_t size, off_t offset)
{
    char path[PATH_MAX];

    if (!find_path(descriptor, path))
        return true;
    if (has_fault("fail-write", path))
        return false;
    record("write", path, offset < 0 ? lseek(descriptor, 0, SEEK_CUR) : offset, bytes, size);
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
ssize_t write(int descriptor, const void *bytes, size_t size)
{
    return may_write(descriptor, bytes, size, -1) ? syscall(SYS_write, descriptor, bytes, size)
                                                  : fail();
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off_t offset)
{
    return may_write(descriptor, bytes, size, offset)
               ? syscall(SYS_pwrite64, descriptor, bytes, size, offset)
               : fail();
}

int ftruncate64(int descriptor, off_t size)
{
    char path[PATH_MAX];

    if (find_path(descriptor, path))
        record("truncate", path, size, NULL, 0);
    return (int)syscall(SYS_ftruncate, descriptor, size);
}

/* The trace stands in for the disk, so the real one is not asked. */
int fsync(int descriptor)
{
    char path[PATH_MAX];

    if (!find_path(descriptor, path) || has_fault("skip-sync", path))
        return 0;
    bool stalls = has_fault("stall-sync", path);
    if (stalls)
        record("stall", path, 0, NULL, 0);
    do
        usleep(SYNC_US);
    while (stalls && has_fault("stall-sync", path));
    bool fails = has_fault("fail-sync", path);
    record(fails ? "lose" : "sync", path, 0, NULL, 0);
    return fails ? fail() : 0;
}

int fdatasync(int descriptor)
{
    return fsync(descriptor);
}

static int record_if_done(long status, const char *kind, const char *path, const char *other)
{
    if (status == 0 && is_traced(path))
        record(kind, path, 0, other, strlen(other));
    return (int)status;
}

int mkdir(const char *path, mode_t mode)
{
    return record_if_done(mkdirat(AT_FDCWD, path, mode), "mkdir", path, "");
}

int unlink(const char *path)
{
    return record_if_done(unlinkat(AT_FDCWD, path, 0), "unlink", path, "");
}

int rename(const char *from, const char *to)
{
    return record_if_done(renameat(AT_FDCWD, from, AT_FDCWD, to), "rename", from, to);
}

int link(const char *from, const char *to)
{
    return record_if_done(linkat(AT_FDCWD, from, AT_FDCWD, to, 0), "link", from, to);
}

ssize_t send(int socket, const void *bytes, size_t size, int flags)
{
    record("send", "-", 0, bytes, size);
    return sendto(socket, bytes, size, flags, NULL, 0);
}

ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    for (size_t i = 0; i < message->msg_iovlen; i++)
        record("send", "-", 0, message->msg_iov[i].iov_base, message->msg_iov[i].iov_len);
    return syscall(SYS_sendmsg, socket, message, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
