#include "Output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>

namespace eagle::io::detail {
namespace {

bool isStandardOutput(const struct stat& file) {
    struct stat out{};
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

std::filesystem::path behindLinks(std::filesystem::path path) {
    for (std::error_code notALink;;) {
        const std::filesystem::path next = read_symlink(path, notALink);
        if (notALink) return path;
        path = path.parent_path() / next;
    }
}

}  // namespace

Output::Output(const std::filesystem::path& path)
    : operation_("writing " + (path == "-" ? "standard output" : path.string())) {
    if (path.empty()) throw Error("writing a table", "the path is empty");
    struct stat old{};
    const bool exists = stat(path.c_str(), &old) == 0;
    check(exists || errno == ENOENT);

    if (path == "-" || (exists && isStandardOutput(old))) {
        file_.reset(stdout);
    } else if (exists && !S_ISREG(old.st_mode)) {
        file_.reset(std::fopen(path.c_str(), "wbe"));
        check(file_ != nullptr);
    } else {
        check(!exists || access(path.c_str(), W_OK) == 0);
        target_ = behindLinks(path);
        openDraft();
        if (exists) fchmod(fileno(file_.get()), old.st_mode & ACCESSPERMS);  // some file systems have no modes
    }
}

Output::~Output() {
    if (draftIsNamed_) unlink(draft_.c_str());
}

void Output::openDraft() {
    const std::filesystem::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
    std::random_device random;
    draft_ = folder / eagle::detail::text(".eagle-", random(), '-', random(), ".part");

    // A file with no name vanishes however the process ends. Network file systems have none.
    int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0) {
        descriptor = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
        if (descriptor < 0) fail(std::strerror(errno));
        draftIsNamed_ = true;
    }
    file_.reset(fdopen(descriptor, "wb"));
    check(file_ != nullptr);
}

void Output::write(std::string_view bytes) {
    checkOpen();
    check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void Output::commit() {
    checkOpen();
    check(std::fflush(file_.get()) == 0);
    if (!target_.empty()) {
        const int descriptor = fileno(file_.get());
        check(fsync(descriptor) == 0);
        if (!draftIsNamed_) {
            const std::string self = "/proc/self/fd/" + std::to_string(descriptor);
            check(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0);
            draftIsNamed_ = true;
        }
        check(std::rename(draft_.c_str(), target_.c_str()) == 0);
        draftIsNamed_ = false;
    }
    file_.reset();
}

// Closing the file keeps a caller who carries on after the error from committing a table with a hole in it.
void Output::check(bool succeeded) {
    if (succeeded) return;
    const int cause = errno;
    file_.reset();
    fail(std::strerror(cause));
}

}  // namespace eagle::io::detail
